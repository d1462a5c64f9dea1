"""The journal: a run's append-only list of events, with the state that they add up to."""

import contextlib
import dataclasses
import threading
import time
from collections.abc import Iterable
from pathlib import Path

from rlm_workbench.journal import events as ev
from rlm_workbench.journal.lines import redacted
from rlm_workbench.journal.state import State, next_id
from rlm_workbench.journal.writing import Base, JournalFile, whole_text


class Journal:
    """Hold `lock` to read `state` or `events` while the run works: replies land from other threads."""

    def __init__(self, events: Iterable[ev.Event], base: Base | None = None) -> None:
        """`base` is a file that holds the first of these events, so that they need not be stored again."""
        self.lock = threading.RLock()
        self.events = list(events)
        self.state = _fold(self.events)
        self._base = base
        self._file: JournalFile | None = None
        self._origin: float | None = None

    @classmethod
    def begin(cls, started: ev.Started) -> Journal:
        return cls([redacted(started)[0]])

    @property
    def path(self) -> Path | None:
        """The file that it is being kept in."""
        return self._file.path if self._file else None

    def now(self) -> float:
        return self.state.clock if self._origin is None else time.monotonic() - self._origin

    def start_clock(self) -> None:
        self._origin = time.monotonic() - self.state.clock

    def stop_clock(self) -> None:
        self._origin = None

    def append(self, event: ev.Event, child: str = "") -> None:
        """Add an event to the list, the state and the file: to all three, wherever an interrupt falls."""
        with self.lock:
            event, fields = redacted(dataclasses.replace(event, at=round(self.now(), 4), child=child))
            applied = False
            try:
                self.events.append(event)
                self.state.apply(event)
                applied = True
                if self._file:
                    self._file.append(self.state, self.events, fields)
                    if self._origin is None or isinstance(event, ev.CellRan):  # at rest, or between two turns
                        self._file.close()
            except KeyboardInterrupt:
                if not applied:
                    vars(self.state).update(vars(_fold(self.events)))
                self.mend_file()
                raise

    def keep_in(self, path: Path) -> None:
        """Write the events so far to a new file, and each later one as it comes."""
        with self.lock:
            self._file = JournalFile(path, self._base)
            self.mend_file()

    def mend_file(self) -> None:
        """See that the file holds every event, though it was deleted or a write failed."""
        with self.lock:
            if self._file:
                self._file.mend(self.state, self.events)

    def text(self) -> str:
        """The journal as one file that stands alone."""
        with self.lock:
            return whole_text(self.state, self.events, set())

    def copy_through(self, turn: int) -> Journal:
        """A new journal with the events up to the end of a turn, which refers to this one's file for them."""
        with self.lock:
            self.mend_file()
            events = list(self.events)
            base = Base(self._file.path, self._file.written) if self._file else self._base
        kept = _through(events, turn)
        shared = next((index for index, event in enumerate(kept) if event is not events[index]), len(kept))
        copy = Journal(kept, Base(base.path, min(base.events, shared)) if base and base.events else None)
        copy.close_open_calls()
        return copy

    def adopt_replies(self, other: Journal) -> None:
        """Add the sub-calls that were paid for only in another copy of the run, so that they are not sent again."""
        state = self.state
        known = {(call.sent.key, call.sent.sample, call.ended.reply) for call in state.calls.values() if call.ended}
        for call in list(other.state.calls.values()):
            sent, ended = call.sent, call.ended
            if ended and ended.delivered and sent.reuse_keys and (sent.key, sent.sample, ended.reply) not in known:
                number = next_id(state.calls)
                self.append(dataclasses.replace(sent, id=number, turn=min(call.turn, len(state.turns))))
                self.append(dataclasses.replace(ended, id=number, began=None, landed=None))

    def close_open_calls(self) -> None:
        """Cancel the requests in flight, for a copy of a journal: their replies will never land in it."""
        for call in list(self.state.calls.values()):
            if call.ended is None:
                self.append(ev.CallEnded.cancelled(call.sent.id), call.sent.child)


@dataclasses.dataclass(frozen=True)
class RunLog:
    """A journal as one run reads and writes it: the top run, or the child run of this name."""

    journal: Journal
    child: str = ""

    @property
    def top(self) -> State:
        return self.journal.state

    @property
    def state(self) -> State:
        return self.top.children[self.child] if self.child else self.top

    def append(self, event: ev.Event) -> None:
        self.journal.append(event, self.child)


def _fold(events: list[ev.Event]) -> State:
    first, *rest = events
    assert isinstance(first, ev.Started)
    state = State(first)
    for event in rest:
        with contextlib.suppress(LookupError):  # it belongs to a call, job or child whose own line was damaged
            state.apply(event)
    return state


def _through(events: list[ev.Event], turn: int) -> list[ev.Event]:
    """The events up to the end of a turn, with the layout wherever it came, and without steering for the next."""
    for index, event in enumerate(events):
        if isinstance(event, ev.CallSent | ev.Proposed | ev.CellStarted) and event.turn > turn and not event.child:
            ends = [at for at, each in enumerate(events[:index]) if isinstance(each, ev.Proposed | ev.CellRan)]
            done = max(ends, default=0)
            between = [each for each in events[done:index] if not isinstance(each, ev.Told)]
            layout = [later for later in events[index:] if isinstance(later, ev.LaidOut)]
            return [*events[:done], *between, *layout]
    return events
