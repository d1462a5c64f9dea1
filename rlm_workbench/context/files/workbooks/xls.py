"""Excel's workbooks from 1993 to 2003: xls. See [MS-XLS]."""

import codecs
import io
import struct
from collections import defaultdict
from functools import cache

lazy import olefile

from rlm_workbench.context.files.workbooks.binary import binary_font, error_name, number_at, packed_number, with_fonts
from rlm_workbench.context.files.workbooks.sheets import NOT_COMPUTED, Area, Book, Sheet, put_cell
from rlm_workbench.context.files.workbooks.styles import (
    BLACK,
    WHITE,
    Font,
    Palette,
    Style,
    Text,
    format_code,
    margin_text,
    plain_text,
)
from rlm_workbench.context.files.workbooks.xls_objects import OBJECT_RECORDS, picture_files, read_objects
from rlm_workbench.context.files.workbooks.xls_records import BEGIN, Reader, Record, records
from rlm_workbench.errors import Error

_DATE_1904, _PASSWORD, _FONT, _CODE_PAGE, _SAVED_BY, _SHEET, _PALETTE = 0x22, 0x2F, 0x31, 0x42, 0x5C, 0x85, 0x92
_STYLE, _PICTURES, _SHARED_TEXTS, _FORMAT = 0xE0, 0xEB, 0xFC, 0x41E
_HEADER, _FOOTER, _COLUMNS, _MERGES, _RULES, _ROW = 0x14, 0x15, 0x7D, 0xE5, 0x1B0, 0x208
_FORMULA, _PACKED_RUN, _RICH_TEXT, _SHARED, _DOUBLE, _TEXT = 0x06, 0xBD, 0xD6, 0xFD, 0x203, 0x204
_TRUTH_OR_ERROR, _FORMULA_TEXT, _PACKED = 0x205, 0x207, 0x27E
_WORKSHEET, _CHART_SHEET, _EXCEL_97 = 0, 2, 0x600
_WIDEST = 1024  # columns; the format has 256, and a few programs write more

_WITH_INTEGER, _WITH_DOUBLE = struct.Struct("<3Hi").unpack_from, struct.Struct("<3Hd").unpack_from


def read_xls(book: Book, data: bytes) -> None:
    stream = _workbook_stream(data)
    workbook = _Workbook(stream)
    starts = set()
    for _, body, _ in workbook.found[_SHEET]:
        sheet, start = book.add_sheet(workbook.string(body, 6, 1), is_hidden=bool(body[4] & 3)), number_at(body, 0, 4)
        if start in starts:
            raise ValueError("two sheets are in one place")
        starts.add(start)
        if body[5] == _CHART_SHEET:
            sheet.add_object("Chart", None, [book.figures.add(None)])
        elif body[5] < _CHART_SHEET:
            workbook.read_sheet(sheet, start)


def _workbook_stream(data: bytes) -> bytes:
    if number_at(data, 0) == BEGIN:  # some programs leave out the container
        return data
    if data[:3] in (b"\x09\x00\x04", b"\x09\x02\x06", b"\x09\x04\x06"):
        raise Error("saved by Excel 4 or earlier; save it again as xlsx")
    with olefile.OleFileIO(io.BytesIO(data)) as container:
        for name in filter(container.exists, ("Workbook", "Book")):
            return container.openstream(name).read()
    raise ValueError("it holds no workbook")


