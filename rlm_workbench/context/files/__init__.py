"""Files, folders and globs, read into documents."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from rlm_workbench.context.document import Document
from rlm_workbench.context.files import limits
from rlm_workbench.context.files.formats import is_plain_text, read_document
from rlm_workbench.context.files.progress import with_progress
from rlm_workbench.context.files.secrets import has_secret_name
from rlm_workbench.context.files.walk import IGNORED, Found, check_count, find, matcher
from rlm_workbench.errors import Error

__all__ = ["Files", "Paths", "Patterns", "Skipped", "read_files"]

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Patterns = str | Iterable[str] | None

_SECRET = "its name says that it may hold secrets; to send it all the same, pass its text to rlm.Context"
_LONGEST_PATH = 4_096


class Skipped(NamedTuple):
    path: str
    reason: str


class Files(NamedTuple):
    documents: list[Document]
    skipped: list[Skipped]
    single: bool  # one file was named, rather than a folder, a glob or a list


def read_files(
    path_or_glob: Paths, include: Patterns = None, exclude: Patterns = None, encoding: str | None = None
) -> Files:
    """Documents named by their relative paths, in order. A file that cannot be read is listed, and the rest load."""
    sources = _sources(path_or_glob)
    wanted, unwanted = matcher(include), matcher(exclude)
    finds = [find(source, wanted, unwanted) for source in sources]
    root, paths, left_out, _ = finds[0] if len(finds) == 1 else _together(finds)
    single = isinstance(path_or_glob, str | os.PathLike) and finds[0].named
    _check_size(root, paths)

    documents: list[Document] = []
    skipped = [
        Skipped(_name(root, path), _SECRET if reason == IGNORED and has_secret_name(path.name) else reason)
        for path, reason in left_out.items()
    ]
    characters = 0
    for name, path in with_progress(sorted((_name(root, path), path) for path in paths), "Loading", "file"):
        try:
            if has_secret_name(path.name):
                raise Error(_SECRET)
            document = read_document(name, path)
        except Error as error:
            if single:
                raise Error(f"{sources[0]} was not loaded: {error}.") from error
            skipped.append(Skipped(name, str(error)))
            continue
        documents.append(document)
        if document.unread:
            skipped.append(Skipped(name, document.unread))
        if (characters := characters + len(document.text)) > limits.MAX_TEXT:
            raise _too_much(root)
    if not documents:
        raise Error(_nothing_readable(", ".join(sources[:3]), skipped, filtered=bool(wanted or unwanted)))
    return Files(documents, sorted(skipped), single)


def _sources(given: Paths) -> list[str]:
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    sources = [os.fspath(item) if isinstance(item, os.PathLike) else item for item in listed]
    if not sources or not all(isinstance(source, str) and source for source in sources):
        raise Error(f"There is no path in {given!r:.80}. Name a file, a folder or a glob, or give a list of them.")
    if any(len(source) > _LONGEST_PATH or "\n" in source or "\0" in source for source in sources):
        raise Error("That is text, not a path. Name a file, a folder or a glob, or pass the text to rlm.Context.")
    return sources


def _together(finds: list[Found]) -> Found:
    try:
        root = Path(os.path.commonpath([found.root for found in finds]))
    except ValueError as error:
        raise Error("Those paths are on different drives. Load each drive's paths apart.") from error
    paths = {path for found in finds for path in found.files}
    check_count(len(paths), root)
    left_out = {path: reason for found in finds for path, reason in found.left_out.items() if path not in paths}
    return Found(root, list(paths), left_out)


def _name(root: Path, path: Path) -> str:
    relative = str(path)[len(str(root)) :].lstrip(os.sep).replace(os.sep, "/")
    return relative.encode("utf-8", "replace").decode("utf-8")


def _check_size(root: Path, paths: list[Path]) -> None:
    """Refuse too much text before reading any. Only plain text counts here: a video is skipped, a PDF shrinks."""
    sizes = {path: os.path.getsize(path) for path in paths if os.access(path, os.R_OK)}  # noqa: PTH202
    if sum(sizes.values()) > limits.MAX_TEXT:
        total = 0
        for path in sorted(sizes, key=sizes.__getitem__, reverse=True):
            total += sizes[path] * is_plain_text(path)
            if total > limits.MAX_TEXT:
                raise _too_much(path if len(paths) == 1 else root)


def _too_much(where: Path) -> Error:
    return Error(f"{where} holds more than the limit of {limits.amount(limits.MAX_TEXT)} of text. {limits.NARROW}")


def _nothing_readable(source: str, skipped: list[Skipped], filtered: bool) -> str:
    remedy = "Check include= and exclude=." if filtered else "Name a folder that holds documents, or name the files."
    if not skipped:
        return f"{source} has no file that fits the patterns. {remedy}" if filtered else f"{source} is empty. {remedy}"
    examples = {reason: path for path, reason in sorted(skipped, reverse=True)}
    causes = [
        f"{examples[reason]}{f' and {count - 1:,} more' if count > 1 else ''}: {reason}"
        for reason, count in Counter(reason for _, reason in skipped).most_common(5)
    ]
    return f"Nothing in {source} could be read. Skipped {'. '.join(causes)}. {remedy}"
