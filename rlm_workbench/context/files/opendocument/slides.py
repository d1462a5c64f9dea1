"""OpenDocument slides (odp): each one's title, its shapes in reading order, and its footer, comments and notes."""

import math
import re
from collections.abc import Iterator

from rlm_workbench.context.document import Document
from rlm_workbench.context.files import runs
from rlm_workbench.context.files.blocks import BULLET, Blocks
from rlm_workbench.context.files.decks import cited_by_slide
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.opendocument.names import DRAW, FO, OFFICE, PRESENTATION, STYLE, SVG
from rlm_workbench.context.files.opendocument.styles import backdrop_of
from rlm_workbench.context.files.opendocument.text import OpenDocumentText
from rlm_workbench.context.files.package import Element, Package, tag_of
from rlm_workbench.context.files.reading_order import Edges, boxes_meet, in_reading_order

_ROLE = f"{PRESENTATION}class"
_LENGTH = re.compile(r"(-?\d{1,9}(?:\.\d+)?)(cm|mm|in|pt|pc|px)")
_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1, "pc": 12, "px": 0.75}
_MOVED = re.compile(r"translate ?\((\S+?)[ ,]+(\S+?)\)")
_MOST_COMPARED = 100  # shapes beneath one, past which its backdrop is taken as unknown


def read_presentation(name: str, package: Package, content: Element) -> Document:
    figures = Figures()
    deck = _Deck(package, content, figures)
    return cited_by_slide(name, [deck.slide(page) for page in content.iterfind(f"*/*/{DRAW}page")], figures)


class _Deck:
    def __init__(self, package: Package, content: Element, figures: Figures) -> None:
        shared = package.xml("styles.xml")
        shared = content if shared is None else shared
        self._reader = OpenDocumentText(package, figures, content, shared)
        self._master_reader = OpenDocumentText(package, figures, shared, shared)
        self._masters = {each.get(f"{STYLE}name"): each for each in shared.iterfind(f"*/{STYLE}master-page")}
        layouts = shared.iterfind(f"{OFFICE}automatic-styles/{STYLE}page-layout/{STYLE}page-layout-properties")
        self._sizes = {next(each.iterancestors()).get(f"{STYLE}name"): each for each in layouts}
        footers = content.iterfind(f"*/*/{PRESENTATION}footer-decl")
        self._footers = {each.get(f"{PRESENTATION}name"): each.text or "" for each in footers}
        self._given: set[object] = set()  # footers and masters, which are given only where they first show

    def slide(self, page: Element) -> tuple[bool, str]:
        """Whether a slide has a title, and its text with the title first."""
        master = self._masters.get(page.get(f"{DRAW}master-page-name"))
        properties = self._reader.styles.properties("drawing-page", page.get(f"{DRAW}style-name"))
        colour, furniture, size = runs.WHITE, [], None
        if master is not None:
            of_master = self._master_reader.styles.properties("drawing-page", master.get(f"{DRAW}style-name"))
            colour = backdrop_of(of_master, colour)
            furniture = [shape for shape in _shapes(master) if not shape.get(_ROLE)]
            size = self._sizes.get(master.get(f"{STYLE}page-layout-name"))
        colour = backdrop_of(properties, colour)
        is_hidden = properties.get(f"{PRESENTATION}visibility") == "hidden"
        look = runs.HIDDEN if is_hidden else runs.PLAIN

        title, boxes, texts = "", [], []
        footers = [self._footers.get(page.get(f"{PRESENTATION}use-footer-name", ""), "")]
        beneath = [_edges(shape) for shape in furniture]
        for shape in _shapes(page):
            box, role = _edges(shape), shape.get(_ROLE)
            is_on_another = len(beneath) > _MOST_COMPARED or any(boxes_meet(box, other) for other in beneath)
            own_look = look if boxes_meet(box, _page_edges(size)) else runs.HIDDEN
            text = _shape_text(self._reader, shape, own_look, runs.UNKNOWN if is_on_another else colour)
            beneath.append(box)
            if role == "title" and not title:
                title = " ".join(text.split())
            elif role in ("footer", "header"):
                footers.append(text)
            elif text and role not in ("page-number", "date-time"):
                boxes.append(box)
                texts.append(text)

        lines = [f"# {title}"] if title else []
        lines += [texts[index] for index in in_reading_order(boxes)]
        if not is_hidden:
            if self._is_new(master):
                lines += [_shape_text(self._master_reader, shape, look, runs.UNKNOWN) for shape in furniture]
            lines += [f"Footer: {footer}" for footer in footers if footer.strip() and self._is_new(footer)]
        lines.append(self._reader.text(page.iterchildren("{*}annotation")).replace("\n\n", "\n"))
        frames = (shape for notes in page.iterchildren(f"{PRESENTATION}notes") for shape in _shapes(notes))
        notes = [
            _shape_text(self._reader, each, look, runs.WHITE) for each in frames if each.get(_ROLE, "notes") == "notes"
        ]
        if any(notes):
            lines += ["Notes:", *notes]
        return bool(title), "\n".join(filter(None, lines))

    def _is_new(self, key: object) -> bool:
        is_new = key not in self._given
        self._given.add(key)
        return is_new


def _shapes(holder: Element) -> Iterator[Element]:
    """The shapes from back to front, with groups opened and empty placeholders left out."""
    for shape in holder.iterchildren(f"{DRAW}*"):
        if tag_of(shape) in ("g", "a"):
            yield from _shapes(shape)
        elif shape.get(f"{PRESENTATION}placeholder") != "true" and tag_of(shape) not in ("layer-set", "page-thumbnail"):
            yield shape


def _shape_text(reader: OpenDocumentText, shape: Element, look: int, backdrop: str) -> str:
    paragraph, blocks = runs.Paragraph(), Blocks()
    reader.add_shape(paragraph, shape, look, backdrop)
    blocks.add_paragraph(paragraph)
    return "\n".join(line for line in blocks.text().split("\n") if line.strip() not in ("", BULLET))


def _edges(shape: Element) -> Edges:
    """In points. A shape that is turned is taken to stand upright at the corner that it turns about."""
    moved = _MOVED.search(shape.get(f"{DRAW}transform", ""))
    left, top = map(_points, moved.groups() if moved else (shape.get(f"{SVG}x"), shape.get(f"{SVG}y")))
    return left, top, left + _points(shape.get(f"{SVG}width")), top + _points(shape.get(f"{SVG}height"))


def _page_edges(size: Element | None) -> Edges:
    if size is None:
        return 0, 0, math.inf, math.inf
    return 0, 0, _points(size.get(f"{FO}page-width")) or math.inf, _points(size.get(f"{FO}page-height")) or math.inf


def _points(length: str | None) -> float:
    found = _LENGTH.fullmatch(length or "")
    return float(found[1]) * _POINTS[found[2]] if found else 0
