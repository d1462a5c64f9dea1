"""One small sheet written in each format of workbook, byte by byte where no library writes it."""

import io
import struct
import zipfile
from dataclasses import dataclass, field
from html import escape
from typing import NamedTuple

import openpyxl
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter

RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

# A font's name, whether it is struck, its script (1 above the line, 2 below), and whether it is white.
FONTS = {
    "plain": ("Arial", False, 0, False),
    "struck": ("Arial", True, 0, False),
    "raised": ("Arial", False, 1, False),
    "lowered": ("Arial", False, 2, False),
    "symbol": ("Symbol", False, 0, False),
    "white": ("Arial", False, 0, True),
}


class Cell(NamedTuple):
    value: object  # a text, a number, or a list of runs, each a text and the name of its font
    font: str = "plain"
    code: str = "General"
    shown: str | None = None  # what ods saves as its text
    is_on_blue: bool = False


@dataclass
class Sheet:
    """Rows and columns count from 0. A merge is its top, bottom, left and right."""

    cells: dict
    merges: list = field(default_factory=list)
    comments: dict = field(default_factory=dict)
    hidden_rows: list = field(default_factory=list)
    hidden_columns: list = field(default_factory=list)
    is_hidden: bool = False
    header: str = ""  # words, which a page number follows

    def __post_init__(self):
        self.cells = {at: cell if isinstance(cell, Cell) else Cell(cell) for at, cell in sorted(self.cells.items())}


def grid(*rows):
    return {(r, c): cell for r, row in enumerate(rows) for c, cell in enumerate(row) if cell is not None}


def zipped(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def relations(*targets):
    """Each target is a kind and a path. Their ids are r0, r1 and so on."""
    links = (
        f'<Relationship Id="r{n}" Type="{RELATION}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(targets)
    )
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{"".join(links)}</Relationships>'


def xlsx(sheet):
    book = openpyxl.Workbook()
    page = book.active
    page.title = "Plots"
    for (row, column), cell in sheet.cells.items():
        value = cell.value
        if isinstance(value, list):
            value = CellRichText([TextBlock(_xlsx_font(font, InlineFont, "rFont"), text) for text, font in value])
        made = page.cell(row + 1, column + 1, value)
        made.font, made.number_format = _xlsx_font(cell.font, Font, "name"), cell.code
        if cell.is_on_blue:
            made.fill = PatternFill("solid", "0000FF")
    for top, bottom, left, right in sheet.merges:
        page.merged_cells.ranges.add(
            openpyxl.worksheet.cell_range.CellRange(None, left + 1, top + 1, right + 1, bottom + 1)
        )
    for (row, column), text in sheet.comments.items():
        page.cell(row + 1, column + 1).comment = Comment(f"Ann:\n{text}", "Ann")
    for row in sheet.hidden_rows:
        page.row_dimensions[row + 1].hidden = True
    for column in sheet.hidden_columns:
        page.column_dimensions[get_column_letter(column + 1)].hidden = True
    page.oddHeader.left.text, page.oddHeader.right.text = sheet.header, "Page &P of &N"
    buffer = io.BytesIO()
    book.save(buffer)
    with zipfile.ZipFile(buffer) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    if sheet.is_hidden:
        parts["xl/workbook.xml"] = parts["xl/workbook.xml"].replace(b'state="visible"', b'state="hidden"')
    return zipped(parts)


def _xlsx_font(font, kind, name_key):
    name, is_struck, script, is_white = FONTS[font]
    shift, colour = [None, "superscript", "subscript"][script], "FFFFFF" if is_white else None
    return kind(**{name_key: name}, strike=is_struck, vertAlign=shift, color=colour)


def ods_file(table, styles="", header=""):
    """An ods file around the XML of a table's columns and rows."""
    names = {name: name for name in ("office", "table", "text", "style", "form")}
    names |= {"draw": "drawing", "number": "datastyle", "fo": "xsl-fo-compatible", "svg": "svg-compatible"}
    spaces = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in names.items())
    spaces += ' xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xlink="http://www.w3.org/1999/xlink"'
    content = f"""<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>
        <office:body><office:spreadsheet><table:table table:name="Plots" table:style-name="sheet">{table}</table:table>
        </office:spreadsheet></office:body></office:document-content>"""
    pages = f"""<office:document-styles {spaces}><office:master-styles><style:master-page style:name="page">
        <style:header><style:region-left><text:p>{header}</text:p></style:region-left><style:region-right>
        <text:p>Page <text:page-number>1</text:page-number></text:p></style:region-right></style:header>
        </style:master-page></office:master-styles></office:document-styles>"""
    return {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content, "styles.xml": pages}


