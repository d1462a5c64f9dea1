"""Markup with a meaning of its own: that of Word, Excel and LibreOffice exports, inline XBRL, and ruby."""

import re

lazy from turbohtml import Document, Element, Text

from rlm_workbench.context import marks
from rlm_workbench.context.files.web.lists import INDENT

_LEVEL = re.compile(r"mso-list:\s*\w+\s+level(\d)")
_AUTHOR = re.compile(r"""mso-comment-author:\s*["']?([^"';]*)""")


def rewrite_dialects(page: Document, source: str) -> None:
    """The source tells at little cost which of them are worth looking for."""
    if "mso" in source:
        _word_lists(page)
        _office_comments(page)
    if "<comment" in source:
        for note in page.select(".comment-indicator + comment"):
            note.replace_with(Text(f" {marks.comment(' '.join(note.strings))} "))
    if "<ix:" in source:
        _xbrl_header(page)
    for ruby in page.select("ruby"):
        _ruby(ruby)


def _word_lists(page: Document) -> None:
    """Word writes an item as a paragraph that opens with its label, padded with no-break spaces."""
    for span in page.select("span[style*=mso-list][style*=Ignore]"):
        paragraph = span.closest("p, h1, h2, h3, h4, h5, h6")
        if paragraph is None:
            continue
        label = " ".join(span.text.split())
        if len(label) < 2 and not label.isdigit() and span.closest("[style*=font-family]"):
            label = label if label.isupper() else "-"
        level = _LEVEL.search(paragraph.attr("style") or "")
        indent = INDENT * (int(level[1]) - 1) if level and paragraph.tag == "p" else ""
        span.extract()
        paragraph.insert(0, Text(f"{indent}{label} "))


def _office_comments(page: Document) -> None:
    """Comments are written at the end of the page. Each goes back to where it was made."""
    notes = {note.attr("id"): note for note in page.select(".msocomtxt")}
    for anchor in page.select("a.msocomanchor"):
        if note := notes.pop((anchor.attr("href") or "").replace("#_msocom", "_com"), None):
            signed = note.select_one("[style*=mso-comment-author]")
            author = _AUTHOR.search(signed.attr("style") or "") if signed else None
            note.remove(".msocomoff, .msocomch").extract()
            comment = Text(f" {marks.comment(note.to_text(), author[1] if author else '')} ")
            (anchor.closest(".MsoCommentReference") or anchor).insert_after(comment)
            anchor.extract()
    page.remove("hr.msocomoff")


def _xbrl_header(page: Document) -> None:
    """Its hidden facts mean something only with their names. Its contexts and units are not text at all."""
    for header in page.select(r"ix\:header"):
        facts = header.select(r"ix\:hidden [name]")
        lines = [f"{fact.attr('name')} {fact.text}" for fact in facts if fact.text.strip()]
        header.replace_with(Element("div", {"hidden": ""}, [Text("; ".join(lines))]))


def _ruby(ruby: Element) -> None:
    """The reading follows the whole word, so that the word can still be searched for."""
    reading = "".join(part.text.strip() for part in ruby.select("rt"))
    ruby.remove("rt, rp")
    if reading:
        ruby.append(Text(f"({reading})"))
