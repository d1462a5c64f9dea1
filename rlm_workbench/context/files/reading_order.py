"""The order in which a person reads boxes that are placed freely, as on a slide.

The boxes are cut apart along the empty strips between them, again and again. Only a grid leaves a choice: it is read
down where it is columns under headings, and across where it is rows of label and value.
"""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

type Edges = tuple[float, float, float, float]  # left, top, right and bottom, in any one unit

_MARGIN = 0.1  # the share of a box on each side that may overlap a neighbour, since text seldom fills it
_WIDE_MARGIN = 0.4
_MOST_CUTS = 20  # one within another; this and the next keep the time linear for any heap of boxes
_MOST_COLUMNS = 40
_CLEARLY_LARGER = 1.4


class _Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float
    number: int
    look: Hashable


type _Group = list[_Box]


def boxes_meet(one: Edges, other: Edges) -> bool:
    return one[0] <= other[2] and other[0] <= one[2] and one[1] <= other[3] and other[1] <= one[3]


def in_reading_order(boxes: Sequence[Edges], looks: Sequence[Hashable] = ()) -> list[int]:
    """The indexes of the boxes in reading order, where y grows downwards.

    `looks`, if given, are equal for boxes whose text looks alike. They help to tell a heading from a label.
    """
    group = [_Box(*box, number, looks[number] if looks else None) for number, box in enumerate(boxes)]
    return [box.number for box in _ordered(group, 0)]


def _ordered(group: _Group, depth: int) -> _Group:
    if len(group) < 2:
        return group
    parts = _cut(group, _MARGIN) or _lift_backdrop(group) or _cut(group, _WIDE_MARGIN)
    if not parts or depth > _MOST_CUTS:
        return sorted(group, key=lambda box: (box.top, box.left, box.number))
    return [box for part in parts for box in _ordered(part, depth + 1)]


def _cut(group: _Group, margin: float) -> list[_Group]:
    """The group's parts in order, or none if no empty strip runs through it."""
    rows = _rows(group, margin)
    if len(rows) == len(group):
        return rows
    parts: list[_Group] = []
    for block in _blocks(rows, margin):
        columns = _columns([box for row in block for box in row], margin)
        parts += columns if len(block) == 1 or _is_read_down(block, columns) else block
    return parts if len(parts) > 1 else []


def _lift_backdrop(group: _Group) -> list[_Group]:
    """The largest box and then the rest, if some of the rest lie on it."""
    largest = max(group, key=lambda box: (box.right - box.left) * (box.bottom - box.top))
    rest = [box for box in group if box is not largest]
    for box in rest:
        if largest.left <= (box.left + box.right) / 2 <= largest.right and largest.top <= box.top < largest.bottom:
            return [[largest], rest]
    return []


def _blocks(rows: list[_Group], margin: float) -> Iterator[list[_Group]]:
    """The runs of rows that have a gutter in common. A box that stands alone joins only a row that is close to it."""
    block, outline = [rows[0]], [_around(column) for column in _columns(rows[0], margin)]
    for above, row in pairwise(rows):
        columns = _columns(outline + row, margin)
        gap = _around(row).top - _around(above).bottom
        is_apart = any(len(each) == 1 and gap > each[0].bottom - each[0].top for each in (above, row))
        if is_apart or not 1 < len(columns) <= _MOST_COLUMNS:
            yield block
            block, columns = [], _columns(row, margin)
        block.append(row)
        outline = [_around(column) for column in columns]
    yield block


def _is_read_down(rows: list[_Group], columns: list[_Group]) -> bool:
    column_of = {box.number: at for at, column in enumerate(columns) for box in column}
    grid = []  # the rows that reach into several columns, with one box for each cell
    for row in rows:
        cells: dict[int, _Group] = {}
        for box in row:
            cells.setdefault(column_of[box.number], []).append(box)
        if len(cells) > 1:
            grid.append([_around(cells[at]) for at in sorted(cells)])
    if len(grid) < 2:
        return bool(grid)

    first, second = grid[:2]
    has_headings = _differ_in_look(first, second) or all(
        below.bottom - below.top > _CLEARLY_LARGER * (above.bottom - above.top)
        for above, below in zip(first, second, strict=False)
    )
    widths = [cell.right - cell.left for cell in map(_around, columns)]
    has_labels = max(widths) > _CLEARLY_LARGER * min(widths) or all(row[0].look != row[1].look for row in grid[1:])
    if has_headings and (len(grid) == 2 or not has_labels):
        return True
    if has_labels:
        return False
    if len(grid) == 2:  # what is nearer belongs together
        return second[0].top - first[0].bottom < first[1].left - first[0].right
    # Nothing in the layout tells, so the order in which the boxes were made does.
    return all(max(box.number for box in one) < min(box.number for box in other) for one, other in pairwise(columns))


def _differ_in_look(first: _Group, second: _Group) -> bool:
    """Whether the first row has one look throughout, which nothing in the second has."""
    looks = {cell.look for cell in first}
    return len(looks) == 1 and looks.isdisjoint(cell.look for cell in second)


def _rows(group: _Group, margin: float) -> list[_Group]:
    return _runs([(box.top, box.bottom, box) for box in group], margin)


def _columns(group: _Group, margin: float) -> list[_Group]:
    return _runs([(box.left, box.right, box) for box in group], margin)


def _runs(spans: list[tuple[float, float, _Box]], margin: float) -> list[_Group]:
    """The boxes in order along one axis, with those that overlap on it together."""
    if len(spans) == 1:
        return [[spans[0][2]]]
    usual = median_low(high - low for low, high, _ in spans)  # a backdrop gets no wider a margin than what is on it
    inner = []
    for low, high, box in spans:
        slack = margin * min(high - low, usual)
        inner.append((low + slack, box.number, high - slack, box))
    runs: list[_Group] = []
    reach = float("-inf")
    for low, _, high, box in sorted(inner):
        if low > reach:
            runs.append([])
        runs[-1].append(box)
        reach = max(reach, high)
    return runs


def _around(group: _Group) -> _Box:
    """The box around the group, with the number and look of its first."""
    if len(group) == 1:
        return group[0]
    lefts, tops, rights, bottoms, numbers, looks = zip(*group, strict=True)
    return _Box(min(lefts), min(tops), max(rights), max(bottoms), numbers[0], looks[0])
