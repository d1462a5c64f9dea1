"""Bytes to text, in whatever encoding a file was saved."""

from collections.abc import Sequence
from typing import NamedTuple

lazy import chardet

_BLOCK = 1 << 10
_SAMPLE = 1 << 16


class Decoded(NamedTuple):
    text: str
    unread: str  # says where bytes could not be decoded, if any could not


def decode(data: bytes, encoding: str | None = None) -> str:
    return decode_with_note(data, encoding).text


def decode_with_note(data: bytes, encoding: str | None = None) -> Decoded:
    """The text in the given encoding, or in the one that is inferred. A byte that does not fit it becomes U+FFFD."""
    encoding = encoding or infer_encoding(data)
    try:
        return Decoded(data.decode(encoding).removeprefix("\ufeff"), "")
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
    unread = f"bytes that are not {encoding} stand as \ufffd, first on line {line:,}; if it has another, pass encoding="
    return Decoded(data.decode(encoding, "replace").removeprefix("\ufeff"), unread)


def infer_encoding(data: bytes, among: Sequence[str] | None = None) -> str:
    """The likeliest of the encodings that are in use today, or of those listed."""
    era = chardet.EncodingEra.ALL if among else chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(_sample(data), encoding_era=era, include_encodings=among, compat_names=False)["encoding"]
    return "utf-8" if found is None or found == "ascii" else found


def _sample(data: bytes) -> bytes:
    """The stretches that tell encodings apart, however late they come. Plain ASCII is the same in all, and is slow."""
    sample, start = bytearray(), 0
    while start < len(data) and len(sample) < _SAMPLE:
        end = data.find(b"\n", start + _BLOCK, start + 2 * _BLOCK) + 1 or start + 2 * _BLOCK
        block, start = data[start:end], end
        if not block.isascii() or b"\0" in block or (b"\x1b" in block and b"\x1b$" in block):  # UTF-16, ISO-2022
            sample += block
    # Without its "<", a <meta charset> tag that a file merely quotes cannot overrule the file's own bytes.
    return _without_stray_bytes(bytes(sample)).replace(b"<meta", b" meta")


def _without_stray_bytes(sample: bytes) -> bytes:
    """chardet rules UTF-8 out for one bad byte, so it is not shown a few such among sound characters."""
    sound = sample.decode("utf-8", "ignore")
    strays = len(sample.decode("utf-8", "replace")) - len(sound)
    beyond_ascii = len(sound) - len(sound.encode("ascii", "ignore"))
    return sound.encode() if beyond_ascii >= 2 * strays - 1 else sample
