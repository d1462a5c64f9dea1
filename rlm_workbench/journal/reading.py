"""Opening a journal's file, and the files that it refers to. It is read as data, and what is whole in it opens."""

import json
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from rlm_workbench.errors import Error
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.budget import Budget
from rlm_workbench.journal.journal import Journal
from rlm_workbench.journal.kinds import Status
from rlm_workbench.journal.lines import FORMAT, VERSION, to_event, with_values
from rlm_workbench.journal.migration import FromFormat1
from rlm_workbench.journal.writing import Base

_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError, Error)


class Opened(NamedTuple):
    journal: Journal
    files: set[Path]  # those whose every event it holds


@dataclass
class _File:
    path: Path
    header: dict[str, Any]
    events: dict[int, ev.Event] = field(default_factory=dict)  # by number
    damaged: list[int] = field(default_factory=list)  # the numbers of lines


def read_journal(path: Path) -> Opened:
    """The journal in a file. Damaged lines are left out with a warning, and a torn last line without one."""
    top = file = _read_file(path)
    numbered, problems, whole = dict(top.events), _damage(top), {path}
    visited, wanted = {path}, float("inf")
    while "base" in file.header:
        wanted, base = min(wanted, file.header["base_events"]), path.with_name(file.header["base"])
        if base in visited or not base.is_file():
            problems.append(f"Its earlier part was in {base}, which is gone.")
            break
        visited.add(base)
        try:
            file = _read_file(base)
        except Error:
            problems.append(f"Its earlier part is in {base}, which cannot be read.")
            break
        problems += _damage(file)
        numbered |= {number: event for number, event in file.events.items() if number < wanted}
        if max(file.events, default=0) < wanted:
            whole.add(base)
    if not numbered or (top.header["version"] == 1 and not isinstance(numbered.get(0), ev.Started)):
        raise Error(f"The events in {path} do not make a run: its first lines are missing or damaged.")
    count = max(max(numbered) + 1, top.header.get("base_events", 0))
    if not problems and len(numbered) < count:
        problems.append(f"{count - len(numbered)} of its events are missing.")
    if problems:
        warnings.warn(f"The journal {path} is not whole. {' '.join(problems)} The rest is open.", stacklevel=3)
        return Opened(_salvaged(numbered, top.header), whole)
    base_file = Base(path.absolute(), count) if top.header["version"] == VERSION else None
    return Opened(Journal(_in_order(numbered, top.header), base_file), whole)


def read_header(line: str | bytes, path: Path) -> dict[str, Any]:
    try:
        header: dict[str, Any] = json.loads(line)
        version = header["version"] if header["format"] == FORMAT else None
        if version == VERSION and "base" in header and not _names_a_base(header):
            version = None
    except _DAMAGE:
        version = None
    if not isinstance(version, int) or version < 1:
        raise Error(f"{path} is not a journal. run.save(path) writes one, and rlm.runs() lists those kept here.")
    if version > VERSION:
        raise Error(f"{path} has journal format {version}; this release reads up to {VERSION}. Upgrade rlm-workbench.")
    return header


def _names_a_base(header: dict[str, Any]) -> bool:
    """Whether the base is a plain file name, so that a journal leads to nothing outside its own folder."""
    name = header["base"]
    return Path(name).name == name and name.endswith(".jsonl") and isinstance(header["base_events"], int)


def _read_file(path: Path) -> _File:
    try:
        first, *lines = path.read_text(encoding="utf-8-sig", errors="replace").rstrip().split("\n")
    except OSError as error:
        raise Error(f"Cannot open the journal {path}: {error.strerror}.") from None
    file, values = _File(path, read_header(first, path)), dict[str, Any]()
    is_format_1, migration = file.header["version"] == 1, FromFormat1()
    for number, line in enumerate(lines, 2):
        if not line.strip():
            continue
        try:
            data = json.loads(line)
            if is_format_1:
                file.events.update(enumerate(migration.events_for(data), len(file.events)))
            elif "hash" in data:
                values[data["hash"]] = data["value"]
            else:
                file.events[int(data["n"])] = to_event(with_values(data, values))
        except _DAMAGE as error:
            torn = number == len(lines) + 1 and isinstance(error, json.JSONDecodeError)
            if not torn:
                file.damaged.append(number)
    return file


def _damage(file: _File) -> list[str]:
    if not file.damaged:
        return []
    more = f", and so are {len(file.damaged) - 1} more" if len(file.damaged) > 1 else ""
    return [f"Line {file.damaged[0]} of {file.path.name} is damaged{more}."]


def _in_order(numbered: dict[int, ev.Event], header: dict[str, Any]) -> list[ev.Event]:
    """The events, with a stand-in for a first one that is lost. Its map is empty, so such a run can only be viewed."""
    events = [event for _, event in sorted(numbered.items())]
    if isinstance(events[0], ev.Started) and not events[0].child:
        return events
    unknown = ev.Settings(model="unknown", sub_model="unknown", contract={}, budget=Budget(), sandbox="unknown")
    run_id, created, question = (str(header.get(name, "")) for name in ("id", "created", "question"))
    size = header["size"] if isinstance(header.get("size"), int) else 0
    return [ev.Started(id=run_id, created=created, question=question, settings=unknown, size=size, map=""), *events]


def _salvaged(numbered: dict[int, ev.Event], header: dict[str, Any]) -> Journal:
    """A journal of the events that are left, which claims no answer that they do not hold."""
    journal = Journal(_in_order(numbered, header))
    if journal.state.id != header.get("id", journal.state.id):  # the line that made it a fork is among the lost
        lost = next((number for number in sorted(numbered, reverse=True) if number - 1 not in numbered), 0) - 1
        question = str(header.get("question")) if header.get("question") != journal.state.question else ""
        forked = ev.Forked(id=str(header["id"]), created=str(header.get("created")), question=question)
        journal = Journal(_in_order(numbered | {lost: forked} if lost > 0 else numbered, header))
    if not journal.state.passes:
        journal.append(ev.PassStarted("unknown"))
    answer = journal.state.answer
    if journal.state.status is Status.ANSWERED and not (answer and answer.accepted and not answer.unmet):
        journal.append(ev.StatusChanged(Status.PAUSED, "The line that held its answer is damaged. finish() goes on."))
    return journal
