"""SUBMIT: an answer is checked for its shape, its evidence and the contract's stop conditions."""

import dataclasses
import math
from typing import Any

from rlm_workbench.contracts import VERIFICATION
from rlm_workbench.engine import events as ev
from rlm_workbench.engine import evidence, stopping, verification
from rlm_workbench.engine.loose_ends import loose_ends
from rlm_workbench.engine.prompts import fenced, shortened
from rlm_workbench.engine.runtime import Runtime
from rlm_workbench.engine.signals import Limit, Refusal
from rlm_workbench.engine.syntax import answer_is_typed_out
from rlm_workbench.engine.tools.use import Use
from rlm_workbench.engine.wave import Sender
from rlm_workbench.sandbox import decode, encode

_PATIENCE = 3  # times that one rule turns an answer back before the answer is taken as partial
_AGAIN = "Then call SUBMIT again."


def SUBMIT(use: Use, /, *values: Any, **named: Any) -> None:
    runtime = use.runtime
    use.ends = True
    own = runtime.shape.fields if runtime.shape and not values else []
    extras = {name: named.pop(name, None) for name in ("citations", "confidence", "open_questions") if name not in own}
    if len(values) == 2 and not extras.get("citations"):
        extras["citations"] = values[1]
        values = values[:1]
    _check_inspected(use)
    answer = _answer(runtime, values, named)
    given = _listed(extras.get("citations"))[: evidence.MOST_CITATIONS]
    offer = offered(runtime, use.turn.number, answer, given)
    confidence, questions = extras.get("confidence", named.get("confidence")), (named | extras).get("open_questions")
    offer = dataclasses.replace(offer, confidence=str(confidence or ""), open_questions=[*map(str, _listed(questions))])
    try:
        unmet = _objections(use, offer, questions is not None)
        if runtime.contract.stop.supported and not use.last and not unmet:
            offer, unmet = _verified(use, offer, given)
            _check_verdicts(use, offer)
            unmet += ["the checker found a claim contradicted"] * any(
                c.verdict == "contradicted" for c in offer.citations
            )
    except Refusal:
        runtime.log(offer)
        raise
    runtime.log(
        dataclasses.replace(offer, accepted=True, unmet=list(filter(None, [use.last or runtime.state.limit, *unmet])))
    )


def offered(runtime: Runtime, turn: int, answer: Any, given: list[Any]) -> ev.Submitted:
    """The answer in its shape, with its citations checked."""
    try:
        stored = runtime.shape.store(answer) if runtime.shape else encode(answer)
    except ValueError as problem:
        raise Refusal("shape", f"The answer does not fit: {problem}. It must fit {runtime.shape}. {_AGAIN}") from None
    try:
        citations = [evidence.cite(runtime, each) for each in given]
    except ValueError as problem:
        raise Refusal("shape", f"citations {problem}. {_AGAIN}") from None
    return ev.Submitted(turn, stored, citations + evidence.in_prose(runtime, answer, citations))


def _listed(value: Any) -> list[Any]:
    return [] if value is None or value == "" else list(value) if isinstance(value, list | tuple | set) else [value]


def _answer(runtime: Runtime, values: tuple[Any, ...], named: dict[str, Any]) -> Any:
    fields = runtime.shape.fields if runtime.shape else []
    if len(values) + bool(named) != 1:
        form = ", ".join(f"{name}=..." for name in fields) or "answer"
        raise Refusal("shape", f"SUBMIT takes one answer: SUBMIT({form}, citations=[...]).")
    bare = list(named) == ["answer"] and ("answer" not in fields or isinstance(named["answer"], dict))
    answer = values[0] if values else named["answer"] if bare else {k: v for k, v in named.items() if v is not None}
    blank = (isinstance(answer, str) and not answer.strip()) or (isinstance(answer, float) and math.isnan(answer))
    if blank or (answer is None and runtime.shape is None):
        raise Refusal("shape", f"The answer is {answer!r}. If the context does not hold one, say so in words.")
    return answer


def _times(use: Use, rule: str) -> int:
    return sum(refusal.rule == rule for turn in use.runtime.state.recent for refusal in turn.refusals)


