"""What an OpenDocument file's styles make of its text."""

import re
from typing import NamedTuple

from rlm_workbench.context.files import runs
from rlm_workbench.context.files.blocks import CODE_STYLES
from rlm_workbench.context.files.opendocument.names import DRAW, FO, HREF, OFFICE, STYLE, SVG, TEXT
from rlm_workbench.context.files.package import Element, tag_of
from rlm_workbench.context.files.symbols import is_symbol_font

_PERCENT = re.compile(r"-?\d+(?:\.\d+)?(?=%)")
_LEAST_SHIFT = 15  # percent of the font's height; a smaller one only nudges the text into line
_SMALLER = re.compile(r" [1-8]\d(?:\.\d+)?%")
_TOO_SMALL = re.compile(r"(?:[01](?:\.\d+)?|2)pt")


class Style(NamedTuple):
    """How text is set at some place."""

    look: int = runs.PLAIN  # all that follows from the rest
    around: int = runs.PLAIN  # from what holds the text, such as a deletion or a hidden section
    own: int = runs.PLAIN
    is_tiny: bool = False
    symbol_font: str = ""
    colour: str = runs.UNKNOWN  # the automatic colour always shows
    backdrop: str = runs.WHITE
    is_code: bool = False

    def within(self, look: int) -> Style:
        return self._replace(look=self.look | look, around=self.around | look)


class Styles:
    """The styles that hold in a part: its own automatic ones, and the named ones of styles.xml."""

    def __init__(self, part: Element, shared: Element | None) -> None:
        self._styles: dict[tuple[str, str], Element] = {}
        self.lists: dict[str, Element] = {}
        self.outline = ""  # the name of the list style that numbers headings
        self._fonts: dict[str, str] = {}
        self._applied: dict[tuple[Style, str, str | None], Style] = {}
        self._properties: dict[tuple[str, str | None], dict[str, str]] = {}
        holders = [] if shared is None else list(shared.iterchildren(f"{OFFICE}font-face-decls", f"{OFFICE}styles"))
        holders += part.iterchildren(f"{OFFICE}font-face-decls", f"{OFFICE}automatic-styles")
        for holder in holders:
            for style in holder:
                tag, name = tag_of(style), style.get(f"{STYLE}name", "")
                if tag == "style":
                    self._styles[style.get(f"{STYLE}family", ""), name] = style
                elif tag == "list-style":
                    self.lists[name] = style
                elif tag == "outline-style":
                    self.outline = name or "Outline"
                    self.lists[self.outline] = style
                elif tag == "font-face":
                    self._fonts[name] = style.get(f"{SVG}font-family", name)

    def applied(self, outer: Style, family: str, name: str | None) -> Style:
        """The style of text that is set in a named style, within text that has the outer one."""
        key = (outer, family, name)
        style = self._applied.get(key)
        if style is None:
            style = self._applied[key] = self._apply(outer, self.properties(family, name))
        return style

    def properties(self, family: str, name: str | None) -> dict[str, str]:
        """A style's attributes and those of its properties, with what it inherits."""
        if (family, name) not in self._properties:
            self._properties[family, name] = {}  # for a style that descends from itself
            if name and (style := self._styles.get((family, name))) is not None:
                inherited = self.properties(family, style.get(f"{STYLE}parent-style-name"))
                self._properties[family, name] = inherited | properties_of(style)
        return self._properties[family, name]

    def _apply(self, outer: Style, properties: dict[str, str]) -> Style:
        own, is_tiny, font, colour = outer.own, outer.is_tiny, outer.symbol_font, outer.colour
        line = properties.get(f"{STYLE}text-line-through-style") or properties.get(f"{STYLE}text-line-through-type")
        if line:
            own = own & ~runs.STRUCK | (runs.PLAIN if line == "none" else runs.STRUCK)
        if display := properties.get(f"{TEXT}display"):
            own = own & ~runs.HIDDEN | (runs.HIDDEN if display == "none" else runs.PLAIN)
        if position := properties.get(f"{STYLE}text-position"):
            own = own & ~(runs.RAISED | runs.LOWERED) | _shift(position)
        if size := properties.get(f"{FO}font-size"):
            is_tiny = bool(_TOO_SMALL.fullmatch(size))
        if name := properties.get("font"):
            font = self._fonts.get(name, name)
        colour = properties.get("colour", colour)
        backdrop = backdrop_of(properties, outer.backdrop)
        look = own | outer.around
        if is_tiny or runs.is_lost_in(colour, backdrop):
            look |= runs.HIDDEN
        font = font if is_symbol_font(font) else ""
        return Style(look, outer.around, own, is_tiny, font, colour, backdrop, outer.is_code or "code" in properties)


def properties_of(style: Element) -> dict[str, str]:
    """One style's attributes. What can be said in several ways gets one key, so that an heir overrides it."""
    found = dict(style.items())
    for properties in style:
        found.update(properties.items())
        if properties.tag == f"{STYLE}text-properties":
            if properties.get(f"{FO}background-color"):
                found["highlight"] = found.pop(f"{FO}background-color")
        elif len(properties) and any(picture.get(HREF) for picture in properties):
            found[f"{DRAW}fill"] = "bitmap"
    if font := found.get(f"{STYLE}font-name") or found.get(f"{FO}font-family"):
        found["font"] = font
    if "true" in (found.get(f"{STYLE}use-window-font-color"), found.get(f"{STYLE}text-outline")):
        found["colour"] = runs.UNKNOWN
    elif colour := found.get(f"{FO}color"):
        found["colour"] = colour[1:]
    if found.get(f"{STYLE}name", "").replace("_20_", " ").lower() in CODE_STYLES:
        found["code"] = ""
    return found


def backdrop_of(properties: dict[str, str], outer: str) -> str:
    """The colour behind text that has these properties, where the outer one shows through if they give none."""
    if properties.get("highlight", "").startswith("#"):
        return properties["highlight"][1:]
    fill = properties.get(f"{DRAW}fill")
    if fill == "none" or properties.get(f"{STYLE}background-transparency") == "100%":
        return outer
    if fill == "solid" and properties.get(f"{DRAW}opacity", "100%") == "100%":
        return properties.get(f"{DRAW}fill-color", "")[1:] or runs.UNKNOWN
    if fill:
        return runs.UNKNOWN
    colour = properties.get(f"{FO}background-color", "")
    return colour[1:] if colour.startswith("#") else outer


def _shift(position: str) -> int:
    percent = _PERCENT.match(position)
    height = float(percent[0]) if percent else 0
    least = 1 if _SMALLER.search(position) else _LEAST_SHIFT  # LibreOffice lowers small type by as little as 8%
    if position.startswith("super") or height >= least:
        return runs.RAISED
    return runs.LOWERED if position.startswith("sub") or height <= -least else runs.PLAIN
