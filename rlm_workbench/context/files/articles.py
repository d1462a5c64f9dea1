"""Web pages, Word files and books: text without styling, cited by section."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from unicodedata import normalize

lazy import anydoc

from rlm_workbench.context.document import Document, Units
from rlm_workbench.context.structure import kind_of
from rlm_workbench.context.structure.headings import nest
from rlm_workbench.context.structure.markup import markdown_headings
from rlm_workbench.context.structure.prose import unmarked_headings
from rlm_workbench.errors import Error

_TEMPLATE = re.compile(r"\A\s*(?:\{[%#{]|<%|<\?php)|\{%-? *(?:end(?:block|for|if)) *-?%\}(?!</)|<template[ >]")
_LABEL_WORDS = 6
_ROMAN = [(100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")]


def read_html(name: str, source: str) -> Document:
    """What a reader sees of a page. A template, or a page that is all script, is source code and stays as it is."""
    from turbohtml import Markdown, parse

    plain = Markdown(
        inline=Markdown.Inline(ignore_emphasis=True, sup="^"),
        links=Markdown.Links(ignore=True),
        images=Markdown.Images(mode="alt"),
        tables=Markdown.Tables(cell_blocks="text"),
        escaping=Markdown.Escaping(mode="none", asterisks=False, underscores=False),
    )
    text = "" if _TEMPLATE.search(source) else parse(source).to_markdown(plain)
    return _cited_by_section(name, text + "\n", "html") if text.strip() else Document(name, source, "code")


def read_office(name: str, data: bytes) -> Document:
    try:
        parsed = anydoc.to_document(data)
    except anydoc.EncryptedError as error:
        raise Error("encrypted; save a copy without the password") from error
    except anydoc.ResourceLimitError as error:
        raise Error(f"it unpacks past a limit ({error}); export it as text or PDF") from error
    paragraphs = list(_paragraphs(parsed.blocks))
    paragraphs += [f"[^{note.id}]: {' '.join(_paragraphs(note.blocks))}" for note in parsed.notes]
    return _cited_by_section(name, normalize("NFC", "\n\n".join(paragraphs)) + "\n", kind_of(name))


def _cited_by_section(name: str, text: str, kind: str) -> Document:
    headings = list(markdown_headings(text))
    if len(headings) < 2:  # a contract often has a styled title, and clauses that are numbered by hand
        headings = unmarked_headings(text) or headings
    titles = {0: "top"} | {heading.start: heading.title for heading in headings}
    units = Units("§", list(titles), _labels(list(titles.values()))) if headings else None
    return Document(name, text, kind, units=units, sections=nest(headings, len(text)))


def _labels(titles: list[str]) -> list[str]:
    """Each title as a word for a ref: "4.2 Payment terms" becomes "4.2-payment-terms", and repeats are numbered."""
    labels: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for title in titles:
        label = base = "-".join(re.findall(r"\w+(?:\.\w+)*", title.lower())[:_LABEL_WORDS]) or "section"
        while label in labels:
            repeats[base] = repeats.get(base, 1) + 1
            label = f"{base}-{repeats[base]}"
        labels[label] = None
    return list(labels)


def _paragraphs(blocks: Sequence[anydoc.Block]) -> Iterator[str]:
    # The library's own Markdown puts emphasis marks and escapes inside sentences, where grep and quotes trip on them.
    for block in blocks:
        if block.table:
            yield from _table(block.table)
        elif block.list:
            yield "\n".join(_items(block.list))
        elif block.blocks:
            yield from _paragraphs(block.blocks)
        elif block.kind == "code_block":
            yield textwrap.indent(block.text or "", "    ").rstrip()
        elif text := (block.text or _inline(block.content or [])).strip():
            yield f"{'#' * (block.level or 1)} {' '.join(text.split())}" if block.kind == "heading" else text


def _table(table: anydoc.Table) -> Iterator[str]:
    rows = [[list(_paragraphs(slot.cell.blocks)) if slot.cell else [] for slot in row] for row in table.grid]
    if table.kind == "layout":
        yield from (paragraph for row in rows for cell in row for paragraph in cell)
    else:
        yield "\n".join(f"| {' | '.join(' '.join(cell) for cell in row)} |".replace("\n", " ") for row in rows)


def _items(listing: anydoc.List) -> Iterator[str]:
    for number, item in enumerate(listing.items, listing.start):
        body = "\n".join(_paragraphs(item.blocks)).replace("\n", "\n  ")
        yield f"{item.marker_label or _marker(listing.marker, number)} {body}"


def _marker(style: str, number: int) -> str:
    if style == "bullet":
        return "-"
    mark = str(number)
    if style.endswith("alpha") and 0 < number < 500:
        mark = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style.endswith("roman") and 0 < number < 400:
        mark = ""
        for value, letters in _ROMAN:
            count, number = divmod(number, value)
            mark += letters * count
    return f"{mark.upper() if style.startswith('upper') else mark}."


def _inline(inlines: Sequence[anydoc.Inline]) -> str:
    parts = []
    for inline in inlines:
        if inline.kind == "line_break":
            parts.append("\n")
        elif inline.kind == "note_ref":
            parts.append(f"[^{inline.note_id}]")
        elif inline.kind == "checkbox":
            parts.append("[x] " if inline.checked else "[ ] ")
        elif inline.alt:
            parts.append(f"[Picture: {inline.alt}]")
        elif inline.style and inline.style.strike:
            parts.append(f"~~{inline.text}~~")  # the one style that changes the meaning
        else:
            parts.append(inline.text or _inline(inline.content or []))
    return "".join(parts)
