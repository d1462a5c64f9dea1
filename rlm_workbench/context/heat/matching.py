"""How far two texts agree from a point, and the record of a stretch where they do."""

from typing import NamedTuple


class Match(NamedTuple):
    """`outgoing[start:end]` is the context's text from `source` on. None: from one of several places."""

    start: int
    end: int
    source: int | None


def shared_ahead(a: str, i: int, b: str, j: int, limit: int | None = None) -> int:
    """The length of the common start of a[i:] and b[j:]. Comparing slices keeps the work out of Python's loop."""
    limit = min(len(a) - i, len(b) - j, len(a) if limit is None else limit)
    done, step, growing = 0, 32, True
    while step and done < limit:
        stop = min(done + step, limit)
        if a[i + done : i + stop] == b[j + done : j + stop]:
            done = stop
        else:
            growing = False
        step = step * 2 if growing else step // 2
    return done


def shared_behind(a: str, i: int, b: str, j: int, limit: int | None = None) -> int:
    """The length of the common end of a[:i] and b[:j]."""
    limit = min(i, j, i if limit is None else limit)
    done, step, growing = 0, 32, True
    while step and done < limit:
        stop = min(done + step, limit)
        if a[i - stop : i - done] == b[j - stop : j - done]:
            done = stop
        else:
            growing = False
        step = step * 2 if growing else step // 2
    return done


class Outgoing:
    """A text on its way to a model, and the matches found in it so far."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.matches: list[Match] = []
        self.placed = bytearray(len(text))

    def add(self, match: Match) -> None:
        self.matches.append(match)
        if match.source is not None:
            self.settle(match.start, match.end)

    def settle(self, start: int, end: int) -> None:
        self.placed[start:end] = b"\1" * (end - start)

    def is_placed(self, start: int, end: int) -> bool:
        return self.placed.find(0, start, end) < 0

    def gaps(self) -> list[tuple[int, int]]:
        """The stretches that have no place yet, blank ones aside."""
        gaps, end = [], 0
        while (start := self.placed.find(0, end)) >= 0:
            end = stop if (stop := self.placed.find(1, start)) >= 0 else len(self.text)
            if not self.text[start:end].isspace():
                gaps.append((start, end))
        return gaps
