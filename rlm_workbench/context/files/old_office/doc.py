"""What anydoc would drop from a Word 97-2003 file. The offsets and codes are those of Microsoft's [MS-DOC]."""

import io
import struct
from collections.abc import Iterator
from itertools import pairwise

lazy import olefile

_PAGE = 512
_WORD_97 = 0xC1
_IS_ENCRYPTED, _HAS_SECOND_TABLE = 0x0100, 0x0200
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)  # by the top three bits of a property's code; 0 where a byte gives it
_ON = (0x01, 0x81)
_STRIKE = struct.pack("<HB", 0x0837, 1)
_DELETED, _DOUBLE_STRIKE, _SHIFTED, _SYMBOL = 0x0800, 0x2A53, 0x2A48, 0x6A09
_UNMARKED = {0x0801: "tracked insertions", 0x083C: "hidden text"}
_COUNTS = {0x5C: "comments", 0x64: "text boxes", 0x1DE: "floating drawings"}  # by their place in the file's header
_FORM_FIELDS = [name.encode(code) for name in ("FORMCHECKBOX", "FORMDROPDOWN") for code in ("ascii", "utf-16-le")]
_SEPARATORS = 6  # of the notes, which are stored before the headers


def with_deletions_struck(data: bytes) -> tuple[bytes, str]:
    """The file with its tracked deletions made into struck text, and a note of what else in it will be lost."""
    copy = io.BytesIO(data)
    try:
        with olefile.OleFileIO(copy) as file:
            stream = bytearray(file.openstream("WordDocument").read())
            version, flags = struct.unpack_from("<2xH6xH", stream)
            if version < _WORD_97 or flags & _IS_ENCRYPTED:
                return data, ""
            table = file.openstream("1Table" if flags & _HAS_SECOND_TABLE else "0Table").read()
            lost = _parts_lost(stream, table)
            for code, at in _character_properties(stream, table):
                if code in (_DELETED, _DOUBLE_STRIKE) and stream[at + 2] in _ON:
                    stream[at : at + 3] = _STRIKE
                elif code in _UNMARKED and stream[at + 2] in _ON:
                    lost.add(_UNMARKED[code])
                elif code == _SHIFTED and stream[at + 2]:
                    lost.add("raised or lowered text")
                elif code == _SYMBOL:
                    lost.add("symbols")
            file.write_stream("WordDocument", bytes(stream))
            data = copy.getvalue()
    except OSError, ValueError, IndexError, struct.error:
        return data, ""  # anydoc will say what is wrong with it, or read it all the same
    return data, f"its {', '.join(sorted(lost))}: not marked or not read in a .doc; save it as docx" if lost else ""


def _parts_lost(stream: bytearray, table: bytes) -> set[str]:
    lost = {name for at, name in _COUNTS.items() if any(stream[at : at + 4])}
    if any(name in stream for name in _FORM_FIELDS):
        lost.add("check boxes or drop-down lists")
    starts = _numbers(stream, table, 0xF2)[_SEPARATORS:-1]
    if any(end - start > 2 for start, end in pairwise(starts)):  # an empty one has two paragraph marks
        lost.add("headers or footers")
    return lost


def _character_properties(stream: bytearray, table: bytes) -> Iterator[tuple[int, int]]:
    """The code and the place of each property that is set directly on some text."""
    index = _numbers(stream, table, 0xFA)
    for page in {number * _PAGE for number in index[len(index) // 2 + 1 :]}:
        count = stream[page + _PAGE - 1]
        offsets = page + 4 * (count + 1)
        for offset in set(stream[offsets : offsets + count]) - {0}:
            at = page + 2 * offset + 1
            end = at + stream[at - 1]
            while at + 2 < end:
                code = stream[at] | stream[at + 1] << 8
                yield code, at
                at += 2 + (_OPERAND_SIZES[code >> 13] or 1 + stream[at + 2])


def _numbers(stream: bytearray, table: bytes, pointer: int) -> tuple[int, ...]:
    """The array in the table stream whose place and size the file's header gives at `pointer`."""
    start, size = struct.unpack_from("<II", stream, pointer)
    return struct.unpack_from(f"<{size // 4}I", table, start) if size else ()
