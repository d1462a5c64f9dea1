"""A word processor's paragraphs, headings, lists and tables as one text, the same for Word and OpenDocument."""

import re
import textwrap
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from rlm_workbench.context import marks
from rlm_workbench.context.files import limits
from rlm_workbench.context.files.layout import table_row
from rlm_workbench.context.files.package import Element
from rlm_workbench.context.files.runs import BOX_END, COMMENT, Paragraph, marked_text
from rlm_workbench.errors import Error

BULLET = "-"
CODE_STYLES = frozenset({"html preformatted", "preformatted text", "source code"})
PAGE_NUMBER = "\ufdd3"  # a noncharacter, which stands for one in a header or footer until that is written

_BULLETS = {"☐": f"- {marks.UNTICKED}", "☑": f"- {marks.TICKED}", "☒": f"- {marks.TICKED}", "✗": "✗", "✘": "✗"}
_CODE = object()
_PAGE_WORD = r"(?:\b(?:pages?|pg|p|seite|p[áa]gina|sida|side|strona|стр(?:аница)?)\b[.:]? ?)"
_PAGE_NUMBERS = re.compile(
    rf"(?:[-–—] ?)?{_PAGE_WORD}?{PAGE_NUMBER}(?: ?(?:/|\w{{1,3}}) ?{PAGE_NUMBER}| of \d+)?"
    r"(?: ?[-–—]| \| P ?a ?g ?e\b)?",
    re.IGNORECASE,
)
_ROWS = re.compile(r"^\| .* \|$(?:\n *\| .* \|$)*", re.MULTILINE)
_MARK_OPENING = re.compile(rf"\[(?:{marks.Mark.HIDDEN}|{marks.Mark.STRUCK}|{marks.Mark.INSERTED}): ")
_SPACES = re.compile("  +")
_BOX_BEFORE_A_WORD = re.compile(rf"{BOX_END}(?=[^\s\]])")
_SIGN_OF_NO_FONT = re.compile("[\uf021-\uf0ff]")
_BLOCKS_ON_A_PAGE = 25


class Item(NamedTuple):
    """A paragraph's place in a list."""

    listing: Hashable
    level: int  # from 0
    label: str  # empty for a paragraph that goes on with the item before it


class Blocks:
    """Text is added in order. Where it `is_inline`, as in a cell or a note, nothing is written as a heading."""

    __slots__ = ("_group", "_levels", "_pieces", "is_inline")

    def __init__(self, is_inline: bool = False) -> None:
        self.is_inline = is_inline
        self._pieces: list[str] = []
        self._group: Hashable = None
        self._levels: list[int] = []  # of the list items that are open

    def add(self, text: str, group: Hashable = None) -> None:
        """A block. A blank line comes before it, unless the block before is of the same group."""
        if not text:
            return
        if self._pieces:
            self._pieces.append("\n" if group is not None and group == self._group else "\n\n")
        self._pieces.append(text)
        self._group = group
        if group is None and self._levels:
            self._levels = []

    def add_paragraph(
        self, paragraph: Paragraph, heading: int = 0, item: Item | None = None, is_code: bool = False
    ) -> None:
        runs = paragraph.runs
        if heading and not self.is_inline:  # a comment is no part of a section's title
            paragraph.after[:0] = [text for look, text in runs if look & COMMENT]
            runs = [run for run in runs if not run[0] & COMMENT]
        whole = marked_text(runs)
        text = whole.strip()
        if item and not heading:
            self._add_item(item, "\n".join(filter(None, [*paragraph.before, text, *paragraph.after])))
            return
        for attached in paragraph.before:
            self.add(attached)
        if heading and text:
            label = item.label if item and item.label != BULLET else ""
            self.add(" ".join(f"{'' if self.is_inline else '#' * heading} {label} {text}".split()))
        elif is_code and (text or self._group is _CODE):
            self.add(textwrap.indent(whole, "    ").rstrip() or " ", _CODE)
        elif text:
            self.add(text)
        elif self._levels:
            self._group, self._levels = None, []
        for attached in paragraph.after:
            self.add(attached)

    def text(self) -> str:
        text = "".join(self._pieces)
        if text.isascii():
            return text
        return finished(text.replace("\xa0", " ").replace("\xad", "").replace("\u200b", "").replace("\ufeff", ""))

    def _add_item(self, item: Item, text: str) -> None:
        if not (text or item.label):
            return
        while self._levels and self._levels[-1] >= item.level:
            self._levels.pop()
        indent = "  " * len(self._levels)
        group = self._group if self._levels else item.listing
        self.add(f"{indent}{item.label or ' '} {text}".replace("\n", f"\n{indent}  "), group)
        self._levels.append(item.level)


