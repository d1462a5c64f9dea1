"""The journal: a run's append-only list of events, in memory and as JSON lines."""

import dataclasses
import functools
import json
import threading
import time
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pydantic

from rlm_workbench.engine import events as ev
from rlm_workbench.engine.state import State
from rlm_workbench.errors import Error
from rlm_workbench.models import redact

FORMAT, VERSION = "rlm-journal", 1
HEADER = json.dumps({"format": FORMAT, "version": VERSION})


class Journal:
    """Hold `lock` to read `state` or `events` while the run works: replies land from other threads."""

    def __init__(self, events: Iterable[ev.Event]) -> None:
        self.lock = threading.RLock()
        self.events = list(events)
        self.state = State.fold(self.events)
        self.path: Path | None = None
        self._origin: float | None = None

    @classmethod
    def begin(cls, started: ev.Started) -> "Journal":
        return cls([_redacted(started)[0]])

    @classmethod
    def read(cls, path: Path) -> "Journal":
        """Read a journal as data. The last line may be torn, as after a crash."""
        try:
            header, *lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
        except OSError as error:
            raise Error(f"Cannot open the journal {path}: {error.strerror}.") from None
        _check_header(header, path)
        events = []
        for number, line in enumerate(lines, 2):
            try:
                events += [_parse(line)] if line.strip() else []
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError, Error):
                if any(later.strip() for later in lines[number - 1 :]):
                    raise Error(f"Line {number} of {path} is damaged. The lines before it open as a run.") from None
        try:
            return cls(events)
        except (AssertionError, ValueError, LookupError):
            raise Error(f"The events in {path} do not make a run: lines are missing or out of order.") from None

    def now(self) -> float:
        return self.state.clock if self._origin is None else time.monotonic() - self._origin

    def start_clock(self) -> None:
        self._origin = time.monotonic() - self.state.clock

    def stop_clock(self) -> None:
        self._origin = None

    def append(self, event: ev.Event, child: str = "") -> None:
        with self.lock:
            event, line = _redacted(dataclasses.replace(event, at=round(self.now(), 4), child=child))
            self.state.apply(event)
            self.events.append(event)
            self._store(line + "\n")

    def keep_in(self, path: Path) -> None:
        """Write the events so far to a new file, and each later one as it comes."""
        with self.lock:
            self.path = path
            self._store(self.text())

    def text(self) -> str:
        with self.lock:
            return "\n".join([HEADER, *(_redacted(event)[1] for event in self.events), ""])

    def through(self, turn: int) -> list[ev.Event]:
        """The events up to the end of a turn, with the layout wherever it came."""
        with self.lock:
            events = list(self.events)
        for index, event in enumerate(events):
            opens = isinstance(event, ev.CallSent | ev.Proposed | ev.CellStarted) and event.turn > turn
            if opens and not event.child:
                kept = events[:index]
                done = max(i for i, each in enumerate(kept) if not i or isinstance(each, ev.Proposed | ev.CellRan))
                kept = kept[:done] + [each for each in kept[done:] if not isinstance(each, ev.Told)]
                return kept + [later for later in events[index:] if isinstance(later, ev.LaidOut)]
        return events

    def close_open_calls(self) -> None:
        """For a copy of a journal, whose requests in flight will never land in it."""
        for call in list(self.state.calls.values()):
            if call.ended is None:
                self.append(ev.CallEnded(call.sent.id, error="cancelled", failure="cancelled"), call.sent.child)

    def _store(self, text: str) -> None:
        if self.path is None:
            return
        try:
            with self.path.open("a", encoding="utf-8", newline="\n") as file:
                file.write(text)
        except OSError as error:
            path, self.path = self.path, None
            warn_not_stored(path.parent, error)


def warn_not_stored(folder: Path, error: OSError) -> None:
    warnings.warn(
        f"Cannot write to {folder} ({error.strerror}). The run goes on in memory; run.save(path) stores it elsewhere.",
        stacklevel=2,
    )


def _check_header(line: str, path: Path) -> None:
    try:
        header = json.loads(line)
        version = header["version"] if header["format"] == FORMAT else None
    except (ValueError, LookupError, TypeError):
        version = None
    if not isinstance(version, int):
        raise Error(f"{path} is not a journal. run.save(path) writes one, and rlm.runs() lists those kept here.")
    if version > VERSION:
        raise Error(f"{path} has journal format {version}; this release reads up to {VERSION}. Upgrade rlm-workbench.")


def _redacted(event: ev.Event) -> tuple[ev.Event, str]:
    line = json.dumps({"event": type(event).__name__, **vars(event)}, default=_fields, separators=(",", ":"))
    clean = redact(line)
    return (event if clean == line else _parse(clean)), clean


def _fields(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def _parse(line: str) -> ev.Event:
    data = json.loads(line)
    return _reader(data.pop("event")).validate_python(data)


@functools.cache
def _reader(name: str) -> pydantic.TypeAdapter[ev.Event]:
    return pydantic.TypeAdapter(ev.EVENTS[name])
