"""The shapes that answers and sub-call replies must have: Python types and JSON schemas."""

import contextlib
import json
import re
import types
from collections.abc import Iterable, Iterator
from typing import Any

import pydantic
import regex
lazy import pandas as pd

from rlm_workbench.contracts import FieldType
from rlm_workbench.errors import Error
from rlm_workbench.sandbox import decode, encode

TABLE = {"type": "array", "items": {"type": "object"}, "title": "DataFrame"}
_JSON_TYPES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}
_KEYWORDS = {"properties", "enum", "anyOf", "oneOf", "allOf", "$ref", "const", "$schema", "$defs"}
_JSON_NAMES = (*_JSON_TYPES.values(), "null")
_OTHER_KEYWORDS = ("title", "description", "default", "const", "format", "pattern", "$comment", "items")
_FENCED = re.compile(r"```\w*\s*(.*?)```", re.S)


class Shape:
    """Checks a value. `fit` returns it in the type that was asked for, or raises ValueError with what is wrong."""

    def __init__(self, schema: dict[str, Any], adapter: pydantic.TypeAdapter[Any] | None = None) -> None:
        self.schema, self._adapter = schema, adapter
        self._validator = None if adapter or schema == TABLE else _validator(schema)

    @classmethod
    def of(cls, wanted: Any) -> Shape:
        """The shape for the user's `answer_type`."""
        if isinstance(wanted, dict | str | list):
            return cls.written(wanted)
        if getattr(wanted, "__name__", type(wanted).__name__) == "DataFrame":
            if isinstance(wanted, type):
                return cls(TABLE)
            return cls(TABLE | {"items": {"type": "object", "required": list(map(str, wanted.columns))}})
        try:
            adapter = pydantic.TypeAdapter(wanted)
            return cls(adapter.json_schema(), adapter)
        except pydantic.PydanticUserError, TypeError, NameError, AttributeError:
            raise Error(
                f"answer_type {wanted!r} is not a type of data. Give one such as int or list[str], "
                "pandas.DataFrame, a pydantic model or a JSON schema."
            ) from None

    @classmethod
    def written(cls, schema: Any) -> Shape:
        """The shape for a JSON schema, or shorthand such as int or {"party": str}."""
        return cls(_expand(schema))

    @classmethod
    def of_reply(cls, schema: Any) -> Shape | None:
        """The shape for a sub-call's reply, if a cell gave a schema. Its values are always JSON, never a DataFrame."""
        if schema is None:
            return None
        return cls({key: value for key, value in _expand(schema).items() if (key, value) != ("title", "DataFrame")})

    @classmethod
    def of_fields(cls, fields: dict[str, str]) -> Shape:
        typed = {name: FieldType.parse(spec) for name, spec in fields.items()}
        required = [name for name, field in typed.items() if not field.optional]
        properties = {name: field.schema() for name, field in typed.items()}
        return cls({"type": "object", "properties": properties, "required": required})

    def with_optional_fields(self) -> Shape:
        """The shape of an answer from one part of a long item, which may show only some of the fields."""
        return Shape(_optional_fields(self.schema))

    @property
    def is_python_type(self) -> bool:
        return self._adapter is not None

    @property
    def fields(self) -> list[str]:
        return list(self.schema.get("properties", ()))

    def __str__(self) -> str:
        return json.dumps(self.schema, separators=(",", ":"), ensure_ascii=False)

    def fit(self, value: Any) -> Any:
        try:
            return self._fit(value)
        except ValueError as problem:
            if not isinstance(value, str):
                raise
            try:
                return self._fit(json.loads(value))
            except ValueError:
                raise problem from None

    def read(self, reply: str) -> Any:
        """The JSON in a model's reply, checked."""
        text = fenced[1] if (fenced := _FENCED.search(reply)) and reply.lstrip()[:1] not in '{["' else reply
        try:
            return self._fit(json.loads(text))
        except json.JSONDecodeError:
            text = text.strip()
        if self.schema.get("type") == "string":
            return self._fit(text)
        values = list({json.dumps(value): value for value in json_values(text)}.values())
        if len(values) > 1:
            raise ValueError("it holds more than one JSON value")
        if text.startswith(("[", "{")):
            json.JSONDecoder(strict=False).raw_decode(text)  # a piece of a broken value is not the answer
        bare = text.rstrip(".")
        return self._fit(values[0] if values else {"true": True, "false": False}.get(bare.lower(), bare))

    def store(self, given: Any) -> Any:
        """What was given, as data for the journal from which `fit` makes the same value again."""
        value = self.fit(given)
        if self._adapter is None:
            return encode(value)
        with contextlib.suppress(ValueError, Error):  # a model's validators may convert, and its aliases rename
            tidy = encode(self._adapter.dump_python(value, by_alias=True))
            if self.fit(decode(tidy)) == value:
                return tidy
        return encode(given)

    def _fit(self, value: Any) -> Any:
        if self.schema.get("title") == "DataFrame":
            return self._table(value)
        if self._adapter is not None:
            try:
                return self._adapter.validate_python(_plain(value))
            except pydantic.ValidationError as error:
                found = [(problem["loc"], problem["msg"]) for problem in error.errors()]
        else:
            value = _plain(value, lists=True)
            try:
                found = [(e.absolute_path, e.message) for e in self._validator.iter_errors(value)]  # type: ignore[union-attr]
            except Exception as error:  # the schema is a model's: it can loop, or point nowhere
                raise ValueError(f"the schema cannot be applied ({type(error).__name__})") from None
        if found:
            raise ValueError("; ".join(_complaint(path, message) for path, message in found[:5]))
        return value

    def _table(self, value: Any) -> Any:
        rows = isinstance(value, list) and all(isinstance(row, dict) for row in value)
        if not (rows or isinstance(value, pd.DataFrame | dict)):
            raise ValueError("it must be a DataFrame, or a list of dicts with one for each row")
        table, columns = pd.DataFrame(value), self.schema["items"].get("required", [])
        if len(table) and (missing := [name for name in columns if name not in table]):
            raise ValueError(f"these columns are missing: {missing}")
        return table if len(table) or not columns else pd.DataFrame(columns=columns)


