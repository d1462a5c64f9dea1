"""How many requests an endpoint can take at once, learned from its refusals and from its latency."""

import math
from dataclasses import dataclass, field
from statistics import median

MOST = 500  # litellm's connection pool holds no more for one host
_GROUP = 16
_LONG_ROW, _SHORT_ROW = 12, 3  # refusals that show a limit; and that lower one which has been shown
_FORGET_SECONDS = 60.0


class Allowance:
    """What the endpoint will accept. It falls on refusals and time-outs, and climbs back ever faster.

    A server that is full refuses request after request. Refusals among requests that it takes are chance, and sending
    fewer would not spare any: they count only near a limit that a long row of refusals has shown.
    """

    def __init__(self, start: int) -> None:
        self.limit = float(start)
        self._start = start
        self._cut_at: float | None = None
        self._replies_since_cut = 0
        self._rows: dict[int, int] = {}  # the length of each row of refused requests, by the numbers at its ends
        self._lowest = math.inf  # to which a lone refusal may bring the limit

    def refused(self, number: int, accepted: int, now: float) -> None:
        """The request with this number was refused, while `accepted` others were under way."""
        before, after = self._rows.pop(number - 1, 0), self._rows.pop(number + 1, 0)
        row = self._rows[number - before] = self._rows[number + after] = before + 1 + after
        limit = max(self.limit / 2, min(self.limit - 1, accepted))
        if row >= (_LONG_ROW if self._lowest == math.inf else _SHORT_ROW):
            self._lowest = 0.75 * limit
        if limit >= self._lowest:
            self._cut(limit, now)

    def timed_out(self, sent_at: float, now: float) -> None:
        if self._cut_at is None or sent_at > self._cut_at:  # those sent before the last cut say nothing new
            self._cut(self.limit / 2, now)

    def replied(self, limiting: bool) -> None:
        self._replies_since_cut += 1
        if limiting:
            step = 1 if self._cut_at is None else min(1, self._replies_since_cut / (2 * self.limit**2))
            self.limit = min(MOST, self.limit + step)

    def begin_wave(self, now: float) -> None:
        self._rows.clear()
        if self._cut_at is not None and now - self._cut_at > _FORGET_SECONDS:  # rate limits count by the minute
            self.limit, self._cut_at, self._lowest = max(self.limit, self._start), None, math.inf

    def _cut(self, limit: float, now: float) -> None:
        self.limit, self._cut_at, self._replies_since_cut = max(1.0, limit), now, 0


@dataclass
class Group:
    """Requests that were sent one after another. Judged whole, so that quick replies do not speak for slow ones."""

    sent: int = 0
    ended: int = 0
    loads: list[int] = field(default_factory=list)
    latencies: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class _Reading:
    load: float
    latency: float


class Congestion:
    """What is worth sending. A server that only queues refuses nothing, but its latency climbs with the load.

    A wave starts from no load, so its first requests show the latency of an empty queue. Where later ones take
    three times as long, the limit falls to twice what the server really works on. If latency does not fall with
    it, the requests were simply longer, and the cut is undone.
    """

    def __init__(self) -> None:
        self.limit = float(MOST)
        self.begin_wave()

    def begin_wave(self) -> None:
        self._group = Group()
        self._light: _Reading | None = None
        self._on_trial: tuple[_Reading, float] | None = None  # what led to a cut, and the limit before it

    def join(self) -> Group:
        if self._group.sent == _GROUP:
            self._group = Group()
        self._group.sent += 1
        return self._group

    def ended(self, group: Group, load: int, latency: float | None) -> None:
        """A request that was one of `load` when sent has ended; `latency` is None if it got no reply."""
        group.ended += 1
        if latency is not None:
            group.loads.append(load)
            group.latencies.append(latency)
        if group.ended == _GROUP and len(group.loads) > _GROUP / 2:
            self._judge(_Reading(median(group.loads), median(group.latencies)))

    def _judge(self, now: _Reading) -> None:
        if self._on_trial:
            before, limit_before = self._on_trial
            if now.load > self.limit:  # sent before the cut
                return
            self._on_trial = None
            if now.latency > before.latency * (now.load / before.load) ** 0.5:
                self.limit, self._light = limit_before, now
        elif self._light is None or now.load < self._light.load:
            self._light = now
        else:
            slowdown = now.latency / max(self._light.latency, 1e-6)
            worth = max(_GROUP, 2 * now.load / slowdown)
            if slowdown > 3 and worth < min(self.limit, now.load):
                self._on_trial, self.limit = (now, self.limit), worth
            elif slowdown < 1.5 and now.load >= int(self.limit):
                self.limit = min(MOST, self.limit * 1.5)
