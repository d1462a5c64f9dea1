"""Word files and books: text without styling, cited by section."""

import textwrap
from collections.abc import Iterator, Sequence

lazy import anydoc

from rlm_workbench.context.document import Document
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.layout import list_number
from rlm_workbench.context.files.sections import cited_by_section
from rlm_workbench.context.structure import kind_of
from rlm_workbench.errors import Error


def read_office(name: str, data: bytes) -> Document:
    try:
        parsed = anydoc.to_document(data)
    except anydoc.EncryptedError as error:
        raise Error("encrypted; save a copy without the password") from error
    except anydoc.ResourceLimitError as error:
        raise Error(f"it unpacks past a limit ({error}); export it as text or PDF") from error
    paragraphs = list(_paragraphs(parsed.blocks))
    paragraphs += [f"[^{note.id}]: {' '.join(_paragraphs(note.blocks))}" for note in parsed.notes]
    return cited_by_section(name, "\n\n".join(paragraphs) + "\n", kind_of(name), Figures())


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
    return "-" if style == "bullet" else f"{list_number(number, style)}."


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
