"""Tables as rows of cells, without the cells that only make room. A table that only lays out a page is prose."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

lazy from turbohtml import Element, Node

from rlm_workbench.context.files.layout import table_row

_NUMERAL = r"(?:\d{1,3}(?:\.\d{1,3})*|[a-zA-Z]|[ivxIVX]{1,6})"
LIST_MARKER = re.compile(rf"[•·●○◦▪■§➢*†‡]|\(?{_NUMERAL}\)|(?i:item )?\d{{0,2}}{_NUMERAL}\.|\^\{{[^{{}}]{{1,6}}\}}")

_BEFORE_NUMBER = re.compile(r"[A-Z]{0,3}[$€£¥₹₩] ?\(?|\(")
_AFTER_NUMBER = re.compile(r"(?:\)|%|\^\{[^{}]{1,12}\}| )+")
_NUMBER = re.compile(r"(?:[A-Z]{0,3}[$€£¥₹₩])?[-−–—(+ ]*(?:\.?\d|[-–—]$)")
_BLOCK_SIGN = re.compile(r"^(?:#{1,6} |---$)", re.MULTILINE)
_CODE_BLOCK = re.compile(r"^ *```.*\n((?s:.*?))(?:\n *```+$|\Z)", re.MULTILINE)
_BULLET = re.compile(r"^ *- ", re.MULTILINE)
_HEADING = re.compile(r"^#{1,6} ", re.MULTILINE)
_RULE_ROW = re.compile(r"^\|(?: --- \|)+$", re.MULTILINE)
_ROW = re.compile(r"^\| (.*) \|$", re.MULTILINE)
_BLANK = " \n\xa0\u200b\u2002\u2003\u2009\ufeff"
_MOST_COLUMNS = 1_000  # that one cell covers, as in a browser
_SENTENCE = 80  # characters
_PASSAGE = 600
_SMALL_GRID = 20_000  # characters, which any table may grow to
_MOST_GROWTH = 30  # times, by repeating its merged cells and filling its gaps


@dataclass(slots=True)
class _Cell:
    text: str
    columns: int
    rows: int
    is_header: bool
    start: int = 0  # its first column

    @property
    def end(self) -> int:
        return self.start + self.columns


type _Row = list[_Cell]


class Tables:
    """Its `converters` are for turbohtml, which hands each an element and the text of what that holds."""

    def __init__(self, finish: Callable[[str], str]) -> None:
        self._finish = finish  # gives a cell's rendered text its marks and labels
        self._cells: dict[Node | None, _Row] = defaultdict(list)  # by row

    def converters(self) -> dict[str, Callable[[Element, str], str]]:
        return {"td": self._cell, "th": self._cell, "tr": lambda _, text: text, "table": self._table}

    def _cell(self, cell: Element, text: str) -> str:
        if text := text.strip(_BLANK):
            text = self._finish(text).strip(_BLANK)
        columns, rows = cell.attr("colspan"), cell.attr("rowspan")
        self._cells[cell.parent].append(
            _Cell(
                text,
                min(_span(columns) or 1, _MOST_COLUMNS) if columns else 1,
                _span(rows) if rows else 1,
                cell.tag == "th",
            )
        )
        return ""

    def _table(self, table: Element, caption: str) -> str:
        groups = [[self._cells.pop(row, []) for row in group] for group in _row_groups(table)]
        size = sum(len(cell.text) + 3 for group in groups for row in group for cell in row)
        allowance = max(_SMALL_GRID, _MOST_GROWTH * size)
        rows = [row for group in groups for row in _place(group)]
        is_merged = any(cell.columns > 1 or cell.rows > 1 for row in rows for cell in row)
        rows = [filled for row in rows if (filled := [cell for cell in row if cell.text]) or is_merged]
        body = _prose(rows) if _is_layout(table, rows) else _grid(rows, is_merged, allowance)
        return "\n\n".join(filter(None, [caption.strip(_BLANK), body]))


@lru_cache(maxsize=256)
def _span(text: str) -> int:
    found = re.match(r"\s*(\d{1,9})", text)
    return int(found[1]) if found else 1


def _row_groups(table: Element) -> list[list[Element]]:
    """The header is shown first and the footer last, wherever they are written."""
    children = [child for child in table.children if isinstance(child, Element)]
    groups = [group for tag in ("thead", "tbody", "tfoot") for group in children if group.tag == tag] or [table]
    return [[row for row in group.children if isinstance(row, Element) and row.tag == "tr"] for group in groups]


def _place(rows: list[_Row]) -> list[_Row]:
    """Finds each cell's first column, beside those that reach down from the rows above."""
    above: list[tuple[int, int, int]] = []  # a cell's first column, the one after its last, and its last row
    for index, row in enumerate(rows):
        above = sorted(span for span in above if span[2] >= index)[:_MOST_COLUMNS]
        taken, column = above[::-1], 0
        for cell in row:
            while taken and taken[-1][0] <= column:
                column = max(column, taken.pop()[1])
            cell.start = column
            column += cell.columns
            if cell.rows != 1:
                cell.rows = min(cell.rows or len(rows), len(rows) - index)
                above.append((cell.start, column, index + cell.rows - 1))
    return rows