def json_values(text: str) -> Iterator[Any]:
    """Each whole JSON object or array in the text, whatever stands around it."""
    decoder, start, position = json.JSONDecoder(strict=False), re.compile(r"[\[{]"), 0
    while found := start.search(text, position):
        try:
            value, position = decoder.raw_decode(text, found.start())
        except ValueError, RecursionError:
            position = found.end()
        else:
            yield value


def table_rows(table: Any) -> list[dict[Any, Any]]:
    """A dict for each row. An index that says something, as after a groupby, becomes a column."""
    return list(table.reset_index(drop=_is_numbered(table), allow_duplicates=True).to_dict("records"))


def as_plain_data(value: Any) -> Any:
    """The value as dicts and lists, with a dict for each row of a table."""
    return _plain(value, lists=True)


def _complaint(path: Iterable[Any], message: str) -> str:
    field = ".".join(map(str, path))
    return f"{field}: {message[-200:]}" if field else message[-200:]


def _optional_fields(schema: Any) -> Any:
    """The schema with every field of every object in it optional, and allowed to be null."""
    if not isinstance(schema, dict):
        return schema
    relaxed: dict[str, Any] = {}
    for key, inner in schema.items():
        if key == "properties":
            relaxed[key] = {name: {"anyOf": [_optional_fields(each), {"type": "null"}]} for name, each in inner.items()}
        elif key in ("$defs", "definitions"):
            relaxed[key] = {name: _optional_fields(each) for name, each in inner.items()}
        elif key in ("anyOf", "allOf"):
            relaxed[key] = [_optional_fields(each) for each in inner]
        elif key != "required":
            relaxed[key] = _optional_fields(inner) if key == "items" else inner
    return relaxed


def _is_numbered(table: Any) -> bool:
    return bool(table.index.names == [None] and table.index.dtype.kind == "i")


