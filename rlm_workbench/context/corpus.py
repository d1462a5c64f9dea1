"""A context's documents laid end to end: spans to text and refs, refs to spans, and the chunks."""

import hashlib
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from rlm_workbench.context import structure
from rlm_workbench.context.clauses import clause_span
from rlm_workbench.context.document import Document, Section
from rlm_workbench.context.heat.index import TextIndex
from rlm_workbench.context.heat.rows import RowIndex
from rlm_workbench.context.layout import Layout
from rlm_workbench.context.lazy import kept
from rlm_workbench.context.marks import holds_a_mark
from rlm_workbench.context.names import Names
from rlm_workbench.context.pictures import Encoded
from rlm_workbench.context.ranking import ChunkIndex
from rlm_workbench.context.spans import Span, merge
from rlm_workbench.context.values import Part
from rlm_workbench.errors import Error

Within = Sequence[Span] | None
_SLAB = 1 << 20
_GROUPS = 40
_FIGURE = re.compile(r"(?:figure|scan) ?(\d{1,9})", re.IGNORECASE)
_BARE_LOCATOR = re.compile(r"(?:[LCRpt]|lines? ?|pages? ?|rows? ?|slide ?|sheet ?|cell ?|figure ?)\d[^.]*|§.+")


class Cutting(NamedTuple):
    chunking: structure.Chunking = "auto"
    chunk_chars: int | None = None


class Place(NamedTuple):
    """A span within one document, counted from that document's start."""

    number: int
    start: int
    end: int


