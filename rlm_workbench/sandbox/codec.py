"""Data to JSON and back: the only form in which a value leaves a worker or enters a journal."""

import datetime
import importlib
import json
import math
import re
import sys
import types
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from rlm_workbench.errors import Error

TAG = "__rlm__"
SURROGATE = re.compile("[\ud800-\udfff]")
_PLAIN_INT_BITS = 1024  # json refuses very long decimal numbers
_WRITTEN_AS_TEXT = {"decimal": ("decimal", "Decimal"), "uuid": ("uuid", "UUID")}  # by tag
_ALTERNATIVES = "Use str, numbers, lists, dicts or a DataFrame."


def encode(value: Any) -> Any:
    """The value as something that `json.dumps` takes. Plain JSON stays as it is."""
    try:
        return _encode(value)
    except RecursionError:
        raise Error(f"The value contains itself, or is nested too deeply. {_ALTERNATIVES}") from None


def decode(data: Any) -> Any:
    """The value that `encode` was given. The input is untrusted: only the types named here are ever built."""
    try:
        return _decode(data)
    except Exception as problem:
        raise Error(f"The data is damaged, and cannot be read ({type(problem).__name__}).") from None


def record_fields(value: Any) -> dict[str, Any] | None:
    """The fields of a dataclass or pydantic model; None for anything else."""
    if hasattr(type(value), "__dataclass_fields__"):
        import dataclasses

        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return dict(value) if hasattr(type(value), "__pydantic_fields__") else None


def is_instance(value: Any, module: str, name: str) -> bool:
    """isinstance, without importing a module that nothing has used yet."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _tagged(kind: str, content: Any) -> dict[str, Any]:
    return {TAG: kind, "value": content}


def _is_text(value: Any) -> bool:
    return type(value) is str and (value.isascii() or not SURROGATE.search(value))


def _encode(value: Any) -> Any:
    kind = type(value)
    if value is None or kind is bool or _is_text(value):
        return value
    if kind is str:
        return _tagged("str", value.encode("utf-8", "surrogatepass").hex())
    if kind is int:
        return value if value.bit_length() <= _PLAIN_INT_BITS else _tagged("int", hex(value))
    if kind is float:
        return value if math.isfinite(value) else _tagged("float", repr(value))
    if kind is list:
        return [_encode(item) for item in value]
    if isinstance(value, Mapping):
        if TAG not in value and all(map(_is_text, value)):
            return {key: _encode(item) for key, item in value.items()}
        return _tagged("dict", [[_encode(key), _encode(item)] for key, item in value.items()])
    if isinstance(value, tuple):
        return _tagged("tuple", _encode(list(value)))
    if isinstance(value, set | frozenset):
        return _tagged("set" if isinstance(value, set) else "frozenset", sorted(_encode(list(value)), key=json.dumps))
    if isinstance(value, type | types.GenericAlias | types.UnionType) or kind.__module__ == "typing":
        name = value.__name__ if isinstance(value, type) else str(value)
        return re.sub(r"\b(List|Dict|Set|Tuple)\b", lambda old: old[0].lower(), name.replace("typing.", ""))
    if kind.__module__.partition(".")[0] in ("numpy", "pandas"):
        from rlm_workbench.sandbox import table_codec

        if parts := table_codec.take_apart(value):
            return _tagged(parts[0], _encode(parts[1]))
        simple = table_codec.simplify(value)
        if simple is value:
            raise not_data(value)
        return _encode(simple)
    return _encode_rarer(value)


def _encode_rarer(value: Any) -> Any:
    if isinstance(value, bytes | bytearray):
        return _tagged("bytes", value.hex())
    if isinstance(value, complex):
        return _tagged("complex", repr(value))
    for moment in (datetime.datetime, datetime.date, datetime.time):
        if isinstance(value, moment):
            return _tagged(moment.__name__, value.isoformat())
    if isinstance(value, datetime.timedelta):
        return _tagged("timedelta", [value.days, value.seconds, value.microseconds])
    for tag, (module, name) in _WRITTEN_AS_TEXT.items():
        if is_instance(value, module, name):
            return _tagged(tag, str(value))
    if is_instance(value, "fractions", "Fraction"):
        return _tagged("fraction", _encode([value.numerator, value.denominator]))
    if isinstance(value, types.SimpleNamespace):
        return _encode(vars(value))
    if is_instance(value, "enum", "Enum"):
        return _encode(value.value)
    if (fields := record_fields(value)) is not None:
        return _encode(fields)
    for base in (str, int, float):
        if isinstance(value, base):
            return _encode(base(value))
    if isinstance(value, Collection | Iterator):
        return _encode(list(value))
    if _has_own_text(value):
        return _encode(str(value))
    raise not_data(value)


def _has_own_text(value: Any) -> bool:
    """Whether this is a library's value that writes itself as text, such as a path, an address or a time zone.

    A table's column can bring any of these into a cell, so they must be able to leave it.
    """
    kind = type(value)
    if callable(value) or kind.__module__ in ("builtins", "__main__") or isinstance(value, re.Match | BaseException):
        return False
    return any(getattr(kind, method) is not getattr(object, method) for method in ("__str__", "__repr__"))


def not_data(value: Any) -> Error:
    """The refusal of a value that has no encoding."""
    return Error(f"A value of type {type(value).__name__} is not data. {_ALTERNATIVES}")


def _class(module: str, name: str) -> Any:
    """A class whose module is imported only once a value needs it, since every worker loads this file."""
    return getattr(importlib.import_module(module), name)


_BUILDERS: dict[str, Callable[[Any], Any]] = {
    "str": lambda digits: bytes.fromhex(digits).decode("utf-8", "surrogatepass"),
    "int": lambda digits: int(digits, 16),
    "float": float,
    "complex": complex,
    "bytes": bytes.fromhex,
    "dict": dict,
    "tuple": tuple,
    "set": set,
    "frozenset": frozenset,
    "datetime": datetime.datetime.fromisoformat,
    "date": datetime.date.fromisoformat,
    "time": datetime.time.fromisoformat,
    "timedelta": lambda parts: datetime.timedelta(*parts),
    "decimal": lambda text: _class("decimal", "Decimal")(text),
    "uuid": lambda text: _class("uuid", "UUID")(text),
    "fraction": lambda parts: _class("fractions", "Fraction")(*map(int, parts)),
}


def _decode(data: Any) -> Any:
    if isinstance(data, list):
        return [_decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    if TAG not in data:
        return {key: _decode(item) for key, item in data.items()}
    if data[TAG] in _BUILDERS:
        return _BUILDERS[data[TAG]](_decode(data["value"]))
    from rlm_workbench.sandbox import table_codec

    return table_codec.BUILDERS[data[TAG]](_decode(data["value"]))
