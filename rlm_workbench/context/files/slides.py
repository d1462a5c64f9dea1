"""PowerPoint decks: each slide's title, its shapes in reading order, and its footer, comments and speaker's notes."""

import math
import re
from collections.abc import Hashable, Iterator, Mapping

from rlm_workbench.context import marks
from rlm_workbench.context.document import Document
from rlm_workbench.context.files.decks import cited_by_slide
from rlm_workbench.context.files.drawingml import text_lines
from rlm_workbench.context.files.drawingml.colours import Palette
from rlm_workbench.context.files.drawingml.text import PLAIN, number, with_list_style, with_run_properties
from rlm_workbench.context.files.package import Element, Package, Relation
from rlm_workbench.context.files.reading_order import in_reading_order
from rlm_workbench.context.files.slide_content import Contents
from rlm_workbench.context.files.slide_shapes import FURNITURE, Shape, Sheet, attributes_of, parts_of
from rlm_workbench.context.files.slide_visibility import Visibility
from rlm_workbench.errors import Error

_ONLY_A_NUMBER = re.compile(r"(?:[\W\d]|page|slide|of)*", re.IGNORECASE)
_DRAWING_SHAPES = 4
_AMOUNT = re.compile(r"\W{0,3}\d")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")

type _Read = tuple[Shape, list[str]]  # a shape and its lines


def read_slides(name: str, data: bytes) -> Document:
    deck = _Deck(Package(data))
    return cited_by_slide(name, [deck.slide(part) for part in deck.slide_parts], deck.contents.figures)


class _Deck:
    def __init__(self, package: Package) -> None:
        self.package = package
        self.contents = Contents(package)
        main = "ppt/presentation.xml"
        related, presentation = package.related(main), self._xml(main)
        listed = presentation.iterfind("{*}sldIdLst/{*}sldId")
        self.slide_parts = [
            related[key].part for slide in listed for name, key in slide.items() if name.endswith("}id")
        ]
        self._default = with_list_style(PLAIN, presentation.find("{*}defaultTextStyle"))
        size = attributes_of(presentation.find("{*}sldSz"))
        self._edges = (0, 0, number(size.get("cx"), math.inf), number(size.get("cy"), math.inf))
        self._authors = {
            author.get("id"): author.get("name", "")
            for people in self._linked(related, "commentAuthors", "authors")
            for author in people
        }
        self._templates: dict[str, Sheet] = {}
        self._palettes: dict[Hashable, Palette] = {}
        self._given: set[Hashable] = set()  # footers and templates, which are given only where they first show

    def slide(self, part: str) -> tuple[bool, str]:
        """Whether a slide has a title, and its text with the title first."""
        slide = self._sheet(part, "slideLayout", "slideMaster")
        visibility = Visibility(slide, self._edges, self._palette(slide))
        is_hidden = slide.root.get("show") in ("0", "false")
        title, footers, unseen = "", [], []
        seen: list[_Read] = []
        for shape in slide.shapes:
            lines = self.contents.lines(shape, slide, visibility)
            if not lines:
                continue
            is_unseen = not is_hidden and visibility.is_out_of_sight(shape)
            if is_unseen:
                lines = [marks.hidden(line) for line in lines]
            if shape.placeholder in FURNITURE:
                footers += [] if _is_automatic(shape) else lines
            elif shape.placeholder in ("title", "ctrTitle") and not title:
                title = " ".join(" ".join(lines).split())
            elif is_unseen:
                unseen += lines
            else:
                seen.append((shape, lines))

        lines = [*_in_order(seen), *unseen, *self.contents.pictures(slide.background, slide, "background")]
        if _has_drawing(slide):
            lines.append(self.contents.figures.add(None, "drawing"))
        lines += self._from_templates(slide, is_hidden=is_hidden)
        lines += [f"Footer: {line}" for line in footers if line.strip() and self._is_new((line, is_hidden))]
        lines += self._comments(slide)
        if notes := list(self._notes(slide)):
            lines += ["Notes:", *notes]
        if is_hidden:
            title, lines = marks.hidden(title), [marks.hidden(line) for line in lines]
        return bool(title), "\n".join([f"# {title}", *lines] if title else lines)

    def _from_templates(self, slide: Sheet, *, is_hidden: bool) -> Iterator[str]:
        """What the layout and the master put on the slide, such as a logo or "Confidential"."""
        lines: list[str] = []
        painted = next((sheet for sheet in slide.lineage() if sheet.background is not None), slide)
        if painted is not slide:
            lines += self.contents.pictures(painted.background, painted, "background")
        for sheet in slide.shown_behind():
            if self._is_new((sheet, is_hidden)):
                visibility = Visibility(sheet, self._edges, self._palette(slide))
                for shape in sheet.shapes:
                    if not (shape.placeholder or visibility.is_out_of_sight(shape) or _is_automatic(shape)):
                        lines += self.contents.lines(shape, sheet, visibility)
        return (line for line in lines if self._is_new((line, is_hidden)))

    def _comments(self, slide: Sheet) -> Iterator[str]:
        for comments in self._linked(slide.related, "comments"):
            for comment in comments.iter("{*}cm", "{*}reply"):
                body = comment.find("{*}txBody")
                text = comment.findtext("{*}text") or "" if body is None else " ".join(text_lines(body))
                if text.strip():
                    state = " (resolved)" if comment.get("status") in ("resolved", "closed") else ""
                    yield marks.comment(text, self._authors.get(comment.get("authorId"), "") + state)

    def _notes(self, slide: Sheet) -> Iterator[str]:
        for relation in slide.related.values():
            if relation.kind == "notesSlide" and self.package.name(relation.part):
                notes = self._sheet(relation.part)
                for shape in notes.shapes:
                    if shape.placeholder not in FURNITURE:
                        lines = self.contents.lines(shape, notes)
                        yield from map(marks.hidden, lines) if shape.is_hidden else lines

    def _sheet(self, part: str, *templates: str) -> Sheet:
        """The sheet in a part. `templates` are the kinds of relation that lead to its parent, and on from there."""
        related = self.package.related(part)
        parent = next((link.part for link in related.values() if link.kind in templates[:1]), "")
        if parent not in self._templates and self.package.name(parent):
            self._templates[parent] = self._sheet(parent, *templates[1:])
        return Sheet(self._xml(part), related, self._templates.get(parent), self._default)

    def _palette(self, slide: Sheet) -> Palette:
        master = slide.lineage()[-1]
        overrides = (parts_of(sheet.parts.get("clrMapOvr")).get("overrideClrMapping") for sheet in slide.lineage())
        names = attributes_of(next((found for found in overrides if found is not None), master.parts.get("clrMap")))
        theme = next((link.part for link in master.related.values() if link.kind == "theme"), "")
        key = (theme, *names.items())
        if key not in self._palettes:
            self._palettes[key] = Palette(self.package.xml(theme), names)
        return self._palettes[key]

    def _is_new(self, key: Hashable) -> bool:
        is_new = key not in self._given
        self._given.add(key)
        return is_new

    def _linked(self, related: Mapping[str, Relation], *kinds: str) -> Iterator[Element]:
        for relation in related.values():
            if relation.kind in kinds and (root := self.package.xml(relation.part)) is not None:
                yield root

    def _xml(self, part: str) -> Element:
        root = self.package.xml(part)
        if root is None:
            raise Error(f"damaged, or not what its name says (it has no {part}); save it again")
        return root


