"""Ways to fill chunks of about a given size. Each yields the chunks' ends, in order."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from rlm_workbench.context.document import Section
from rlm_workbench.context.structure.json_members import json_sections

LONGEST_WHOLE_RECORD = 20_000  # a longer row or record is a document in its own right, and is cut like one
_BREAKS_IN_A_LINE = (". ", "。", "? ", "! ", "; ", ", ", " ", ",")

# Given where a chunk starts and how far it may reach, the end of the last whole record within reach, if any.
LastRecordEnd = Callable[[int, int], int | None]


class Boundary(NamedTuple):
    offset: int
    level: int  # the lower, the better a place to cut


def boundaries_of(sections: Sequence[Section]) -> list[Boundary]:
    levels: dict[int, int] = {}
    for start, end, level, _ in sorted(sections, key=lambda section: -section.level):
        levels[start] = levels[end] = level
    return [Boundary(*item) for item in sorted(levels.items())]


def pack_sections(text: str, start: int, end: int, boundaries: list[Boundary], size: int) -> Iterator[int]:
    """Merge small neighbours, keep whole what is up to half as large again as `size`, and open up the rest."""
    whole, scrap = size * 3 // 2, size // 4
    inner = [boundary for boundary in boundaries if start < boundary.offset < end]
    if not inner:
        yield from pack_text(text, start, end, size)
        return
    top = min(boundary.level for boundary in inner)
    stops = [(index, boundary.offset) for index, boundary in enumerate(inner) if boundary.level == top]
    piece_start, piece_first = start, 0
    for index, piece_end in [*stops, (len(inner), end)]:
        pending, piece = piece_start - start, piece_end - piece_start
        last_scrap = piece_end == end and piece < scrap and pending + piece <= whole
        if pending > scrap and pending + piece > size and not last_scrap:
            yield (start := piece_start)
        if piece > whole:  # a scrap that is pending, such as a lone heading, goes with its first part
            if end - piece_end < scrap // 4:  # and a closing bracket with its last
                yield from pack_sections(text, start, end, inner[piece_first:index], size)
                return
            yield from pack_sections(text, start, piece_end, inner[piece_first:index], size)
            start = piece_end
        piece_start, piece_first = piece_end, index + 1
    if start < end:
        yield end


def pack_text(text: str, start: int, end: int, size: int) -> Iterator[int]:
    """Cut between paragraphs, or failing that lines, sentences or words."""
    whole = size * 3 // 2
    while end - start > whole:
        low, high = start + size // 2, start + size
        start = (
            _last_break(text, ("\n\n", "\n\r\n", ".\n", "\n"), low, high)
            or text.find("\n", high, start + whole) + 1
            or _last_break(text, ("\n",), start + size // 4, low)
            or _last_break(text, _BREAKS_IN_A_LINE, low, high)
            or high
        )
        yield start
    yield end


def pack_records(text: str, start: int, end: int, last_end: LastRecordEnd, size: int) -> Iterator[int]:
    """Whole records, as many as fit. One that is larger than `size` has a chunk to itself."""
    while end - start > size:
        stop = last_end(start, start + size) or _first_end(start, start + size, end, last_end)
        if stop - start > max(size, LONGEST_WHOLE_RECORD):
            record = text[start:stop]
            members = boundaries_of(json_sections(record))
            yield from (start + offset for offset in pack_sections(record, 0, len(record), members, size))
        else:
            yield stop
        start = stop
    if start < end:
        yield end


def ends_of_lines(text: str) -> LastRecordEnd:
    return lambda start, reach: text.rfind("\n", start, reach) + 1 or None


def ends_of_matches(text: str, pattern: str) -> LastRecordEnd:
    """Records end where the pattern, matched from the chunk's start, does."""
    match_at = re.compile(pattern).match
    return lambda start, reach: match.end() if (match := match_at(text, start, reach)) else None


def ends_before(text: str, opening: re.Pattern[str]) -> LastRecordEnd:
    """Records end before each line that `opening` matches."""

    def last_end(start: int, reach: int) -> int | None:
        while (reach := text.rfind("\n", start, reach)) >= 0:
            if opening.match(text, reach + 1):
                return reach + 1
        return None

    return last_end


def ends_among(starts: Sequence[int]) -> LastRecordEnd:
    def last_end(start: int, reach: int) -> int | None:
        index = bisect_right(starts, reach) - 1
        return int(starts[index]) if index >= 0 and starts[index] > start else None

    return last_end


def _first_end(start: int, short_of: int, end: int, last_end: LastRecordEnd) -> int:
    """The end of the record at `start`, which is known to reach past `short_of`."""
    while (stop := last_end(start, reach := min(end, 2 * short_of - start))) is None:
        if reach == end:
            return end
        short_of = reach
    while short_of + 1 < stop:  # bisect, as later records may be within reach too
        middle = (short_of + stop) // 2
        earlier = last_end(start, middle)
        short_of, stop = (short_of, earlier) if earlier else (middle, stop)
    return stop


def _last_break(text: str, breaks: Sequence[str], low: int, high: int) -> int | None:
    for mark in breaks:
        if (at := text.rfind(mark, low, high)) >= 0:
            return at + len(mark)
    return None
