"""The runs in a folder. A run has a file for each kernel that took it up, and its id leads to the work of them all."""

import contextlib
import json
import mmap
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from rlm_workbench.errors import Error
from rlm_workbench.journal.journal import Journal
from rlm_workbench.journal.kinds import Status
from rlm_workbench.journal.reading import read_header, read_journal

UNREADABLE = "unreadable"


class Summary(NamedTuple):
    id: str
    created: str
    status: str
    question: str  # for an unreadable file, what is wrong with it
    turns: int
    path: Path
    seconds: float = 0.0
    events: int = 0  # unknown in format 1
    base: tuple[str, int] | None = None  # the file that it goes on from, and after how many of its events


def files_by_run(folder: Path) -> dict[str, list[Path]]:
    """The files of each run, by id, the newest run first."""
    files = defaultdict(list)
    for path in sorted(folder.glob("*.jsonl"), reverse=True):
        files[_run_id(path)].append(path)
    return files


def furthest(files: list[Path]) -> Summary:
    """The file in which a run got furthest, which need not be the newest.

    An answer comes first; then a partial one, unless another file goes on from it; then the number of turns.
    """
    summaries = [_summary(path) for path in files]
    continued = {summary.base for summary in summaries}

    def progress(summary: Summary) -> tuple[object, ...]:
        readable, answered = summary.status != UNREADABLE, summary.status == Status.ANSWERED
        changed = summary.path.stat().st_mtime_ns if readable else 0
        is_last_word = summary.events > 0 and (summary.path.name, summary.events) not in continued
        partial = summary.status == Status.PARTIAL
        return readable, answered, partial and is_last_word, summary.turns, partial, summary.seconds, changed

    return max(summaries, key=progress)


def read_run(files: list[Path]) -> Journal:
    """The journal of the furthest file, with the sub-calls that were paid for only in the others."""
    journal, wholly_read = read_journal(furthest(files).path)
    for path in files:
        if path not in wholly_read:
            with contextlib.suppress(Error):  # a file that was begun on a full disk may hold nothing
                journal.adopt_replies(read_journal(path).journal)
    return journal


def _run_id(path: Path) -> str:
    return path.name.partition(".")[0]


def _summary(path: Path) -> Summary:
    try:
        with path.open("rb") as file:
            header = read_header(file.readline(), path)
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                return _scan(data, header, path)
    except (Error, OSError) as error:
        return Summary(_run_id(path), "", UNREADABLE, str(error), 0, path)
    except LookupError, TypeError, ValueError:
        return Summary(_run_id(path), "", UNREADABLE, f"{path} is damaged.", 0, path)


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
    return Summary(
        id=header["id"],
        created=header["created"],
        status=str(status),
        question=header["question"],
        turns=turns,
        path=path,
        seconds=seconds,
        events=int(last.get("n", -1)) + 1,
        base=(header["base"], header["base_events"]) if "base" in header else None,
    )


def _from_the_end(data: mmap.mmap, name: str, after: int = 0) -> Iterator[tuple[int, dict[str, Any]]]:
    """The position and data of each whole event of the top run whose name begins so, the last one first."""
    start = len(data)
    while (start := data.rfind(f'\n{{"event":"{name}'.encode(), after, start)) >= 0:
        end = data.find(b"\n", start + 1)
        with contextlib.suppress(ValueError):
            event = json.loads(data[start : end if end >= 0 else len(data)])
            if not event.get("child"):
                yield start, event
