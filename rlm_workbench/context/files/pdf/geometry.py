"""Places on a page, in points from its top left corner."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

type Numbers = NDArray[Any]


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom

    def touches(self, other: Rect) -> bool:
        return (
            self.left <= other.right
            and other.left <= self.right
            and self.top <= other.bottom
            and other.top <= self.bottom
        )

    def grown(self, margin: float) -> Rect:
        return Rect(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def within(self, other: Rect) -> Rect:
        """Returns the part of this that is inside the other, which may have no area."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Rect(left, top, max(left, min(self.right, other.right)), max(top, min(self.bottom, other.bottom)))


def around(rects: Iterable[Rect]) -> Rect:
    lefts, tops, rights, bottoms = zip(*rects, strict=True)
    return Rect(min(lefts), min(tops), max(rights), max(bottoms))


def clusters(rects: Iterable[Rect], margin: float) -> list[Rect]:
    """Returns a rectangle around each group of those that come within `margin` of each other."""
    found = list(rects)
    while True:
        finished: list[Rect] = []
        growing: list[Rect] = []
        for rect in sorted(found, key=lambda rect: rect.top):
            reach, near, apart = rect.grown(margin), [rect], []
            for other in growing:
                if other.bottom < reach.top:
                    finished.append(other)
                elif other.touches(reach):
                    near.append(other)
                else:
                    apart.append(other)
            growing = [*apart, around(near)]
        if len(finished) + len(growing) == len(found):
            return finished + growing
        found = finished + growing


class Frame(NamedTuple):
    """Takes the file's coordinates to ours: a point, as a row, times `linear`, plus `shift`."""

    linear: Numbers
    shift: Numbers

    def points(self, points: Numbers) -> Numbers:
        moved: Numbers = points @ self.linear + self.shift
        return moved

    def rects(self, corners: Numbers) -> Numbers:
        """Takes rows of two opposite corners to rows of left, top, right and bottom."""
        moved = self.points(corners.reshape(-1, 2)).reshape(-1, 4)
        return np.concatenate([np.minimum(moved[:, :2], moved[:, 2:]), np.maximum(moved[:, :2], moved[:, 2:])], axis=1)

    def rect(self, corners: Iterable[float]) -> Rect:
        return Rect(*self.rects(np.array(list(corners)))[0].tolist())

    def inner(self, matrix: Numbers) -> Frame:
        """Returns the frame of what is drawn through one of the file's matrices."""
        return Frame(matrix[:4].reshape(2, 2) @ self.linear, self.points(matrix[4:]))


def frame_of(page: Any) -> Frame:
    """Returns the frame of a page as it is now turned."""
    left, bottom, right, top = page.get_bbox()
    linear, shift = {
        0: ([[1, 0], [0, -1]], [-left, top]),
        90: ([[0, 1], [1, 0]], [-bottom, -left]),
        180: ([[-1, 0], [0, 1]], [right, -bottom]),
        270: ([[0, -1], [-1, 0]], [top, right]),
    }[page.get_rotation()]
    return Frame(np.array(linear, float), np.array(shift, float))
