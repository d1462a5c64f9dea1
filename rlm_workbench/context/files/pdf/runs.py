"""Runs: stretches of a line that look the same throughout. Joined, a page's runs are pdfium's text of it."""

import ctypes
import re
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
lazy import pypdfium2 as pdfium

from rlm_workbench.context.files.pdf.characters import LINE_END_HYPHEN, Characters
from rlm_workbench.context.files.pdf.geometry import Numbers, Rect
from rlm_workbench.context.files.pdf.library import pointers, results
from rlm_workbench.context.files.symbols import is_symbol_font, symbol_text

GAP = 0.9  # of the type's size: more than this between two words ends a run
ASCENT, DESCENT = 0.75, 0.2
_FONT_FAMILY = re.compile(r"(?:[A-Z]{6}\+)?([A-Za-z]+)[ -]?([23])?")
_SIGN_AS_LETTER = re.compile("[A-Za-z\uf020-\uf0ff]")
_SIGN_AS_CODE = re.compile("[!-\xff\uf020-\uf0ff]")


@dataclass(slots=True, eq=False)
class Run:
    text: str
    before: str  # the blanks between it and the run before
    left: float
    right: float
    base: float  # the line that its letters stand on
    size: float
    start: int = -1  # its place among the page's characters, unless it is made up, as a mark is
    handle: int = 0  # pdfium's object for its first letter
    colour: int = 0  # red, green, blue and opacity, a byte each
    mode: int = 0  # pdfium's rendering mode
    has_map: bool = True  # whether its font says which letters it draws
    is_level: bool = True  # if not, `base` and `size` only give its bottom and its height
    rise: int = 0  # 1 if it is raised, and -1 if it is lowered
    is_struck: bool = False
    is_hidden: bool = False
    is_block: bool = False  # it has lines to itself, as a table has
    opening: str = ""  # what is written before and after it, as for a fraction
    closing: str = ""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def rect(self) -> Rect:
        return Rect(self.left, self.base - ASCENT * self.size, self.right, self.base + DESCENT * self.size)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, self.base - 0.3 * self.size


class Text(NamedTuple):
    runs: list[Run]
    handles: set[int]  # of the objects that draw them
    quarter_turns: int  # clockwise, that would set most of the text upright


def made_up(text: str, rect: Rect, is_block: bool = False) -> Run:
    """Returns a run for what is not among the page's characters."""
    size = max(min(rect.height, 10), 1)
    return Run(text, " ", rect.left, rect.right, rect.centre[1] + 0.3 * size, size, is_block=is_block)


