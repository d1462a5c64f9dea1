"""The notes panel: notes by kind, with the claim map and the contradiction log as tables."""

import json
from bisect import bisect_right
from collections import Counter

from rlm_workbench.context import Span, merge, subtract
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.state import State
from rlm_workbench.views import wording
from rlm_workbench.views.markup import Html, badge, cells, clip, join, kernel_button, span_list, table, tag
from rlm_workbench.views.summary import citation, more

_TABLES = {"claim": "Claim map", "contradiction": "Contradiction log"}
_QUOTES = 6  # shown in one field


def by_kind(notes: list[ev.NoteAdded]) -> dict[str, list[ev.NoteAdded]]:
    kinds: dict[str, list[ev.NoteAdded]] = {}
    for note in notes:
        kinds.setdefault(note.kind, []).append(note)
    return kinds


def title(kind: str) -> str:
    return _TABLES.get(kind, label(kind))


def label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def field_names(note: ev.NoteAdded) -> list[str]:
    return [
        name
        for name in note.fields | note.evidence
        if note.evidence.get(name) or note.fields.get(name) not in (None, "", [])
    ]


def pass_of(state: State, note: ev.NoteAdded) -> str:
    index = bisect_right(state.passes, note.turn, key=lambda one: one.first_turn)
    return state.passes[max(index - 1, 0)].name if state.passes else ""


def notes_html(state: State, limit: int, is_live: bool = False) -> Html:
    """Beyond `limit` notes, each kind shows its latest."""
    kinds = by_kind(list(state.notes.values()))
    if not kinds:
        return tag("p.empty", "No notes." if state.ended else "No notes yet.")
    each = limit if len(state.notes) <= limit else max(limit // len(kinds), 1)
    return join(_kind(state, kind, notes, each, is_live) for kind, notes in list(kinds.items())[:limit])


def _kind(state: State, kind: str, all_notes: list[ev.NoteAdded], limit: int, is_live: bool) -> Html:
    notes, total = all_notes[-limit:], len(all_notes)
    if kind in _TABLES:
        names = list(dict.fromkeys(name for note in notes for name in field_names(note)))
        rows = (
            _note(
                "tr",
                state,
                note,
                cells(
                    join(_field(note, names[0]), _origin(state, note, is_live)),
                    *(_field(note, name) for name in names[1:]),
                ),
            )
            for note in notes
        )
        body = table(map(label, names), rows) if names else Html()
    else:
        body = join(_note("div", state, note, join(_fields(note), _origin(state, note, is_live))) for note in notes)
    return tag(
        "div.kind",
        tag("h5", title(kind), tag("span.quiet", f" ({total:,})")),
        more(total - len(notes), "in run.notes"),
        body,
        data_kind=kind,
        data_counts=json.dumps(Counter(note.turn for note in all_notes)),
    )


def _note(element: str, state: State, note: ev.NoteAdded, content: Html) -> Html:
    return tag(
        f"{element}.note.{'struck' if note.id in state.struck else ''}",
        content,
        data_turn=note.turn,
        data_pass=pass_of(state, note),
        data_struck=state.struck[note.id].turn if note.id in state.struck else None,
        data_spans=span_list(_evidence(note)[:20]),
    )


def _evidence(note: ev.NoteAdded) -> list[Span]:
    """Each quote in the order of its field, and then any other place that the note names."""
    quoted = [one.span for cited in note.evidence.values() for one in cited if not one.is_false and one.span]
    return list(dict.fromkeys(quoted + [span for span in note.spans if subtract([span], merge(quoted))]))


def _origin(state: State, note: ev.NoteAdded, is_live: bool) -> Html:
    struck = note.id in state.struck
    return tag(
        "div.origin.quiet",
        f"{pass_of(state, note)}, turn {note.turn} ",
        note.by == "user" and badge("your note", "info"),
        badge("struck", "warn") if struck else is_live and kernel_button("Strike", "strike", note.id),
    )


def _fields(note: ev.NoteAdded) -> Html:
    shown_with_quotes = [one.ref for cited in note.evidence.values() for one in cited]
    return join(
        tag("div", name not in (*note.evidence, "text") and tag("span.quiet", f"{label(name)}: "), _field(note, name))
        for name in field_names(note)[:20]
        if name in note.evidence or note.fields[name] not in shown_with_quotes
    )


def _field(note: ev.NoteAdded, name: str) -> Html:
    if cited := note.evidence.get(name):
        cited = sorted(cited, key=lambda one: one.verified)
        return join(
            (citation(one, 300, label(name)) for one in cited[:_QUOTES]), more(len(cited) - _QUOTES, "in run.notes")
        )
    return join(name in field_names(note) and clip(wording.value_text(note.fields[name]), 800))
