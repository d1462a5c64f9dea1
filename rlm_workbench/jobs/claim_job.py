"""The checker's job: whether quotes support their claims, judged by a sub-model that sees nothing else."""

import re

from rlm_workbench.context import Context, Span, holds_a_mark, merge
from rlm_workbench.jobs.draft import Draft, user_message
from rlm_workbench.jobs.job import Batch, Job, Part, SubModel
from rlm_workbench.jobs.prompts import render, shortened
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.digest import digest
from rlm_workbench.journal.kinds import JobKind, Role
from rlm_workbench.models.manual import Manual

_TOKENS_A_CLAIM = 300
_NUMBERED = re.compile(r"^\W*(?:claim )?(\d{1,4})\b(.*)", re.I | re.M)
_VERDICT = re.compile(
    r"\W*(?:verdict\W*)?(supported|contradicted|not shown)\b(?!\W*\?|\W*(?:false|no)\W*(?:[.,;]|$))\W*(.*)", re.I | re.S
)


class ClaimJob(Job):
    """Each item is a claim with the passages cited for it. Its value is a dict with a `verdict` and a `reason`."""

    kind = JobKind.CLAIMS
    role = Role.VERIFY

    def __init__(self, model: SubModel, context: Context, cited: dict[str, list[Span]]) -> None:
        super().__init__(model)
        self._has_marks = context.corpus.has_marks
        self._spans = [merge(spans) for spans in cited.values()]
        self._claims = [
            (claim, [(context.ref(span), context.text(span)) for span in spans])
            for claim, spans in zip(cited, self._spans, strict=True)
        ]
        for index, claim in enumerate(self._claims):
            prompt = self._prompt([claim])
            self.items.append(ev.JobItem(shortened(claim[0], 80), digest=digest(prompt)))
            self.parts.append([Part(index, model.prompt_key(prompt), prompt)])

    def pack(self, parts: list[Part], calls_left: int, most: int | None = None) -> list[Batch]:
        """Claims share a request only where each would be a paste by hand, or the sub-calls would not go round."""
        if parts and (self.model.client.name == Manual.name or len(parts) > calls_left):
            return [parts]
        return super().pack(parts, calls_left)

    def draft(self, batch: Batch) -> Draft:
        claims = [self._claims[part.item] for part in batch]
        return Draft(
            messages=[user_message(self._prompt(claims))],
            max_tokens=_TOKENS_A_CLAIM * len(batch),
            likely_tokens=_TOKENS_A_CLAIM * len(batch),
            identity=digest(*(each for claim in claims for each in claim)),
            reuse_keys=[part.key for part in batch],
            spans=merge(span for part in batch for span in self._spans[part.item]),
        )

    def unpack(self, reply: str, count: int) -> list[str]:
        if count == 1:
            return [reply]
        lines = {int(number): line for number, line in _NUMBERED.findall(reply)}
        return [lines.get(number, "") for number in range(1, count + 1)]

    def read(self, part: Part, said: str, call: int) -> ev.Result:
        if not (found := _VERDICT.match(said)):
            raise ValueError("the reply gave no verdict")
        value = {"verdict": found[1].lower(), "reason": shortened(found[2].strip(), 300)}
        return ev.Result(part.item, value, calls=(call,))

    def _prompt(self, claims: list[tuple[str, list[tuple[str, str]]]]) -> str:
        texts = (text for _, passages in claims for _, text in passages)
        return render("verify", claims=claims, has_marks=self._has_marks and any(map(holds_a_mark, texts)))