def read_runs(characters: Characters) -> Text:
    """Asks pdfium only about the two ends of each word, and about each object once."""
    codes = np.frombuffer(characters.text.encode("utf-32-le"), "<u4")
    ink = np.flatnonzero((codes != 32) & (codes != 13) & (codes != 10))
    if not len(ink):
        return Text([], set(), 0)
    opens_word = np.concatenate([[True], (ink[1:] - ink[:-1] > 1) | (codes[ink[:-1]] == ord(LINE_END_HYPHEN))])
    handles = _handles(characters, ink, opens_word)
    opens_object = _changes(handles)

    # A piece is as much of a word as one object draws.
    pieces = np.flatnonzero(opens_word | opens_object)
    firsts, lasts = ink[pieces], ink[np.append(pieces[1:], len(ink)) - 1]
    first_edges = characters.edges(firsts)
    last_edges = first_edges.copy()
    last_edges[lasts > firsts] = characters.edges(lasts[lasts > firsts])
    lefts, tops = np.minimum(first_edges[:, :2], last_edges[:, :2]).T
    rights, bottoms = np.maximum(first_edges[:, 2:], last_edges[:, 2:]).T

    owners = np.cumsum(opens_object[pieces]) - 1
    objects = _Objects(characters, ink[opens_object], handles[opens_object].tolist())
    heights, sizes, bases = bottoms - tops, objects.sizes[owners], objects.bases[owners]
    sizes = np.where(heights > 5 * sizes, heights, sizes)  # a Type 3 font may have any size
    turns = objects.turns[owners]
    is_level = (turns == 0) & (bases > tops - sizes) & (bases < bottoms + sizes)

    gaps = (lefts[1:] - rights[:-1]) / np.maximum(sizes[1:], 0.01)
    is_along = (gaps > -0.6) & (gaps < GAP) & (abs(bases[1:] - bases[:-1]) < 0.05 * sizes[1:])
    is_along &= (abs(sizes[1:] - sizes[:-1]) < 0.05 * sizes[1:]) & is_level[1:] & is_level[:-1]
    is_along |= (owners[1:] == owners[:-1]) & ~is_level[1:]
    opens_run = _changes(objects.looks[owners]) | _changes(np.cumsum(codes == 10)[firsts])
    opens_run[1:] |= ~is_along
    at = np.flatnonzero(opens_run)

    heights = np.maximum.reduceat(bottoms, at) - np.minimum.reduceat(tops, at)
    bases = np.where(is_level[at], bases[at], np.maximum.reduceat(bottoms, at) - DESCENT * heights)
    starts, ends = firsts[at].tolist(), (np.maximum.reduceat(lasts, at) + 1).tolist()
    text, owner = _with_signs(characters.text, objects), owners[at]
    runs = map(
        Run,
        [text[start:end] for start, end in zip(starts, ends, strict=True)],
        [text[end:start].replace("\r\n", "\n") for end, start in zip([0, *ends], starts, strict=False)],
        np.minimum.reduceat(lefts, at).tolist(),
        np.maximum.reduceat(rights, at).tolist(),
        bases.tolist(),
        np.where(is_level[at], sizes[at], heights).tolist(),
        starts,
        handles[pieces[at]].tolist(),
        objects.colours[owner].tolist(),
        objects.modes[owner].tolist(),
        [error != 1 for error in characters.results("FPDFText_HasUnicodeMapError", firsts[at])],
        is_level[at].tolist(),
        strict=True,
    )
    return Text(list(runs), set(objects.handles), int(np.bincount(turns, lasts - firsts + 1)[:4].argmax()))


def cut(run: Run, characters: Characters, edges: list[float]) -> list[Run]:
    """Returns the parts of a run between these places across the page, which are in order."""
    rects = characters.edges(slice(run.start, run.end))
    sides = np.searchsorted(edges, (rects[:, 0] + rects[:, 2]) / 2).tolist()
    spans: list[list[int]] = []
    for place, letter in enumerate(run.text):
        if letter == " ":
            continue
        if spans and sides[place] <= sides[spans[-1][0]]:
            spans[-1][1] = place + 1
        else:
            spans.append([place, place + 1])
    parts, done = [], 0
    for start, end in spans:
        before = run.text[done:start] if done else run.before
        left, right = float(rects[start, 0]), float(rects[end - 1, 2])
        parts.append(
            replace(run, text=run.text[start:end], before=before, left=left, right=right, start=run.start + start)
        )
        done = end
    return parts


def rows_of(runs: list[Run]) -> list[list[Run]]:
    """Returns the runs that stand side by side, from the top of the page, and each row from the left."""
    rows: list[list[Run]] = []
    base = size = 0.0
    for run in sorted(runs, key=lambda run: run.base):
        if rows and run.base - base < 0.6 * (run.size if run.rise == 0 and run.size < 2 * size else size):
            rows[-1].append(run)
        else:
            rows.append([run])
            base, size = run.base, run.size
        if run.rise == 0 and run.size > size:
            base, size = run.base, run.size
    for row in rows:
        if len(row) > 1:
            row.sort(key=lambda run: run.left)
    return rows


def line_end(runs: list[Run], place: int) -> int:
    """Returns the place after the last run of the line that has the one at this place."""
    place += 1
    while place < len(runs) and "\n" not in runs[place].before and not runs[place].is_block:
        place += 1
    return place


