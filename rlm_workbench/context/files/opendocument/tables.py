"""The grid of a table in OpenDocument text or slides."""

from collections.abc import Callable, Iterator

from rlm_workbench.context.files.blocks import Tables, whole_number
from rlm_workbench.context.files.opendocument.names import LIBREOFFICE, TABLE
from rlm_workbench.context.files.package import Element, tag_of

type Read = Callable[[Element], str]  # gives a cell's text

_CELLS = (f"{TABLE}table-cell", f"{LIBREOFFICE}table-cell")  # the second is for a table in a shape
_ACROSS, _DOWN = f"{TABLE}number-columns-spanned", f"{TABLE}number-rows-spanned"
_REPEATS = f"{TABLE}number-columns-repeated"
_WIDEST = 256


def table_rows(table: Element, reader_for: Callable[[Element], Read], tables: Tables) -> list[list[str]]:
    """The text in each place of the grid. `reader_for` a row gives the text of each of its cells."""
    rows: list[list[str]] = []
    merged: dict[int, tuple[str, int]] = {}  # by column: the text that covers it, and the row that this stops at
    for row in _rows(table):
        read = reader_for(row)
        texts: list[str] = []
        for cell in row:
            if cell.tag in _CELLS:
                text, settings = read(cell), dict(cell.items())
                if _ACROSS in settings or _DOWN in settings:
                    columns = range(len(texts), len(texts) + whole_number(settings.get(_ACROSS), 1, _WIDEST))
                    merged |= dict.fromkeys(columns, (text, len(rows) + whole_number(settings.get(_DOWN), 1)))
                texts.append(text)
                if _REPEATS in settings and len(texts) < _WIDEST:
                    texts += [text] * (whole_number(settings[_REPEATS], 1, _WIDEST) - 1)
            elif tag_of(cell) == "covered-table-cell":
                for _ in range(whole_number(cell.get(_REPEATS), 1, _WIDEST if len(texts) < _WIDEST else 1)):
                    text, end = merged.get(len(texts), ("", 0))
                    texts.append(text if len(rows) < end else "")
        repeats = whole_number(row.get(f"{TABLE}number-rows-repeated"), 1) if any(texts) else 1
        tables.spend((repeats - 1) * 100)  # before the copies are made; their text is counted when it is written
        rows += [texts] * repeats
    return rows


def _rows(holder: Element) -> Iterator[Element]:
    for child in holder:
        tag = tag_of(child)
        if tag == "table-row":
            yield child
        elif tag in ("table-header-rows", "table-rows", "table-row-group"):
            yield from _rows(child)
