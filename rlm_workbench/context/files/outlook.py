"""Outlook's .msg files, turned into MIME messages so that they are read as any other mail is.

The numbers are the properties of [MS-OXPROPS].
"""

import base64
import io
import re
import struct
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from email.message import Message
from email.utils import format_datetime
from functools import partial
from typing import IO, Any

lazy import compressed_rtf
lazy import olefile

from rlm_workbench.context.files import limits
from rlm_workbench.context.files.articles import read_office
from rlm_workbench.context.files.mime import codec_of, header, parse
from rlm_workbench.decoding import decode

_SUBJECT, _SENT, _RECEIVED, _HEADERS, _CLASS = 0x0037, 0x0039, 0x0E06, 0x007D, 0x001A
_BODY, _RTF, _HTML, _CODE_PAGE, _BODY_CODE_PAGE = 0x1000, 0x1009, 0x1013, 0x3FFD, 0x3FDE
_SENDER_NAMES, _SENDER_ADDRESSES = (0x0042, 0x0C1A), (0x5D02, 0x0065, 0x5D01, 0x0C1F)
_NAME, _ADDRESSES, _RECIPIENT_TYPE = 0x3001, (0x39FE, 0x3003), 0x0C15
_FILE_NAMES, _FILE_DATA, _CONTENT_ID = (0x3707, 0x3704, _NAME), 0x3701, 0x3712
_TIMES = {"Start": 0x0060, "End": 0x0061}  # of a meeting
_RECIPIENTS = {1: ("To", 0x0E04), 2: ("Cc", 0x0E03), 3: ("Bcc", 0x0E02)}
_CODE_PAGES = {20127: "ascii", 20866: "koi8-r", 21866: "koi8-u", 50220: "iso2022_jp", 51932: "euc_jp", 54936: "gb18030"}
_RTF_TOKEN = re.compile(rb"\\([a-z]+)(-?\d+)? ?|\\'([0-9a-fA-F]{2})|\\([^\r\n])|([{}])|([^\\{}\r\n]+)")
_RTF_SIGNS = {b"par": "\n", b"line": "\n", b"tab": "\t", b"lquote": "‘", b"rquote": "’", b"ldblquote": "“"}
_RTF_SIGNS |= {b"rdblquote": "”", b"bullet": "•", b"endash": "–", b"emdash": "—"}

type _Storage = dict[str, _Storage | Callable[[], IO[bytes]]]  # a folder inside the file


