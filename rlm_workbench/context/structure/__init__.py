"""A document's sections, and the chunks that follow them."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from rlm_workbench.context.document import Document, Section
from rlm_workbench.context.structure.kinds import kind_of

__all__ = ["CHUNKINGS", "Chunking", "Chunks", "cut", "kind_of", "sections"]

CHUNKINGS = ("auto", "files", "pages", "lines", "fixed")
Chunking = str | Callable[[str], Iterable[str] | Iterable[int]]


class Chunks(NamedTuple):
    ends: list[int]
    titles: list[str]


def sections(document: Document) -> list[Section]:
    return document.sections or []


def cut(document: Document, chunking: Chunking = "auto", chunk_chars: int | None = None) -> Chunks:
    text, ends, at = document.text, [], 0
    while at < len(text):
        at = text.find("\n", at + (chunk_chars or 2000)) + 1 or len(text)
        ends.append(at)
    return Chunks(ends, [""] * len(ends))
