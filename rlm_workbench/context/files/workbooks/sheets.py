"""What the reader of any format finds in a workbook's sheets, and the text that is made of it."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import compress, count
from typing import NamedTuple

from rlm_workbench.context import marks
from rlm_workbench.context.files import limits
from rlm_workbench.context.files.blocks import margin_lines
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.workbooks.styles import FAINT, one_line
from rlm_workbench.context.structure.tables import HEADER_WITHIN, header_index
from rlm_workbench.errors import Error

MAX_ROWS, MAX_COLUMNS = 1 << 24, 1 << 14  # the most that any spreadsheet program has

NOT_COMPUTED = "formulas with no saved result (open the file in a spreadsheet program and save it)"
NOT_APPLIED = "conditional formats that strike out or hide cells, which were not applied"
CONTROLS = "drop-down lists, other controls or embedded objects, which were not read"

_LONGEST_LABEL = 100  # characters; a longer merged text is a note, and is not repeated along its row
_PLACE_COST = 16  # what it counts against the limit to fill a merged place, even with nothing
_CELL_NAME = re.compile(r"\$?([A-Z]{1,3})?\$?(\d{1,9})?")

type Place = tuple[int, int]  # a row and a column, from 0


class Area(NamedTuple):
    """A block of cells, with both ends included."""

    top: int
    bottom: int
    left: int
    right: int


class Book:
    def __init__(self, file_size: int) -> None:
        self.sheets: list[Sheet] = []
        self.figures = Figures()
        self._limit = limits.Allowance(file_size).left
        self._size = 0

    def add_sheet(self, title: str, is_hidden: bool) -> Sheet:
        self.sheets.append(Sheet(self, one_line(title), is_hidden))
        return self.sheets[-1]

    def grow(self, size: int) -> None:
        """Counts text as it is made: repeats, merges and far cells let a small file stand for any amount."""
        self._size += size
        if self._size > self._limit:
            raise Error(
                f"its sheets come to more than the limit of {limits.amount(self._limit)} of text for a file of its "
                "size; export the part that is in use"
            )

    def unread(self) -> str:
        sheets_by_cause = defaultdict(list)
        for number, sheet in enumerate(self.sheets, 1):
            for cause in sorted(sheet.unread):
                sheets_by_cause[cause].append(f"sheet{number}")
        return "; ".join(
            f"{', '.join(names[:5])}{' and others' if names[5:] else ''}: {cause}"
            for cause, names in sheets_by_cause.items()
        )


class Sheet:
    """A reader fills it in, in any order."""

    def __init__(self, book: Book, title: str, is_hidden: bool) -> None:
        self.book, self.title, self.is_hidden = book, title, is_hidden
        self.hidden_rows: list[range] = []
        self.hidden_columns: set[int] = set()
        self.merges: list[Area] = []
        self.backdrops: list[Area] = []  # where a table or a rule may colour cells, so that white text can be seen
        self.unread: set[str] = set()
        self._lines: list[str] = []
        self._notes: dict[Place, list[str]] = defaultdict(list)
        self._objects: list[tuple[Place, str]] = []
        self._margins: dict[str, None] = {}

    @property
    def has_text(self) -> bool:
        return bool(self._objects or self._margins or any(self._lines))

    def put_row(self, row: int, cells: Sequence[str], repeats: int = 1) -> None:
        """Sets a row's cells, each of which is one line without tabs."""
        if not cells:
            return
        self.book.grow((sum(map(len, cells)) + len(cells)) * repeats)
        line, lines = "\t".join(cells).rstrip("\t"), self._lines
        if row == len(lines) and repeats == 1:
            lines.append(line)
        elif 0 <= row < len(lines):  # some programs write a row in several pieces
            self._change(row, {column: cell for column, cell in enumerate(cells) if cell})
        else:
            self._reach(row + repeats - 1)
            lines[row:] = [line] * repeats

    def hide_columns(self, first: int, last: int) -> None:
        columns = range(max(first, 0), min(last + 1, MAX_COLUMNS))
        self.book.grow(len(columns))
        self.hidden_columns.update(columns)

    def _add_note(self, place: Place, text: str) -> None:
        """Adds text after what a cell shows."""
        if text.strip():
            self._notes[place].append(one_line(text))

    def add_comment(self, place: Place, text: str, author: str) -> None:
        # Excel starts a comment with its author's name.
        self._add_note(place, marks.comment(text.removeprefix(f"{author}:") if author else text, author))

    def add_check_box(self, place: Place | None, is_ticked: bool, label: str, is_hidden: bool = False) -> None:
        text = " ".join([marks.TICKED if is_ticked else marks.UNTICKED, *label.split()])
        if place:
            self._add_note(place, marks.hidden(text) if is_hidden else text)
        else:
            self.add_object("Check box", None, [text], is_hidden)

    def add_object(self, kind: str, place: Place | None, lines: Iterable[str], is_hidden: bool = False) -> None:
        """Adds what floats over the cells. It goes below the rows, so that each of those keeps its line."""
        if text := "\n".join(line for line in lines if line.strip()):
            where = f" at {column_name(place[1])}{place[0] + 1}" if place else ""
            gap = " " if kind in ("Text box", "Check box", "Control") else "\n"
            text = f"{kind}{where}:{gap}{text}"
            self._objects.append((place or (MAX_ROWS, 0), marks.hidden(text) if is_hidden else text))

    def add_margin(self, kind: str, text: str) -> None:
        """Adds a header or a footer of the printed page."""
        self._margins |= dict.fromkeys(margin_lines(kind.capitalize(), [text]).splitlines())

    def header_row(self) -> int | None:
        """Call it before `finish`, since a merged title then becomes as full as a header."""
        opening = [line.split("\t") for line in self._lines[:HEADER_WITHIN]]
        width = max(map(len, opening), default=0)
        return header_index([cells + [""] * (width - len(cells)) for cells in opening])

    def finish(self) -> str:
        """Applies all that was found to the rows, and returns the sheet's text. Call it once."""
        self._mark_faint()
        self._fill_merges()
        for (row, column), notes in self._notes.items():
            self._reach(row)
            self._change(row, {column: " ".join([*filter(None, [self._cell((row, column))]), *notes])})
        self._mark_hidden()
        below = [text for _, text in sorted(self._objects, key=lambda found: found[0])]
        below += self._margins
        body = "\n".join([*self._lines, *([""] if below and self._lines else []), *below])
        title = self.title
        if self.is_hidden:
            title, body = marks.hidden(title), marks.hidden(body)
        return f"# {title}\n{body}"

    def _filled_rows(self) -> Iterator[int]:
        return compress(count(), self._lines)

    def _reach(self, row: int) -> None:
        if not 0 <= row < MAX_ROWS:
            raise ValueError(f"a cell in row {row + 1:,}")
        missing = max(row + 1 - len(self._lines), 0)
        self.book.grow(missing * 2)
        self._lines += [""] * missing

    def _cell(self, place: Place) -> str:
        row, column = place
        cells = self._lines[row].split("\t", column + 1) if 0 <= row < len(self._lines) else []
        return cells[column] if 0 <= column < len(cells) else ""

    def _change(self, row: int, changes: dict[int, str]) -> None:
        cells = self._lines[row].split("\t")
        for column, text in changes.items():
            put_cell(cells, column, text)
        self.book.grow(len(cells))
        self._lines[row] = "\t".join(cells).rstrip("\t")

    def _mark_faint(self) -> None:
        for row in [row for row in self._filled_rows() if FAINT in self._lines[row]]:
            self.book.grow(len(self.backdrops))
            behind = [area for area in self.backdrops if area.top <= row <= area.bottom]
            cells = self._lines[row].split("\t")
            for column, cell in enumerate(cells):
                if FAINT in cell:
                    pieces = cell.split(FAINT)
                    if not any(area.left <= column <= area.right for area in behind):
                        pieces[1::2] = map(marks.hidden, pieces[1::2])
                    cells[column] = "".join(pieces)
            self._lines[row] = "\t".join(cells)

    def _fill_merges(self) -> None:
        """Repeats each merged cell's text, but not in empty rows or past the last column in use."""
        if not self.merges:
            return
        rows = list(self._filled_rows())
        width = max((self._lines[row].count("\t") + 1 for row in rows), default=0)
        by_row: dict[int, list[Area]] = defaultdict(list)
        for area in sorted(set(self.merges)):
            covered = rows[bisect_left(rows, area.top) : bisect_left(rows, area.bottom + 1)]
            self.book.grow(len(covered) * _PLACE_COST)
            for row in covered:
                by_row[row].append(area)
        texts: dict[Area, str] = {}
        for row in sorted(by_row):
            cells = self._lines[row].split("\t")
            for area in by_row[row]:
                if row == area.top and 0 <= area.left < len(cells):
                    texts[area] = cells[area.left]
                text, columns = texts.get(area, ""), range(max(area.left, 0), min(area.right + 1, width))
                for column in columns:
                    shown = text if column == area.left or len(text) <= _LONGEST_LABEL else ""
                    beneath = cells[column] if column < len(cells) else ""
                    if beneath not in ("", text):
                        shown = f"{shown} {marks.hidden(beneath)}".lstrip()
                    self.book.grow(len(shown) + _PLACE_COST)
                    put_cell(cells, column, shown)
            self._lines[row] = "\t".join(cells).rstrip("\t")

    def _mark_hidden(self) -> None:
        """A hidden row gets one mark, and each cell of a hidden column its own."""
        if self.is_hidden:
            return
        lines, hidden = self._lines, cache(marks.hidden)
        in_hidden_rows = bytearray(len(lines))
        for rows in self.hidden_rows:
            lines[rows.start : rows.stop] = map(hidden, lines[rows.start : rows.stop])
            in_hidden_rows[rows.start : rows.stop] = b"\1" * len(lines[rows.start : rows.stop])
        columns = sorted(self.hidden_columns)
        for row in self._filled_rows() if columns else ():
            if not in_hidden_rows[row] and lines[row].count("\t") >= columns[0]:
                cells = lines[row].split("\t")
                for column in columns[: bisect_left(columns, len(cells))]:
                    cells[column] = hidden(cells[column])
                lines[row] = "\t".join(cells)


def put_cell(cells: list[str], column: int, text: str) -> None:
    if not 0 <= column < MAX_COLUMNS:
        raise ValueError(f"a cell in column {column + 1:,}")
    if column < len(cells):
        cells[column] = text
    elif text:
        cells += [""] * (column - len(cells))
        cells.append(text)


def column_name(column: int) -> str:
    return (column_name(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


@cache
def column_number(letters: str) -> int:
    """Returns 0 for A, and 26 for AA."""
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def areas_named(names: str) -> Iterator[Area]:
    """Yields the blocks in a list such as "A1:C4 F7 H:H"."""
    for name in names.upper().split():
        start, _, end = name.partition(":")
        first, last = _CELL_NAME.fullmatch(start), _CELL_NAME.fullmatch(end or start)
        if first and last:
            top, bottom = sorted((int(first[2] or 1), int(last[2] or MAX_ROWS)))
            left, right = sorted((column_number(first[1] or "A"), column_number(last[1] or "XFD")))
            yield Area(top - 1, bottom - 1, left, right)
