"""Cutting a document into titled chunks that tile it exactly."""

import re
from collections.abc import Callable, Iterable, Iterator
from numbers import Integral
from typing import NamedTuple

from rlm_workbench.context.document import Document, Section
from rlm_workbench.context.structure import packing
from rlm_workbench.context.structure.headings import short
from rlm_workbench.context.structure.logs import record_opening, time_at
from rlm_workbench.context.structure.outline import apparent_kind, sections
from rlm_workbench.context.structure.tables import ROW
from rlm_workbench.errors import Error

CHUNKINGS = ("auto", "files", "pages", "lines", "fixed")
CHUNK_CHARS = 2_000
Chunking = str | Callable[[str], Iterable[str] | Iterable[int]]

_PAGED = ("p", "slide", "sheet", "cell")
_BELOW_SECTIONS = 1_000  # the level of a page break: a worse place to cut than any heading
_NAMES_IN_A_TITLE = 3
_FIRST_WORDS = re.compile(r"\S.{0,200}")


class Chunks(NamedTuple):
    ends: list[int]
    titles: list[str]


def cut(document: Document, chunking: Chunking = "auto", chunk_chars: int | None = None) -> Chunks:
    """The chunks of a document. The first starts at 0, each next one where the last ended, and none is empty."""
    if not callable(chunking) and chunking not in CHUNKINGS:
        raise Error(f"There is no chunking {chunking!r}. Use one of {', '.join(CHUNKINGS)}, or a function.")
    if chunk_chars is not None and (
        type(chunk_chars) is bool or not isinstance(chunk_chars, Integral) or chunk_chars < 1
    ):
        raise Error(f"chunk_chars is {chunk_chars!r}. Give a whole number of characters, such as {CHUNK_CHARS}.")
    if not document.text:
        return Chunks([], [])
    ends = list(_ends(document, chunking, int(chunk_chars or CHUNK_CHARS)))
    return Chunks(ends, list(_titles(document, ends)))


def _ends(document: Document, chunking: Chunking, size: int) -> Iterable[int]:
    text, units = document.text, document.units
    if callable(chunking):
        return _users_ends(document, chunking)
    if chunking == "files":
        return [len(text)]
    if chunking == "fixed":
        return [*range(size, len(text), size), len(text)]
    if chunking == "lines":
        return packing.pack_records(text, 0, len(text), packing.ends_of_lines(text), size)
    if chunking == "pages" and units and units.prefix in _PAGED:
        return _tiling(units.starts, len(text))
    if chunking == "pages" and "\f" in text:
        return _tiling((match.end() for match in re.finditer("\f\n?", text)), len(text))
    return [len(text)] if len(text) <= size and not units else _natural_ends(document, size)


def _natural_ends(document: Document, size: int) -> Iterator[int]:
    text, kind, units = document.text, apparent_kind(document), document.units
    if units and units.prefix == "R":
        last_end = packing.ends_among(units.starts)
    elif kind == "log":
        last_end = packing.ends_before(text, record_opening(text))
    elif kind == "table" and '"' in text:
        last_end = packing.ends_of_matches(text, f"(?:{ROW})+")
    elif kind in ("table", "records", "workbook"):
        last_end = packing.ends_of_lines(text)
    else:
        boundaries = packing.boundaries_of(sections(document))
        if units:
            levels = dict.fromkeys(units.starts, _BELOW_SECTIONS) | dict(boundaries)
            boundaries = [packing.Boundary(*item) for item in sorted(levels.items())]
        yield from packing.pack_sections(text, 0, len(text), boundaries, size)
        return
    start = 0
    for end in _tiling(units.starts if units and units.prefix == "sheet" else [], len(text)):
        yield from packing.pack_records(text, start, end, last_end, size)
        start = end


def _tiling(offsets: Iterable[int], length: int) -> list[int]:
    return sorted({*map(int, offsets), length} - {0})


def _users_ends(document: Document, function: Callable[[str], Iterable[str] | Iterable[int]]) -> list[int]:
    """Cut at the function's offsets, or before each of its pieces, so that text which it dropped is not lost."""
    text = document.text
    remedy = "Return the text's pieces, unchanged and in order, or the offsets to cut at."
    try:
        returned = function(text)
        parts = list(returned) if isinstance(returned, Iterable) and not isinstance(returned, str) else [None]
    except Exception as error:
        raise Error(f"The chunking function failed on {document.name}: {error!r}. {remedy}") from error
    offsets: list[int] = []
    at = 0
    for part in parts:
        if isinstance(part, str):
            if (start := text.find(part, at)) < 0:
                raise Error(f"The chunking function's piece {short(part)!r} is not next in {document.name}. {remedy}")
            if part.strip():
                offsets.append(start if offsets else 0)
            at = start + len(part)
        elif isinstance(part, Integral):
            if not 0 <= int(part) <= len(text):
                raise Error(f"The chunking function cut {document.name} at {part}, outside 0 to {len(text)}. {remedy}")
            offsets.append(int(part))
        else:
            raise Error(f"The chunking function returned {short(repr(returned))} for {document.name}. {remedy}")
    return _tiling(offsets, len(text))


def _titles(document: Document, ends: list[int]) -> Iterator[str]:
    """Each chunk is named for its sections, its time or its table's header, or else by its first words."""
    text, is_log = document.text, apparent_kind(document) == "log"
    found = [] if is_log else sections(document)
    enclosing: list[Section] = []
    start = index = 0
    for end in ends:
        first = index
        while index < len(found) and found[index].start < end:
            index += 1
        enclosing = [section for section in enclosing if section.end > start]
        names = [time_at(text, start) if is_log else _section_title(enclosing, found[first:index])]
        names.append(short(document.header_at(start)))
        title = ": ".join(filter(None, names))
        yield title or (short(words[0]) if (words := _FIRST_WORDS.search(text, start, end)) else "")
        enclosing += found[first:index]
        start = end


def _section_title(enclosing: list[Section], opened: list[Section]) -> str:
    """Such as "class Cart > def add, def total": the parent, then what begins in the chunk or runs through it."""
    if not opened:
        return " > ".join(section.title for section in enclosing[-2:])
    top = min(section.level for section in opened)
    names = list(dict.fromkeys(section.title for section in opened if section.level == top))
    if len(names) == 1 and (children := [section for section in opened if section.level == top + 1]):
        parents, names = names, list(dict.fromkeys(section.title for section in children))
    else:
        parents = [section.title for section in enclosing if section.level == top - 1]
    listed = ", ".join(names) if len(names) <= _NAMES_IN_A_TITLE else f"{names[0]} … {names[-1]}"
    return " > ".join([*parents, listed])
