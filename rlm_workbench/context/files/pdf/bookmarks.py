"""A PDF's bookmarks, as headings in its text."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from rlm_workbench.context.document import Units
from rlm_workbench.context.structure.headings import Heading

_NOT_LETTERS = re.compile(r"[\W\d_]+")
_LINE = re.compile(".+")


class Bookmark(NamedTuple):
    page: int
    level: int
    title: str


def read_bookmarks(pdf: Any) -> Iterator[Bookmark]:
    for bookmark in pdf.get_toc():
        destination, title = bookmark.get_dest(), bookmark.get_title()
        page = destination.get_index() if destination else None
        if page is not None and page < len(pdf) and title.strip():
            yield Bookmark(page, bookmark.level, title)


def headings(bookmarks: list[Bookmark], text: str, units: Units) -> list[Heading]:
    """Puts each bookmark at the line of its page that bears its title, or else as early on the page as order allows."""
    ends = [*units.starts[1:], len(text)]
    found, previous = [], 0
    for page, level, title in bookmarks:
        start, end = units.starts[page], ends[page]
        previous = _title_line(text, previous if start <= previous < end else start, end, title)
        found.append(Heading(previous, level, title))
    return sorted(found, key=lambda heading: heading.start)


def _title_line(text: str, start: int, end: int, title: str) -> int:
    wanted, partial = _letters(title), []
    if not wanted:
        return start
    for line in _LINE.finditer(text, start, end):
        letters = _letters(line[0])
        if letters == wanted:
            return line.start()
        if letters.startswith(wanted) or (len(letters) > 20 and wanted.startswith(letters)):
            partial.append(line.start())
    return partial[0] if partial else start


def _letters(line: str) -> str:
    return _NOT_LETTERS.sub("", line).lower()
