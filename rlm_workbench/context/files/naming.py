"""The names that documents get from files, from an archive's members and from attachments."""

import re
from collections.abc import Sequence
from unicodedata import normalize

_CONTROL = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]+")
_DRIVE = re.compile(r"\A[A-Za-z]:(?=/)")
_BEFORE_SUFFIXES = re.compile(r"(?:.*/)?\.*[^./]*", re.DOTALL)


def inner_path(written: str) -> str:
    """A path from inside a file, as one that stays below that file: `..\\a` and `/a` both become `a`."""
    path = _DRIVE.sub("", _CONTROL.sub(" ", written).replace("\\", "/"))
    parts = [part.strip() for part in normalize("NFC", path).split("/")]
    return "/".join(part for part in parts if part not in ("", ".", "..")) or "unnamed"


def distinct(names: Sequence[str]) -> list[str]:
    """The names in order, where a second `a.txt` has become `a (2).txt`."""
    taken = set(names)
    if len(taken) == len(names):
        return list(names)
    latest: dict[str, int] = {}
    given = []
    for name in names:
        numbered = name
        if name in latest:
            stem = _BEFORE_SUFFIXES.findall(name)[0]
            while numbered in taken:
                latest[name] += 1
                numbered = f"{stem} ({latest[name]}){name[len(stem) :]}"
            taken.add(numbered)
        latest.setdefault(name, 1)
        given.append(numbered)
    return given
