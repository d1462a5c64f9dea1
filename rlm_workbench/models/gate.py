"""The queue in front of one endpoint, shared by all runs. It lives on the event loop, so it needs no locks."""

import asyncio
import contextlib
import heapq
import itertools
import time
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import NamedTuple

from rlm_workbench.models.pace import Allowance, Congestion, Group

_SAME_BURST_SECONDS = 1.0  # requests sent this close together may reach the server in any order


class Lane(NamedTuple):
    """A model, and the most requests that it may have at once."""

    model: str
    cap: int


@dataclass(eq=False)
class Slot:
    """One request in flight."""

    lane: Lane
    load: int
    replies_before: int
    group: Group
    sent_at: float
    heard_at: float
    """When the server last showed progress, on this request or on one that may be queued ahead of it."""
    latency: float | None = None


Rank = tuple[bool, float]  # sub-calls after root turns, then the oldest first: a retry keeps its place


class Gate:
    def __init__(self, start: int) -> None:
        self.replies = 0
        self._allowance = Allowance(start)
        self._congestion = Congestion()
        self._slots: set[Slot] = set()
        self._in_lane: Counter[Lane] = Counter()
        self._queues: dict[Lane, list[tuple[Rank, int, asyncio.Future[Slot]]]] = {}
        self._arrivals = itertools.count()
        self._pause: asyncio.TimerHandle | None = None

    @property
    def limit(self) -> int:
        return int(min(self._allowance.limit, self._congestion.limit))

    @contextlib.asynccontextmanager
    async def slot(self, lane: Lane, rank: Rank) -> AsyncIterator[Slot]:
        if not self._slots and not self._queues:
            self._allowance.begin_wave(time.monotonic())
            self._congestion.begin_wave()
        turn: asyncio.Future[Slot] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._queues.setdefault(lane, []), (rank, next(self._arrivals), turn))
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
        accepted = len(self._slots) - 1 + self.replies - slot.replies_before
        self._allowance.refused(accepted, time.monotonic())
        if not accepted and wait and not self._pause:
            self._pause = asyncio.get_running_loop().call_later(wait, self._resume)

    def timed_out(self, slot: Slot) -> None:
        self._allowance.timed_out(slot.sent_at, time.monotonic())

    def _resume(self) -> None:
        self._pause = None
        self._admit()

    def _admit(self) -> None:
        while not self._pause and len(self._slots) < self.limit:
            open_lanes = [lane for lane in self._queues if self._in_lane[lane] < lane.cap]
            if not open_lanes:
                return
            lane = min(open_lanes, key=lambda lane: self._queues[lane][0])
            *_, turn = heapq.heappop(self._queues[lane])
            if not self._queues[lane]:
                del self._queues[lane]
            if not turn.cancelled():
                now = time.monotonic()
                slot = Slot(lane, len(self._slots) + 1, self.replies, self._congestion.join(), now, now)
                self._slots.add(slot)
                self._in_lane[lane] += 1
                turn.set_result(slot)
