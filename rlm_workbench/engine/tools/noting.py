"""Tools that keep what was found: notes, and the handoff from pass to pass."""

import json
from dataclasses import dataclass
from typing import Any

from rlm_workbench.context import Span, merge
from rlm_workbench.contracts import FieldType, missing_fields
from rlm_workbench.engine.findings import VERDICT
from rlm_workbench.engine.history import note_data
from rlm_workbench.engine.rules import Rules
from rlm_workbench.engine.tools.call import ToolCall
from rlm_workbench.errors import Error
from rlm_workbench.jobs.quotes import QuoteChecker, complaint
from rlm_workbench.jobs.signals import Refusal
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.journal import RunLog
from rlm_workbench.journal.kinds import Author, Rule
from rlm_workbench.journal.state import next_id

_LONGEST_NOTE = 20_000
_BY_NAME = {"ref": "ref", "refs": "refs", "quote": "quote", "evidence": "evidence", "citations": "evidence"}


@dataclass(frozen=True)
class Noting:
    log: RunLog
    rules: Rules
    quotes: QuoteChecker

    def add_note(self, call: ToolCall, /, *words: Any, **fields: Any) -> None:
        kind, *text = (fields.pop("kind"), *words) if "kind" in fields else words or [None]
        if text:
            fields = {"text": " ".join(map(str, text))} | fields
        note = self.save_note(kind, fields, call.turn.by)
        if false := [citation for cited in note.evidence.values() for citation in cited if citation.is_false]:
            call.remarks.append(
                f'A "{kind}" note is marked unverified, and does not count. Save it again with exact quotes:\n'
                + complaint(false)
            )

    def get_notes(self, call: ToolCall, kind: str | None = None) -> list[dict[str, Any]]:
        return [note_data(note) for note in self.log.state.kept_notes if kind in (None, note.kind)]

    def next_pass(self, call: ToolCall, handoff: Any = "", name: str = "") -> None:
        state, following = self.log.state, self.rules.next_card
        call.ends = True
        if call.turn.in_pass is not state.passes[-1]:
            return
        if self.rules.contract.passes and following is None:
            raise Refusal(Rule.PASS, "This is the last pass. Call SUBMIT.")
        if call.is_bound and (missing := self.rules.unsaved_notes()):
            raise Refusal(Rule.SAVE, f"This pass must first save {missing}. Call add_note, then next_pass again.")
        title = following.name if following else str(name)[:40] or f"pass {len(state.passes) + 1}"
        self.log.append(ev.PassStarted(title, handoff=str(handoff)[:_LONGEST_NOTE], by=call.turn.by))

    def save_note(self, kind: Any, given: dict[str, Any], by: Author) -> ev.NoteAdded:
        """Check a note and journal it. One that mends a note with a false quote takes that note's place."""
        state = self.log.state
        fields, cited, spans = self._checked(kind, {name: value for name, value in given.items() if value is not None})
        stored = json.dumps(fields, default=str, skipkeys=True)
        if len(stored) > _LONGEST_NOTE and kind != VERDICT:
            message = f"A note may have {_LONGEST_NOTE:,} characters. Keep refs, and leave bulk in variables."
            raise Refusal(Rule.NOTE, message)
        spans += [
            citation.span for each in cited.values() for citation in each if not citation.is_false and citation.span
        ]
        note = ev.NoteAdded(
            id=next_id(state.notes),
            turn=len(state.turns),
            kind=kind,
            fields=json.loads(stored),
            evidence=cited,
            spans=merge(spans),
            by=by,
        )
        for other in state.kept_notes:
            if (other.kind, other.fields) == (kind, note.fields):
                return other
            if _is_mended(other, note):
                self.log.append(ev.NoteStruck(other.id))
        self.log.append(note)
        return note

    def _checked(
        self, kind: Any, given: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, list[ev.Citation]], list[Span]]:
        """A note's fields in their types, the checked quotes of each, and the places that its refs name."""
        fields, cited, spans = dict(given), dict[str, list[ev.Citation]](), list[Span]()
        for name, wanted in self._types(kind, given).items():
            if name not in given:
                continue
            try:
                value = wanted.fit(given[name])
                if wanted.kind == "evidence":
                    cited[name] = [self.quotes.cite(each) for each in value]
                    value = [{"ref": citation.ref, "quote": citation.quote} for citation in cited[name]]
                elif wanted.kind == "quote":
                    cited[name] = [self.quotes.cite({"ref": given.get("ref"), "quote": value})]
                    value = cited[name][0].quote
                    if "ref" in given:
                        fields["ref"] = cited[name][0].ref
                elif name == "ref" and "quote" in given:
                    continue
                elif wanted.kind in ("ref", "refs") and value:
                    spans += self.quotes.context.select(given[name])
                fields[name] = value
            except (ValueError, Error) as problem:
                if self.rules.contract.notes:
                    raise Refusal(Rule.NOTE, f'The "{kind}" note was not saved. Its {name}: {problem}') from None
        return fields, cited, spans

    def _types(self, kind: Any, given: dict[str, Any]) -> dict[str, FieldType]:
        kinds = self.rules.contract.notes
        if not isinstance(kind, str) or not 0 < len(kind) <= 60 or not given:
            raise Refusal(Rule.NOTE, 'A note has a short kind and some fields: add_note("finding", text=..., ref=...).')
        if not kinds:
            return {name: FieldType(_BY_NAME[name]) for name in given if name in _BY_NAME}
        if kind not in kinds:
            raise Refusal(Rule.NOTE, f'There is no "{kind}" note. The kinds are: {", ".join(kinds)}.')
        types = {name: FieldType.parse(spec) for name, spec in kinds[kind].fields.items()}
        required = [name for name, wanted in types.items() if not wanted.optional]
        problems = [f"lacks {name}" for name in missing_fields(types, given)]
        problems += [f"has no {name}" for name in required if types[name].kind == "evidence" and given.get(name) == []]
        problems += [f"has an unknown field, {name}" for name in given if name not in types]
        if problems:
            form = ", ".join(f"{name}={field}" for name, field in types.items())
            message = f'The note was not saved: it {" and ".join(problems)}. Write add_note("{kind}", {form}).'
            raise Refusal(Rule.NOTE, message)
        return types


def _is_mended(old: ev.NoteAdded, new: ev.NoteAdded) -> bool:
    if old.kind != new.kind or not any(citation.is_false for cited in old.evidence.values() for citation in cited):
        return False
    return all(value == new.fields.get(name) for name, value in old.fields.items() if name not in old.evidence)
