"""Excel's binary workbooks, xlsb: the parts of an xlsx file, with records in the place of XML. See [MS-XLSB]."""

import struct
from codecs import utf_16_le_decode
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache

from rlm_workbench.context.files.package import Package
from rlm_workbench.context.files.workbooks.attachments import Attachments
from rlm_workbench.context.files.workbooks.binary import binary_font, error_name, number_at, packed_number, with_fonts
from rlm_workbench.context.files.workbooks.sheets import Area, Book, Sheet, put_cell
from rlm_workbench.context.files.workbooks.styles import (
    WHITE,
    Font,
    Palette,
    Style,
    Text,
    format_code,
    margin_text,
    marked_text,
    one_line,
)
from rlm_workbench.context.files.workbooks.xlsx_styles import theme_colours

_ROW, _SHARED_TEXT, _FONT, _FORMAT, _FILL, _STYLE, _COLUMNS = 0, 19, 43, 44, 45, 47, 60
_SETTINGS, _SHEET, _MERGE, _TABLE, _RULES, _PALETTE_COLOUR, _MARGINS = 153, 156, 176, 343, 461, 475, 479
_CELL_STYLES, _AUTHOR, _COMMENT, _COMMENT_TEXT = 617, 632, 635, 637

# A cell's record has a form for a formula's result, and a short form for the cell after the last, with no column.
_BLANK, _PACKED, _ERROR, _TRUTH, _DOUBLE, _TEXT, _SHARED, _RICH_TEXT = 1, 2, 3, 4, 5, 6, 7, 62
_SHORT_CELLS = {kind + 11: kind for kind in range(1, 8)} | {61: _RICH_TEXT}
_CELLS = {kind: kind for kind in (*range(1, 8), _RICH_TEXT)} | {8: _TEXT, 9: _DOUBLE, 10: _TRUTH, 11: _ERROR}

_INTEGERS = struct.Struct("<iHxxi").unpack_from
_DOUBLE_AT, _AREA_AT = struct.Struct("<d").unpack_from, struct.Struct("<4i").unpack_from


def read_xlsb(book: Book, package: Package, part: str) -> None:
    related, workbook = package.related(part), _by_kind(package.read(part))
    parts = {relation.kind: relation.part for relation in related.values()}
    date1904 = any(body[0] & 1 for body in workbook[_SETTINGS])
    theme = theme_colours(package, parts.get("theme", ""))
    fonts, style = _read_styles(package.read(parts.get("styles", "xl/styles.bin")), theme, date1904)
    shared = _by_kind(package.read(parts.get("sharedStrings", "xl/sharedStrings.bin")))
    strings = [_rich_text(body, 0, fonts) for body in shared[_SHARED_TEXT]]
    attachments = Attachments(book, package, {kind: name for kind, name in parts.items() if name.endswith(".xml")})
    for body in workbook[_SHEET]:
        key, at = _string(body, 8)
        sheet = book.add_sheet(_string(body, at)[0], is_hidden=body[0] != 0)
        if key not in related:
            continue
        data = package.read(related[key].part)
        if data is None:
            raise ValueError(f"the sheet {sheet.title} is missing")
        _read_sheet(sheet, data, strings, fonts, style)
        threads = attachments.read(sheet, related[key].part)
        for kind, name in package.related(related[key].part).values():
            if kind == "table":
                sheet.backdrops += [Area(*_AREA_AT(table)) for table in _by_kind(package.read(name))[_TABLE]]
            elif kind == "comments":
                for area, text, author in _comments(package.read(name), fonts):
                    if (area.top, area.left) not in threads:
                        sheet.add_comment((area.top, area.left), text, author)


def _read_sheet(
    sheet: Sheet, data: bytes, strings: list[Text], fonts: list[Font], style: Callable[[int], Style]
) -> None:
    row, column = 0, -1
    cells: list[str] = []
    for kind, body in _records(data):
        if kind in _SHORT_CELLS:
            kind, body = _SHORT_CELLS[kind], struct.pack("<i", column + 1) + body
        if form := _CELLS.get(kind):
            column, number, value = _INTEGERS(body if len(body) >= 12 else body + bytes(4))
            if form == _SHARED:
                text = style(number).text(strings[value])
            elif form == _PACKED:
                text = style(number).number(packed_number(value))
            elif form == _DOUBLE:
                text = style(number).number(_DOUBLE_AT(body, 8)[0])
            elif form == _BLANK:
                continue
            else:
                text = _other_cell(form, body, style(number), fonts)
            if column == len(cells):
                cells.append(text)
            else:
                put_cell(cells, column, text)
        elif kind == _ROW:
            sheet.put_row(row, cells)
            row, column, cells = number_at(body, 0, 4), -1, []
            if body[11] & 0x10:
                sheet.hidden_rows.append(range(row, row + 1))
        else:
            _read_setting(sheet, kind, body)
    sheet.put_row(row, cells)


