"""Stretches of a context, counted in characters with its documents laid end to end, and set arithmetic on them."""

from collections.abc import Iterable, Sequence

lazy import numpy as np
lazy from numpy.typing import ArrayLike, NDArray

Span = tuple[int, int]


def merge(spans: Iterable[Span]) -> list[Span]:
    """The same characters as sorted spans, none of them empty and no two touching."""
    merged: list[Span] = []
    for start, end in sorted((int(start), int(end)) for start, end in spans if end > start):
        if not merged or start > merged[-1][1]:
            merged.append((start, end))
        elif end > merged[-1][1]:
            merged[-1] = (merged[-1][0], end)
    return merged


def intersect(a: Iterable[Span], b: Iterable[Span]) -> list[Span]:
    """The characters that are in both."""
    left, right = merge(a), merge(b)
    shared = []
    i = j = 0
    while i < len(left) and j < len(right):
        start, end = max(left[i][0], right[j][0]), min(left[i][1], right[j][1])
        if start < end:
            shared.append((start, end))
        if left[i][1] < right[j][1]:
            i += 1
        else:
            j += 1
    return shared


def subtract(a: Iterable[Span], b: Iterable[Span]) -> list[Span]:
    """The characters of `a` that are not in `b`."""
    kept, removed = merge(a), merge(b)
    if not kept:
        return []
    starts = [kept[0][0], *(end for _, end in removed)]
    ends = [*(start for start, _ in removed), kept[-1][1]]
    return intersect(kept, zip(starts, ends, strict=True))


def size(spans: Iterable[Span]) -> int:
    """How many characters the spans cover, each counted once."""
    return sum(end - start for start, end in merge(spans))


def covered_before(offsets: ArrayLike, spans: Iterable[Span]) -> NDArray[np.int64]:
    """For each offset, how many characters before it the spans cover."""
    edges = np.asarray(offsets, dtype=np.int64)
    starts, stops = np.array([(0, 0), *merge(spans)], dtype=np.int64).T
    last = np.searchsorted(starts, edges, side="right") - 1
    covered: NDArray[np.int64] = np.cumsum(stops - starts)[last] - np.maximum(stops[last] - edges, 0)
    return covered


def shares(ends: Sequence[int], spans: Iterable[Span]) -> NDArray[np.float64]:
    """For chunks that tile the context and stop at `ends`, the share of each that the spans cover."""
    edges = np.concatenate([[0], np.asarray(ends, dtype=np.int64)])
    covered: NDArray[np.float64] = np.diff(covered_before(edges, spans)) / np.maximum(np.diff(edges), 1)
    return covered
