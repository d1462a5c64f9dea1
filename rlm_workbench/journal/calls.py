"""The requests of a run, as its state holds them."""

import math
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from rlm_workbench.journal import events as ev
from rlm_workbench.journal.budget import Spend
from rlm_workbench.journal.kinds import Role


class Delay(NamedTuple):
    """Why a request is waiting to be sent, and until when by the journal's clock."""

    why: str
    until: float


@dataclass
class Call:
    sent: ev.CallSent
    turn: int  # of the top run, also for a child run's call
    in_pass: int  # that pass's number. A turn's checks of its answer are made in a later pass than the turn began in
    ended: ev.CallEnded | None = None
    retries: list[ev.CallRetried] = field(default_factory=list)
    unusable: str = ""
    inherited: bool = False
    # When its latest attempt went out and came back, by the journal's clock. None while it waits for its turn.
    began: float | None = None
    landed: float | None = None
    # The rest is not journalled.
    streamed: str = ""
    delay: Delay | None = None
    _sent_and_back: tuple[float, float] = (math.inf, math.inf)  # by a clock that goes on while the run is paused

    def go_out(self, now: float) -> None:
        self.began, self.landed, self.delay = round(now, 4), None, None
        self._sent_and_back = time.monotonic(), math.inf

    def come_back(self, now: float) -> None:
        self.landed = round(now, 4)
        self._sent_and_back = self._sent_and_back[0], time.monotonic()

    def seconds_in_flight(self) -> float:
        """How long its latest attempt took, or has taken so far."""
        sent, back = self._sent_and_back
        return max(min(back, time.monotonic()) - sent, 0)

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
