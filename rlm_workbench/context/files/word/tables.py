"""The grid of a table in a Word file."""

from collections.abc import Callable, Iterator

from rlm_workbench.context.files import runs
from rlm_workbench.context.files.blocks import whole_number
from rlm_workbench.context.files.package import Element
from rlm_workbench.context.files.word.markup import children_of, local_name, value
from rlm_workbench.context.files.word.styles import shade_of

type Read = Callable[[Element, int, str], str]  # a cell's text, from itself, its look and its shade if it has one

_WIDEST_SPAN = 64  # Word allows 63 columns
_CHANGES = {"ins": runs.INSERTED, "cellIns": runs.INSERTED, "del": runs.STRUCK, "cellDel": runs.STRUCK}


def table_rows(table: Element, read: Read) -> list[list[str]]:
    """The text in each place of the grid."""
    rows: list[list[str]] = []
    for row in _parts_of(table, "tr"):
        properties = _properties(row, "trPr")
        look = _look(properties)
        shade = shade_of(_properties(row, "tblPrEx").get("shd"))
        texts = [""] * whole_number(value(properties.get("gridBefore")), 0, _WIDEST_SPAN)
        for cell in _parts_of(row, "tc"):
            properties = _properties(cell, "tcPr")
            if not properties:
                texts.append(read(cell, look, shade))
                continue
            own_shade = shade_of(properties["shd"]) if "shd" in properties else ""
            own = read(cell, look | _look(properties), own_shade or shade)
            text = own
            if _goes_on(properties.get("vMerge")) and rows and len(texts) < len(rows[-1]):
                text = _covered(rows[-1][len(texts)], own)
            elif _goes_on(properties.get("hMerge")) and texts:
                text = _covered(texts[-1], own)
            texts += [text] * (whole_number(value(properties.get("gridSpan")), 1, _WIDEST_SPAN) or 1)
        rows.append(texts)
    return rows


def _parts_of(holder: Element, name: str) -> Iterator[Element]:
    """A table's rows or a row's cells, of which some may be wrapped in content controls."""
    for child in holder:
        found = local_name(child.tag)
        if found == name:
            yield child
        elif found in ("sdt", "sdtContent", "customXml"):
            yield from _parts_of(child, name)


def _properties(element: Element, name: str) -> dict[str, Element]:
    for child in element[:2]:
        if local_name(child.tag) == name:
            return children_of(child)
    return {}


def _look(properties: dict[str, Element]) -> int:
    return sum({look for name, look in _CHANGES.items() if name in properties})


def _goes_on(merge: Element | None) -> bool:
    return merge is not None and value(merge) != "restart"


def _covered(shown: str, own: str) -> str:
    """The text for a place that a merged cell covers. Word does not show what the place itself holds."""
    if not own or own == shown:
        return shown
    return f"{shown} {runs.marked_text([(runs.HIDDEN, own)])}"
