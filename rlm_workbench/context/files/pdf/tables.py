"""Tables that are known only by how their cells line up, and the writing of any table.

Such a table is rewritten only if it has an empty cell. Without one, its rows read rightly as they are, and much that
lines up is no table.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from rlm_workbench.context.files.layout import table_row
from rlm_workbench.context.files.pdf.direction import RIGHT_TO_LEFT, is_right_to_left
from rlm_workbench.context.files.pdf.geometry import around
from rlm_workbench.context.files.pdf.runs import GAP, Run, made_up
from rlm_workbench.context.files.pdf.writing import write_cell

type Cell = list[Run]
type Table = list[list[Cell]]

_NUMBER = re.compile(r"[-−–—+($€£¥ ]*\d[\d,. ]*[%)]*|[-–—]")
_CURRENCIES = ("$", "€", "£", "¥")
_NOT_A_TABLE = re.compile(r"(?:\. ?){5}|_{5}|[{};]$|^(?:/\*|//|##? |[•●▪◦]$)")  # contents, forms, code and lists
_ROW_PITCH = 3.2  # sizes of the type, at the most


class Phrase(NamedTuple):
    """Runs that stand together in a row, apart from the rest of it."""

    left: float
    right: float
    runs: list[Run]

    @property
    def text(self) -> str:
        return "".join([run.before + run.text for run in self.runs]).strip()


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def phrases_of(row: list[Run]) -> list[Phrase]:
    phrases: list[Phrase] = []
    for run in row:
        if phrases and (run.left - phrases[-1].right < GAP * run.size or phrases[-1].runs[-1].text in _CURRENCIES):
            left, right, runs = phrases.pop()
            runs.append(run)
            phrases.append(Phrase(left, max(right, run.right), runs))
        else:
            phrases.append(Phrase(run.left, run.right, [run]))
    return phrases


def put_tables(runs: list[Run], tables: list[Table]) -> list[Run]:
    """Returns the runs with a block in the place of each table's."""
    previous = {run: before for before, run in pairwise(runs)}
    blocks: dict[Run, Run] = {}
    for table in tables:
        members = [run for row in table for cell in row for run in cell]
        for row in table:
            for cell in row:
                for before, run in pairwise(cell):
                    if previous.get(run) is not before and not run.before:
                        run.before = " "
        whole = "".join(run.text for run in members)
        step = -1 if RIGHT_TO_LEFT.search(whole) and is_right_to_left(whole) else 1
        text = "\n".join(table_row(map(write_cell, row[::step])) for row in table)
        blocks |= dict.fromkeys(members, made_up(text, around(run.rect for run in members), is_block=True))
    return list(dict.fromkeys(blocks.get(run, run) for run in runs))


def aligned_tables(rows: list[list[Phrase]]) -> Iterator[Table]:
    for block in map(_without_running_head, _blocks(rows)):
        widths = set(map(len, block))
        if len(block) < 3 or max(widths) < 3 or (len(widths) == 1 and _are_stacked(block)):
            continue
        table = _join_wrapped(_cells(block, _columns(block)))
        if _has_gaps(table) and _is_table(block, table):
            yield table


def _are_stacked(block: list[list[Phrase]]) -> bool:
    """Returns whether each phrase is under the one of the same rank in the first row, so that no cell is empty."""
    return all(
        head.left < phrase.right and phrase.left < head.right
        for row in block
        for head, phrase in zip(block[0], row, strict=True)
    )


def _blocks(rows: list[list[Phrase]]) -> Iterator[list[list[Phrase]]]:
    """Yields rows that follow each other closely, from one of several phrases to the last such."""
    block: list[list[Phrase]] = []
    lone: list[list[Phrase]] = []  # rows of one phrase, which belong to the table only if it goes on
    for row in rows:
        if block:
            run, above = row[0].runs[0], (lone or block)[-1][0].runs[0]
            is_wide = (
                len(row) == 1
                and sum(row[0].left < other.right and other.left < row[0].right for other in block[-1]) > 1
            )
            if run.base - above.base > _ROW_PITCH * run.size or is_wide or len(lone) > 8:
                yield block
                block, lone = [], []
        if len(row) > 1:
            block += [*lone, row]
            lone = []
        elif block:
            lone.append(row)
    yield block


def _pitches(block: list[list[Phrase]]) -> list[float]:
    """Returns how far each row is from the next, in sizes of the type."""
    firsts = [row[0].runs[0] for row in block]
    return [(below.base - above.base) / below.size for above, below in pairwise(firsts)]


