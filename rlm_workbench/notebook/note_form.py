"""The form in which a person types a note: a `name: value` line for each field, with every value kept as typed."""

import contextlib
import json
import re
from typing import Any

from rlm_workbench.api import Run
from rlm_workbench.contracts import FieldType, missing_fields
from rlm_workbench.errors import Error

_FIELD = re.compile(r"^(\w+):(?:[ \t]+|$)", re.MULTILINE)
_LISTS = ("list", "refs", "evidence")


def blank_forms(run: Run) -> dict[str, str]:
    """A form to fill in for each kind of note."""
    kinds = _kinds(run) or {"finding": {"text": "text"}}
    return {kind: "\n".join([f"kind: {kind}", *(f"{name}: " for name in names)]) for kind, names in kinds.items()}


def add_note(run: Run, form: str) -> None:
    before, *pieces = _FIELD.split(form)
    names, values = pieces[::2], [value.strip() for value in pieces[1::2]]
    typed = dict(zip(names, values, strict=True))
    if before.strip() or not typed.get("kind"):
        raise Error("Write the note as lines of `name: value`, beginning with its kind, as in `kind: finding`.")
    if len(typed) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise Error(f"The note has two lines that begin with `{repeated}:`. Indent one that only goes on with a value.")
    kind = typed.pop("kind")
    types = {name: FieldType.parse(spec) for name, spec in _kinds(run).get(kind, {}).items()}
    if unknown := [name for name in typed if types and name not in types]:
        raise Error(f"A note of this kind has no {unknown[0]}. Its fields are: {', '.join(types)}.")
    if empty := missing_fields(types, typed):
        raise Error(f"Fill in {' and '.join(empty)} too.")
    run.add_note(kind, **{name: _value(text, types.get(name)) for name, text in typed.items() if text})


def _kinds(run: Run) -> dict[str, dict[str, str]]:
    """Each kind's fields, with their types as the contract writes them."""
    kinds = run.journal.state.settings.contract.get("notes") or {}
    return {kind: note["fields"] for kind, note in kinds.items()}


def _value(text: str, wanted: FieldType | None) -> Any:
    """A list has an item on each line. A number that is none stays text, for the note's own check to name."""
    if wanted and wanted.kind in _LISTS:
        return [line.strip().removeprefix("- ") for line in text.splitlines() if line.strip()]
    if wanted and wanted.kind == "number":
        with contextlib.suppress(ValueError):
            return json.loads(text)
    return text