def _has_drawing(slide: Sheet) -> bool:
    """Whether connectors join its shapes, or it has enough shapes without text to be a chart or a diagram."""
    own = [shape for shape in slide.shapes if not (shape.is_hidden or shape.placeholder)]
    drawn = [shape.element for shape in own if shape.kind in ("sp", "cxnSp")]
    bare = [element for element in drawn if next(element.iter("{*}t"), None) is None]
    return len(bare) >= _DRAWING_SHAPES or any(element.find(".//{*}endCxn") is not None for element in bare)


def _is_automatic(shape: Shape) -> bool:
    """Whether it only shows the slide's number or today's date."""
    if shape.body is None or (shape.placeholder != "sldNum" and shape.body.find("{*}p/{*}fld") is None):
        return False
    return bool(_ONLY_A_NUMBER.fullmatch("".join(run.text or "" for run in shape.body.iterfind("{*}p/{*}r/{*}t"))))


def _in_order(shapes: list[_Read]) -> list[str]:
    """The shapes' lines in reading order. Those with no known place come last."""
    if len(shapes) > 1:
        placed = [(shape, lines) for shape, lines in shapes if shape.box]
        boxes = [shape.box for shape, _ in placed if shape.box]
        if sum(bool(_RIGHT_TO_LEFT.search(lines[0])) for _, lines in placed) * 2 > len(placed):
            boxes = [(-right, top, -left, bottom) for left, top, right, bottom in boxes]
        looks = [_look(*read) for read in placed] if len(placed) > 3 else []
        shapes = [placed[index] for index in in_reading_order(boxes, looks)] + [
            read for read in shapes if not read[0].box
        ]
    return [line for _, lines in shapes for line in lines]


def _look(shape: Shape, lines: list[str]) -> Hashable:
    """What tells a heading or a label from what it belongs to: its type's size and weight, a colon, or a number."""
    run = None if shape.body is None else next(shape.body.iter("{*}rPr"), None)
    look = shape.levels[0] if run is None else with_run_properties(shape.levels[0], run)
    return shape.kind, look.size, look.is_bold, lines[-1].rstrip().endswith(":"), bool(_AMOUNT.match(lines[0]))
