"""A loaded PDF's pages as pictures, and the places of words on them."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
lazy import pypdfium2 as pdfium
lazy from PIL.Image import Image

from rlm_workbench.context.files.pdf.characters import Characters
from rlm_workbench.context.files.pdf.direction import RIGHT_TO_LEFT, is_right_to_left, reading_order
from rlm_workbench.context.files.pdf.geometry import Rect, around
from rlm_workbench.context.files.pdf.library import opened
from rlm_workbench.context.files.pdf.survey import survey
from rlm_workbench.context.marks import TICKED, Mark, find_marks
from rlm_workbench.context.pictures import Box

_SCALE = 300 / 72  # for OCR
_LONGEST_SIDE = 4_000  # pixels
_ON_THE_PAGE = (Mark.STRUCK, Mark.HIDDEN)  # the other marks hold words that are not among the page's characters


class PdfPages:
    """Each call opens the file again, from the bytes that `read` returns."""

    def __init__(self, read: Callable[[], bytes]) -> None:
        self._read = read

    def picture(self, index: int, longest_side: int) -> Image:
        with opened(self._read()) as pdf:
            page = pdf[index]
            return draw(page, (longest_side - 0.01) / max(page.get_size()))  # pdfium rounds up

    def part(self, index: int, rotation: int, rect: Rect, without_text: bool = False) -> Image:
        """Returns part of a page that is turned by `rotation`, finely enough for OCR."""
        with opened(self._read()) as pdf:
            page = pdf[index]
            page.set_rotation(rotation)
            if without_text:
                for text in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_TEXT]):
                    pdfium.raw.FPDFPageObj_SetIsActive(text, False)
            width, height = page.get_size()
            scale = min(_SCALE, (_LONGEST_SIDE - 0.01) / max(rect.width, rect.height))
            return draw(page, scale, crop=(rect.left, height - rect.bottom, width - rect.right, rect.top))

    def boxes(self, index: int, words: str, occurrence: int = 0) -> list[Box]:
        with opened(self._read()) as pdf:
            shown = Characters(pdf[index])
            characters = survey(shown).characters
            places = np.array(_find(characters.text, _without_marks(words), occurrence), int)
            corners = characters.outputs("FPDFText_GetLooseCharBox", places, 4)
            page, rects = shown.bounds, map(Rect._make, shown.frame.rects(corners).tolist())
        lines = [line.within(page) for line in _lines([rect for rect in rects if rect.area])]
        return [
            (line.left / page.width, line.top / page.height, line.right / page.width, line.bottom / page.height)
            for line in lines
            if line.area
        ]


def draw(page: Any, scale: float, **options: Any) -> Image:
    bitmap = page.render(scale=scale, **options)
    picture: Image = bitmap.to_pil().convert("RGB")  # a copy, so that pdfium's memory is freed under the lock
    bitmap.close()
    return picture


def _without_marks(words: str) -> str:
    letters = list(words)
    for mark in find_marks(words):
        end = mark.inner[0] if mark.kind in _ON_THE_PAGE else mark.end
        letters[mark.start : end] = "\n" * (end - mark.start)
    return re.sub(rf"\[(?:{'|'.join(_ON_THE_PAGE)}): |{re.escape(TICKED)}", "\n", "".join(letters))


def _find(text: str, words: str, occurrence: int) -> list[int]:
    """Returns the places of the words in a page's own text, by their letters and digits alone."""
    keys = list(map(_key, text))
    page, places = "".join(keys), np.repeat(np.arange(len(text)), list(map(len, keys))).tolist()
    pieces = [words]
    if _key(words) not in page or RIGHT_TO_LEFT.search(words):  # columns and tables may be stored in another order
        pieces = [reading_order(piece, is_right_to_left(piece)) for piece in re.split(r"[\n|]", words)]
    wanted = [key for key in map(_key, pieces) if key]
    if not wanted:
        return []
    starts = [[found.start() for found in re.finditer(re.escape(key), page)] for key in wanted]
    anchors = max(zip(wanted, starts, strict=True), key=lambda piece: len(piece[0]))[1]
    if not anchors:
        return []
    anchor = anchors[min(occurrence, len(anchors) - 1)]
    found: list[int] = []
    for key, candidates in zip(wanted, starts, strict=True):
        if candidates:
            start = min(candidates, key=lambda start: abs(start - anchor))
            span = range(places[start], places[start + len(key) - 1] + 1)
            found.extend(place for place in span if not text[place].isspace())
    return found


def _key(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text)))


def _lines(rects: list[Rect]) -> list[Rect]:
    """Joins the characters of each line, whichever way it runs on the page."""
    lines: list[Rect] = []
    for previous, rect in zip([None, *rects], rects, strict=False):
        if previous and _follows(previous, rect):
            lines[-1] = around([lines[-1], rect])
        else:
            lines.append(rect)
    return lines


def _follows(previous: Rect, rect: Rect) -> bool:
    size = max(rect.width, rect.height, previous.width, previous.height)
    across, down = (abs(a - b) for a, b in zip(previous.centre, rect.centre, strict=True))
    return min(across, down) < 0.5 * size and max(across, down) < 2 * size
