"""What each element's attributes, rules and inline style say about how its text is seen."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

lazy from PIL import ImageColor
lazy from turbohtml import Document, Element
lazy from turbohtml.cssom import StyleDeclaration

from rlm_workbench.context.files.web.sheets import Rule, rules_by_element

# A colour is rounded to a few steps in each channel, so that two which the eye cannot tell apart are equal.
WHITE, BLACK, CLEAR, UNKNOWN = "888", "000", "clear", "unknown"

_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "em": 16, "rem": 16, "ex": 8, "ch": 8, "%": 0.16, "in": 96, "cm": 38, "mm": 3.8}
_LENGTH = re.compile(r"([-+]?(?:\d{1,9}(?:\.\d*)?|\.\d+))([a-z%]*)")
_FONT = re.compile(r"(?:^|\s)(0|[\d.]{1,9}[a-z%]+)(?:\s*/\s*\S+)?\s+(\S.*)")
_WORD = re.compile(r"[^\s(]+(?:\([^()]*\))?")
_RGB = re.compile(r"rgba?\( *(\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3})(?:[,/ ]+(\d*\.?\d+))? *\)")
_CLIPPED = re.compile(r"rect\((?:[01](?:px)?[, ]*){4}\)|inset\((?:50|100)%\)")
_WORDING = re.compile(r"""counter|["'][^"'\\]*?[\w$€£¥%]""")
_OFF_SCREEN = -900  # pixels
_SAME_AS = {"text-decoration-line": "text-decoration", "list-style": "list-style-type", "flex-flow": "flex-direction"}
_OLD_ATTRIBUTES = {
    "color": "color",
    "text": "color",
    "face": "font-family",
    "bgcolor": "background-color",
    "background": "background-image",
}


class Style(NamedTuple):
    """What is declared for an element itself. None and "" leave a matter to its parent."""

    declared: dict[str, str]
    display: str = ""
    is_concealed: bool = False  # with all that it holds
    is_invisible: bool | None = None
    is_tiny: bool | None = None
    is_struck: bool = False
    shift: int = 0  # 1 where inline text is raised, and -1 where it is lowered
    font: str = ""
    colour: str = ""
    background: str = ""
    is_set_apart: bool = False  # from the text beside it, though no space stands between them
    keeps_lines: bool = False
    has_generated_text: bool = False  # more than an ornament


UNSTYLED = Style({})

type Styles = dict[Element, Style]


def styles_of(page: Document, sheets: Iterable[str]) -> Styles:
    """The style of each element that has one."""
    styles = {element: _style((), element.attr("style")) for element in page.select("[style]")}
    rules = rules_by_element(page, sheets)
    for element, declarations in _implied(page):
        rules[element] = [Rule("", "", declarations), *rules.get(element, ())]
    for element, own in rules.items():
        styles[element] = _style(tuple(own), element.attr("style"))
    return styles


def pixels(length: str | None) -> float | None:
    """A length in pixels, taking text to be of the usual size. None if it is not a plain length."""
    found = _LENGTH.fullmatch(length) if length else None
    return float(found[1]) * _PIXELS[found[2]] if found and found[2] in _PIXELS else None


def _implied(page: Document) -> Iterator[tuple[Element, str]]:
    """The declarations that tags and attributes stand for."""
    for element in page.select("s, strike, dialog, font, body, [hidden], [bgcolor], [background]"):
        declarations = [f"{name}:{value}" for old, name in _OLD_ATTRIBUTES.items() if (value := element.attr(old))]
        if element.tag in ("s", "strike"):
            declarations.append("text-decoration:line-through")
        if element.matches("[hidden]:not([hidden=until-found]), dialog:not([open])"):
            declarations.append("display:none")
        yield element, ";".join(declarations)


@lru_cache(maxsize=4096)
def _style(rules: tuple[Rule, ...], inline: str | None) -> Style:
    normal: dict[str, str] = {}
    important: dict[str, str] = {}
    for rule in (*rules, Rule("", "", inline or "")):
        for name, value, is_important in _declarations(rule.declarations):
            key = f"{rule.pseudo_element}:{name}" if rule.pseudo_element else name
            (important if is_important else normal)[key] = value
    declared = normal | important
    return Style(
        declared,
        display=declared.get("display", ""),
        is_concealed=_is_concealed(declared),
        is_invisible={"hidden": True, "collapse": True, "visible": False}.get(declared.get("visibility", "")),
        is_tiny=_is_tiny(declared.get("font-size", "inherit")),
        is_struck="line-through" in declared.get("text-decoration", ""),
        shift=_shift(declared),
        font=declared.get("font-family", "").removeprefix("inherit").partition(",")[0],
        colour=_colour(declared.get("color", "")),
        background=_background(declared),
        is_set_apart=_is_set_apart(declared),
        keeps_lines=declared.get("white-space", "").startswith(("pre", "break-spaces")),
        has_generated_text=any(_WORDING.search(declared.get(f"{part}:content", "")) for part in ("before", "after")),
    )


@lru_cache(maxsize=4096)
def _declarations(text: str) -> list[tuple[str, str, bool]]:
    """Each name and value, with shorthands spelt out, and whether it is important."""
    parsed = StyleDeclaration.parse(text)
    return [
        (longhand, value, "!" in text and parsed.important(name))
        for name in parsed
        for longhand, value in _longhands(name, parsed[name] if name == "content" else parsed[name].lower())
    ]


def _longhands(name: str, value: str) -> list[tuple[str, str]]:
    if name == "font" and (font := _FONT.search(value)):
        return [("font-size", font[1]), ("font-family", font[2])]
    if name == "background":
        has_picture = re.search(r"url\(|gradient\(|var\(", value)
        colours = [word for word in _WORD.findall(value) if "(" in word or _colour(word) != UNKNOWN]
        return [("background-image", value if has_picture else "none"), ("background-color", "".join(colours[:1]))]
    if name in ("margin", "padding") and (sides := value.split()):
        right = sides[1] if sides[1:] else sides[0]
        return [(f"{name}-right", right), (f"{name}-left", sides[3] if sides[3:] else right)]
    return [(_SAME_AS.get(name, name), value)]


def _is_concealed(declared: dict[str, str]) -> bool:
    get = declared.get
    if get("display") == "none" or _CLIPPED.match(get("clip") or get("clip-path", "")):
        return True
    if pixels(get("opacity")) == 0:  # what is animated is about to fade in
        return not any(name.startswith(("animation", "transition")) for name in declared)
    if get("overflow", get("overflow-y")) in ("hidden", "clip"):
        sizes = [get(name, "") for name in ("height", "max-height", "width", "max-width")]
        is_frame = "padding-bottom" in declared or "padding-top" in declared  # the old way to keep a video's shape
        if not is_frame and any(size in ("1px", "1pt") or pixels(size) == 0 for size in sizes):
            return True
    offsets = ["text-indent", "left", "top"] if get("position", "static") != "static" else ["text-indent"]
    return any((pixels(get(name)) or 0) < _OFF_SCREEN for name in offsets if name in declared)


def _is_tiny(size: str) -> bool | None:
    length = pixels(size)
    if size == "inherit" or (length and size.endswith(("em", "%")) and not size.endswith("rem")):
        return None  # a share of a size of nothing is still nothing
    return length is not None and length < 1.5


def _shift(declared: dict[str, str]) -> int:
    alignment = declared.get("vertical-align", "")
    if alignment in ("super", "sub"):
        return 1 if alignment == "super" else -1
    # Any other shift may only line text up with its neighbours, so it counts only for small type.
    size = declared.get("font-size", "")
    is_small = "small" in size or (pixels(size) or 16) < (14.5 if size.endswith(("em", "%")) else 11.5)
    if not is_small:
        return 0
    rise = 2.0 if alignment in ("top", "text-top") else pixels(alignment)
    if not rise and declared.get("position") == "relative":
        rise = pixels(declared.get("bottom")) or -(pixels(declared.get("top")) or 0)
    if not rise or abs(rise) < 1.3:
        return 0
    return 1 if rise > 0 else -1


def _is_set_apart(declared: dict[str, str]) -> bool:
    if declared.get("float") in ("left", "right") and "font-size" not in declared:  # a large first letter floats too
        return True
    if declared.get("display") == "inline-block" and ("width" in declared or "min-width" in declared):
        return True
    gaps = ("margin-left", "margin-right", "padding-left", "padding-right")
    return declared.get("position") == "absolute" or any((pixels(declared.get(gap)) or 0) >= 8 for gap in gaps)


def _background(declared: dict[str, str]) -> str:
    if declared.get("background-image", "none") != "none":
        return UNKNOWN
    colour = _colour(declared.get("background-color", ""))
    if colour in ("", CLEAR):  # what is positioned may lie over anything
        return "" if declared.get("position", "static") == "static" else UNKNOWN
    return colour


@lru_cache(maxsize=1024)
def _colour(value: str) -> str:
    if value in ("", "inherit", "transparent"):
        return CLEAR if value == "transparent" else ""
    if found := _RGB.fullmatch(value):
        channels = (*map(int, found.groups()[:3]), round(float(found[4] or 1) * 255))
    else:
        try:
            channels = (*ImageColor.getrgb(f"#{value}" if re.fullmatch(r"[\da-f]{6}", value) else value), 255)
        except ValueError:
            return UNKNOWN
    if channels[3] < 255:
        return UNKNOWN if channels[3] else CLEAR
    return "".join(str((min(channel, 255) + 16) // 32) for channel in channels[:3])
