"""Runs as text, with their marks."""

from dataclasses import replace
from itertools import groupby, pairwise
from operator import attrgetter

from rlm_workbench.context import marks
from rlm_workbench.context.files.pdf.characters import LINE_END_HYPHEN
from rlm_workbench.context.files.pdf.direction import RIGHT_TO_LEFT, is_right_to_left, reading_order
from rlm_workbench.context.files.pdf.runs import Run

HYPHEN_IN_LINE = "\uffff"  # a line ended with it on the page, but must not in the text, as within a table's row


def write(runs: list[Run]) -> str:
    """Runs of the same look that follow each other get one mark."""
    for previous, run in pairwise(runs):
        if previous.is_block or run.is_block:
            run.before = "\n"
    if any(RIGHT_TO_LEFT.search(run.text) for run in runs if not run.text.isascii()):
        runs = [run for line in _lines(runs) for run in _in_reading_order(line)]
    pieces = []
    for (is_hidden, is_struck), alike in groupby(runs, attrgetter("is_hidden", "is_struck")):
        text = "".join(_script(rise, list(level)) for rise, level in groupby(alike, attrgetter("rise")))
        if is_struck or is_hidden:
            text = text.replace(LINE_END_HYPHEN, HYPHEN_IN_LINE)
        if is_struck:
            text = marks.struck(text)
        pieces.append(marks.hidden(text) if is_hidden else text)
    return "".join(pieces)


def write_cell(runs: list[Run]) -> str:
    return write(runs).replace(LINE_END_HYPHEN, HYPHEN_IN_LINE)


def _script(rise: int, runs: list[Run]) -> str:
    if not rise:
        return "".join([f"{run.before}{run.opening}{run.text}{run.closing}" for run in runs])
    text = "".join(run.before + _risen(run.inner_rise, run.text) for run in runs)
    return runs[0].opening + _risen(rise, text) + runs[-1].closing


def _risen(rise: int, text: str) -> str:
    if not rise:
        return text
    return marks.raised(text) if rise > 0 else marks.lowered(text)


def _lines(runs: list[Run]) -> list[list[Run]]:
    lines: list[list[Run]] = []
    for run in runs:
        if not lines or "\n" in run.before:
            lines.append([])
        lines[-1].append(run)
    return lines


def _in_reading_order(line: list[Run]) -> list[Run]:
    whole = "".join(run.text for run in line if run.start >= 0)
    if not RIGHT_TO_LEFT.search(whole):
        return line
    from_right = is_right_to_left(whole)
    # A phrase may go on from one run into the next, so those of the same look are turned as one.
    joined: list[Run] = []
    for (is_own, *_), alike in groupby(line, lambda run: (run.start >= 0, run.rise, run.is_struck, run.is_hidden)):
        first, *others = alike
        text = first.text + "".join(run.before + run.text for run in others)
        joined.append(replace(first, text=reading_order(text, from_right) if is_own else text))
    if not from_right:
        return joined
    blanks = [joined[0].before, *(run.before for run in joined[:0:-1])]
    return [replace(run, before=before) for run, before in zip(reversed(joined), blanks, strict=True)]
