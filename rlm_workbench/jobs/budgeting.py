"""The budget check. A request is reserved at its largest before it is sent, and only if the budget has room."""

import math
import threading
from dataclasses import dataclass, field

from rlm_workbench.jobs.signals import Limit
from rlm_workbench.journal.budget import Budget, Spend
from rlm_workbench.journal.journal import Journal
from rlm_workbench.journal.kinds import LimitKind
from rlm_workbench.journal.state import State
from rlm_workbench.models import Limits

RESERVING = threading.Lock()  # held from the check to the journal entry, across child runs and pools
ROOT_TOKENS = 8192
_CHARS_A_TOKEN = 3  # cautious, for sizing text to a window
_REASONING_TOKENS = 12_000
_ESTIMATE_MARGIN = 1.25
_LAST_TURN_GROWTH = 6000  # tokens


@dataclass
class Pool:
    """One budget for several runs, as in a comparison. Setting `paused` holds them all."""

    budget: Budget
    journals: list[Journal] = field(default_factory=list)
    paused: bool = False


@dataclass
class Ledger:
    """What is left of a run's budget. Child runs share their parent's."""

    journal: Journal
    root: Limits = field(default_factory=Limits)  # of the root model, whose last turn is kept in reserve
    pool: Pool | None = None

    @property
    def budget(self) -> Budget:
        return self.journal.state.settings.budget

    def limit_passed_by(self, need: Spend, ahead: bool = False) -> Limit | None:
        """The limit that spending `need` would pass, or None where there is room.

        Looking `ahead`, what is reserved for requests in flight is left out, since most of it will come back.
        """

        def spent(state: State) -> Spend:
            return state.spend + -state.reserved if ahead else state.spend

        limit = _passed(self.budget, spent(self.journal.state) + need, need, shared=False)
        if limit or self.pool is None:
            return limit
        together = sum((spent(journal.state) for journal in self.pool.journals), need)
        return _passed(self.pool.budget, together, need, shared=True)

    def final_turn_reserve(self) -> Spend:
        """Room for one more root request, a little larger than the last, in which to give a partial answer."""
        if not self.journal.state.root_calls:
            return Spend()
        last = self.journal.state.root_calls[-1].sent
        growth = min(_LAST_TURN_GROWTH, self.budget.tokens // 10) if self.budget.tokens else _LAST_TURN_GROWTH
        return reservation(self.root, growth, 0) + Spend(tokens=last.tokens, dollars=last.dollars)

    def final_turn_seconds(self) -> float:
        """Time for one more root turn, going by the slowest so far."""
        if self.budget.seconds is None:
            return 0.0
        taken = [call.ended.at - call.sent.at for call in self.journal.state.root_calls if call.ended]
        return 1.5 * max(taken, default=0) + 0.1 * self.budget.seconds

    def output_cap(self, limits: Limits, wanted: int) -> int:
        """A reply's limit, kept to a part of the budget and of the window so that a small one still allows a run."""
        if limits.fixed_output and limits.max_output:
            return limits.max_output
        caps = [wanted + _REASONING_TOKENS if limits.reasons else wanted]
        if limits.max_output:
            caps.append(limits.max_output)
        if limits.window:
            caps.append(limits.window // 4)
        if self.budget.tokens:
            caps.append(self.budget.tokens // 10)
        if self.budget.dollars and limits.output_price:
            caps.append(int(self.budget.dollars / 6 / limits.output_price))
        return max(64, min(caps))

    def has_requests_out(self) -> bool:
        """Whether any request is in flight whose reply will free some of its reservation."""
        journals = self.pool.journals if self.pool else [self.journal]
        return any(journal.state.in_flight for journal in journals)

    def calls_left(self) -> int:
        return self.budget.calls - self.journal.state.spend.calls

    def seconds_left(self) -> float:
        if self.budget.seconds is None:
            return math.inf
        return self.budget.seconds - (self.journal.now() - self.journal.state.inherited_seconds)

    def out_of_time(self) -> Limit:
        return Limit(LimitKind.SECONDS, f"the limit of {self.budget.seconds:g} seconds was reached")


def reservation(limits: Limits, input_tokens: int, max_tokens: int) -> Spend:
    """The most that a request may cost."""
    input_tokens = int(input_tokens * _ESTIMATE_MARGIN)
    dollars = input_tokens * (limits.input_price or 0) + max_tokens * (limits.output_price or 0)
    return Spend(tokens=input_tokens + max_tokens, dollars=dollars)


def window_chars(limits: Limits, share: float, most: int) -> int:
    """How many characters fill this share of a model's window."""
    return min(most, int(limits.window * _CHARS_A_TOKEN * share)) if limits.window else most


def _passed(budget: Budget, total: Spend, need: Spend, shared: bool) -> Limit | None:
    limit = "the shared limit" if shared else "the limit"
    if need.turns and total.turns > budget.turns:
        return Limit(LimitKind.TURNS, f"{limit} of {budget.turns} turns was reached", shared)
    if need.calls and total.calls > budget.calls:
        return Limit(LimitKind.CALLS, f"{limit} of {budget.calls} sub-calls was reached", shared)
    if budget.tokens is not None and total.tokens > budget.tokens:
        return Limit(LimitKind.TOKENS, f"{limit} of {budget.tokens:,} tokens has no room left", shared)
    if budget.dollars is not None and total.dollars > budget.dollars + 1e-9:
        return Limit(LimitKind.DOLLARS, f"{limit} of ${budget.dollars:g} has no room left", shared)
    return None