def ods(sheet):
    styles = f"""<style:style style:name="sheet" style:family="table" style:master-page-name="page">
        <style:table-properties table:display="{str(not sheet.is_hidden).lower()}"/></style:style>"""
    for font in FONTS:
        styles += f'<style:style style:name="{font}" style:family="text">{_ods_font(font)}</style:style>'
    table = ""
    for column in range(max(sheet.hidden_columns, default=0) + 1):
        table += f'<table:table-column table:visibility="{_ods_visibility(column, sheet.hidden_columns)}"/>'
    next_row = 0
    for row in sorted({row for row, _ in sheet.cells}):
        if row > next_row:
            table += (
                f'<table:table-row table:number-rows-repeated="{row - next_row}"><table:table-cell/></table:table-row>'
            )
        table += f'<table:table-row table:visibility="{_ods_visibility(row, sheet.hidden_rows)}">'
        next_row, next_column = row + 1, 0
        for column in [column for in_row, column in sheet.cells if in_row == row]:
            if column > next_column:
                table += f'<table:table-cell table:number-columns-repeated="{column - next_column}"/>'
            next_column = column + 1
            styles += _ods_style(f"c{row}-{column}", sheet.cells[row, column])
            table += _ods_cell(sheet, row, column)
        table += "</table:table-row>"
    return zipped(ods_file(table, styles, sheet.header))


def _ods_visibility(index, hidden):
    return "collapse" if index in hidden else "visible"


def _ods_font(font):
    name, is_struck, script, is_white = FONTS[font]
    return f"""<style:text-properties fo:font-family="{name}" fo:color="{"#ffffff" if is_white else "#000000"}"
        style:text-line-through-style="{"solid" if is_struck else "none"}"
        style:text-position="{["0% 100%", "33% 58%", "-8% 58%"][script]}"/>"""


def _ods_style(name, cell):
    places = len(cell.code.partition(".")[2])
    number = "<number:text/>" if cell.code == ";;;" else f'<number:number number:decimal-places="{places}"/>'
    number_style = f'<number:number-style style:name="n{name}">{number}</number:number-style>'
    return f"""{"" if cell.code == "General" else number_style}
        <style:style style:name="{name}" style:family="table-cell" style:data-style-name="n{name}">
        <style:table-cell-properties fo:background-color="{"#0000ff" if cell.is_on_blue else "transparent"}"/>
        {_ods_font(cell.font)}</style:style>"""


def _ods_cell(sheet, row, column):
    cell, inner = sheet.cells[row, column], ""
    settings = f'table:style-name="c{row}-{column}" office:value-type="string"'
    if isinstance(cell.value, list):
        shown = "".join(f'<text:span text:style-name="{font}">{text}</text:span>' for text, font in cell.value)
    else:
        shown = escape(str(cell.value) if cell.shown is None else cell.shown)
    if isinstance(cell.value, int | float):
        settings = settings.replace('"string"', f'"float" office:value="{cell.value}"')
    elif not shown:
        settings += f' office:string-value="{cell.value}"'
    for top, bottom, left, right in sheet.merges:
        if (top, left) == (row, column):
            settings += f' table:number-rows-spanned="{bottom - top + 1}"'
            settings += f' table:number-columns-spanned="{right - left + 1}"'
    if comment := sheet.comments.get((row, column)):
        inner = f"<office:annotation><dc:creator>Ann</dc:creator><text:p>{comment}</text:p></office:annotation>"
    return f"<table:table-cell {settings}>{inner}<text:p>{shown}</text:p></table:table-cell>"


