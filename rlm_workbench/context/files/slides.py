"""PowerPoint decks: each slide's text, tables, charts, diagrams and speaker's notes."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from xml.etree.ElementTree import Element, fromstring

from rlm_workbench.context.document import Document
from rlm_workbench.context.files.paged import join_units
from rlm_workbench.context.structure.headings import Heading, nest

_FURNITURE = ("dt", "ftr", "hdr", "sldNum")  # placeholders for the date, footer, header and slide number


def read_slides(name: str, data: bytes) -> Document:
    with zipfile.ZipFile(io.BytesIO(data)) as deck:
        parts = _related(deck, "ppt/presentation.xml")
        listed = fromstring(deck.read("ppt/presentation.xml")).iterfind("{*}sldIdLst/{*}sldId")
        order = [value for slide in listed for key, value in slide.items() if key.endswith("}id")]
        slides = [_slide(deck, parts[key][1]) for key in order]
    text, units = join_units("slide", [body + "\n\n" for _, body in slides])
    headings = [
        Heading(start, 1, title or f"Slide {number}")
        for number, (start, (title, _)) in enumerate(zip(units.starts, slides, strict=True), 1)
    ]
    return Document(name, text, "slides", units=units, sections=nest(headings, len(text)))


def _slide(deck: zipfile.ZipFile, part: str) -> tuple[str, str]:
    """A slide's title, and its text with the title first."""
    slide = fromstring(deck.read(part))
    titles = [shape for shape in slide.iterfind(".//{*}sp") if _placeholder(shape) in ("title", "ctrTitle")]
    title = " ".join(" ".join(_lines(titles[0])).split()) if titles else ""
    if titles:
        titles[0].clear()
    lines = [f"# {title}"] * bool(title) + list(_lines(slide))
    notes: list[str] = []
    for relation, target in _related(deck, part).values():
        if relation == "chart":
            lines += _chart(fromstring(deck.read(target)))
        elif relation == "diagramData":
            lines += _lines(fromstring(deck.read(target)))
        elif relation == "notesSlide":
            notes += _lines(fromstring(deck.read(target)))
    return title, "\n".join(lines + ["Notes:"] * bool(notes) + notes)


def _lines(element: Element) -> Iterator[str]:
    for child in element:
        tag = _tag(child)
        if tag == "p":
            line = "".join(
                "\n" if _tag(run) == "br" else run.text or "" for run in child.iter() if _tag(run) in ("t", "br")
            )
            if line.strip():
                yield line
        elif tag == "tr":
            yield f"| {' | '.join(' '.join(_lines(cell)) for cell in child.iterfind('{*}tc'))} |"
        elif tag != "Fallback" and not (tag == "sp" and _placeholder(child) in _FURNITURE):
            yield from _lines(child)


def _chart(chart: Element) -> Iterator[str]:
    """The chart's titles, then each series as `name: category value, ...`."""

    def points(series: Element, *tags: str) -> dict[str | None, str | None]:
        found = (point for tag in tags for point in series.iterfind(f"{{*}}{tag}//{{*}}pt"))
        return {point.get("idx"): point.findtext("{*}v") for point in found}

    yield from _lines(chart)
    for series in chart.iterfind(".//{*}ser"):
        categories, values = points(series, "cat", "xVal"), points(series, "val", "yVal")
        listed = ", ".join(f"{categories.get(index, '')} {value}".strip() for index, value in values.items())
        yield f"{series.findtext('{*}tx//{*}v') or 'Series'}: {listed}"


def _related(deck: zipfile.ZipFile, part: str) -> dict[str, tuple[str, str]]:
    """The parts that a part points to, by id: the relation and the path."""
    folder, file = posixpath.split(part)
    related = {}
    for link in fromstring(deck.read(f"{folder}/_rels/{file}.rels")):
        target = posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
        related[link.attrib["Id"]] = (posixpath.basename(link.attrib["Type"]), target)
    return related


def _placeholder(shape: Element) -> str | None:
    placeholder = shape.find("{*}nvSpPr/{*}nvPr/{*}ph")
    return None if placeholder is None else placeholder.get("type")


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]
