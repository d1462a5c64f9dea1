"""The files that a path, a glob or a list of them stands for, and those that are left out."""

import contextlib
import difflib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from rlm_workbench.context.files import limits
from rlm_workbench.context.files.secrets import SECRET_FOLDERS
from rlm_workbench.context.structure import kind_of
from rlm_workbench.errors import Error

IGNORED = "ignored by .gitignore or .ignore"

_FOLDERS_LEFT_OUT = {
    **dict.fromkeys((".git", ".hg", ".svn"), "version control's own files"),
    **dict.fromkeys(("node_modules", "bower_components", ".venv", ".tox", ".nox"), "installed dependencies"),
    **dict.fromkeys(("__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis"), "a cache"),
    **dict.fromkeys((".ipynb_checkpoints", "__MACOSX"), "copies made by a tool"),
    **dict.fromkeys(SECRET_FOLDERS, "may hold secrets"),
    ".rlm": "the workbench's journals and cache",
}
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
_WILDCARD = re.compile(r"[*?\[{]")
_ALTERNATIVES = re.compile(r"\{([^{}]*,[^{}]*)\}")

Matcher = Callable[[str], bool]


class Found(NamedTuple):
    """Absolute paths under `root`: the files to read, and what was left out, with the reason."""

    root: Path
    files: list[Path]
    left_out: dict[Path, str]
    named: bool = False  # the source was the path of this one file


class Choice(NamedTuple):
    """The patterns as they apply inside the file at `path`, which counts as a folder."""

    include: Matcher | None
    exclude: Matcher | None
    found: Found
    path: Path

    def takes(self, inner: str) -> bool:
        outer = relative_name(self.found.root, self.path)
        names = [f"{outer}/{inner}"]
        if self.found.named:  # patterns start from inside it then, as they do in a folder that is named
            names.append(inner)
        if self.exclude and any(map(self.exclude, names)):
            return False
        return not self.include or _is_archive(inner) or any(map(self.include, [outer, *names]))


def find(source: str, include: Matcher | None, exclude: Matcher | None) -> Found:
    """What one path or glob stands for. A file that is named outright is always taken."""
    path = Path(os.path.abspath(os.path.expanduser(source)))  # noqa: PTH100, PTH111 - keeps a link's own name
    path = _as_stored(path)
    if os.path.isfile(path):  # noqa: PTH113 - unlike Path.is_file, false for a name too long to be one
        return Found(path.parent, [path], {}, named=True)
    if os.path.isdir(path):  # noqa: PTH112
        return _walk_leniently(path, [_or_archive(include)], exclude, None, ("all", "own"))
    if os.path.lexists(path):
        raise Error(f"{source} is a broken link, a device or a pipe. Name an ordinary file or a folder.")
    root = next(parent for parent in path.parents if os.path.isdir(parent))  # noqa: PTH112
    glob = path.relative_to(root)
    if not _WILDCARD.search(str(glob)):
        raise Error(_missing(source, root, glob))
    depth = None if "**" in str(glob) else len(glob.parts)
    found = _walk_leniently(
        root, [_or_archive(include), matcher("/" + glob.as_posix())], exclude, depth, ("all", "own", "none")
    )
    if not found.files and all(path.is_dir() for path in found.left_out):
        raise Error(f"No file matches {source} in {root}. Check the pattern: ** also looks in subfolders.")
    return found


def matcher(patterns: str | Iterable[str] | None) -> Matcher | None:
    """A test of relative paths against patterns as in .gitignore, with {a,b} alternatives, in any letter case."""
    if not patterns:
        return None
    from pathspec import GitIgnoreSpec

    listed = patterns if isinstance(patterns, Iterable) and not isinstance(patterns, str) else [patterns]
    try:
        lines = [line for pattern in listed for line in _alternatives(_folded(os.fspath(pattern)))]
        spec = GitIgnoreSpec.from_lines(line.removeprefix(".") if line.startswith("./") else line for line in lines)
    except (TypeError, ValueError, re.error) as error:
        raise Error(f'{patterns!r} is not a pattern. Write "*.py", "tests/" or a list of such.') from error
    return lambda name: spec.match_file(_folded(name))


def relative_name(root: Path, path: Path) -> str:
    """The path below the root, with its accents composed, since macOS stores them apart from their letters."""
    relative = str(path)[len(str(root)) :].lstrip(os.sep).replace(os.sep, "/")
    return normalize("NFC", relative.encode("utf-8", "replace").decode("utf-8"))


def left_out_folders(paths: list[str]) -> dict[str, tuple[str, str]]:
    """For each of an archive's paths that is in a folder which a walk would leave out, that folder and the reason."""
    split = [path.split("/") for path in paths]
    environments = {
        "/".join(parts[: parts.index(mark)]) for parts in split for mark in _ENVIRONMENT_MARKS if mark in parts
    }
    left_out = {}
    for path, parts in zip(paths, split, strict=True):
        folder = ""
        for part in parts[:-1]:
            folder = f"{folder}/{part}" if folder else part
            if reason := "installed dependencies" if folder in environments else _FOLDERS_LEFT_OUT.get(part):
                left_out[path] = folder, reason
                break
    return left_out


def _folded(name: str) -> str:
    return normalize("NFC", name).lower()


def _is_archive(name: str) -> bool:
    return kind_of(name) in ("zip", "tar")


def _or_archive(include: Matcher | None) -> Matcher | None:
    """An archive is opened whatever is to be included, as a folder is."""
    return None if include is None else lambda name: include(name) or _is_archive(name)


