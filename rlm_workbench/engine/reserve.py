"""Whether the budget has room for a request. A request is reserved at its largest before it is sent."""

import threading

from rlm_workbench.engine.budget import Budget, Spend
from rlm_workbench.engine.runtime import Runtime
from rlm_workbench.engine.state import State
from rlm_workbench.models import Client, estimate_tokens

LOCK = threading.Lock()  # from the check to the journal entry, across child runs and pools
ROOT_TOKENS = 8192
_REASONING_TOKENS = 12_000
_ESTIMATE_MARGIN = 1.25


def output_cap(runtime: Runtime, client: Client, wanted: int) -> int:
    """A reply's limit, kept to a part of the budget and of the window so that a small one still allows a run."""
    limits, budget = client.limits, runtime.budget
    if limits.fixed_output and limits.max_output:
        return limits.max_output
    caps = [wanted + _REASONING_TOKENS * limits.reasons, limits.max_output, limits.window and limits.window // 4]
    caps += [budget.tokens and budget.tokens // 10]
    caps += [int(budget.dollars / 6 / limits.output_price)] if budget.dollars and limits.output_price else []
    return max(64, min(cap for cap in caps if cap))


def prompt_tokens(messages: list[dict[str, str]]) -> int:
    return sum(estimate_tokens(message["content"]) + 4 for message in messages)


def most(client: Client, input_tokens: int, max_tokens: int) -> Spend:
    limits, input_tokens = client.limits, int(input_tokens * _ESTIMATE_MARGIN)
    dollars = input_tokens * (limits.input_price or 0) + max_tokens * (limits.output_price or 0)
    return Spend(tokens=input_tokens + max_tokens, dollars=dollars)


def kept_back(runtime: Runtime) -> Spend:
    """Room for one more root request, a little larger than the last, in which to give a partial answer."""
    with runtime.journal.lock:
        last = next((call.sent for call in reversed(runtime.top.calls.values()) if call.is_turn), None)
    growth = most(runtime.root, min(6000, (runtime.budget.tokens or 10**9) // 10), 0)
    return growth + Spend(tokens=last.tokens, dollars=last.dollars) if last else Spend()


def shortfall(runtime: Runtime, need: Spend, ahead: bool = False) -> str:
    """The limit that `need` would pass, or "" where there is room.

    Looking `ahead`, what is reserved for requests in flight is left out, since most of it will come back.
    """

    def spent(state: State) -> Spend:
        return state.spend + -state.reserved if ahead else state.spend

    limit = _passed(runtime.top.settings.budget, spent(runtime.top) + need, need, "the")
    if limit or runtime.pool is None:
        return limit
    shared = sum((spent(journal.state) for journal in runtime.pool.journals), need)
    return _passed(runtime.pool.budget, shared, need, "the shared")


def _passed(budget: Budget, total: Spend, need: Spend, whose: str) -> str:
    if need.turns and total.turns > budget.turns:
        return f"{whose} limit of {budget.turns} turns was reached"
    if need.calls and total.calls > budget.calls:
        return f"{whose} limit of {budget.calls} sub-calls was reached"
    if budget.tokens is not None and total.tokens > budget.tokens:
        return f"{whose} limit of {budget.tokens:,} tokens has no room left"
    if budget.dollars is not None and total.dollars > budget.dollars + 1e-9:
        return f"{whose} limit of ${budget.dollars:g} has no room left"
    return ""


def in_flight(runtime: Runtime) -> bool:
    """Whether any request is out whose reply will free some of its reservation."""
    return any(journal.state.in_flight for journal in (runtime.pool.journals if runtime.pool else [runtime.journal]))


def calls_left(runtime: Runtime) -> int:
    return runtime.top.settings.budget.calls - runtime.top.spend.calls


def seconds_left(runtime: Runtime) -> float:
    limit = runtime.top.settings.budget.seconds
    return float("inf") if limit is None else limit - (runtime.journal.now() - runtime.top.inherited_seconds)


def seconds_kept_back(runtime: Runtime) -> float:
    """Time for one more root turn, going by the slowest so far."""
    limit = runtime.top.settings.budget.seconds
    if limit is None:
        return 0.0
    with runtime.journal.lock:
        taken = [call.ended.at - call.sent.at for call in runtime.top.calls.values() if call.is_turn and call.ended]
    return 1.5 * max(taken, default=0) + 0.1 * limit


def out_of_time(runtime: Runtime) -> str:
    return f"the limit of {runtime.top.settings.budget.seconds:g} seconds was reached"