class _Properties:
    """Those of a message, a recipient or an attachment. Numbers are in one stream, and each text has its own."""

    def __init__(self, storage: _Storage, skip: int, codec: str | None) -> None:
        self._storage = storage
        fixed = self._stream("__properties_version1.0")[skip:]
        self.numbers = dict(struct.iter_unpack("<2xH4xQ", fixed[: len(fixed) // 16 * 16]))
        self.codec = self.code_page(_CODE_PAGE) or codec

    def binary(self, number: int) -> bytes:
        return self._stream(f"__substg1.0_{number:04x}0102")

    def text(self, *numbers: int) -> str:
        """The first of these that it has."""
        for number in numbers:
            wide, narrow = (self._stream(f"__substg1.0_{number:04x}{kind}") for kind in ("001f", "001e"))
            if text := (decode(wide, "utf-16-le") or decode(narrow.rstrip(b"\0"), self.codec)).rstrip("\0"):
                return text
        return ""

    def time(self, number: int) -> str:
        ticks = self.numbers.get(number, 0)  # of 100 ns
        if not 0 < ticks < 1 << 61:
            return ""
        return format_datetime(datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10))

    def code_page(self, number: int) -> str | None:
        return _code_page(self.numbers.get(number, 0) & 0xFFFF)

    def children(self, prefix: str, skip: int = 8) -> list[_Properties]:
        found = (self._storage[name] for name in sorted(self._storage) if name.startswith(prefix))
        return [_Properties(child, skip, self.codec) for child in found if isinstance(child, dict)]

    def _stream(self, name: str) -> bytes:
        return stream().read() if callable(stream := self._storage.get(name)) else b""


def outlook_message(data: bytes, allowance: limits.Allowance) -> Message:
    with olefile.OleFileIO(io.BytesIO(data), raise_defects=olefile.DEFECT_INCORRECT) as file:
        root: dict[str, Any] = {}
        for path in file.listdir():
            storage = root
            for name in path[:-1]:
                storage = storage.setdefault(name.lower(), {})
            storage[path[-1].lower()] = partial(file.openstream, path)
        return _message(_Properties(root, 32, None), allowance)


def _message(mail: _Properties, allowance: limits.Allowance) -> Message:
    message = Message()
    message["Content-Type"] = "multipart/mixed"
    message["From"] = _person(mail, mail.text(*_SENDER_NAMES), _SENDER_ADDRESSES)
    recipients = mail.children("__recip_")
    for kind, (name, displayed) in _RECIPIENTS.items():
        people = [one for one in recipients if one.numbers.get(_RECIPIENT_TYPE, 1) & 0xF == kind]
        message[name] = ", ".join(_person(one, one.text(_NAME), _ADDRESSES) for one in people) or mail.text(displayed)
    as_sent = header(parse(mail.text(_HEADERS).encode()), "Date")  # only this has the sender's time zone
    message["Date"] = as_sent or mail.time(_SENT) or mail.time(_RECEIVED)
    message["Subject"] = mail.text(_SUBJECT)
    if mail.text(_CLASS).startswith(("IPM.Schedule", "IPM.Appointment")):
        times = [f"{name}: {time}" for name, number in _TIMES.items() if (time := mail.time(number))]
        message.attach(_part("text/plain; charset=utf-8", "\n".join(times).encode()))
    for part in _body(mail, allowance):
        message.attach(part)
    for attachment in mail.children("__attach_"):
        message.attach(_attachment(attachment, allowance))
    return message


def _person(properties: _Properties, name: str, numbers: tuple[int, ...]) -> str:
    """Exchange keeps an inner address too, with no @ in it, which no mail program shows."""
    address = next((text for text in map(properties.text, numbers) if "@" in text), "")
    return f"{name} <{address}>" if address and name and name.strip("'") != address else name or address


def _body(mail: _Properties, allowance: limits.Allowance) -> Iterator[Message]:
    """The richest form of the body that it has: a web page, rich text or plain text."""
    if page := mail.binary(_HTML):
        yield _part(f"text/html; charset={mail.code_page(_BODY_CODE_PAGE) or 'ascii'}", page.rstrip(b"\0"))
        return
    text, rtf = mail.text(_BODY), mail.binary(_RTF) and compressed_rtf.decompress(mail.binary(_RTF))
    allowance.spend(len(rtf))
    if source := mail.text(_HTML) or (rb"\fromhtml" in rtf[:200] and _wrapped_html(rtf)):
        yield _part("text/html; charset=utf-8", source.encode())
        return
    rich = read_office("body.rtf", rtf.rstrip(b"\0")) if rtf and not (text and rb"\fromtext" in rtf[:200]) else None
    yield _part("text/plain; charset=utf-8", (rich.text if rich and not rich.figures else text).encode())
    if rich and rich.figures:  # a figure's number holds only in its own document
        yield _part("application/rtf", rtf.rstrip(b"\0"), "body.rtf")


def _attachment(attachment: _Properties, allowance: limits.Allowance) -> Message:
    inner = attachment.children(f"__substg1.0_{_FILE_DATA:04x}000d", skip=24)
    if inner and inner[0].numbers:  # without properties it is an embedded object, and no mail
        part = Message()
        part["Content-Type"] = "message/rfc822"
        part.attach(_message(inner[0], allowance))
        return part
    data = attachment.binary(_FILE_DATA)
    allowance.spend(len(data))
    part = _part("application/octet-stream", data, attachment.text(*_FILE_NAMES) or "attachment")
    part["Content-ID"] = attachment.text(_CONTENT_ID)
    return part


def _part(kind: str, data: bytes, file_name: str = "") -> Message:
    part = Message()
    part["Content-Type"], part["Content-Transfer-Encoding"] = kind, "base64"
    part.set_payload(base64.b64encode(data).decode())
    if file_name:
        part.add_header("Content-Disposition", "attachment", filename=file_name)
    return part


def _code_page(number: int) -> str | None:
    return codec_of(f"iso8859-{number - 28590}" if 28590 < number < 28606 else _CODE_PAGES.get(number, f"cp{number}"))


def _wrapped_html(rtf: bytes) -> str:
    """The web page that Outlook has wrapped in rich text, as [MS-OXRTFEX] describes: all that is not only for RTF."""
    declared = re.search(rb"\\ansicpg(\d+)", rtf[:200])
    codec = _code_page(int(declared[1]) if declared else 1252) or "cp1252"
    pieces: list[str] = []
    pending = bytearray()  # bytes are decoded together, as a character may take two
    outer: list[tuple[bool, bool, int]] = []
    is_skipped, is_rtf_only, stand_in_size, stand_in = False, False, 1, 0
    for token in _RTF_TOKEN.finditer(rtf):
        word, number, code, sign, brace, plain = token.groups()
        if brace == b"{":
            outer.append((is_skipped, is_rtf_only, stand_in_size))
        elif brace and outer:
            is_skipped, is_rtf_only, stand_in_size = outer.pop()
        elif word == b"htmlrtf":
            is_rtf_only = number != b"0"
        elif word == b"uc":
            stand_in_size = int(number or 1)
        elif word == b"htmltag":
            is_skipped = is_rtf_only = False
        elif sign == b"*" or word in (b"fonttbl", b"colortbl", b"stylesheet", b"pntext"):
            is_skipped = True
        elif is_skipped or is_rtf_only:
            continue
        elif word in _RTF_SIGNS or (word == b"u" and number):
            pieces += [decode(bytes(pending), codec), _RTF_SIGNS.get(word) or chr(int(number) & 0xFFFF)]
            pending.clear()
            stand_in = stand_in_size if word == b"u" else 0  # what follows is for readers that know no Unicode
        elif code or plain or sign in (b"{", b"}", b"\\"):
            written = bytes.fromhex(code.decode()) if code else plain or sign
            pending += written[stand_in:]
            stand_in = max(stand_in - len(written), 0)
    pieces.append(decode(bytes(pending), codec))
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
