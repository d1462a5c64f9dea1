"""Symbol and Wingdings, where a file gives the codes of their signs and not the signs."""

import re
from functools import lru_cache

from rlm_workbench.context.files.pdf.geometry import Numbers
from rlm_workbench.context.files.pdf.library import font_name
from rlm_workbench.context.files.symbols import is_symbol_font, symbol_text

_STAND_IN = "OpenSymbol"  # LibreOffice draws both fonts with this one
_FAMILY = re.compile(r"(?:[A-Z]{6}\+)?([A-Za-z]+)[ -]?([23])?")
_LETTER_CODE = re.compile("[A-Za-z\uf020-\uf0ff]")
_ANY_CODE = re.compile("[!-\xff\uf020-\uf0ff]")
_BOXES_AND_TICKS = "\uf0a8\uf0fb\uf0fc\uf0fd\uf0fe"
_BULLETS = "\uf06c\uf06e\uf06f\uf071\uf075\uf076\uf0a7\uf0d8"


def with_signs(text: str, places: Numbers, fonts: list[int]) -> str:
    """Returns the text as its fonts show it, at the same length. Each font is used from its place to the next."""
    families = {font: family for font in set(fonts) if font and (family := _family_of_signs(font_name(font)))}
    if not families:
        return text
    starts = places.tolist()
    pieces = [text[: starts[0]]]
    for font, start, end in zip(fonts, starts, [*starts[1:], len(text)], strict=True):
        piece = text[start:end]
        if family := families.get(font, ""):
            # Symbol has signs of its own in Latin-1, such as that for times, which are not codes.
            codes = _LETTER_CODE if "Symbol" in family else _ANY_CODE
            if family == _STAND_IN:
                is_bullet = piece[0] in _BULLETS and text[start - 1 : start] in "\n"
                family = "Wingdings" if is_bullet or piece[0] in _BOXES_AND_TICKS else "Symbol"
            piece = piece.translate({ord(code): symbol_text(code, family) for code in codes.findall(piece)})
        pieces.append(piece)
    return "".join(pieces)


@lru_cache(maxsize=1_000)
def _family_of_signs(name: bytes) -> str:
    found = _FAMILY.match(name.decode("latin-1"))
    family = " ".join(filter(None, found.groups())) if found else ""
    return family if is_symbol_font(family) or family == _STAND_IN else ""
