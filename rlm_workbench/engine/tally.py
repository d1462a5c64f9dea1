"""Where each document or row stands: yes, no or unexamined."""

import bisect
from typing import NamedTuple

import numpy as np

from rlm_workbench.context import Context, Reader, Span, merge, shares, subtract
from rlm_workbench.engine.events import Finding
from rlm_workbench.engine.state import State

VERDICT = "verdict"
_WHOLE = 0.98  # items leave out the blank lines between them


class Entry(NamedTuple):
    ref: str
    span: Span
    status: Finding
    basis: str  # "llm_map", "note" or ""


def units(context: Context, reader: Reader) -> list[tuple[str, Span]]:
    """The rows of a table or list, the documents of a folder, or else the chunks."""
    over = "rows" if is_one_table(context) else "documents" if len(context.corpus.parts) > 1 else "chunks"
    return [(item.ref, item.span) for item in reader.items(over) if item.span]


def is_one_table(context: Context) -> bool:
    first, *others = context.corpus.documents
    return not others and (
        first.kind in ("table", "records") or (first.units is not None and first.units.prefix == "R")
    )


def tally(state: State, things: list[tuple[str, Span]]) -> list[Entry]:
    """One yes in a thing makes it a yes; a no must cover all of it. A later word on the same text overrules."""
    said: list[tuple[float, str, Finding, list[Span]]] = [
        (wave.at, "llm_map", status, merge([item.span for item in wave.items if item.span and item.status == status]))
        for wave in state.waves
        if wave.turn >= state.first_turn
        for status in ("no", "yes")
    ]
    notes = [note for note in state.kept_notes if note.kind == VERDICT and note.at >= state.asked_at]
    verdicts = [note for note in notes if note.fields.get("status") in ("yes", "no")]
    said += [(note.at, "note", note.fields["status"], merge(note.spans)) for note in verdicts]
    yes: list[Span] = []
    settled: list[Span] = []
    for _, _, status, spans in sorted(said, key=lambda word: word[0]):
        yes = merge(yes + spans) if status == "yes" else subtract(yes, spans)
        settled = merge(settled + spans)
    spans = [span for _, span in things]
    in_yes, in_settled = _shares(spans, yes), _shares(spans, settled)
    in_notes = _shares(spans, merge([span for note in verdicts for span in note.spans]))
    return [
        Entry(ref, span, "yes" if y else "no", "note" if n else "llm_map")
        if y or s >= _WHOLE
        else Entry(ref, span, "unexamined", "")
        for (ref, span), y, s, n in zip(things, in_yes, in_settled, in_notes, strict=True)
    ]


def _shares(things: list[Span], spans: list[Span]) -> list[float]:
    ends = sorted({edge for thing in things for edge in thing} - {0})
    share = shares(ends, spans) if ends else np.zeros(0)
    return [float(share[bisect.bisect_left(ends, end)]) if end > start else 1.0 for start, end in things]