def _plain(value: Any, lists: bool = False) -> Any:
    """Arrays and tables as lists. JSON schema also knows no tuple or set."""
    if hasattr(value, "columns"):
        return table_rows(value)
    if hasattr(value, "to_dict") and not _is_numbered(value):
        return value.to_dict()  # a labelled Series
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item, lists) for key, item in value.items()}
    if isinstance(value, list) or (lists and isinstance(value, tuple)):
        return [_plain(item, lists) for item in value]
    return _plain(sorted(value, key=str), lists) if lists and isinstance(value, set | frozenset) else value


def _is_json_schema(schema: dict[Any, Any]) -> bool:
    """Whether a dict is a JSON schema, and not shorthand whose fields happen to be named `type` or `enum`."""
    if any(_is_field(name, value) for name, value in schema.items()):
        return False
    kinds = schema.get("type")
    kinds = kinds if isinstance(kinds, list) else [kinds]
    return not schema or bool(_KEYWORDS & schema.keys()) or all(kind in _JSON_NAMES for kind in kinds)


def _is_field(name: Any, value: Any) -> bool:
    """Whether this member of a dict gives a field its type, which no member of a JSON schema does."""
    if isinstance(value, type | types.GenericAlias | types.UnionType):
        return True
    if name in ("properties", "$defs"):
        return not isinstance(value, dict)
    if name == "type" and isinstance(value, list):
        return not all(kind in _JSON_NAMES for kind in value)
    is_type_name = isinstance(value, str) and re.split(r"[\[ ]", value)[0] in (*_JSON_TYPES, *_JSON_NAMES)
    if name in _OTHER_KEYWORDS:
        return False
    return is_type_name and (name != "type" or value not in _JSON_NAMES)


def _expand(schema: Any) -> dict[str, Any]:
    if isinstance(schema, types.GenericAlias | types.UnionType):
        schema = str(schema)
    elif isinstance(schema, type):
        schema = schema.__name__
    if isinstance(schema, dict):
        if _is_json_schema(schema):
            return schema
        properties = {str(name): _expand(inner) for name, inner in schema.items()}
        return {"type": "object", "properties": properties, "required": list(properties)}
    if isinstance(schema, list | tuple) and schema:
        return {"type": "array", "items": _expand(schema[0])} if len(schema) == 1 else {"enum": list(schema)}
    if isinstance(schema, str):
        if schema.endswith("| None"):
            return {"anyOf": [_expand(schema.removesuffix("| None").strip()), {"type": "null"}]}
        outer, _, inner = schema.removesuffix("]").partition("[")
        if outer == "list" and inner:
            return {"type": "array", "items": _expand(inner)}
        if (kind := _JSON_TYPES.get(outer, outer)) in _JSON_TYPES.values():
            return {"type": kind}
    raise Error(f'{schema!r} is not a schema. Write int, list[str], {{"name": str}}, ["a", "b"] or a JSON schema.')


def _validator(schema: dict[str, Any]) -> Any:
    """A validator that fetches no `$ref`, and whose patterns cannot hang the kernel."""
    import jsonschema
    import referencing

    def pattern(_: Any, expression: str, value: Any, __: Any) -> Iterator[Exception]:
        if isinstance(value, str) and not regex.search(expression, value, timeout=1):
            yield jsonschema.ValidationError(f"{value!r} does not match {expression!r}")

    try:
        text = json.dumps(schema)
        jsonschema.Draft202012Validator.check_schema(schema)
    except (jsonschema.SchemaError, TypeError) as error:
        raise Error(f"That is not a valid JSON schema: {getattr(error, 'message', error)}") from None
    if '"patternProperties"' in text:
        raise Error("A schema may not use patternProperties. Use additionalProperties.")
    # A `$schema` key would select the library's own validator, with its unguarded patterns.
    guarded = json.loads(text, object_hook=lambda part: {key: part[key] for key in part if key != "$schema"})
    kind = jsonschema.validators.extend(jsonschema.Draft202012Validator, {"pattern": pattern})  # type: ignore[no-untyped-call]
    return kind(guarded, registry=referencing.Registry())
