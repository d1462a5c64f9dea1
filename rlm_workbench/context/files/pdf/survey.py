"""Finds a page's runs. Asking pdfium about every character would take too long, so this asks about few.

It finds where each object's text begins, asks how each object looks, and measures only the ends of what lies between.
"""

from typing import NamedTuple

import numpy as np

from rlm_workbench.context.files.pdf.characters import LINE_END_HYPHEN, Characters
from rlm_workbench.context.files.pdf.geometry import Numbers
from rlm_workbench.context.files.pdf.library import pointers, results
from rlm_workbench.context.files.pdf.runs import DESCENT, GAP, Run
from rlm_workbench.context.files.pdf.signs import with_signs

_SAMPLED_LINES = 8  # one line in so many has all its words measured
_WIDEST_LETTER = 0.62  # of the type's size, on average; text that is wider than this may have a gap in it
_ASLANT = 4  # in the place of a number of quarter turns


class Survey(NamedTuple):
    characters: Characters
    runs: list[Run]
    handles: set[int]  # of the objects that draw them
    quarter_turns: int  # clockwise, that would set most of the text upright


class _Ink:
    """The places of the characters that are not blank, and which of them open a line, a word and an object."""

    def __init__(self, characters: Characters) -> None:
        codes = np.frombuffer(characters.text.encode("utf-32-le"), "<u4")
        self.places = ((codes != 32) & (codes != 13) & (codes != 10)).nonzero()[0]
        breaks = ((codes == 10) | (codes == ord(LINE_END_HYPHEN))).nonzero()[0]
        self.opens_line = np.zeros(len(self.places) + 1, bool)
        self.opens_line[self.places.searchsorted(breaks, "right")] = True
        self.opens_line[[0, -1]] = True
        self.opens_word = self.opens_line.copy()
        self.opens_word[1:-1] |= self.places[1:] - self.places[:-1] > 1
        asked, handles = self._ask_handles(characters)
        is_new = _changes(handles)
        self.object_starts, self.handles = asked[is_new], handles[is_new].tolist()

    def _ask_handles(self, characters: Characters) -> tuple[Numbers, Numbers]:
        """Narrows down where the object changes. The characters between two of one object are of it too."""
        handles, is_asked = np.zeros(len(self.places), np.uint64), np.zeros(len(self.places), bool)
        unsure = ~is_asked
        for candidates in self.opens_line[:-1] | self.opens_line[1:], self.opens_word[:-1], self.opens_word[1:], True:
            asking = (unsure & candidates).nonzero()[0]
            handles[asking] = characters.results("FPDFText_GetTextObject", self.places[asking])
            is_asked[asking] = True
            asked = is_asked.nonzero()[0]
            known = handles[asked]
            unsure[1:] = (known[1:] != known[:-1]).repeat(asked[1:] - asked[:-1])
            unsure[asked] = False
            if not unsure.any():
                break
        return asked, known


class _Objects:
    """How each of the objects that draw text looks."""

    def __init__(self, characters: Characters, ink: _Ink) -> None:
        self.places = places = ink.places[ink.object_starts]
        matrices = characters.outputs("FPDFText_GetMatrix", places, 6).reshape(-1, 2) @ characters.frame.linear
        across, down, up_across, up_down, _, origins = matrices.reshape(-1, 6).T
        sizes = np.array(characters.results("FPDFText_GetFontSize", places))
        self.sizes = abs(sizes * (across * up_down - down * up_across)) / (np.hypot(across, down) + 1e-9)
        self.bases = origins + characters.frame.shift[1]
        quarters = np.arctan2(-down * sizes, across * sizes) / (np.pi / 2)
        self.turns = np.where(abs(quarters - np.rint(quarters)) < 0.03, np.rint(quarters) % 4, _ASLANT).astype(int)
        self.colours = characters.outputs("FPDFText_GetFillColor", places, 4, "I").astype("u1").view(">u4")[:, 0]
        owners = pointers(ink.handles)
        self.modes = np.array(results("FPDFTextObj_GetTextRenderMode", owners))
        self.fonts = results("FPDFTextObj_GetFont", owners)


