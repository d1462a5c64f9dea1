"""What every answer goes through, whether a cell submitted it or one prompt gave it: its shape, quotes and claims."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from rlm_workbench.context import Span
from rlm_workbench.contracts import Contract, FieldType
from rlm_workbench.jobs.claim_job import ClaimJob
from rlm_workbench.jobs.job import SubModel
from rlm_workbench.jobs.quotes import QuoteChecker
from rlm_workbench.jobs.scheduler import Scheduler
from rlm_workbench.jobs.shapes import Shape
from rlm_workbench.jobs.signals import Refusal
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.kinds import Rule, Verdict
from rlm_workbench.sandbox import decode, encode

_LONGEST_PASSAGE = 6000


@dataclass(frozen=True)
class Checked:
    offer: ev.Submitted  # with a verdict on each citation that has a claim
    unmet: list[str]
    job: int


@dataclass(frozen=True)
class AnswerChecker:
    contract: Contract
    shape: Shape | None
    quotes: QuoteChecker
    scheduler: Scheduler
    sub: SubModel

    def offer(self, turn: int, answer: Any, given: list[Any], confidence: Any, open_questions: Any) -> ev.Submitted:
        """The answer in its shape, with the citations that were `given` and those inside it checked."""
        try:
            stored = self.shape.store(answer) if self.shape else encode(answer)
        except ValueError as problem:
            raise Refusal(Rule.SHAPE, f"The answer does not fit: {problem}. It must fit {self.shape}.") from None
        try:
            citations = [self.quotes.cite(each) for each in given]
        except ValueError as problem:
            raise Refusal(Rule.SHAPE, f"citations {problem}.") from None
        kinds = {name: FieldType.parse(spec).kind for name, spec in self.contract.answer.fields.items()}
        quote_fields = [name for name, kind in kinds.items() if kind == "quote"]
        return ev.Submitted(
            turn=turn,
            answer=stored,
            citations=citations + self.quotes.in_answer(decode(stored), citations, quote_fields),
            confidence=str(confidence or ""),
            open_questions=[str(question) for question in as_list(open_questions)],
        )

    def check_claims(self, offer: ev.Submitted, given: list[Any], tool: int) -> Checked:
        """Have the sub-model judge each claim by the passages that are cited for it."""
        padded = given + [None] * (len(offer.citations) - len(given))
        passages = [self._passage(*pair) for pair in zip(padded, offer.citations, strict=True)]
        cited: dict[str, list[Span]] = {}
        for citation, span in zip(offer.citations, passages, strict=True):
            if span and citation.claim:
                cited.setdefault(citation.claim, []).append(span)
        job = ClaimJob(self.sub, self.quotes.context, cited)
        plan, record = self.scheduler.plan(job), self.scheduler.start(job, offer.turn, tool)
        limit = self.scheduler.run(plan, record)
        claims = list(cited)
        said = {claims[item]: result.value for item, result in record.results.items() if not result.failure}
        citations = [
            _with_verdict(citation, said[citation.claim]) if span and citation.claim in said else citation
            for citation, span in zip(offer.citations, passages, strict=True)
        ]
        unmet = []
        if unchecked := len(claims) - len(said):
            unmet.append(f"{unchecked} claims could not be checked" + (f", because {limit}" if limit else ""))
        if any(citation.verdict is Verdict.CONTRADICTED for citation in citations):
            unmet.append("the checker found a claim contradicted")
        return Checked(dataclasses.replace(offer, citations=citations), unmet, record.started.id)

    def _passage(self, given: Any, citation: ev.Citation) -> Span | None:
        """The cited text: all that the model's own ref names, where that is short and holds the quote."""
        if not (citation.verified and citation.span):
            return None
        named = self.quotes.place(str(given.get("ref"))) if isinstance(given, dict) else None
        start, end = citation.span
        if named and named[0] < end and start < named[1] and named[1] - named[0] <= _LONGEST_PASSAGE:
            return min(start, named[0]), max(end, named[1])
        return start, min(end, start + _LONGEST_PASSAGE)


def as_list(value: Any) -> list[Any]:
    """What a model gave where a list was wanted. One thing stands for a list of one."""
    if isinstance(value, list | tuple | set):
        return list(value)
    return [] if value is None or (isinstance(value, str) and not value) else [value]


def _with_verdict(citation: ev.Citation, said: dict[str, str]) -> ev.Citation:
    return dataclasses.replace(citation, verdict=Verdict(said["verdict"]), problem=said["reason"])
