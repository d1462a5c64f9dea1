"""The user's Python values as documents: a private copy, split into parts, each written out as text when needed."""

import datetime
import json
import numbers
import os
import sys
import uuid
from collections.abc import Hashable, Iterator, Mapping
from itertools import accumulate
from typing import Any

from rlm_workbench.context.document import Document, Units
from rlm_workbench.context.lazy import kept
from rlm_workbench.context.structure import kind_of
from rlm_workbench.errors import Error

Key = tuple[Hashable, ...]
_PLAIN = {str, int, float, bool, type(None)}
_SCALARS = (str, numbers.Number, datetime.date, datetime.time, datetime.timedelta, uuid.UUID)


class Part:
    """What becomes one document: `value`, which cells reach as `context[key[0]][key[1]]...`."""

    def __init__(self, name: str, key: Key, value: Any, loaded: Document | None = None) -> None:
        self.name, self.key, self.value, self.loaded = name, key, value, loaded

    @kept
    def document(self) -> Document:
        if self.loaded:
            return self.loaded
        if isinstance(self.value, str):
            return Document(self.name, self.value, kind_of(self.name))
        if isinstance(self.value, dict):
            return Document(self.name, "".join(f"{key}: {_field(item)}\n" for key, item in self.value.items()))
        if not has_rows(self.value):
            return Document(self.name, str(self.value))
        header, rows = rows_of(self.value)
        starts = list(accumulate((len(row) + 1 for row in rows), initial=0))[:-1]
        return Document(self.name, "\n".join([*rows, ""]), units=Units("R", starts), header=header)


def is_pandas(value: object) -> bool:
    pandas = sys.modules.get("pandas")  # whoever holds a DataFrame has imported pandas
    return pandas is not None and isinstance(value, pandas.DataFrame | pandas.Series)


def has_rows(value: object) -> bool:
    return isinstance(value, list | tuple) or is_pandas(value)


def private_copy(value: Any, name: str) -> Any:
    """A copy of the value that the user's later changes do not reach. Strings are shared, since they cannot change."""
    if not (isinstance(value, str | Mapping) or has_rows(value)):
        raise _unsupported(value, name)
    try:
        copied = _copy(value, name)
    except RecursionError:
        raise Error(f"{name} holds itself, or is nested too deeply. Pass plain data, such as JSON gives.") from None
    if _is_empty(copied):
        raise Error(f"{name} is empty, so there is nothing to ask about. Check the step that made it.")
    return copied


def parts_of(value: Any, name: str, key: Key = ()) -> Iterator[Part]:
    """A dict gives a document for each key. A dict within it does too, unless it is just a record of short fields."""
    if isinstance(value, dict) and (not key or _holds_documents(value)):
        for inner, item in value.items():
            label = " ".join(str(inner).splitlines()).strip() or repr(inner)
            yield from parts_of(item, f"{name}/{label}" if key else label, (*key, inner))
    else:
        yield Part(name, key, value)


def rows_of(value: Any) -> tuple[str, list[str]]:
    """The header and each row's text. Strings stand unescaped, so that a quote of one is a quote of its row."""
    if not is_pandas(value):
        return "", [item if type(item) is str else _record(item) for item in value]
    frame = value.to_frame() if value.ndim == 1 else value
    names, columns = list(frame.columns), [column for _, column in frame.items()]
    if frame.index.name is not None or frame.index.dtype.kind not in "iu":
        names.insert(0, "/".join(str(name or "index") for name in frame.index.names))
        columns.insert(0, frame.index.to_series())
    # astype would decode bytes, which need not be text.
    columns = [column.map(str, na_action="ignore") if column.dtype == object else column for column in columns]
    cells = [column.astype(str).where(column.notna().to_numpy(), "").tolist() for column in columns]
    return " | ".join(map(str, names)), list(map(" | ".join, zip(*cells, strict=True)))


def _record(item: Any) -> str:
    if isinstance(item, dict):
        return " | ".join([f"{key}: {_field(field)}" for key, field in item.items()])
    return " | ".join(map(_field, item)) if isinstance(item, list | tuple) else _field(item)


def _field(value: Any) -> str:
    if type(value) in _PLAIN:
        return str(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_field(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_field, value)) + "]"
    return json.dumps(rows_of(value), ensure_ascii=False) if is_pandas(value) else str(value)


def _holds_documents(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_holds_documents, value.values())) or (bool(value) and set(map(type, value.values())) == {str})
    if isinstance(value, list | tuple):
        return len(value) > 20 or any(not isinstance(item, dict) and _holds_documents(item) for item in value)
    return (len(value) > 200 or "\n" in value) if isinstance(value, str) else is_pandas(value)


def _copy(value: Any, name: str) -> Any:
    if type(value) in _PLAIN:
        return value
    if isinstance(value, Mapping):
        if _PLAIN.issuperset(map(type, value.values())):
            return dict(value)
        return {key: _copy(item, name) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = value if _PLAIN.issuperset(map(type, value)) else [_copy(item, name) for item in value]
        return list(items) if isinstance(value, list) else tuple(items)
    if is_pandas(value):
        return value.copy()
    if type(value).__module__ == "numpy":
        return _copy(value.tolist(), name)
    if isinstance(value, _SCALARS):
        return value
    raise _unsupported(value, f"An item of {name}")


def _is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    if is_pandas(value):
        return bool(value.empty)
    if isinstance(value, dict | list | tuple):
        return all(map(_is_empty, value.values() if isinstance(value, dict) else value))
    return value is None


def _unsupported(value: object, subject: str) -> Error:
    if isinstance(value, os.PathLike):
        return Error(f"{subject} is a path, not text. Read it with rlm.load({os.fspath(value)!r}).")
    if isinstance(value, bytes | bytearray | memoryview):
        return Error(f"{subject} is bytes, not text. Read the file with rlm.load(path), or decode the bytes.")
    return Error(
        f"{subject} is of type {type(value).__name__}, which cannot be a context. "
        "Pass a str, list, dict or DataFrame of plain data, or read files with rlm.load(path)."
    )
