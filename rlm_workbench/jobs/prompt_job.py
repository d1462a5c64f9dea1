"""The job of llm_query and llm_query_batched: each item is a prompt, and has a request to itself."""

from rlm_workbench.jobs.draft import Draft, user_message
from rlm_workbench.jobs.job import Batch, Job, Part, SubModel
from rlm_workbench.jobs.shapes import Shape
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.digest import digest
from rlm_workbench.journal.kinds import JobKind


class PromptJob(Job):
    kind = JobKind.PROMPTS
    repeats_are_samples = True

    def __init__(self, model: SubModel, prompts: list[str], shape: Shape | None, max_tokens: int) -> None:
        super().__init__(model)  # the question and the shape are written into each item's own text
        self._prompts, self._shape, self._max_tokens = prompts, shape, max_tokens
        suffix = f"\n\nReply with only JSON that fits this schema: {shape}" if shape else ""
        for index, prompt in enumerate(prompts):
            text = prompt + suffix
            self.items.append(ev.JobItem(_name(index, prompts), digest=digest(text)))
            self.parts.append([Part(index, model.prompt_key(text), text)])

    def draft(self, batch: Batch) -> Draft:
        [part] = batch
        identity = digest(self._prompts[part.item], self._shape.schema if self._shape else None)
        return Draft([user_message(part.text)], self._max_tokens, identity, reuse_keys=[part.key])

    def read(self, part: Part, said: str, call: int) -> ev.Result:
        try:
            return ev.Result(part.item, self._shape.read(said) if self._shape else said, calls=(call,))
        except ValueError as problem:
            raise ValueError(f"the reply did not fit the schema ({problem})") from None


def _name(index: int, prompts: list[str]) -> str:
    if len(prompts) > 1:
        return f"at {index}"
    words = " ".join(prompts[0][:200].split())
    return repr(words if len(words) <= 40 else f"{words[:20]}…{' '.join(prompts[0][-20:].split())}")
