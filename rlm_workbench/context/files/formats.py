"""One file's bytes turned into a document, by the reader for its format."""

from collections.abc import Callable

from rlm_workbench.context.document import Document
from rlm_workbench.context.files import limits
from rlm_workbench.context.files.articles import read_office
from rlm_workbench.context.files.books import read_book
from rlm_workbench.context.files.images import read_image
from rlm_workbench.context.files.notebooks import read_notebook
from rlm_workbench.context.files.pdf import read_pdf
from rlm_workbench.context.files.plain import read_plain, text_with_note
from rlm_workbench.context.files.slides import read_slides
from rlm_workbench.context.files.subtitles import read_subtitles
from rlm_workbench.context.files.web_pages import read_html
from rlm_workbench.context.files.workbooks import read_workbook
lazy from rlm_workbench.context.files.databases import read_parquet
lazy from rlm_workbench.context.files.mail import read_saved_page

_FROM_BYTES: dict[str, Callable[[str, bytes], Document]] = {
    "pdf": read_pdf,
    "office": read_office,
    "book": read_book,
    "slides": read_slides,
    "workbook": read_workbook,
    "image": read_image,
}
_FROM_TEXT: dict[str, Callable[[str, str], Document]] = {
    "html": read_html,
    "notebook": read_notebook,
    "subtitles": read_subtitles,
}


def read_document(name: str, data: bytes, kind: str, encoding: str | None, allowance: limits.Allowance) -> Document:
    """The document of a file that holds just one. `kind` is its format, whatever its name says."""
    if kind in _FROM_BYTES:
        limits.check_zip(data, allowance)
        return _FROM_BYTES[kind](name, data)
    if kind == "parquet":
        return read_parquet(name, data, allowance)
    if kind == "mhtml":
        return read_saved_page(name, data, encoding)
    if kind == "html" and not encoding:
        return read_html(name, data)  # as bytes, so that the encoding which it declares counts
    text, unread = text_with_note(data, encoding)
    document = _FROM_TEXT[kind](name, text) if text and kind in _FROM_TEXT else read_plain(name, text, kind)
    document.unread = "; ".join(filter(None, [document.unread, unread]))
    return document
