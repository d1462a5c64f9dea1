"""Documents' names as people and models write them: in full, shortened, or as a glob."""

import difflib
import fnmatch
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable

from rlm_workbench.context.lazy import kept
from rlm_workbench.errors import Error

LONG_NAME = 56


class Names:
    """The names of a context's documents, made distinct. Methods take and give positions in `all`."""

    def __init__(self, names: Iterable[str]) -> None:
        self.exact: dict[str, int] = {}
        for name in names:
            distinct, count = name, 1
            while distinct in self.exact:
                count += 1
                distinct = f"{name} ({count})"
            self.exact[distinct] = len(self.exact)
        self.all = list(self.exact)

    def matching(self, written: str) -> list[int]:
        """The documents that a name could mean, by the closest reading that fits any."""
        if written in self.exact:
            return [self.exact[written]]
        name = written.strip(" \"'`").replace("\\", "/").removeprefix("./")
        if name in self.exact:
            return [self.exact[name]]
        name = _comparable(name)
        start = name.removesuffix("…").removesuffix("...")
        if not start:
            return []
        cut_short = start != name
        readings: tuple[Callable[[str], bool], ...] = (
            lambda other: other == name,
            lambda other: other.endswith("/" + name),
            lambda other: other.endswith(name) and not other[-len(name) - 1].isalnum(),
            lambda other: other.startswith(start + "."),
            # "report1" is no way to write "report12".
            lambda other: other.startswith(start) and (cut_short or not other[len(start) - 1 :][:2].isdigit()),
        )
        for fits in readings:
            if found := [index for index, other in enumerate(self._lowered) if fits(other)]:
                return found
        return []

    def find(self, written: str) -> int:
        found = self.matching(written)
        if len(found) == 1:
            return found[0]
        if found:
            raise Error(f"{written!r} could mean {len(found)} documents: {self.listed(found, 5)}. Write more of it.")
        raise self.unknown(written)

    def unknown(self, written: str) -> Error:
        wanted = _comparable(written[:200])
        holding = [index for index, name in enumerate(self._lowered) if wanted in name]
        files = {name.rpartition("/")[2]: index for index, name in enumerate(self._lowered[:5_000])}
        near = holding or [files[name] for name in difflib.get_close_matches(wanted.rpartition("/")[2], files)]
        remedy = "Did you mean" if near else "The documents are"
        listed = self.listed(near or list(range(len(self.all))), 5)
        return Error(f"No document is named {written[:200]!r}. {remedy}: {listed}")

    def glob(self, pattern: str) -> list[int]:
        """The documents in a folder, or those whose path (or any tail of it) fits a glob."""
        pattern = _comparable(pattern.strip().removeprefix("./"))
        if not re.search(r"[*?\[]", pattern):
            folder = "/" + pattern.rstrip("/") + "/"
            at_top = [index for index, name in enumerate(self._lowered) if name.startswith(folder[1:])]
            return at_top or [index for index, name in enumerate(self._lowered) if folder in name]
        fits = re.compile("(?:.*/)?" + fnmatch.translate(pattern.replace("**/", "\0")).replace("\0", "(?:.*/)?"))
        return [index for index, name in enumerate(self._lowered) if fits.match(name)]

    def short(self, index: int) -> str:
        """A long name cut to a start that no other name has, which still works in a ref."""
        name, ordered = self.all[index], self._ordered
        if len(name) > LONG_NAME:
            for length in range(name.rfind("/") + 25, len(name) - 12, 4):
                start = name[:length].rstrip()
                key = _comparable(start)
                following = bisect_left(ordered, key) + 1
                is_unique = following == len(ordered) or not ordered[following].startswith(key)
                if is_unique and self._lowered[index].startswith(key):  # not cut between a letter and its accent
                    return start + "…"
        return name

    def listed(self, indices: list[int], limit: int) -> str:
        more = f" and {len(indices) - limit:,} more" if len(indices) > limit else ""
        return ", ".join(map(self.short, indices[:limit])) + more

    @kept
    def _lowered(self) -> list[str]:
        return [_comparable(name) for name in self.all]

    @kept
    def _ordered(self) -> list[str]:
        return sorted(self._lowered)


def _comparable(name: str) -> str:
    """A name as it is compared. macOS writes an accent apart from its letter, and people type the two as one."""
    return unicodedata.normalize("NFC", name.lower())
