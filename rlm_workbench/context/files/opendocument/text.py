"""OpenDocument's paragraphs, lists, tables and frames as marked text."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial

from rlm_workbench.context.files import runs
from rlm_workbench.context.files.blocks import PAGE_NUMBER, Blocks, Item, Tables, whole_number
from rlm_workbench.context.files.equations import equation_text
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.opendocument import objects
from rlm_workbench.context.files.opendocument.lists import DEEPEST, Count, Lists
from rlm_workbench.context.files.opendocument.names import (
    DRAW,
    FIELDMARK,
    FORM,
    ID,
    LIBREOFFICE,
    OFFICE,
    PRESENTATION,
    TABLE,
    TEXT,
)
from rlm_workbench.context.files.opendocument.styles import Style, Styles
from rlm_workbench.context.files.opendocument.tables import table_rows
from rlm_workbench.context.files.package import Element, Package, tag_of
from rlm_workbench.context.files.runs import Paragraph
from rlm_workbench.context.files.symbols import symbol_text

_P, _H, _SPAN, _STYLE_NAME = f"{TEXT}p", f"{TEXT}h", f"{TEXT}span", f"{TEXT}style-name"
_HIDDEN_PARAGRAPH, _TABLE_STYLE = f"{TEXT}hidden-paragraph", f"{TABLE}style-name"
_INDEXES = "table-of-content alphabetical-index bibliography illustration-index table-index object-index user-index"
_HOLDERS = frozenset([*_INDEXES.split(), "section", "index-body", "index-title", "numbered-paragraph"])
_FORM_CONTROLS = [f"{LIBREOFFICE}{kind}" for kind in ("plain-text", "dropdown", "combobox", "date")]
_WHITE_SPACE = re.compile("[ \xa0\t\r\n]{2,}|[\t\r\n]")
_MOST_SPACES = 20
_PLAIN = Style()


class OpenDocumentText:
    """Reads the text of one part, given its root. Of that it needs only the styles, forms and tracked changes."""

    def __init__(self, package: Package, figures: Figures, part: Element, shared: Element | None = None) -> None:
        """`shared` is the root of styles.xml, which is read from the package unless it is given."""
        self.styles = Styles(part, package.xml("styles.xml") if shared is None else shared)
        self.notes: list[str] = []  # the footnotes and endnotes met so far
        self._figures, self._part = figures, part
        self._files = objects.Files(package, figures)
        self._in_margin = part is shared
        self._tables = Tables()
        self._lists = Lists(self.styles)
        # By the look that they give: the changes and fields that have begun and not ended.
        self._open: dict[int, set[str | None]] = {runs.INSERTED: set(), runs.STRUCK: set(), runs.FIELD: set()}
        self._open_look = runs.PLAIN
        self._fields: list[tuple[Paragraph, int]] = []  # where each open field began

    def text(self, elements: Iterable[Element], style: Style = _PLAIN, is_inline: bool = False) -> str:
        """The text of some paragraphs, lists, tables or shapes, or of those in an element. Blank lines part them."""
        blocks = Blocks(is_inline)
        self.add_blocks(blocks, elements, style)
        return blocks.text()

    def cell_text(self, cell: Element, style_name: str | None = None, style: Style = _PLAIN) -> str:
        """A table cell's text. The named style is its column's or row's, for a cell that has none of its own."""
        style = self.styles.applied(style, "table-cell", cell.get(_TABLE_STYLE, style_name))
        return self.text(cell[:], style, is_inline=True)

    def add_blocks(self, blocks: Blocks, elements: Iterable[Element], style: Style) -> None:
        for element in elements:
            if element.tag in (_P, _H):
                self._add_paragraph(blocks, element, style, None)
            elif (tag := tag_of(element)) == "list":
                self._add_list(blocks, element, style, self._lists.count_of(element), None, 0)
            elif tag == "table":
                self._add_table(blocks, element, style)
            elif tag in _HOLDERS:
                inner = self.styles.applied(style, "section", element.get(_STYLE_NAME))
                is_hidden = element.get(f"{TEXT}display") == "none" or element.get(f"{TEXT}is-hidden") == "true"
                self.add_blocks(blocks, element, inner.within(runs.HIDDEN) if is_hidden else inner)
            elif tag.startswith("change") or tag == "annotation" or str(element.tag).startswith(DRAW):
                paragraph = Paragraph()
                self._add_element(paragraph, element, style)
                blocks.add_paragraph(paragraph)

    def add_shape(self, paragraph: Paragraph, shape: Element, look: int, backdrop: str) -> None:
        """A frame, a drawn shape or a group of them, which lies on a backdrop of this colour."""
        tag = tag_of(shape)
        if shape.get(f"{DRAW}display") in ("none", "printer"):
            look |= runs.HIDDEN
        style = Style(look, around=look, backdrop=backdrop if tag == "frame" else runs.UNKNOWN)
        style = self.styles.applied(style, "presentation", shape.get(f"{PRESENTATION}style-name"))
        style = self.styles.applied(style, "graphic", shape.get(f"{DRAW}style-name"))
        if tag in ("g", "a"):
            if shape.find(f"{DRAW}connector") is not None or objects.alt_text(shape):
                paragraph.runs.append((look, self._figures.add(None, objects.alt_text(shape) or "Drawing")))
            for member in shape.iterchildren(f"{DRAW}*"):
                self.add_shape(paragraph, member, look, runs.UNKNOWN)
        elif tag == "frame":
            self._add_frame(paragraph, shape, style)
        elif tag == "control":
            if (control := self._controls.get(shape.get(f"{DRAW}control", ""))) is not None:
                objects.add_control(paragraph, look, control)
        elif text := self.text(shape.iterchildren(f"{TEXT}*", "{*}table"), style, is_inline=True):
            paragraph.attach(text)
        elif alt := objects.alt_text(shape):
            paragraph.runs.append((look, self._figures.add(None, alt)))

    def _add_paragraph(self, blocks: Blocks, element: Element, outer: Style, item: Item | None) -> None:
        name = element.get(_STYLE_NAME)
        style = self.styles.applied(outer, "paragraph", name)
        paragraph = Paragraph()
        self._add_content(paragraph, element, style)
        heading = 0
        if element.tag == _H:
            heading = whole_number(element.get(f"{TEXT}outline-level"), 1, DEEPEST + 1) or 1
            item = item or Item(None, 0, self._lists.heading_label(element, heading - 1))
        blocks.add_paragraph(paragraph, heading, item, style.is_code)

    def _add_list(
        self, blocks: Blocks, listing: Element, style: Style, count: Count, name: str | None, level: int
    ) -> None:
        name = listing.get(_STYLE_NAME, name)
        for entry in listing:
            is_labelled = tag_of(entry) == "list-item"
            for element in entry:
                if element.tag in (_P, _H):
                    label = self._lists.item_label(count, name, level, entry, element) if is_labelled else ""
                    self._add_paragraph(blocks, element, style, Item(count, level, label))
                    is_labelled = False
                elif tag_of(element) == "list":
                    self._add_list(blocks, element, style, count, name, min(level + 1, DEEPEST))

    def _add_table(self, blocks: Blocks, table: Element, outer: Style) -> None:
        style = self.styles.applied(outer, "table", table.get(_TABLE_STYLE))
        if table.get(f"{TABLE}template-name") and self._part.find(f"*/{OFFICE}text") is None:
            style = style._replace(backdrop=runs.UNKNOWN)  # on a slide, the template fills the cells

        def reader_for(row: Element) -> Callable[[Element], str]:
            inner = self.styles.applied(style, "table-row", row.get(_TABLE_STYLE))
            return partial(self.cell_text, style_name=row.get(f"{TABLE}default-cell-style-name"), style=inner)

        blocks.add(self._tables.text(table_rows(table, reader_for, self._tables)))

    def _add_content(self, paragraph: Paragraph, element: Element, style: Style) -> None:
        if text := element.text:
            paragraph.runs.append((style.look | self._open_look, _shown(text, style)))
        for child in element[:]:  # a slice is made faster than an iterator
            tag = child.tag
            if tag == _SPAN:
                self._add_content(paragraph, child, self.styles.applied(style, "text", child.get(_STYLE_NAME)))
            elif tag == _HIDDEN_PARAGRAPH and child.get(f"{TEXT}is-hidden") == "true" and not style.around:
                paragraph.runs = [(look | runs.HIDDEN, text) for look, text in paragraph.runs]
                style = style.within(runs.HIDDEN)
            else:
                self._add_element(paragraph, child, style)
            if text := child.tail:
                paragraph.runs.append((style.look | self._open_look, _shown(text, style)))

    def _add_element(self, paragraph: Paragraph, element: Element, style: Style) -> None:
        look = style.look | self._open_look
        match tag_of(element):
            case "s":
                paragraph.runs.append((look, " " * whole_number(element.get(f"{TEXT}c"), 1, _MOST_SPACES)))
            case "tab":
                paragraph.runs.append((look, " "))
            case "line-break":
                paragraph.runs.append((look, "\n"))
            case "number" | "script":
                pass
            case "page-number" | "page-count" if self._in_margin:
                paragraph.runs.append((look & runs.STANDING, PAGE_NUMBER))
            case "note":
                self._add_note(paragraph, element, look & runs.STANDING)
            case "annotation":
                paragraph.runs.append((runs.COMMENT, objects.comment_on(element, self.text(element, is_inline=True))))
            case "change" | "change-start" | "change-end":
                self._add_change(paragraph, element, style)
            case "fieldmark":
                objects.add_fieldmark(paragraph, look, element)
            case "fieldmark-start" | "fieldmark-separator" | "fieldmark-end":
                self._add_field_edge(paragraph, element)
            case "content-control" if element.get(f"{LIBREOFFICE}checkbox") == "true":
                paragraph.add_box(look, element.get(f"{LIBREOFFICE}checked") == "true")
            case _ if _is_filled_in(element):
                self._add_content(paragraph, element, style.within(runs.FIELD))
                paragraph.runs.append((runs.PLAIN, ""))
            case "hidden-text" if element.get(f"{TEXT}is-hidden") == "true":
                paragraph.runs.append((look | runs.HIDDEN, element.get(f"{TEXT}string-value", "")))
            case "ruby-text":
                paragraph.runs.append((look, f"({element.text or ''})"))
            case _ if str(element.tag).startswith(DRAW):
                is_in_line = element.get(f"{TEXT}anchor-type") == "as-char"
                self.add_shape(paragraph, element, look & runs.STANDING, style.backdrop if is_in_line else runs.UNKNOWN)
            case _:
                self._add_content(paragraph, element, style)

    def _add_note(self, paragraph: Paragraph, note: Element, look: int) -> None:
        sign = f"[^{note.get(f'{TEXT}id') or f'odt{len(self.notes)}'}]"
        paragraph.runs.append((look, sign))
        body = self.text(note.iterfind(f"{TEXT}note-body/*"), _PLAIN.within(look), is_inline=True)
        self.notes.append(f"{sign}: {body.replace('\n\n', ' ')}")

    def _add_change(self, paragraph: Paragraph, edge: Element, style: Style) -> None:
        key = edge.get(f"{TEXT}change-id")
        if tag_of(edge) == "change-end":
            self._set_open(key, runs.PLAIN)
            return
        change = self._changes.pop(key, None)
        if change is None:
            return
        if tag_of(edge) == "change-start":
            self._set_open(key, {"insertion": runs.INSERTED, "deletion": runs.STRUCK}.get(tag_of(change), runs.PLAIN))
            return
        apart = ""
        for element in _outermost_paragraphs(change):
            paragraph.runs.append((runs.STRUCK, apart))
            self._add_content(paragraph, element, style.within(runs.STRUCK))
            apart = "\n\n"

    def _add_field_edge(self, paragraph: Paragraph, edge: Element) -> None:
        """Word's fields have a start and an end, and their code stands before a separator."""
        if tag_of(edge) == "fieldmark-start":
            self._fields.append((paragraph, len(paragraph.runs)))
            if edge.get(f"{FIELDMARK}type", "").endswith("FORMTEXT"):
                self._set_open(f"field {len(self._fields)}", runs.FIELD)
        elif self._fields and tag_of(edge) == "fieldmark-separator":
            del paragraph.runs[self._fields[-1][1] if self._fields[-1][0] is paragraph else 0 :]
        elif self._fields:
            self._set_open(f"field {len(self._fields)}", runs.PLAIN)
            self._fields.pop()
            paragraph.runs.append((runs.PLAIN, ""))

    def _set_open(self, key: str | None, look: int) -> None:
        for keys in self._open.values():
            keys.discard(key)
        if look:
            self._open[look].add(key)
        self._open_look = sum(each for each, keys in self._open.items() if keys)

    def _add_frame(self, paragraph: Paragraph, frame: Element, style: Style) -> None:
        look, alt = style.around, objects.alt_text(frame)
        content = self._files.content_of(frame)
        if (box := frame.find(f"{DRAW}text-box")) is not None:
            paragraph.attach(self.text(box, style))
        elif (table := frame.find(f"{TABLE}table")) is not None:
            paragraph.attach(self.text([table], style))
        elif content is not None and tag_of(content) == "math":
            paragraph.add_equation(look, equation_text(content))
        elif content is not None and (lines := objects.chart_lines(content)):
            paragraph.attach(runs.marked_text([(look, "\n".join(lines))]))
        elif len(frame):
            alt = alt or ("" if tag_of(frame[0]) == "image" else "Embedded object")
            paragraph.runs.append((look, self._files.picture_of(frame, alt)))
            paragraph.attach(self.text(frame.iterfind(f"{DRAW}image/*"), style._replace(backdrop=runs.UNKNOWN)))

    @cached_property
    def _changes(self) -> dict[str | None, Element]:
        regions = self._part.iterfind(f"*/*/{TEXT}tracked-changes/{TEXT}changed-region")
        return {region.get(f"{TEXT}id") or region.get(ID): region[0] for region in regions if len(region)}

    @cached_property
    def _controls(self) -> dict[str | None, Element]:
        return {control.get(f"{FORM}id") or control.get(ID): control for control in self._part.iter(f"{FORM}*")}


def _shown(text: str, style: Style) -> str:
    if "  " in text or not text.isprintable():
        text = _WHITE_SPACE.sub(" ", text)
    return symbol_text(text, style.symbol_font) if style.symbol_font else text


def _is_filled_in(element: Element) -> bool:
    if tag_of(element) != "content-control":
        return tag_of(element) in ("text-input", "drop-down", "variable-input")
    is_empty = element.get(f"{LIBREOFFICE}showing-place-holder") == "true"
    return not is_empty and any(element.get(kind) == "true" for kind in _FORM_CONTROLS)


def _outermost_paragraphs(element: Element) -> Iterator[Element]:
    for child in element:
        if child.tag in (_P, _H):
            yield child
        elif tag_of(child) != "change-info":
            yield from _outermost_paragraphs(child)
