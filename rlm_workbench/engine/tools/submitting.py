"""SUBMIT: an answer is turned back while the model may still mend it, and else accepted, whole or as partial."""

import dataclasses
import math
from dataclasses import dataclass
from typing import Any

from rlm_workbench.context import Reader
from rlm_workbench.contracts import VERIFICATION
from rlm_workbench.engine.answers import AnswerChecker, as_list
from rlm_workbench.engine.stopping import StopConditions, Unmet
from rlm_workbench.engine.syntax import BESIDE_THE_ANSWER, answer_is_typed_out
from rlm_workbench.engine.tools.call import ToolCall
from rlm_workbench.jobs.prompts import fenced, shortened
from rlm_workbench.jobs.quotes import MOST_CITATIONS, complaint
from rlm_workbench.jobs.signals import Refusal
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.gaps import describe_gaps, find_gaps
from rlm_workbench.journal.journal import RunLog
from rlm_workbench.journal.kinds import Rule, Verdict
from rlm_workbench.journal.state import HeatKind
from rlm_workbench.sandbox import decode

_MOST_REFUSALS = 3  # times that one rule turns an answer back before the answer is taken as partial
_AGAIN = "Then call SUBMIT again."


@dataclass(frozen=True)
class Submitting:
    log: RunLog
    reader: Reader
    answers: AnswerChecker
    stop: StopConditions

    def SUBMIT(self, call: ToolCall, /, *values: Any, **named: Any) -> None:
        call.ends = True
        fields = self.answers.shape.fields if self.answers.shape else []
        beside = _take_extras(values, named, fields)
        if len(values) == 2 and not beside["citations"]:
            beside["citations"] = values[1]
            values = values[:1]
        self._check_inspected(call)
        answer, given = self._answer(values, named, fields), as_list(beside["citations"])[:MOST_CITATIONS]
        try:
            offer = self.answers.offer(call.turn.number, answer, given, beside["confidence"], beside["open_questions"])
        except Refusal as refusal:
            raise Refusal(refusal.rule, f"{refusal.message} {_AGAIN}") from None
        with self.log.journal.lock:
            # Jobs from here on were started by an interrupted cell, which this one replaced.
            own = {index: job for index, job in call.turn.jobs.items() if index < call.index}
            gaps = find_gaps([*self.log.state.turns[:-1], dataclasses.replace(call.turn, jobs=own)])
        statement = _words(beside["gaps"])
        statements = " ".join(filter(None, [statement, *self._statements_of_children()]))
        offer = dataclasses.replace(offer, gaps=statements, missing=describe_gaps(gaps) if gaps else "")
        cell_left_gaps = any(gap.job.turn == call.turn.number for gap in gaps)
        try:
            conditions = self.stop.unmet(offer, has_open_questions=beside["open_questions"] is not None)
            self._turn_back(call, offer, conditions, cell_left_gaps)
            unmet = [condition.what for condition in conditions]
            if gaps and (cell_left_gaps or not statement):  # a statement counts only for gaps that its author had seen
                unmet.append(offer.missing)
            if self.answers.contract.stop.supported and not call.last_turn_because and not unmet:
                self._begin_verification(offer)
                checked = self.answers.check_claims(offer, given, call.index)
                offer, unmet, call.job = checked.offer, checked.unmet, checked.job
                self._turn_back_disputed(offer)
        except Refusal:
            self.log.append(offer)
            raise
        if limit := call.last_turn_because or self.log.state.limit:
            unmet.insert(0, limit)
        self.log.append(dataclasses.replace(offer, accepted=True, unmet=unmet))

    def _answer(self, values: tuple[Any, ...], named: dict[str, Any], fields: list[str]) -> Any:
        if len(values) + bool(named) != 1:
            form = ", ".join(f"{name}=..." for name in fields) or "answer"
            raise Refusal(Rule.SHAPE, f"SUBMIT takes one answer: SUBMIT({form}, citations=[...]).")
        if values:
            answer = values[0]
        elif list(named) == ["answer"] and ("answer" not in fields or isinstance(named["answer"], dict)):
            answer = named["answer"]
        else:
            answer = {name: value for name, value in named.items() if value is not None}
        blank = (isinstance(answer, str) and not answer.strip()) or (isinstance(answer, float) and math.isnan(answer))
        if blank or (answer is None and self.answers.shape is None):
            raise Refusal(Rule.SHAPE, f"The answer is {answer!r}. If the context does not hold one, say so in words.")
        return answer

    def _statements_of_children(self) -> list[str]:
        jobs = [job for turn in self.log.state.turns if not turn.rejected for job in turn.jobs.values()]
        names = dict.fromkeys(result.child_run for job in jobs for result in job.results.values() if result.child_run)
        answers = [self.log.top.children[name].answer for name in names if name in self.log.top.children]
        return [f"In a child run: {answer.gaps}" for answer in answers if answer and answer.gaps]

    def _times(self, rule: Rule) -> int:
        """How often this rule has turned the model back."""
        return sum(refusal.rule is rule for turn in self.log.state.recent for refusal in turn.refusals)

    def _check_inspected(self, call: ToolCall) -> None:
        """Refuse an answer that was typed out before any output was seen, unless the map showed all of the text."""
        applies = self.answers.contract.stop.inspect_first and call.is_bound and not call.last_turn_because
        if not applies or any(turn.ran for turn in self.log.state.turns):
            return
        saw_all = self.log.top.share(HeatKind.ROOT) > 0.9 or self.log.child
        if answer_is_typed_out(call.turn.code or "") and (call.printed or call.index or not saw_all):
            seen = "Here is the output that you had not yet seen." if call.printed else "Look at the context first."
            raise Refusal(Rule.INSPECT_FIRST, f"You wrote the answer before looking. {seen} {_AGAIN}")

    def _turn_back(self, call: ToolCall, offer: ev.Submitted, unmet: list[Unmet], cell_left_gaps: bool) -> None:
        """Raise Refusal for unmet conditions, false quotes and gaps that the model has yet to hear of."""
        state = self.log.state
        if call.last_turn_because or state.limit:
            return
        told = {(c.ref, c.quote) for earlier in state.submissions for c in earlier.citations if c.is_false}
        false = [c for c in offer.citations if c.is_false and (c.ref, c.quote) not in told]
        objections = {Rule.STOP: " ".join(f"The answer is not accepted: {what}. {remedy}" for what, remedy in unmet)}
        if false:
            objections[Rule.QUOTE] = f"These citations do not hold. Mend or drop them:\n{complaint(false)}\n"
        if cell_left_gaps and not self._times(Rule.GAPS):
            objections[Rule.GAPS] = "The answer is not accepted: this cell left gaps, of which you had yet to hear."
        rules = [rule for rule, words in objections.items() if words]
        if rules and self._times(rules[0]) < _MOST_REFUSALS:
            raise Refusal(rules[0], " ".join([*(objections[rule] for rule in rules), _AGAIN]))

    def _begin_verification(self, offer: ev.Submitted) -> None:
        if self.log.state.passes[-1].name == VERIFICATION:
            return
        cited = "\n".join(f"- {c.ref} {c.quote!r}, claim: {c.claim}" for c in offer.citations if c.claim)
        said = f"confidence={offer.confidence!r}, open_questions={offer.open_questions!r}"
        handoff = f"You submitted {shortened(repr(decode(offer.answer)), 8000)} with {said}, citing:\n{cited}"
        self.log.append(ev.PassStarted(VERIFICATION, handoff))

    def _turn_back_disputed(self, offer: ev.Submitted) -> None:
        """A disputed claim goes back once, with its surroundings to re-read."""
        heard = {(c.claim, c.verdict) for earlier in self.log.state.submissions for c in earlier.citations}
        doubted = [c for c in offer.citations if c.verdict not in (None, Verdict.SUPPORTED)]
        disputed = {c.claim: c for c in doubted if (c.claim, c.verdict) not in heard}
        if not disputed or self._times(Rule.VERIFICATION) >= _MOST_REFUSALS - 1:
            return
        lines = [
            f"- {c.claim!r} is {c.verdict} by the cited text: {c.problem}\nAround {c.ref}:\n"
            + fenced(shortened(self.reader.read(c.ref, expand=True).text, 2500))
            for c in list(disputed.values())[:5]
        ]
        advice = (
            "Re-read these. Mend the claim and the answer, or cite all that it needs (citations may share a claim)."
        )
        heading = f"A checker disputes {len(disputed)} of your claims."
        raise Refusal(Rule.VERIFICATION, "\n".join([heading, *lines, advice, _AGAIN]))


def _words(given: Any) -> str:
    """The text of a statement, which may have come as a list. Anything else says nothing."""
    return "; ".join(each.strip() for each in as_list(given) if isinstance(each, str) and each.strip())


def _take_extras(values: tuple[Any, ...], named: dict[str, Any], fields: list[str]) -> dict[str, Any]:
    """Remove from `named` what stands beside the answer. Where the answer is given by its fields, those stay."""
    own = set() if values else set(fields)
    if not (values or fields or "answer" in named):
        own.add("gaps")  # in a free-form answer it is a field like any other
    beside = {name: named.pop(name, None) if name not in own else None for name in BESIDE_THE_ANSWER}
    return beside | {name: named.get(name) for name in ("confidence", "open_questions") if name in own}
