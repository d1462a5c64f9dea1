"""The records of an xls file, and the texts in them. See [MS-XLS]."""

import struct
from codecs import utf_16_le_decode
from collections.abc import Iterator, Sequence

from rlm_workbench.context.files.workbooks.binary import with_fonts
from rlm_workbench.context.files.workbooks.styles import Font, Text, one_line

BEGIN, END = 0x809, 0x0A

_CONTINUE = 0x3C
_BLANKS = frozenset({0xBE, 0x201})  # cells that have a style and no value
_CELLS = frozenset({0xBD, 0xFD, 0x203, 0x208, 0x27E})  # the commonest records, which nothing continues
_HEAD = struct.Struct("<2H").unpack_from
_WIDE, _PHONETIC, _RICH = 1, 4, 8

type Record = tuple[int, bytes, Sequence[bytes]]  # its kind, its body, and the records that continue it


def records(stream: bytes, at: int) -> Iterator[Record]:
    """Yields the records of the workbook or the sheet that begins here, without those of charts within it."""
    depth, last = 0, len(stream) - 4
    while at <= last:
        kind, size = _HEAD(stream, at)
        at += 4 + size
        if kind in _BLANKS:
            continue
        body = stream[at - size : at]
        if kind in _CELLS and depth == 1:
            yield kind, body, ()
            continue
        more: list[bytes] = []
        while at <= last and stream[at] == _CONTINUE and not stream[at + 1]:
            size = _HEAD(stream, at)[1]
            more.append(stream[at + 4 : at + 4 + size])
            at += 4 + size
        if kind == BEGIN:
            depth += 1
        elif kind == END:
            depth -= 1
            if depth <= 0:
                return
        if depth == 1:
            yield kind, body, more
    raise ValueError("it is cut short")


class Reader:
    """Reads on through a record and those that continue it. `encoding` is "" but for Excel 95, which has no Unicode."""

    def __init__(self, body: bytes, more: Sequence[bytes] = (), at: int = 0, encoding: str = "") -> None:
        self._body, self._more, self._at, self._encoding = body, list(reversed(more)), at, encoding

    @property
    def has_more(self) -> bool:
        return self._at < len(self._body) or bool(self._more)

    def take(self, size: int) -> bytes:
        taken = self._body[self._at : self._at + size]
        self._at += size
        if len(taken) == size:
            return taken
        parts, size = [taken], size - len(taken)
        while size and self._more:
            self._body, self._at = self._more.pop(), size
            parts.append(self._body[:size])
            size -= len(parts[-1])
        return b"".join(parts)

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little")

    def text(self, length_size: int = 2, fonts: Sequence[Font] = ()) -> Text:
        """Reads a text that starts with its length."""
        if self._encoding:
            return one_line(self.take(self.number(length_size)).decode(self._encoding, "replace"))
        flags, length = divmod(self.number(length_size + 1), 1 << 8 * length_size)
        changes = self.number(2) if flags & _RICH else 0
        phonetic_size = self.number(4) if flags & _PHONETIC else 0
        text = self.characters(length, flags)
        if not (changes or phonetic_size):
            return one_line(text)
        runs = with_fonts(text, struct.iter_unpack("<2H", self.take(4 * changes)), fonts)
        self.take(phonetic_size)
        return runs

    def characters(self, length: int, flags: int) -> str:
        """Reads characters. Each record that continues them says anew whether they take one byte or two."""
        units = b""
        while True:
            width = 2 if flags & _WIDE else 1
            part = self._body[self._at : self._at + length * width]
            self._at += len(part)
            length -= len(part) // width
            if width == 1 and not (length or units):
                return part.decode("latin-1")
            units += part if width == 2 else part.decode("latin-1").encode("utf-16-le")
            if not (length and self._more):
                return utf_16_le_decode(units, "replace")[0]
            self._body, self._at = self._more.pop(), 0
            flags = self.number(1)
