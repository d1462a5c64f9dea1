"""Tables that have rules between their rows and their columns."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rlm_workbench.context.files.pdf.characters import Characters
from rlm_workbench.context.files.pdf.drawing import Drawing, Rule
from rlm_workbench.context.files.pdf.geometry import Rect
from rlm_workbench.context.files.pdf.runs import Run, cut, rows_of
from rlm_workbench.context.files.pdf.tables import Cell, Table, is_number

_NEAR = 3.5  # points: rules this close meet, or are one rule
_MOST_RULES = 1_000  # each way; more make a drawing
_MOST_CELLS = 20_000
_LONGEST_MERGED = 600  # characters; a box with more that spans columns is part of the page's layout
_LEAST_FILLED = 0.15  # share of the cells; a chart's grid has fewer

type _Place = tuple[int, int]


class Grid(NamedTuple):
    """The edges of a table's columns and rows, and the rules that are drawn along them."""

    xs: list[float]
    ys: list[float]
    across: list[Rule]
    down: list[Rule]

    @property
    def rect(self) -> Rect:
        return Rect(self.xs[0], self.ys[0], self.xs[-1], self.ys[-1])


def find_grids(drawing: Drawing) -> Iterator[Grid]:
    """Yields each set of rules that cross each other to make at least two rows and two columns."""
    if not drawing.down or not drawing.across:
        return
    across, down = _joined(drawing.across), _joined(drawing.down)
    if not across or not down or max(len(across), len(down)) > _MOST_RULES:
        return
    (y, left, right), (x, top, bottom) = np.array(across).T[:, :, None], np.array(down).T
    meets = (x > left - _NEAR) & (x < right + _NEAR) & (y > top - _NEAR) & (y < bottom + _NEAR)
    unseen = meets.any(axis=1)
    while unseen.any():
        rows = np.arange(len(across)) == unseen.argmax()
        while (reached := meets[:, meets[rows].any(axis=0)].any(axis=1)).sum() > rows.sum():
            rows = reached
        unseen &= ~rows
        own_across = [across[index] for index in np.flatnonzero(rows)]
        own_down = [down[index] for index in np.flatnonzero(meets[rows].any(axis=0))]
        xs, ys = _edges(own_down, own_across), _edges(own_across, own_down)
        if len(xs) > 2 and len(ys) > 2 and len(xs) * len(ys) < _MOST_CELLS:
            yield Grid(xs, ys, own_across, own_down)


def cut_at_rules(runs: list[Run], grid: Grid, characters: Characters) -> list[Run]:
    """Returns the runs, with those that go on from one cell into the next cut between two words."""
    parted, rect = [], grid.rect
    for run in runs:
        edges = []
        is_within = rect.top < run.base < rect.bottom and run.start >= 0 and run.is_level
        if is_within and bisect_left(grid.xs, run.left + 1) != bisect_left(grid.xs, run.right - 1):
            middle = run.centre[1]
            edges = [rule.at for rule in grid.down if run.left < rule.at < run.right and rule.low < middle < rule.high]
        parted += cut(run, characters, sorted(edges)) if edges else [run]
    return parted


def table_in(grid: Grid, runs: list[Run]) -> Table | None:
    """Returns the table that the runs within a grid make, unless they are too few or too long for one."""
    owners, rect = _owners(grid), grid.rect
    cells: dict[_Place, Cell] = {owner: [] for row in owners for owner in row}
    for run in runs:
        x, y = run.centre
        if rect.left < x < rect.right and rect.top < y < rect.bottom and not run.is_block:
            cells[owners[bisect_left(grid.ys, y) - 1][bisect_left(grid.xs, x) - 1]].append(run)
    filled = [place for place, cell in cells.items() if cell]
    rows, columns = sorted({row for row, _ in filled}), sorted({column for _, column in filled})
    if len(rows) < 2 or len(columns) < 2 or len(filled) < max(_LEAST_FILLED * len(rows) * len(columns), 3):
        return None
    covered: dict[_Place, list[_Place]] = {place: [] for place in filled}
    for row, line in enumerate(owners):
        for column, owner in enumerate(line):
            covered.get(owner, []).append((row, column))
    if not all(_is_cell(covered[place], cells[place]) for place in filled):
        return None
    # A column in which nothing begins may be only the gap in a double rule, or part of its neighbour.
    columns = [
        at for at in range(len(grid.xs) - 1) if at in columns or _is_own(grid.xs, at, [row[at] for row in owners])
    ]
    return [line for row in rows for line in _lines([cells[owners[row][column]] for column in columns])]


