"""Spreadsheets: each sheet's name, then a line of tab-separated cells for each row, empty rows too."""

from unicodedata import normalize

from rlm_workbench.context.document import Document
from rlm_workbench.context.files.package import Package
from rlm_workbench.context.files.paged import join_units
from rlm_workbench.context.files.workbooks.ods import read_ods
from rlm_workbench.context.files.workbooks.sheets import Book
from rlm_workbench.context.files.workbooks.xls import read_xls
from rlm_workbench.context.files.workbooks.xlsb import read_xlsb
from rlm_workbench.context.files.workbooks.xlsx import read_xlsx
from rlm_workbench.context.structure.headings import Heading, nest


def read_workbook(name: str, data: bytes) -> Document:
    book = Book(len(data))
    _read(book, data)
    header_rows = [sheet.header_row() for sheet in book.sheets]
    texts = book.figures.fill([sheet.finish() for sheet in book.sheets])
    headers = [_line(text, row) for text, row in zip(texts, header_rows, strict=True)]
    has_text = any(sheet.has_text for sheet in book.sheets)
    text, units = join_units("sheet", texts if has_text else [])
    headings = (Heading(start, 1, sheet.title) for start, sheet in zip(units.starts, book.sheets, strict=False))
    return Document(
        name,
        text,
        "workbook",
        units=units,
        sections=nest(headings, len(text)),
        sheet_headers=headers,
        unread=book.unread(),
        has_marks=True,
        figures=book.figures.found,
    )


def _line(sheet: str, row: int | None) -> str:
    return "" if row is None else normalize("NFC", sheet.split("\n", row + 2)[row + 1])


def _read(book: Book, data: bytes) -> None:
    """Reads the file by what it holds, since a workbook is often named for another format than its own."""
    if not data.startswith(b"PK"):
        return read_xls(book, data)
    package = Package(data)
    if package.name("content.xml"):
        return read_ods(book, package)
    main = [relation.part for relation in package.related("").values() if relation.kind == "officeDocument"]
    part = next(filter(package.name, [*main, "xl/workbook.xml", "xl/workbook.bin"]), None)
    if part is None:
        raise ValueError("a zip with no workbook in it")
    return (read_xlsb if part.endswith(".bin") else read_xlsx)(book, package, part)
