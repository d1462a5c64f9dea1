"""The job of look: one question about the pictures at one place."""

from rlm_workbench.context import Sight
from rlm_workbench.jobs.draft import Draft
from rlm_workbench.jobs.job import Batch, Job, Part, SubModel
from rlm_workbench.jobs.prompts import render
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.digest import digest
from rlm_workbench.journal.kinds import JobKind, Role
from rlm_workbench.models.protocol import FailureKind, ImagePart, TextPart

NO_PICTURE = "NO PICTURE"  # some servers drop a picture that their model cannot take, and say nothing


class LookJob(Job):
    kind = JobKind.LOOK
    role = Role.LOOK
    retryable_failures = Job.retryable_failures - {FailureKind.UNUSABLE}

    def __init__(self, model: SubModel, ref: str, sight: Sight, question: str, max_tokens: int) -> None:
        super().__init__(model, question)
        self._ref, self._sight, self._max_tokens = ref, sight, max_tokens
        prompt = render("look", question=question, no_picture=NO_PICTURE)
        self.items.append(ev.JobItem(ref, sight.span))
        self.parts.append([Part(0, model.prompt_key(digest(prompt, sight.pictures, sight.figures)), prompt)])

    def draft(self, batch: Batch) -> Draft:
        [part] = batch
        pictures = [ImagePart(type="image_url", image_url={"url": url}) for url in self._sight.pictures]
        return Draft(
            messages=[{"role": "user", "content": [*pictures, TextPart(type="text", text=part.text)]}],
            max_tokens=self._max_tokens,
            identity=digest(self.kind, self._ref, self.question),
            reuse_keys=[part.key],
            spans=self._sight.figures,
        )

    def read(self, part: Part, said: str, call: int) -> ev.Result:
        if said.strip(" *.\n").startswith(NO_PICTURE):
            raise ValueError(f"{self.model.client.name} got no picture, so it seems to take no images")
        return ev.Result(part.item, said, calls=(call,))
