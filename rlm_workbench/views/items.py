"""`run.items`: a row for each item and question."""

import math
from collections import Counter
from collections.abc import Hashable
from typing import Any, NamedTuple

lazy import pandas as pd

from rlm_workbench.context import Span
from rlm_workbench.engine.findings import BY_MAP, BY_NOTE, WHOLE, Unit, standings, verdict_notes
from rlm_workbench.journal.digest import digest
from rlm_workbench.journal.events import NoteAdded
from rlm_workbench.journal.kinds import Finding
from rlm_workbench.journal.state import State
from rlm_workbench.journal.turns import JobRecord


class _Row(NamedTuple):
    span: Span | None
    ref: str
    status: Finding
    basis: str = ""
    value: Any = None


def items_table(state: State, units: list[Unit] | None) -> pd.DataFrame:
    """`units` are the context's documents or rows. Without them, the layout's documents stand in.

    A unit that a question did not settle has a row too. Verdict notes speak for the run's one question; beside
    several, they have rows of their own.
    """
    if units is None:
        names, ends = (state.layout.names, state.layout.document_ends) if state.layout else ([], [])
        units = [Unit(name, (start, end)) for name, start, end in zip(names, [0, *ends], ends, strict=False)]
    questions: dict[str, list[JobRecord]] = {}
    for job in state.maps:
        questions.setdefault(digest(job.started.question, job.started.schema), []).append(job)
    notes, rows = verdict_notes(state), list[tuple[str, _Row]]()
    for jobs in questions.values():
        rows += [(jobs[0].started.question, row) for row in _rows(units, jobs, notes if len(questions) == 1 else [])]
    if len(questions) != 1:
        rows += [("", row) for row in _rows(units, [], notes) if row.basis or not questions]
    columns = {
        "ref": [row.ref for _, row in rows],
        "question": [question for question, _ in rows],
        "status": [str(row.status) for _, row in rows],
        "value": pd.Series([row.value for _, row in rows], dtype=object),
        "basis": [row.basis for _, row in rows],
    }
    return pd.DataFrame(columns)


def _rows(units: list[Unit], jobs: list[JobRecord], notes: list[NoteAdded]) -> list[_Row]:
    """One question's rows, in the context's order. Texts that are not the context's come last."""
    asked = _asked(units, jobs)
    placed = [index for index, row in enumerate(asked) if row.span] if notes else []
    overruling = standings([asked[index].span or (0, 0) for index in placed], jobs, notes) if placed else []
    for index, (finding, basis) in zip(placed, overruling, strict=True):
        if basis == BY_NOTE:
            value = asked[index].value if asked[index].status is finding else None
            asked[index] = asked[index]._replace(status=finding, basis=basis, value=value)
    refs = {row.ref for row in asked}
    others = [unit for unit in units if unit.ref not in refs]
    standing = zip(others, standings([unit.span for unit in others], jobs, notes), strict=True)
    # What llm_map settled through smaller or larger items has their rows already.
    rest = [_Row(unit.span, unit.ref, finding, basis) for unit, (finding, basis) in standing if basis != BY_MAP]
    return sorted([*asked, *rest], key=lambda row: row.span or (math.inf,))


def _asked(units: list[Unit], jobs: list[JobRecord]) -> list[_Row]:
    """A row for each item, with its latest result. An item that is a whole unit goes by the unit's ref."""
    starting = {unit.span[0]: unit for unit in units}
    rows: dict[Hashable, _Row] = {}
    for job in jobs:
        repeats: Counter[Hashable] = Counter()  # identical texts in one job are different items
        for index, (ref, span, text) in enumerate(job.started.items):
            if span and (unit := starting.get(span[0])) and _is_all_of(span, unit.span):
                ref = unit.ref
            repeats[span, text] += 1
            key = span, text, repeats[span, text]
            if job.finding(index) is Finding.UNEXAMINED:
                rows.setdefault(key, _Row(span, ref, Finding.UNEXAMINED))
            else:
                rows[key] = _Row(span, ref, job.finding(index), BY_MAP, job.results[index].value)
    return list(rows.values())


def _is_all_of(span: Span, unit: Span) -> bool:
    return span[1] <= unit[1] and span[1] - span[0] >= WHOLE * (unit[1] - unit[0])
