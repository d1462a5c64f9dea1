"""What a Word file's styles, and the properties of its paragraphs and runs, make of its text."""

import re
from typing import NamedTuple

from rlm_workbench.context.files import runs
from rlm_workbench.context.files.blocks import CODE_STYLES, whole_number
from rlm_workbench.context.files.package import Element
from rlm_workbench.context.files.symbols import is_symbol_font
from rlm_workbench.context.files.word.markup import OFF, children_of, find, setting, value

_EFFECTS = frozenset({"outline", "shadow", "emboss", "imprint", "textOutline", "textFill", "glow"})  # show any colour
_OF_A_RUN = _EFFECTS | {"rStyle", "rFonts", "sz", "color", "highlight", "shd"}
_OF_A_RUN |= {"strike", "dstrike", "vanish", "vertAlign", "position"}
_TOGGLES = ("strike", "vanish")  # set by both a paragraph's style and a run's, these are off again
_HIGHLIGHTS = {"black": "000000", "white": runs.WHITE}
_HEADING = re.compile(r"heading ([1-9])")
_LEAST_SHIFT = 6  # half points; a smaller one only nudges the text into line
_TOO_SMALL = 4  # half points
_LONGEST_LINEAGE = 50
_MOST_PROPERTIES = 100

type Properties = dict[str, str]


class ParagraphStyle(NamedTuple):
    id: str = ""
    heading: int = 0
    list_id: str = ""
    list_level: str = ""
    is_code: bool = False
    backdrop: str = ""  # empty where what is behind it shows through


class Styles:
    def __init__(self, root: Element | None) -> None:
        styles = [] if root is None else root.findall("{*}style")
        self._styles = {value(style, "styleId"): style for style in styles}
        usual = [style for style in styles if value(style, "default", "0") not in OFF]
        self._usual = next((value(style, "styleId") for style in usual if value(style, "type") == "paragraph"), "")
        self._defaults = _run_properties(None if root is None else root.find("{*}docDefaults/*/{*}rPr"))
        self._paragraphs: dict[str, ParagraphStyle] = {}
        self._shades: dict[str, bool] = {}
        self._looks: dict[object, tuple[int, str]] = {}

    def paragraph(self, style_id: str) -> ParagraphStyle:
        if style_id not in self._paragraphs:
            style = ParagraphStyle(style_id if style_id in self._styles else self._usual)
            for ancestor in self._lineage(style.id):
                style = with_properties(style, children_of(find(ancestor, "pPr")))
                name = setting(ancestor, "name").lower()
                if heading := _HEADING.fullmatch(name):
                    style = style._replace(heading=int(heading[1]))
                elif name == "title":
                    style = style._replace(heading=1)
                elif name in CODE_STYLES:
                    style = style._replace(is_code=True)
            self._paragraphs[style_id] = style
        return self._paragraphs[style_id]

    def run(self, paragraph_style: str, backdrop: str, properties: Element | None) -> tuple[int, str]:
        """The look of a run with these properties, and its font if that is one of signs."""
        key: tuple[object, ...] = (paragraph_style, backdrop)
        if properties is not None:
            for each in properties[:_MOST_PROPERTIES]:
                key += (each.tag, *each.items())
        found = self._looks.get(key)
        if found is None:
            found = self._looks[key] = self._resolve(paragraph_style, backdrop, _run_properties(properties))
        return found

    def shades_cells(self, table_style: str) -> bool:
        if table_style not in self._shades:
            shadings = (shading for style in self._lineage(table_style) for shading in style.iter("{*}shd"))
            self._shades[table_style] = any(shade_of(shading) not in ("", runs.WHITE) for shading in shadings)
        return self._shades[table_style]

    def _resolve(self, paragraph_style: str, backdrop: str, direct: Properties) -> tuple[int, str]:
        of_paragraph, of_run = self._inherited(paragraph_style), self._inherited(direct.get("rStyle", ""))
        properties = self._defaults | of_paragraph | of_run
        for name in _TOGGLES:
            if _is_set(of_paragraph, name) and _is_set(of_run, name):
                properties[name] = "0"
        properties |= direct
        font = properties.get("rFonts", "")
        return _look(properties, backdrop), font if is_symbol_font(font) else ""

    def _inherited(self, style_id: str) -> Properties:
        properties: Properties = {}
        for style in self._lineage(style_id):
            properties |= _run_properties(find(style, "rPr"))
        return properties

    def _lineage(self, style_id: str) -> list[Element]:
        """The style and those that it is based on, the oldest first."""
        lineage: list[Element] = []
        while style_id in self._styles and len(lineage) < _LONGEST_LINEAGE:
            lineage.append(self._styles[style_id])
            style_id = setting(lineage[-1], "basedOn")
        return lineage[::-1]


