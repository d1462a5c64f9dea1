"""The requests of a run, as its state holds them."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from rlm_workbench.journal import events as ev
from rlm_workbench.journal.budget import Spend
from rlm_workbench.journal.kinds import Role


@dataclass
class Call:
    sent: ev.CallSent
    turn: int  # of the top run, also for a child run's call
    ended: ev.CallEnded | None = None
    retries: list[ev.CallRetried] = field(default_factory=list)
    unusable: str = ""
    inherited: bool = False
    # While it is in flight. These two are not journalled.
    began: float | None = None
    streamed: str = ""

    @property
    def is_turn(self) -> bool:
        """Whether it counts as a turn. All else, a child run's turns too, counts as a sub-call."""
        return self.sent.role is Role.ROOT and not self.sent.child

    @property
    def delivered(self) -> bool:
        return self.ended is not None and self.ended.delivered

    @property
    def spend(self) -> Spend:
        """What it counts against the budget: its reservation until it ends. A cache hit counts as it first did."""
        count = Spend(turns=1) if self.is_turn else Spend(calls=1)
        ended, lost = self.ended, sum(retry.assumed_dollars for retry in self.retries)
        if ended is None:
            return count + Spend(tokens=self.sent.tokens, dollars=self.sent.dollars + lost)
        dollars = (ended.dollars or ended.assumed_dollars) + lost
        used = Spend(tokens=ended.input_tokens + ended.output_tokens, dollars=dollars)
        return count + used if self.was_answered and not ended.asked_again else used

    @property
    def was_answered(self) -> bool:
        """Whether a model replied, even if with nothing of use."""
        return self.ended is not None and (self.ended.delivered or self.ended.input_tokens > 0)


class TokenCounts:
    """By model, the input tokens that providers reported, beside our estimates of the same prompts."""

    def __init__(self) -> None:
        self.estimated: Counter[str] = Counter()
        self.reported: Counter[str] = Counter()

    def add(self, sent: ev.CallSent, ended: ev.CallEnded) -> None:
        if sent.estimate and ended.delivered and not ended.estimated:
            self.estimated[sent.model] += sent.estimate
            self.reported[sent.model] += ended.input_tokens


class Samples:
    """Numbers the repeats of each request from 0. The number of one that got no reply is free again."""

    def __init__(self) -> None:
        self._issued: dict[str, int] = {}
        self._free: defaultdict[str, set[int]] = defaultdict(set)

    def next(self, key: str) -> int:
        return min(self._free.get(key, ()), default=self._issued.get(key, 0))

    def take(self, sent: ev.CallSent) -> None:
        self._issued[sent.key] = max(self._issued.get(sent.key, 0), sent.sample + 1)
        if sent.key in self._free:
            self._free[sent.key].discard(sent.sample)

    def give_back(self, sent: ev.CallSent) -> None:
        self._free[sent.key].add(sent.sample)
