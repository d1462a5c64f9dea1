"""Right-to-left lines. A PDF has their letters in the order in which they stand, not that in which they are read."""

import re
import unicodedata
from bisect import bisect_left
from itertools import groupby

from rlm_workbench.context.files.pdf.geometry import Rect

_LETTERS = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_LEFT_TO_RIGHT = re.compile(rf"[^\W\d_{_LETTERS}]")
_NUMBER = r"[$€£#]?\d+(?:[.,:/\-+\u066b\u066c]\d+)*%?"
_FOREIGN = re.compile(
    rf"(?:{_NUMBER})?{_LEFT_TO_RIGHT.pattern}(?:[^{_LETTERS}]*[^\W_{_LETTERS}])?|{_NUMBER}",
)
_NATIVE = re.compile(rf"[{_LETTERS}](?:(?:[\W\d_]|[{_LETTERS}])*[{_LETTERS}])?")
_IN_READING_ORDER = re.compile("ل[اأإآ]|الله")
_BRACKET = re.compile(r"[()\[\]]")
_SPACE = 0.12  # of a letter's height


def is_right_to_left(text: str) -> bool:
    return len(RIGHT_TO_LEFT.findall(text)) * 2 > len(_LEFT_TO_RIGHT.findall(text))


def standing_order(line: str, rects: list[Rect]) -> list[int | None]:
    """Returns the places of a line's characters from left to right, with None for a space."""
    glyphs, accents = [], []
    for rect, group in groupby(range(len(line)), key=rects.__getitem__):
        places = list(group)
        letters = line[places[0] : places[-1] + 1]
        if all(map(unicodedata.combining, letters)):
            accents.append((rect, places))
        elif rect.width > 0 or letters.strip():
            # pdfium spells a ligature backwards, unless the file gives it as a single character.
            glyphs.append((rect, places[::-1] if _IN_READING_ORDER.fullmatch(letters) else places))
    if not glyphs:
        return list(range(len(line)))
    glyphs.sort(key=lambda glyph: glyph[0].centre[0])
    rights = [rect.right for rect, _ in glyphs]
    for rect, places in accents:
        glyphs[min(bisect_left(rights, rect.centre[0]), len(glyphs) - 1)][1][:0] = places

    order: list[int | None] = []
    edge = glyphs[0][0].left
    for rect, places in glyphs:
        is_space = line[places[0]] == " "
        if (is_space or rect.left - edge > _SPACE * rect.height) and order and order[-1] is not None:
            order.append(None)
        if not is_space:
            order.extend(places)
        edge = max(edge, rect.right)
    return order


def reading_order(text: str, from_right: bool) -> str:
    """Returns text that is given from left to right as it is read, in a line that begins at the right or the left."""
    if not from_right:
        return _NATIVE.sub(lambda native: reading_order(native[0], True), text)
    backwards = _FOREIGN.sub(lambda foreign: foreign[0][::-1], text)[::-1]
    return _BRACKET.sub(_facing, backwards)


def _facing(bracket: re.Match[str]) -> str:
    """Files differ in whether they mirror a bracket, so it is turned towards the word that it touches."""
    text, at = bracket.string, bracket.start()
    opening, closing = "()" if bracket[0] in "()" else "[]"
    if not text[at - 1 : at].strip():
        return opening
    return bracket[0] if text[at + 1 : at + 2].isalnum() else closing
