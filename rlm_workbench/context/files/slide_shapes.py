"""The shapes of a slide: where each stands, with what it inherits from its layout and its master."""

import cmath
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from rlm_workbench.context.files.drawingml.text import FILLS, PLAIN, Levels, is_on, number, with_list_style
from rlm_workbench.context.files.package import Element, Relation, tag_of
from rlm_workbench.context.files.reading_order import Edges

FURNITURE = ("dt", "ftr", "hdr", "sldNum")  # placeholders for the date, footer, header and slide number

_SHAPES = frozenset({"sp", "pic", "graphicFrame", "cxnSp", "contentPart"})
_READABLE = ("{*}txBody", "{*}blip", "{*}chart", "{*}relIds", "{*}oleObj")
_DEEPEST_GROUP = 50

type _Move = Callable[[complex], complex]  # takes a point, x + yj, from a group's own space to the slide's


class Shape(NamedTuple):
    element: Element
    kind: str  # its tag
    placeholder: str  # its type, such as "title", or "" for a shape that is none
    slot: str  # by which a placeholder finds its like in the layout
    id: str
    alt: str
    is_hidden: bool
    box: Edges | None
    is_rectangle: bool  # and upright, so that it fills its box
    fill: Element | None
    body: Element | None  # its text
    levels: Levels  # the looks that its text inherits


class Sheet:
    """A slide, a layout, a master or a page of notes. Its shapes are out of their groups, from back to front."""

    def __init__(self, root: Element, related: dict[str, Relation], parent: Sheet | None, default: Levels) -> None:
        self.root = root
        self.related = related
        self.parent = parent
        self._default = default  # the looks of text that is in no placeholder
        self.parts = parts_of(root)
        content = parts_of(self.parts.get("cSld"))
        self.background = _background(content.get("bg"))
        self._styles = {
            name: with_list_style(PLAIN, style) for name, style in parts_of(self.parts.get("txStyles")).items()
        }
        self._by_slot: dict[str, Shape] = {}
        self._by_type: dict[str, Shape] = {}
        tree = content.get("spTree")
        self.shapes = [] if tree is None else list(self._shapes_in(tree, (), is_hidden=False))

    def shown_behind(self) -> list[Sheet]:
        """The master and the layout whose own shapes show on this sheet."""
        if self.parent is None or self.root.get("showMasterSp") in ("0", "false"):
            return []
        return [*self.parent.shown_behind(), self.parent]

    def lineage(self) -> list[Sheet]:
        return [self, *self.parent.lineage()] if self.parent else [self]

    def _shapes_in(self, group: Element, moves: tuple[_Move, ...], *, is_hidden: bool) -> Iterator[Shape]:
        for child in group:
            tag = tag_of(child)
            if tag in _SHAPES:
                yield self._shape(child, tag, moves, is_hidden=is_hidden)
            elif tag == "AlternateContent" and len(child):
                # What only PowerPoint can draw, such as ink or a 3D model, has a picture of it as the last choice.
                chosen = (
                    child[0] if next(child[0].iter(*_READABLE), None) is not None or not len(child[-1]) else child[-1]
                )
                yield from self._shapes_in(chosen, moves, is_hidden=is_hidden)
            elif tag == "grpSp":
                parts = parts_of(child)
                frame = parts_of(parts.get("grpSpPr")).get("xfrm")
                names = attributes_of(parts_of(parts.get("nvGrpSpPr")).get("cNvPr"))
                inner = moves if frame is None or len(moves) > _DEEPEST_GROUP else (_group_move(frame), *moves)
                yield from self._shapes_in(child, inner, is_hidden=is_hidden or is_on(names.get("hidden")))

    def _shape(self, element: Element, kind: str, moves: tuple[_Move, ...], *, is_hidden: bool) -> Shape:
        parts = parts_of(element)
        about = parts_of(element[0] if len(element) else None)
        names, role = attributes_of(about.get("cNvPr")), parts_of(about.get("nvPr")).get("ph")
        properties, style = parts_of(parts.get("spPr")), parts_of(parts.get("style"))
        frame, geometry = properties.get("xfrm", parts.get("xfrm")), attributes_of(properties.get("prstGeom"))
        box = None if frame is None else _box(frame, moves)
        fill = next((properties[name] for name in properties if name in FILLS), style.get("fillRef"))

        placeholder, slot, levels = "", "", self._default
        if role is not None:
            placeholder, slot = role.get("type", "obj"), role.get("idx", "0")
            model = self.parent._model(placeholder, slot) if self.parent else None
            if model:
                box, fill, levels = box or model.box, model.fill if fill is None else fill, model.levels
            else:
                levels = self.lineage()[-1]._styles.get(f"{_family(placeholder)}Style", PLAIN)
        if len(style.get("fontRef", ())):
            levels = [look._replace(fill=style["fontRef"]) for look in levels]
        return Shape(
            element,
            kind,
            placeholder,
            slot,
            id=names.get("id", ""),
            alt=names.get("descr") or names.get("title") or "",
            is_hidden=is_hidden or is_on(names.get("hidden")),
            box=box,
            is_rectangle=geometry.get("prst") == "rect" and not moves and frame is not None and not frame.get("rot"),
            fill=parts.get("blipFill", fill),
            body=parts.get("txBody"),
            levels=levels,
        )

    def _model(self, placeholder: str, slot: str) -> Shape | None:
        """The placeholder here that one on a slide or a layout inherits from."""
        if not self._by_type:
            for shape in self.shapes:
                if shape.placeholder:
                    model = shape._replace(levels=with_list_style(shape.levels, parts_of(shape.body).get("lstStyle")))
                    self._by_slot.setdefault(shape.slot, model)
                    self._by_type.setdefault(_family(shape.placeholder), model)
        family = _family(placeholder)
        found = self._by_slot.get(slot) if self.parent else None  # a master's are matched by type alone
        return found if found and _family(found.placeholder) == family else self._by_type.get(family)


