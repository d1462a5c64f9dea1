"""A document's text, and the locators (the part of a ref after the name) that name places in it."""

import re
import unicodedata
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rlm_workbench.context.marks import figure_marks
from rlm_workbench.context.pictures import Figure, Pages
from rlm_workbench.errors import Error

LONG_LINE = 2_000  # lines that would overshoot a span by more characters than this give way to a C locator
_BLOCK = 1 << 20
_SHORT = 2_000  # characters that take less time to scan than numpy takes to start
_LINE_END = re.compile("\n")

_SPELLINGS = {
    "p": "pages?|pp?",
    "R": "rows?|items?|r",
    "slide": "slides?|s",
    "sheet": "sheets?",
    "t": "t?",
    "§": "[§#]",
}
DASH = r"\s*(?:[-–—:]|\.\.|to)\s*"
_LINES = re.compile(rf"(?:lines?|ll?)?\s*(\d{{1,18}})(?:{DASH}(?:line|l)?\s*(\d{{1,18}}))?", re.IGNORECASE)
_CHARACTERS = re.compile(rf"(?:characters?|chars?|c)\s*(\d{{1,18}})(?:{DASH}c?\s*(\d{{1,18}}))?", re.IGNORECASE)
_TIME = r"\d{1,9}(?::\d\d){1,2}|(?:\d{1,9}[hms]){1,3}"


class Section(NamedTuple):
    """A titled span. A document's sections are in order, and nested by level, from 1."""

    start: int
    end: int
    level: int
    title: str


class Units(NamedTuple):
    """What a person counts in, where it is not lines: "p", "slide", "sheet", "R" (rows), "§" (sections), "t" (time).

    Rows are numbered from 0, as iloc does, and the rest from 1, unless they have labels.
    """

    prefix: str
    starts: Sequence[int]
    labels: Sequence[str] | None = None

    def name(self, index: int) -> str:
        return f"{self.prefix}{self.labels[index] if self.labels else index + (self.prefix != 'R')}"

    def at(self, offset: int) -> int:
        return max(bisect_right(self.starts, offset) - 1, 0)

    def find(self, label: str) -> int | None:
        """The index of the unit with this number or label. A time finds what was being said then."""
        if not self.labels:
            index = int(label) - (self.prefix != "R")
            return index if 0 <= index < len(self.starts) else None
        if self.prefix == "t":
            return max(bisect_right(self.labels, seconds_of(label), key=seconds_of) - 1, 0)
        if label.lower() in self.labels:
            return self.labels.index(label.lower())
        numbered = (index for index, other in enumerate(self.labels) if other.partition("-")[0] == label)
        return next(numbered, None) if label[0].isdigit() else None


