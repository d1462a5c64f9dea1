"""The formats that the anydoc library reads: doc, rtf and ppt."""

import textwrap
from collections.abc import Iterator, Sequence

lazy import anydoc

from rlm_workbench.context import marks
from rlm_workbench.context.document import Document
from rlm_workbench.context.files import runs
from rlm_workbench.context.files.blocks import BULLET, Tables, finished, margin_lines
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.layout import list_number
from rlm_workbench.context.files.old_office import doc, rtf
from rlm_workbench.context.files.sections import cited_by_section
from rlm_workbench.context.files.symbols import symbol_text
from rlm_workbench.context.structure import kind_of
from rlm_workbench.errors import Error

_LOST_FROM_PPT = (
    "any charts, comments, tables' columns, and raised, struck or hidden text: not marked or not read in a .ppt; "
    "save it as pptx"
)


def read_old_office(name: str, data: bytes) -> Document:
    lost, looks = "", dict[doc.Look, set[int]]()
    try:
        if (format_ := anydoc.format_from_bytes(data)) == "rtf":
            data = rtf.with_looks_spelled_out(data)
        elif format_ == "doc":
            data, looks, lost = _with_its_looks(data)
        elif format_ == "ppt":
            lost = _LOST_FROM_PPT
        parsed = anydoc.to_document(data)
    except anydoc.EncryptedError as error:
        raise Error("encrypted; save a copy without the password") from error
    except anydoc.ResourceLimitError as error:
        raise Error(f"it unpacks past a limit ({error}); export it as text or PDF") from error
    writer = _Writer(parsed, looks)
    document = cited_by_section(name, finished(writer.text()) + "\n", kind_of(name), writer.figures)
    document.unread = "; ".join(filter(None, [lost, document.unread]))
    return document


def _with_its_looks(data: bytes) -> tuple[bytes, dict[doc.Look, set[int]], str]:
    """A doc to be read, the letters that have each look, and a note of what will be lost."""

    def strikes_of(file: bytes) -> list[bool]:
        writer = _Writer(anydoc.to_document(file), {})
        writer.text()
        return writer.strikes

    data, copies, lost = doc.prepare(data)
    looks, own = {}, strikes_of(data) if copies else []
    for look, copy in copies.items():
        strikes = strikes_of(copy)
        if len(strikes) == len(own):
            looks[look] = {place for place, is_struck in enumerate(strikes) if is_struck and not own[place]}
        else:
            lost.add(look.name)
    return (
        data,
        looks,
        f"its {', '.join(sorted(lost))}: not marked or not read in a .doc; save it as docx" if lost else "",
    )


class _Writer:
    """The library's own Markdown puts emphasis marks and escapes inside sentences, where grep and quotes trip."""

    def __init__(self, parsed: anydoc.Document, looks: dict[doc.Look, set[int]]) -> None:
        self.strikes: list[bool] = []  # for each letter written so far; blanks are not counted
        self._looks = looks
        self.figures = Figures()
        self._parsed = parsed
        self._assets = parsed.assets
        self._placed: set[int | None] = set()  # the assets that the text shows; those of a ppt have no place
        self._tables = Tables()
        self._signs: dict[str | None, str] = {}  # what stands in the text for each note

    def text(self) -> str:
        notes: list[str] = []
        margins: dict[str, list[str]] = {"Header": [], "Footer": []}
        for note in self._parsed.notes:
            text = "\n".join(self._paragraphs(note.blocks))
            kind, author, text = rtf.aside(text)
            if kind in margins:
                margins[kind].append(text)
                self._signs[note.id] = ""
            elif kind:
                self._signs[note.id] = marks.comment(text, author)
            else:
                notes.append(f"[^{note.id}]: {text.replace('\n', ' ')}")
        header, footer = (margin_lines(word, texts) for word, texts in margins.items())
        body = list(self._paragraphs(self._parsed.blocks))
        pictures = [asset for asset in self._assets if asset.media_type.startswith("image/")]
        unplaced = [self.figures.add_file(picture.data) for picture in pictures if picture.id not in self._placed]
        return "\n\n".join(filter(None, [header, *body, *notes, *unplaced, footer]))

    def _paragraphs(self, blocks: Sequence[anydoc.Block]) -> Iterator[str]:
        for block in blocks:
            if table := block.table:
                yield from self._table(table)
            elif listing := block.list:
                yield "\n".join(self._items(listing))
            elif inner := block.blocks:
                yield from self._paragraphs(inner)
            elif block.kind == "code_block":
                yield textwrap.indent(rtf.marked_text([(runs.PLAIN, block.text or "")]), "    ").rstrip()
            elif text := (block.text or rtf.marked_text(self._runs(block.content or []))).strip():
                yield f"{'#' * (block.level or 1)} {' '.join(text.split())}" if block.kind == "heading" else text

    def _table(self, table: anydoc.Table) -> Iterator[str]:
        grid = table.grid
        if table.kind == "layout":
            yield from (
                text for row in grid for slot in row if slot.cell for text in self._paragraphs(slot.cell.blocks)
            )
            return
        rows: list[list[str]] = []
        for slots in grid:
            rows.append([])
            for slot in slots:
                if cell := slot.cell:
                    rows[-1].append("\n\n".join(self._paragraphs(cell.blocks)))
                else:
                    rows[-1].append(rows[slot.origin_row or 0][slot.origin_col or 0])
        yield self._tables.text(rows)

    def _items(self, listing: anydoc.List) -> Iterator[str]:
        for number, item in enumerate(listing.items, listing.start):
            label = BULLET if listing.marker == "bullet" else f"{list_number(number, listing.marker)}."
            body = "\n".join(self._paragraphs(item.blocks)).replace("\n", "\n  ")
            yield f"{item.marker_label or label} {body}"

    def _runs(self, inlines: Sequence[anydoc.Inline]) -> list[runs.Run]:
        found: list[runs.Run] = []
        for inline in inlines:
            match inline.kind:
                case "text" | "math":
                    look = runs.STRUCK if (style := inline.style) and style.strike else runs.PLAIN
                    found += self._with_looks(look, inline.text or "")
                case "line_break":
                    found.append((runs.PLAIN, "\n"))
                case "note_ref":
                    found.append((runs.PLAIN, self._signs.get(inline.note_id, f"[^{inline.note_id}]")))
                case "checkbox":
                    found.append((runs.PLAIN, f"{marks.TICKED if inline.checked else marks.UNTICKED} "))
                case "image":
                    index = inline.source.asset_id if inline.source else None
                    self._placed.add(index)
                    picture = None if index is None else self._assets[index].data
                    found.append((runs.PLAIN, self.figures.add_file(picture, inline.alt or "")))
                case _:
                    found += self._runs(inline.content or [])
        return found

    def _with_looks(self, own: int, text: str) -> list[runs.Run]:
        place = len(self.strikes)
        self.strikes += [own == runs.STRUCK] * len("".join(text.split()))
        stretch = range(place, len(self.strikes))
        looks = {look: places for look, places in self._looks.items() if not places.isdisjoint(stretch)}
        if not looks:
            return [(own, text)]
        found = []
        for letter in text:
            # A blank has the looks that the letters on both sides of it have.
            sides = {place - 1, place} if letter.isspace() else {place}
            has = [look for look, places in looks.items() if sides <= places]
            shown = symbol_text(letter, "".join(look.font for look in has))
            found.append((own | sum(look.look for look in has), shown))
            place += not letter.isspace()
        return found
