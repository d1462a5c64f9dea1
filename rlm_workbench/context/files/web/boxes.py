"""Where styles put text: on lines of its own, apart from its neighbours, or in rows and columns."""

import re
from enum import Enum, auto
from itertools import groupby

lazy from turbohtml import Document, Element, Node, Text

from rlm_workbench.context.files.web.styles import UNSTYLED, Style, Styles
from rlm_workbench.context.files.web.tables import LIST_MARKER

_UNKNOWN_BLOCKS = "center, dialog, dir, fieldset, form, hgroup, legend, search"  # turbohtml runs these together
_INLINE = frozenset({"span", "a", "b", "i", "em", "strong", "small", "font", "label", "time", "cite"})
_TABLE_PARTS = frozenset({"table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th"})
_BLOCK_DISPLAYS = ("block", "flex", "grid", "table", "table-row", "table-caption", "list-item", "flow-root")
_STRUCTURE = "h1, h2, h3, h4, h5, h6, ul, ol, pre, table"
_ARIA_CELLS = "[role=cell], [role=gridcell], [role=columnheader], [role=rowheader]"
_TRACK = re.compile(r"\[[^\[\]]*\]|([^\s(]++(?:\((?:[^()]|\([^()]*\))*+\))?)")
_REPEAT = re.compile(r"repeat\( *([\w-]+) *,(.*)\)")
_GRID_COLUMN = re.compile(r"(?:(?P<first>\d{1,3})|auto)?[ /]*(?:span +(?P<span>\d{1,3})|(?P<end>-?\d{1,3}))?")

type _Row = list[tuple[Node, int]]  # each cell's content, and how many columns it covers


class _Kind(Enum):
    TABLE_ROW = auto()
    SIDE_BY_SIDE = auto()  # a table's row only if there are more like it


def lay_out(page: Document, styles: Styles) -> None:
    """Rewrites the tree so that its tags say what its styles show."""
    for element in page.select(_UNKNOWN_BLOCKS):
        element.tag = "div"
    for button in page.select("button:not(pre *)"):
        _set_apart(button)
    cells = [cell for cell in page.select(_ARIA_CELLS) if cell.tag not in _TABLE_PARTS]
    floating, containers, undisplayed = [], [], []
    for element, style in styles.items():
        if not (style.display or style.is_set_apart or style.keeps_lines):
            continue
        if element.parent is None:  # it has been replaced by its text
            continue
        _set_flow(element, style)
        if element.tag in _TABLE_PARTS and (element.tag not in ("td", "th") or style.display == "table-cell"):
            continue
        if style.display == "none" and element.tag in ("td", "th"):
            undisplayed.append(element)
        elif style.display == "table-cell":
            cells.append(element)
        elif style.display.endswith(("flex", "grid")):
            containers.append(element)
        elif _floats(style):
            floating.append(element)

    for row in _parents(undisplayed):
        _close_up(row, styles)
    rows = {}
    for parent in _parents(floating):
        if all(isinstance(item, Element) and _floats(styles.get(item, UNSTYLED)) for item in _items(parent, styles)):
            rows[parent] = _Kind.SIDE_BY_SIDE
    for container in containers:
        if _arrange(container, styles):
            rows[container] = _Kind.SIDE_BY_SIDE
    _tabulate(rows | dict.fromkeys(_parents(cells), _Kind.TABLE_ROW), styles)


def _set_flow(element: Element, style: Style) -> None:
    if style.keeps_lines:
        _keep_lines(element, style)
    if style.display == "inline" and element.tag == "div":
        element.tag = "span"
    if element.tag in _INLINE:
        if style.display in _BLOCK_DISPLAYS:
            element.tag = "div"
        elif style.is_set_apart and not element.closest("pre"):
            _set_apart(element)


def _keep_lines(element: Element, style: Style) -> None:
    """turbohtml makes a block of code of anything whose own style keeps its spaces, be it a word or a table."""
    has_lines = "\n" in element.text.strip() and not element.select_one(_STRUCTURE)
    if "white-space" in (element.attr("style") or "").lower():
        is_code = style.declared["white-space"] == "pre" and element.tag == "div" and not element.select_one(_STRUCTURE)
        if is_code or (has_lines and element.tag in ("div", "p")):
            return
        del element.attrs["style"]
    if has_lines and not element.closest("pre"):
        for text in [node for node in element.descendants if isinstance(node, Text)]:
            first, *others = text.data.split("\n")
            text.replace_with(Text(first), *(node for line in others for node in (Element("br"), Text(line))))


def _set_apart(node: Node) -> None:
    node.insert_before(Text(" "))
    node.insert_after(Text(" "))


def _floats(style: Style) -> bool:
    return style.is_set_apart and (style.display == "inline-block" or style.declared.get("float") == "left")


def _close_up(row: Element, styles: Styles) -> None:
    """A cell that is not displayed takes no column, so what it holds joins its neighbour."""
    shown = [cell for cell in _items(row, styles) if isinstance(cell, Element)]
    if not shown:
        return
    neighbour = shown[0]
    for cell in [child for child in row.children if isinstance(child, Element)]:
        if styles.get(cell, UNSTYLED).display != "none":
            neighbour = cell
        elif cell.text.strip():
            cell.tag = "div"
            neighbour.append(cell)
        else:
            cell.extract()


