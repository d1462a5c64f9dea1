"""The chunk heatmap: which parts of the context were matched, seen, noted and cited, and from which turn on."""

import itertools
import math
from bisect import bisect_left, bisect_right
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rlm_workbench.context import Layout, Span, merge, shares, size, subtract
from rlm_workbench.journal.state import Heat, State
from rlm_workbench.views import wording
from rlm_workbench.views.markup import Html, join, one_line, tag

# From coolest to hottest: a tile takes the colour of the hottest kind in it. Blue against orange suits every eye.
KINDS = {
    "matched": ("matched by a search", "#4f9be8"),
    "sub": ("sent to a sub-model", "#8fbdea"),
    "root": ("seen by the root", "#1f6fc5"),
    "noted": ("noted", "#f6c667"),
    "cited": ("cited", "#d9560b"),
}
_UNSEEN = "rgba(128,128,128,0.3)"
_TILES, _ROWS = 1_600, 64


class _Covered:
    """A growing set of characters. Adding to it touches only the neighbouring spans."""

    def __init__(self) -> None:
        self.spans: list[Span] = []
        self.size = 0

    def add(self, spans: list[Span]) -> list[Span]:
        """Returns the part that is new."""
        new = []
        for span in merge(spans):
            low = bisect_left(self.spans, span[0], key=lambda other: other[1])
            high = bisect_right(self.spans, span[1], key=lambda other: other[0])
            new += subtract([span], self.spans[low:high])
            self.spans[low:high] = merge([span, *self.spans[low:high]])
        self.size += size(new)
        return new