def with_properties(style: ParagraphStyle, properties: dict[str, Element]) -> ParagraphStyle:
    """The style with what the children of a `pPr` change in it."""
    if "outlineLvl" in properties:
        style = style._replace(heading=(whole_number(value(properties["outlineLvl"]), 9, 9) + 1) % 10)
    if "numPr" in properties:
        numbering = children_of(properties["numPr"])
        style = style._replace(
            list_id=value(numbering.get("numId"), default=style.list_id),
            list_level=value(numbering.get("ilvl"), default=style.list_level),
        )
    if "shd" in properties:
        style = style._replace(backdrop=shade_of(properties["shd"]))
    if "framePr" in properties and not style.backdrop:  # it floats, and may lie on anything
        style = style._replace(backdrop=runs.UNKNOWN)
    return style


def shade_of(shading: Element | None) -> str:
    """The colour of a `shd`, or nothing if it is clear."""
    pattern, fill = value(shading, default="clear"), value(shading, "fill", "auto").lower()
    if pattern == "nil":
        return ""
    if pattern != "clear" or (fill == "auto" and value(shading, "themeFill")):
        return runs.UNKNOWN
    return "" if fill == "auto" else fill


def _run_properties(element: Element | None) -> Properties:
    properties = {}
    for name, child in children_of(element).items():
        if name == "shd":
            properties[name] = shade_of(child)
        elif name == "rFonts":
            if font := value(child, "asciiTheme") or value(child, "ascii") or value(child, "hAnsi"):
                properties[name] = font
        elif name in _OF_A_RUN:
            properties[name] = value(child, default="1")
    return properties


def _look(properties: Properties, backdrop: str) -> int:
    look = runs.PLAIN
    if _is_set(properties, "strike") or _is_set(properties, "dstrike"):
        look |= runs.STRUCK
    if _is_set(properties, "vanish") or _is_unseen(properties, backdrop):
        look |= runs.HIDDEN
    alignment, position = properties.get("vertAlign"), properties.get("position", "")
    if alignment in ("superscript", "subscript"):
        look |= runs.RAISED if alignment == "superscript" else runs.LOWERED
    elif whole_number(position.removeprefix("-"), 0) >= _LEAST_SHIFT:
        look |= runs.LOWERED if position.startswith("-") else runs.RAISED
    return look


def _is_unseen(properties: Properties, backdrop: str) -> bool:
    if 0 < whole_number(properties.get("sz"), 0) <= _TOO_SMALL:
        return True
    if any(_is_set(properties, effect) for effect in _EFFECTS):
        return False
    colour, highlight = properties.get("color", "auto"), properties.get("highlight", "none")
    if highlight == "none":  # the automatic colour gives way to a dark shade, though not to a highlight
        return runs.is_lost_in(colour, properties.get("shd") or backdrop)
    return runs.is_lost_in(colour.replace("auto", "000000"), _HIGHLIGHTS.get(highlight, runs.UNKNOWN))


def _is_set(properties: Properties, name: str) -> bool:
    return properties.get(name, "0") not in OFF