def _is_cell(places: list[_Place], runs: Cell) -> bool:
    """The boxes of a diagram leave spaces that are not rectangles, and those of a page's layout hold long texts."""
    height, width = len({row for row, _ in places}), len({column for _, column in places})
    return len(places) == height * width and (width == 1 or sum(len(run.text) for run in runs) <= _LONGEST_MERGED)


def _is_own(edges: list[float], column: int, owners: list[_Place]) -> bool:
    return edges[column + 1] - edges[column] > 4 * _NEAR and all(owner[1] == column for owner in owners)


def _joined(rules: list[Rule]) -> list[Rule]:
    """Joins rules that continue each other, as those do that are drawn cell by cell."""
    lines: list[list[Rule]] = []
    for rule in sorted(rules):
        if not lines or rule.at - lines[-1][0].at > 1:
            lines.append([])
        lines[-1].append(rule)
    joined: list[Rule] = []
    for line in lines:
        at, low, high = line[0].at, min(rule.low for rule in line), -np.inf
        for rule in sorted(line, key=lambda rule: rule.low):
            if rule.low - high > _NEAR and high > low:
                joined.append(Rule(at, low, high))
                low = rule.low
            high = max(high, rule.high)
        joined.append(Rule(at, low, high))
    return [rule for rule in joined if rule.high - rule.low > 2 * _NEAR]


def _edges(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """A table may have no rule at its sides, and then the rules that cross show where it ends."""
    edges: list[float] = []
    ends = [min(rule.low for rule in crossing), max(rule.high for rule in crossing)]
    for at in sorted([*(rule.at for rule in rules), *ends]):
        if not edges or at - edges[-1] > _NEAR:
            edges.append(at)
    return edges


def _owners(grid: Grid) -> list[list[_Place]]:
    """Returns, for each place in the grid, the place at which its cell begins."""
    walls, floors = _drawn(grid.down, grid.xs, grid.ys), _drawn(grid.across, grid.ys, grid.xs)
    owners: list[list[_Place]] = []
    for row in range(len(grid.ys) - 1):
        owners.append([])
        for column in range(len(grid.xs) - 1):
            if column and (column, row) not in walls:
                owners[row].append(owners[row][-1])
            elif row and (row, column) not in floors:
                owners[row].append(owners[row - 1][column])
            else:
                owners[row].append((row, column))
    return owners


def _drawn(rules: list[Rule], edges: list[float], crossing: list[float]) -> set[_Place]:
    """Returns each edge that has a rule, with the row or column along which it has it."""
    middles = [(low + high) / 2 for low, high in pairwise(crossing)]
    return {
        (bisect_right(edges, rule.at) - 1, along)
        for rule in rules
        for along in range(bisect_left(middles, rule.low), bisect_right(middles, rule.high))
    }


def _lines(row: list[Cell]) -> Table:
    """Many tables rule their columns and not their rows. Then several rows stand between two rules."""
    stacks = [rows_of(cell) for cell in row if len(cell) > 1]
    stacks = [stack for stack in stacks if len(stack) > 1]
    if len(stacks) < 2:
        return [row]
    has_numbers = any(all(is_number("".join(run.text for run in line)) for line in stack) for stack in stacks)
    is_list = min(map(len, stacks)) > 2 and not any(line[0].text[0].islower() for line in stacks[0])
    if not has_numbers and not (is_list and len(set(map(len, stacks))) == 1):
        return [row]
    columns: dict[Run, list[int]] = {}
    for column, cell in enumerate(row):
        for run in cell:
            columns.setdefault(run, []).append(column)
    return [
        [[run for run in line if column in columns[run]] for column in range(len(row))]
        for line in rows_of(list(columns))
    ]
