"""The plain colour of a fill, as far as it can be told, for finding text that cannot be seen."""

import colorsys
from collections.abc import Mapping
from typing import NamedTuple

from rlm_workbench.context.files.drawingml.text import number
from rlm_workbench.context.files.package import Element, tag_of

_NAMED = {"white": "FFFFFF", "window": "FFFFFF", "black": "000000", "windowText": "000000"}
_WHOLE = 100_000
_LEAST_CONTRAST = 8 / 255
_LEAST_OPACITY = 0.03


class Colour(NamedTuple):
    rgb: tuple[float, float, float]
    opacity: float = 1
    changes: tuple[tuple[str, str], ...] = ()  # tints and the like, which are compared and not worked out

    @property
    def is_clear(self) -> bool:
        return self.opacity < _LEAST_OPACITY

    def is_like(self, other: Colour | None) -> bool:
        if other is None or self.changes != other.changes:
            return False
        return all(abs(one - two) <= _LEAST_CONTRAST for one, two in zip(self.rgb, other.rgb, strict=True))


CLEAR = Colour((1, 1, 1), opacity=0)


class Palette:
    """A theme's colours, under the names that a slide gives them."""

    def __init__(self, theme: Element | None, names: Mapping[str, str]) -> None:
        scheme = [] if theme is None else theme.iterfind("{*}themeElements/{*}clrScheme/*")
        self._scheme = {tag_of(entry): _hex(entry[0]) for entry in scheme if len(entry)}
        self._names = names
        self._plain_styles = set()  # the numbers of the theme's fills that are one plain colour
        for first, name in ((1, "fillStyleLst"), (1001, "bgFillStyleLst")):
            fills = [] if theme is None else theme.iterfind(f"{{*}}themeElements/{{*}}fmtScheme/{{*}}{name}/*")
            for index, fill in enumerate(fills, first):
                if tag_of(fill) == "solidFill" and len(fill) and not len(fill[0]):
                    self._plain_styles.add(index)

    def named(self, name: str) -> Colour | None:
        return _from_hex(self._scheme.get(self._names.get(name, name), ""))

    def colour_of(self, fill: Element) -> Colour | None:
        """The colour of a fill, or of a reference to one of the theme's. None for a picture, pattern or gradient."""
        tag = tag_of(fill)
        if tag == "noFill":
            return CLEAR
        if tag in ("fillRef", "bgRef"):
            style = number(fill.get("idx"))
            if style not in self._plain_styles:
                return CLEAR if style in (0, 1000) else None
        elif tag not in ("solidFill", "highlight", "fontRef"):
            return None
        if not len(fill):
            return None
        named = fill[0]
        colour = self.named(named.get("val", "")) if tag_of(named) == "schemeClr" else _from_hex(_hex(named))
        for change in named:
            if colour:
                colour = _changed(colour, tag_of(change), change.get("val", ""))
        return colour


def _changed(colour: Colour, change: str, value: str) -> Colour:
    share = number(value) / _WHOLE
    if change == "alpha":
        return colour._replace(opacity=share)
    if change in ("lumMod", "lumOff"):
        hue, light, saturation = colorsys.rgb_to_hls(*colour.rgb)
        light = min(max(light * share if change == "lumMod" else light + share, 0), 1)
        return colour._replace(rgb=colorsys.hls_to_rgb(hue, light, saturation))
    return colour._replace(changes=(*colour.changes, (change, value)))


def _hex(colour: Element) -> str:
    value = colour.get("lastClr") or colour.get("val", "")
    return _NAMED.get(value, value)


def _from_hex(value: str) -> Colour | None:
    try:
        red, green, blue = bytes.fromhex(value)
    except ValueError:
        return None
    return Colour((red / 255, green / 255, blue / 255))
