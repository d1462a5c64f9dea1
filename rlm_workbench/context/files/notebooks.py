"""Jupyter notebooks: each cell and its textual output, without images."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from rlm_workbench.context.document import Document
from rlm_workbench.context.files.paged import join_units
from rlm_workbench.context.files.plain import COLOUR_CODE
from rlm_workbench.context.structure.headings import Heading, nest
from rlm_workbench.context.structure.markup import markdown_headings

_COLOURS_AND_IMAGES = re.compile(rf"{COLOUR_CODE.pattern}|data:image/[\w.+-]+;base64,[A-Za-z0-9+/=]+")


def read_notebook(name: str, source: str) -> Document:
    notebook = json.loads(source)
    cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
    texts = [_COLOURS_AND_IMAGES.sub("", "\n".join(_parts(cell))) + "\n\n" for cell in cells]
    text, units = join_units("cell", texts)
    headings = [
        Heading(start + heading.start, heading.rank, heading.title)
        for cell, (start, end) in zip(cells, pairwise([*units.starts, len(text)]), strict=True)
        if cell["cell_type"] == "markdown"
        for heading in markdown_headings(text[start:end])
    ]
    return Document(name, text, "notebook", units=units, sections=nest(headings, len(text)))


def _parts(cell: dict[str, Any]) -> Iterator[str]:
    yield "".join(cell.get("source", cell.get("input", ""))).rstrip()
    for output in cell.get("outputs", []):
        shown = output.get("data", {})
        text = "".join(shown.get("text/markdown") or shown.get("text/plain") or output.get("text", ""))
        if text := (text or "\n".join(output.get("traceback", []))).rstrip():
            yield f"[Output]\n{text}"
