"""How long an item's line in a reply to llm_map is likely to be."""

from typing import Any, NamedTuple

from rlm_workbench.jobs.shapes import Shape

SHORT = 300  # an item of so few characters is its own quote

# In tokens:
_NO_MATCH = 11
_ANSWER_FIELD = 4
_FEW_WORDS, _FREE_TEXT, _NUMBER = 4, 9, 2
_QUOTES = 70
_USUAL_LIST = 3  # values
_USUAL_MATCHES = 0.2  # the share of items, where a question looks for something


class LineTokens(NamedTuple):
    matching: int
    expected: float


def line_tokens(shape: Shape | None, item_chars: float) -> LineTokens:
    """A question with a schema, put to short items, is taken to label each of them. Any other finds a few."""
    answer = _value_tokens(shape.schema) if shape else _FEW_WORDS
    matching = _NO_MATCH + _ANSWER_FIELD + answer + (_QUOTES if item_chars > SHORT else 0)
    labels = shape is not None and shape.schema.get("type") != "boolean" and item_chars <= SHORT
    return LineTokens(matching, matching if labels else _NO_MATCH + _USUAL_MATCHES * (matching - _NO_MATCH))


def _value_tokens(schema: Any) -> int:
    if not isinstance(schema, dict):
        return _FREE_TEXT
    if isinstance(fields := schema.get("properties"), dict):
        return sum(_ANSWER_FIELD + _value_tokens(field) for field in fields.values())
    if schema.get("type") in ("array", "object"):
        return _USUAL_LIST * _value_tokens(schema.get("items"))
    if schema.get("type") in ("boolean", "integer", "number"):
        return _NUMBER
    return _FEW_WORDS if "enum" in schema else _FREE_TEXT