class Tables:
    """Writes one document's tables, and refuses it if merged or repeated cells would make a text out of all measure."""

    def __init__(self) -> None:
        self._room = limits.ANY_EXPANSION_UP_TO

    def spend(self, characters: int) -> None:
        self._room -= characters
        if self._room < 0:
            raise Error(
                f"its tables unpack past the limit of {limits.amount(limits.ANY_EXPANSION_UP_TO)}; "
                "export it as text or PDF"
            )

    def text(self, rows: list[list[str]]) -> str:
        """The rows as lines of the same number of cells. Empty rows at the end are left out.

        A table within a cell keeps its own rows and columns, indented under the row that holds it.
        """
        while rows and not any(rows[-1]):
            rows.pop()
        width = max(map(len, rows), default=0)
        lines = []
        for row in rows:
            self.spend(sum(map(len, row)) + 3 * width)
            inner = [table for cell in dict.fromkeys(row) if " |" in cell for table in _ROWS.findall(cell)]
            if inner and len(set(row)) == 1 and not _ROWS.sub("", row[0]).strip():
                lines.append("\n\n".join(inner))  # the row is only a border around them
                continue
            cells = [_ROWS.sub("(table below)", cell) for cell in row] if inner else row
            lines.append(table_row(cells + [""] * (width - len(row))))
            if inner:
                lines.append(textwrap.indent("\n\n".join(inner), "  "))
        return "\n".join(lines)


def finished(text: str) -> str:
    """The text with a space after each check box, and U+FFFD for each sign whose font is not known."""
    if text.isascii():
        return text
    if BOX_END in text:
        text = _BOX_BEFORE_A_WORD.sub(" ", text).replace(BOX_END, "")
    return _SIGN_OF_NO_FONT.sub("\ufffd", text.replace("\uf020", " "))


def bullet_label(sign: str) -> str:
    """A bullet is a dash, unless it says yes or no."""
    return _BULLETS.get(sign, BULLET)


def margin_lines(word: str, texts: Iterable[str]) -> str:
    """Headers or footers, each line once and after this word. Page numbers are left out."""
    lines: dict[str, None] = {}
    for text in texts:
        for line in text.split("\n"):
            line = _SPACES.sub(" ", _PAGE_NUMBERS.sub("", _SPACES.sub(" ", line))).strip()
            if any(map(str.isalnum, _MARK_OPENING.sub("", line))):
                lines[f"{word}: {line}"] = None
    return "\n".join(lines)


def blocks_near(body: Element, drawings: Sequence[Element]) -> set[Element]:
    """The children of a body that may share a page with one of these drawings, since a file does not tell its pages."""
    if not drawings:
        return set()
    children = list(body)
    places = {child: place for place, child in enumerate(children)}
    near = set()
    for drawing in drawings:
        place = next((places[each] for each in (drawing, *drawing.iterancestors()) if each in places), 0)
        near.update(children[max(place - _BLOCKS_ON_A_PAGE, 0) : place + _BLOCKS_ON_A_PAGE])
    return near


def whole_number(text: str | None, default: int, most: int = 1 << 31) -> int:
    """An attribute's number, kept between 0 and `most`."""
    try:
        return min(max(int(text), 0), most) if text else default
    except ValueError:
        return default
