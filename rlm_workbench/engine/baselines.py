"""The two ways to answer without a loop: all of the context in one prompt, or the chunks that a search finds."""

import contextlib
import dataclasses
import re
from dataclasses import dataclass
from typing import Any

from rlm_workbench.context import Context, Span, merge, size
from rlm_workbench.engine.answers import AnswerChecker, as_list
from rlm_workbench.engine.ending import status_for
from rlm_workbench.engine.prompts import render
from rlm_workbench.engine.rules import Rules
from rlm_workbench.engine.setup import ContextView
from rlm_workbench.engine.stopping import StopConditions
from rlm_workbench.errors import Error
from rlm_workbench.jobs.budgeting import ROOT_TOKENS, assumed_price, window_chars
from rlm_workbench.jobs.draft import Draft, user_message
from rlm_workbench.jobs.sender import Sender
from rlm_workbench.jobs.shapes import Shape, json_values
from rlm_workbench.jobs.signals import Halt, Limit, Refusal
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.digest import digest
from rlm_workbench.journal.kinds import Role, Rule, Status, Strategy
from rlm_workbench.models import Client, FailureKind, Message

RETRIEVED_CHUNKS = 10
_TRIES = 2
_SURELY_TOO_LONG = 8  # characters a token of a limit, past which the prompt is not even built
_ENVELOPE = re.compile(r'\s*(?:```\w*\s*)?\{\s*"(?:answer|citations)"')


class DoesNotFit(Error):
    """A plain prompt would be too large. A comparison reports this in a row, and goes on."""


