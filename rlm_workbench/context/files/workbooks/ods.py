"""OpenDocument's spreadsheets: ods."""

import re
from functools import lru_cache
from html import escape

from rlm_workbench.context.files.blocks import whole_number
from rlm_workbench.context.files.opendocument import OpenDocumentText
from rlm_workbench.context.files.opendocument.names import DRAW, FORM, ID, OFFICE, STYLE, TABLE
from rlm_workbench.context.files.package import Element, Package, parse, tag_of
from rlm_workbench.context.files.runs import PLAIN, UNKNOWN, Paragraph, marked_text
from rlm_workbench.context.files.workbooks.ods_cells import CellStyles
from rlm_workbench.context.files.workbooks.scanning import attributes, pieces, plain_xml, unescaped
from rlm_workbench.context.files.workbooks.sheets import (
    MAX_COLUMNS,
    NOT_APPLIED,
    NOT_COMPUTED,
    Area,
    Book,
    Place,
    Sheet,
    areas_named,
)
from rlm_workbench.context.files.workbooks.styles import one_line, plain_text

# Either the style, kind, value and text of a cell that has no more than those, or any cell's attributes and content.
_CELL = re.compile(
    r'<table:(?:table-cell(?: (?:office:value-type="(\w++)"|calcext:value-type="\w++"|table:style-name="([^"&]*+)"'
    r'|office:(?:date-|time-|boolean-)?value="([^"]*+)"|(?:table:formula|office:currency)="[^"]*+"))*+'
    r"><text:p>([^<]++(?:</text:p><text:p>[^<]++)*+)</text:p></table:table-cell>"
    r'|(?:covered-)?table-cell((?:[^>"]++|"[^"]*+")*+)>(?:(?<=/>)|(.*?)(?:</table:(?:covered-)?table-cell>|\Z)))',
    re.DOTALL,
)
_ROW, _TABLE_END = "<table:table-row", b"</table:table>"
_ROW_OPENING = re.compile(rb"<table:table-row[\s/>]")
_ROW_GROUP = re.compile(rb"</?table:table-(?:row-group|rows|header-rows)\b[^>]*>")
_SHEET_IN_RANGE = re.compile(r"(?:'[^']*'|[^\s:.']*)\.")
_VALUES = [f"office:{kind}value" for kind in ("", "date-", "time-", "boolean-", "string-")]
_MOST_REPEATED = 10 << 20  # characters; past this, a row that is repeated is given once


def read_ods(book: Book, package: Package) -> None:
    package.refuse_if_encrypted()
    data = plain_xml(package.read("content.xml") or b"")
    root = _without_rows(data)
    if root.find(f"{OFFICE}body/{OFFICE}spreadsheet") is None:
        raise ValueError("it holds no spreadsheet")
    reader = _Reader(book, package, root)
    for table in root.iterfind(f"{OFFICE}body/{OFFICE}spreadsheet/{TABLE}table"):
        reader.read_sheet(table, data)


def _without_rows(data: bytes) -> Element:
    """Parses all but the rows. In the place of each sheet's rows is an element that says where they start and end."""
    kept, at = [], 0
    while first := _ROW_OPENING.search(data, at):
        close = data.index(_TABLE_END, first.start())
        last = data.rfind(_ROW.encode(), first.start(), close)
        end = max(data.rfind(b"</table:table-row>", last, close), last)
        end = data.index(b">", end) + 1
        kept += [data[at : first.start()], f'<rows start="{first.start()}" end="{end}"/>'.encode()]
        at = end
    return parse(_ROW_GROUP.sub(b"", b"".join([*kept, data[at:]])))


@lru_cache(1024)
def _row_settings(tag: str) -> tuple[int, str | None, bool]:
    """Returns how often a row is repeated, the style for its cells that have none, and whether it is hidden."""
    settings = attributes(tag)
    repeats = whole_number(settings.get("table:number-rows-repeated"), 1)
    is_hidden = settings.get("table:visibility", "visible") != "visible"
    return repeats, settings.get("table:default-cell-style-name"), is_hidden


