"""Columns of prose that are not stored in the order in which they are read."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from statistics import median

from rlm_workbench.context.files.pdf.characters import LINE_END_HYPHEN
from rlm_workbench.context.files.pdf.direction import is_right_to_left
from rlm_workbench.context.files.pdf.runs import Run
from rlm_workbench.context.files.pdf.tables import Phrase

_LEAST_LINES = 3
_LEAST_WIDTH = 8  # sizes of the type
_BREAK = 3  # sizes of the type: this much space across all the columns ends them

type _Rows = list[list[Phrase]]


def order_columns(runs: list[Run], rows: _Rows) -> tuple[list[Run], _Rows]:
    """Returns the runs with each column read to its foot before the next, and the rows that are in no columns."""
    others, done = [], 0
    for start, end, gutters in _stretches(rows):
        columns: list[list[Phrase]] = [[] for _ in range(len(gutters) + 1)]
        for row in rows[start:end]:
            for phrase in row:
                columns[bisect_right(gutters, phrase.left)].append(phrase)
        if all(map(_is_prose, columns)) and _are_alike(columns):
            if is_right_to_left("".join(phrase.text for phrase in columns[0])):
                columns.reverse()
            if not _are_in_order(columns):
                runs = _reordered(runs, columns)
            others += rows[done:start]
            done = end
    return runs, others + rows[done:]


def _stretches(rows: _Rows) -> Iterator[tuple[int, int, list[float]]]:
    """Yields each stretch of rows with gaps that run down all of it, and the middles of those gaps."""
    start = done = 0
    while start < len(rows):
        gaps = _gaps(rows, start)
        if not gaps:
            start += 1
            continue
        first, end = start, start + 1
        while end < len(rows) and _is_near(rows[end - 1], rows[end]) and (narrower := _narrowed(gaps, rows[end])):
            gaps, end = narrower, end + 1
        while first > done and _is_near(rows[first - 1], rows[first], 1.6) and _narrowed(gaps, rows[first - 1]):
            first -= 1
        if end - first >= _LEAST_LINES:
            yield first, end, [(left + right) / 2 for left, right in gaps]
        start = done = end


def _gaps(rows: _Rows, index: int) -> list[tuple[float, float]]:
    """Returns the gaps between the long phrases of a row, or of two rows if the columns' lines are not level."""
    phrases = rows[index]
    if len(phrases) == 1:
        below = rows[index + 1] if index + 1 < len(rows) else []
        if len(below) != 1 or (below[0].left < phrases[0].right and phrases[0].left < below[0].right):
            return []
        phrases = sorted(phrases + below, key=lambda phrase: phrase.left)
    if any(phrase.right - phrase.left < _LEAST_WIDTH * phrase.runs[0].size for phrase in phrases):
        return []
    return [(before.right, after.left) for before, after in pairwise(phrases)]


def _is_near(above: list[Phrase], below: list[Phrase], sizes: float = _BREAK) -> bool:
    return below[0].runs[0].base - above[0].runs[0].base < sizes * below[0].runs[0].size


def _narrowed(gaps: list[tuple[float, float]], row: list[Phrase]) -> list[tuple[float, float]]:
    """Returns what this row leaves of the gaps, or nothing if it closes one."""
    narrowed = []
    for left, right in gaps:
        for phrase in row:
            if phrase.left < right and left < phrase.right:
                if phrase.left - left > right - phrase.right:
                    right = phrase.left
                else:
                    left = phrase.right
        if right - left < 0.7 * row[0].runs[0].size:
            return []
        narrowed.append((left, right))
    return narrowed


def _is_prose(column: list[Phrase]) -> bool:
    """Unlike the cells of a table, lines of prose fill their column, and most begin within a sentence."""
    if len(column) < _LEAST_LINES:
        return False
    width = _width(column)
    full = sum(phrase.right - phrase.left > 0.7 * width for phrase in column)
    texts = [phrase.text for phrase in column]
    going_on = sum(
        text[0].isalpha() and not text[0].isupper() and not above.endswith((".", ";"))
        for above, text in pairwise(texts)
    )
    return full >= 0.6 * len(column) and going_on >= 0.4 * (len(column) - 1) and median(map(len, texts)) >= 12


def _width(column: list[Phrase]) -> float:
    return max(phrase.right for phrase in column) - min(phrase.left for phrase in column)


def _are_alike(columns: list[list[Phrase]]) -> bool:
    return min(map(_width, columns)) > 0.45 * max(map(_width, columns))


def _are_in_order(columns: list[list[Phrase]]) -> bool:
    """A file that turns to another column only a few times is trusted, unless it begins at the wrong one."""
    stored = sorted((phrase.runs[0].start, index) for index, column in enumerate(columns) for phrase in column)
    visits = [index for start, index in stored if start >= 0]
    turns = sum(before != after for before, after in pairwise(visits))
    return visits[:1] == [0] if turns < len(columns) else turns < max(0.25 * len(visits), 4)


def _reordered(runs: list[Run], columns: list[list[Phrase]]) -> list[Run]:
    ordered: list[Run] = []
    for column in columns:
        for phrase in column:
            first = phrase.runs[0]
            if ordered and ordered[-1].text.endswith(LINE_END_HYPHEN):
                first.before = ""
            elif ordered and ordered[-1].right <= first.left and abs(ordered[-1].base - first.base) < 1:
                first.before = " "
            else:
                first.before = "\n"
            ordered += phrase.runs
    moved = set(ordered)
    place = next(place for place, run in enumerate(runs) if run in moved)
    after = [run for run in runs[place:] if run not in moved]
    if after:
        after[0].before = "\n"
    if not place:
        ordered[0].before = ""
    return runs[:place] + ordered + after
