"""What lies over the cells in xlsx and xlsb alike: text boxes, charts, pictures, check boxes and threads."""

from collections.abc import Iterator
from functools import cached_property

from rlm_workbench.context.files.drawingml import chart_lines, diagram_lines, text_lines
from rlm_workbench.context.files.drawingml.text import is_on, number
from rlm_workbench.context.files.package import Element, Package, Relation, parse, tag_of
from rlm_workbench.context.files.workbooks.sheets import CONTROLS, Book, Place, Sheet, areas_named

_CELL_HEIGHT = 20  # pixels, in a row of the usual height


class Attachments:
    def __init__(self, book: Book, package: Package, parts: dict[str, str]) -> None:
        """`parts` has the workbook's own parts, by their kind."""
        self._figures, self._package, self._parts = book.figures, package, parts

    def read(self, sheet: Sheet, part: str) -> set[Place]:
        """Adds what is attached to a sheet's part, and returns the cells that have a thread of comments."""
        threads: set[Place] = set()
        for kind, target in self._package.related(part).values():
            if kind == "drawing":
                self._read_drawing(sheet, target)
            elif kind == "vmlDrawing":
                self._read_old_drawing(sheet, target)
            elif kind == "threadedComment":
                threads.update(self._read_threads(sheet, target))
        return threads

    def picture_in_cell(self, value_number: str) -> str:
        """Returns the figure for a cell's `vm`, or "" unless that stands for a picture."""
        settings = self._rich_values.get(value_number)
        if settings is None:
            return ""
        # With a word before it, the text that is read from the picture stays on the row's line.
        return "Picture: " + self._figures.add_file(self._package.read(settings["part"]), settings.get("Text", ""))

    @cached_property
    def _rich_values(self) -> dict[str, dict[str, str]]:
        """The settings of each picture in a cell. Four lists lead from a cell's number to the picture's part."""
        shapes = [[key.get("n", "") for key in shape] for shape in self._all("rdRichValueStructure", "s")]
        values, blocks = self._all("rdRichValue", "rv"), self._all("sheetMetadata", "futureMetadata//{*}rvb")
        related = self._package.related(self._parts.get("richValueRel", ""))
        pictures = [related.get(relation_id(link)) for link in self._all("richValueRel", "rel")]
        found = {}
        for value_number, record in enumerate(self._all("sheetMetadata", "valueMetadata/{*}bk/{*}rc[1]"), 1):
            try:
                value = values[int(blocks[int(record.get("v", 0))].get("i", 0))]
                settings = dict(zip(shapes[int(value.get("s", 0))], (v.text or "" for v in value), strict=False))
                picture = pictures[int(settings["_rvRel:LocalImageIdentifier"])]
            except LookupError, ValueError:  # another kind of value, such as a stock's price
                continue
            found[str(value_number)] = settings | {"part": picture.part if picture else ""}
        return found

    @cached_property
    def _people(self) -> dict[str | None, str]:
        return {person.get("id"): person.get("displayName", "") for person in self._all("person", "person")}

    def _all(self, kind: str, path: str) -> list[Element]:
        root = self._package.xml(self._parts.get(kind, ""))
        return [] if root is None else root.findall("{*}" + path)

    def _read_threads(self, sheet: Sheet, part: str) -> Iterator[Place]:
        root = self._package.xml(part)
        for comment in () if root is None else root:
            author = self._people.get(comment.get("personId"), "")
            text = comment.findtext("{*}text") or ""
            for top, _, left, _ in areas_named(comment.get("ref", "")):
                sheet.add_comment((top, left), f"{text} (resolved)" if is_on(comment.get("done")) else text, author)
                yield top, left

    def _read_drawing(self, sheet: Sheet, part: str) -> None:
        root, related = self._package.xml(part), self._package.related(part)
        if root is None:
            return
        for choices in list(root.iter("{*}AlternateContent")):
            del choices[1:]  # the others stand in for the first in older programs
        for anchor in root.iter("{*}twoCellAnchor", "{*}oneCellAnchor", "{*}absoluteAnchor"):
            row, column = anchor.findtext("{*}from/{*}row"), anchor.findtext("{*}from/{*}col")
            place = (int(number(row)), int(number(column))) if row else None
            for shape in anchor.iter("{*}sp", "{*}pic", "{*}graphicFrame"):
                if not _is_copy_of_control(shape):
                    names = [found.find("*/{*}cNvPr") for found in (shape, *shape.iterancestors("{*}grpSp"))]
                    is_hidden = any(name is not None and is_on(name.get("hidden")) for name in names)
                    alt = "" if names[0] is None else names[0].get("descr") or names[0].get("title", "")
                    kind, lines = self._shape(shape, alt, related)
                    sheet.add_object(kind, place, lines, is_hidden)

    def _read_old_drawing(self, sheet: Sheet, part: str) -> None:
        """Reads a part in VML, which has the controls, and the pictures of headers and footers."""
        data, related = self._package.read(part) or b"", self._package.related(part)
        # Excel writes HTML's <br> in these parts, which no XML parser takes.
        root: Element | None = parse(data.replace(b"<br>", b" "), recover=True) if data.strip() else None
        for shape in () if root is None else root.iter("{*}shape"):
            if (control := shape.find("{*}ClientData")) is not None:
                _add_control(sheet, shape, control)
            elif (link := shape.find("{*}imagedata")) is not None and relation_id(link) in related:
                picture = self._package.read(related[relation_id(link)].part)
                sheet.add_object("Picture in the header or footer", None, [self._figures.add_file(picture)])

    def _shape(self, shape: Element, alt: str, related: dict[str, Relation]) -> tuple[str, list[str]]:
        """Returns what kind of thing a shape is, and its lines."""
        if tag_of(shape) == "sp":
            return "Text box", [line for body in shape.iterfind("{*}txBody") for line in text_lines(body)]
        for link in shape.iter("{*}blip", "{*}chart", "{*}relIds"):
            _, part = related.get(relation_id(link), ("", ""))
            if tag_of(link) == "blip":
                return "Picture", [self._figures.add_file(self._package.read(part), alt)]
            kind, read = ("Chart", chart_lines) if tag_of(link) == "chart" else ("Diagram", diagram_lines)
            return kind, read(self._package, part) or [self._figures.add(None, alt)]
        return "Slicer", []  # it only repeats values of the table that it filters


