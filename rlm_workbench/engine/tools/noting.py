"""Tools that keep what was found: notes, and the handoff from pass to pass."""

import json
from typing import Any

from rlm_workbench.context import Span, merge
from rlm_workbench.contracts import FieldType
from rlm_workbench.engine import events as ev
from rlm_workbench.engine import evidence, rules
from rlm_workbench.engine.conversation import note_data
from rlm_workbench.engine.runtime import Runtime
from rlm_workbench.engine.signals import Refusal
from rlm_workbench.engine.tools.use import Use
from rlm_workbench.errors import Error

_LONGEST_NOTE = 20_000
_BY_NAME = {"ref": "ref", "refs": "refs", "quote": "quote", "evidence": "evidence", "citations": "evidence"}


def add_note(use: Use, kind: str, /, *text: str, **fields: Any) -> None:
    fields = {"text": " ".join(map(str, text))} | fields if text else fields
    note = save_note(use.runtime, kind, fields, use.turn.by)
    if false := [citation for cited in note.evidence.values() for citation in cited if not citation.verified]:
        use.remarks.append(
            f'A "{kind}" note is marked unverified, and does not count. Save it again with exact quotes:\n'
            + evidence.complaint(false)
        )


def get_notes(use: Use, kind: str | None = None) -> list[dict[str, Any]]:
    return [note_data(note) for note in use.runtime.state.kept_notes if kind in (None, note.kind)]


def next_pass(use: Use, handoff: Any = "", name: str = "") -> None:
    runtime, state = use.runtime, use.runtime.state
    use.ends = True
    if use.turn.in_pass is not state.passes[-1]:
        return
    following = rules.next_card(runtime)
    if runtime.contract.passes and following is None:
        raise Refusal("pass", "This is the last pass. Call SUBMIT.")
    if use.bound and (missing := rules.unsaved(runtime)):
        raise Refusal("save", f"This pass must first save {missing}. Call add_note, then next_pass again.")
    title = following.name if following else str(name)[:40] or f"pass {len(state.passes) + 1}"
    runtime.log(ev.PassStarted(title, str(handoff)[:_LONGEST_NOTE], use.turn.by))


def save_note(runtime: Runtime, kind: str, given: dict[str, Any], by: ev.Author) -> ev.NoteAdded:
    """Check a note and journal it. One that mends a note with a false quote takes that note's place."""
    state, fields, cited, spans = runtime.state, {}, dict[str, list[ev.Citation]](), list[Span]()
    given = {name: value for name, value in given.items() if value is not None}
    types = _types(runtime, kind, given)
    for name, value in given.items():
        try:
            fields[name] = types[name].fit(value) if name in types else value
            if name not in types:
                continue
            if types[name].kind == "evidence":
                cited[name] = [evidence.cite(runtime, each) for each in fields[name]]
                fields[name] = [{"ref": citation.ref, "quote": citation.quote} for citation in cited[name]]
            elif types[name].kind == "quote":
                cited[name] = [evidence.cite(runtime, {"ref": given.get("ref"), "quote": value})]
            elif types[name].kind in ("ref", "refs") and value and not (name == "ref" and "quote" in given):
                spans += runtime.context.select(value)
        except (ValueError, Error) as problem:
            if runtime.contract.notes:
                raise Refusal("note", f'The "{kind}" note was not saved. Its {name}: {problem}') from None
            fields[name] = value
    for name, [citation] in ((name, cited[name]) for name in cited if types[name].kind == "quote"):
        fields |= {name: citation.quote} | ({"ref": citation.ref} if "ref" in fields else {})
    stored = json.dumps(fields, default=str, skipkeys=True)
    if len(stored) > _LONGEST_NOTE and kind != "verdict":
        raise Refusal("note", f"A note may have {_LONGEST_NOTE:,} characters. Keep refs, and leave bulk in variables.")
    spans += [citation.span for each in cited.values() for citation in each if citation.verified and citation.span]
    note = ev.NoteAdded(len(state.notes) + 1, len(state.turns), kind, json.loads(stored), cited, merge(spans), by)
    for other in state.kept_notes:
        if (other.kind, other.fields) == (kind, note.fields):
            return other
        if _is_mended(other, note):
            runtime.log(ev.NoteStruck(other.id))
    runtime.log(note)
    return note


def _types(runtime: Runtime, kind: Any, given: dict[str, Any]) -> dict[str, FieldType]:
    kinds = runtime.contract.notes
    if not isinstance(kind, str) or not 0 < len(kind) <= 60 or not given:
        raise Refusal("note", 'A note has a short kind and some fields: add_note("finding", text=..., ref=...).')
    if not kinds:
        return {name: FieldType(_BY_NAME[name]) for name in given if name in _BY_NAME}
    if kind not in kinds:
        raise Refusal("note", f'There is no "{kind}" note. The kinds are: {", ".join(kinds)}.')
    types = {name: FieldType.parse(spec) for name, spec in kinds[kind].fields.items()}
    problems = [f"lacks {name}" for name, t in types.items() if not t.optional and given.get(name) in (None, "")]
    problems += [
        f"has no {name}"
        for name, t in types.items()
        if t.kind == "evidence" and given.get(name) == [] and not t.optional
    ]
    problems += [f"has an unknown field, {name}" for name in given if name not in types]
    if problems:
        form = ", ".join(f"{name}={field}" for name, field in types.items())
        raise Refusal("note", f'The note was not saved: it {" and ".join(problems)}. Write add_note("{kind}", {form}).')
    return types


def _is_mended(old: ev.NoteAdded, new: ev.NoteAdded) -> bool:
    if old.kind != new.kind or all(citation.verified for cited in old.evidence.values() for citation in cited):
        return False
    return all(value == new.fields.get(name) for name, value in old.fields.items() if name not in old.evidence)
