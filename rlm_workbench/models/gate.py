"""The queue in front of one endpoint, shared by all runs. It lives on the event loop, so it needs no locks."""

import asyncio
import contextlib
import heapq
import itertools
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import NamedTuple

from rlm_workbench.models.pace import Allowance, Congestion, Group
from rlm_workbench.models.rates import Rates, Usage

_SAME_BURST_SECONDS = 1.0  # requests sent this close together may reach the server in any order


class Lane(NamedTuple):
    """A model, and the most requests that it may have at once."""

    model: str
    cap: int


@dataclass(eq=False)
class Slot:
    """One request in flight."""

    lane: Lane
    usage: Usage
    sent: Usage
    """All that its model had been sent, with this."""
    number: int
    load: int
    replies_before: int
    group: Group
    sent_at: float
    heard_at: float
    """When the server last showed progress, on this request or on one that may be queued ahead of it."""
    latency: float | None = None


Rank = tuple[bool, float]  # sub-calls after root turns, then the oldest first: a retry keeps its place


class _Waiting(NamedTuple):
    rank: Rank
    arrival: int
    usage: Usage
    turn: asyncio.Future[Slot]
    held: Callable[[float], None]


class Gate:
    def __init__(self, start: int) -> None:
        self.replies = 0
        self._allowance = Allowance(start)
        self._congestion = Congestion()
        self._slots: set[Slot] = set()
        self._in_lane: Counter[Lane] = Counter()
        self._queues: dict[Lane, list[_Waiting]] = {}
        self.rates: defaultdict[str, Rates] = defaultdict(Rates)  # by model
        self._numbers = itertools.count()
        self._wake: asyncio.TimerHandle | None = None
        self._arrivals = itertools.count()
        self._pause: asyncio.TimerHandle | None = None

    @property
    def limit(self) -> int:
        return int(min(self._allowance.limit, self._congestion.limit))

    @contextlib.asynccontextmanager
    async def slot(self, lane: Lane, rank: Rank, usage: Usage, held: Callable[[float], None]) -> AsyncIterator[Slot]:
        """Wait for a turn. `held` is told the seconds, if this is next in line and the provider's limits hold it."""
        if not self._slots and not self._queues:
            self._allowance.begin_wave(time.monotonic())
            self._congestion.begin_wave()
        turn: asyncio.Future[Slot] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._queues.setdefault(lane, []), _Waiting(rank, next(self._arrivals), usage, turn, held))
        self._admit()
        try:
            yield await turn
        finally:
            if turn.done() and not turn.cancelled():
                slot = turn.result()
                self._slots.remove(slot)
                self._in_lane[lane] -= 1
                self._congestion.ended(slot.group, slot.load, slot.latency)
                self._admit()

    def replied(self, slot: Slot) -> None:
        now = time.monotonic()
        slot.latency = now - slot.sent_at
        self.replies += 1
        self._allowance.replied(limiting=len(self._slots) >= int(self._allowance.limit))
        for other in self._slots:
            if other.sent_at > slot.sent_at - _SAME_BURST_SECONDS:
                other.heard_at = now

    def refused(self, slot: Slot, wait: float) -> None:
        """The server is too busy. If it is taking nothing at all, everyone waits with this request."""
        rates = self.rates[slot.lane.model]
        if rates.is_short(slot.usage):  # it is the minute that is full, and not the server
            rates.hold(wait, time.monotonic())
            return
        accepted = len(self._slots) - 1 + self.replies - slot.replies_before
        self._allowance.refused(slot.number, accepted, time.monotonic())
        if not accepted and wait and not self._pause:
            self._pause = asyncio.get_running_loop().call_later(wait, self._resume)

    def timed_out(self, slot: Slot) -> None:
        self._allowance.timed_out(slot.sent_at, time.monotonic())

    def _resume(self) -> None:
        self._pause = None
        self._admit()

    def _admit(self) -> None:
        if self._pause:
            for queue in self._queues.values():
                queue[0].held(self._pause.when() - asyncio.get_running_loop().time())
        while not self._pause and len(self._slots) < self.limit and (lane := self._next_lane()):
            waiting = heapq.heappop(self._queues[lane])
            if not self._queues[lane]:
                del self._queues[lane]
            if not waiting.turn.cancelled():
                waiting.turn.set_result(self._open_slot(lane, waiting.usage))

    def _next_lane(self) -> Lane | None:
        """The lane whose first request is next. If limits a minute hold them all, the gate wakes when one lifts."""
        now, waits = time.monotonic(), {}
        for lane, queue in self._queues.items():
            first = queue[0]
            if first.turn.cancelled():
                return lane
            if self._in_lane[lane] < lane.cap:
                waits[lane] = self.rates[lane.model].seconds_until_room(first.usage, now)
        if ready := [lane for lane, wait in waits.items() if wait <= 0]:
            return min(ready, key=lambda lane: self._queues[lane][0])
        for lane, wait in waits.items():
            self._queues[lane][0].held(wait)
        if waits:
            if self._wake:
                self._wake.cancel()
            self._wake = asyncio.get_running_loop().call_later(min(waits.values()), self._admit)
        return None

    def _open_slot(self, lane: Lane, usage: Usage) -> Slot:
        now, rates = time.monotonic(), self.rates[lane.model]
        rates.send(usage, now)
        slot = Slot(
            lane=lane,
            usage=usage,
            sent=rates.sent,
            number=next(self._numbers),
            load=len(self._slots) + 1,
            replies_before=self.replies,
            group=self._congestion.join(),
            sent_at=now,
            heard_at=now,
        )
        self._slots.add(slot)
        self._in_lane[lane] += 1
        return slot
