"""The rows of a sheet's XML, to be matched as text: a tree of a million cells takes several times as long."""

import re
from collections.abc import Iterator
from functools import lru_cache
from html import escape, unescape

lazy from lxml import etree

from rlm_workbench.context.files.package import parse

_BLOCK = 1 << 18
_ATTRIBUTE = re.compile(r"""\s([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_LITERAL = re.compile(rb"<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL)
_OTHER_ENCODING = re.compile(rb"""\xff\xfe|\xfe\xff|<\0|<\?xml[^>]*encoding=["'](?!utf-8)""", re.IGNORECASE)


def plain_xml(data: bytes) -> bytes:
    """Returns the XML in UTF-8 and without comments or CDATA, so that each < in it opens a tag."""
    if _OTHER_ENCODING.match(data):
        data = etree.tostring(parse(data), encoding="utf-8")
    if b"!" in data and b"<!" in data:  # one byte is found much faster than two
        data = _LITERAL.sub(lambda found: escape((found[1] or b"").decode()).encode(), data)
    return data


def pieces(data: bytes, start: int, end: int, opening: str) -> Iterator[str]:
    """Yields what follows each `opening`, such as "<row", as far as the next."""
    while start < end:
        cut = data.find(opening.encode(), start + _BLOCK, end)
        cut = end if cut < 0 else cut
        yield from data[start:cut].decode(errors="replace").split(opening)[1:]
        start = cut


@lru_cache(4096)
def attributes(tag: str) -> dict[str, str]:
    return {name: unescaped(double or single) for name, double, single in _ATTRIBUTE.findall(tag)}


def unescaped(text: str) -> str:
    if "&" not in text:
        return text
    if "&#" in text:
        return unescape(text)
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", '"').replace("&apos;", "'")
    return text.replace("&amp;", "&")
