"""The matches that an exact search misses: those in folded text, and those that run over a wrapped line."""

from collections.abc import Callable, Iterator
from weakref import WeakKeyDictionary

from rlm_workbench.context.document import LONG_LINE, Document
from rlm_workbench.context.folding import folded, line_end_hyphens, shifted_digits
from rlm_workbench.context.rewritten import Rewritten
from rlm_workbench.context.spans import Span
from rlm_workbench.context.standing import marks_over, unmarking
from rlm_workbench.context.wrapping import is_prose, is_wrap, may_be_prose

type Finder = Callable[[str, int, int], Span | None]

_SLAB = 1 << 16
_OVERLAP = 1_000

# Only slabs that folding changes are kept, so a log with a few odd characters is searched little more than once.
_views: WeakKeyDictionary[Document, dict[int, list[Rewritten]]] = WeakKeyDictionary()


def wrapped_matches(document: Document, start: int, end: int, find: Finder) -> Iterator[Span]:
    """The matches in the text as it is."""
    return _matches(document, None, find, start, end, end)


def folded_matches(document: Document, start: int, end: int, find: Finder) -> Iterator[Span]:
    """The matches in those parts of the text that folding changes."""
    views = _views.setdefault(document, {})
    for slab in range(start - start % _SLAB, end, _SLAB):
        if slab not in views:
            views[slab] = _views_of(document, slab)
        for view in views[slab]:
            first, stop = view.offset(max(start, slab)), view.offset(min(end, slab + _SLAB))
            yield from _matches(document, view, find, first, stop, view.offset(end))


def _views_of(document: Document, slab: int) -> list[Rewritten]:
    """A slab folded, and also as it stands, if it has marks. The overlap is for matches that run past its edge."""
    text = document.text
    start, end = max(slab - _OVERLAP, 0), min(slab + _SLAB + _OVERLAP, len(text))
    edits = line_end_hyphens(text, start, end) if may_be_prose(document) else []
    if edits and not is_prose(document):
        edits = []
    if not (edits or document.has_marks) and text[start:end].isascii():
        return []
    if document.has_marks:
        edits += shifted_digits(text, start, end)
    views = [folded(text, start, end, edits)]
    if marks := marks_over(document, start, end):
        views.append(folded(text, start, end, [*edits, *unmarking(text, marks)]))
    return [view for view in views if not (len(view.text) == end - start and text.startswith(view.text, start))]


def _matches(document: Document, view: Rewritten | None, find: Finder, at: int, stop: int, end: int) -> Iterator[Span]:
    """The first match of each line that starts before `stop`, as a span of the document. It crosses only wraps."""
    text = view.text if view else document.text
    limit = end
    while at < stop:
        match = find(text, at, limit)
        if match is None or match[0] >= stop:
            if limit == end:
                return
            at, limit = limit + 1, end
            continue
        span = view.source_span(*match) if view else match
        if (hard := _hard_break(document, *span)) is not None:
            # A greedy pattern may match without running over the line's end.
            at, limit = match[0], min(view.offset(hard) if view else hard, max(match[1] - 1, match[0]))
            continue
        if match[0] < match[1]:
            yield span
        line_end = text.find("\n", match[0], match[0] + LONG_LINE)
        at, limit = max(match[1], match[0] + 1, line_end + 1), end


def _hard_break(document: Document, start: int, end: int) -> int | None:
    """The first line end in a span that is no wrap."""
    while (start := document.text.find("\n", start, end)) >= 0:
        if not (is_prose(document) and is_wrap(document, start)):
            return start
        start += 1
    return None