class Document:
    """A named text. Offsets count characters, and a span is `text[start:end]`."""

    def __init__(
        self,
        name: str,
        text: str,
        kind: str = "text",
        *,
        units: Units | None = None,
        sections: list[Section] | None = None,
        header: str = "",
        sheet_headers: Sequence[str] = (),
        unread: str = "",
        has_marks: bool = False,
        figures: Sequence[Figure] = (),
        pages: Pages | None = None,
    ) -> None:
        self.name = name
        self.text = text
        self.kind = kind
        self.units = units if units and len(units.starts) else None
        self.sections = sections  # None until `structure.sections` has looked
        self.header = header
        self.sheet_headers = sheet_headers
        self.unread = unread  # which part of the file is missing from the text, and why
        self.has_marks = has_marks  # whether a reader wrote it with those of marks.py
        self.figures = figures
        self.pages = pages

    def __repr__(self) -> str:
        return f"<Document {self.name!r}: {self.kind}, {len(self.text):,} characters>"

    @cached_property
    def figure_marks(self) -> dict[int, tuple[int, int]]:
        return figure_marks(self.text, len(self.figures))

    @cached_property
    def form_feed_pages(self) -> Units:
        return Units("p", [0, *(feed.end() for feed in re.finditer("\f", self.text))])

    @cached_property
    def line_starts(self) -> Sequence[int]:
        """The offset of each line. Only "\\n" ends a line, and a last "\\n" begins no new one."""
        if len(self.text) < _SHORT:
            return [0, *(line.end() for line in _LINE_END.finditer(self.text, 0, len(self.text) - 1))]
        found = [np.zeros(1, np.int64)]
        for at in range(0, len(self.text) - 1, _BLOCK):
            block = self.text[at : min(at + _BLOCK, len(self.text) - 1)]
            if block.isascii():
                breaks = np.frombuffer(block.encode("ascii"), np.uint8) == 10
            else:
                breaks = np.frombuffer(block.encode("utf-32-le", "surrogatepass"), "<u4") == 10
            found.append(np.flatnonzero(breaks) + (at + 1))
        return array("q", np.concatenate(found).tobytes())

    def header_at(self, offset: int) -> str:
        """The header of the table that holds this offset: each sheet of a workbook has its own."""
        return self.sheet_headers[self.units.at(offset)] if self.units and self.sheet_headers else self.header

    def line_at(self, offset: int) -> int:
        """The index of the line that holds this offset."""
        return bisect_right(self.line_starts, offset) - 1

    def locate(self, start: int, end: int, exact: bool = False) -> str:
        """The locator that a person would follow to a span. With `exact`, one that resolves to just that span."""
        last = max(start, end - 1)
        first_line, last_line = self.line_at(start), self.line_at(last)
        around = self._line_span(first_line, last_line)
        overshoot = (start - around[0]) + (around[1] - end)
        by_lines = overshoot <= (0 if exact else LONG_LINE)
        units = self.units
        if units is None or start < units.starts[0]:
            return _range(f"L{first_line + 1}", f"L{last_line + 1}") if by_lines else f"C{start}-C{end}"

        first_unit, last_unit = units.at(start), units.at(last)
        opening, closing = units.name(first_unit), units.name(last_unit)
        whole = (units.starts[first_unit], self.unit_end(units, last_unit)) == (start, end)
        if whole or not (exact or units.prefix == "sheet"):
            return _range(opening, closing)
        if by_lines:
            low = f"L{first_line - self._line_zero(units, first_unit)}"
            high = f"L{last_line - self._line_zero(units, last_unit)}"
        else:
            low, high = f"C{start - units.starts[first_unit]}", f"C{end - units.starts[last_unit]}"
        joint = "/" if units.prefix == "§" else ""
        if first_unit == last_unit:
            return f"{opening}{joint}{_range(low, high)}"
        return f"{opening}{joint}{low}-{closing}{joint}{high}"

    def cite(self, start: int, end: int) -> str:
        """The locator of a quote: its page, slide or row, or else its lines, since a section may be of any length."""
        units = self.units
        if units is None or units.prefix == "p":
            return self.locate(start, end)
        last = max(start, end - 1)
        whole = self.unit_end(units, units.at(last)) - units.starts[units.at(start)]
        if units.prefix != "§" and whole - (end - start) <= LONG_LINE:
            return self.locate(start, end)
        low, high = self._line_span(self.line_at(start), self.line_at(last))
        if (high - low) - (end - start) > LONG_LINE:
            low, high = start, end
        return self.locate(low, high, exact=True)

    def resolve(self, locator: str) -> tuple[int, int]:
        """The span that a locator names. A range that runs past the end stops there."""
        locator = unicodedata.normalize("NFC", locator.strip())
        if match := _CHARACTERS.fullmatch(locator):
            start, end = int(match[1]), int(match[2]) if match[2] else int(match[1]) + 1
            span = (start, min(end, len(self.text))) if start <= end and start < max(len(self.text), 1) else None
        elif self.units and (match := _unit_pattern(self.units.prefix).fullmatch(locator)):
            span = self._resolve_units(self.units, match)
        elif match := _LINES.fullmatch(locator):
            first, last, count = max(int(match[1]), 1), int(match[2] or match[1]), len(self.line_starts)
            span = self._line_span(first - 1, min(last, count) - 1) if first <= min(last, count) else None
        else:
            span = None
        if span is None:
            valid = [_range("L1", f"L{len(self.line_starts)}"), f"C0-C{len(self.text)}"]
            if self.units:
                valid.insert(0, _range(self.units.name(0), self.units.name(len(self.units.starts) - 1)))
            raise Error(f"{self.name} has no {locator!r}. Name a place within {' or '.join(valid)}.")
        return span

    def _resolve_units(self, units: Units, match: re.Match[str]) -> tuple[int, int] | None:
        first = last = units.find(match["first"])
        if first is None:
            return None
        low, high = match["low"], match["high"]
        if match["last"] and low and not match["again"] and not high and match["last"].isdigit():
            high = low[0] + match["last"]  # p12L4-9
        elif match["last"]:
            last = units.find(match["last"])
            if last is None and not units.labels and int(match["last"]) > int(match["first"]):
                last = len(units.starts) - 1
        elif low and not high:
            high = low if low[0] in "Ll" else f"C{int(low[1:]) + 1}"
        if last is None or last < first:
            return None
        start, end = units.starts[first], self.unit_end(units, last)
        if low:
            start = max(start, self._within(units, first, low)[0])
        if high:
            end = min(end, self._within(units, last, high)[1])
        return (start, end) if start < end or not (low or high) else None

    def _within(self, units: Units, index: int, place: str) -> tuple[int, int]:
        """The span of a line ("L4") or of a point ("C40"), counted from the start of a unit."""
        if place[0] in "Cc":
            return (units.starts[index] + int(place[1:]),) * 2
        line = self._line_zero(units, index) + int(place[1:])
        if line >= len(self.line_starts):
            return len(self.text), len(self.text)
        return self._line_span(max(line, 0), max(line, 0))

    def _line_span(self, first: int, last: int) -> tuple[int, int]:
        starts = self.line_starts
        return starts[first], starts[last + 1] if last + 1 < len(starts) else len(self.text)

    def _line_zero(self, units: Units, index: int) -> int:
        # A sheet opens with its name, as line 0, so that its lines keep the spreadsheet's row numbers.
        return self.line_at(units.starts[index]) - (units.prefix != "sheet")

    def unit_end(self, units: Units, index: int) -> int:
        return units.starts[index + 1] if index + 1 < len(units.starts) else len(self.text)


def seconds_of(time: str) -> int:
    """The seconds in "1h02m03s" or "01:02:03"."""
    if ":" in time:
        return sum(int(part) * 60**place for place, part in enumerate(reversed(time.split(":"))))
    return sum(int(count) * 60 ** "smh".index(unit) for count, unit in re.findall(r"(\d+)([hms])", time.lower()))


def _range(first: str, last: str) -> str:
    return first if first == last else f"{first}-{last}"


def _unit_pattern(prefix: str) -> re.Pattern[str]:
    """Matches "p3", "p3-4", "p3L2-L9", "p3L40-p4L2", "page 3" and the like."""
    word = rf"(?:{_SPELLINGS.get(prefix, re.escape(prefix))})\.?\s*"
    label = {"t": _TIME, "§": r"[\w.]+(?:-[\w.]+)*"}.get(prefix, r"\d{1,18}")
    place = r"[LC]\d{1,18}"
    return re.compile(
        rf"{word}(?P<first>{label})(?:[/:, ]*(?P<low>{place}))?"
        rf"(?:{DASH}(?:(?!{place}$)(?P<again>{word})?(?P<last>{label}))?(?:[/:, ]*(?P<high>{place}))?)?",
        re.IGNORECASE,
    )
