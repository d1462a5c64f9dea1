"""Reading files one by one, and the archives and mails among them as if they were folders."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple
lazy from email.message import Message

from rlm_workbench.context.document import Document
from rlm_workbench.context.files import archives, limits
from rlm_workbench.context.files.formats import read_document
from rlm_workbench.context.files.naming import distinct
from rlm_workbench.context.files.secrets import SECRET_NAME, has_secret_name, holds_private_key
from rlm_workbench.context.files.sniffing import HEAD, check_head, format_of
from rlm_workbench.context.files.walk import Choice, left_out_folders
from rlm_workbench.errors import Error
lazy from rlm_workbench.context.files import databases, mail, mime, outlook

_EMPTY = "empty: it holds no text"

type Beside = Callable[[str], bytes | None]  # the file whose name is this one's with an ending added, if there is one


class Skipped(NamedTuple):
    path: str
    reason: str


class _Outer(NamedTuple):
    """What everything inside one file on disk shares."""

    name: str
    choice: Choice
    allowance: limits.Allowance


class Loader:
    """Gathers a load's documents, and the reason for each file that gave none."""

    def __init__(self, root: Path, files: int, encoding: str | None) -> None:
        self.documents: list[Document] = []
        self.skipped: list[Skipped] = []
        self._root, self._files, self._encoding = root, files, encoding
        self._characters = 0

    def add_file(self, name: str, path: Path, choice: Choice) -> None:
        documents, skipped, characters = len(self.documents), len(self.skipped), self._characters
        try:
            with self._skipping(name):
                _check_name(path.name)
                data = self._read_file(name, path)
                beside = partial(_read_beside, path)
                log = beside("-wal") if data.startswith(b"SQLite") else None  # it may hold far more than its database
                outer = _Outer(name, choice, limits.Allowance(len(data) + len(log or b"")))
                self._add(name, data, outer, 0, self._encoding, beside)
        except limits.UnpacksTooFar as error:
            self.documents[documents:], self.skipped[skipped:] = [], [Skipped(name, str(error))]
            self._characters = characters

    def _read_file(self, name: str, path: Path) -> bytes:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            _check_size(size, "it")
            if size > 1 << 20 and not archives.is_compressed(head := file.read(HEAD)):
                check_head(name, head, self._encoding)
            file.seek(0)
            return file.read()

    def _add(self, name: str, data: bytes, outer: _Outer, depth: int, encoding: str | None, beside: Beside) -> None:
        data = archives.decompressed(data, outer.allowance)
        if not data:
            raise Error(_EMPTY)
        kind = format_of(name, data, encoding)
        if kind in ("zip", "tar"):
            members = archives.zip_members if kind == "zip" else archives.tar_members
            self._add_archive(name, members(data, outer.allowance), outer, depth + 1)
        elif kind == "sqlite":
            self._add_tables(name, data, outer, beside)
        elif kind == "mailbox":
            self._add_mail(mail.read_mailbox(name, data, encoding), outer, depth + 1)
        elif kind in ("mail", "outlook"):
            message = mime.parse(data) if kind == "mail" else outlook.outlook_message(data, outer.allowance)
            self._add_mail(mail.read_mail(name, message, encoding), outer, depth + 1)
        else:
            self._keep(read_document(name, data, kind, encoding, outer.allowance))

    def _add_archive(self, name: str, members: list[archives.Member], outer: _Outer, depth: int) -> None:
        if not members:
            raise Error(_EMPTY)
        paths = [member.path for member in members]
        readers, folders = dict(members), left_out_folders(paths)
        for member, path in zip(members, distinct(paths), strict=True):
            inner = f"{name}/{path}"
            if not outer.choice.takes(_below(outer, f"{name}/{member.path}")):
                continue
            if member.path in folders:
                folder, reason = folders[member.path]
                self.skipped.append(Skipped(f"{name}/{folder}", reason))
                continue
            with self._skipping(inner):
                self._admit(member.path, depth)
                beside = partial(_member_beside, readers, member.path)
                self._add(inner, member.read(), outer, depth, self._encoding, beside)

    def _add_mail(self, read: mail.Mail, outer: _Outer, depth: int) -> None:
        with self._skipping(read.document.name):
            self._keep(read.document)
        for attachment in read.attachments:
            name, content = f"{read.document.name}/{attachment.path}", attachment.content
            if not outer.choice.takes(_below(outer, name)):
                continue
            with self._skipping(name):
                self._admit(attachment.path, depth)
                if isinstance(content, Message):
                    self._add_mail(mail.read_mail(name, content, self._encoding), outer, depth + 1)
                else:
                    self._add(name, content, outer, depth, attachment.encoding or self._encoding, lambda ending: None)

    def _add_tables(self, name: str, data: bytes, outer: _Outer, beside: Beside) -> None:
        def is_wanted(table: str) -> bool:
            return outer.choice.takes(_below(outer, table))

        for table in databases.read_sqlite(name, data, beside("-wal"), beside("-journal"), is_wanted, outer.allowance):
            with self._skipping(table.name):
                self._admit(table.name, 0)
                self._keep(table)

    def _admit(self, path: str, depth: int) -> None:
        """Count a file that is inside another, and refuse it as one on disk would be refused."""
        self._files += 1
        limits.check_count(self._files, self._root)
        if depth > limits.MAX_NESTING:
            raise Error(f"it is inside more than {limits.MAX_NESTING} archives or mails; unpack them")
        _check_name(path.rpartition("/")[2])

    def _keep(self, document: Document) -> None:
        if not document.text or document.text.isspace():
            raise Error(document.unread or _EMPTY)
        if holds_private_key(document.text):
            raise Error("it holds a private key; take the key out to load the rest")
        self._characters += len(document.text)
        limits.check_text(self._characters, self._root)
        self.documents.append(document)
        if document.unread:
            self.skipped.append(Skipped(document.name, document.unread))

    @contextmanager
    def _skipping(self, name: str) -> Iterator[None]:
        """List the file with the reason if it cannot be read, so that the rest load."""
        try:
            yield
        except limits.LoadTooLarge, limits.UnpacksTooFar:
            raise
        except Error as error:
            self.skipped.append(Skipped(name, str(error)))
        except Exception as error:  # each library has its own exceptions for a damaged file
            if isinstance(error, OSError) and error.strerror:
                reason = f"cannot be read: {error.strerror}"
            else:
                reason = f"damaged, or not what its name says ({str(error)[:200]}); save it again"
            self.skipped.append(Skipped(name, reason))


def _check_name(name: str) -> None:
    if has_secret_name(name):
        raise Error(SECRET_NAME)
    if name.startswith(("~$", ".~lock.", "._")):
        raise Error("a lock or metadata file that a program left")


def _check_size(size: int, subject: str) -> None:
    if size > limits.MAX_TEXT:
        raise Error(f"{subject} is {limits.amount(size)}, past the limit of {limits.amount(limits.MAX_TEXT)}; split it")


def _below(outer: _Outer, name: str) -> str:
    return name[len(outer.name) + 1 :]


def _read_beside(path: Path, ending: str) -> bytes | None:
    other = Path(f"{path.resolve()}{ending}")
    if other.is_symlink() or not other.is_file():
        return None
    _check_size(other.stat().st_size, f"its {ending} file")
    return other.read_bytes()


def _member_beside(readers: dict[str, Callable[[], bytes]], path: str, ending: str) -> bytes | None:
    return readers[path + ending]() if path + ending in readers else None
