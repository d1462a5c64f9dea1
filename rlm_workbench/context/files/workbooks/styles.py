"""A cell's value as its style shows it, the same for every format."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from rlm_workbench.context import marks
from rlm_workbench.context.files import runs
from rlm_workbench.context.files.blocks import PAGE_NUMBER
from rlm_workbench.context.files.number_formats import general, number_writer, rounding_step, show_text
from rlm_workbench.context.files.symbols import is_symbol_font, symbol_text

BLACK, WHITE = "000000", "FFFFFF"
FAINT = "\ufdd8"  # a noncharacter on each side of text in its cell's own colour; the sheet knows what lies behind it

_TOLERANCE = 0.01  # where rounding changes a number by a greater share, its stored value follows it
STORED = "{} " + marks.marked(marks.Mark.HIDDEN, "{}", "stored value")
_MARGIN_CODE = re.compile(r'(&(?:"[^"]*"|K[\dA-Fa-f+-]{6}|\d+|.))')
_MARGIN_TEXTS = {"&&": "&", "&P": PAGE_NUMBER, "&N": PAGE_NUMBER, "&L": "\n", "&C": "\n", "&R": "\n"}

# The formats that a file names only by number. Those from 27 to 36 and from 50 to 58 are East Asian dates and times.
_BUILT_IN = {
    **dict.fromkeys([*range(14, 17), *range(27, 37), *range(50, 59)], "yyyy-mm-dd"),
    **dict(enumerate(["General", "0", "0.00", "#,##0", "#,##0.00"])),
    **dict(enumerate(["0%", "0.00%", "0.00E+00", "# ?/?", "# ??/??"], 9)),
    **dict(enumerate(["yyyy-mm", "h:mm AM/PM", "h:mm:ss AM/PM", "h:mm", "h:mm:ss", "yyyy-mm-dd h:mm"], 17)),
    **dict(enumerate(["h:mm", "h:mm:ss"], 32)),
    **dict(enumerate(["mm:ss", "[h]:mm:ss", "mm:ss.0", "##0.0E+0", "@"], 45)),
    # The sign of the currency in 5 to 8, 42 and 44 is the reader's own, unless the file spells the format out.
    **dict.fromkeys([5, 6, 37, 38], "#,##0;(#,##0)"),
    **dict.fromkeys([7, 8, 39, 40], "#,##0.00;(#,##0.00)"),
    **dict.fromkeys([41, 42], "#,##0;(#,##0);-"),
    **dict.fromkeys([43, 44], "#,##0.00;(#,##0.00);-"),
}


class Font(NamedTuple):
    name: str = ""
    look: int = runs.PLAIN  # whether it is struck, raised or lowered
    colour: str = BLACK


class Run(NamedTuple):
    text: str
    font: Font | None  # None for the cell's own


type Text = str | list[Run]  # a str has been through `one_line`

_PLAIN_FONT = Font()


class Palette(NamedTuple):
    """Names colours so that two of them are equal where they are the same."""

    theme: Sequence[str] = ()
    indexed: Sequence[str] = ()  # empty unless the file has its own

    def colour(self, kind: str, value: str, tint: float = 0) -> str:
        """Returns the colour of a kind, "rgb", "theme" or "indexed", or "" for an automatic one."""
        if kind == "rgb":
            name = value[-6:].upper()
        elif kind == "theme":
            theme = self.theme or (WHITE, BLACK)
            name = theme[int(value)] if int(value) < len(theme) else f"theme {value}"
        elif int(value) < len(self.indexed):
            name = self.indexed[int(value)]
        else:
            name = {0: BLACK, 1: WHITE, 8: BLACK, 9: WHITE}.get(int(value), f"index {value}" if int(value) < 64 else "")
        return f"{name} {tint:.2f}" if name and round(tint, 2) else name


class Style:
    """Its `number` and `text` return a value as a cell shows it, with marks."""

    def __init__(
        self,
        font: Font = _PLAIN_FONT,
        code: str = "General",
        fill: str = WHITE,
        date1904: bool = False,
        is_check_box: bool = False,
    ) -> None:
        if code.lower().startswith("[white]") and ";" not in code:
            font = font._replace(colour=WHITE)
        self._font, self._code, self._fill, self._is_check_box = font, one_line(code), fill, is_check_box
        self._has_marks = bool(font.look or _is_faint(font.colour, fill) or is_symbol_font(font.name))
        self._changes_text = self._has_marks or show_text("a", self._code) != "a"
        write = number_writer(self._code, date1904)
        self.number = write if write is general and not self._has_marks else self._number_writer(write)

    def text(self, text: Text) -> str:
        if isinstance(text, str):
            return self._formatted(text, [Run(text, None)]) if self._changes_text else text
        return self._formatted(plain_text(text), text)

    def truth(self, value: bool) -> str:
        if self._is_check_box:
            return self.marked(marks.TICKED if value else marks.UNTICKED)
        return self.text(str(value).upper())

    def _formatted(self, text: str, found: list[Run]) -> str:
        shown = show_text(text, self._code)
        if shown != text:
            return self.marked(shown) if shown.strip() else marks.hidden(text)
        return one_line(marked_runs(found, self._font, self._fill))

    def marked(self, text: str) -> str:
        return marked_runs([Run(text, None)], self._font, self._fill) if self._has_marks else text

    def _number_writer(self, write: Callable[[float], str]) -> Callable[[float], str]:
        step, has_marks = rounding_step(self._code), self._has_marks
        coarse = step / 2 / _TOLERANCE

        def number(value: float) -> str:
            shown = write(value)
            if not shown:
                return marks.hidden(general(value))
            if has_marks:
                shown = self.marked(shown)
            return with_stored_value(shown, value, step) if -coarse < value < coarse else shown

        return number


def with_stored_value(shown: str, value: float, step: float) -> str:
    """Adds the stored value where rounding to the step hides much of it, as 0 does of 0.4."""
    lost = abs(value - round(value / step) * step) if step and abs(value) < step / _TOLERANCE else 0
    return STORED.format(shown, general(value)) if lost > max(abs(value) * _TOLERANCE, step * 1e-6) else shown


def format_code(number: int, declared: Mapping[int, str]) -> str:
    return declared.get(number) or _BUILT_IN.get(number, "General")


def one_line(text: str) -> str:
    return text if text.isprintable() else " ".join(text.replace("\t", " ").splitlines())


def plain_text(text: Text) -> str:
    return text if isinstance(text, str) else one_line("".join(run.text for run in text))


def marked_text(text: Text) -> str:
    return text if isinstance(text, str) else marked_runs(text)


def marked_runs(found: Iterable[Run], usual: Font = _PLAIN_FONT, fill: str = "") -> str:
    """Returns the runs' text, with one mark around each stretch that has it."""
    with_fonts = [(font or usual, text) for text, font in found]
    pieces = []
    for is_faint, stretch in groupby(with_fonts, lambda run: _is_faint(run[0].colour, fill)):
        piece = runs.marked_text([(font.look, symbol_text(text, font.name)) for font, text in stretch])
        pieces.append(f"{FAINT}{piece}{FAINT}" if is_faint else piece)
    return "".join(pieces)


def margin_text(code: str) -> str:
    """Returns a printed header or footer, with a line for each of its parts. Dates and other fields are left out."""
    found, look = [], runs.PLAIN
    for piece in _MARGIN_CODE.split(code):
        if piece in ("&L", "&C", "&R"):
            look = runs.PLAIN
        look ^= {"&S": runs.STRUCK, "&X": runs.RAISED, "&Y": runs.LOWERED}.get(piece, runs.PLAIN)
        found.append((look, _MARGIN_TEXTS.get(piece, "") if piece.startswith("&") else piece))
    return runs.marked_text(found)


@lru_cache(256)
def _is_faint(colour: str, fill: str) -> bool:
    return bool(fill) and (colour == fill or runs.is_lost_in(colour, fill))