def _is_layout(table: Element, rows: list[_Row]) -> bool:
    cells = [cell for row in rows for cell in row]
    if any(cell.is_header for cell in cells) and table.attr("role") != "presentation":
        return False
    if all(len(row) < 2 for row in rows) and len({cell.start for cell in cells}) < 2:
        return True
    if all(len(row) == 2 and LIST_MARKER.fullmatch(row[0].text) for row in rows if row):
        return True
    has_records = sum(len(row) > 1 for row in rows) > 1
    passages = [cell.text for cell in cells if "\n" in cell.text]
    if has_records:
        return any(_HEADING.search(text) or (len(text) > _PASSAGE and _ROW.search(text)) for text in passages)
    has_heading = any(_HEADING.search(cell.text) for cell in cells)
    return has_heading or any(len(text) > _PASSAGE for text in passages) or table.select_one("table") is not None


def _prose(rows: list[_Row]) -> str:
    paragraphs = []
    for row in rows:
        texts = [cell.text for cell in row]
        if len(texts) == 2 and LIST_MARKER.fullmatch(texts[0]):
            paragraphs.append(" ".join(texts))
        elif len(texts) > 1 and all(len(text) < _SENTENCE and not re.search("[\n#]", text) for text in texts):
            paragraphs.append(table_row(texts))
        else:
            paragraphs += texts
    return "\n\n".join(paragraphs)


def _grid(rows: list[_Row], is_merged: bool, allowance: int) -> str:
    for row in rows:
        for cell in row:
            cell.text = _on_one_line(cell.text)
    _join_signs(rows)
    columns = _needed_columns(rows)
    places = [
        [(bisect_left(columns, cell.start), bisect_left(columns, cell.end), cell) for cell in row] for row in rows
    ]
    repeated = sum((end - start) * cell.rows * len(cell.text) for row in places for start, end, cell in row)
    if repeated + len(columns) * len(rows) > allowance:
        return "\n".join(table_row(cell.text for cell in row) for row in rows if row)
    grid = [[""] * len(columns) for _ in rows]
    for index, placed in enumerate(places):
        for start, end, cell in placed:
            is_note = end - start == len(columns) and len(cell.text) > _SENTENCE  # it belongs to no one column
            width = 1 if is_note else end - start
            for line in grid[index : index + cell.rows]:
                line[start : start + width] = [cell.text] * width
    lines = [table_row(line) for line, row in zip(grid, rows, strict=True) if row]
    lines.insert(_header_depth(rows, columns[0]) if is_merged else 1, table_row(["---"] * len(columns)))
    return "\n".join(lines)


def _on_one_line(text: str) -> str:
    """A table within the cell has commas between its cells, and semicolons between its rows."""
    if "\n" not in text and not text.startswith(("#", "| ")):
        return text
    text = _CODE_BLOCK.sub(lambda code: f"`{' '.join(code[1].split())}`", text)
    text, rows = _ROW.subn(lambda row: ", ".join(row[1].split(" | ")) + ";", _RULE_ROW.sub("", text))
    text = _BLOCK_SIGN.sub("", text.removesuffix(";") if rows else text)
    return " ".join(_BULLET.sub("* ", text).split())  # a dash before a number would read as a minus


def _join_signs(rows: list[_Row]) -> None:
    """Accounts give `$`, `)` and `%` cells of their own, to line up the digits. Each joins its number."""
    headed: dict[int, bool] = {}  # whether a column has a heading of its own, as one of currencies or units has
    for row in rows:
        kept: _Row = []
        for cell in row:
            is_sign = bool(_BEFORE_NUMBER.fullmatch(cell.text) or _AFTER_NUMBER.fullmatch(cell.text))
            if cell.columns == 1 and cell.start not in headed:
                headed[cell.start] = not is_sign or row is rows[0]
            last = kept[-1] if kept else None
            if last and is_sign and _AFTER_NUMBER.fullmatch(cell.text) and _NUMBER.match(last.text):
                if cell.text.startswith(")") or not headed.get(cell.start):
                    last.text += cell.text
                    continue
            elif (
                last and not headed.get(last.start) and _BEFORE_NUMBER.fullmatch(last.text) and _NUMBER.match(cell.text)
            ):
                cell.text = kept.pop().text + cell.text
            kept.append(cell)
        row[:] = kept


def _needed_columns(rows: list[_Row]) -> list[int]:
    """The fewest columns in which every cell has a place. The others only make room."""
    columns: list[int] = []
    for end, start in sorted({(cell.end, cell.start) for row in rows for cell in row}):
        if not columns or columns[-1] < start:
            columns.append(end - 1)
    return columns


def _header_depth(rows: list[_Row], first_column: int) -> int:
    """How many rows head the table: those of header cells, and those with nothing in the column of labels."""
    for depth, row in enumerate(filter(None, rows)):
        if row[0].start <= first_column and not all(cell.is_header for cell in row):
            return max(depth, 1)
    return 1