class Corpus:
    """Everything here is worked out on first use and kept, and shared by all runs over the context."""

    def __init__(self, parts: list[Part], cuttings: list[Cutting]) -> None:
        self.parts, self.cuttings = parts, cuttings
        self.exhibits: dict[tuple[int, bool, int], Encoded | None] = {}  # seeing.py keeps pictures here

    @kept
    def names(self) -> Names:
        return Names(part.name for part in self.parts)

    @kept
    def documents(self) -> list[Document]:
        return [part.document for part in self.parts]

    @kept
    def texts(self) -> list[str]:
        return [document.text for document in self.documents]

    @kept
    def starts(self) -> list[int]:
        """Where each document starts and, last, where the context ends."""
        return list(accumulate(map(len, self.texts), initial=0))

    @kept
    def has_marks(self) -> bool:
        """Whether any document holds one of the marks that a reader writes."""
        return any(part.loaded and part.loaded.has_marks and holds_a_mark(part.loaded.text) for part in self.parts)

    @kept
    def has_pictures(self) -> bool:
        return any(part.loaded and (part.loaded.pages or part.loaded.figures) for part in self.parts)

    @kept
    def unread_figures(self) -> list[Span]:
        """The marks of the figures and scans whose content is not in the text."""
        return [
            self.span(Place(number, *span))
            for number, part in enumerate(self.parts)
            if part.loaded
            for figure, span in part.loaded.figure_marks.items()
            if not part.loaded.figures[figure - 1].is_read
        ]

    @kept
    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for name, document in zip(self.names.all, self.documents, strict=True):
            text, rows = document.text, len(document.units.starts) if document.units else 0
            digest.update(ascii((name, document.header, rows, len(text))).encode())
            for at in range(0, len(text), _SLAB):
                digest.update(text[at : at + _SLAB].encode("utf-8", "surrogatepass"))
        return digest.hexdigest()

    @kept
    def layout(self) -> Layout:
        ends: list[int] = []
        locators: list[str] = []
        titles: list[str] = []
        for document, cutting, offset in zip(self.documents, self.cuttings, self.starts, strict=False):
            if document.text:
                chunks = structure.cut(document, *cutting)
                ends += [offset + int(end) for end in chunks.ends]
                locators += map(
                    document.locate, [0, *chunks.ends], chunks.ends, [True] * len(chunks.ends), strict=False
                )
                titles += chunks.titles
        return Layout(self.names.all, self.starts[1:], ends, locators, titles, self._groups(ends))

    @kept
    def chunk_index(self) -> ChunkIndex:
        places = (self.place(self.chunk_span(chunk)) for chunk in range(len(self.layout.chunk_ends)))
        return ChunkIndex(
            (f"{self.names.all[number]} {title}", self.documents[number].text[start:end])
            for (number, start, end), title in zip(places, self.layout.titles, strict=True)
        )

    @kept
    def text_index(self) -> TextIndex:
        return TextIndex(self.texts, self.starts)

    @kept
    def row_index(self) -> RowIndex:
        return RowIndex(self.parts, self.starts)

    @kept
    def _wholes(self) -> list[Place]:
        return [Place(number, 0, len(text)) for number, text in enumerate(self.texts) if text]

    def span(self, place: Place) -> Span:
        return self.starts[place.number] + place.start, self.starts[place.number] + place.end

    def whole(self, number: int) -> Place:
        return Place(number, 0, len(self.documents[number].text))

    def place(self, span: Span) -> Place:
        """The part of a span that lies in the document where it starts."""
        number = min(bisect_right(self.starts, span[0]), len(self.parts)) - 1
        offset = self.starts[number]
        return Place(number, span[0] - offset, min(span[1], self.starts[number + 1]) - offset)

    def places(self, within: Within) -> Iterator[Place]:
        spans = [(0, self.starts[-1])] if within is None else merge(within)
        if spans == [(0, self.starts[-1])]:
            yield from self._wholes
            return
        for start, end in spans:
            while start < min(end, self.starts[-1]):
                place = self.place((start, end))
                yield place
                start += place.end - place.start

    def text(self, span: Span) -> str:
        return "".join(self.documents[number].text[start:end] for number, start, end in self.places([span]))

    def ref(self, span: Span, exact: bool = False) -> str:
        number, start, end = self.place(span)
        return f"{self.names.all[number]}:{self.documents[number].locate(start, end, exact)}"

    def chunk_span(self, chunk: int) -> Span:
        ends = self.layout.chunk_ends
        return ends[chunk - 1] if chunk else 0, ends[chunk]

    def chunks_in(self, within: Within) -> list[Span]:
        """Ranges of indices: the chunks that hold any of these spans."""
        ends = self.layout.chunk_ends
        if within is None:
            return [(0, len(ends))]
        return merge((bisect_right(ends, a), min(bisect_left(ends, b) + 1, len(ends))) for a, b in merge(within))

    def resolve(self, ref: str) -> Place:
        if not isinstance(ref, str):
            raise Error(f"A ref is a str such as {self.ref((0, 1))!r}, not {type(ref).__name__}.")
        if ref in self.names.exact:
            return self.whole(self.names.exact[ref])
        ref = ref.strip().strip("`")
        # Names and times may hold colons of their own, so each colon is tried.
        splits = [(ref[: at.start()], ref[at.end() :]) for at in re.finditer(r":|#(?=L\d)", ref[:1_000])]
        for name, locator in sorted(splits, key=lambda split: (split[0] not in self.names.exact, -len(split[0]))):
            if len(self.parts) == 1 and name == "context":
                return self._place_in(0, locator)
            if self.names.matching(name):
                return self._place_in(self.names.find(name), locator)
        if len(self.parts) == 1 and not self.names.matching(ref):
            if ref == "context":
                return self.whole(0)
            if _BARE_LOCATOR.fullmatch(ref):
                return self._place_in(0, ref)
        if splits and not self.names.matching(ref):
            raise self.names.unknown(splits[0][0])
        return self.whole(self.names.find(ref))

    def _place_in(self, number: int, locator: str) -> Place:
        document = self.documents[number]
        if not (figure := _FIGURE.fullmatch(locator.strip())):
            return Place(number, *(clause_span(document, locator.strip()) or document.resolve(locator)))
        if int(figure[1]) not in document.figure_marks:
            raise Error(f"{self.names.all[number]} has no {locator!r}. Figures in it: {len(document.figures):,}.")
        return Place(number, *document.figure_marks[int(figure[1])])

    def select(self, where: Any) -> list[Place]:
        """The places that a tool's `where` names, in the order given."""
        if where is None or (isinstance(where, str) and where == "context" and where not in self.names.exact):
            return [self.whole(number) for number in range(len(self.parts))]
        if isinstance(where, Mapping) and "ref" in where:
            return [self.resolve(where["ref"])]
        if isinstance(where, list | tuple):
            if not where:
                raise Error("The list of places is empty. Name at least one, or pass None for the whole context.")
            return [place for one in where for place in self.select(one)]
        if not isinstance(where, str):
            raise Error(
                f"A place is a ref such as {self.ref((0, 1))!r}, a document's name, a glob, a hit or chunk, "
                f"or a list of those, not {type(where).__name__}."
            )
        if where not in self.names.exact and ":" not in where:
            if numbers := self.names.glob(where):
                return [self.whole(number) for number in numbers]
            if "*" in where:
                known = self.names.listed(list(range(len(self.parts))), 5)
                raise Error(f"No document matches {where!r}. The documents are: {known}")
        return [self.resolve(where)]

    def _groups(self, ends: list[int]) -> list[tuple[int, str]]:
        if len(self.parts) == 1:
            marks = [(section.start, section.title) for section in _top_sections(self.documents[0])]
        else:
            marks = [
                (a, name) for a, b, name in zip(self.starts, self.starts[1:], self.names.all, strict=False) if a < b
            ]
            for depth in (3, 2, 1):
                if len(marks) > _GROUPS:
                    marks = [(start, "/".join(name.split("/")[:depth])) for start, name in marks]
                    marks = [mark for at, mark in enumerate(marks) if not at or mark[1] != marks[at - 1][1]]
        groups: dict[int, str] = {}
        for start, label in marks[:: len(marks) // (_GROUPS + 1) + 1]:
            groups.setdefault(bisect_right(ends, start), label)
        return sorted(({0: self.names.all[0]} | groups).items())


def _top_sections(document: Document) -> list[Section]:
    """The sections of the highest level that has several: a lone title over everything tells nothing."""
    sections = structure.sections(document)
    for level in sorted({section.level for section in sections}):
        if len(top := [section for section in sections if section.level <= level]) > 1:
            return top
    return sections
