"""Jupyter notebooks: each cell and its output, with a figure for each picture."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

from rlm_workbench.context.document import Document
from rlm_workbench.context.files.figures import FORMATS, Figures
from rlm_workbench.context.files.paged import join_units
from rlm_workbench.context.files.plain import COLOUR_CODE
from rlm_workbench.context.files.web.embedded import data_of
from rlm_workbench.context.files.web_pages import html_text
from rlm_workbench.context.structure.headings import Heading, nest
from rlm_workbench.context.structure.markup import markdown_headings

_COLOURS_AND_IMAGES = re.compile(rf"{COLOUR_CODE.pattern}|data:image/[\w.+-]+;base64,[A-Za-z0-9+/=]+")
_HELD_PICTURE = re.compile(
    r"!\[(?P<alt>[^\[\]\n]*)\]\(<?(?P<address>(?:attachment:|data:image/)(?:[^()<>\n\"]|\(\w*\))*+)[^()\n]*\)"
    r"""|<img\b[^<>]*\bsrc=["'](?P<src>(?:attachment:|data:image/)[^"'<>]*)[^<>]*>"""
)
_DRAWING = re.compile(r"image/|svg$|application/(?:pdf|vnd\.(?:plotly|vega|bokehjs_exec|holoviews_exec))")
_NO_MORE_THAN_HTML = ("", "<IPython.core.display.HTML object>")


def read_notebook(name: str, source: str) -> Document:
    notebook, figures = json.loads(source), Figures()
    cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
    texts = [_COLOURS_AND_IMAGES.sub("", "\n".join(_parts(cell, figures))) + "\n\n" for cell in cells]
    text, units = join_units("cell", figures.fill(texts))
    headings = [
        Heading(start + heading.start, heading.rank, heading.title)
        for cell, (start, end) in zip(cells, pairwise([*units.starts, len(text)]), strict=True)
        if cell["cell_type"] == "markdown"
        for heading in markdown_headings(text[start:end])
    ]
    sections = nest(headings, len(text))
    return Document(name, text, "notebook", units=units, sections=sections, has_marks=True, figures=figures.found)


def _parts(cell: dict[str, Any], figures: Figures) -> Iterator[str]:
    def figure(found: re.Match[str]) -> str:
        address, alt = (found["address"] or found["src"]).strip(), found["alt"] or ""
        if address.startswith("data:"):
            return figures.add_file(data_of(address), alt)
        attached, file = cell.get("attachments") or {}, address.removeprefix("attachment:")
        return figures.add_file(_picture(attached.get(file) or attached.get(unquote(file), {})), alt)

    source = "".join(cell.get("source", cell.get("input", ""))).rstrip()
    yield _HELD_PICTURE.sub(figure, source) if cell["cell_type"] == "markdown" else source
    for output in cell.get("outputs", []):
        if text := _output(output, figures).rstrip():
            yield f"[Output]\n{text}"


def _output(output: dict[str, Any], figures: Figures) -> str:
    shown = output.get("data", output)  # the old format has no `data`, and says "png" for "image/png"
    text = "".join(shown.get("text/markdown") or shown.get("text/plain") or output.get("text", ""))
    picture = _picture(shown)
    if picture is not None or any(map(_DRAWING.match, shown)):
        return f"{figures.add_file(picture)}\n{text}".lstrip("\n")
    if text in _NO_MORE_THAN_HTML and "text/html" in shown:
        return html_text("".join(shown["text/html"]), figures) or text
    return text or "\n".join(output.get("traceback", []))


def _picture(shown: dict[str, Any]) -> bytes | None:
    for kind, content in shown.items():
        if kind.removeprefix("image/").upper() in FORMATS:
            return data_of(f"data:;base64,{''.join(content)}")
    return None
