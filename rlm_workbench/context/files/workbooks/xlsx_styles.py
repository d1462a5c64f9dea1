"""The styles and the texts of an xlsx file, which its sheets refer to by number."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache

from rlm_workbench.context.files.drawingml.text import is_on
from rlm_workbench.context.files.package import Element, Package, parse, tag_of
from rlm_workbench.context.files.runs import LOWERED, PLAIN, RAISED, STRUCK
from rlm_workbench.context.files.workbooks.scanning import pieces, unescaped
from rlm_workbench.context.files.workbooks.styles import (
    BLACK,
    WHITE,
    Font,
    Palette,
    Run,
    Style,
    Text,
    format_code,
    one_line,
)

_ESCAPE = re.compile(r"_x((?![dD][89a-fA-F])[\da-fA-F]{4})_")
_PLAIN_STRING = re.compile(r">\s*<t(?: [^>]*)?>([^<]*)</t>\s*(?:</si>|<rPh|<phoneticPr)")
_RUN = re.compile(r"(<rPr>.*?(?:</rPr>|\Z))|<t(?: [^>]*)?>([^<]*)|<rPh.*", re.DOTALL)
_THEME_ORDER = ["lt1", "dk1", "lt2", "dk2", *(f"accent{number}" for number in range(1, 7)), "hlink", "folHlink"]


class Styles:
    def __init__(self, root: Element | None, theme: list[str], date1904: bool) -> None:
        self.date1904 = date1904
        self._root = parse("<styleSheet/>") if root is None else root
        indexed = [colour.get("rgb", "")[-6:].upper() for colour in self._all("colors/{*}indexedColors/*")]
        self._palette = Palette(theme, indexed[:64])
        self._codes = {int(found.get("numFmtId", 0)): found.get("formatCode", "") for found in self._all("numFmts/*")}
        self._fonts = dict(enumerate(map(_chosen, self._all("fonts/*"))))
        self._fills = dict(enumerate(map(_chosen, self._all("fills/*"))))
        self._formats = dict(enumerate(map(_chosen, self._all("cellXfs/*"))))
        self._conditional = dict(enumerate(self._all("dxfs/*")))
        self.style: Callable[[int], Style] = cache(self._style)
        self._run_font = lru_cache(1024)(lambda xml: self.font(parse(xml, recover=True)))

    def font(self, element: Element) -> Font:
        """Returns the font of a `font` or an `rPr`."""
        settings = {tag_of(child): child for child in element}
        values = {tag: child.get("val", "1") for tag, child in settings.items()}
        shift = {"superscript": RAISED, "subscript": LOWERED}.get(values.get("vertAlign", ""), PLAIN)
        return Font(
            name=values.get("name") or values.get("rFont", ""),
            look=shift | (STRUCK if is_on(values.get("strike")) else PLAIN),
            colour=self._colour(settings.get("color")) or BLACK,
        )

    def text(self, xml: str) -> Text:
        """Returns the text of the XML within an `si` or an `is`, without its phonetic guide."""
        runs, font = [], None
        for properties, text in _RUN.findall(xml):
            if text:
                runs.append(Run(decoded(text), font))
            font = self._run_font(properties) if properties else None
        return runs

    def runs(self, comment: Element) -> Iterator[Run]:
        for text in comment.iterfind("{*}text//{*}t"):
            font = next(text.itersiblings("{*}rPr", preceding=True), None)
            if not any(True for _ in text.iterancestors("{*}rPh")):
                yield Run(without_escapes(text.text or ""), None if font is None else self.font(font))

    def shared_strings(self, data: bytes) -> list[Text]:
        return [
            one_line(decoded(plain[1])) if (plain := _PLAIN_STRING.match(item)) else self.text(item)
            for item in pieces(data, 0, len(data), "<si")
        ]

    def rule_changes_meaning(self, number: int) -> bool:
        """Tells whether the conditional format with this number strikes out or hides a cell."""
        rule = self._conditional.get(number)
        if rule is None:
            return False
        is_blank = any(found.get("formatCode") == ";;;" for found in rule.iter("{*}numFmt"))
        return is_blank or any(self.font(font).look & STRUCK for font in rule.iter("{*}font"))

    def _all(self, path: str) -> list[Element]:
        return self._root.findall("{*}" + path)

    def _style(self, number: int) -> Style:
        found = self._formats.get(number)
        if found is None:
            return Style()
        font = self._fonts.get(int(found.get("fontId", 0)))
        return Style(
            Font() if font is None else self.font(font),
            format_code(int(found.get("numFmtId", 0)), self._codes),
            self._fill(self._fills.get(int(found.get("fillId", 0)))),
            self.date1904,
            is_check_box=found.find(".//{*}xfComplement") is not None,
        )

    def _fill(self, fill: Element | None) -> str:
        """Returns the fill's one colour, or "" for a pattern or a gradient."""
        if fill is None or not len(fill):
            return WHITE
        pattern = fill[0].get("patternType", "none") if tag_of(fill[0]) == "patternFill" else "gradient"
        if pattern == "solid":
            return self._colour(fill[0].find("{*}fgColor"))
        return WHITE if pattern == "none" else ""

    def _colour(self, element: Element | None) -> str:
        for kind in ("theme", "rgb", "indexed"):
            if element is not None and (value := element.get(kind)) and (kind == "rgb" or value.isdecimal()):
                return self._palette.colour(kind, value, float(element.get("tint", 0)))
        return ""


def theme_colours(package: Package, part: str) -> list[str]:
    theme = package.xml(part)
    scheme = None if theme is None else theme.find(".//{*}clrScheme")
    if scheme is None:
        return []
    colours = {tag_of(entry): entry[0].get("lastClr") or entry[0].get("val", "") for entry in scheme if len(entry)}
    named = {"window": WHITE, "windowText": BLACK}
    return [named.get(colours.get(name, ""), colours.get(name, name).upper()) for name in _THEME_ORDER]


def decoded(text: str) -> str:
    """Returns XML's text without its escapes, or Excel's own, such as _x000D_."""
    return without_escapes(unescaped(text))


def without_escapes(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def _chosen(element: Element) -> Element:
    """Some programs offer a style in two forms, of which the last is the standard one."""
    return element[-1][0] if tag_of(element) == "AlternateContent" and len(element) and len(element[-1]) else element
