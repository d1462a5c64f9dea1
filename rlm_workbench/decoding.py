"""Bytes to text, in whatever encoding a file was saved."""

import re
from functools import lru_cache
from typing import NamedTuple

lazy import chardet
lazy from turbohtml import detect as browser

_BLOCK = 1 << 10
_SAMPLE = 1 << 16
_BEYOND_ASCII = re.compile(r"[^\0-\x7f]")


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


def infer_encoding(data: bytes, among: tuple[str, ...] | None = None) -> str:
    """The likeliest of the encodings that are in use today, or of those listed."""
    return _detect(_sample(data), among)


@lru_cache(256)
def _detect(sample: bytes, among: tuple[str, ...] | None) -> str:
    era = chardet.EncodingEra.ALL if among else chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(sample, encoding_era=era, include_encodings=among, compat_names=False)["encoding"]
    if found is None or found == "ascii":
        return "utf-8"
    if among or found == "cp1252" or found.startswith(("utf", "iso2022")):
        return found
    # chardet takes "naïve" for Hungarian and knows no Latin-2. A browser's detector has those right, but not "£250".
    return browser.detect(sample).codec or found


def _sample(data: bytes) -> bytes:
    """The stretches that tell encodings apart, however late they come. Plain ASCII is the same in all, and is slow."""
    if _is_plain_ascii(data):
        return b""
    sample, start = bytearray(), 0
    while start < len(data) and len(sample) < _SAMPLE:
        end = data.find(b"\n", start + _BLOCK, start + 2 * _BLOCK) + 1 or start + 2 * _BLOCK
        if not _is_plain_ascii(block := data[start:end]):
            sample += block
        start = end
    # Without its "<", a <meta charset> tag that a file merely quotes cannot overrule the file's own bytes.
    return _reduced_if_utf8(bytes(sample)).replace(b"<meta", b" meta")


def _is_plain_ascii(data: bytes) -> bool:
    """UTF-16 and ISO-2022 may have no byte beyond ASCII either, but they have NULs and escapes."""
    return data.isascii() and b"\0" not in data and not (b"\x1b" in data and b"\x1b$" in data)


def _reduced_if_utf8(sample: bytes) -> bytes:
    """One character stands for a sample that is UTF-8 apart from a few stray bytes.

    chardet would rule UTF-8 out for one bad byte, and it takes longer over a small file than all else does.
    """
    sound = sample.decode("utf-8", "ignore")
    strays = len(sample.decode("utf-8", "replace")) - len(sound)
    if len(sound) - len(sound.encode("ascii", "ignore")) < 2 * strays - 1:
        return sample
    first = _BEYOND_ASCII.search(sound)
    return (first[0] if first and "\0" not in sound else sound).encode()
