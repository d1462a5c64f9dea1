"""Excel's workbooks in XML: xlsx and xlsm."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from functools import cache
from operator import itemgetter

from rlm_workbench.context.files.drawingml.text import is_on
from rlm_workbench.context.files.package import Element, Package, parse, tag_of
from rlm_workbench.context.files.workbooks.attachments import Attachments, relation_id
from rlm_workbench.context.files.workbooks.scanning import attributes, pieces, plain_xml
from rlm_workbench.context.files.workbooks.sheets import (
    NOT_APPLIED,
    NOT_COMPUTED,
    Book,
    Sheet,
    areas_named,
    column_number,
    put_cell,
)
from rlm_workbench.context.files.workbooks.styles import Style, Text, margin_text, marked_runs, one_line
from rlm_workbench.context.files.workbooks.xlsx_styles import Styles, decoded, theme_colours, without_escapes

# A cell's column, its other attributes, and either its one plain value or all that it holds.
_CELL = re.compile(
    r'<c(?: r="([A-Z]{1,3})\d+"|(?=[\s/>]))([^>]*+)>'
    r"(?:(?:<v>|<is><t[^>]*+>|<f[^>]*+>(?:[^<]*+</f>)?<v>)([^<]++)(?:</v>|</t></is>)</c>|(?<=/>)|(.*?)(?:</c>|\Z))",
    re.DOTALL,
)
_NAME_OF = itemgetter(0)
_ROW = re.compile(r' r="(\d+)"([^>]*)')
_LATE_NAME = re.compile(r"""<c(\s[^>]*?)?\sr\s*=\s*["']([A-Za-z]+\d+)["']""")
_VALUE = re.compile(r"<v(?:\s[^>]*)?(?:/>|>([^<]*))")
_FORMULA = re.compile(r"<f(?:\s[^>]*)?(?:/>|>([^<]*))")
_COMPUTED = re.compile(rb"</f><v>(?!0?</v>)")
_PREFIX = re.compile(rb"<(\w+:)(?:worksheet|sst|chartsheet|macrosheet|dialogsheet)\b")


def read_xlsx(book: Book, package: Package, part: str) -> None:
    workbook = package.xml(part)
    if workbook is None or tag_of(workbook) != "workbook":
        raise ValueError("it holds no workbook")
    related = package.related(part)
    parts = {"styles": "xl/styles.xml", "sharedStrings": "xl/sharedStrings.xml"}
    parts |= {relation.kind: relation.part for relation in related.values()}
    settings = {name: value for child in workbook for name, value in child.items()}
    theme = theme_colours(package, parts.get("theme", ""))
    styles = Styles(package.xml(parts["styles"]), theme, is_on(settings.get("date1904")))
    strings = styles.shared_strings(_unprefixed(package.read(parts["sharedStrings"]) or b""))
    attachments = Attachments(book, package, parts)
    for entry in workbook.iterfind("{*}sheets/{*}sheet"):
        sheet = book.add_sheet(without_escapes(entry.get("name", "")), entry.get("state", "visible") != "visible")
        relation = related.get(relation_id(entry))
        if relation is None:  # a module of macros is listed as a sheet with no part
            continue
        data = package.read(relation.part)
        if data is None:
            raise ValueError(f"the sheet {sheet.title} is missing")
        data = _unprefixed(data)
        if is_on(settings.get("fullCalcOnLoad")) and not _COMPUTED.search(data):
            data = data.replace(b"</f><v>0</v>", b"</f>")  # XlsxWriter saves 0 as the result of every formula
        start, end = data.find(b"<sheetData"), data.rfind(b"</sheetData>")
        _read_settings(sheet, parse(data[:start] + data[end + len("</sheetData>") :] if end > 0 else data), styles)
        _Cells(sheet, styles, strings, attachments).read(data, start, end)
        _read_attached(sheet, package, relation.part, styles, attachments)


class _Cells:
    def __init__(self, sheet: Sheet, styles: Styles, strings: list[Text], attachments: Attachments) -> None:
        self._sheet, self._styles, self._strings, self._attachments = sheet, styles, strings, attachments
        self._writer = cache(self._new_writer)

    def read(self, data: bytes, start: int, end: int) -> None:
        row, writer = -1, self._writer
        for xml in pieces(data, start, end, "<row"):
            opening = _ROW.match(xml)
            number, tag = opening.groups() if opening else ("", xml[: xml.find(">")])
            settings = attributes(tag)
            row = int(number or settings.get("r", row + 2)) - 1
            if settings.get("hidden") in ("1", "true") or settings.get("ht") == "0":
                self._sheet.hidden_rows.append(range(row, row + 1))
            found = _CELL.findall(xml) if "</c>" in xml else None
            if not found:
                continue
            if not all(map(_NAME_OF, found)):
                found = _CELL.findall(_LATE_NAME.sub(lambda cell: f'<c r="{cell[2].upper()}"{cell[1] or ""}', xml))
            cells = [
                writer(tag)(value) if value else inner and self._unusual(tag, inner) for _, tag, value, inner in found
            ]
            if found[0][0] != "A" or column_number(found[-1][0]) != len(found) - 1:
                cells = _in_their_columns(map(_NAME_OF, found), cells)
            self._sheet.put_row(row, cells)

    def _style(self, tag: str) -> Style:
        return self._styles.style(int(attributes(tag).get("s") or 0))

    def _new_writer(self, tag: str) -> Callable[[str], str]:
        """Returns the function that shows the value of a cell with these attributes."""
        settings, style, strings = attributes(tag), self._style(tag), self._strings
        kind, show_text, show_number = settings.get("t", "n"), style.text, style.number

        def number(value: str) -> str:
            try:
                return show_number(float(value))
            except ValueError:
                return show_text(one_line(decoded(value.strip())))

        if kind == "e" and (picture := self._attachments.picture_in_cell(settings.get("vm", ""))):
            return lambda _: picture
        if kind == "s":
            return lambda value: show_text(strings[int(value)])
        if kind == "b":
            return lambda value: style.truth(is_on(value.strip().lower()))
        if kind == "d":
            return lambda value: _date(value, style, self._styles.date1904)
        return number if kind == "n" else lambda value: show_text(one_line(decoded(value)))

    def _unusual(self, tag: str, inner: str) -> str:
        if "<is" in inner:
            return self._style(tag).text(self._styles.text(inner))
        value, formula = _VALUE.search(inner), _FORMULA.search(inner)
        if value and value[1] and (value[1].strip() or attributes(tag).get("t") == "str"):
            return self._writer(tag)(value[1])
        if not formula or (value and attributes(tag).get("t") == "str"):  # an empty text is a result
            return ""
        self._sheet.unread.add(NOT_COMPUTED)
        return self._style(tag).text("=" + one_line(decoded(formula[1] or "?")).removeprefix("="))


def _in_their_columns(names: Iterable[str], texts: list[str]) -> list[str]:
    cells: list[str] = []
    column = -1
    for name, text in zip(names, texts, strict=True):
        column = column_number(name) if name else column + 1
        if column == len(cells):
            cells.append(text)
        elif text:
            put_cell(cells, column, text)
    return cells


def _date(value: str, style: Style, date1904: bool) -> str:
    """Shows a date that is saved as in ISO, as the strict form of the format has it."""
    day_zero = datetime(1904, 1, 1) if date1904 else datetime(1899, 12, 30)
    try:
        moment = datetime.fromisoformat(value if "-" in value else f"{day_zero.date()}T{value.lstrip('T')}")
    except ValueError:
        return style.text(one_line(value))
    days = (moment.replace(tzinfo=None) - day_zero) / timedelta(days=1)
    return style.text(value) if style.number(days) == Style().number(days) else style.number(days)


def _unprefixed(data: bytes) -> bytes:
    data = plain_xml(data)
    if prefix := _PREFIX.search(data, 0, 1000):
        data = data.replace(b"<" + prefix[1], b"<").replace(b"</" + prefix[1], b"</")
    return data


def _read_settings(sheet: Sheet, root: Element, styles: Styles) -> None:
    """Reads all of a sheet's own part but its cells."""
    for column in root.iterfind("{*}cols/{*}col"):
        if is_on(column.get("hidden")) or column.get("width") == "0":
            sheet.hide_columns(int(column.get("min", 1)) - 1, int(column.get("max", 1)) - 1)
    for merge in root.iterfind("{*}mergeCells/{*}mergeCell"):
        sheet.merges += areas_named(merge.get("ref", ""))
    for rules in root.iter("{*}conditionalFormatting"):
        sheet.backdrops += areas_named(rules.get("sqref") or rules.findtext("{*}sqref") or "")
        if any(styles.rule_changes_meaning(int(rule.get("dxfId", -1))) for rule in rules):
            sheet.unread.add(NOT_APPLIED)
    if root.find("{*}picture") is not None:
        sheet.backdrops += areas_named("A:XFD")
    for margins in root.iterfind("{*}headerFooter"):
        in_use = {"odd": "1", "even": margins.get("differentOddEven"), "first": margins.get("differentFirst")}
        for margin in margins:
            pages, kind = tag_of(margin)[:-6], tag_of(margin)[-6:].lower()
            if is_on(in_use.get(pages)):
                sheet.add_margin(kind, margin_text(without_escapes(margin.text or "")))


def _read_attached(sheet: Sheet, package: Package, part: str, styles: Styles, attachments: Attachments) -> None:
    threads = attachments.read(sheet, part)
    for relation in package.related(part).values():
        root = package.xml(relation.part) if relation.kind in ("table", "comments") else None
        if root is None:
            continue
        sheet.backdrops += areas_named(root.get("ref", ""))
        authors = {str(number): author.text or "" for number, author in enumerate(root.iterfind("{*}authors/*"))}
        for comment in root.iterfind("{*}commentList/{*}comment"):
            for top, _, left, _ in areas_named(comment.get("ref", "")):
                if (top, left) not in threads:  # a thread has a stand-in among the comments, for older programs
                    text = marked_runs(styles.runs(comment))
                    sheet.add_comment((top, left), text, authors.get(comment.get("authorId", ""), ""))
