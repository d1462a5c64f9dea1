"""Which of the things that a page draws are figures, and which are only its rules, boxes and backgrounds."""

import zlib
from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np
lazy import pypdfium2 as pdfium

from rlm_workbench.context.files.pdf.drawing import Drawing, Fill, Raster, Shape, as_object
from rlm_workbench.context.files.pdf.geometry import Rect, around, clusters
from rlm_workbench.context.files.pdf.runs import Run

LEAST_SIDE = 24  # points: anything smaller is a bullet or an icon
_NEAR = 12  # points between the parts of one drawing
_MOST_TEXT = 0.3  # share of a drawing that text may cover
_OUTLINE_POINTS = 150  # a shape or a cluster with this many may be words that were turned into outlines


def drawn_figures(drawing: Drawing, runs: list[Run], tables: list[Rect], page: Rect) -> Iterator[tuple[Rect, bool]]:
    """Yields where each chart or diagram is, and whether it may be words in outline."""
    shapes = [shape for shape in drawing.shapes if shape.rect.touches(page) and shape.rect.area < 0.9 * page.area]
    fills = [fill for fill in drawing.fills if not any(table.holds(*fill.rect.centre) for table in tables)]
    bars = list(_bar_charts(fills, runs))
    if not shapes and not bars:
        return
    parts = [Rect(rule.low, rule.at, rule.high, rule.at) for rule in drawing.across]
    parts += [Rect(rule.at, rule.low, rule.at, rule.high) for rule in drawing.down]
    parts += [fill.rect for fill in drawing.fills if fill.colour is not None]
    parts = [part for part in parts if part.width < 0.85 * page.width and part.height < 0.7 * page.height]
    parts = [part for part in parts if not any(table.grown(_NEAR).holds(*part.centre) for table in tables)]
    for rect in clusters([*parts, *bars, *(shape.rect for shape in shapes)], _NEAR):
        own = [shape for shape in shapes if rect.holds(*shape.rect.centre)]
        is_outlines = sum(shape.points for shape in own) >= _OUTLINE_POINTS and rect.width > 2 * LEAST_SIDE
        if min(rect.width, rect.height) < LEAST_SIDE and not is_outlines:
            continue
        has_bars = any(rect.holds(*chart.centre) for chart in bars)
        if has_bars or any(_is_large(shape.rect) for shape in own):
            most_text = _MOST_TEXT
        elif _are_scattered(own, rect):
            most_text = _MOST_TEXT / 2
        else:
            continue
        if text_share(rect, runs) < most_text:
            yield rect.within(page), is_outlines


def text_share(rect: Rect, runs: list[Run]) -> float:
    """Returns how much of a rectangle has text over it."""
    level = (run for run in runs if run.is_level and rect.top < run.base < rect.bottom + run.size)
    return sum(run.rect.within(rect).area for run in level) / max(rect.area, 1)


def fingerprint(raster: Raster, page: Any) -> Hashable:
    """Returns what is the same for a logo or a background on every page that has it."""
    image = pdfium.PdfObject(as_object(raster.handle), page=page)
    return round(raster.rect.width), round(raster.rect.height), zlib.crc32(image.get_data())


def is_plain(raster: Raster, page: Any) -> bool:
    """Returns whether an image is without sharp lines, as a tint, a gradient or a watermark is."""
    try:
        bitmap = pdfium.PdfObject(as_object(raster.handle), page=page).get_bitmap()
    except pdfium.PdfiumError:
        return False
    grey = bitmap.to_pil().convert("L")
    grey.thumbnail((600, 600))
    tones = np.asarray(grey, np.int16)
    return bool((abs(np.diff(tones)) > 50).sum() <= 0.0005 * tones.size)


def _is_large(shape: Rect) -> bool:
    return min(shape.width, shape.height) > 10 and max(shape.width, shape.height) > LEAST_SIDE


def _are_scattered(shapes: list[Shape], cluster: Rect) -> bool:
    """The small shapes of a text, such as bullets and the corners of a frame, stand in line or at its edge."""
    inner = cluster.grown(-_NEAR)
    has_arrowhead = any(shape.points <= 6 and inner.holds(*shape.rect.centre) for shape in shapes)
    has_outlines = any(shape.points >= _OUTLINE_POINTS for shape in shapes)
    return has_arrowhead or has_outlines or len({round(shape.rect.left) for shape in shapes}) >= 8


def _bar_charts(fills: list[Fill], runs: list[Run]) -> Iterator[Rect]:
    """Yields the rectangle around boxes of one thickness that rise from one line to different lengths."""
    standing, lying = defaultdict(set), defaultdict(set)
    for fill in fills:
        if fill.colour is not None and fill.colour >> 8 != 0xFFFFFF:
            standing[round(fill.rect.bottom), round(fill.rect.width)].add(fill.rect)
            lying[round(fill.rect.left), round(fill.rect.height)].add(fill.rect)
    for groups, length in (standing, attrgetter("height")), (lying, attrgetter("width")):
        for group in groups.values():
            bars = sorted(group)
            if len({round(length(bar) / 3) for bar in bars}) < min(max(len(bars), 2), 3):
                continue
            if any(bar.within(other).area > 0.5 * min(bar.area, other.area) for bar, other in pairwise(bars)):
                continue
            chart = around(bars)
            if sum(bar.area for bar in bars) > 0.15 * chart.area and not any(
                _is_shading(bar, runs) for bar in bars[:20]
            ):
                yield chart


def _is_shading(box: Rect, runs: list[Run]) -> bool:
    """A bar may have its value written in it, but highlights and shaded cells have more."""
    letters = sum(len(run.text) for run in runs if box.holds(*run.centre))
    return letters > 20 or text_share(box, runs) > _MOST_TEXT
