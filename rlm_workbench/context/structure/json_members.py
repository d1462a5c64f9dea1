"""The keys and items of JSON, indented or not, as sections."""

import json
import re
from collections.abc import Iterator

from rlm_workbench.context.document import Section
from rlm_workbench.context.structure.headings import short

_OPENED_FROM = 2_000  # smaller values are not looked into
_DEEPEST = 4
_DECODER = json.JSONDecoder(strict=False)
_OPENING = re.compile(r"\s*([\[{])(?:\s*\n)?")
_KEY = re.compile(r'\s*(?:"([^"\\]*(?:\\.[^"\\]*)*)"\s*:\s*)?')
_AFTER_VALUE = re.compile(r"\s*,(?:\s*\n)?|[ \t\r]*\n|")


def json_sections(text: str) -> list[Section]:
    """The members of the JSON value that fills the text, or none if it is something else."""
    try:
        members = list(_members(text, 0, 1))
    except ValueError, RecursionError:
        return []
    end = max((member.end for member in members), default=0)
    return members if text[end:].strip() in ("]", "}") else []


def _members(text: str, at: int, level: int) -> Iterator[Section]:
    opening = _OPENING.match(text, at)
    if not opening:
        return
    at, index = opening.end(), 0
    while (key := _KEY.match(text, at)) and not text.startswith(("]", "}"), key.end()):
        value_end = _DECODER.raw_decode(text, key.end())[1]
        after = _AFTER_VALUE.match(text, value_end)
        end = after.end() if after else value_end
        yield Section(at, end, level, f"[{index}]" if key[1] is None else short(key[1]))
        if level < _DEEPEST and value_end - key.end() > _OPENED_FROM:
            yield from _members(text, key.end(), level + 1)
        at, index = end, index + 1
