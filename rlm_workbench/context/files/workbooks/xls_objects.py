"""What lies over the cells of an xls sheet: comments, text boxes, check boxes, pictures and charts. See [MS-ODRAW]."""

import re
import struct
from collections.abc import Iterator, Sequence

from rlm_workbench.context.files.workbooks.binary import number_at, with_fonts
from rlm_workbench.context.files.workbooks.sheets import CONTROLS, Place, Sheet
from rlm_workbench.context.files.workbooks.styles import Font, marked_text, plain_text
from rlm_workbench.context.files.workbooks.xls_records import Reader, Record

_NOTE, _OBJECT, _DRAWING, _OBJECT_TEXT = OBJECT_RECORDS = 0x1C, 0x5D, 0xEC, 0x1B6
_CHART, _TEXT_BOX, _PICTURE, _CHECK_BOX, _RADIO_BUTTON, _LIST, _DROP_DOWN, _COMMENT = 5, 6, 8, 11, 12, 18, 20, 25
_TICK, _OLD_TICK, _FILTER_ARROW = 0x12, 0x0A, 0x100  # LibreOffice writes only the old form of a tick
_PICTURE_ENTRY, _PICTURE_NUMBER, _VISIBILITY, _HIDDEN = 0xF007, 0x4104, 0x3BF, 0x20002

_ANCHOR = re.compile(rb"\x10\xf0\x12\0\0\0(.{18})", re.DOTALL)
_PROPERTIES = re.compile(rb"\x0a\xf0\x08\0\0\0.{8}(..)\x0b\xf0.{4}", re.DOTALL)  # they follow a shape's own record
_PICTURE_FILE = re.compile(rb"\x89PNG|\xff\xd8\xff")


def picture_files(drawings: bytes) -> dict[int, bytes]:
    """Returns the workbook's pictures in PNG and JPEG, by their number."""
    entries, at = [], 0
    while at + 8 <= len(drawings):
        version, kind, size = struct.unpack_from("<2HI", drawings, at)
        if kind == _PICTURE_ENTRY:
            entries.append(drawings[at + 8 : at + 8 + size])
        at += 8 if version & 15 == 15 else 8 + size  # a container's records follow its head
    starts = [_PICTURE_FILE.search(entry, 60, 100) for entry in entries]
    return {number: start.string[start.start() :] for number, start in enumerate(starts, 1) if start}


def read_objects(
    sheet: Sheet, found: list[Record], fonts: Sequence[Font], pictures: dict[int, bytes], encoding: str
) -> None:
    figures, comments = sheet.book.figures, {}
    for body, place, properties, text in _objects(found, fonts):
        kind, is_hidden = number_at(body, 4), properties.get(_VISIBILITY, 0) & _HIDDEN == _HIDDEN
        if encoding:  # Excel 95 draws in another way
            if kind in (_CHART, _TEXT_BOX, _PICTURE, _CHECK_BOX, _RADIO_BUTTON):
                sheet.add_object("Drawing", None, [figures.add(None)])
        elif kind == _COMMENT:
            comments[number_at(body, 6)] = text
        elif kind in (_CHECK_BOX, _RADIO_BUTTON):
            sheet.add_check_box(place, _is_ticked(body), text, is_hidden)
        elif kind == _CHART:
            sheet.add_object("Chart", place, [figures.add(None)], is_hidden)
        elif kind == _PICTURE:
            picture = pictures.get(properties.get(_PICTURE_NUMBER, 0))
            sheet.add_object("Picture", place, [figures.add_file(picture)], is_hidden)
        elif kind not in (_LIST, _DROP_DOWN):
            sheet.add_object("Text box", place, text.splitlines(), is_hidden)
        elif not number_at(body, 8) & _FILTER_ARROW:
            sheet.unread.add(CONTROLS)
    place = (0, 0)
    for kind, body, _ in found:
        if kind == _NOTE:
            place = place if body.startswith(b"\xff\xff") and encoding else (number_at(body, 0), number_at(body, 2))
            if encoding:
                sheet.add_comment(place, body[6:].decode(encoding, "replace"), "")
            else:
                sheet.add_comment(place, comments.get(number_at(body, 6), ""), plain_text(Reader(body, (), 8).text()))


def _objects(found: list[Record], fonts: Sequence[Font]) -> Iterator[tuple[bytes, Place | None, dict[int, int], str]]:
    """Yields each object's record, with the place and the properties that come before it and the text that follows."""
    starts = [index for index, record in enumerate(found) if record[0] == _OBJECT]
    place = None  # a shape in a group has none of its own, and keeps the group's
    for before, start, end in zip([0, *starts], starts, [*starts[1:], len(found)], strict=False):
        # A drawing goes on in whatever record comes next.
        drawing = b"".join(part for _, body, more in found[before:start] for part in (body, *more))
        for anchor in _ANCHOR.findall(drawing):
            column, _, row, offset, _, _, last_row = struct.unpack_from("<7H", anchor, 2)
            place = (row + (offset > 128 and last_row > row), column)  # the offset is in 256ths of the row's height
        properties: dict[int, int] = {}
        for head in _PROPERTIES.finditer(drawing):
            table = drawing[head.end() : head.end() + 6 * (number_at(head[1], 0) >> 4)]
            properties = dict(struct.iter_unpack("<HI", table[: len(table) // 6 * 6]))
        texts = [_text(body, more, fonts) for kind, body, more in found[start:end] if kind == _OBJECT_TEXT and more]
        yield found[start][1], place, properties, "\n".join(texts)


def _text(body: bytes, more: Sequence[bytes], fonts: Sequence[Font]) -> str:
    length = number_at(body, 10)
    reader = Reader(more[0], more[1:])
    text = reader.characters(length, reader.number(1))
    changes = reader.take(number_at(body, 12))
    return marked_text(with_fonts(text, struct.iter_unpack("<2H4x", changes[: len(changes) // 8 * 8]), fonts))


def _is_ticked(body: bytes) -> bool:
    states, at = {}, 0
    while at < len(body):
        states[number_at(body, at)] = number_at(body, at + 4)
        at += 4 + number_at(body, at + 2)
    return states.get(_TICK, states.get(_OLD_TICK)) == 1
