"""What stands in a text that has marks: the text less the marks' brackets, and less the words that are set aside."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator
from itertools import accumulate
from weakref import WeakKeyDictionary

from rlm_workbench.context.document import Document
from rlm_workbench.context.marks import Mark, Marked, find_marks
from rlm_workbench.context.rewritten import Edit

PICTURES = frozenset({Mark.FIGURE, Mark.SCAN})
REMARKS = PICTURES | {Mark.COMMENT}  # their words are about the text
ASIDES = REMARKS | {Mark.STRUCK, Mark.HIDDEN}  # their words are no part of what stands

_found: WeakKeyDictionary[Document, tuple[list[Marked], list[int]]] = WeakKeyDictionary()


def marks_over(document: Document, start: int, end: int) -> list[Marked]:
    """The marks that overlap a span, the outer before the inner."""
    if not document.has_marks:
        return []
    if document not in _found:
        marks = list(find_marks(document.text))
        _found[document] = marks, list(accumulate((mark.end for mark in marks), max))
    marks, reached = _found[document]
    near = marks[bisect_right(reached, start) : bisect_left(marks, end, key=lambda mark: mark.start)]
    return [mark for mark in near if mark.end > start]


def label_of(text: str, mark: Marked) -> str:
    """What follows a mark's kind, such as "by Ann" or a field's name."""
    return " ".join(text[mark.start + 1 + len(mark.kind) : mark.inner[0]].replace(":", " ").split())


def unmarking(text: str, marks: Iterable[Marked], kept: Collection[Mark] = ()) -> Iterator[Edit]:
    """The edits that leave what stands, and the words of the `kept` kinds of aside.

    A tracked change may lie inside a word or number, so it leaves no gap: "1[struck: 0][inserted: 5]0" is 150.
    """
    for mark in marks:
        if mark.kind in ASIDES and mark.kind not in kept:
            yield Edit(mark.start, mark.end, " " if mark.kind in PICTURES else "")
            continue
        opening = closing = "" if mark.kind is Mark.INSERTED else " "
        if mark.kind is Mark.FIELD and (name := label_of(text, mark)):
            opening = f" {name}: "
        elif mark.inner[0] == mark.inner[1]:
            opening = " \N{OBJECT REPLACEMENT CHARACTER}"
        yield Edit(mark.start, mark.inner[0], opening)
        yield Edit(mark.inner[1], mark.end, closing)
