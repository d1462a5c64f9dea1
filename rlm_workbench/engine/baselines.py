"""The two ways to answer without a loop: all of the context in one prompt, or the chunks that a search finds."""

from typing import Any

from rlm_workbench.context import Span, merge
from rlm_workbench.engine import events as ev
from rlm_workbench.engine import reserve, rules
from rlm_workbench.engine.digest import digest
from rlm_workbench.engine.prompts import render
from rlm_workbench.engine.runtime import Runtime, window_chars
from rlm_workbench.engine.shapes import json_values
from rlm_workbench.engine.signals import Halt, Limit, Refusal
from rlm_workbench.engine.tools.submitting import offered
from rlm_workbench.engine.wave import Ask, Sender
from rlm_workbench.errors import Error

RETRIEVED_CHUNKS = 10
_ATTEMPTS = 2


def check_fits(runtime: Runtime) -> None:
    """A plain prompt is never cut to fit."""
    tokens, window, most = runtime.context.size // 4, runtime.root.limits.window, runtime.budget.tokens
    if not (most and tokens > most):
        tokens = reserve.prompt_tokens(_ask(runtime, _passages(runtime)).messages)
    for name, limit in ((f"the window of {runtime.root.name}", window), ("the budget", most)):
        if limit and tokens > limit:
            raise Error(
                f"A plain prompt would have about {tokens:,} tokens, and {name} has {limit:,}. "
                'It is never cut to fit: use strategy="rlm" or "rag".'
            )


def answer(runtime: Runtime) -> None:
    spans = _passages(runtime)
    ask, problem = _ask(runtime, spans), ""
    for _ in range(_ATTEMPTS):
        number = len(runtime.state.turns) + 1
        try:
            [call] = Sender(runtime, "root", number).wave([ask])
        except Limit as limit:
            raise Halt("failed", f"No answer: {limit}.") from None
        assert call.ended
        if call.ended.failure not in ("", "empty"):
            raise Halt("failed", call.ended.error)
        problem = call.ended.error or "the reply was cut off" * call.ended.cut
        if problem:
            continue
        runtime.log(ev.Proposed(number, call.sent.prompt[-2000:], True, call.ended.reply, None))
        try:
            offer = offered(runtime, number, *_read(call.ended.reply))
        except Refusal as refusal:
            problem = refusal.message.removesuffix(" Then call SUBMIT again.")
            runtime.log(ev.Refused(number, refusal.rule, problem))
            retry = [{"role": "assistant", "content": call.ended.reply}, {"role": "user", "content": problem}]
            ask = Ask([*ask.messages, *retry], ask.max_tokens, digest(ask.identity), spans=ask.spans)
            continue
        runtime.log(ev.Submitted(number, offer.answer, offer.citations, accepted=True))
        runtime.log(ev.StatusChanged("answered"))
        return
    raise Halt("failed", f"No usable answer in {_ATTEMPTS} requests: {problem}")


def _passages(runtime: Runtime) -> list[Span]:
    context, scope = runtime.context, rules.contract_scope(runtime)
    if runtime.state.settings.strategy == "plain":
        return [context.corpus.span(place) for place in context.corpus.places(scope)]
    within = None if scope == runtime.whole else scope
    hits = runtime.reader.search(runtime.state.question, RETRIEVED_CHUNKS, within).value
    spans, room = [], window_chars(runtime.root, 0.6, 10**6)
    for start, end in (context.resolve(hit["ref"]) for hit in hits):
        if (room := room - (end - start)) >= 0:
            spans.append((start, end))
    return spans


def _ask(runtime: Runtime, spans: list[Span]) -> Ask:
    state, settings = runtime.state, runtime.state.settings
    question = "\n".join([*(f"(After: {earlier})" for earlier, _ in state.earlier), state.question, *state.told])
    prompt = render(
        "baseline",
        retrieved=settings.strategy == "rag",
        passages=[(runtime.context.ref(span), runtime.context.text(span)) for span in spans],
        question=question,
        wanted="" if settings.answer_schema else runtime.contract.answer.shape,
        shape=str(runtime.shape or ""),
    )
    cap = reserve.output_cap(runtime, runtime.root, reserve.ROOT_TOKENS)
    identity = digest(settings.strategy, " ".join(question.split()), runtime.contract.identity, settings.answer_schema)
    return Ask.of(prompt, cap, identity, merge(spans))


def _read(reply: str) -> tuple[Any, list[Any]]:
    said = next((value for value in json_values(reply) if isinstance(value, dict) and "answer" in value), None)
    if said is None:
        return reply, []
    return said["answer"], said["citations"] if isinstance(said.get("citations"), list) else []
