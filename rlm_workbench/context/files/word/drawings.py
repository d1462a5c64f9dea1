"""What is drawn or embedded in a Word file: pictures, text boxes, charts, SmartArt and other programs' objects."""

import re
from collections.abc import Callable
from functools import cached_property

from rlm_workbench.context.files import runs
from rlm_workbench.context.files.drawingml import chart_lines, diagram_lines
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.package import Element, Package, Relation
from rlm_workbench.context.files.runs import Paragraph
from rlm_workbench.context.files.word.markup import find, link, local_name

type ReadBox = Callable[[Element, int, str], str]  # a text box's text, from its content, its look and its backdrop

_GROUPS = ("wgp", "wpc", "group", "lockedCanvas")
_HIDDEN_STYLE = re.compile(r"visibility:\s*hidden")


class Drawings:
    """The drawings of one part."""

    def __init__(self, package: Package, part: str, figures: Figures) -> None:
        self._package, self._part, self._figures = package, part, figures
        self._pictures: dict[str, str] = {}  # the placeholders, by part
        self._charts: set[str] = set()  # each is read once, however many drawings name it

    def add(self, paragraph: Paragraph, drawing: Element, look: int, read_box: ReadBox) -> None:
        about = drawing.find("*/{*}docPr")
        if about is None:
            about = drawing.find("{*}*[@style]")  # the shape, in the older markup
        settings = {} if about is None else dict(about.items())
        if settings.get("hidden") in ("1", "true") or _HIDDEN_STYLE.search(settings.get("style", "")):
            look |= runs.HIDDEN
        alt = settings.get("descr") or settings.get("alt") or settings.get("title") or ""
        if (embedded := drawing.find("{*}OLEObject")) is not None:
            alt = alt or f"Embedded object: {embedded.get('ProgID', 'object')}"

        found: list[Element] = []
        _collect(drawing, found)
        names = [local_name(each.tag) for each in found]
        has_picture = "blip" in names or "imagedata" in names
        is_sketch = any(name in _GROUPS for name in names) and names.count("wsp") > names.count("txbxContent")
        is_described = alt and not {"txbxContent", "chart", "relIds", "textpath"} & set(names)
        if "control" in names:  # ActiveX keeps its state in a form that is not read
            alt = "Form control"
        if not has_picture and (is_sketch or is_described or "contentPart" in names or "control" in names):
            paragraph.runs.append((look, self._figures.add(None, alt or "Drawing")))
        for name, element in zip(names, found, strict=True):
            if name in ("blip", "imagedata"):
                paragraph.runs.append((look, self._picture(element, alt)))
            elif name == "txbxContent":
                paragraph.attach(read_box(element, look, _fill_behind(element)))
            elif name == "textpath":  # WordArt, or a watermark
                paragraph.attach(runs.marked_text([(look, element.get("string", ""))]))
            elif name in ("chart", "relIds"):
                read, key = (chart_lines, "id") if name == "chart" else (diagram_lines, "dm")
                part = self._part_of(link(element, key))
                text = "" if part in self._charts else "\n".join(read(self._package, part))
                self._charts.add(part)
                paragraph.attach(runs.marked_text([(look, text or self._figures.add(None, alt))]))

    def _part_of(self, relation_id: str) -> str:
        relation = self._related.get(relation_id)
        return relation.part if relation else ""

    def _picture(self, element: Element, alt: str) -> str:
        relation_id = link(element, "embed") or link(element, "id") or link(element, "link")
        if not relation_id:  # Word leaves an empty one in many a text box
            return ""
        part = self._part_of(relation_id)
        if not part:
            return self._figures.add_file(None, alt)
        if part not in self._pictures:
            self._pictures[part] = self._figures.add_file(self._package.read(part), alt)
        return self._pictures[part]

    @cached_property
    def _related(self) -> dict[str, Relation]:
        return self._package.related(self._part)


def behind_text(root: Element) -> list[Element]:
    """The drawings that text may lie on. A watermark is too pale to count."""
    drawings = [anchor for anchor in root.iter("{*}anchor") if anchor.get("behindDoc") in ("1", "true")]
    for shape in root.iter("{*}shape", "{*}rect", "{*}roundrect", "{*}group"):
        if "z-index:-" in shape.get("style", "") and shape.find("{*}textpath") is None:
            drawings.append(shape)
    return drawings


def _collect(element: Element, found: list[Element]) -> None:
    """Lists what is within a drawing, but not within its text boxes, and only one form of what has two."""
    for child in element:
        name = local_name(child.tag)
        if name not in ("Fallback", "extLst", "shapetype"):
            found.append(child)
            if name != "txbxContent":
                _collect(child, found)


def _fill_behind(content: Element) -> str:
    """A text box's colour, if it is plainly stated. A box with no fill may lie on anything."""
    shape = next(content.iterancestors("{*}wsp"), None)
    colour = find(shape, "spPr/solidFill")
    if colour is None or not len(colour) or len(colour[0]):
        return runs.UNKNOWN
    stated = colour[0].get("val", "")
    return runs.WHITE if stated in ("bg1", "lt1", "white") else stated
