"""What on a slide cannot be seen: shapes off its edge or under others, and text in the colour behind it.

Where that cannot be told, as over a picture or a gradient, the text counts as seen.
"""

from collections.abc import Callable

from rlm_workbench.context.files.drawingml.colours import Colour, Palette
from rlm_workbench.context.files.drawingml.text import Look
from rlm_workbench.context.files.package import Element
from rlm_workbench.context.files.reading_order import Edges, boxes_meet
from rlm_workbench.context.files.slide_shapes import Shape, Sheet

_SMALLEST_TEXT = 2  # points
_MOST_LAYERS = 300  # on a slide with more filled shapes, to compare each with each would take too long


class Visibility:
    """Answers for one slide."""

    def __init__(self, slide: Sheet, edges: Edges, palette: Palette) -> None:
        self._edges = edges
        self._palette = palette
        self._animated = set()
        if (timing := slide.parts.get("timing")) is not None:
            self._animated = {target.get("spid") for target in timing.iter("{*}spTgt")}
        fill = next((sheet.background for sheet in slide.lineage() if sheet.background is not None), None)
        self._background = palette.named("bg1") if fill is None else palette.colour_of(fill)

        behind = [shape for sheet in slide.shown_behind() for shape in sheet.shapes if not shape.placeholder]
        self._layers: list[tuple[Shape, Edges, Colour | None]] = []  # the filled shapes, from back to front
        self._depths: dict[Element, int] = {}  # how many of those are behind each shape, with its own fill
        for shape in behind + slide.shapes:
            if shape.box and not shape.is_hidden and (shape.fill is not None or shape.kind == "graphicFrame"):
                colour = None if shape.fill is None else palette.colour_of(shape.fill)
                if not (colour and colour.is_clear):
                    self._layers.append((shape, shape.box, colour))
            self._depths[shape.element] = len(self._layers)

    def is_out_of_sight(self, shape: Shape) -> bool:
        if shape.is_hidden or shape.box is None:
            return shape.is_hidden
        if self._animated:  # a shape may fly in, or be uncovered
            return shape.id not in self._animated and not boxes_meet(shape.box, self._edges)
        if not boxes_meet(shape.box, self._edges):
            return True
        above = self._layers[self._depths[shape.element] :] if len(self._layers) <= _MOST_LAYERS else []
        return any(_hides(cover, box, colour, shape.box) for cover, box, colour in above)

    def unseen_in(self, shape: Shape, cell_fill: Element | None = None) -> Callable[[Look], bool]:
        """A test of whether text of some look cannot be seen in this shape, or in a cell of its table."""
        known: dict[tuple[Element | None, Element | None], bool] = {}

        def is_unseen(look: Look) -> bool:
            if look.size < _SMALLEST_TEXT:
                return True
            if look.stands_out:
                return False
            key = (look.fill, cell_fill if look.highlight is None else look.highlight)
            if key not in known:
                known[key] = self._blends_in(shape, *key)
            return known[key]

        return is_unseen

    def _blends_in(self, shape: Shape, ink: Element | None, ground: Element | None) -> bool:
        if ink is None and shape.kind == "graphicFrame":  # the table's style chooses the colour
            return False
        colour = self._palette.named("tx1") if ink is None else self._palette.colour_of(ink)
        if colour is None or colour.is_clear:
            return colour is not None
        if ground is not None:
            behind = self._palette.colour_of(ground)
            return behind is not None and behind.opacity == 1 and colour.is_like(behind)
        if shape.box is None or len(self._layers) > _MOST_LAYERS:
            return False
        for layer, box, behind in reversed(self._layers[: self._depths[shape.element]]):
            if boxes_meet(box, shape.box):
                if not colour.is_like(behind):
                    return False
                if _hides(layer, box, behind, shape.box) or (layer is shape and behind and behind.opacity == 1):
                    return True
        return colour.is_like(self._background)


def _hides(cover: Shape, box: Edges, colour: Colour | None, inner: Edges) -> bool:
    """Whether a shape is opaque, and covers all of a box."""
    if colour is None or colour.opacity < 1 or not cover.is_rectangle or cover.placeholder:  # an empty one is not shown
        return False
    return box[0] <= inner[0] and box[1] <= inner[1] and inner[2] <= box[2] and inner[3] <= box[3]
