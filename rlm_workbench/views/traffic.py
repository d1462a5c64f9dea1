"""Running totals of a run's calls, so that updating the panels does not grow slower as calls add up."""

import itertools
from array import array
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from rlm_workbench.journal.budget import Spend
from rlm_workbench.journal.calls import Call
from rlm_workbench.journal.state import State
from rlm_workbench.models import FailureKind


@dataclass
class TurnCalls:
    roots: list[Call] = field(default_factory=list)
    subs: list[Call] = field(default_factory=list)
    children: dict[str, None] = field(default_factory=dict)  # an ordered set
    spend: Spend = field(default_factory=Spend)  # of the calls that have ended
    reused: float = 0.0  # the dollars of that which went on replies from the cache
    # Of the sub-calls that have ended:
    ended: int = 0
    cached: int = 0
    failed: list[Call] = field(default_factory=list)


class Traffic:
    """Each call is looked at when it is sent, while it is open, and never once it has ended."""

    def __init__(self) -> None:
        self.turns: defaultdict[int, TurnCalls] = defaultdict(TurnCalls)
        self.open: list[Call] = []
        self.times = array("d")  # for each sub-call that has ended: when it was sent, began and ended
        self.cache_hits: list[float] = []
        self.failures: list[float] = []
        self.by_pass: Counter[int] = Counter()  # sub-calls
        self.priced = True
        self._retried: list[Call] = []
        self._known = 0

    @property
    def retried(self) -> list[Call]:
        return self._retried + [call for call in self.open if call.retries]

    def absorb(self, state: State) -> None:
        for call in itertools.islice(state.calls.values(), self._known, None):
            turn = self.turns[call.turn]
            (turn.roots if call.is_turn else turn.subs).append(call)
            self.by_pass[call.in_pass] += not call.is_turn
            if call.sent.child:
                turn.children[call.sent.child] = None
            self.open.append(call)
        self._known = len(state.calls)
        for call in [call for call in self.open if call.ended is not None]:
            self._count(call)
        self.open = [call for call in self.open if call.ended is None]

    def _count(self, call: Call) -> None:
        ended, turn = call.ended, self.turns[call.turn]
        assert ended is not None
        if not call.inherited:
            turn.spend += call.spend
            turn.reused += call.spend.dollars if ended.source == "cache" else 0
        if call.retries:
            self._retried.append(call)
        if ended.source == "cache":
            self.cache_hits.append(ended.at)
        elif ended.dollars is None and not call.inherited:
            self.priced = False
        failed = ended.failure not in (None, FailureKind.CANCELLED)
        if failed:
            self.failures.append(ended.at)
        if not call.is_turn:
            landed = ended.at if call.landed is None else call.landed
            self.times.extend((call.sent.at, landed if call.began is None else call.began, landed))
            turn.ended += 1
            turn.cached += ended.source == "cache"
            if failed:
                turn.failed.append(call)
