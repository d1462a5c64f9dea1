"""Events as lines of JSON. A large value has a line of its own, written once, and events refer to it by hash."""

import dataclasses
import functools
import hashlib
import json
from typing import Any

import pydantic

from rlm_workbench.journal import events as ev
from rlm_workbench.models import redact

FORMAT, VERSION = "rlm-journal", 2
_LARGE = 400  # characters of JSON

Fields = dict[str, str]  # an event's fields, each as JSON


@functools.cache
def _defaults(kind: type) -> dict[str, Any]:
    return {
        field.name: field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
        for field in dataclasses.fields(kind)
    }


def _without_defaults(record: Any) -> dict[str, Any]:
    defaults = _defaults(type(record))  # type: ignore[arg-type]
    return {name: value for name, default in defaults.items() if (value := getattr(record, name)) != default}


def _as_dict(record: Any) -> dict[str, Any]:
    """A budget is written whole, since its defaults are a release's choice and no part of the format."""
    return _without_defaults(record) if type(record).__module__ == ev.__name__ else vars(record)


_to_json = json.JSONEncoder(default=_as_dict, separators=(",", ":")).encode


def redacted(event: ev.Event) -> tuple[ev.Event, Fields]:
    """The event without any key that this process has seen, and its fields as they are stored."""
    written = {name: _to_json(value) for name, value in _without_defaults(event).items()}
    fields = {name: redact(text) for name, text in written.items()}
    if fields == written:
        return event, fields
    return to_event({"event": type(event).__name__} | {name: json.loads(text) for name, text in fields.items()}), fields


def to_lines(event: ev.Event, fields: Fields, number: int, stored: set[str]) -> str:
    """The event's line, after a line for each large value whose hash is not yet in `stored`, to which it is added."""
    values, members = [], [f'"event":"{type(event).__name__}"', f'"n":{number}']
    for name, text in fields.items():
        if len(text) < _LARGE:
            members.append(f'"{name}":{text}')
            continue
        key = hashlib.sha256(text.encode()).hexdigest()[:24]
        members.append(f'"@{name}":"{key}"')
        if key not in stored:
            stored.add(key)
            values.append(f'{{"hash":"{key}","value":{text}}}\n')
    return f"{''.join(values)}{{{','.join(members)}}}\n"


def with_values(data: dict[str, Any], values: dict[str, Any]) -> dict[str, Any]:
    """An event's data, with each large value in the place of its hash."""
    return {name.removeprefix("@"): values[each] if name.startswith("@") else each for name, each in data.items()}


def to_event(data: dict[str, Any]) -> ev.Event:
    return _reader(data["event"]).validate_python(data)


@functools.cache
def _reader(name: str) -> pydantic.TypeAdapter[ev.Event]:
    return pydantic.TypeAdapter(ev.EVENTS[name])
