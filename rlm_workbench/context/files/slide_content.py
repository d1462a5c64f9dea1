"""What one shape of a slide holds, as lines: its text, or its table, chart, diagram, picture or other object."""

from collections.abc import Callable, Iterator

lazy from PIL.Image import Image

from rlm_workbench.context.files.drawingml import chart_lines, diagram_lines, text_lines
from rlm_workbench.context.files.drawingml.text import FILLS, is_on, number
from rlm_workbench.context.files.figures import ICON_SIDE, Figures, open_picture, picture_size
from rlm_workbench.context.files.layout import table_row
from rlm_workbench.context.files.package import Element, Package, tag_of
from rlm_workbench.context.files.slide_shapes import Shape, Sheet, attributes_of, parts_of
from rlm_workbench.context.files.slide_visibility import Visibility
from rlm_workbench.context.files.stash import stash

_MEDIA = {"videoFile": "video", "quickTimeFile": "video", "audioFile": "sound", "wavAudioFile": "sound"}
_MOST_REPEATED = 1_000_000  # characters of merged cells that one table may repeat

type _Crop = tuple[float, ...]  # the shares cut from the left, top, right and bottom


class Contents:
    """Reads the shapes of one deck."""

    def __init__(self, package: Package) -> None:
        self.package = package
        self.figures = Figures()
        self._pictures: dict[tuple[str, _Crop], str] = {}

    def lines(self, shape: Shape, sheet: Sheet, visibility: Visibility | None = None) -> list[str]:
        if shape.kind == "graphicFrame":
            return self._framed(shape, sheet, visibility)
        if shape.kind == "contentPart":
            return [self.figures.add(None, "ink")]
        lines = []
        if shape.kind == "pic":
            for media in shape.element.iter(*(f"{{*}}{tag}" for tag in _MEDIA)):
                lines.append(self.figures.add(None, _MEDIA[tag_of(media)]))
        if shape.fill is not None and shape.fill.getroottree().getroot() is sheet.root:  # and not the layout's
            lines += self.pictures(shape.fill, sheet, shape.alt)
        if shape.body is not None:
            lines += text_lines(shape.body, shape.levels, visibility.unseen_in(shape) if visibility else None)
        return lines

    def pictures(self, fill: Element | None, sheet: Sheet, alt: str = "") -> list[str]:
        """The line for a fill, if it is a picture."""
        if fill is None or tag_of(fill) != "blipFill":
            return []
        parts = parts_of(fill)
        part = _target(parts.get("blip"), sheet, "embed")
        cut = attributes_of(parts.get("srcRect"))
        crop = tuple(max(number(cut.get(side)) / 100_000, 0) for side in "ltrb")
        if not part or (part, crop) not in self._pictures:
            self._pictures[part, crop] = self._figure(self.package.read(part), crop, alt)
        return [line] if (line := self._pictures[part, crop]) else []

    def _figure(self, data: bytes | None, crop: _Crop, alt: str) -> str:
        """What was cropped away is not to be read as if it showed."""
        size = picture_size(data) if data and any(crop) else None
        if not data or not size or max(size) <= ICON_SIDE or max(crop[0] + crop[2], crop[1] + crop[3]) >= 1:
            return self.figures.add_file(data, alt)
        return self.figures.add(_cropped(stash(data), crop), alt, may_be_text=True)

    def _framed(self, shape: Shape, sheet: Sheet, visibility: Visibility | None) -> list[str]:
        content = next(shape.element.iter("{*}tbl", "{*}chart", "{*}relIds", "{*}oleObj"), None)
        if content is None:
            return [self.figures.add(None, shape.alt or "object")]
        match tag_of(content):
            case "tbl":
                return list(self._table(content, shape, sheet, visibility))
            case "chart":
                lines = chart_lines(self.package, _target(content, sheet, "id"))
                return lines or [self.figures.add(None, shape.alt or "chart")]
            case "relIds":
                part = _target(content, sheet, "dm")
                lines = diagram_lines(self.package, part)
                images = [link.part for link in self.package.related(part).values() if link.kind == "image"]
                lines += filter(None, (self.figures.add_file(self.package.read(image)) for image in images))
                return lines or [self.figures.add(None, shape.alt or "diagram")]
        name = content.get("name") or content.get("progId") or "object"
        lines = [self.figures.add(None, shape.alt or f"embedded {name}")]
        preview = self.package.read(_target(next(shape.element.iter("{*}blip"), None), sheet, "embed"))
        if preview and picture_size(preview):
            lines.append(self.figures.add_file(preview))
        return lines

    def _table(self, table: Element, shape: Shape, sheet: Sheet, visibility: Visibility | None) -> Iterator[str]:
        """A row has a cell for every column, and those that a merged cell covers may hold old text."""
        above: list[tuple[str, float]] = []  # for each column, the text and how many more rows it covers
        allowance = _MOST_REPEATED
        for row in table.iterchildren("{*}tr"):
            cells: list[tuple[str, float]] = []
            covered = 0.0  # columns still under the last cell
            for column, cell in enumerate(row.iterchildren("{*}tc")):
                text, rows = above[column] if column < len(above) else ("", 0)
                if cells and (covered > 0 or is_on(cell.get("hMerge"))):
                    (text, rows), covered = cells[-1], covered - 1
                elif rows > 0 or is_on(cell.get("vMerge")):
                    rows -= 1
                else:
                    text = self._cell(cell, shape, sheet, visibility)
                    rows, covered = number(cell.get("rowSpan"), 1) - 1, number(cell.get("gridSpan"), 1) - 1
                    allowance += len(text)
                if len(text) > allowance:
                    text = ""
                allowance -= len(text)
                cells.append((text, rows))
            above = cells
            yield table_row(text for text, _ in cells)

    def _cell(self, cell: Element, shape: Shape, sheet: Sheet, visibility: Visibility | None) -> str:
        parts = parts_of(cell)
        fill = next((child for child in parts.get("tcPr", ()) if tag_of(child) in FILLS), None)
        lines = self.pictures(fill, sheet)
        if "txBody" in parts:
            lines += text_lines(parts["txBody"], is_unseen=visibility.unseen_in(shape, fill) if visibility else None)
        return " ".join(lines)


def _target(element: Element | None, sheet: Sheet, attribute: str) -> str:
    """The part that an attribute such as `r:id` leads to, or "" for none."""
    for name, value in () if element is None else element.items():
        if name.endswith(f"}}{attribute}") and value in sheet.related:
            return sheet.related[value].part
    return ""


def _cropped(read: Callable[[], bytes], crop: _Crop) -> Callable[[], Image]:
    def picture() -> Image:
        whole = open_picture(read())
        left, top = int(crop[0] * whole.width), int(crop[1] * whole.height)
        return whole.crop(
            (left, top, whole.width - int(crop[2] * whole.width), whole.height - int(crop[3] * whole.height))
        )

    return picture
