"""Web pages: what a reader sees of one."""

import contextlib
import re
import unicodedata
from collections.abc import Iterator

lazy import turbohtml
lazy from turbohtml import Markdown

from rlm_workbench.context.document import Document
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.sections import cited_by_section
from rlm_workbench.context.files.web.boxes import lay_out
from rlm_workbench.context.files.web.dialects import rewrite_dialects
from rlm_workbench.context.files.web.embedded import Embedded, Resource, put_in_place
from rlm_workbench.context.files.web.lists import label_items, with_labels, write_generated
from rlm_workbench.context.files.web.looks import Looks, with_marks
from rlm_workbench.context.files.web.sheets import is_for_screen
from rlm_workbench.context.files.web.styles import styles_of
from rlm_workbench.context.files.web.tables import Tables
from rlm_workbench.decoding import Decoded, decode, decode_with_note

# Apart, each of these is found many times faster than all three are by one pattern.
_TEMPLATE_SIGNS = [
    re.compile(r"\A\s*(?:\{[%#{]|<%|<\?php)").match,
    re.compile(r"\{%-? *(?:end(?:block|for|if)) *-?%\}(?!</)").search,
    re.compile(r"<template[ >]").search,
]
_HEAD = 1 << 16  # bytes, within which a page declares its encoding
_XML_ENCODING = re.compile(rb"<\?xml[^>]{1,80}encoding")
_XHTML = re.compile(r"<\?xml|www\.w3\.org/1999/xhtml")
_SELF_CLOSED = re.compile(r"<(?!br|td)([a-z][\w:-]*+)([^<>]*+)(?<=/)>")
# Markdown writes the empty line between two line breaks as a backslash.
_CODE_OR_EMPTY_LINE = re.compile(
    r"^(?P<code>[> ]*+```(?s:.*?)(?:\n[> ]*+```+$|\Z))|^(?P<indent>[> ]*+)\\$", re.MULTILINE
)
_NONCHARACTERS = [chr(code) for code in range(0xFDD0, 0xFDF0)]  # the readers use them as placeholders
_NONCHARACTER_REFERENCE = re.compile(r"&#(?:[xX]0*[fF][dD][dDeE][\da-fA-F]|0*6(?:49[789]\d|500\d))(?!\d);?")


def read_html(name: str, data: bytes | str, resource: Resource | None = None) -> Document:
    """What a reader sees of a page. A template, or a page that is all script, is source code and stays as it is."""
    source, undecoded = _decoded(data)
    figures, text = Figures(), ""
    if not any(find(source) for find in _TEMPLATE_SIGNS):
        page = _parse(source)
        if not _is_all_script(page):
            text = _text(page, source, figures, resource)
    if text.strip():
        document = cited_by_section(name, text + "\n", "html", figures)
    else:
        document = Document(name, unicodedata.normalize("NFC", re.sub(r"\r\r?\n", "\n", source)), "code")
    document.unread = document.unread or undecoded
    return document


def html_text(data: bytes | str, figures: Figures, resource: Resource | None = None) -> str:
    """The page's marked text, with a placeholder for each of its figures and no last line end."""
    source = _decoded(data).text
    return _text(_parse(source), source, figures, resource)


def _decoded(data: bytes | str) -> Decoded:
    """A declared charset counts, unless the bytes are plainly UTF-8: a page that is saved again keeps its old one."""
    if isinstance(data, str):
        return Decoded(data, "")
    if b"\0" not in data and b"\x1b" not in data:  # as UTF-16 and ISO-2022 have
        with contextlib.suppress(UnicodeDecodeError):
            return Decoded(data.decode("utf-8-sig"), "")
    head = turbohtml.parse(data[:_HEAD])
    is_declared = head.encoding_confidence == "certain" or _XML_ENCODING.match(data)
    if is_declared and head.encoding not in (None, "UTF-8", "replacement"):
        from turbohtml import detect  # noqa: F401  # it registers a browser's decoders under these names

        return decode_with_note(data, f"whatwg-{head.encoding}")
    return decode_with_note(data)


def _parse(source: str) -> turbohtml.Document:
    for noncharacter in _NONCHARACTERS:
        source = source.replace(noncharacter, "")
    source = _NONCHARACTER_REFERENCE.sub("", source)
    if _XHTML.search(source, 0, 2_000):  # in HTML, <title/> or <s/> would take in all that follows it
        source = _SELF_CLOSED.sub(lambda tag: f"<{tag[1]}{tag[2][:-1]}></{tag[1]}>", source)
    return turbohtml.parse(source, positions=False, allow_declarative_shadow_roots=False)


def _is_all_script(page: turbohtml.Document) -> bool:
    if not page.select_one("script"):
        return False
    texts = (node for node in page.descendants if isinstance(node, turbohtml.Text) and node.data.strip())
    return all(text.parent and text.parent.matches("script, style, title") for text in texts)


def _text(page: turbohtml.Document, source: str, figures: Figures, resource: Resource | None) -> str:
    rewrite_dialects(page, source)
    sheets = list(_sheets(page, resource))
    styles = styles_of(page, filter(None, sheets))
    page.remove("script, style, template, datalist, link")
    looks = Looks(page, styles, lacks_sheets=None in sheets)
    embedded = Embedded(styles, looks, figures, resource).texts(page)
    looks.enclose_text()
    put_in_place(embedded)
    label_items(page, styles)
    write_generated(page, styles, looks)
    lay_out(page, styles)
    plain = Markdown(
        inline=Markdown.Inline(ignore_emphasis=True),
        links=Markdown.Links(ignore=True),
        escaping=Markdown.Escaping(mode="none", asterisks=False, underscores=False),
        converters=Tables(_finished).converters(),
    )
    return _finished(page.to_markdown(plain))


def _finished(markdown: str) -> str:
    if "\\\n" in markdown or markdown.endswith("\\"):
        markdown = _CODE_OR_EMPTY_LINE.sub(r"\g<code>\g<indent>", markdown).strip("\n")
    return markdown if markdown.isascii() else with_marks(with_labels(markdown))


def _sheets(page: turbohtml.Document, resource: Resource | None) -> Iterator[str | None]:
    """The text of each style sheet for the screen, and None for each that is not at hand."""
    for element in page.select("style:not(noscript *), link[rel~=stylesheet i]:not([rel~=alternate])"):
        address = element.attr("href") or ""
        if not is_for_screen(element.attr("media") or "") or "font" in address:
            continue
        if element.tag == "style":
            yield element.text
            if "@import" in element.text:
                yield None
        else:
            data = resource(address) if resource else None
            yield None if data is None else decode(data)