def _parents(elements: list[Element]) -> list[Element]:
    return [parent for parent in dict.fromkeys(element.parent for element in elements) if isinstance(parent, Element)]


def _items(container: Element, styles: Styles) -> list[Node]:
    """The children that take up room."""
    items: list[Node] = []
    for child in container.children:
        if isinstance(child, Text):
            if child.data.strip():
                items.append(child)
        elif isinstance(child, Element) and child.tag != "br" and styles.get(child, UNSTYLED).display != "none":
            items.append(child)
    return items


def _arrange(container: Element, styles: Styles) -> bool:
    """Keeps the items of a flex box or a grid apart. Returns whether they stand in a single row."""
    for item in _items(container, styles):
        if isinstance(item, Element) and styles.get(item, UNSTYLED).display == "contents":
            item.unwrap()
    style, items = styles[container], _items(container, styles)
    if len(items) < 2:
        return False
    columns = _column_count(style, len(items))
    for item in items:
        if columns == 1 and isinstance(item, Element) and item.tag in _INLINE:
            item.tag = "div"
        else:
            _set_apart(item)
    if 1 < columns < len(items) and not container.select_one(_STRUCTURE):
        _build_table(_grid_rows(items, columns, styles), before=items[0])
    return columns >= len(items)


def _column_count(style: Style, items: int) -> int:
    if style.display.endswith("flex"):
        return 1 if "column" in style.declared.get("flex-direction", "") else items
    if "column" in style.declared.get("grid-auto-flow", ""):
        return items
    count = 0
    for track in filter(None, _TRACK.findall(style.declared.get("grid-template-columns", ""))):
        if repeat := _REPEAT.fullmatch(track):
            if not re.fullmatch(r"\d{1,3}", repeat[1]):  # as many as fit the window
                return 1
            count += int(repeat[1]) * len(list(filter(None, _TRACK.findall(repeat[2]))))
        else:
            count += 1
    return max(count, 1)


def _grid_rows(items: list[Node], columns: int, styles: Styles) -> list[_Row]:
    rows: list[_Row] = []
    filled = columns
    for item in items:
        style = styles.get(item, UNSTYLED) if isinstance(item, Element) else UNSTYLED
        first, span = _grid_place(style, columns)
        if filled + span > columns or (first is not None and first < filled):
            rows.append([])
            filled = 0
        if first is not None and first > filled:
            rows[-1].append((Text(""), first - filled))
            filled = first
        rows[-1].append((item, span))
        filled += span
    return rows


def _grid_place(style: Style, columns: int) -> tuple[int | None, int]:
    """The column that an item asks for, if it asks for one, and how many it covers."""
    place = _GRID_COLUMN.fullmatch(style.declared.get("grid-column", ""))
    if not place:
        return None, 1
    first = int(place["first"]) - 1 if place["first"] else None
    if first is not None and place["end"]:
        return first, max(int(place["end"]) % (columns + 2) - 1 - first, 1)  # -1 is the line after the last column
    return first, max(int(place["span"] or 1), 1)


def _tabulate(rows: dict[Element, _Kind], styles: Styles) -> None:
    """Makes a table of each run of like rows."""
    cells = {row: _items(row, styles) for row in rows}
    for row, kind in rows.items():
        if kind is _Kind.TABLE_ROW and row.tag in ("body", *_TABLE_PARTS) and cells[row]:
            _build_table([[(cell, 1) for cell in cells[row]]], before=cells[row][0])

    def likeness(node: Node) -> _Kind | int | None:
        if not isinstance(node, Element) or node not in rows or node.tag in ("body", *_TABLE_PARTS):
            return None
        if rows[node] is _Kind.TABLE_ROW:
            return _Kind.TABLE_ROW
        if len(cells[node]) < 2 or node.matches(f"{_STRUCTURE}, ol > li, pre *") or node.select_one(_STRUCTURE):
            return None
        return len(cells[node])

    for group in _parents(list(rows)):  # a header and a body are often wrapped apart
        is_whole = styles.get(group, UNSTYLED).display == "table" or group.attr("role") in ("table", "grid")
        is_wrapper = group.tag == "div" and group not in rows and group.parent not in rows and not is_whole
        if is_wrapper and group.parent and all(map(likeness, _items(group, styles))):
            for item in _items(group, styles):
                if isinstance(item, Element) and item.tag in _INLINE:
                    item.tag = "div"
            group.unwrap()
    for parent in _parents(list(rows)):
        for like, nodes in groupby(_items(parent, styles), likeness):
            run = [node for node in nodes if isinstance(node, Element)]
            if not like or (parent in rows and like is not _Kind.TABLE_ROW):
                continue
            if like is _Kind.TABLE_ROW or run[1:] or LIST_MARKER.fullmatch(cells[run[0]][0].text.strip()):
                _build_table([[(cell, 1) for cell in cells[row]] for row in run], before=run[0])
                for row in run:
                    row.tag = "div"


def _build_table(rows: list[_Row], before: Node) -> None:
    table = Element("table")
    before.insert_before(table)
    for row in rows:
        table.append(line := Element("tr"))
        for content, span in row:
            line.append(cell := Element("td", {"colspan": str(span)}))
            cell.append(content)