def _font_changes(value, first_font):
    """A value's text, and the position and font number of each of its runs."""
    if isinstance(value, str):
        return value, []
    texts = [text for text, _ in value]
    numbers = [first_font + list(FONTS).index(font) for _, font in value]
    return "".join(texts), [struct.pack("<2H", len("".join(texts[:n])), font) for n, font in enumerate(numbers)]


def record(kind, layout="", *values, tail=b""):
    """A record of an xls file."""
    body = struct.pack(f"<{layout}", *values) + tail
    return struct.pack("<2H", kind, len(body)) + body


def xls_text(text, length="H"):
    return struct.pack(f"<{length}B", len(text), 1) + text.encode("utf-16-le")


def xls_stream(shared, page, is_hidden=False):
    """An xls workbook around the records that its sheets share, and those of its one sheet."""
    opening, end = record(0x809, "2H12x", 0x600, 5) + shared, record(0x0A)
    name = xls_text("Plots", "B")
    start = len(opening) + 10 + len(name) + len(end)
    entry = record(0x85, "I2B", start, is_hidden, 0, tail=name)
    return opening + entry + end + record(0x809, "2H12x", 0x600, 0x10) + page + end


def xls_object(kind, number, text, row=0, column=0, more=b""):
    """A shape's drawing, its own record and its text."""
    drawing = record(0xEC, "2HI9H", 0, 0xF010, 18, 0, column, 0, row, 0, column + 1, 0, row + 1, 0)
    own = record(0x5D, "4H14x", 0x15, 18, kind, number, tail=more + bytes(4))
    runs = record(0x3C, "2H4x2H4x", 0, 0, len(text), 0)
    return drawing + own + record(0x1B6, "10x2H4x", len(text), 16) + record(0x3C, tail=xls_text(text)[2:]) + runs


def xls(sheet):
    shared = page = strings = b""
    for name, is_struck, script, is_white in [FONTS["plain"]] * 4 + list(FONTS.values()):
        colour = 9 if is_white else 0x7FFF
        shared += record(0x31, "5H4x", 200, 8 * is_struck, colour, 400, script, tail=xls_text(name, "B"))
    count = 0
    for number, ((row, column), cell) in enumerate(sheet.cells.items()):
        shared += record(0x41E, "H", 164 + number, tail=xls_text(cell.code))
        shared += record(0xE0, "2H10xIH", 5 + list(FONTS).index(cell.font), 164 + number, cell.is_on_blue << 26, 12)
        if isinstance(cell.value, int | float):
            page += record(0x203, "3Hd", row, column, number, cell.value)
        else:
            text, changes = _font_changes(cell.value, 5)
            strings += struct.pack("<HBH", len(text), 9, len(changes)) + text.encode("utf-16-le") + b"".join(changes)
            page += record(0xFD, "3HI", row, column, number, count)
            count += 1
    page += b"".join(record(0x208, "H10xI", row, 0x120) for row in sheet.hidden_rows)
    page += b"".join(record(0x7D, "5H2x", column, column, 2000, 0, 1) for column in sheet.hidden_columns)
    page += b"".join(record(0xE5, "5H", 1, *merge) for merge in sheet.merges)
    for number, ((row, column), text) in enumerate(sheet.comments.items(), 1):
        page += xls_object(25, number, text) + record(0x1C, "4H", row, column, 0, number, tail=xls_text("Ann"))
    page += record(0x14, tail=xls_text(f"&L{sheet.header}&RPage &P of &N"))
    return xls_stream(shared + record(0xFC, "2I", count, count, tail=strings), page, sheet.is_hidden)


