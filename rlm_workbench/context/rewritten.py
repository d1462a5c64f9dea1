"""A stretch of text with some parts replaced, and the way back from its offsets to the source's."""

from array import array
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from rlm_workbench.context.spans import Span


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Rewritten:
    """`text` is `source[start:end]` after the edits. An edit that starts inside another is left out."""

    def __init__(self, source: str, start: int, end: int, edits: Iterable[Edit]) -> None:
        # Where each edit starts and ends, in turn: so an even index begins an edit, and an odd one a copied stretch.
        self._old, self._new = array("q", [start, start]), array("q", [0, 0])
        pieces = []
        for first, last, text in sorted(edits, key=lambda edit: (edit.start, -edit.end)):
            first, last, reached = max(first, start), min(last, end), self._old[-1]
            if reached <= first < last:
                pieces += [source[reached:first], text]
                at = self._new[-1] + first - reached
                self._old.extend((first, last))
                self._new.extend((at, at + len(text)))
        self.text = "".join([*pieces, source[self._old[-1] : end]])

    def source_span(self, start: int, end: int) -> Span:
        """What a span of `text` was made from."""
        return self._source_of(start)[0], self._source_of(max(start, end - 1))[1]

    def offset(self, source_offset: int) -> int:
        """Where an offset of the source lies in `text`. One inside an edit lies at that edit's start."""
        index = max(bisect_right(self._old, source_offset) - 1, 0)
        return min(self._new[index] + (source_offset - self._old[index] if index % 2 else 0), len(self.text))

    def _source_of(self, offset: int) -> Span:
        index = bisect_right(self._new, offset) - 1
        if index % 2 == 0:
            return self._old[index], self._old[index + 1]
        start = self._old[index] + offset - self._new[index]
        return start, start + 1
