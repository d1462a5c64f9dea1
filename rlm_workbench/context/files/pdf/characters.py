"""A page's characters as pdfium gives them, and where each stands."""

import re
import unicodedata
from typing import Any

import numpy as np
lazy import pypdfium2 as pdfium

from rlm_workbench.context.files.pdf.direction import RIGHT_TO_LEFT, right_to_left_lines, standing_order
from rlm_workbench.context.files.pdf.geometry import Numbers, Rect, frame_of
from rlm_workbench.context.files.pdf.library import always, outputs, pointers, results

LINE_END_HYPHEN = "\ufffe"  # pdfium's mark for it; the line break is gone
_LEFT_OUT = {0, 2, 3, 0x93, 0x94, 0x96, 0x97, 0x98, 0xFFFE}  # codes that pdfium counts, but puts in no text
_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸˛", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328", strict=True)
)
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
_ACCENT_REACH = 120  # characters: an accent may be drawn after the rest of its line


class Characters:
    """`text` has a character for each of pdfium's that is in `indexes`. A place is an offset into both.

    Accents are on their letters, and a line with right-to-left letters is in order from left to right.
    """

    def __init__(self, page: Any) -> None:
        self.page = page
        self.frame = frame_of(page)
        self.bounds = Rect(0, 0, *page.get_size())
        self.textpage = page.get_textpage()
        self.text, self.indexes = _read(self.textpage)
        if not self.text.isascii() and RIGHT_TO_LEFT.search(self.text):
            self._order_from_left()
        self._join_accents()

    def results(self, name: str, places: Numbers | slice) -> list[Any]:
        return results(name, always(self.textpage), self.indexes[places].tolist())

    def outputs(self, name: str, places: Numbers | slice, width: int, kind: str = "f") -> Numbers:
        indexes = self.indexes[places].tolist()
        return outputs(name, len(indexes), width, always(self.textpage), indexes, kind=kind)

    def edges(self, places: Numbers | slice) -> Numbers:
        """Returns left, top, right and bottom of the room that each of these characters takes in its line."""
        return self.frame.rects(self.outputs("FPDFText_GetLooseCharBox", places, 4))

    def rects(self, start: int, end: int) -> list[Rect]:
        return list(map(Rect._make, self.edges(slice(start, end)).tolist()))

    def _order_from_left(self) -> None:
        rects = self.rects(0, len(self.text))
        order: list[int | None] = []
        done = 0
        for start, end in right_to_left_lines(self.text, rects):
            order.extend(range(done, start))
            order += standing_order(self.text, rects, start, end)
            done = end
        order.extend(range(done, len(self.text)))
        self.text = "".join(" " if place is None else self.text[place] for place in order)
        self.indexes = self.indexes[[place or 0 for place in order]]

    def _join_accents(self) -> None:
        """TeX draws an accent as a character of its own, over or under its letter."""
        accents = [accent.start() for accent in _ACCENT.finditer(self.text)]
        pairs = [(accent, letter) for accent in accents if (letter := self._letter_under(accent)) is not None]
        if not pairs:
            return
        letters = list(self.text)
        for accent, letter in pairs:
            plain = letters[letter].replace("ı", "i")
            letters[letter] = unicodedata.normalize("NFC", plain + _ACCENTS[self.text[accent]])
            letters[accent] = ""
            for blank in self._blanks_made_by(accent, letter):
                letters[blank] = ""
        self.text = "".join(letters)
        self.indexes = np.repeat(self.indexes, list(map(len, letters)))

    def _letter_under(self, accent: int) -> int | None:
        start = max(accent - 3, 0)
        rects = self.rects(start, accent + 4)
        x, y = rects[accent - start].centre
        if any(rect.left > x and rect.top < y < rect.bottom for rect in rects[: accent - start]):
            start = max(accent - _ACCENT_REACH, 0)
            rects = self.rects(start, accent + 4)
        for place, rect in enumerate(rects, start):
            is_letter = self.text[place].isalpha() and self.text[place] not in _ACCENTS
            if is_letter and abs(x - rect.centre[0]) < 0.4 * rect.width and rect.holds(x, y):
                return place
        return None

    def _blanks_made_by(self, accent: int, letter: int) -> list[int]:
        """Returns the spaces and line breaks that pdfium put within a word because the accent broke it."""
        low, high = min(accent, letter), max(accent, letter)
        if self.text[low + 1 : high].strip():
            return [accent - 1] if self.text[accent - 1] == " " else []
        blanks = list(range(low + 1, high))
        for inner, step in (low, -1), (high, 1):
            outer = inner + step
            while 0 <= outer < len(self.text) and self.text[outer].isspace():
                outer += step
            if 0 <= outer < len(self.text):
                (own,), (other,) = self.rects(letter, letter + 1), self.rects(outer, outer + 1)
                if own.grown(0.1 * own.height).touches(other) and abs(own.top - other.top) < 0.3 * own.height:
                    blanks.extend(range(inner + step, outer, step))
        return blanks


def _read(textpage: Any) -> tuple[str, Numbers]:
    count = max(textpage.count_chars(), 0)
    units = np.empty(2 * count + 1, "<u2")
    (written,) = results("FPDFText_GetText", always(textpage), [0], [count], pointers([units.ctypes.data]))
    text = units[: max(written - 1, 0)].tobytes().decode("utf-16-le", "replace")
    if len(text) == written - 1 == count:
        return text, np.arange(count)
    codes = results("FPDFText_GetUnicode", always(textpage), range(count))
    letters, indexes = [], []
    for index, code in enumerate(codes):
        if code == 2 and pdfium.raw.FPDFText_IsHyphen(textpage, index):
            letters.append(LINE_END_HYPHEN)
        elif code in _LEFT_OUT or code > 0x10FFFF or 0xDC00 <= code < 0xE000:
            continue
        elif 0xD800 <= code < 0xDC00:
            pair = "".join(chr(unit & 0xFFFF) for unit in codes[index : index + 2])
            letters.append(pair.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")[0])
        else:
            letters.append(chr(code))
        indexes.append(index)
    return "".join(letters), np.array(indexes, int)
