"""A quote, or a stretch of its source, as the words that are compared."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from functools import cached_property

from rlm_workbench.context.document import Document
from rlm_workbench.context.marks import Mark, Marked, find_marks
from rlm_workbench.context.quotes import notation
from rlm_workbench.context.quotes.furniture import furniture, margin_numbers
from rlm_workbench.context.quotes.words import Word, letters_of, words_of
from rlm_workbench.context.rewritten import Edit, Rewritten
from rlm_workbench.context.spans import Span
from rlm_workbench.context.standing import ASIDES, label_of, marks_over, unmarking

_EDGE = 100  # characters read past each end of a stretch, so that no word there is taken in part


class Passage:
    """`text` is what stands in the original, with the words of the `kept` kinds of aside. Words are placed in it."""

    def __init__(self, original: str, span: Span, marks: list[Marked], kept: Collection[Mark], edits: list[Edit]):
        self.original, self.marks, self.kept = original, marks, kept
        self.view = Rewritten(original, *span, [*unmarking(original, marks, kept), *edits])
        self.text = self.view.text

    @cached_property
    def letters(self) -> str:
        return letters_of(self.text)

    @cached_property
    def words(self) -> list[Word]:
        words = words_of(self.text)
        for mark in self.marks:
            if mark.kind in self.kept or mark.kind not in ASIDES:
                start, end = self.view.offset(mark.start), self.view.offset(mark.end)
                first = bisect_right(words, start, key=lambda word: word.end)
                for index in range(first, bisect_left(words, end, key=lambda word: word.start) if start < end else 0):
                    marks = (*words[index].marks, (mark.kind, label_of(self.original, mark)))
                    words[index] = words[index]._replace(marks=marks)
        for index, word in enumerate(words):
            if "_" in word.text[1:] and word.text.partition("_")[0][-1:].isalpha():
                written = self.original[slice(*self.view.source_span(word.start, word.end))]
                if written.count("_") == written.count("_{"):
                    words[index] = word._replace(flat=word.text.replace("_", ""))
        return words


class Quote(Passage):
    """A quote, read as one from a document that has marks or has none, and perhaps as the inside of a JSON string."""

    def __init__(self, quote: str, has_marks: bool = False, is_escaped: bool = False) -> None:
        marks = list(find_marks(quote.replace("\n", " "))) if has_marks else []
        edits = list(notation.shifts(quote, 0, len(quote), has_marks))
        if is_escaped:
            edits += notation.unescaping(quote, 0, len(quote))
        super().__init__(quote, (0, len(quote)), marks, ASIDES.intersection(mark.kind for mark in marks), edits)


class Source(Passage):
    """A stretch of a document, which knows what a quote may pass over."""

    def __init__(self, document: Document, start: int, end: int, kept: Collection[Mark] = ()) -> None:
        text = document.text
        for mark in marks_over(document, start - _EDGE, end + _EDGE):
            if mark.kind in ASIDES and mark.kind not in kept:
                start, end = min(start, mark.start), max(end, mark.end)
        self.document, self.span = document, (max(start - _EDGE, 0), min(end + _EDGE, len(text)))
        edits = list(notation.shifts(text, *self.span, document.has_marks))
        if notation.is_json(document):
            edits += notation.unescaping(text, *self.span)
        super().__init__(text, self.span, marks_over(document, *self.span), kept, edits)

    @cached_property
    def interruptions(self) -> list[Span]:
        """What a quote may pass over that has letters or digits, as spans of `text`."""
        spans = [*furniture(self.document, *self.span), *margin_numbers(self.document, *self.span), *self._of_marks()]
        return [*map(self._in_view, spans), *notation.footnote_marks(self.document, self.text)]

    @cached_property
    def passes(self) -> dict[int, list[int]]:
        """For each word that begins something that a quote may pass over, the indices of where it may go on."""
        starts = [word.start for word in self.words]
        passes: dict[int, list[int]] = {}
        for start, end in [*self.interruptions, *map(self._in_view, notation.table_bars(self.document, *self.span))]:
            if (first := bisect_left(starts, start)) < (after := bisect_left(starts, end)):
                passes.setdefault(first, []).append(after)
        return passes

    def _of_marks(self) -> Iterator[Span]:
        """The names of fields, and asides. One that adjoins another of its kind is part of one passage with that."""
        for mark in self.marks:
            if mark.kind is Mark.FIELD and label_of(self.original, mark):
                yield mark.start, mark.inner[0]
        for kind in self.kept:
            spans = [(mark.start, mark.end) for mark in self.marks if mark.kind is kind]
            runs: list[Span] = []
            for start, end in spans:
                if runs and not letters_of(self.original[runs[-1][1] : start]):
                    start = runs.pop()[0]
                runs.append((start, end))
            yield from runs

    def _in_view(self, span: Span) -> Span:
        return self.view.offset(span[0]), self.view.offset(span[1])
