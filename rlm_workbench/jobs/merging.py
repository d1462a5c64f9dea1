"""One result from those of a long item's parts. Fields are merged, and parts that disagree are a conflict."""

import json
from typing import Any

from rlm_workbench.jobs.quotes import is_quote_field
from rlm_workbench.journal import events as ev

_Said = tuple[Any, ev.Result]  # a field's value, and the part that gave it


def merged(parts: list[ev.Result], is_free_text: bool) -> ev.Result:
    """The item fails if any part did, and matches if any part does. Only the parts that match give it values."""
    if failed := next((part for part in parts if part.failure), None):
        return failed
    item, calls = parts[0].item, tuple(call for part in parts for call in part.calls)
    matching = [part for part in parts if part.match]
    quotes = tuple(quote for part in matching or parts[:1] for quote in part.quotes)
    if not matching:
        return ev.Result(item, parts[0].value, match=False, quotes=quotes, calls=calls)
    said, conflicts = [(part.value, part) for part in matching], list[ev.Conflict]()
    if is_free_text and len(different := _different(said)) > 1:
        value = "; ".join(str(text) for text, _ in different)
    else:
        value = _merged_field("", said, conflicts)
    return ev.Result(item, value, quotes=quotes, conflicts=tuple(conflicts), calls=calls)


def _merged_field(name: str, said: list[_Said], conflicts: list[ev.Conflict]) -> Any:
    """A field's value for the whole item: None for one on which parts disagree, whose sides go to `conflicts`."""
    different = _different(said)
    values = [value for value, _ in different]
    if len(values) <= 1:
        return values[0] if values else said[0][0]
    if all(isinstance(value, bool) for value in values):
        return any(values)  # a part's "no" only says that it is not in that part
    if all(isinstance(value, list) for value in values):
        return _joined(values)
    if all(isinstance(value, dict) for value in values):
        fields = dict.fromkeys(field for value in values for field in value)
        inner = {field: [(value.get(field), part) for value, part in different] for field in fields}
        return {field: _merged_field(f"{name}.{field}".lstrip("."), inner[field], conflicts) for field in fields}
    if is_quote_field(name.rpartition(".")[2]):
        return values[0]  # each part quotes itself, and the result's quotes hold them all
    conflicts += [ev.Conflict(name, value, part.quotes) for value, part in different]
    return None


def _different(said: list[_Said]) -> list[_Said]:
    """The first of each value that says something."""
    first: dict[str, _Said] = {}
    for value, part in said:
        if value not in (None, "", [], {}):
            first.setdefault(_comparable(value), (value, part))
    return list(first.values())


def _joined(lists: list[list[Any]]) -> list[Any]:
    """The parts' lists end to end, without what an earlier part has already listed."""
    joined: list[Any] = []
    for entries in lists:
        listed = {_comparable(entry) for entry in joined}
        joined += [entry for entry in entries if _comparable(entry) not in listed]
    return joined


def _comparable(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return " ".join(json.dumps(value, sort_keys=True, ensure_ascii=False).casefold().split())
