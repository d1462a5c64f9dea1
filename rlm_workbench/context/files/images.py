"""Picture files: a figure, or for a TIFF a figure on each page, with any text that OCR can read."""

import functools
import io
from collections.abc import Callable

lazy from PIL import Image

from rlm_workbench.context.document import Document
from rlm_workbench.context.files.figures import FORMATS, ICON_SIDE, Figures, open_picture
from rlm_workbench.context.files.paged import join_units
from rlm_workbench.context.files.stash import stash
from rlm_workbench.errors import Error


def read_image(name: str, data: bytes) -> Document:
    try:
        opened = Image.open(io.BytesIO(data), formats=FORMATS)
    except Image.DecompressionBombError:
        raise Error("a picture of too many pixels; save a smaller one") from None
    if max(opened.size) <= ICON_SIDE:
        raise Error("an icon, too small to show any text")
    frames = getattr(opened, "n_frames", 1) if opened.format == "TIFF" else 1  # in the others they are an animation
    figures, read = Figures(tries_drawings=True), stash(data)
    pages = [figures.add(functools.partial(_frame, read, frame), may_be_text=True) for frame in range(frames)]
    text, units = join_units("p", figures.fill(pages))
    return Document(name, text, "image", units=units, has_marks=True, figures=figures.found)


def _frame(read: Callable[[], bytes], frame: int) -> Image.Image:
    return open_picture(read(), frame)
