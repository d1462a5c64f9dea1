"""Page furniture: the running heads, feet and page numbers that interrupt a sentence at a page break."""

import re
from collections import Counter
from collections.abc import Iterator

from rlm_workbench.context.document import Document
from rlm_workbench.context.spans import Span

_DEPTH = 4  # lines at each edge of a page
_NEIGHBOURS = 6  # pages on each side that show what repeats
_LINE = re.compile(r"\S(?:[^\n\f]*\S)?")
_NUMBER = re.compile(r"\d{1,5}")
_PAGE_LABEL = r"(?:page \d+(?: of \d+)?|- ?\d+ ?-|<page>(?: +\d+)?)"
_LABEL_LINE = re.compile(rf"^[^\S\n]*({_PAGE_LABEL})[^\S\n]*$", re.IGNORECASE | re.MULTILINE)


def furniture(document: Document, start: int, end: int) -> list[Span]:
    """The lines of furniture between two offsets. A number is furniture only if it keeps step with the pages."""
    text = document.text
    found = [line.span(1) for line in _LABEL_LINE.finditer(text, start, end)]
    pages = _pages(document, start, end)
    edges = {number: _edges(text, *page) for number, page in pages.items()}
    seen = Counter(
        mark
        for number, (top, bottom) in edges.items()
        for mark in {mark for first, last in top + bottom for mark in _marks(text[first:last], number)}
    )
    for number, both in edges.items():
        for edge in both:
            for first, last in edge:
                line = text[first:last]
                repeats = max(seen[mark] for mark in _marks(line, number)) >= max(min(len(pages) - 1, 3), 2)
                if not (repeats or line == str(number + 1) or (first, last) in found):
                    break
                found.append((first, last))
    return [line for line in found if start <= line[0] < end]


def _pages(document: Document, start: int, end: int) -> dict[int, Span]:
    """The pages round a stretch, by index; none if the stretch has no page break. Form feeds break plain text."""
    text, units = document.text, document.units
    if not (units and units.prefix == "p"):
        if text.find("\f", start, end) < 0:
            return {}
        units = document.form_feed_pages
    first, last, starts = units.at(start), units.at(end), list(units.starts)
    numbers = range(max(first - _NEIGHBOURS, 0), min(last + _NEIGHBOURS + 1, len(starts))) if first < last else range(0)
    starts.append(len(text))
    return {number: (starts[number], starts[number + 1]) for number in numbers}


def _edges(text: str, start: int, end: int) -> tuple[list[Span], list[Span]]:
    """A page's first and last lines, each from the edge inwards."""
    lines = [line.span() for line in _LINE.finditer(text, start, end)]
    return lines[:_DEPTH], lines[: -_DEPTH - 1 : -1]


def _marks(line: str, page: int) -> Iterator[str]:
    """What would be the same on every page: the line, or the line with a number counted from the page's own."""
    line = " ".join(line.split())
    yield line
    for number in _NUMBER.finditer(line):
        yield f"{line[: number.start()]}\0{int(number[0]) - page}\0{line[number.end() :]}"