class _Workbook:
    """What the sheets share."""

    def __init__(self, stream: bytes) -> None:
        self._stream = stream
        self.found: dict[int, list[Record]] = defaultdict(list)
        for record in records(stream, 0):
            if record[0] == _PASSWORD:
                raise Error("encrypted; save a copy without the password")
            self.found[record[0]].append(record)
        is_old = number_at(stream, 4) < _EXCEL_97
        self._encoding = _encoding(number_at(self._first(_CODE_PAGE), 0)) if is_old else ""
        colours = self._first(_PALETTE)
        own = [colours[at : at + 3].hex().upper() for at in range(2, len(colours), 4)]
        self._palette = Palette(indexed=[BLACK, WHITE, *map(str, range(2, 8)), *own[:56]])
        self._fonts = [
            binary_font(self.string(body, 14, 1), body[2], body[8], self._colour(number_at(body, 4)))
            for _, body, _ in self.found[_FONT]
        ]
        self._fonts.insert(4, Font())  # no font has this number
        self._codes = {number_at(body, 0): self.string(body, 2, 2 - is_old) for _, body, _ in self.found[_FORMAT]}
        self._strings: list[Text] = []
        for _, body, more in self.found[_SHARED_TEXTS]:
            reader = Reader(body, more, 8)
            while reader.has_more:
                self._strings.append(reader.text(2, self._fonts))
        self._pictures = picture_files(b"".join(b"".join([body, *more]) for _, body, more in self.found[_PICTURES]))
        self._style = cache(self._new_style)

    def string(self, body: bytes, at: int, length_size: int) -> str:
        return plain_text(Reader(body, (), at, self._encoding).text(length_size))

    def read_sheet(self, sheet: Sheet, start: int) -> None:
        rows: dict[int, list[str]] = defaultdict(list)
        objects: list[Record] = []
        style, strings = self._style, self._strings
        row = column = number = 0
        for kind, body, more in records(self._stream, start):
            if kind == _SHARED:
                row, column, number, value = _WITH_INTEGER(body)
                text = style(number).text(strings[value])
            elif kind == _PACKED:
                row, column, number, value = _WITH_INTEGER(body)
                text = style(number).number(packed_number(value))
            elif kind == _ROW:
                if body[12] & 0x20:
                    sheet.hidden_rows.append(range(number_at(body, 0), number_at(body, 0) + 1))
                continue
            elif kind == _DOUBLE or (kind == _FORMULA and body[12:14] != b"\xff\xff"):
                row, column, number, value = _WITH_DOUBLE(body)
                text = style(number).number(value)
            elif kind == _PACKED_RUN:
                row, column = struct.unpack_from("<2H", body)
                texts = [style(n).number(packed_number(value)) for n, value in struct.iter_unpack("<Hi", body[4:-2])]
                rows[row] += [""] * (min(column, _WIDEST) - len(rows[row]))
                rows[row][column : column + len(texts)] = texts
                continue
            elif kind in (_FORMULA, _TEXT, _RICH_TEXT, _TRUTH_OR_ERROR):
                row, column, number = struct.unpack_from("<3H", body)
                text = self._other_cell(sheet, (kind, body, more), style(number))
            elif kind == _FORMULA_TEXT:  # the result of the formula before it
                text = style(number).text(Reader(body, more, 0, self._encoding).text())
            else:
                if kind in OBJECT_RECORDS:
                    objects.append((kind, body, more))
                else:
                    self._read_setting(sheet, kind, body)
                continue
            cells = rows[row]
            if column == len(cells):
                cells.append(text)
            elif column < _WIDEST:
                put_cell(cells, column, text)
            else:
                raise ValueError(f"a cell in column {column + 1:,}")
        for row in sorted(rows):
            sheet.put_row(row, rows.pop(row))
        read_objects(sheet, objects, self._fonts, self._pictures, self._encoding)

    def _other_cell(self, sheet: Sheet, record: Record, style: Style) -> str:
        kind, body, more = record
        if kind == _TRUTH_OR_ERROR:
            return style.text(error_name(body[6])) if body[7] else style.truth(body[6] != 0)
        if kind == _FORMULA:
            if self._first(_SAVED_BY).startswith(b"None "):  # xlwt saves an empty text as every formula's result
                sheet.unread.add(NOT_COMPUTED)
                return style.text("=?")
            return {1: style.truth(body[8] != 0), 2: style.text(error_name(body[8]))}.get(body[6], "")
        reader = Reader(body, more, 6, self._encoding)
        text = reader.text()
        if kind == _RICH_TEXT:
            size, layout = (1, "2B") if self._encoding else (2, "<2H")
            changes = struct.iter_unpack(layout, reader.take(reader.number(size) * 2 * size))
            text = with_fonts(plain_text(text), changes, self._fonts)
        return style.text(text)

    def _read_setting(self, sheet: Sheet, kind: int, body: bytes) -> None:
        if kind == _COLUMNS and (body[8] & 1 or not number_at(body, 4)):
            sheet.hide_columns(number_at(body, 0), number_at(body, 2))
        elif kind == _MERGES:
            sheet.merges += [Area(*struct.unpack_from("<4H", body, at)) for at in range(2, len(body) - 7, 8)]
        elif kind == _RULES:
            sheet.backdrops.append(Area(*struct.unpack_from("<4H", body, 4)))
        elif kind in (_HEADER, _FOOTER):
            code = self.string(body, 0, 1 if self._encoding else 2)
            sheet.add_margin("header" if kind == _HEADER else "footer", margin_text(code))

    def _first(self, kind: int) -> bytes:
        return self.found[kind][0][1] if self.found[kind] else b""

    def _colour(self, index: int) -> str:
        return self._palette.colour("indexed", str(index))

    def _new_style(self, number: int) -> Style:
        if number >= len(self.found[_STYLE]):
            return Style()
        body = self.found[_STYLE][number][1]
        font = number_at(body, 0)
        pattern, colour = (body[10] & 0x3F, body[8]) if self._encoding else (body[17] >> 2, body[18])
        return Style(
            self._fonts[font] if font < len(self._fonts) else Font(),
            format_code(number_at(body, 2), self._codes),
            {0: WHITE, 1: self._colour(colour & 0x7F)}.get(pattern, ""),
            date1904=number_at(self._first(_DATE_1904), 0) == 1,
        )


def _encoding(code_page: int) -> str:
    try:
        return codecs.lookup({10000: "mac_roman", 32768: "mac_roman"}.get(code_page, f"cp{code_page}")).name
    except LookupError:
        return "cp1252"
