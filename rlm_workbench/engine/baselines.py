"""The two ways to answer without a loop: all of the context in one prompt, or the chunks that a search finds."""

import contextlib
import re
from typing import Any

from rlm_workbench.context import Context, Span, merge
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
_SURELY_TOO_LONG = 8  # characters a token of a limit, past which the prompt is not even built
_ENVELOPE = re.compile(r'\s*(?:```\w*\s*)?\{\s*"(?:answer|citations)"')


class DoesNotFit(Error):
    """A plain prompt would be too large. A comparison reports this in a row, and goes on."""


def check_fits(runtime: Runtime) -> None:
    """A plain prompt is never cut to fit."""
    root, budget = runtime.root, runtime.budget
    spans = _passages(runtime)
    characters = sum(end - start for start, end in spans)
    if any(limit and characters > _SURELY_TOO_LONG * limit for limit in (root.limits.window, budget.tokens)):
        tokens = characters * 2 // 7
    else:
        tokens = reserve.prompt_tokens(_ask(runtime, spans).messages)
    need = reserve.most(root, tokens, reserve.output_cap(runtime, root, reserve.ROOT_TOKENS))
    if root.limits.window and tokens > root.limits.window:
        problem = f"the window of {root.name} has {root.limits.window:,}"
    elif budget.tokens and need.tokens > budget.tokens:
        problem = f"take up to {need.tokens:,} with its reply, of a budget of {budget.tokens:,}"
    elif budget.dollars is not None and need.dollars > budget.dollars:
        problem = f"cost up to ${need.dollars:,.2f}, of a budget of ${budget.dollars:g}"
    else:
        return
    raise DoesNotFit(
        f"A plain prompt would have about {tokens:,} tokens, and {problem}. "
        'It is never cut to fit: use strategy="rlm" or "rag".'
    )


def answer(runtime: Runtime) -> None:
    ask, problem = _ask(runtime, _passages(runtime)), ""
    for _ in range(_ATTEMPTS):
        number = len(runtime.state.turns) + 1
        try:
            [call] = Sender(runtime, "root", number).wave([ask])
        except Limit as limit:
            raise Halt("failed", f"No answer: {limit}.") from None
        assert call.ended
        if call.ended.failure == "empty":
            problem = call.ended.error
            continue
        if call.ended.failure:
            raise Halt("failed", call.ended.error)
        runtime.log(ev.Proposed(number, call.sent.prompt[-2000:], True, call.ended.reply, None))
        try:
            offer = offered(runtime, number, *_read(runtime, call.ended))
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
    query = " ".join([runtime.state.question, *(earlier for earlier, _ in runtime.state.earlier)])
    hits = runtime.reader.search(query, RETRIEVED_CHUNKS, within).value
    if not hits:  # a model that is shown nothing can only invent
        raise Halt("failed", 'No answer: no chunk has any word of the question. Reword it, or use strategy="rlm".')
    spans, room = [], window_chars(runtime.root, 0.6, 10**6)
    for start, end in (context.resolve(hit["ref"]) for hit in hits):
        if end - start <= room:
            spans.append((start, end))
            room -= end - start
    if not spans:
        raise Halt("failed", "No answer: each chunk found is too large for the window. Set a smaller chunk_chars.")
    return spans


def _ask(runtime: Runtime, spans: list[Span]) -> Ask:
    state, settings = runtime.state, runtime.state.settings
    question = "\n".join([*(f"(After: {earlier})" for earlier, _ in state.earlier), state.question, *state.told])
    retrieved = settings.strategy == "rag"
    prompt = render(
        "baseline",
        retrieved=retrieved,
        passages=[(runtime.context.ref(span), _headed(runtime.context, span)) for span in spans],
        question=question,
        wanted="" if settings.answer_schema else runtime.contract.answer.shape,
        shape=str(runtime.shape or ""),
    )
    cap = reserve.output_cap(runtime, runtime.root, reserve.ROOT_TOKENS)
    asked = settings.strategy, " ".join(question.split()), runtime.contract.identity, settings.answer_schema
    return Ask.of(prompt, cap, digest(*asked, *(merge(spans) if retrieved else ())), merge(spans))


def _headed(context: Context, span: Span) -> str:
    """A passage, under its columns' names if it is part of a table."""
    number, start, _ = context.corpus.place(span)
    header, text = context.corpus.documents[number].header_at(start), context.text(span)
    return f"{header}\n{text}" if header and not text.startswith(header) else text


def _read(runtime: Runtime, ended: ev.CallEnded) -> tuple[Any, list[Any]]:
    """The answer and its citations. A reply that ignores the JSON form is taken as the answer itself."""
    if ended.cut:
        raise Refusal("shape", "The reply was cut off at its length limit. Give a shorter one.")
    said = next((value for value in json_values(ended.reply) if isinstance(value, dict) and "answer" in value), None)
    if said is None:
        if _ENVELOPE.match(ended.reply):
            raise Refusal("shape", 'The reply is not valid JSON with an "answer". Write it again.')
        with contextlib.suppress(ValueError):
            return runtime.shape.read(ended.reply) if runtime.shape else ended.reply, []
        return ended.reply, []
    value, cited = said["answer"], said.get("citations") or []
    if (value is None and runtime.shape is None) or (isinstance(value, str) and not value.strip()):
        raise Refusal("shape", "The answer is empty. If the text does not hold one, say so in words.")
    listed = cited if isinstance(cited, list) else [cited]
    # A second request would send all the text again, which a blank citation is not worth.
    return value, [each for each in listed if (any(each.values()) if isinstance(each, dict) else each)]