def _brt(kind, layout="", *values, tail=b""):
    """A record of an xlsb file."""
    body, head = struct.pack(f"<{layout}", *values) + tail, b""
    for number in (kind, len(body)):
        head += bytes([number] if number < 128 else [number % 128 + 128, number // 128])
    return head + body


def _wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def _between(kind, records, count=None):
    return _brt(kind, tail=b"" if count is None else struct.pack("<I", count)) + records + _brt(kind + 1)


def _xlsb_styles(sheet):
    fonts = formats = codes = b""
    for name, is_struck, script, is_white in FONTS.values():
        colour = bytes([5, 0, 0, 0, *[255 * is_white] * 3, 255])
        fonts += _brt(43, "4H4x", 200, 8 * is_struck, 400, script, tail=colour + b"\0" + _wide(name))
    for number, cell in enumerate(sheet.cells.values()):
        codes += _brt(44, "H", 164 + number, tail=_wide(cell.code))
        formats += _brt(47, "4H6xH", 0, 164 + number, list(FONTS).index(cell.font), cell.is_on_blue, 0x3F)
    fills = b"".join(_brt(45, "I8B56x", is_solid, 5, 0, 0, 0, 0, 0, 255, 255) for is_solid in (0, 1))
    named, count = _between(626, _brt(47, "H14x", 0xFFFF), 1), len(sheet.cells)
    lists = _between(615, codes, count) + _between(611, fonts, len(FONTS)) + _between(603, fills, 2)
    return _between(278, lists + named + _between(617, formats, count))


def xlsb(sheet):
    rows = strings = b""
    count, last_row = 0, None
    for number, ((row, column), cell) in enumerate(sheet.cells.items()):
        if row != last_row:
            rows += _brt(0, "2IH3BI", last_row := row, 0, 300, 0, 16 * (row in sheet.hidden_rows), 0, 0)
        if isinstance(cell.value, int | float):
            rows += _brt(5, "2Id", column, number, cell.value)
        else:
            text, changes = _font_changes(cell.value, 0)
            strings += _brt(19, tail=b"\1" + _wide(text) + struct.pack("<I", len(changes)) + b"".join(changes))
            rows += _brt(7, "3I", column, number, count)
            count += 1
    columns = b"".join(_brt(60, "4IH", column, column, 2000, 0, 1) for column in sheet.hidden_columns)
    merges = b"".join(_brt(176, "4I", *merge) for merge in sheet.merges)
    margins = _brt(479, "H", 0, tail=_wide(f"&L{sheet.header}&RPage &P of &N") + b"\xff" * 20) + _brt(480)
    comments = b""
    for (row, column), text in sheet.comments.items():
        comments += _brt(635, "5I16x", 0, row, row, column, column) + _brt(637, tail=b"\0" + _wide(text)) + _brt(636)
    entry = _brt(156, "2I", sheet.is_hidden, 1, tail=_wide("r0") + _wide("Plots"))
    page = _between(390, columns) + _between(145, rows) + _between(177, merges, len(sheet.merges)) + margins
    return zipped(
        {
            "_rels/.rels": relations(("officeDocument", "xl/workbook.bin")),
            "xl/workbook.bin": _between(131, _between(143, entry)),
            "xl/_rels/workbook.bin.rels": relations(
                ("worksheet", "sheet.bin"), ("styles", "styles.bin"), ("sharedStrings", "sharedStrings.bin")
            ),
            "xl/sheet.bin": _between(129, page),
            "xl/_rels/sheet.bin.rels": relations(("comments", "comments.bin")),
            "xl/comments.bin": _between(628, _between(630, _brt(632, tail=_wide("Ann"))) + _between(633, comments)),
            "xl/styles.bin": _xlsb_styles(sheet),
            "xl/sharedStrings.bin": _brt(159, "2I", count, count) + strings + _brt(160),
        }
    )
