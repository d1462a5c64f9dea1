"""The file that a journal is kept in while its run works."""

import contextlib
import json
import os
import warnings
from pathlib import Path
from typing import BinaryIO, NamedTuple

from rlm_workbench.journal import events as ev
from rlm_workbench.journal.lines import FORMAT, VERSION, Fields, redacted, to_lines
from rlm_workbench.journal.state import State


class Base(NamedTuple):
    """Another file in the same folder, which holds a journal's first events."""

    path: Path
    events: int


def whole_text(state: State, events: list[ev.Event], stored: set[str], base: Base | None = None) -> str:
    """A journal's header and its events, less those that `base` holds."""
    header = {
        "format": FORMAT,
        "version": VERSION,
        "id": state.id,
        "created": state.created,
        "question": state.question,
        "size": state.started.size,
    }
    first = base.events if base else 0
    if base:
        header |= {"base": base.path.name, "base_events": first, "status": state.status, "turns": len(state.turns)}
    lines = [to_lines(*redacted(event), number, stored) for number, event in enumerate(events[first:], first)]
    return json.dumps(header) + "\n" + "".join(lines)


def replace_file(path: Path, text: str, mode: int = 0o666) -> None:
    """Write a file that takes the old one's place only once all of it is written."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        draft.touch(mode=mode)
        draft.write_text(text, encoding="utf-8", errors="replace", newline="\n")
        draft.replace(path)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink(missing_ok=True)


class JournalFile:
    """Appends each event. If the file is not as it was left (deleted, torn or behind), all is written again."""

    def __init__(self, path: Path, base: Base | None) -> None:
        self.path = path
        self.written = 0  # events, with those of the base
        self._base = base if base and base.path.parent == path.parent else None
        self._bytes = -1  # the size that the file should have
        self._hashes: set[str] = set()
        self._open: BinaryIO | None = None
        self._failing = False

    def append(self, state: State, events: list[ev.Event], fields: Fields) -> None:
        """Store the last of the events, and leave the file open. After a failure nothing is tried until `mend`."""
        if self._failing:
            return
        if self._open is None and not self._is_whole(len(events) - 1):
            self.mend(state, events)
            return
        data = to_lines(events[-1], fields, len(events) - 1, self._hashes).encode()
        try:
            self._open = self._open or self.path.open("ab")
            self._open.write(data)
            self._open.flush()
        except OSError as error:
            self._fail(error)
        else:
            self.written, self._bytes = len(events), self._bytes + len(data)

    def close(self) -> None:
        file, self._open = self._open, None
        if file:
            with contextlib.suppress(OSError):  # a write has failed already, and said so
                file.close()

    def mend(self, state: State, events: list[ev.Event]) -> None:
        """Close the file, and write it whole again unless it holds all the events."""
        self.close()
        if self._base and not self._base.path.is_file():
            self._base, self._bytes = None, -1
        if self._is_whole(len(events)):
            return
        hashes: set[str] = set()
        text = whole_text(state, events, hashes, self._base)
        try:
            make_private_folder(self.path.parent)
            replace_file(self.path, text, mode=0o600)
        except OSError as error:
            self._fail(error)
        else:
            self._hashes, self._failing, self.written, self._bytes = hashes, False, len(events), len(text)

    def _is_whole(self, events: int) -> bool:
        try:
            return self.written == events and self.path.stat().st_size == self._bytes
        except OSError:
            return False

    def _fail(self, error: OSError) -> None:
        self.close()
        first, self._failing = not self._failing, True
        if first:
            warnings.warn(
                f"Cannot write to {self.path.parent} ({error.strerror}). The run goes on in memory, and is stored "
                "when it next stops, if it can be by then. run.save(path) stores it elsewhere.",
                stacklevel=2,
            )


def make_private_folder(runs: Path) -> None:
    """Make the folder of journals and the one above it, which only its owner reads and which git ignores."""
    runs.parent.mkdir(mode=0o700, exist_ok=True)
    if not (runs.parent / ".gitignore").exists():
        (runs.parent / ".gitignore").write_text("*\n", encoding="utf-8")
    runs.mkdir(mode=0o700, exist_ok=True)