def parts_of(element: Element | None) -> dict[str, Element]:
    """An element's children by name."""
    return {} if element is None else {tag_of(child): child for child in element}


def attributes_of(element: Element | None) -> dict[str, str]:
    return {} if element is None else dict(element.items())


def _family(placeholder: str) -> str:
    if placeholder in ("title", "ctrTitle"):
        return "title"
    return placeholder if placeholder in FURNITURE else "body"


def _background(background: Element | None) -> Element | None:
    """Its fill, or its reference to one of the theme's."""
    parts = parts_of(background)
    return parts["bgPr"][0] if len(parts.get("bgPr", ())) else parts.get("bgRef")


def _box(frame: Element, moves: tuple[_Move, ...]) -> Edges:
    corner, size = [*_points(frame), 0j, 0j][:2]
    if not moves and not frame.get("rot"):
        return corner.real, corner.imag, corner.real + size.real, corner.imag + size.imag
    corners = [corner, corner + size.real, corner + size, corner + size.imag * 1j]
    corners = [_turned(frame, corner + size / 2, point) for point in corners]
    for move in moves:
        corners = [move(point) for point in corners]
    across, down = [point.real for point in corners], [point.imag for point in corners]
    return min(across), min(down), max(across), max(down)


def _group_move(frame: Element) -> _Move:
    corner, size, inner_corner, inner_size = [*_points(frame), 0j, 0j, 0j, 0j][:4]
    wider = size.real / inner_size.real if inner_size.real else 1
    taller = size.imag / inner_size.imag if inner_size.imag else 1

    def move(point: complex) -> complex:
        point -= inner_corner
        return _turned(frame, corner + size / 2, corner + complex(point.real * wider, point.imag * taller))

    return move


def _turned(frame: Element, centre: complex, point: complex) -> complex:
    point -= centre
    if is_on(frame.get("flipH")):
        point = -point.conjugate()
    if is_on(frame.get("flipV")):
        point = point.conjugate()
    return centre + point * cmath.rect(1, math.radians(number(frame.get("rot")) / 60_000))


def _points(frame: Element) -> list[complex]:
    """A frame's corner and size, and for a group those of its own space too."""
    return [complex(number(part.get("x") or part.get("cx")), number(part.get("y") or part.get("cy"))) for part in frame]
