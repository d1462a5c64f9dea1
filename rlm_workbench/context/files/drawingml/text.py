"""The text of a shape or a table's cell, with its marks, and its lists' labels and levels."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from rlm_workbench.context import marks
from rlm_workbench.context.files.equations import equation_text
from rlm_workbench.context.files.layout import list_number
from rlm_workbench.context.files.package import Element, tag_of
from rlm_workbench.context.files.symbols import symbol_text

FILLS = frozenset({"noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill"})
INDENT = "  "

_BULLETS = frozenset({"buNone", "buAutoNum", "buChar", "buBlip"})
_TELLING_BULLETS = frozenset("☑☒✓✔✗✘❌✅")  # any other only says that this is a list
_NUMBER_STYLES = {
    "alphaLc": "lower_alpha",
    "alphaUc": "upper_alpha",
    "romanLc": "lower_roman",
    "romanUc": "upper_roman",
}
_SYMBOL_CODES = re.compile("[\uf020-\uf0ff]+")
_LEAST_SHIFT = 5_000  # thousandths of a percent; a smaller one only nudges the text into line


class Look(NamedTuple):
    """How a run of text is set."""

    bullet: Element | None = None
    bullet_font: str = ""
    font: str = ""
    symbol_font: str = ""
    size: float = 18  # in points
    is_bold: bool = False
    is_struck: bool = False
    shift: float = 0  # above the line, or below it if negative
    fill: Element | None = None
    highlight: Element | None = None
    stands_out: bool = False  # an outline, a shadow or a link's colour shows it whatever its fill


class _Marks(NamedTuple):
    is_hidden: bool
    is_struck: bool
    shift: int


type Levels = Sequence[Look]  # the look at each of a list's nine levels

PLAIN: Levels = (Look(),) * 9
_UNMARKED = _Marks(is_hidden=False, is_struck=False, shift=0)
_LEVEL_OF = {f"lvl{level + 1}pPr": level for level in range(9)}


def text_lines(
    text_body: Element, inherited: Levels = PLAIN, is_unseen: Callable[[Look], bool] | None = None
) -> list[str]:
    """The lines of a `txBody`, or of any element that holds paragraphs. Blank paragraphs are left out."""
    lines: list[str] = []
    counts: list[tuple[str, int, int] | None] = []  # for each level: the scheme, the first number and the latest
    for child in text_body:
        tag = tag_of(child)
        if tag == "lstStyle":
            inherited = with_list_style(inherited, child)
        elif tag == "p":
            level, look, text = _paragraph(child, inherited, is_unseen)
            if not text.strip():
                continue
            label = _label(look, level, counts)
            for line in text.split("\n"):
                if line.strip():
                    lines.append(INDENT * level + label + line)
                    label = ""
                else:
                    lines.append(line)
    return lines


def with_list_style(inherited: Levels, list_style: Element | None) -> Levels:
    """The looks with what an `lstStyle`, or a master's style, changes in them."""
    if list_style is None or not len(list_style):
        return inherited
    levels = list(inherited)
    for properties in list_style:
        if (level := _LEVEL_OF.get(tag_of(properties))) is not None:
            levels[level] = _with_paragraph_properties(levels[level], properties)
    return levels


def with_run_properties(look: Look, properties: Element) -> Look:
    changes: dict[str, Any] = {}
    for name, value in properties.items():
        if name == "sz":
            changes["size"] = number(value, 1800) / 100
        elif name == "b":
            changes["is_bold"] = is_on(value)
        elif name == "strike":
            changes["is_struck"] = value != "noStrike"
        elif name == "baseline":
            changes["shift"] = number(value)
    for child in properties:
        tag = tag_of(child)
        if tag in FILLS:
            changes["fill"] = child
        elif tag == "latin":
            changes["font"] = child.get("typeface", "")
        elif tag == "sym":
            changes["symbol_font"] = child.get("typeface", "")
        elif tag == "highlight":
            changes["highlight"] = child
        elif tag == "hlinkClick" or (tag in ("ln", "effectLst") and len(child) and tag_of(child[0]) != "noFill"):
            changes["stands_out"] = True
    return look._replace(**changes) if changes else look


def number(value: str | None, default: float = 0) -> float:
    """An attribute's number. A percentage is in thousandths, as all but the strict form of the format write it."""
    if not value:
        return default
    try:
        found = float(value[:-1]) * 1000 if value[-1] == "%" else float(value)
    except ValueError:
        return default
    return found if abs(found) < 1e18 else default