def _without_running_head(block: list[list[Phrase]]) -> list[list[Phrase]]:
    if len(block) > 3 and len(block[0]) < len(block[1]):
        first, *others = _pitches(block)
        if first > 1.7 * median(others):
            return block[1:]
    return block


def _columns(block: list[list[Phrase]]) -> list[tuple[float, float]]:
    """Returns the edges of the columns. A phrase that spans two of those of the fuller rows does not join them."""
    columns: list[tuple[float, float]] = []
    for row in sorted(block, key=len, reverse=True):
        for left, right, _ in row:
            first, last = _overlapped(columns, left, right)
            if first == last:
                columns.insert(first, (left, right))
            elif last == first + 1:
                columns[first] = (min(left, columns[first][0]), max(right, columns[first][1]))
    return columns


def _overlapped(columns: list[tuple[float, float]], left: float, right: float) -> tuple[int, int]:
    first = bisect_right(columns, left, key=lambda column: column[1])
    return first, max(first, bisect_left(columns, right, key=lambda column: column[0]))


def _cells(block: list[list[Phrase]], columns: list[tuple[float, float]]) -> Table:
    table: Table = []
    for row in block:
        table.append([[] for _ in columns])
        for left, right, runs in row:
            first, last = _overlapped(columns, left, right)
            for cell in table[-1][min(first, len(columns) - 1) : max(last, first + 1)]:
                cell += runs
    return table


def _join_wrapped(table: Table) -> Table:
    """Joins a line to the cells above if it is stored straight after them, or goes on with their sentences."""
    firsts = [row[0] for row in table if row[0]]
    is_by_columns = all(_is_stored_next(above, cell) for above, cell in pairwise(firsts))
    joined = table[:1]
    for row in table[1:]:
        pairs = [(above, cell) for above, cell in zip(joined[-1], row, strict=True) if cell]
        is_close = all(above and cell[0].base - above[-1].base < 1.45 * cell[0].size for above, cell in pairs)
        has_words = not all(is_number(cell[0].text) for _, cell in pairs)
        is_next = is_close and not is_by_columns and all(_is_stored_next(above, cell) for above, cell in pairs)
        goes_on = is_close and not row[0] and all(cell[0].text[0].islower() for _, cell in pairs)
        if has_words and (is_next or goes_on):
            for above, cell in pairs:
                above += cell
        else:
            joined.append(row)
    return joined


def _is_stored_next(above: Cell, cell: Cell) -> bool:
    return 0 <= cell[0].start - above[-1].end <= 4  # room for a line break


def _has_gaps(table: Table) -> bool:
    """Returns whether some row has an empty cell before a filled one, which would otherwise seem to move left."""
    return any(not before and cell for row in table[1:] if row[0] for before, cell in pairwise(row))


def _is_table(block: list[list[Phrase]], table: Table) -> bool:
    texts = [phrase.text for row in block for phrase in row]
    if len(table) < 3 or any(map(_NOT_A_TABLE.search, texts)):
        return False
    if sum(len(text) > 40 for text in texts) > 0.25 * len(texts):
        return False
    if sum(len(text) == 1 and RIGHT_TO_LEFT.match(text) is None and text > "\u2e80" for text in texts) > len(texts) / 2:
        return False  # lines that run down the page
    spanning = sum(any(cell and cell[0] in after for cell, after in pairwise(row)) for row in table[2:])
    if spanning > 0.2 * len(table):
        return False
    has_heads = all(any(row[column] for row in table[:2]) for column in range(1, len(table[0])))
    shared = sum(sum(map(bool, column)) > 1 for column in zip(*table, strict=True))
    if not has_heads or min(_pitches(block)) < 0.85 or shared < max(3, 0.7 * len(table[0])):
        return False
    return all(_lines_up([cell for cell in column if cell]) for column in zip(*table, strict=True))


def _lines_up(column: list[Cell]) -> bool:
    """The cells of a column share an edge or a middle, as the words of loosely set lines do not."""
    rects = [around(run.rect for run in cell) for cell in column]
    if len(column) < 2 or all(is_number(cell[-1].text) for cell in column[-2:]):
        return True
    for edges in zip(*((rect.left, rect.centre[0], rect.right) for rect in rects), strict=True):
        middle = sorted(edges)[len(edges) // 2]
        if sum(abs(edge - middle) < 1.5 for edge in edges) >= max(2, 0.6 * len(edges)):
            return True
    return False