class _Pieces:
    """Where each piece of text stands. One begins with each object, and wherever `opens` says."""

    def __init__(self, characters: Characters, ink: _Ink, objects: _Objects, opens: Numbers) -> None:
        opens = opens.copy()
        opens[ink.object_starts] = True
        edges = opens.nonzero()[0]
        self.firsts, self.lasts = ink.places[edges[:-1]], ink.places[edges[1:] - 1]
        self.opens_line = ink.opens_line[edges[:-1]]
        self.owners = ink.object_starts.searchsorted(edges[:-1], "right") - 1
        is_long = self.lasts > self.firsts
        rects = characters.edges(np.concatenate([self.firsts, self.lasts[is_long]]))
        first, last = rects[: len(is_long)], rects[: len(is_long)].copy()
        last[is_long] = rects[len(is_long) :]
        self.lefts, self.tops = np.minimum(first[:, :2], last[:, :2]).T
        self.rights, self.bottoms = np.maximum(first[:, 2:], last[:, 2:]).T
        self.bases, self.turns, sizes = (
            objects.bases[self.owners],
            objects.turns[self.owners],
            objects.sizes[self.owners],
        )
        heights = first[:, 3] - first[:, 1]
        self.sizes = np.where(heights > 5 * sizes, heights, sizes)  # a Type 3 font may claim any size
        self.is_level = (self.turns == 0) & (self.bottoms - self.tops < 5.1 * self.sizes)
        self.gaps = (self.lefts[1:] - self.rights[:-1]) / self.sizes[1:]
        self.goes_on = self.owners[1:] == self.owners[:-1]

    def may_hide_gaps(self) -> bool:
        """Returns whether objects seem to jump from one cell or column to the next."""
        letters = self.lasts - self.firsts + 1
        is_sparse = (self.rights - self.lefts > (_WIDEST_LETTER * letters + GAP) * self.sizes) & (letters > 2)
        is_sparse &= (self.bases > self.bases.min()) & (self.bases < self.bases.max())  # not a running head or foot
        is_parted = self.goes_on & (self.gaps > 1.5 * GAP) & ~self.opens_line[1:]
        return bool(is_sparse.any() or is_parted.any())


def survey(characters: Characters) -> Survey:
    """Surveys a page, first turning it if most of its text is on its side, since pdfium orders text as it stands."""
    found = _survey(characters)
    if not found.quarter_turns:
        return found
    page = characters.page
    page.set_rotation((page.get_rotation() + 90 * found.quarter_turns) % 360)
    return _survey(Characters(page))


def _survey(characters: Characters) -> Survey:
    if not characters.text.strip(" \r\n"):
        return Survey(characters, [], set(), 0)
    ink = _Ink(characters)
    objects = _Objects(characters, ink)
    lines = ink.opens_line.nonzero()[0].tolist()
    sample = ink.opens_line.copy()
    for start, end in zip(lines[2::_SAMPLED_LINES], lines[3::_SAMPLED_LINES], strict=False):
        sample[start:end] = ink.opens_word[start:end]
    pieces = _Pieces(characters, ink, objects, sample)
    if pieces.may_hide_gaps():
        pieces = _Pieces(characters, ink, objects, ink.opens_word)
    letters_by_turn = np.bincount(pieces.turns, pieces.lasts - pieces.firsts + 1)[:_ASLANT]
    return Survey(
        characters, _runs(characters, pieces, objects, ink.handles), set(ink.handles), int(letters_by_turn.argmax())
    )


def _runs(characters: Characters, pieces: _Pieces, objects: _Objects, handles: list[int]) -> list[Run]:
    """Joins the pieces that look the same, and follow each other along a line."""
    sizes, bases, is_level = pieces.sizes, pieces.bases, pieces.is_level
    is_along = (pieces.gaps > -0.6) & (pieces.gaps < GAP) & is_level[1:] & is_level[:-1]
    is_along &= abs(bases[1:] - bases[:-1]) + abs(sizes[1:] - sizes[:-1]) < 0.05 * sizes[1:]
    is_along |= pieces.goes_on & ~is_level[1:]
    opens_run = pieces.opens_line | _changes(objects.colours[pieces.owners]) | _changes(objects.modes[pieces.owners])
    opens_run[1:] |= ~is_along
    at = opens_run.nonzero()[0]

    bottoms = np.maximum.reduceat(pieces.bottoms, at)
    heights = bottoms - np.minimum.reduceat(pieces.tops, at)
    lasts = np.maximum.reduceat(pieces.lasts, at)
    starts, ends = pieces.firsts[at].tolist(), (lasts + 1).tolist()
    text = with_signs(characters.text, objects.places, objects.fonts)
    owners, is_level = pieces.owners[at], is_level[at]
    runs = map(
        Run,
        [text[start:end] for start, end in zip(starts, ends, strict=True)],
        [text[end:start].replace("\r\n", "\n") for end, start in zip([0, *ends], starts, strict=False)],
        np.minimum.reduceat(pieces.lefts, at).tolist(),
        np.maximum.reduceat(pieces.rights, at).tolist(),
        np.where(is_level, bases[at], bottoms - DESCENT * heights).tolist(),
        np.maximum(np.where(is_level, sizes[at], heights), 0.01).tolist(),
        starts,
        [handles[owner] for owner in owners.tolist()],
        objects.colours[owners].tolist(),
        objects.modes[owners].tolist(),
        _are_mapped(characters, pieces.firsts[at], lasts),
        is_level.tolist(),
        strict=True,
    )
    return list(runs)


def _are_mapped(characters: Characters, firsts: Numbers, lasts: Numbers) -> list[bool]:
    """Returns, for each run, whether its font names the letter at either of its ends."""
    errors = characters.results("FPDFText_HasUnicodeMapError", firsts)
    if 1 in errors:
        errors = list(map(min, errors, characters.results("FPDFText_HasUnicodeMapError", lasts), strict=True))
    return [error != 1 for error in errors]


def _changes(values: Numbers) -> Numbers:
    return np.concatenate([[True], values[1:] != values[:-1]])
