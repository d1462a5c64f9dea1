"""PDFs: the text of each page as a person sees it, and bookmarks as sections.

pdfium gives the characters in the order in which they are stored. `runs` finds where they stand and how they look, and
`reader` takes each page through the steps that change the text only where that order, or plain text, would mislead.
"""

import re
from collections.abc import Hashable
from itertools import batched
from typing import Any

lazy import pypdfium2 as pdfium

from rlm_workbench.context.document import Document
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.paged import join_units
from rlm_workbench.context.files.pdf.bookmarks import headings, read_bookmarks
from rlm_workbench.context.files.pdf.characters import LINE_END_HYPHEN, Characters
from rlm_workbench.context.files.pdf.library import opened
from rlm_workbench.context.files.pdf.pages import PdfPages
from rlm_workbench.context.files.pdf.reader import PageReader
from rlm_workbench.context.files.pdf.writing import HYPHEN_IN_LINE
from rlm_workbench.context.files.stash import stash
from rlm_workbench.context.marks import find_marks
from rlm_workbench.context.structure.headings import nest
from rlm_workbench.errors import Error

_BROKEN_WORD = re.compile(rf"([{LINE_END_HYPHEN}{HYPHEN_IN_LINE}])(\w*)")
_BATCH = 24  # pages; taking several through each step together is faster, as its code stays in the cache
_WORD = re.compile(r"\w+(?:-\w+)*")
_LIGATURES = {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
_LAYERS = re.compile(rb"/OC(?:Properties|G)\b")


def read_pdf(name: str, data: bytes) -> Document:
    figures, shown = Figures(), PdfPages(stash(data))
    pages, has_text, has_layers = [], False, bool(_LAYERS.search(data))
    images: set[Hashable] = set()
    with opened(data) as pdf:
        for batch in batched(range(len(pdf)), _BATCH, strict=False):
            loaded = {index: Characters(pdf[index]) for index in batch}
            readers = [PageReader(loaded[index], index, shown, figures, images) for index in batch]
            pages += [_without_ligatures(reader.read(has_layers)) for reader in readers]
            has_text |= any(reader.has_text for reader in readers)
            for characters in loaded.values():
                characters.page.close()
        bookmarks = list(read_bookmarks(pdf))
        unread = _unread_parts(pdf)
    pages = _mend_hyphens(pages)
    filled = figures.fill(pages)
    if figures.unread and not has_text and not _has_words(filled):
        raise Error(figures.unread)
    text, units = join_units("p", filled)
    return Document(
        name,
        text,
        "pdf",
        units=units,
        sections=nest(headings(bookmarks, text, units), len(text)) or None,
        unread="; ".join(filter(None, [figures.unread, *unread])),
        has_marks=True,
        figures=figures.found,
        pages=shown,
    )


def _unread_parts(pdf: Any) -> list[str]:
    parts = []
    if pdf.get_formtype() == pdfium.raw.FORMTYPE_XFA_FULL:
        parts.append("its form is in XFA, which is not read; print it to a new PDF")
    if count := pdf.count_attachments():
        parts.append(f"the files attached to it ({count}) are not read; save them and load those")
    return parts


def _has_words(pages: list[str]) -> bool:
    """Returns whether OCR gave any text, which stands on lines of its own below a mark."""
    return any(line.strip() and not any(find_marks(line)) for page in pages for line in page.splitlines())


def _without_ligatures(text: str) -> str:
    for ligature, letters in _LIGATURES.items():
        text = text.replace(ligature, letters)
    return text


def _mend_hyphens(pages: list[str]) -> list[str]:
    """Spells a word that a line break split as the document spells it elsewhere; if it never does, keeps the break."""
    if not any(LINE_END_HYPHEN in page or HYPHEN_IN_LINE in page for page in pages):
        return pages
    tokens: set[str] = set()
    for page in pages:
        tokens.update(page.split())
    words = set(_WORD.findall(" ".join(tokens).lower()))

    def mended(match: re.Match[str]) -> str:
        head = re.split(r"\W", match.string[max(match.start() - 40, 0) : match.start()])[-1]
        joints = (joint for joint in ("-", "") if f"{head}{joint}{match[2]}".lower() in words)
        return next(joints, "-\n" if match[1] == LINE_END_HYPHEN else "-") + match[2]

    return [_BROKEN_WORD.sub(mended, page) for page in pages]