def is_on(value: str | None) -> bool:
    return value in ("1", "true")


def _paragraph(paragraph: Element, levels: Levels, is_unseen: Callable[[Look], bool] | None) -> tuple[int, Look, str]:
    """The paragraph's level, look and marked text."""
    level, base = 0, levels[0]
    runs: list[tuple[_Marks, str]] = []
    for child in paragraph:
        tag = tag_of(child)
        if tag in ("r", "fld"):
            look, text = base, ""
            for part in child:
                if (name := tag_of(part)) == "t":
                    text = part.text or ""
                elif name == "rPr":
                    look = with_run_properties(base, part)
            if text:
                runs.append((_marks_of(look, is_unseen), _in_its_font(text, look)))
        elif tag == "pPr":
            level = min(max(int(number(child.get("lvl"))), 0), 8)
            base = _with_paragraph_properties(levels[level], child)
        elif tag == "br":
            runs.append((_UNMARKED, "\n"))
        elif tag in ("m", "AlternateContent") and len(child):
            gap = " " if runs and runs[-1][1][-1:].isalnum() else ""  # or 2 and a half would be 21/2
            runs.append((_UNMARKED, gap + equation_text(child if tag == "m" else child[0])))
    return level, base, _marked(runs)


def _with_paragraph_properties(look: Look, properties: Element) -> Look:
    for child in properties:
        tag = tag_of(child)
        if tag in _BULLETS:
            look = look._replace(bullet=child if tag in ("buAutoNum", "buChar") else None)
        elif tag == "buFont":
            look = look._replace(bullet_font=child.get("typeface", ""))
        elif tag == "defRPr":
            look = with_run_properties(look, child)
    return look


def _in_its_font(text: str, look: Look) -> str:
    """The symbol font applies only to its own codes: it is often left set on ordinary letters typed after one."""
    if look.symbol_font:
        text = _SYMBOL_CODES.sub(lambda codes: symbol_text(codes[0], look.symbol_font), text)
    return symbol_text(text, look.font) if look.font else text


def _marks_of(look: Look, is_unseen: Callable[[Look], bool] | None) -> _Marks:
    is_hidden = is_unseen is not None and is_unseen(look)
    if not (is_hidden or look.is_struck or look.shift):
        return _UNMARKED
    return _Marks(is_hidden, look.is_struck, (look.shift >= _LEAST_SHIFT) - (look.shift <= -_LEAST_SHIFT))


def _marked(runs: list[tuple[_Marks, str]]) -> str:
    """The runs' text, with one mark around each stretch that has it."""
    if all(marking is _UNMARKED for marking, _ in runs):
        return "".join([text for _, text in runs])
    pieces = []
    for (is_hidden, is_struck), stretch in groupby(runs, lambda run: run[0][:2]):
        piece = ""
        for marking, alike in groupby(stretch, itemgetter(0)):
            text = "".join(text for _, text in alike)
            if marking.shift:
                text = marks.raised(text) if marking.shift > 0 else marks.lowered(text)
            piece += text
        piece = marks.struck(piece) if is_struck else piece
        pieces.append(marks.hidden(piece) if is_hidden else piece)
    return "".join(pieces)


def _label(look: Look, level: int, counts: list[tuple[str, int, int] | None]) -> str:
    """The paragraph's label, which this counts. A list goes on past deeper items, and any other paragraph ends it."""
    previous = counts[level] if level < len(counts) else None
    del counts[level:]
    if look.bullet is None:
        return ""
    scheme = look.bullet.get("type")
    if scheme is None:
        sign = symbol_text(look.bullet.get("char", ""), look.bullet_font)
        return f"{sign} " if sign in _TELLING_BULLETS else ""
    first = int(number(look.bullet.get("startAt"), 1))
    count = previous[2] + 1 if previous and previous[:2] == (scheme, first) else first
    counts += [None] * (level - len(counts)) + [(scheme, first, count)]
    shown = list_number(count, _NUMBER_STYLES.get(scheme[:7], "decimal"))
    if scheme.endswith("ParenBoth"):
        return f"({shown}) "
    if scheme.endswith("ParenR"):
        return f"{shown}) "
    return f"{shown} " if scheme.endswith("Plain") else f"{shown}. "
