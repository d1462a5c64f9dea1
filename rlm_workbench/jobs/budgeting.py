"""The budget check. A request is reserved at its largest before it is sent, and only if the budget has room."""

import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

from rlm_workbench.jobs.meter import Meter
from rlm_workbench.jobs.signals import Limit
from rlm_workbench.journal.budget import Budget, Spend
from rlm_workbench.journal.journal import Journal
from rlm_workbench.journal.kinds import LimitKind
from rlm_workbench.journal.state import State
from rlm_workbench.models import CAUTIOUS, Client, Limits, Thinking

RESERVING = threading.Lock()  # held from the check to the journal entry, across child runs and pools
ROOT_TOKENS = 8192
THINKING_TOKENS = {Thinking.NONE: 0, Thinking.LITTLE: 2_000, Thinking.FULL: 12_000}
_CHARS_A_TOKEN = 3  # cautious, for sizing text to a window
_SPARE_FAILURES = 20
_UNLIMITED = 10**15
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
    root: Client | None = None  # whose last turn is kept in reserve
    pool: Pool | None = None

    @property
    def budget(self) -> Budget:
        return self.journal.state.settings.budget

    def limit_passed_by(self, need: Spend, ahead: bool = False) -> Limit | None:
        """The limit that spending `need` would pass, or None where there is room.

        Looking `ahead`, what is reserved for requests in flight is left out, since most of it will come back.
        """
        state = self.journal.state
        # Failed requests are free, so this is all that ends a cell which asks again for ever.
        if need.calls and state.unanswered >= 2 * self.budget.calls + _SPARE_FAILURES:
            return Limit(LimitKind.CALLS, f"{state.unanswered} sub-calls in a row got no reply")
        for index, (budget, spent) in enumerate(self._budgets(ahead)):
            if limit := _passed(budget, spent + need, need, shared=index > 0, state=state):
                return limit
        return None

    def _budgets(self, ahead: bool) -> Iterator[tuple[Budget, Spend]]:
        """The run's own budget and any that it shares, each with what is spent of it."""

        def spent(state: State) -> Spend:
            return state.spend + -state.reserved if ahead else state.spend

        yield self.budget, spent(self.journal.state)
        if self.pool:
            yield self.pool.budget, sum((spent(journal.state) for journal in self.pool.journals), Spend())

    def final_turn_reserve(self) -> Spend:
        """Room for one more root request, a little larger than the last, in which to give a partial answer."""
        if self.root is None or not self.journal.state.root_calls:
            return Spend()
        last = self.journal.state.root_calls[-1].sent
        growth = min(_LAST_TURN_GROWTH, self.budget.tokens // 10) if self.budget.tokens else _LAST_TURN_GROWTH
        cap = self.turn_cap(self.root.limits)
        return self.meter(self.root).most((last.estimate or last.tokens) + growth, cap, continued=True)

    def final_turn_seconds(self) -> float:
        """Time for one more root turn, going by the slowest so far."""
        if self.budget.seconds is None:
            return 0.0
        taken = [call.ended.at - call.sent.at for call in self.journal.state.root_calls if call.ended]
        return 1.5 * max(taken, default=0) + 0.1 * self.budget.seconds

    def output_cap(self, limits: Limits, text_tokens: int, thinking: Thinking) -> int:
        """A reply's limit, kept to a part of the budget and of the window so that a small one still allows a run."""
        if limits.fixed_output and limits.max_output:
            return limits.max_output
        caps = [text_tokens + THINKING_TOKENS[thinking]]
        if limits.max_output:
            caps.append(limits.max_output)
        if limits.window:
            caps.append(limits.window // 4)
        if self.budget.tokens:
            caps.append(self.budget.tokens // 10)
        if self.budget.dollars and limits.price().output:
            caps.append(int(self.budget.dollars / 6 / limits.price().output))
        return max(64, min(caps), limits.least_output)

    def turn_cap(self, root: Limits) -> int:
        """The usual cap on a root model's reply."""
        return self.output_cap(root, ROOT_TOKENS, root.thinking)

    def meter(self, client: Client) -> Meter:
        counts = self.journal.state.token_counts
        return Meter.of(client.limits, counts.estimated[client.name], counts.reported[client.name])

    def room(self, ahead: bool = False) -> Spend:
        """The tokens and dollars that are left."""
        tokens, dollars = _UNLIMITED, float(_UNLIMITED)
        for budget, spent in self._budgets(ahead):
            if budget.tokens is not None:
                tokens = min(tokens, budget.tokens - spent.tokens)
            if budget.dollars is not None:
                dollars = min(dollars, budget.dollars - spent.dollars)
        return Spend(tokens=tokens, dollars=dollars)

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


def assumed_price(models: list[str]) -> str:
    prices = f"${CAUTIOUS.input * 1e6:g} in and ${CAUTIOUS.output * 1e6:g} out"
    return f"no price is known for {' or '.join(models)}, so the budget counts {prices} for a million tokens"


def window_chars(limits: Limits, share: float, most: int) -> int:
    """How many characters fill this share of a model's window."""
    return min(most, int(limits.window * _CHARS_A_TOKEN * share)) if limits.window else most


def _passed(budget: Budget, total: Spend, need: Spend, shared: bool, state: State) -> Limit | None:
    limit = "the shared limit" if shared else "the limit"
    if need.turns and total.turns > budget.turns:
        return Limit(LimitKind.TURNS, f"{limit} of {budget.turns} turns was reached", shared)
    if need.calls and total.calls > budget.calls:
        return Limit(LimitKind.CALLS, f"{limit} of {budget.calls} sub-calls was reached", shared)
    if budget.tokens is not None and total.tokens > budget.tokens:
        return Limit(LimitKind.TOKENS, f"{limit} of {budget.tokens:,} tokens has no room left", shared)
    if budget.dollars is not None and total.dollars > budget.dollars + 1e-9:
        reason = f"{limit} of ${budget.dollars:g} has no room left"
        if state.dollars_broken_off:
            reason += f", after about ${state.dollars_broken_off:.2f} went on replies that broke off"
        if unpriced := state.settings.unpriced:
            reason += f" ({assumed_price(unpriced)}; rlm.Model takes input_cost_per_token and output_cost_per_token)"
        return Limit(LimitKind.DOLLARS, reason, shared)
    return None