@dataclass(frozen=True)
class Baseline:
    sender: Sender
    root: Client
    view: ContextView
    rules: Rules
    answers: AnswerChecker
    stop: StopConditions

    def check_fits(self) -> None:
        """Raise DoesNotFit for a plain prompt that is too large. It is never cut to fit."""
        limits, ledger, spans = self.root.limits, self.sender.ledger, self._passages()
        budget, characters = ledger.budget, size(spans)
        meter, cap = ledger.meter(self.root), ledger.turn_cap(limits)
        if any(limit and characters > _SURELY_TOO_LONG * limit for limit in (limits.window, budget.tokens)):
            estimate = characters * 2 // 7
            need = meter.most(estimate, cap)
        else:
            draft = self._draft(spans)
            estimate, need = draft.tokens, draft.reservation(meter, cap)
        tokens = meter.expected(estimate, 0).tokens
        if limits.window and tokens > limits.window:
            problem = f"the window of {self.root.name} has {limits.window:,}"
        elif budget.tokens and need.tokens > budget.tokens:
            problem = f"take up to {need.tokens:,} with its reply, of a budget of {budget.tokens:,}"
        elif budget.dollars is not None and need.dollars > budget.dollars:
            problem = f"cost up to ${need.dollars:,.2f}, of a budget of ${budget.dollars:g}"
            if limits.is_price_assumed:
                problem += f" ({assumed_price([self.root.name])})"
        else:
            return
        raise DoesNotFit(
            f"A plain prompt would have about {tokens:,} tokens, and {problem}. "
            'It is never cut to fit: use strategy="rlm" or "rag".'
        )

    def answer(self) -> None:
        """Ask once, and once more for a reply that is no answer. One that misses a stop condition is partial."""
        log, problem = self.sender.log, ""
        draft = self._draft(self._passages())
        for _ in range(_TRIES):
            try:
                ended = self._reply_awaiting_checks(draft) or self._ask(draft)
                if ended.failure:
                    problem = ended.error
                    continue
                self._accept(_read(ended, self.answers.shape))
                return
            except Refusal as refusal:
                problem = refusal.message
                log.append(ev.Refused(len(log.state.turns), refusal.rule, problem))
                reply: Message = {"role": "assistant", "content": ended.reply}
                messages = [*draft.messages, reply, user_message(problem)]
                draft = dataclasses.replace(draft, messages=messages, identity=digest(draft.identity))
        raise Halt(Status.FAILED, f"No usable answer in {_TRIES} requests: {problem}")

    def _reply_awaiting_checks(self, draft: Draft) -> ev.CallEnded | None:
        """The last reply, if it is to this request and the checker has yet to get through its claims."""
        state = self.sender.log.state
        if not state.turns or state.turns[-1].refusals or not state.root_calls:
            return None
        if not any(job.unfinished_items() for job in state.turns[-1].jobs.values()):
            return None
        was_asked = draft.key(Role.ROOT) in [call.sent.key for call in state.root_calls[-_TRIES:]]
        return state.root_calls[-1].ended if was_asked and state.root_calls[-1].delivered else None

    def _ask(self, draft: Draft) -> ev.CallEnded:
        """The reply, which is journalled as a turn; or a failure that asking again may mend."""
        log = self.sender.log
        number = len(log.state.turns) + 1
        try:
            call = self.sender.send_turn(self.root, number, draft)
        except Limit as limit:
            log.append(limit.event)
            raise Halt(Status.FAILED, f"No answer: {limit}.") from None
        assert call.ended
        if call.ended.failure not in (None, FailureKind.EMPTY, FailureKind.MALFORMED):
            raise Halt(Status.FAILED, call.ended.error, call.ended.failure)
        if call.delivered:
            prompt = call.sent.prompt[-2000:]
            log.append(ev.Proposed(turn=number, prompt=prompt, opening=True, reply=call.ended.reply, code=None))
        return call.ended

    def _accept(self, said: dict[str, Any]) -> None:
        log, questions = self.sender.log, said.get("open_questions")
        # A second request would send all the text again, which a blank citation is not worth.
        given = [
            each for each in as_list(said.get("citations")) if (any(each.values()) if isinstance(each, dict) else each)
        ]
        offer = self.answers.offer(len(log.state.turns), said["answer"], given, said.get("confidence"), questions)
        unmet = [condition.what for condition in self.stop.unmet(offer, has_open_questions=questions is not None)]
        if self.rules.contract.stop.supported and not unmet:
            checked = self.answers.check_claims(offer, given, tool=0)
            offer, unmet = checked.offer, checked.unmet
        offer = dataclasses.replace(offer, accepted=True, unmet=unmet)
        log.append(offer)
        log.append(status_for(offer))

    def _passages(self) -> list[Span]:
        state, context, scope = self.sender.log.state, self.view.context, self.rules.contract_scope()
        if state.settings.strategy is Strategy.PLAIN:
            return [context.corpus.span(place) for place in context.corpus.places(scope)]
        query = " ".join([state.question, *(earlier for earlier, _ in state.earlier)])
        hits = self.view.reader.search(query, RETRIEVED_CHUNKS, None if scope == self.view.whole else scope).value
        if not hits:  # a model that is shown nothing can only invent
            reason = 'No answer: no chunk has any word of the question. Reword it, or use strategy="rlm".'
            raise Halt(Status.FAILED, reason)
        spans, room = [], window_chars(self.root.limits, 0.6, 10**6)
        for start, end in (context.resolve(hit["ref"]) for hit in hits):
            if end - start <= room:
                spans.append((start, end))
                room -= end - start
        if not spans:
            reason = "No answer: each chunk found is too large for the window. Set a smaller chunk_chars."
            raise Halt(Status.FAILED, reason)
        return spans

    def _draft(self, spans: list[Span]) -> Draft:
        state, context, contract = self.sender.log.state, self.view.context, self.rules.contract
        question = "\n".join([*(f"(After: {earlier})" for earlier, _ in state.earlier), state.question, *state.told])
        settings, retrieved = state.settings, state.settings.strategy is Strategy.RAG
        prompt = render(
            "baseline",
            retrieved=retrieved,
            has_marks=context.corpus.has_marks,
            passages=[(context.ref(span), _headed(context, span)) for span in spans],
            question=question,
            wanted="" if settings.answer_schema else contract.answer.shape,
            shape=str(self.answers.shape or ""),
            answer=contract.answer,
            stop=contract.stop,
        )
        asked = settings.strategy, " ".join(question.split()), contract.identity, settings.answer_schema
        return Draft(
            messages=[user_message(prompt)],
            max_tokens=ROOT_TOKENS,
            identity=digest(*asked, *(merge(spans) if retrieved else ())),
            spans=merge(spans),
        )


def _headed(context: Context, span: Span) -> str:
    """A passage, under its columns' names if it is part of a table."""
    number, start, _ = context.corpus.place(span)
    header, text = context.corpus.documents[number].header_at(start), context.text(span)
    return f"{header}\n{text}" if header and not text.startswith(header) else text


def _read(ended: ev.CallEnded, shape: Shape | None) -> dict[str, Any]:
    """The reply's JSON object. A reply that ignores that form is taken as the answer itself."""
    if ended.cut:
        raise Refusal(Rule.SHAPE, "The reply was cut off at its length limit. Give a shorter one.")
    said = next((value for value in json_values(ended.reply) if isinstance(value, dict) and "answer" in value), None)
    if said is None:
        if _ENVELOPE.match(ended.reply):
            raise Refusal(Rule.SHAPE, 'The reply is not valid JSON with an "answer". Write it again.')
        with contextlib.suppress(ValueError):
            return {"answer": shape.read(ended.reply) if shape else ended.reply}
        return {"answer": ended.reply}
    value = said["answer"]
    if (value is None and shape is None) or (isinstance(value, str) and not value.strip()):
        raise Refusal(Rule.SHAPE, "The answer is empty. If the text does not hold one, say so in words.")
    return said