def _as_stored(path: Path) -> Path:
    """The path with each accent stored as it is on disk, which may not be as it was typed."""
    if str(path).isascii() or os.path.lexists(path) or path == path.parent:
        return path
    parent = _as_stored(path.parent)
    if not os.path.lexists(parent / path.name):
        with contextlib.suppress(OSError):
            for stored in sorted(parent.iterdir()):
                if normalize("NFC", stored.name) == normalize("NFC", path.name):
                    return stored
    return parent / path.name


def _alternatives(pattern: str) -> Iterator[str]:
    if match := _ALTERNATIVES.search(pattern):
        for choice in match[1].split(","):
            yield from _alternatives(pattern[: match.start()] + choice + pattern[match.end() :])
    else:
        yield pattern


def _walk_leniently(
    root: Path, includes: list[Matcher | None], exclude: Matcher | None, depth: int | None, attempts: tuple[str, ...]
) -> Found:
    """Ignore files hide parts of what was asked for, never all of it: `logs/` loads although `*.log` is ignored."""
    for ignore_files in attempts:
        found = _walk(root, [include for include in includes if include], exclude, depth, ignore_files)
        if found.files or IGNORED not in found.left_out.values():
            break
    return found


def _walk(root: Path, includes: list[Matcher], exclude: Matcher | None, depth: int | None, ignore_files: str) -> Found:
    import rignore

    found = Found(root, [], {})
    prefix = len(os.path.join(root, ""))  # noqa: PTH118 - the root with one separator after it

    def wanted(path: Path, is_folder: bool) -> bool:
        name = str(path)[prefix:].replace(os.sep, "/")
        if is_folder:
            return not (exclude and exclude(name + "/")) and (depth is None or name.count("/") + 1 < depth)
        return not (exclude and exclude(name)) and all(include(name) for include in includes)

    def pruned(path: Path) -> bool:
        return path.is_dir() and bool(_folder_reason(path) or not wanted(path, True))

    honoured = ignore_files != "none"
    walker = rignore.walk(
        root,
        ignore_hidden=False,
        read_ignore_files=honoured,
        read_git_ignore=honoured,
        read_parents_ignores=ignore_files == "all",
        read_git_exclude=ignore_files == "all",
        read_global_git_ignore=ignore_files == "all",
        require_git=ignore_files == "all" and any((folder / ".git").exists() for folder in (root, *root.parents)),
        should_exclude_entry=pruned,
    )
    # The walker says what is not ignored. Listing each folder that it enters shows the rest, and why.
    unreached: dict[str, os.DirEntry[str]] = {}
    for path in _despite_errors(walker):
        entry = unreached.pop(str(path), None)
        if path == root or (entry and entry.is_dir(follow_symlinks=False)):
            try:
                with os.scandir(path) as entries:
                    unreached.update((child.path, child) for child in entries)
            except OSError as error:
                if path == root:
                    raise Error(
                        f"The folder {root} cannot be read: {error.strerror}. Check who may read it."
                    ) from error
                found.left_out[path] = f"cannot be read: {error.strerror}"
        elif entry and wanted(path, entry.is_symlink() and path.is_dir()):
            if reason := _entry_reason(root, entry):
                found.left_out[path] = reason
            else:
                found.files.append(path)
                limits.check_count(len(found.files), root)
    for entry in unreached.values():
        if wanted(path := Path(entry.path), path.is_dir()):
            found.left_out[path] = _entry_reason(root, entry) or IGNORED
    return found


def _despite_errors(walker: Iterable[Path | None]) -> Iterator[Path]:
    while True:
        try:
            yield from filter(None, walker)
            return
        except OSError, ValueError:  # an unreadable folder or an undecodable name: both are reported from the listing
            continue


def _entry_reason(root: Path, entry: os.DirEntry[str]) -> str:
    if entry.is_symlink():
        target, inside = Path(os.path.realpath(entry.path)), root.resolve()
        if not target.is_relative_to(inside):
            return "a link that leads outside the folder"
        return f"a link to {target.relative_to(inside).as_posix()}"
    if not entry.name.isascii() and re.search("[\ud800-\udfff]", entry.name):
        return "its name is not valid Unicode; rename it"
    if entry.is_dir():
        return _folder_reason(Path(entry.path))
    if entry.name == ".git":
        return _FOLDERS_LEFT_OUT[".git"]
    return "" if entry.is_file() else "a device, a pipe or a socket"


def _folder_reason(folder: Path) -> str:
    if any(os.path.lexists(folder / mark) for mark in _ENVIRONMENT_MARKS):
        return "installed dependencies"
    return _FOLDERS_LEFT_OUT.get(folder.name, "")


def _missing(source: str, nearest: Path, rest: Path) -> str:
    if "://" in source:
        return f"{source} is an address, and nothing is fetched. Download it, then load the file."
    if not os.access(nearest, os.R_OK | os.X_OK):
        return f"{source} cannot be reached, as the folder {nearest} cannot be read. Check who may read it."
    if len(rest.parts) > 1 and (nearest / rest.parts[0]).is_file():
        return f"{source} is inside a file. Load {nearest / rest.parts[0]}, with include={'/'.join(rest.parts[1:])!r}."
    close = difflib.get_close_matches(rest.parts[0], [child.name for child in nearest.iterdir()], n=1)
    remedy = f"Did you mean {nearest.joinpath(close[0], *rest.parts[1:])}?" if close else "Check the path."
    return f"There is no file or folder {source}: {nearest} holds no {rest.parts[0]}. {remedy}"