def put_below(runs: list[Run], block: Run, rect: Rect) -> None:
    """Gives a run a line of its own, after the nearest text above `rect`, in its own column if that has any."""
    block.is_block, block.before = True, ""
    above = [(place, run) for place, run in enumerate(runs) if run.base < rect.top + run.size / 2]
    over = [(place, run) for place, run in above if run.left < rect.right and rect.left < run.right]
    if not above:
        runs.insert(0, block)
        return
    place, nearest = max(over or above, key=lambda found: (found[1].base, found[0]))
    # Short lines, such as the last of a paragraph, may follow without reaching over it.
    while place + 1 < len(runs) and nearest.base - nearest.size < runs[place + 1].base < rect.top:
        place += 1
    runs.insert(line_end(runs, place), block)


class _Objects:
    """How each of the objects that draw text looks. `places` are where they begin."""

    def __init__(self, characters: Characters, places: Numbers, handles: list[int]) -> None:
        self.places, self.handles = places, handles
        matrices = characters.outputs("FPDFText_GetMatrix", places, 6).astype(float)
        across, down = (matrices[:, :2] @ characters.frame.linear).T
        sizes = np.array(characters.results("FPDFText_GetFontSize", places))
        stretch = abs(matrices[:, 0] * matrices[:, 3] - matrices[:, 1] * matrices[:, 2])
        self.sizes = abs(sizes) * stretch / np.maximum(np.hypot(across, down), 1e-9)
        self.bases = characters.frame.points(matrices[:, 4:])[:, 1]
        quarters = np.nan_to_num(np.arctan2(-down, across) / (np.pi / 2) + 2 * (sizes < 0))
        self.turns = np.where(abs(quarters - quarters.round()) < 0.03, quarters.round() % 4, 4).astype(int)  # 4: aslant
        self.colours = characters.outputs("FPDFText_GetFillColor", places, 4, "I") @ [1 << 24, 1 << 16, 1 << 8, 1]
        owners = pointers(handles)
        self.modes = np.array(results("FPDFTextObj_GetTextRenderMode", owners))
        self.fonts = results("FPDFTextObj_GetFont", owners)
        self.looks = self.colours * 16 + self.modes


def _changes(values: Numbers) -> Numbers:
    return np.concatenate([[True], values[1:] != values[:-1]])


def _handles(characters: Characters, ink: Numbers, opens_word: Numbers) -> Numbers:
    """Returns the object of each character. Those between two of one object are taken to be of it too."""
    handles = np.zeros(len(ink), np.uint64)
    is_asked = np.zeros(len(ink), bool)
    unsure = np.ones(len(ink), bool)
    for candidates in opens_word, np.append(opens_word[1:], True), True:
        asking = np.flatnonzero(unsure & candidates)
        handles[asking] = [handle or 0 for handle in characters.results("FPDFText_GetTextObject", ink[asking])]
        is_asked[asking] = True
        known, latest = handles[is_asked], np.cumsum(is_asked) - 1
        unsure = ~is_asked & np.append(known[1:] != known[:-1], True)[latest]
    found: Numbers = known[latest]
    return found


def _with_signs(text: str, objects: _Objects) -> str:
    """Returns the text with what Symbol and Wingdings show, where the file gives only their codes."""
    families = {font: family for font in set(objects.fonts) if font and is_symbol_font(family := _family(font))}
    if not families:
        return text
    starts = objects.places.tolist()
    pieces = [text[: starts[0]]]
    for font, start, end in zip(objects.fonts, starts, [*starts[1:], len(text)], strict=True):
        piece = text[start:end]
        if font in families:
            # Symbol has signs such as × of its own, which would be wrongly taken for codes.
            codes = _SIGN_AS_LETTER if families[font].startswith("Symbol") else _SIGN_AS_CODE
            piece = piece.translate({ord(code): symbol_text(code, families[font]) for code in codes.findall(piece)})
        pieces.append(piece)
    return "".join(pieces)


def _family(font: Any) -> str:
    name = ctypes.create_string_buffer(128)
    pdfium.raw.FPDFFont_GetBaseFontName(ctypes.cast(font, pdfium.raw.FPDF_FONT), name, len(name))
    found = _FONT_FAMILY.match(name.value.decode("latin-1"))
    return " ".join(filter(None, found.groups())) if found else ""
