"""A stretch of the context's own text, with its heat marked."""

import itertools
from bisect import bisect_right
from collections.abc import Iterable

from rlm_workbench.context import Context, Layout, Span, intersect
from rlm_workbench.journal.state import State
from rlm_workbench.views.heatmap import KINDS
from rlm_workbench.views.markup import Html, join, span_list, tag
from rlm_workbench.views.sheets import SavedSheets, sheet

_LONGEST = 20_000


def chunk_at(layout: Layout, offset: int) -> int:
    return min(bisect_right(layout.chunk_ends, offset), len(layout.chunk_ends) - 1)


def chunk_span(layout: Layout, chunk: int) -> Span:
    return layout.chunk_ends[chunk - 1] if chunk else 0, layout.chunk_ends[chunk]


def heat_within(state: State, window: Span, turn: int | None = None) -> dict[str, list[Span]]:
    """By kind, from coolest to hottest, as it was at the end of `turn`."""
    found: dict[str, list[Span]] = {kind: [] for kind in KINDS}
    for heat in state.heat:
        if heat.kind in found and (turn is None or heat.turn <= turn):
            found[heat.kind] += [span for span in heat.spans if span[0] < window[1] and span[1] > window[0]]
    return {kind: intersect(spans, [window]) for kind, spans in found.items() if spans}


def marked(context: Context, window: Span, marks: dict[str, list[Span]]) -> Html:
    """The text of `window`. Where marks overlap, the last kind wins."""
    start, end = window
    text = context.text(window)
    edges = sorted(
        {start, end, *(min(max(edge, start), end) for spans in marks.values() for span in spans for edge in span)}
    )
    pieces = []
    for left, right in itertools.pairwise(edges):
        kinds = [kind for kind, spans in marks.items() if _covers(spans, left)]
        piece = text[left - start : right - start]
        pieces.append(tag(f"mark.{'.'.join(kinds)}", piece) if kinds else join(piece))
    return tag("pre", pieces)


def _covers(spans: list[Span], offset: int) -> bool:
    index = bisect_right(spans, offset, key=lambda span: span[0])
    return index > 0 and spans[index - 1][1] > offset


def source_html(state: State, context: Context, span: Span, is_tile: bool, turn: int | None) -> Html:
    """The chunks that hold `span`, with the way to their neighbours. Of a tile, its hottest chunk."""
    layout = state.layout
    assert layout is not None
    if is_tile:
        hottest = [spans[0][0] for spans in heat_within(state, span, turn).values()]
        first = last = chunk_at(layout, hottest[-1] if hottest else span[0])
    else:
        first, last = chunk_at(layout, span[0]), chunk_at(layout, max(span[0], span[1] - 1))
    start = max(chunk_span(layout, first)[0], 0 if is_tile else span[0] - _LONGEST // 2)
    end = min(layout.chunk_ends[last], start + _LONGEST, _document_span(layout, start)[1])
    last = chunk_at(layout, end - 1)
    marks = heat_within(state, (start, end), turn) | ({} if is_tile else {"chosen": [span]})
    neighbours = (
        tag("button", label, data_tile=span_list([chunk_span(layout, chunk)]))
        for label, chunk in (("Previous chunk", first - 1), ("Next chunk", last + 1))
        if 0 <= chunk < len(layout.chunk_ends)
    )
    ref = layout.ref(first) + (f" to {layout.locators[last]}" if last > first else "")
    left_out = layout.chunk_ends[last] - end
    return join(
        tag("div.where", tag("code", ref), tag("span.quiet", f" {layout.titles[first]} ")),
        marked(context, (start, end), marks),
        not is_tile and sheet(context, span),
        tag("div.row", neighbours, left_out > 0 and tag("span.quiet", f"{left_out:,} more characters in this chunk")),
    )


def _document_span(layout: Layout, offset: int) -> Span:
    index = min(bisect_right(layout.document_ends, offset), len(layout.document_ends) - 1)
    return layout.document_ends[index - 1] if index else 0, layout.document_ends[index]


def surroundings(layout: Layout, span: Span, margin: int = 160, longest: int = 1_500) -> Span:
    """A cited span with a little of its document on either side."""
    low, high = _document_span(layout, span[0])
    return max(span[0] - margin, low), min(span[1] + margin, span[0] + longest, high)


def passages(
    state: State, context: Context, cited: Iterable[tuple[str, Span]], room: int
) -> tuple[list[tuple[int, int, Html, str]], dict[str, str]]:
    """All of the source that saved output holds: the cited passages, and pictures of their pages in `room` bytes."""
    assert state.layout is not None
    sheets, found = SavedSheets(context, room), []
    for ref, span in cited:
        text = marked(context, surroundings(state.layout, span), {"chosen": [span]})
        page, picture = sheets.sheet(span)
        found.append((*span, join(tag("div.where", tag("code", ref)), text, page), picture))
    return found, sheets.pictures
