"""Right-to-left lines. A PDF has their letters in the order in which they stand, not that in which they are read."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby
from statistics import median

from rlm_workbench.context.files.pdf.geometry import Rect, around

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
_LINE = re.compile("[^\r\n\ufffe]+")
_SHARE_NEEDED = (0.7, 0.35, 0.1)  # of the letters, by how many of the two at the ends are right-to-left
_SPACE = 0.1  # of the height of a line


def is_right_to_left(text: str) -> bool:
    """Names and terms in Latin letters are common in such text, so it need not have the most letters."""
    sides = [bool(RIGHT_TO_LEFT.match(letter)) for letter in text if letter.isalpha()]
    if not sides:
        return False
    return sum(sides) / len(sides) > _SHARE_NEEDED[sides[0] + sides[-1]]


def right_to_left_lines(text: str, rects: list[Rect]) -> list[tuple[int, int]]:
    """Returns the span of each line that has such letters. pdfium may break one at a vowel sign; this does not."""
    lines: list[tuple[int, int, Rect]] = []
    for line in _LINE.finditer(text):
        start, end = line.span()
        rect = around([rect for rect in rects[start:end] if rect.area] or rects[start:end])
        if lines and _goes_on(lines[-1][2], rect):
            start, _, before = lines.pop()
            rect = around([before, rect])
        lines.append((start, end, rect))
    return [(start, end) for start, end, _ in lines if RIGHT_TO_LEFT.search(text, start, end)]


def _goes_on(line: Rect, more: Rect) -> bool:
    low, high = sorted((line, more), key=lambda rect: rect.height)
    return high.top < low.centre[1] < high.bottom and high.grown(0.5 * high.height).touches(low)


def standing_order(text: str, rects: list[Rect], start: int, end: int) -> Sequence[int | None]:
    """Returns the places of a line's characters from left to right, with None for a space."""
    line = [place for place in range(start, end) if text[place] not in " \r\n"]
    glyphs, accents = [], []
    for rect, group in groupby(line, key=rects.__getitem__):
        places = list(group)
        letters = "".join(text[place] for place in places)
        if all(map(unicodedata.combining, letters)):
            accents.append((rect, places))
        else:
            # pdfium spells a ligature backwards, unless the file gives it as a single character.
            glyphs.append((rect, places[::-1] if _IN_READING_ORDER.fullmatch(letters) else places))
    if not glyphs:
        return line
    glyphs.sort(key=lambda glyph: glyph[0].centre[0])
    rights = [rect.right for rect, _ in glyphs]
    for rect, places in accents:
        glyphs[min(bisect_left(rights, rect.centre[0]), len(glyphs) - 1)][1][:0] = places

    heights = [rect.height for rect, _ in glyphs]
    least_space, plain_space = _SPACE * median(heights), 2 * _SPACE * max(heights)
    order: list[int | None] = []
    edge, previous = glyphs[0][0].right, glyphs[0][1][-1]
    for rect, places in glyphs:
        # The places that pdfium gives for spaces cannot be trusted, but its finding none between letters can.
        between = text[min(previous, places[-1]) : max(previous, places[-1])]
        is_one_word = len(between) <= 4 and " " not in between
        if rect.left - edge > (plain_space if is_one_word else least_space):
            order.append(None)
        order += places
        edge, previous = max(edge, rect.right), places[-1]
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
