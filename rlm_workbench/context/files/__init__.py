"""Files, folders and globs, read into documents."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from unicodedata import is_normalized

from rlm_workbench.context.document import Document
from rlm_workbench.context.files import limits
from rlm_workbench.context.files.loading import Loader, Skipped
from rlm_workbench.context.files.naming import distinct
from rlm_workbench.context.files.progress import with_progress
from rlm_workbench.context.files.secrets import SECRET_NAME, has_secret_name
from rlm_workbench.context.files.sniffing import is_plain_text
from rlm_workbench.context.files.walk import IGNORED, Choice, Found, find, matcher, relative_name
from rlm_workbench.errors import Error

__all__ = ["Files", "Paths", "Patterns", "Skipped", "read_files"]

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Patterns = str | Iterable[str] | None

_LONGEST_PATH = 4_096


class Files(NamedTuple):
    documents: list[Document]
    skipped: list[Skipped]
    single: bool  # one file was named, rather than a folder, a glob or a list, and it gave one document


def read_files(
    path_or_glob: Paths, include: Patterns = None, exclude: Patterns = None, encoding: str | None = None
) -> Files:
    """Documents named by their relative paths, in order. A file that cannot be read is listed, and the rest load."""
    sources = _sources(path_or_glob)
    _check_encoding(encoding)
    wanted, unwanted = matcher(include), matcher(exclude)
    finds = [find(source, wanted, unwanted) for source in sources]
    root, paths, left_out, _ = finds[0] if len(finds) == 1 else _together(finds)
    is_one_file = isinstance(path_or_glob, str | os.PathLike) and finds[0].named
    _check_size(root, paths)

    loader = Loader(root, len(paths), encoding)
    found_by = {path: found for found in finds for path in found.files}
    for name, path in with_progress(_named(root, paths), "Loading", "file"):
        loader.add_file(name, path, Choice(wanted, unwanted, found_by[path], path))
    documents, skipped = loader.documents, set(loader.skipped)
    for path, reason in left_out.items():
        is_secret = reason == IGNORED and has_secret_name(path.name)
        skipped.add(Skipped(relative_name(root, path), SECRET_NAME if is_secret else reason))

    if not documents:
        if is_one_file and (reason := dict(skipped).get(relative_name(root, paths[0]), "")):
            raise Error(f"{sources[0]} was not loaded: {reason}.")
        raise Error(_nothing_readable(", ".join(sources[:3]), sorted(skipped), filtered=bool(wanted or unwanted)))
    for document, name in zip(documents, distinct([document.name for document in documents]), strict=True):
        document.name = name
    return Files(documents, sorted(skipped), is_one_file and len(documents) == 1)


def _sources(given: Paths) -> list[str]:
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    sources = [os.fspath(item) if isinstance(item, os.PathLike) else item for item in listed]
    if not sources or not all(isinstance(source, str) and source for source in sources):
        raise Error(f"There is no path in {given!r:.80}. Name a file, a folder or a glob, or give a list of them.")
    if any(len(source) > _LONGEST_PATH or "\n" in source or "\0" in source for source in sources):
        raise Error("That is text, not a path. Name a file, a folder or a glob, or pass the text to rlm.Context.")
    return sources


def _check_encoding(encoding: str | None) -> None:
    try:
        b"a".decode("utf-8" if encoding is None else encoding, "replace")
    except LookupError, TypeError, ValueError:
        raise Error(f'There is no encoding {encoding!r:.60}. Name one such as "utf-8" or "cp1252".') from None


def _together(finds: list[Found]) -> Found:
    try:
        root = Path(os.path.commonpath([found.root for found in finds]))
    except ValueError as error:
        raise Error("Those paths are on different drives. Load each drive's paths apart.") from error
    paths = {path for found in finds for path in found.files}
    limits.check_count(len(paths), root)
    left_out = {path: reason for found in finds for path, reason in found.left_out.items() if path not in paths}
    return Found(root, list(paths), left_out)


def _named(root: Path, paths: list[Path]) -> list[tuple[str, Path]]:
    """The files in order of name. Of two whose names differ only in how an accent is stored, one gets a number."""
    ordered = sorted((relative_name(root, path), not is_normalized("NFC", str(path)), path) for path in paths)
    return list(zip(distinct([name for name, _, _ in ordered]), (path for _, _, path in ordered), strict=True))


def _check_size(root: Path, paths: list[Path]) -> None:
    """Refuse too much text before reading any. Only plain text counts here: a video is skipped, a PDF shrinks."""
    sizes = {path: os.path.getsize(path) for path in paths if os.access(path, os.R_OK)}  # noqa: PTH202
    if sum(sizes.values()) > limits.MAX_TEXT:
        total = 0
        for path in sorted(sizes, key=sizes.__getitem__, reverse=True):
            total += sizes[path] * is_plain_text(path)
            limits.check_text(total, path if len(paths) == 1 else root)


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