@lru_cache(1024)
def _blank_cells(tag: str) -> int:
    """Returns how many blank cells a tag with no content stands for, or 0 if it says more than that."""
    settings = attributes(tag)
    is_blank = settings.keys() <= {"table:style-name", "table:number-columns-repeated"}
    return whole_number(settings.get("table:number-columns-repeated"), 1) if is_blank else 0


class _Reader:
    def __init__(self, book: Book, package: Package, root: Element) -> None:
        self._book, shared = book, package.xml("styles.xml")
        self._text = OpenDocumentText(package, book.figures, root, shared)
        self._cells = CellStyles(self._text.styles, [root] if shared is None else [shared, root])
        self._margin_text = None if shared is None else OpenDocumentText(package, book.figures, shared, shared)
        pages = () if shared is None else shared.iter(f"{STYLE}master-page")
        self._pages = {page.get(f"{STYLE}name"): page for page in pages}
        self._controls = {found.get(f"{FORM}id") or found.get(ID): found for found in root.iter(f"{FORM}*")}
        self._namespaces = " ".join(f'xmlns:{key}="{escape(name)}"' for key, name in root.nsmap.items() if key)

    def read_sheet(self, table: Element, data: bytes) -> None:
        properties = self._text.styles.properties("table", table.get(f"{TABLE}style-name"))
        sheet = self._book.add_sheet(table.get(f"{TABLE}name", ""), properties.get(f"{TABLE}display") == "false")
        styles: list[str] = []  # of each column, for its cells that have none
        for column in table.iter(f"{TABLE}table-column"):
            count = whole_number(column.get(f"{TABLE}number-columns-repeated"), 1, MAX_COLUMNS - len(styles))
            if column.get(f"{TABLE}visibility", "visible") != "visible":
                sheet.hide_columns(len(styles), len(styles) + count - 1)
            styles += [column.get(f"{TABLE}default-cell-style-name", "Default")] * count
        styles += ["Default"] * (MAX_COLUMNS - len(styles))
        for rows in table.iterchildren("{*}rows"):
            self._read_rows(sheet, data, int(rows.get("start", 0)), int(rows.get("end", 0)), styles)
        for shape in table.iterfind(f"{TABLE}shapes/*"):
            self._add_shape(sheet, None, shape)
        for rules in table.iter("{*}conditional-format"):
            names = " ".join(value for name, value in rules.items() if name.endswith("}target-range-address"))
            sheet.backdrops += areas_named(_SHEET_IN_RANGE.sub("", names))
            applied = [value for rule in rules for name, value in rule.items() if name.endswith("}apply-style-name")]
            if any(map(self._cells.is_struck, applied)):
                sheet.unread.add(NOT_APPLIED)
        self._add_margins(sheet, self._pages.get(properties.get(f"{STYLE}master-page-name")))

    def _read_rows(self, sheet: Sheet, data: bytes, start: int, end: int, column_styles: list[str]) -> None:
        row = 0
        for xml in pieces(data, start, end, _ROW):
            if xml.startswith(("-group", "s")):  # the tag of a group of rows starts in the same way
                continue
            repeats, row_style, is_hidden = _row_settings(xml[: xml.find(">")])
            cells = self._row(sheet, row, xml, row_style, column_styles)
            if is_hidden:
                sheet.hidden_rows.append(range(row, row + repeats))
            if repeats > 1 and repeats * (sum(map(len, cells)) + len(cells)) > _MOST_REPEATED:
                sheet.unread.add(f"rows {row + 2} to {row + repeats}, which only repeat row {row + 1}")
                sheet.put_row(row, cells)
            elif cells and repeats:
                sheet.put_row(row, cells, repeats)
            row += repeats

    def _row(self, sheet: Sheet, row: int, xml: str, row_style: str | None, column_styles: list[str]) -> list[str]:
        cells: list[str] = []
        column, writer = 0, self._cells.writer
        for kind, style, value, shown, tag, inner in _CELL.findall(xml):
            if column >= MAX_COLUMNS:
                break
            repeats = 1
            if shown:
                if "&" in shown or "<" in shown or not shown.isprintable():
                    shown = one_line(unescaped(shown.replace("</text:p><text:p>", "\n")))
                text = writer(style or row_style or column_styles[column], kind)(value, shown)
            elif not inner and (blanks := _blank_cells(tag)):
                column += blanks
                continue
            else:
                settings = attributes(tag)
                repeats = whole_number(settings.get("table:number-columns-repeated"), 1, MAX_COLUMNS - column)
                style = settings.get("table:style-name") or row_style or column_styles[column]
                text = self._cell(sheet, (row, column), settings, inner, style)
            if text:
                if column > len(cells):
                    cells += [""] * (column - len(cells))
                cells += [text] * repeats
            column += repeats
        return cells

    def _cell(self, sheet: Sheet, place: Place, settings: dict[str, str], inner: str, style: str) -> str:
        rows, columns = settings.get("table:number-rows-spanned"), settings.get("table:number-columns-spanned")
        if rows or columns:
            top, left = place
            sheet.merges.append(Area(top, top + whole_number(rows, 1) - 1, left, left + whole_number(columns, 1) - 1))
        if "<draw:" in inner or "<office:annotation" in inner:
            for child in parse(f"<cell {self._namespaces}>{inner}</cell>"):
                if tag_of(child) == "annotation":
                    sheet.add_comment(place, self._text.text(child, is_inline=True), child.findtext("{*}creator") or "")
                elif str(child.tag).startswith(DRAW):
                    self._add_shape(sheet, place, child)
        kind = settings.get("office:value-type", "")
        if not (kind or inner or "table:formula" in settings):
            return ""
        text = self._cells.text(inner, style)
        value = one_line(next(filter(None, map(settings.get, _VALUES)), ""))
        if "table:formula" in settings and not (value or "<text:p" in inner or "office:string-value" in settings):
            sheet.unread.add(NOT_COMPUTED)
            return self._cells.style(style).text("=" + one_line(settings["table:formula"].partition("=")[2]))
        if kind in ("", "string") and not isinstance(text, str):
            return self._cells.style(style).text(text)
        return self._cells.writer(style, kind)(value, plain_text(text)) if value or text else ""

    def _add_shape(self, sheet: Sheet, place: Place | None, shape: Element) -> None:
        control = self._controls.get(shape.get(f"{DRAW}control", ""))
        if control is not None and tag_of(control) in ("checkbox", "radio"):
            states = (control.get(f"{FORM}current-state"), control.get(f"{FORM}current-selected"))
            sheet.add_check_box(place, "checked" in states or "true" in states, control.get(f"{FORM}label", ""))
            return
        paragraph = Paragraph()
        self._text.add_shape(paragraph, shape, PLAIN, UNKNOWN)
        kinds = {"object": "Chart", "image": "Picture", "control": "Control"}
        kind = next((kinds[tag_of(found)] for found in (shape, *shape) if tag_of(found) in kinds), "Text box")
        text = "\n".join([*paragraph.before, marked_text(paragraph.runs), *paragraph.after])
        sheet.add_object(kind, place, text.splitlines())

    def _add_margins(self, sheet: Sheet, page: Element | None) -> None:
        if page is None or self._margin_text is None:
            return
        for margin in page:
            if margin.get(f"{STYLE}display") != "false":
                for field in margin.iter("{*}sheet-name", "{*}title", "{*}file-name", "{*}date", "{*}time"):
                    field.text = ""
                for region in margin.findall(f"{STYLE}*") or [margin]:
                    sheet.add_margin(tag_of(margin).partition("-")[0], self._margin_text.text(region, is_inline=True))
