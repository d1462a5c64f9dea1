"""A paragraph as runs of text, each with its look, and the marked text that they make."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby

from rlm_workbench.context import marks

type Run = tuple[int, str]  # a look and its text

# A look is a sum of these. They are plain numbers because an IntFlag costs more than all else that is done for a run.
PLAIN = 0
HIDDEN, INSERTED, STRUCK, FIELD, RAISED, LOWERED, COMMENT = (1 << place for place in range(7))
STANDING = HIDDEN | INSERTED | STRUCK  # the part of a look that holds for a picture or a note's sign too

BOX_END = "\ufdd2"  # a noncharacter, which becomes a space if a word follows
WHITE = "ffffff"
UNKNOWN = "?"  # the colour of a picture, a pattern, or whatever else cannot be told

_OUTERMOST_FIRST: list[tuple[int, Callable[[str], str]]] = [
    (HIDDEN, marks.hidden),
    (INSERTED, marks.inserted),
    (STRUCK, marks.struck),
    (FIELD, partial(marks.marked, marks.Mark.FIELD)),
    (RAISED, marks.raised),
    (LOWERED, marks.lowered),
]
_COLOUR = re.compile("[0-9a-fA-F]{6}")
_FAINTEST = 12  # of 255: text that differs no more than this from its backdrop cannot be made out


class Paragraph:
    """A paragraph while it is read. Text boxes and charts that hang from it go before or after its own text."""

    __slots__ = ("after", "before", "runs")

    def __init__(self) -> None:
        self.runs: list[Run] = []
        self.before: list[str] = []
        self.after: list[str] = []

    def attach(self, text: str) -> None:
        if text:
            (self.after if self.runs else self.before).append(text)

    def add_box(self, look: int, is_ticked: bool) -> None:
        """A check box, set apart from the words around it."""
        gap = " " if self.runs and self.runs[-1][1][-1:].strip() else ""
        self.runs.append((look & STANDING, f"{gap}{marks.TICKED if is_ticked else marks.UNTICKED}{BOX_END}"))

    def add_equation(self, look: int, text: str) -> None:
        gap = " " if self.runs and self.runs[-1][1][-1:].isalnum() else ""  # or 2 and a half would be 21/2
        self.runs.append((look & STANDING, gap + text))


def marked_text(runs: Sequence[Run], depth: int = 0) -> str:
    """The runs' text, with one mark around each stretch that has a look."""
    looks = PLAIN
    for look, _ in runs:
        looks |= look
    if looks:
        for at in range(depth, len(_OUTERMOST_FIRST)):
            if looks & _OUTERMOST_FIRST[at][0]:
                return _marked_stretches(runs, at)
    return "".join([text for _, text in runs])


def _marked_stretches(runs: Sequence[Run], depth: int) -> str:
    look, mark = _OUTERMOST_FIRST[depth]
    pieces = []
    for has_look, stretch in groupby(runs, lambda run: run[0] & look):
        text = marked_text(list(stretch), depth + 1)
        pieces.append(mark(text) if has_look else text)
    return "".join(pieces)


def is_lost_in(colour: str, backdrop: str) -> bool:
    """Whether text of this colour cannot be seen on that one. Anything but six hex digits is taken to show."""
    if not (_COLOUR.fullmatch(colour) and _COLOUR.fullmatch(backdrop)):
        return False
    pairs = zip(bytes.fromhex(colour), bytes.fromhex(backdrop), strict=True)
    return all(abs(one - other) <= _FAINTEST for one, other in pairs)
