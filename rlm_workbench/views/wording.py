"""How a run's facts are put into words, the same in the panels, the terminal and every export."""

import json
import math
from collections import Counter
from collections.abc import Iterable
from typing import Any

from rlm_workbench.context.tools.display import count as count
from rlm_workbench.jobs.budgeting import assumed_price
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.calls import Call
from rlm_workbench.journal.kinds import Finding
from rlm_workbench.journal.state import SEEN, HeatKind, State
from rlm_workbench.journal.turns import JobRecord, Turn
from rlm_workbench.views.usage import usage

STATUS = {
    "running": "Running",
    "paused": "Paused",
    "answered": "Answered",
    "partial": "Partial answer",
    "failed": "Failed",
}
RECORDED = "recorded, model-written replies"
USERS_ANSWER = "submitted by you"
VERDICTS = {
    "supported": "quote supports the claim",
    "contradicted": "quote contradicts the claim",
    "not shown": "quote does not show the claim",
}


def percent(share: float) -> str:
    """Never rounds a little to none, or nearly all to all."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def dollars(amount: float | None) -> str:
    if amount is None:
        return "cost unknown"
    if 0 < amount < 0.0001:
        return "<$0.0001"
    return f"${amount:.{4 if 0 < amount < 0.01 else 2}f}"


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.2f} s" if seconds < 1 else f"{seconds:.1f} s"
    return f"{int(seconds // 60)} min {int(seconds % 60)} s"


def compact(number: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{suffix}"
    return f"{number:.0f}"


def value_text(value: Any) -> str:
    """A note's field as text."""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "; ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def quote_check(citation: ev.Citation) -> str:
    if citation.verified:
        return "quote exists" if citation.quote else "ref exists"
    return "read from an image" if citation.from_image else "unverified"


def checks(citation: ev.Citation) -> str:
    """Whether the quote exists and, apart from that, whether it supports its claim."""
    first = quote_check(citation) + (f": {citation.problem}" if citation.problem and not citation.verified else "")
    return f"{first}; {VERDICTS[citation.verdict]}" if citation.verdict else first


def is_recorded(state: State) -> bool:
    return any(call.ended and call.ended.source == "recording" for call in state.calls.values())


def work_done(state: State) -> str:
    calls = len(state.sub_calls)
    return f"{count(len(state.turns), 'turn')}, {count(calls, 'sub-call')}, {count(len(state.kept_notes), 'note')}"


def coverage(state: State) -> str:
    seen = f"Models saw {percent(state.share(*SEEN))} of the context"
    searched = state.share(HeatKind.SEARCHED)
    said = f"{seen}; code searched or computed over {percent(searched)}." if searched else f"{seen}."
    unread = len(state.unread_figures)
    return f"{said} {count(unread, 'figure')} went unread." if unread else said


def cost(state: State) -> str:
    used = usage(state)
    tokens = f"{'about ' if used.estimated else ''}{used.input_tokens + used.output_tokens:,} tokens"
    cached = f", {count(used.cached, 'cache hit')}" if used.cached else ""
    return f"{tokens}, {dollars(used.dollars)}, {duration(used.seconds)}{cached}"


def setup(state: State) -> list[str]:
    """The models and their endpoints, the contract and the sandbox."""
    settings = state.settings
    facts = [_at(settings.model, settings.endpoint)]
    if settings.sub_endpoint != settings.endpoint:
        facts.append(f"sub-model {_at(settings.sub_model, settings.sub_endpoint)}")
    elif settings.sub_model != settings.model:
        facts.append(f"sub-model {settings.sub_model}")
    if settings.unpriced and settings.budget.dollars is not None:
        facts.append(assumed_price(settings.unpriced))
    facts.append(f"{settings.contract.get('name', 'custom')} contract")
    return [*facts, f"{settings.sandbox} sandbox" if settings.strategy == "rlm" else f"{settings.strategy} strategy"]


def _at(model: str, endpoint: str) -> str:
    return f"{model} at {endpoint}" if endpoint else model


def wave(plan: ev.WavePlanned) -> str:
    batches = "1 batch" if plan.batches == 1 else f"{plan.batches:,} batches"
    price = dollars(plan.dollars) if plan.dollars is None else f"about {dollars(plan.dollars)}"
    return f"Wave planned: {count(plan.items, 'item')} in {batches}, about {plan.tokens:,} tokens, {price}"


def findings(job: JobRecord) -> str:
    found = Counter(job.finding(item) for item in range(len(job.started.items)))
    return ", ".join(f"{found[finding]:,} {finding}" for finding in Finding)


def is_users_answer(state: State) -> bool:
    return any(turn.by == "user" for turn in state.turns if state.answer and turn.number == state.answer.turn)


def unread(state: State) -> str:
    """The label for what the user has said since the model's last prompt."""
    return "You said (never read by the model)" if state.ended else "You said (goes with the next prompt)"


def delay(calls: Iterable[Call], now: float) -> str:
    """Why these requests are not being sent, and how long until the next is. Empty if none is held up."""
    delays = [call.delay for call in calls if call.delay]
    if not delays:
        return ""
    why, until = min(delays, key=lambda one: one.until if one.until > now else math.inf)
    when = f"in {math.ceil(until - now):,} s" if until > now else "as soon as there is room"
    return f"{why[0].upper()}{why[1:].rstrip('.')}. The next try is {when}."


def gaps(state: State) -> str:
    """Which items had no result, and what the answer's author says of that. Empty without such a statement."""
    submitted = state.answer
    if not (submitted and submitted.gaps):
        return ""
    said = f"{'You say' if is_users_answer(state) else 'The model says'}: {submitted.gaps}"
    return f"{submitted.missing}. {said}" if submitted.missing else said


def authorship(turn: Turn) -> str:
    """Empty for a turn that is the model's own."""
    return "" if turn.by == "model" else "edited by you" if turn.proposed and turn.proposed.code else "your cell"
