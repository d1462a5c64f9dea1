"""The shape of a context without its text: what a journal keeps so that a run can be viewed alone."""

from bisect import bisect_left
from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    """Documents and chunks, in order. Ends count characters with the documents laid end to end.

    An empty document has no chunk. `groups` labels the heatmap: pairs of a first chunk's index and a label.
    """

    names: list[str]
    document_ends: list[int]
    chunk_ends: list[int]
    locators: list[str]
    titles: list[str]
    groups: list[tuple[int, str]]

    def document_of(self, chunk: int) -> str:
        """The name of the document that holds a chunk."""
        return self.names[bisect_left(self.document_ends, self.chunk_ends[chunk])]

    def ref(self, chunk: int) -> str:
        return f"{self.document_of(chunk)}:{self.locators[chunk]}"
