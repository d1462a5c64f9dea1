"""Headings, however they were found, turned into nested sections."""

from collections.abc import Iterable
from typing import NamedTuple

from rlm_workbench.context.document import Section

TITLE_CHARS = 80


class Heading(NamedTuple):
    start: int
    rank: int  # a heading runs until the next whose rank is no greater
    title: str


def nest(headings: Iterable[Heading], end: int) -> list[Section]:
    """Sections for headings that are in order. Levels count from 1, whatever ranks were skipped."""
    headings = list(headings)
    ends, levels = [end] * len(headings), []
    unclosed: list[int] = []
    for index, heading in enumerate(headings):
        while unclosed and headings[unclosed[-1]].rank >= heading.rank:
            ends[unclosed.pop()] = heading.start
        unclosed.append(index)
        levels.append(len(unclosed))
    return [
        Section(heading.start, stop, level, short(heading.title))
        for heading, stop, level in zip(headings, ends, levels, strict=True)
    ]


def short(title: str) -> str:
    """A title on one line, of bounded length."""
    title = " ".join(title[: TITLE_CHARS * 4].split())
    return title if len(title) <= TITLE_CHARS else title[: TITLE_CHARS - 1].rstrip() + "…"
