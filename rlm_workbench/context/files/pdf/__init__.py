"""PDFs: the text of each page, bookmarks as sections, and OCR for pages that are scans."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from rlm_workbench.context.document import Document, Units
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.paged import join_units
from rlm_workbench.context.files.pdf.geometry import Rect
from rlm_workbench.context.files.pdf.library import opened
from rlm_workbench.context.files.pdf.pages import PdfPages
from rlm_workbench.context.files.stash import stash
from rlm_workbench.context.marks import Mark, find_marks
from rlm_workbench.context.structure.headings import Heading, nest
from rlm_workbench.errors import Error

_STAMP_CHARS = 100  # a scanned page may carry this much real text: a page number, a fax line, a stamp
_SCAN_SHARE = 0.5  # of the page, that a picture must then cover
_DRAWN_LETTERS = 200  # this many shapes on a page without characters are text that was turned into outlines
_LINE_END_HYPHEN = "\ufffe"  # pdfium's mark for it; the line break is gone
_BROKEN_WORD = re.compile(rf"{_LINE_END_HYPHEN}(\w*)")
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}


def read_pdf(name: str, data: bytes) -> Document:
    figures, shown = Figures(), PdfPages(stash(data))
    with opened(data) as pdf:
        pages, scans = _read_pages(pdf)
        has_text = any(map(str.strip, pages))
        for index in scans:
            page = pdf[index]
            picture = partial(shown.part, index, page.get_rotation(), Rect(0, 0, *page.get_size()), True)
            pages[index] = figures.add_page(picture) + "\n" + pages[index]
    text, units = join_units("p", figures.fill(_mend_hyphens(pages)))
    if figures.unread and not has_text and not any(mark.kind == Mark.SCAN for mark in find_marks(text)):
        raise Error(figures.unread)
    with opened(data) as pdf:
        bookmarks = sorted(_bookmarks(pdf, text, units), key=lambda heading: heading.start)
    sections = nest(bookmarks, len(text)) or None
    return Document(
        name,
        text,
        "pdf",
        units=units,
        sections=sections,
        unread=figures.unread,
        has_marks=True,
        figures=figures.found,
        pages=shown,
    )


def _read_pages(pdf: Any) -> tuple[list[str], list[int]]:
    pages, scans = [], []
    for index, page in enumerate(pdf):
        text = page.get_textpage().get_text_range().replace("\r\n", "\n").replace("\x02", _LINE_END_HYPHEN)
        for ligature, letters in _LIGATURES.items():
            text = text.replace(ligature, letters)
        pages.append(text)
        if len(text.strip()) <= _STAMP_CHARS and _is_scan(page, has_text=bool(text.strip())):
            scans.append(index)
        page.close()
    return pages, scans


def _is_scan(page: Any, has_text: bool) -> bool:
    from pypdfium2 import PdfImage

    drawn = list(page.get_objects())
    pictures = [shape.get_bounds() for shape in drawn if isinstance(shape, PdfImage)]
    if not has_text:
        return bool(pictures) or len(drawn) >= _DRAWN_LETTERS
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in pictures)
    return bool(covered >= _SCAN_SHARE * page.get_width() * page.get_height())


def _mend_hyphens(pages: list[str]) -> list[str]:
    """Spell a word that a line break split as the document spells it elsewhere; if it never does, keep the break."""
    if not any(_LINE_END_HYPHEN in page for page in pages):
        return pages
    words = set(re.findall(r"\w+(?:-\w+)*", " ".join(pages).lower()))

    def mended(match: re.Match[str]) -> str:
        head = re.split(r"\W", match.string[max(match.start() - 40, 0) : match.start()])[-1]
        joints = (joint for joint in ("-", "") if f"{head}{joint}{match[1]}".lower() in words)
        return next(joints, "-\n") + match[1]

    return [_BROKEN_WORD.sub(mended, page) for page in pages]


def _bookmarks(pdf: Any, text: str, units: Units) -> Iterator[Heading]:
    """Each bookmark, at the line of its page that bears its title, or else as early on the page as order allows."""
    ends = [*units.starts[1:], len(text)]
    previous = 0
    for bookmark in pdf.get_toc():
        destination, title = bookmark.get_dest(), bookmark.get_title()
        page = destination.get_index() if destination else None
        if page is None or page >= len(ends) or not title.strip():
            continue
        start, end = units.starts[page], ends[page]
        start = previous if start <= previous < end else start
        yield Heading(previous := _title_line(text, start, end, title), bookmark.level, title)


def _title_line(text: str, start: int, end: int, title: str) -> int:
    def letters(line: str) -> str:
        return re.sub(r"[\W\d_]+", "", line).lower()

    wanted = letters(title)
    lines = [(letters(line[0]), line.start()) for line in re.compile(".+").finditer(text, start, end)]
    whole = (at for line, at in lines if line == wanted)
    partial = (at for line, at in lines if line.startswith(wanted) or (len(line) > 20 and wanted.startswith(line)))
    return next(whole, next(partial, start)) if wanted else start