def _other_cell(form: int, body: bytes, style: Style, fonts: list[Font]) -> str:
    if form == _TEXT:
        return style.text(one_line(_string(body, 8)[0]))
    if form == _RICH_TEXT:
        return style.text(_rich_text(body, 8, fonts))
    return style.truth(body[8] != 0) if form == _TRUTH else style.text(error_name(body[8]))


def _read_setting(sheet: Sheet, kind: int, body: bytes) -> None:
    if kind == _MERGE:
        sheet.merges.append(Area(*_AREA_AT(body)))
    elif kind == _COLUMNS and (body[16] & 1 or not number_at(body, 8, 4)):
        sheet.hide_columns(number_at(body, 0, 4), number_at(body, 4, 4))
    elif kind == _RULES:
        sheet.backdrops += [Area(*_AREA_AT(body, at)) for at in range(12, len(body) - 15, 16)]
    elif kind == _MARGINS:
        at = 2
        for is_used in (True, body[0] & 1, body[0] & 2):  # all or odd pages, even pages, and the first
            for margin in ("header", "footer"):
                code, at = _string(body, at)
                sheet.add_margin(margin, margin_text(code) if is_used else "")


def _read_styles(data: bytes | None, theme: list[str], date1904: bool) -> tuple[list[Font], Callable[[int], Style]]:
    """Returns the fonts, and a function that gives the style with a number."""
    found = _by_kind(data)
    palette = Palette(theme, [body[:3].hex().upper() for body in found[_PALETTE_COLOUR][:64]])
    fonts = [
        binary_font(_string(body, 21)[0], body[2], body[6], _colour(body[12:20], palette)) for body in found[_FONT]
    ]
    codes = {number_at(body, 0): _string(body, 2)[0] for body in found[_FORMAT]}
    fills = [{0: WHITE, 1: _colour(body[4:12], palette)}.get(body[0], "") for body in found[_FILL]]
    count = sum(number_at(body, 0, 4) for body in found[_CELL_STYLES])
    formats = found[_STYLE][-count:]  # those before are the named styles

    @cache
    def style(number: int) -> Style:
        if number >= len(formats):
            return Style()
        code, font, fill = struct.unpack_from("<3H", formats[number], 2)
        return Style(
            fonts[font] if font < len(fonts) else Font(),
            format_code(code, codes),
            fills[fill] if fill < len(fills) else WHITE,
            date1904,
        )

    return fonts, style


def _colour(packed: bytes, palette: Palette) -> str:
    kind = {1: "indexed", 2: "rgb", 3: "theme"}.get(packed[0] >> 1)
    tint = int.from_bytes(packed[2:4], "little", signed=True) / 32767
    return palette.colour(kind, packed[4:7].hex() if kind == "rgb" else str(packed[1]), tint) if kind else ""


def _comments(data: bytes | None, fonts: list[Font]) -> Iterator[tuple[Area, str, str]]:
    authors: dict[int, str] = {}
    opening = bytes(20)
    for kind, body in _records(data or b""):
        if kind == _AUTHOR:
            authors[len(authors)] = _string(body, 0)[0]
        elif kind == _COMMENT:
            opening = body
        elif kind == _COMMENT_TEXT:
            author = authors.get(number_at(opening, 0, 4), "")
            yield Area(*_AREA_AT(opening, 4)), marked_text(_rich_text(body, 0, fonts)), author


def _string(body: bytes, at: int) -> tuple[str, int]:
    """Returns a text and where it ends. A length of -1 stands for none."""
    end = at + 4 + 2 * max(int.from_bytes(body[at : at + 4], "little", signed=True), 0)
    return utf_16_le_decode(body[at + 4 : end], "replace")[0], end


def _rich_text(body: bytes, at: int, fonts: list[Font]) -> Text:
    text, end = _string(body, at + 1)
    if not body[at] & 1:
        return one_line(text)
    return with_fonts(text, struct.iter_unpack("<2H", body[end + 4 : end + 4 + 4 * number_at(body, end, 4)]), fonts)


def _by_kind(data: bytes | None) -> dict[int, list[bytes]]:
    found = defaultdict(list)
    for kind, body in _records(data or b""):
        found[kind].append(body)
    return found


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yields each record's kind and body. The kind and the size are written seven bits to a byte."""
    at, end = 0, len(data)
    while at < end:
        kind, size = data[at], data[at + 1]
        at += 2
        if kind > 127:
            kind, size = kind - 128 + (size << 7), data[at]
            at += 1
        shift = 7
        while size >> shift and shift < 28:
            size += (data[at] - 1) << shift  # the 1 takes away the bit that said that more follows
            at, shift = at + 1, shift + 7
        yield kind, data[at : at + size]
        at += size
    if at > end:
        raise ValueError("a part is cut short")
