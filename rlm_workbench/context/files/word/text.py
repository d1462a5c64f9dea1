"""The paragraphs and tables of one part of a Word file, as marked text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from rlm_workbench.context.files import runs
from rlm_workbench.context.files.blocks import Blocks, Tables
from rlm_workbench.context.files.equations import equation_text
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.package import Element, Package
from rlm_workbench.context.files.runs import Paragraph
from rlm_workbench.context.files.symbols import symbol_text
from rlm_workbench.context.files.word.drawings import Drawings
from rlm_workbench.context.files.word.fields import Fields, sign
from rlm_workbench.context.files.word.markup import children_of, find, is_on, local_name, value
from rlm_workbench.context.files.word.numbering import Numbering
from rlm_workbench.context.files.word.styles import Styles, shade_of, with_properties
from rlm_workbench.context.files.word.tables import table_rows

_CHANGES = {"ins": runs.INSERTED, "moveTo": runs.INSERTED, "del": runs.STRUCK, "moveFrom": runs.STRUCK}
_WRAPPERS = frozenset({"hyperlink", "smartTag", "customXml", "dir", "bdo", "sdtContent"})
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTE_PREFIXES = {"footnoteReference": "fn", "endnoteReference": "en"}
_FORM_CONTROLS = frozenset({"text", "comboBox", "dropDownList", "date"})
_DOCUMENT_PROPERTY = re.compile("[cC]oreProperties|CoverPageProperties|:Properties")
_HEX = re.compile("[0-9a-fA-F]{1,4}")
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


@dataclass
class WordFile:
    """What the parts of one file share."""

    package: Package
    styles: Styles
    numbering: Numbering
    figures: Figures = field(default_factory=Figures)
    tables: Tables = field(default_factory=Tables)
    comments: dict[str, str] = field(default_factory=dict)  # the marks of those that have not been placed, by id
    note_looks: dict[str, int] = field(default_factory=dict)  # a note is struck or hidden if its sign is


class Place(NamedTuple):
    """What text takes from all that holds it."""

    look: int = runs.PLAIN
    backdrop: str = runs.WHITE
    is_ticked: bool | None = None  # within a check box

    def within(self, look: int, backdrop: str = "") -> Place:
        return Place(self.look | look, backdrop or self.backdrop, self.is_ticked) if look or backdrop else self


class WordText:
    def __init__(self, file: WordFile, part: str, in_margin: bool = False) -> None:
        self._file = file
        self._drawings = Drawings(file.package, part, file.figures)
        self._fields = Fields(in_margin)

    def text(self, elements: Iterable[Element], place: Place, is_inline: bool = False) -> str:
        blocks = Blocks(is_inline)
        self.add_blocks(blocks, elements, place)
        return blocks.text()

    def add_blocks(self, blocks: Blocks, elements: Iterable[Element], place: Place) -> None:
        for element in elements:
            name = local_name(element.tag)
            if name == "p":
                self._add_paragraph(blocks, element, place)
            elif name == "tbl":
                self._add_table(blocks, element, place)
            elif name == "altChunk":
                blocks.add(self._file.figures.add(None, "Embedded document"))
            elif name in ("oMathPara", "oMath"):
                blocks.add(runs.marked_text([(place.look, equation_text(element))]))
            elif opened := _opened(element, name, place):
                self.add_blocks(blocks, *opened)

    def _add_paragraph(self, blocks: Blocks, element: Element, place: Place) -> None:
        first = element[0] if len(element) else None
        properties = children_of(first) if first is not None and local_name(first.tag) == "pPr" else {}
        style = self._file.styles.paragraph(value(properties.get("pStyle")))
        if properties:
            style = with_properties(style, properties)
        paragraph = Paragraph()
        item = None
        if style.list_id:
            ending = children_of(properties.get("rPr"))
            item = self._file.numbering.next_item(style, is_deleted="del" in ending or "moveFrom" in ending)
        self._add_content(paragraph, element[:], style.id, place.within(runs.PLAIN, style.backdrop))
        blocks.add_paragraph(paragraph, style.heading, item, style.is_code)

    def _add_table(self, blocks: Blocks, table: Element, place: Place) -> None:
        properties = children_of(next(table.iterchildren("{*}tblPr"), None))
        may_be_shaded = self._file.styles.shades_cells(value(properties.get("tblStyle")))
        place = place.within(runs.PLAIN, runs.UNKNOWN if may_be_shaded else shade_of(properties.get("shd")))

        def read(cell: Element, look: int, shade: str) -> str:
            inner = place.within(look, shade)
            holder = cell.getparent()
            if holder is not None and local_name(holder.tag) == "sdtContent":
                inner = _within_control(next(holder.iterancestors()), inner)
            return self.text(cell[:], inner, is_inline=True)

        blocks.add(self._file.tables.text(table_rows(table, read)))

    def _add_content(self, paragraph: Paragraph, elements: Iterable[Element], style: str, place: Place) -> None:
        for element in elements:
            name = local_name(element.tag)
            if name == "r":
                self._add_run(paragraph, element, style, place)
            elif name == "pPr":
                continue
            elif name in ("oMath", "oMathPara"):
                paragraph.add_equation(place.look, equation_text(element))
            elif name == "fldSimple":
                self._fields.begin(paragraph)
                self._fields.add_code(value(element, "instr"))
                if len(element):
                    self._fields.separate()
                self._add_content(paragraph, element, style, place)
                self._fields.end(paragraph, place.look)
            elif name in ("p", "tbl"):  # against the rules, but Word shows it
                paragraph.attach(self.text([element], place))
            elif opened := _opened(element, name, place):
                self._add_content(paragraph, opened[0], style, opened[1])
                if opened[1].look & ~place.look & runs.FIELD:
                    paragraph.runs.append((runs.PLAIN, ""))  # so that the next field gets a mark of its own

    def _add_run(self, paragraph: Paragraph, run: Element, style: str, place: Place) -> None:
        look, font = -1, ""
        for element in run[:]:
            name = local_name(element.tag)
            if look < 0:
                look, font = self._file.styles.run(style, place.backdrop, element if name == "rPr" else None)
                look |= place.look
            if name in ("t", "delText"):
                text = element.text or ""
                if element.get(_SPACE) != "preserve":
                    text = text.strip(" \t\r\n")
                if place.is_ticked is not None and len(text) == 1 and text != " ":
                    paragraph.add_box(look, place.is_ticked)
                elif text:
                    paragraph.runs.append((look | self._fields.look, symbol_text(text, font) if font else text))
            elif name != "rPr":
                self._add_element(paragraph, element, look, style, place)

    def _add_element(self, paragraph: Paragraph, element: Element, own_look: int, style: str, place: Place) -> None:
        """Something in a run, other than its text."""
        look, name = own_look | self._fields.look, local_name(element.tag)
        match name:
            case _ if name in _CHARACTERS:
                paragraph.runs.append((look, _CHARACTERS[name]))
            case "sym" if place.is_ticked is not None:
                paragraph.add_box(look, place.is_ticked)
            case "sym" if _HEX.fullmatch(code := value(element, "char")):
                paragraph.runs.append((look, sign(int(code, 16), value(element, "font"))))
            case "instrText" | "delInstrText":
                self._fields.add_code(element.text or "")
            case "fldChar" if value(element, "fldCharType") == "begin":
                self._fields.begin(paragraph, find(element, "ffData"))
            case "fldChar" if value(element, "fldCharType") == "separate":
                self._fields.separate()
            case "fldChar":
                self._fields.end(paragraph, own_look)
            case "footnoteReference" | "endnoteReference":
                note = _NOTE_PREFIXES[name] + value(element, "id")
                self._file.note_looks[note] = look & runs.STANDING
                paragraph.runs.append((look & runs.STANDING, f"[^{note}]"))
            case "commentReference":
                paragraph.runs.append((runs.COMMENT, self._file.comments.pop(value(element, "id"), "")))
            case "drawing" | "pict" | "object":
                self._drawings.add(paragraph, element, look & runs.STANDING, self._read_box)
            case "ruby":
                self._add_content(paragraph, element.iterfind("{*}rubyBase/*"), style, place)
                reading = "".join(each.text or "" for each in element.iterfind("{*}rt//{*}t"))
                paragraph.runs.append((look, f"({reading})"))
            case "AlternateContent":
                for each in _chosen(element):
                    self._add_element(paragraph, each, own_look, style, place)
            case "t":
                paragraph.runs.append((look, element.text or ""))

    def _read_box(self, content: Element, look: int, backdrop: str) -> str:
        outer, self._fields = self._fields, Fields(self._fields.in_margin)
        text = self.text(content, Place(look, backdrop))
        self._fields = outer
        return text


def _opened(element: Element, name: str, place: Place) -> tuple[Iterable[Element], Place] | None:
    """What an element that only wraps others holds, and the place within it. None for any other element."""
    if name in _WRAPPERS:
        return element, place
    if name in _CHANGES:
        return element, place.within(_CHANGES[name])
    if name == "sdt":
        return element, _within_control(element, place)
    return (_chosen(element), place) if name == "AlternateContent" else None


def _within_control(control: Element, place: Place) -> Place:
    """Only a control that takes a value is a form's field. Others hold a table of contents, or a cover's title."""
    properties = children_of(find(control, "sdtPr"))
    if "checkbox" in properties:
        return place._replace(is_ticked=is_on(properties["checkbox"], "checked"))
    is_filled = "showingPlcHdr" not in properties and not _FORM_CONTROLS.isdisjoint(properties)
    is_property = _DOCUMENT_PROPERTY.search(value(properties.get("dataBinding"), "xpath"))
    return place.within(runs.FIELD) if is_filled and not is_property else place


def _chosen(alternatives: Element) -> list[Element]:
    """The first form of something that is given in two, unless that is an emoji's code, which the second spells out."""
    if not len(alternatives):
        return []
    return list(alternatives[-1] if alternatives[0].get("Requires") == "w16se" else alternatives[0])
