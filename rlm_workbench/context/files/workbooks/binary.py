"""What Excel's two binary formats, xls and xlsb, write in the same way."""

import struct
from collections.abc import Iterable, Sequence

from rlm_workbench.context.files.runs import LOWERED, PLAIN, RAISED, STRUCK
from rlm_workbench.context.files.workbooks.styles import BLACK, Font, Run, Text, one_line

_ERRORS = {0: "#NULL!", 7: "#DIV/0!", 15: "#VALUE!", 23: "#REF!", 29: "#NAME?", 36: "#NUM!", 42: "#N/A"}
_ERRORS |= {43: "#GETTING_DATA"}
_AS_DOUBLE, _AS_INTEGER = struct.Struct("<d").unpack, struct.Struct("<q").pack


def packed_number(packed: int) -> float:
    """Returns the number in an RK: 30 bits of an integer or of a double, which may be in hundredths."""
    value: float = packed >> 2 if packed & 2 else _AS_DOUBLE(_AS_INTEGER((packed & ~3) << 32))[0]
    return value / 100 if packed & 1 else value


def error_name(code: int) -> str:
    return _ERRORS.get(code, "#ERROR!")


def binary_font(name: str, flags: int, script: int, colour: str) -> Font:
    look = (STRUCK if flags & 8 else PLAIN) | {1: RAISED, 2: LOWERED}.get(script, PLAIN)
    return Font(name, look, colour or BLACK)


def with_fonts(text: str, changes: Iterable[tuple[int, ...]], fonts: Sequence[Font]) -> Text:
    """Returns a text in runs. Each change has a position, counted in UTF-16, and the font from there on."""
    units = text.encode("utf-16-le", "surrogatepass")
    runs, start, font = [], 0, None
    for position, number in changes:
        if position * 2 >= start:
            runs.append(Run(units[start : position * 2].decode("utf-16-le", "replace"), font))
            start, font = position * 2, fonts[number] if number < len(fonts) else None
    return [*runs, Run(units[start:].decode("utf-16-le", "replace"), font)] if runs else one_line(text)


def number_at(data: bytes, at: int, size: int = 2) -> int:
    return int.from_bytes(data[at : at + size], "little")
