"""Files for tests, written with the libraries that real ones are written with. Their contents are fiction."""

import io
from pathlib import Path

from rlm_workbench.context.files import read_files


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def load(name, content=None):
    if content is not None:
        write({name: content})
    return read_files(name).documents[0]


def text_at(document, locator):
    start, end = document.resolve(locator)
    return document.text[start:end]


def ref_of(document, words):
    start = document.text.index(words)
    return document.locate(start, start + len(words))


def pdf(pages, bookmarks=(), password=None):
    """A page is text, or a picture of text. A bookmark is (page index, level, title)."""
    from reportlab.lib.utils import ImageReader
    from reportlab.pdfgen.canvas import Canvas

    out = io.BytesIO()
    canvas = Canvas(out, pagesize=(600, 800), encrypt=password)
    for index, page in enumerate(pages):
        if isinstance(page, str):
            for number, line in enumerate(page.splitlines()):
                canvas.drawString(40, 760 - 14 * number, line)
        else:
            canvas.drawImage(ImageReader(page), 0, 0, 600, 800)
        for _, level, title in (mark for mark in bookmarks if mark[0] == index):
            canvas.bookmarkPage(title)
            canvas.addOutlineEntry(title, title, level)
        canvas.showPage()
    canvas.save()
    return out.getvalue()


def picture_of(words):
    from PIL import Image, ImageDraw

    picture = Image.new("L", (1200, 1600), "white")
    ImageDraw.Draw(picture).text((100, 200), words, font_size=40)
    return picture
