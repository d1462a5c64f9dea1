"""Sub-calls that were in flight when their run paused. They are paid for, so any run that needs one waits for it."""

import functools
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import NamedTuple

from rlm_workbench.journal.calls import Call
from rlm_workbench.journal.journal import Journal
from rlm_workbench.models import Client, Reply

SECONDS_EACH = 10.0  # of patience for each that is still out: the more would be bought twice, the longer the wait
_MOST_SECONDS = 120.0
_TIMES_THE_SLOWEST = 3


class Straggler(NamedTuple):
    call: Call
    future: Future[Reply]


@dataclass(eq=False)
class Stragglers:
    """What is left of one wave."""

    journal: Journal
    client: Client
    out: dict[int, Straggler]  # by the call's id
    slowest: float  # seconds, of the wave's replies so far

    def follow(self, land: Callable[[int, Future[Reply]], None]) -> None:
        """Call `land` with each as it ends, on any thread. Until then, other runs can find it."""

        def ended(number: int, future: Future[Reply]) -> None:
            try:
                land(number, future)
            finally:
                self.slowest = max(self.slowest, self.out.pop(number).call.seconds_in_flight())
                if not self.out:
                    _waves.discard(self)

        if self.out:
            _waves.add(self)
        for number, (_, future) in list(self.out.items()):
            future.add_done_callback(functools.partial(ended, number))

    def cancel(self, only_overdue: bool = False) -> None:
        """One that is overdue, going by the rest of its wave, is taken to hang."""
        patience = max(_TIMES_THE_SLOWEST * self.slowest, min(SECONDS_EACH * len(self.out), _MOST_SECONDS))
        for call, future in list(self.out.values()):
            if not only_overdue or call.seconds_in_flight() > patience:
                future.cancel()

    def answers_any(self, keys: set[str]) -> bool:
        return any(not keys.isdisjoint(call.sent.reuse_keys) for call, _ in list(self.out.values()))


_waves: set[Stragglers] = set()


def of_run(journal: Journal) -> list[Stragglers]:
    return [wave for wave in list(_waves) if wave.journal is journal]


def usable_by(journal: Journal, client: Client) -> list[Stragglers]:
    """Those whose replies would reach this run: its own through its journal, and others' through the cache."""
    alike = [
        wave for wave in list(_waves) if (wave.client.name, wave.client.endpoint) == (client.name, client.endpoint)
    ]
    return [wave for wave in alike if wave.journal is journal or client.reuses_replies]