class Heatmap:
    """Follows one run's heat as it grows. A tile is a chunk or, in a large context, a few neighbouring ones."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        chunks = len(layout.chunk_ends)
        self.per_tile = max(math.ceil(chunks / _TILES), 1)
        self.rows: list[tuple[str, int]] = []  # a label, and how many tiles it has
        self.tiles: list[tuple[int, int]] = []  # the first and last chunk of each
        for first, stop, label in _rows(layout):
            starts = range(first, stop, self.per_tile)
            self.rows.append((label, len(starts)))
            self.tiles += [(start, min(start + self.per_tile, stop) - 1) for start in starts]
        self.ends = [layout.chunk_ends[last] for _, last in self.tiles]
        self._start_over()

    def _start_over(self) -> None:
        self._since = {kind: np.zeros(len(self.tiles), np.int64) for kind in KINDS}  # the first turn plus 1; 0 is never
        self._seen, self._searched = _Covered(), _Covered()
        self._seen_by_tile = np.zeros(len(self.tiles))
        self._shares_by_turn: dict[int, tuple[float, float]] = {}
        self._seen_before: list[
            tuple[int, int, int]
        ] = []  # a turn that saw more of a tile, the tile, and its percentage
        self._absorbed = 0

    def absorb(self, state: State) -> None:
        # Citations come and go with the run's status. All other heat only grows.
        lasting = [heat for heat in state.heat if heat.kind != "cited"]
        latest = max(self._shares_by_turn, default=0)
        if any(heat.turn < latest for heat in lasting[self._absorbed :]):  # a reply that landed after its turn
            self._start_over()
        fresh, self._absorbed = sorted(lasting[self._absorbed :], key=lambda heat: heat.turn), len(lasting)
        self._since["cited"][:] = 0
        fresh += [heat for heat in state.heat if heat.kind == "cited"]
        total = max(state.started.size, 1)
        for turn, group in itertools.groupby(fresh, key=lambda heat: heat.turn):
            heats = list(group)
            for kind, since in self._since.items():
                if spans := _spans(heats, kind):
                    since[(since == 0) & (shares(self.ends, spans) > 0)] = turn + 1
            self._see(turn, _spans(heats, "root", "sub"))
            self._searched.add(_spans(heats, "searched"))
            self._shares_by_turn[turn] = self._seen.size / total, self._searched.size / total

    def _see(self, turn: int, spans: list[Span]) -> None:
        before = self._percentages()
        self._seen_by_tile += shares(self.ends, self._seen.add(spans))
        grown = np.flatnonzero((before > 0) & (self._percentages() > before)).tolist()
        self._seen_before += [(turn, tile, int(before[tile])) for tile in grown]

    def _percentages(self) -> NDArray[np.int64]:
        seen = self._seen_by_tile * 100
        return np.where(seen > 0, np.maximum(np.floor(seen + 1e-9), 1), 0).astype(np.int64)

    def grid(self) -> dict[str, Any]:
        """What never changes, for the browser to draw and name the tiles."""
        layout = self.layout
        documents = [layout.document_of(first) for first, _ in self.tiles]
        return {
            "rows": self.rows,
            "sizes": np.diff([0, *self.ends]).tolist(),
            # A document's name stands only at its first tile.
            "documents": [name if name != before else "" for before, name in itertools.pairwise(["", *documents])],
            "names": [self._name(first, last) for first, last in self.tiles],
            "kinds": {kind: label for kind, (label, _) in KINDS.items()},
            "scale": wording.count(len(layout.chunk_ends), "chunk")
            + (f", up to {self.per_tile:,} a tile" if self.per_tile > 1 else ""),
        }

    def _name(self, first: int, last: int) -> str:
        layout = self.layout
        if first == last:
            return f"{layout.locators[first]}\n{one_line(layout.titles[first], 60)}".strip()
        same = layout.document_of(first) == layout.document_of(last)
        end = layout.locators[last] if same else layout.ref(last)
        return f"{layout.locators[first]} to {end}\n{last - first + 1} chunks"

    def heat(self) -> dict[str, Any]:
        """For each tile, the turn from which it has each kind of heat and the percentage seen; then shares by turn."""
        return {
            "since": {kind: since.tolist() for kind, since in self._since.items() if since.any()},
            "seen": self._percentages().tolist(),
            "before": list(self._seen_before),
            "shares": [[turn, *map(wording.percent, pair)] for turn, pair in sorted(self._shares_by_turn.items())],
        }

    def plain(self) -> Html:
        """The map as coloured characters, which outlive an untrusted notebook's loss of scripts and styles."""
        colours = np.full(len(self.tiles), _UNSEEN)
        for kind, (_, colour) in KINDS.items():
            colours[self._since[kind] > 0] = colour
        tiles = iter(colours.tolist())
        flow = "display:inline-block;min-width:24%" if max(length for _, length in self.rows) < 12 else None
        rows = (
            tag("div", _squares(list(itertools.islice(tiles, length))), " ", tag("small", label), style=flow)
            for label, length in self.rows
        )
        legend = (join(_squares([colour]), f" {label} ") for label, colour in [("not seen", _UNSEEN), *KINDS.values()])
        return join(tag("div", rows, style="overflow-wrap:anywhere;line-height:1.1"), tag("small", legend))


def _squares(colours: list[str]) -> Html:
    runs = itertools.groupby(colours)
    shapes = {KINDS["matched"][1]: "□"}
    return join(tag("span", shapes.get(colour, "■") * len(list(run)), style=f"color:{colour}") for colour, run in runs)


def _spans(heats: list[Heat], *kinds: str) -> list[Span]:
    return [span for heat in heats if heat.kind in kinds for span in heat.spans]


def _rows(layout: Layout) -> list[tuple[int, int, str]]:
    """Each row's first chunk, the chunk after its last, and its label. Too many groups share rows."""
    groups = layout.groups or [(0, "")]
    step = math.ceil(len(groups) / _ROWS)
    rows = []
    for index in range(0, len(groups), step):
        first, label = groups[index]
        others = len(groups[index : index + step]) - 1
        stop = groups[index + step][0] if index + step < len(groups) else len(layout.chunk_ends)
        rows.append((first if index else 0, stop, one_line(label, 120) + (f" +{others:,}" if others else "")))
    return rows