def relation_id(element: Element) -> str:
    """Returns the id by which an element points to another part."""
    return next((value for name, value in element.items() if name.endswith(("}id", "}embed", "}dm", "}relid"))), "")


def _is_copy_of_control(shape: Element) -> bool:
    """The control itself is in the VML part. Excel labels its copy as one, and LibreOffice only gives it no size."""
    has_no_size = shape.find("{*}spPr/{*}xfrm/{*}ext[@cx='0'][@cy='0']") is not None
    is_optional = next(shape.iterancestors("{*}Choice"), None) is not None
    return (has_no_size and is_optional) or shape.find(".//{*}compatExt") is not None


def _add_control(sheet: Sheet, shape: Element, control: Element) -> None:
    kind = control.get("ObjectType")
    if kind == "Note":  # the box of a comment
        return
    corners = [int(number(value)) for value in (control.findtext("{*}Anchor") or "").split(",")]
    place = None
    if len(corners) == 8:
        column, _, row, offset, _, _, last_row, _ = corners
        only_pokes_in = offset > _CELL_HEIGHT / 2 and last_row > row
        place = (row + only_pokes_in, column)
    label = " ".join("".join(text for box in shape.iter("{*}textbox") for text in box.itertext()).split())
    is_hidden = "visibility:hidden" in shape.get("style", "").replace(" ", "")
    if kind in ("Checkbox", "Radio"):
        sheet.add_check_box(place, (control.findtext("{*}Checked") or "").strip() == "1", label, is_hidden)
    elif kind in ("Drop", "List", "Pict"):
        sheet.unread.add(CONTROLS)
    else:
        sheet.add_object("Control", place, [label], is_hidden)
