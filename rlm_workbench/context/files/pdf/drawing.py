"""What a page draws besides its text: rules, filled boxes, other shapes and images."""

import ctypes
import math
from itertools import pairwise, repeat
from typing import Any, NamedTuple

lazy import pypdfium2 as pdfium

from rlm_workbench.context.files.pdf.geometry import Frame, Rect
from rlm_workbench.context.files.pdf.library import always, outputs, pointers, results

_THIN = 3.2  # points
_PATH, _IMAGE, _SHADING, _FORM = 2, 3, 4, 5
_LINE_TO, _CURVE_TO, _MOVE_TO = 0, 1, 2
_MOST_POINTS = 20_000  # on a page; past them, as on a map, a path is judged by its bounds
_GRID_POINTS = 2_000
_MOST_CURVES = 200  # points; a browser draws a rounded corner with dozens
_STRAIGHT_SHARE = 0.6  # of the outline of a box, whose corners may be rounded


class Rule(NamedTuple):
    """A line across the page at the height `at`, or down it at the distance `at` from the left."""

    at: float
    low: float
    high: float


class Fill(NamedTuple):
    rect: Rect
    colour: int | None  # as a run's; None for an image or a gradient
    order: int  # in which the page's objects are drawn


class Shape(NamedTuple):
    """A path that is neither rules nor boxes."""

    rect: Rect
    points: int


class Raster(NamedTuple):
    rect: Rect
    handle: int


class Drawing:
    def __init__(self, page: Any, frame: Frame, text_handles: set[int]) -> None:
        self.across: list[Rule] = []
        self.down: list[Rule] = []
        self.fills: list[Fill] = []
        self.shapes: list[Shape] = []
        self.rasters: list[Raster] = []
        self.handles: list[int] = []  # of all the objects, in the order in which they are drawn
        self._text_handles = text_handles
        self._points_left = _MOST_POINTS
        count = pdfium.raw.FPDFPage_CountObjects(page)
        self._add_objects(results("FPDFPage_GetObject", always(page), range(count)), frame)

    def _add_objects(self, handles: list[int], frame: Frame) -> None:
        done = 0
        if not self._text_handles.issuperset(handles):
            places = [place for place, handle in enumerate(handles) if handle not in self._text_handles]
            objects = pointers(handles[place] for place in places)
            kinds = results("FPDFPageObj_GetType", objects)
            rects = frame.rects(outputs("FPDFPageObj_GetBounds", len(objects), 4, objects)).tolist()
            for place, drawn, kind, corners in zip(places, objects, kinds, rects, strict=True):
                self.handles += handles[done : place + 1]
                done = place + 1
                if kind >= _PATH and math.isfinite(sum(corners)):
                    self._add_object(drawn, kind, Rect(*corners), frame)
        self.handles += handles[done:]

    def _add_object(self, drawn: Any, kind: int, rect: Rect, frame: Frame) -> None:
        if kind == _FORM:  # pdfium limits how deep they nest
            (count,) = results("FPDFFormObj_CountObjects", [drawn])
            self._add_objects(results("FPDFFormObj_GetObject", repeat(drawn), range(count)), _inner(frame, drawn))
        elif self._add_rule(rect):
            return
        elif kind == _PATH:
            self._add_path(drawn, rect, frame)
        else:
            self.fills.append(Fill(rect, None, len(self.handles)))
            if kind == _IMAGE:
                self.rasters.append(Raster(rect, self.handles[-1]))

    def _add_rule(self, rect: Rect) -> bool:
        """Returns whether this is thin enough to be a rule, or a dot."""
        left, top, right, bottom = rect
        if bottom - top <= _THIN and right - left >= bottom - top:
            self.across.append(Rule((top + bottom) / 2, left, right))
        elif right - left <= _THIN:
            self.down.append(Rule((left + right) / 2, top, bottom))
        else:
            return False
        return True

    def _add_path(self, path: Any, rect: Rect, frame: Frame) -> None:
        (count,) = results("FPDFPath_CountSegments", [path])
        is_filled, is_stroked = outputs("FPDFPath_GetDrawMode", 1, 2, [path], kind="i")[0].tolist()
        boxes = None
        if 0 < count <= min(self._points_left, _GRID_POINTS):
            self._points_left -= count
            boxes = _boxes(path, count, frame)
        if boxes is None:
            self.shapes.append(Shape(rect, count))
            if is_filled:
                self.fills.append(Fill(rect, None, len(self.handles)))
            return
        is_frame = len(boxes) == 2 and all(abs(a - b) <= _THIN for a, b in zip(*boxes, strict=True))
        for box in boxes:
            if self._add_rule(box):
                continue
            if is_filled and not is_frame:
                colour = bytes(outputs("FPDFPageObj_GetFillColor", 1, 4, [path], kind="I")[0].tolist())
                self.fills.append(Fill(box, int.from_bytes(colour), len(self.handles)))
            if is_stroked or is_frame:
                self.across += [Rule(box.top, box.left, box.right), Rule(box.bottom, box.left, box.right)]
                self.down += [Rule(box.left, box.top, box.bottom), Rule(box.right, box.top, box.bottom)]


def as_object(handle: int) -> Any:
    """Returns a handle as pypdfium2's own functions take it."""
    return ctypes.cast(handle, pdfium.raw.FPDF_PAGEOBJECT)


def _inner(frame: Frame, drawn: Any) -> Frame:
    return frame.inner(outputs("FPDFPageObj_GetMatrix", 1, 6, [drawn])[0])


def _boxes(path: Any, count: int, frame: Frame) -> list[Rect] | None:
    """Returns the boxes and straight lines that make up a path, or None if it has anything else."""
    segments = pointers(results("FPDFPath_GetPathSegment", repeat(path), range(count)))
    kinds = results("FPDFPathSegment_GetType", segments)
    if kinds.count(_CURVE_TO) > _MOST_CURVES or _LINE_TO not in kinds:
        return None
    points = _inner(frame, path).points(outputs("FPDFPathSegment_GetPoint", count, 2, segments)).tolist()
    starts = [place for place, kind in enumerate(kinds) if kind == _MOVE_TO]
    boxes = []
    for start, end in pairwise([*starts, count]):
        if end - start < 2:
            continue
        xs, ys = zip(*points[start:end], strict=True)
        box = Rect(min(xs), min(ys), max(xs), max(ys))
        if min(box.width, box.height) > _THIN and not _is_box(points[start:end], kinds[start:end], box):
            return None
        boxes.append(box)
    return boxes


def _is_box(points: list[list[float]], kinds: list[int], box: Rect) -> bool:
    straight = length = 0.0
    for ((x, y), (next_x, next_y)), kind in zip(pairwise(points), kinds[1:], strict=True):
        if min(x - box.left, box.right - x, y - box.top, box.bottom - y) > _THIN:
            return False
        step = math.hypot(next_x - x, next_y - y)
        length += step
        if kind == _LINE_TO and min(abs(next_x - x), abs(next_y - y)) < 0.5:
            straight += step
    return straight >= _STRAIGHT_SHARE * length
