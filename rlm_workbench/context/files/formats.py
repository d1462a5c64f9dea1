"""One file turned into a document, by the reader for its format."""

from collections.abc import Callable
from pathlib import Path

from rlm_workbench.context.document import Document
from rlm_workbench.context.files import limits
from rlm_workbench.context.files.articles import read_office
from rlm_workbench.context.files.notebooks import read_notebook
from rlm_workbench.context.files.pdf import read_pdf
from rlm_workbench.context.files.plain import is_binary, read_plain, text_of
from rlm_workbench.context.files.secrets import holds_private_key
from rlm_workbench.context.files.slides import read_slides
from rlm_workbench.context.files.subtitles import read_subtitles
from rlm_workbench.context.files.web_pages import read_html
from rlm_workbench.context.files.workbooks import read_workbook
from rlm_workbench.context.structure import kind_of
from rlm_workbench.errors import Error

_HEAD = 8_192
_GZIP, _PDF, _OLE = b"\x1f\x8b", b"%PDF-", b"\xd0\xcf\x11\xe0"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz", ".bz2", ".xz", ".7z", ".rar", ".zst")

_FROM_BYTES: dict[str, Callable[[str, bytes], Document]] = {
    "pdf": read_pdf,
    "office": read_office,
    "book": read_office,
    "slides": read_slides,
    "workbook": read_workbook,
}
_FROM_TEXT: dict[str, Callable[[str, str], Document]] = {
    "html": read_html,
    "notebook": read_notebook,
    "subtitles": read_subtitles,
}


def read_document(name: str, path: Path) -> Document:
    """The file's document. An `Error` holds the reason to skip it."""
    kind = kind_of(name)
    try:
        document = _convert(name, kind, _read_bytes(path, kind))
    except Error:
        raise
    except Exception as error:  # each library has its own exceptions for a damaged file
        if isinstance(error, OSError) and error.strerror:
            raise Error(f"cannot be read: {error.strerror}") from error
        raise Error(f"damaged, or not what its name says ({str(error)[:200]}); save it again") from error
    if not document.text or document.text.isspace():
        raise Error("empty: it holds no text")
    if holds_private_key(document.text):
        raise Error("it holds a private key; take the key out to load the rest")
    return document


def is_plain_text(path: Path) -> bool:
    with path.open("rb") as file:
        return kind_of(path.name) not in _FROM_BYTES and not is_binary(file.read(_HEAD))


def _read_bytes(path: Path, kind: str) -> bytes:
    name = path.name.lower()
    if name.endswith(_ARCHIVES):
        raise Error("an archive; unpack it and load the folder")
    if name.startswith(("~$", ".~lock.", "._")):
        raise Error("a lock or metadata file that a program left")
    size = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(_HEAD)
        if size > limits.MAX_TEXT:
            raise Error(f"it is {limits.amount(size)}, past the limit of {limits.amount(limits.MAX_TEXT)}; split it")
        if head.startswith(_GZIP):
            return limits.gunzip(head + file.read())
        _check_readable(head, kind)
        file.seek(0)
        return file.read()


def _convert(name: str, kind: str, data: bytes) -> Document:
    _check_readable(data[:_HEAD], kind)
    if data.startswith(_PDF):
        kind = "pdf"
    if kind in _FROM_BYTES and data:
        if data.startswith(_OLE) and _ENCRYPTED in data:
            raise Error("encrypted; save a copy without the password")
        limits.check_zip(data)
        return _FROM_BYTES[kind](name, data)
    text = text_of(data)
    return _FROM_TEXT[kind](name, text) if text and kind in _FROM_TEXT else read_plain(name, text, kind)


def _check_readable(head: bytes, kind: str) -> None:
    if kind not in _FROM_BYTES and not head.startswith(_PDF) and is_binary(head):
        raise Error("a binary file, in no format that can be read; export it as UTF-8 text")
