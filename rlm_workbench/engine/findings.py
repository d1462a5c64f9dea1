"""Where each document or row stands, by llm_map's results and by verdict notes: yes, no or unexamined."""

from typing import NamedTuple

from rlm_workbench.context import Context, Reader, Span, covered_before, merge, subtract
from rlm_workbench.journal.events import NoteAdded
from rlm_workbench.journal.kinds import Finding
from rlm_workbench.journal.state import State
from rlm_workbench.journal.turns import JobRecord

VERDICT = "verdict"
BY_MAP, BY_NOTE = "llm_map", "note"
WHOLE = 0.98  # of a unit; items leave out the blank lines between them


class Unit(NamedTuple):
    ref: str
    span: Span


class Standing(NamedTuple):
    finding: Finding
    basis: str  # BY_MAP, BY_NOTE or ""


def units(context: Context, reader: Reader) -> list[Unit]:
    """The rows of a table or list, the documents of a folder, or else the chunks."""
    over = "documents" if len(context.corpus.parts) > 1 else "chunks"
    return [Unit(item.ref, item.span) for item in reader.items("rows" if is_one_table(context) else over) if item.span]


def is_one_table(context: Context) -> bool:
    first, *others = context.corpus.documents
    has_rows = first.kind in ("table", "records") or (first.units is not None and first.units.prefix == "R")
    return has_rows and not others


def verdict_notes(state: State) -> list[NoteAdded]:
    """The notes that settle a place for the present question."""
    notes = [note for note in state.kept_notes if note.kind == VERDICT and note.at >= state.asked_at]
    return [note for note in notes if note.fields.get("status") in (Finding.YES, Finding.NO)]


def standings(spans: list[Span], jobs: list[JobRecord], notes: list[NoteAdded]) -> list[Standing]:
    """How each span stands. One yes in it makes it a yes, a no must cover all of it, and a later word overrules."""
    said = [(note.at, Finding(note.fields["status"]), note.spans) for note in notes]
    for job in jobs:
        for finding in (Finding.NO, Finding.YES):
            found = [item.span for n, item in enumerate(job.started.items) if item.span and job.finding(n) is finding]
            said.append((job.started.at, finding, found))
    yes: list[Span] = []
    settled: list[Span] = []
    for _, finding, places in sorted(said, key=lambda word: word[0]):
        yes = merge(yes + places) if finding is Finding.YES else subtract(yes, places)
        settled = merge(settled + places)
    noted = [span for note in notes for span in note.spans]
    found_for = zip(_shares(spans, yes), _shares(spans, settled), _shares(spans, noted), strict=True)
    return [_standing(*covered) for covered in found_for]


def _standing(yes: float, settled: float, noted: float) -> Standing:
    if not yes and settled < WHOLE:
        return Standing(Finding.UNEXAMINED, "")
    return Standing(Finding.YES if yes else Finding.NO, BY_NOTE if noted else BY_MAP)


def _shares(spans: list[Span], covered: list[Span]) -> list[float]:
    """The share of each span that is covered. The spans may overlap."""
    counts = [after - before for before, after in covered_before(spans, covered).tolist()]
    return [count / (end - start) if end > start else 1.0 for (start, end), count in zip(spans, counts, strict=True)]