def _check_inspected(use: Use) -> None:
    """An answer written before any output was seen is a guess, unless code computes it or the map showed all."""
    state = use.runtime.state
    if not (use.runtime.contract.stop.inspect_first and use.bound) or use.last or any(turn.ran for turn in state.turns):
        return
    saw_all = use.runtime.top.share("root") > 0.9 or use.runtime.child
    if answer_is_typed_out(use.turn.code or "") and (use.printed or use.index or not saw_all):
        seen = "Here is the output that you had not yet seen." if use.printed else "Look at the context first."
        raise Refusal("inspect first", f"You wrote the answer before looking. {seen} {_AGAIN}")


def _objections(use: Use, offer: ev.Submitted, has_questions: bool) -> list[str]:
    """Turn the answer back while the model may still mend it. Return what is unmet once it may not."""
    runtime, wanted = use.runtime, use.runtime.contract.answer
    with runtime.journal.lock:
        unmet, unfinished = list(stopping.unmet(runtime, offer.citations)), list(loose_ends(runtime))
    if wanted.confidence and not offer.confidence:
        unmet.append(("it gives no confidence", 'Add confidence="high", "medium" or "low".'))
    if wanted.open_questions and not has_questions:
        unmet.append(("it gives no open_questions", "Add open_questions=[...], or [] if there are none."))
    if runtime.contract.stop.supported and not any(c.claim and c.verified for c in offer.citations):
        unmet.append(("no verified citation has a claim", 'Give each a "claim": the one thing that its quote shows.'))
    if not use.last and not runtime.state.limit:
        told = {(c.ref, c.quote) for earlier in runtime.state.submissions for c in earlier.citations if not c.verified}
        false = [c for c in offer.citations if not c.verified and (c.ref, c.quote) not in told]
        news = unfinished if any(tool.remarks for tool in use.turn.tools) and not _times(use, "failed calls") else []
        words = [f"The answer is not accepted: {what}. {remedy}" for what, remedy in unmet + news]
        if false:
            words.append(f"These citations do not hold. Mend or drop them:\n{evidence.complaint(false)}\n")
        rule = "stop" if unmet else "quote" if false else "failed calls"
        if words and _times(use, rule) < _PATIENCE:
            raise Refusal(rule, " ".join([*words, _AGAIN]))
    return [what for what, _ in unmet + unfinished]


def _verified(use: Use, offer: ev.Submitted, given: list[Any]) -> tuple[ev.Submitted, list[str]]:
    runtime = use.runtime
    if runtime.state.passes[-1].name != VERIFICATION:
        cited = "\n".join(f"- {c.ref} {c.quote!r}, claim: {c.claim}" for c in offer.citations if c.claim)
        said = f"confidence={offer.confidence!r}, open_questions={offer.open_questions!r}"
        handoff = f"You submitted {shortened(repr(decode(offer.answer)), 8000)} with {said}, citing:\n{cited}"
        runtime.log(ev.PassStarted(VERIFICATION, handoff))
    padded = given + [None] * (len(offer.citations) - len(given))
    passages = [verification.passage(runtime, *pair) for pair in zip(padded, offer.citations, strict=True)]
    try:
        checked = verification.verify(Sender(runtime, "verify", use.turn.number, use.index), offer.citations, passages)
    except Limit as limit:
        return offer, [f"its claims were not checked, because {limit}"]
    unmet = [f"{checked.unchecked} claims could not be checked"] if checked.unchecked else []
    return dataclasses.replace(offer, citations=checked.citations), unmet


def _check_verdicts(use: Use, offer: ev.Submitted) -> None:
    """A disputed claim goes back once, with its surroundings to re-read."""
    runtime = use.runtime
    heard = {(c.claim, c.verdict) for earlier in runtime.state.submissions for c in earlier.citations}
    disputed = {
        c.claim: c
        for c in offer.citations
        if c.verdict not in (None, "supported") and (c.claim, c.verdict) not in heard
    }
    if not disputed or _times(use, "verification") >= _PATIENCE - 1:
        return
    lines = [
        f"- {c.claim!r} is {c.verdict} by the cited text: {c.problem}\nAround {c.ref}:\n"
        + fenced(shortened(runtime.reader.read(c.ref, expand=True).text, 2500))
        for c in list(disputed.values())[:5]
    ]
    advice = "Re-read these. Mend the claim and the answer, or cite all that it needs (citations may share a claim)."
    raise Refusal(
        "verification", "\n".join([f"A checker disputes {len(disputed)} of your claims.", *lines, advice, _AGAIN])
    )
