"""Tools that put a cell's own prompts to the sub-model."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from rlm_workbench.engine.tools.admission import Admission
from rlm_workbench.engine.tools.call import ToolCall
from rlm_workbench.errors import Error
from rlm_workbench.jobs.job import SubModel
from rlm_workbench.jobs.prompt_job import PromptJob
from rlm_workbench.jobs.shapes import Shape
from rlm_workbench.journal.turns import JobRecord

_ONE_BY_ONE = 3  # jobs in a cell, the last of them an llm_query, before it is pointed to a faster way
_NAMED = 20  # failures whose positions the model is told


@dataclass(frozen=True)
class Asking:
    admission: Admission
    sub: SubModel
    reply_tokens: int

    def llm_query(self, call: ToolCall, prompt: str, schema: Any = None) -> Any:
        job = self._ask(call, [prompt], schema)
        if len(call.turn.jobs) == _ONE_BY_ONE:
            call.remarks.append(
                "llm_query waits for each reply in turn. llm_query_batched and llm_map send all at once."
            )
        if call.ends:
            return None
        if job.unfinished_items():
            raise Error(f"The sub-call failed: {commonest_cause(job)}")
        return job.results[0].value

    def llm_query_batched(self, call: ToolCall, prompts: list[str], schema: Any = None) -> list[Any]:
        if not isinstance(prompts, list | tuple):
            raise Error("llm_query_batched takes a list of prompts. For one, use llm_query.")
        job = self._ask(call, list(prompts), schema)
        if failed := job.unfinished_items():
            where = ", ".join(map(str, failed[:_NAMED])) + ("…" if failed[_NAMED:] else "")
            count = f"{len(failed)} of {len(prompts)} sub-calls"
            call.remarks.append(f"{count} failed and are None (at {where}): {commonest_cause(job)}.")
        return [job.results[item].value if item in job.results else None for item in range(len(prompts))]

    def _ask(self, call: ToolCall, prompts: list[Any], schema: Any) -> JobRecord:
        for prompt in prompts:
            if not isinstance(prompt, str) or not prompt.strip():
                raise Error(f"A prompt must be a str with some text in it, not {prompt!r:.60}.")
        return self.admission.run(call, PromptJob(self.sub, prompts, Shape.of_reply(schema), self.reply_tokens))


def commonest_cause(job: JobRecord) -> str:
    """Why most of a job's unfinished items have no result."""
    causes = [job.results[n].error if n in job.results else "a limit was reached" for n in job.unfinished_items()]
    return Counter(causes).most_common(1)[0][0].rstrip(".")
