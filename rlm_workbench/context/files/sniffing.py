"""The format that a file really has, which its name may not tell or may misstate."""

import io
import re
import zipfile
from pathlib import Path

lazy import olefile

from rlm_workbench.context.files.plain import is_binary
from rlm_workbench.context.structure import kind_of
from rlm_workbench.decoding import decode
from rlm_workbench.errors import Error

HEAD = 8_192
_BINARY_KINDS = ("pdf", "office", "book", "slides", "workbook", "image", "zip", "tar", "parquet")

_SIGNATURES = re.compile(
    rb"""(?P<pdf>%PDF-) | (?P<zip>PK\x03\x04|PK\x05\x06) | (?P<ole>\xd0\xcf\x11\xe0) | (?P<office>\{\\rtf)
    | (?P<image>\x89PNG\r\n | \xff\xd8\xff | II[*+]\x00 | MM\x00[*+] | GIF8[79]a.{0,9}[\x00-\x08] | RIFF....WEBP
        | BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00)
    | (?P<sqlite>SQLite\ format\ 3\x00) | (?P<parquet>PAR[1E][\x00-\x08\x15\x19])
    | (?P<tar>.{257}ustar(?:\x00|\ \ \x00))
    """,
    re.VERBOSE | re.DOTALL,
)
_OTHER_PICTURE = re.compile(rb"P[4-6]\s+(?:#.*\n\s*)*\d+\s+\d+\s[\d\s]*[^\t-~]|8BPS\0|\0{3}.ftyp(?:hei|avif)")
_ZIP_PARTS = {"word/": "office", "xl/": "workbook", "ppt/": "slides"}
_ZIP_TYPES = {b"epub": "book", b"opendocument.spreadsheet": "workbook", b"opendocument": "office"}
_OLE_STREAMS = {
    "__properties_version1.0": "outlook",
    "WordDocument": "office",
    "PowerPoint Document": "office",
    "Workbook": "workbook",
    "Book": "workbook",
}
_HTML = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*+<(?:!doctype html|html|head|body|meta|style|title|table|div|p|h\d"
    r"|font|center|span|b|br|link|script)[\s>/]",
    re.IGNORECASE | re.DOTALL,
)
_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?\s*(From .*\n)?((?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+)")
_HEADER_NAME = re.compile(rb"^[\w-]+(?=:)", re.MULTILINE)
_OF_ANY_MAIL = {b"from", b"to", b"subject", b"date", b"received", b"content-type", b"mime-version", b"return-path"}
_OF_A_SENT_MAIL = {b"message-id", b"received"}
_NO_SUFFIX = re.compile(r"[^.]*|.*\.\d*|\d{9,}\..*")  # the last is how a Maildir names its files
_BINARY = "a binary file, in no format that can be read; export it as UTF-8 text"


def is_plain_text(path: Path) -> bool:
    """Whether the file's text will be about as large as the file."""
    with path.open("rb") as file:
        head = file.read(HEAD)
    is_converted = kind_of(path.name) in (*_BINARY_KINDS, "mail", "mailbox", "mhtml") or _SIGNATURES.match(head)
    return not is_converted and not is_binary(head)


def check_head(name: str, head: bytes, encoding: str | None) -> None:
    """Refuse by its first bytes a file that no reader would take, so that a film need not be read."""
    if _SIGNATURES.match(head):
        return
    kind = kind_of(name)
    # A picture that is mostly white has too few control bytes to count as binary.
    if _OTHER_PICTURE.match(head) or (kind == "other_picture" and b"\0" in head):
        raise Error("a picture in a format that cannot be read; save it as PNG")
    if kind == "other_archive":
        raise Error("an archive of a kind that cannot be read; unpack it and load the folder")
    if name.endswith(("-wal", "-shm", "-journal")) and b"\0" in head:
        raise Error("a working file of SQLite, which is read only as a part of its database")
    if kind not in _BINARY_KINDS and is_binary(head, encoding):
        raise Error(_BINARY)


def format_of(name: str, data: bytes, encoding: str | None) -> str:
    """The format by the file's content. Where that tells nothing its name decides, and it may prove damaged."""
    head, kind = data[:HEAD], kind_of(name)
    check_head(name, head, encoding)
    if signature := _SIGNATURES.match(head):
        if signature.lastgroup == "zip":
            return _zip_format(name, data, kind)
        return _ole_format(data, kind) if signature.lastgroup == "ole" else str(signature.lastgroup)
    if kind in ("office", "workbook", "slides") and not is_binary(head, encoding):
        return _exported_format(name, head, kind, encoding)
    if kind in ("mail", "mailbox", "mhtml"):
        return _mail_format(head, kind) or "text"
    if kind == "text" and _NO_SUFFIX.fullmatch(name.rpartition("/")[2]):
        return _mail_format(head, kind) or "text"
    return "text" if kind == "other_picture" else kind


def _zip_format(name: str, data: bytes, kind: str) -> str:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {part.replace("\\", "/").lower() for part in archive.namelist()}
        if "[content_types].xml" in parts:
            for folder, found in _ZIP_PARTS.items():
                if any(part.startswith(folder) for part in parts):
                    return found
        if "mimetype" in archive.namelist():
            with archive.open("mimetype") as member:
                declared = member.read(100)
            for word, found in _ZIP_TYPES.items():
                if word in declared:
                    return found
    if kind in ("office", "book", "slides", "workbook"):
        return kind
    if kind in ("zip", "tar", "other_archive") or "." not in name.rpartition("/")[2]:
        return "zip"
    raise Error(_BINARY)  # a jar, a wheel or a model's weights is a zip too, and holds no documents


def _ole_format(data: bytes, kind: str) -> str:
    if "EncryptedPackage".encode("utf-16-le") in data and kind != "mail":
        raise Error("encrypted; save a copy without the password")
    try:
        with olefile.OleFileIO(io.BytesIO(data)) as storage:
            for stream, found in _OLE_STREAMS.items():
                if storage.exists(stream):
                    return found
    except OSError:
        if kind == "mail":
            raise
    if kind in _BINARY_KINDS:
        return kind
    raise Error(_BINARY)


def _exported_format(name: str, head: bytes, kind: str, encoding: str | None) -> str:
    """Programs export web pages and plain tables under the name of an Office file, since Office opens them."""
    text = decode(head, encoding)
    if _HTML.match(text):
        return "html"
    if _mail_format(head, "mhtml") and b"content-type:" in head.lower():
        return "mhtml"
    if text.lstrip().startswith("<"):
        raise Error("XML under the name of an Office file; open it and save it as xlsx or docx")
    lines = text.strip().splitlines()
    is_old = bool(re.search(r"\.(?:doc|rtf|xls)\b", name.rpartition("/")[2].lower()))
    separators = "\t;,|" if kind == "workbook" else "\t"
    has_rows = any(sum(separator in line for line in lines) >= max(2, len(lines) / 2) for separator in separators)
    if text.startswith(("PK", "version https://git-lfs")) or "\0" in text:
        return kind
    if has_rows or (is_old and kind == "workbook" and len(lines) > 1):
        return "table"
    return "text" if is_old and kind == "office" and "\n" in text else kind


def _mail_format(head: bytes, kind: str) -> str | None:
    """None for a text that only shares a mail's suffix, as the message definitions of ROS do."""
    headers = _HEADERS.match(head)
    if not headers:
        return None
    names = set(_HEADER_NAME.findall(headers[2].lower()))
    if not names & (_OF_A_SENT_MAIL if kind == "text" else _OF_ANY_MAIL) or (kind == "text" and len(names) < 3):
        return None
    if kind == "mhtml":
        return kind
    return "mailbox" if headers[1] and kind != "mail" else "mail"
