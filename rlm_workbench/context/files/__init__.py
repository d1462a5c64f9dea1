"""Files, folders and globs, read into documents."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from rlm_workbench.context.document import Document
from rlm_workbench.context.structure import kind_of

__all__ = ["Files", "Paths", "Patterns", "Skipped", "read_files"]

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
Patterns = str | Iterable[str] | None


class Skipped(NamedTuple):
    path: str
    reason: str


class Files(NamedTuple):
    documents: list[Document]
    skipped: list[Skipped]
    single: bool


def read_files(path_or_glob: Paths, include: Patterns = None, exclude: Patterns = None) -> Files:
    root = Path(str(path_or_glob))
    paths = {root.name: root} if root.is_file() else {p.relative_to(root).as_posix(): p for p in root.rglob("*.*")}
    documents = [Document(name, paths[name].read_text("utf-8", "replace"), kind_of(name)) for name in sorted(paths)]
    return Files(documents, [], root.is_file())
