"""Text files, read so that the same words give the same text however they were saved."""

import json
import re
import unicodedata

from rlm_workbench.context.document import Document
from rlm_workbench.context.structure.tables import table_header
from rlm_workbench.decoding import Decoded, decode, decode_with_note

COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_CONTROL_SHARE = 0.04  # compressed data has a tenth; text with a stray NUL has far less
_ESCAPES = re.compile(r"\\(?:\\|u[\da-fA-F]{4}(?:\\u[dD][c-fC-F][\da-fA-F]{2})?)")
_KEPT_ESCAPED = re.compile('[\x00-\x1f"\\\\\x7f-\x9f\u2028\u2029\ud800-\udfff]')


def text_with_note(data: bytes, encoding: str | None) -> Decoded:
    """Text with "\\n" line ends and composed accents."""
    text, unread = decode_with_note(data, encoding)
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n")
        if text.endswith("\r") or "\n" not in text[:-1]:  # elsewhere a lone "\r" redraws a line, and ends none
            text = text.replace("\r", "\n")
    return Decoded(unicodedata.normalize("NFC", text), unread)


def is_binary(head: bytes, encoding: str | None = None) -> bool:
    return b"\0" in head and len(_CONTROL.findall(text := decode(head, encoding))) > _CONTROL_SHARE * len(text)


def read_plain(name: str, text: str, kind: str) -> Document:
    """The text, line for line, less what would hide words from grep: a terminal's colours, JSON's \\u escapes."""
    if kind in ("log", "text") and "\x1b" in text:
        text = COLOUR_CODE.sub("", text)
    elif kind in ("json", "records") and "\\u" in text:
        text = _ESCAPES.sub(_unescaped, text)
    return Document(name, text, kind, header=table_header(text) if kind == "table" else "")


def _unescaped(escape: re.Match[str]) -> str:
    character: str = json.loads(f'"{escape[0]}"')
    return escape[0] if _KEPT_ESCAPED.search(character) else character
