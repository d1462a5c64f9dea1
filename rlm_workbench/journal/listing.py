"""The runs in a folder. A run has a file for each kernel that took it up, and its id leads to the work of them all."""

import contextlib
import dataclasses
import json
import mmap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from rlm_workbench.errors import Error
from rlm_workbench.journal.journal import Journal
from rlm_workbench.journal.kinds import Role, Status
from rlm_workbench.journal.reading import read_header, read_journal
from rlm_workbench.journal.state import next_id

UNREADABLE = "unreadable"


class Summary(NamedTuple):
    id: str
    created: str
    status: str
    question: str  # for an unreadable file, what is wrong with it
    turns: int
    path: Path
    seconds: float = 0.0


def files_by_run(folder: Path) -> dict[str, list[Path]]:
    """The files of each run, by id, the newest run first."""
    files = defaultdict(list)
    for path in sorted(folder.glob("*.jsonl"), reverse=True):
        files[path.name.partition(".")[0]].append(path)
    return files


def furthest(files: list[Path]) -> Summary:
    """The file in which a run got furthest, which need not be the newest."""

    def progress(summary: Summary) -> tuple[object, ...]:
        readable, answered = summary.status != UNREADABLE, summary.status == Status.ANSWERED
        changed = summary.path.stat().st_mtime_ns if readable else 0
        return readable, answered, summary.turns, summary.status == Status.PARTIAL, summary.seconds, changed

    return max(map(_summary, files), key=progress)


def read_run(files: list[Path]) -> Journal:
    """The journal of the furthest file, with the sub-calls that were paid for only in the others."""
    journal, wholly_read = read_journal(furthest(files).path)
    for path in files:
        if path not in wholly_read:
            with contextlib.suppress(Error):  # a file that was begun on a full disk may hold nothing
                _adopt_replies(journal, read_journal(path).journal)
    return journal


def _adopt_replies(journal: Journal, other: Journal) -> None:
    state = journal.state
    known = {(call.sent.key, call.ended.reply) for call in state.calls.values() if call.ended}
    for call in other.state.calls.values():
        sent, ended = call.sent, call.ended
        if ended and ended.delivered and sent.role is not Role.ROOT and (sent.key, ended.reply) not in known:
            number = next_id(state.calls)
            journal.append(dataclasses.replace(sent, id=number, turn=min(call.turn, len(state.turns))))
            journal.append(dataclasses.replace(ended, id=number, began=None))


def _summary(path: Path) -> Summary:
    try:
        with path.open("rb") as file:
            header = read_header(file.readline(), path)
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                return _scan(data, header, path)
    except (Error, OSError) as error:
        return Summary(path.name.partition(".")[0], "", UNREADABLE, str(error), 0, path)
    except (LookupError, TypeError, ValueError):
        return Summary(path.name.partition(".")[0], "", UNREADABLE, f"{path} is damaged.", 0, path)


def _scan(data: mmap.mmap, header: dict[str, Any], path: Path) -> Summary:
    """Sum a file up from a few of its lines, found from the end without parsing the rest."""
    if header["version"] == 1:
        first = [json.loads(data[data.find(b"\n") + 1 : data.find(b"\n", data.find(b"\n") + 1)])]
        names = [event for _, event in _from_the_end(data, "Forked")] + first
        header = names[0] | {"question": next(event["question"] for event in names if event["question"])}
    changed_at, change = next(_from_the_end(data, "StatusChanged"), (0, {}))
    status = change.get("status", header.get("status", Status.PAUSED))
    if next(_from_the_end(data, "Forked", after=changed_at), None):
        status = Status.PAUSED
    proposed_at, proposed = next(_from_the_end(data, "Proposed"), (0, {}))
    _, cell = next(_from_the_end(data, "CellStarted", after=proposed_at), (0, proposed))
    _, last = next(_from_the_end(data, ""), (0, {}))
    turns, seconds = int(cell.get("turn", header.get("turns", 0))), float(last.get("at", 0))
    return Summary(header["id"], header["created"], str(status), header["question"], turns, path, seconds)


def _from_the_end(data: mmap.mmap, name: str, after: int = 0) -> Iterator[tuple[int, dict[str, Any]]]:
    """The position and data of each whole event of the top run whose name begins so, the last one first."""
    start = len(data)
    while (start := data.rfind(f'\n{{"event":"{name}'.encode(), after, start)) >= 0:
        end = data.find(b"\n", start + 1)
        with contextlib.suppress(ValueError):
            event = json.loads(data[start : end if end >= 0 else len(data)])
            if not event.get("child"):
                yield start, event
