"""The text that a tool shows, with a record of which of its characters are the context's own."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rlm_workbench.context.corpus import Place
from rlm_workbench.context.spans import Span

ROOM = 5_400  # characters for a tool's listing, leaving some for its closing lines


class Shown(NamedTuple):
    """A tool's result: the data for the cell, what printing it displays, and what a search hit."""

    value: Any
    text: str
    matched: list[Span]


class Display:
    """Lines of output. `excerpts` holds where each piece of the context stands in them, and where it came from."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.size = 0
        self.excerpts: list[tuple[int, Place]] = []

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def say(self, line: str) -> None:
        self.lines.append(line)
        self.size += len(line) + 1

    def excerpt(self, label: str, source: str, place: Place, width: int | None = None, focus: int = 0) -> None:
        """Show a place in a document's text, `source`. Past `width` it is cut to a window round `focus`."""
        number, start, end = place
        if source.endswith("\n", start, end):
            end -= 1
        before = after = ""
        if width is not None and end - start > width:
            first = max(start, min(focus - width // 3, end - width))
            before, after = "…" * (first > start), "…" * (first + width < end)
            start, end = first, first + width
        self.excerpts.append((self.size + len(label + before), Place(number, start, end)))
        self.say(f"{label}{before}{source[start:end]}{after}")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def one_line(text: str, width: int) -> str:
    line = " ".join(text[: width * 4].split())
    return line if len(line) <= width else line[: width - 1] + "…"


def spread(items: Sequence[Any], limit: int) -> list[Any]:
    """At most `limit` of the items, evenly spaced, with the first and the last."""
    if len(items) <= limit:
        return list(items)
    return [items[step * (len(items) - 1) // max(limit - 1, 1)] for step in range(limit)]
