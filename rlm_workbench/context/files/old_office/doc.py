"""What anydoc would drop from a Word 97-2003 file. The offsets and codes are those of Microsoft's [MS-DOC]."""

import io
import struct
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

lazy import olefile

from rlm_workbench.context.files import runs
from rlm_workbench.context.files.symbols import is_symbol_font

_PAGE = 512
_WORD_97 = 0xC1
_IS_ENCRYPTED, _HAS_SECOND_TABLE = 0x0100, 0x0200
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)  # by the top three bits of a property's code; 0 where a byte gives it
_COUNTS = {0x5C: "comments", 0x64: "text boxes", 0x1DE: "floating drawings"}  # by their place in the file's header
_FORM_FIELDS = [name.encode(code) for name in ("FORMCHECKBOX", "FORMDROPDOWN") for code in ("ascii", "utf-16-le")]
_SEPARATORS = 6  # of the notes, which are stored before the headers


class Look(NamedTuple):
    name: str
    look: int = runs.PLAIN
    font: str = ""


class Prepared(NamedTuple):
    """anydoc tells only which text is struck. So for each other look there is a copy in which that text is struck."""

    data: bytes  # in which tracked deletions are struck
    copies: dict[Look, bytes]
    lost: set[str]


class _Property(NamedTuple):
    group: int  # where the size of its text's properties stands
    start: int
    end: int


def _on(code: int) -> list[bytes]:
    return [struct.pack("<HB", code, value) for value in (0x01, 0x81)]


_STRIKE, _SYMBOL, _FONT = _on(0x0837)[0], struct.pack("<H", 0x6A09), 0x4A4F
_DELETIONS = {*_on(0x0800), *_on(0x2A53)}  # a double strike too
_LOOKS = {
    **dict.fromkeys(_on(0x0801), Look("tracked insertions", runs.INSERTED)),
    **dict.fromkeys(_on(0x083C), Look("hidden text", runs.HIDDEN)),
    struct.pack("<HB", 0x2A48, 1): Look("raised text", runs.RAISED),
    struct.pack("<HB", 0x2A48, 2): Look("lowered text", runs.LOWERED),
}


def prepare(data: bytes) -> Prepared:
    try:
        with olefile.OleFileIO(io.BytesIO(data)) as file:
            stream = bytearray(file.openstream("WordDocument").read())
            version, flags = struct.unpack_from("<2xH6xH", stream)
            if version < _WORD_97 or flags & _IS_ENCRYPTED:
                return Prepared(data, {}, set())
            table = file.openstream("1Table" if flags & _HAS_SECOND_TABLE else "0Table").read()
        lost, looks = _parts_lost(stream, table), _LOOKS | _symbol_fonts(stream, table)
        places: dict[Look, list[_Property]] = {}
        for found in _character_properties(stream, table):
            written = bytes(stream[found.start : found.end])
            if written in _DELETIONS:
                stream[found.start : found.end] = _STRIKE
            elif written in looks:
                places.setdefault(looks[written], []).append(found)
            elif written.startswith(_SYMBOL):
                lost.add("symbols")
        copies = {look: _saved(data, _struck(stream, found)) for look, found in places.items()}
        return Prepared(_saved(data, stream), copies, lost)
    except OSError, ValueError, IndexError, struct.error:
        return Prepared(data, {}, set())  # anydoc will say what is wrong with it, or read it all the same


def _struck(stream: bytearray, properties: list[_Property]) -> bytearray:
    """A copy in which each of these properties has given way to a strike, at the end of its group."""
    copy = stream.copy()
    for group, start, end in {found.group: found for found in properties}.values():
        rest = copy[group + 1 : start] + copy[end : group + 1 + copy[group]] + _STRIKE
        copy[group : group + 1 + len(rest)] = bytes([len(rest)]) + rest
    return copy


def _saved(data: bytes, stream: bytearray) -> bytes:
    copy = io.BytesIO(data)
    with olefile.OleFileIO(copy) as file:
        file.write_stream("WordDocument", bytes(stream))
        return copy.getvalue()


def _symbol_fonts(stream: bytearray, table: bytes) -> dict[bytes, Look]:
    """The property that sets each font of signs."""
    start, size = struct.unpack_from("<II", stream, 0x112)
    fonts, at = [], start + 4
    while at < start + size:
        fonts.append(table[at + 40 : at + 1 + table[at]].decode("utf-16-le", "replace").partition("\0")[0])
        at += 1 + table[at]
    return {
        struct.pack("<2H", _FONT, number): Look("symbols", font=font)
        for number, font in enumerate(fonts)
        if is_symbol_font(font)
    }


def _parts_lost(stream: bytearray, table: bytes) -> set[str]:
    lost = {name for at, name in _COUNTS.items() if any(stream[at : at + 4])}
    if any(name in stream for name in _FORM_FIELDS):
        lost.add("check boxes or drop-down lists")
    starts = _numbers(stream, table, 0xF2)[_SEPARATORS:-1]
    if any(end - start > 2 for start, end in pairwise(starts)):  # an empty one has two paragraph marks
        lost.add("headers or footers")
    return lost


def _character_properties(stream: bytearray, table: bytes) -> Iterator[_Property]:
    """Each property that is set directly on some text."""
    index = _numbers(stream, table, 0xFA)
    for page in {number * _PAGE for number in index[len(index) // 2 + 1 :]}:
        count = stream[page + _PAGE - 1]
        offsets = page + 4 * (count + 1)
        for offset in set(stream[offsets : offsets + count]) - {0}:
            group = page + 2 * offset
            at = group + 1
            while at + 1 < group + stream[group]:
                end = at + 2 + (_OPERAND_SIZES[stream[at + 1] >> 5] or 1 + stream[at + 2])
                yield _Property(group, at, end)
                at = end


def _numbers(stream: bytearray, table: bytes, pointer: int) -> tuple[int, ...]:
    """The array in the table stream whose place and size the file's header gives at `pointer`."""
    start, size = struct.unpack_from("<II", stream, pointer)
    return struct.unpack_from(f"<{size // 4}I", table, start) if size else ()
