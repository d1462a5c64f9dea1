"""The marks that keep in plain text what a page shows by its look. Every reader of a format writes them from here.

A mark never spans lines, so that a line which grep or a chunk shows alone still carries it.
"""

import re
from collections.abc import Callable, Iterator
from enum import StrEnum
from typing import NamedTuple


class Mark(StrEnum):
    STRUCK = "struck"  # crossed out, or deleted in a tracked change
    INSERTED = "inserted"  # in a tracked change that nobody has accepted
    HIDDEN = "hidden"  # in the file, and not shown to a reader
    COMMENT = "comment"
    FIELD = "field"  # what was filled into a form
    FIGURE = "figure"  # a picture that was not read
    SCAN = "scan"  # the text after it was read from a picture


class Marked(NamedTuple):
    """A mark in a text: `[kind label: content]`, from `start` to `end`. Its content is at `inner`."""

    kind: Mark
    start: int
    end: int
    inner: tuple[int, int]


TICKED, UNTICKED = "[x]", "[ ]"

# Only a numbered figure or scan may have no content, so that code such as `[field for field in form]` is no mark.
_OPENING = re.compile(rf"\[({'|'.join(Mark)})(?:(?: [^\[\]:\n]*)?: |(?:(?<=figure)|(?<=scan)) \d[^\[\]:\n]*(?=\]))")
_NUMBERED = re.compile(r"\[(?:figure|scan) (\d+), (?:not read|read by OCR)")
_BRACKET = re.compile(r"[\[\]\n]")
_LINE = re.compile(r"\S(?:.*\S)?")
_SAME_ON_THE_LINE = re.compile(r"st|nd|rd|th|[®™©°*†‡§]+", re.IGNORECASE)


def raised(text: str) -> str:
    """`10` and `raised("6")` make `10^{6}`. The ending of 1st, and signs such as ®, need no mark."""
    return _each_line(text, lambda line: line if _SAME_ON_THE_LINE.fullmatch(line) else f"^{{{line}}}")


def lowered(text: str) -> str:
    return _each_line(text, lambda line: f"_{{{line}}}")


def struck(text: str) -> str:
    return marked(Mark.STRUCK, text)


def inserted(text: str) -> str:
    return marked(Mark.INSERTED, text)


def hidden(text: str) -> str:
    return marked(Mark.HIDDEN, text)


def comment(text: str, author: str = "") -> str:
    return marked(Mark.COMMENT, " ".join(text.split()), f"by {author}" if author.strip() else "")


def field(value: str, name: str = "") -> str:
    """Give the field's `name` only where no label stands beside it in the text."""
    return marked(Mark.FIELD, " ".join(value.split()), name)


def marked(kind: Mark, text: str, label: str = "") -> str:
    """Each line of the text in a mark. Blanks at its ends stay outside, and a blank line gets none."""
    opening = " ".join([kind, *re.sub(r"[\[\]:]", " ", label).split()])
    return _each_line(text, lambda line: f"[{opening}: {_balanced(line)}]")


def find_marks(text: str, start: int = 0, end: int | None = None) -> Iterator[Marked]:
    """The marks that open in this stretch, the outer before the inner."""
    for opening in _OPENING.finditer(text, start, len(text) if end is None else end):
        depth = 1
        for bracket in _BRACKET.finditer(text, opening.end()):
            if bracket[0] == "\n":
                break
            depth += 1 if bracket[0] == "[" else -1
            if not depth:
                yield Marked(Mark(opening[1]), opening.start(), bracket.end(), (opening.end(), bracket.start()))
                break


def holds_a_mark(text: str) -> bool:
    return "^{" in text or "_{" in text or _OPENING.search(text) is not None


def figure_marks(text: str, count: int) -> dict[int, tuple[int, int]]:
    """Where the mark of each of a document's `count` figures and scans first stands, by its number."""
    spans: dict[int, tuple[int, int]] = {}
    for opening in _NUMBERED.finditer(text) if count else ():
        if int(opening[1]) == len(spans) + 1 <= count:
            mark = next(find_marks(text, opening.start()), None)
            spans[len(spans) + 1] = (
                opening.start(),
                mark.end if mark and mark.start == opening.start() else opening.end(),
            )
    return spans


def _each_line(text: str, mark: Callable[[str], str]) -> str:
    return _LINE.sub(lambda line: mark(line[0]), text)


def _balanced(text: str) -> str:
    """A bracket with no partner would end the mark in the wrong place, so it becomes a round one."""
    if "[" not in text and "]" not in text:
        return text
    characters, unclosed = list(text), []
    for bracket in _BRACKET.finditer(text):
        if bracket[0] == "[":
            unclosed.append(bracket.start())
        elif unclosed:
            unclosed.pop()
        else:
            characters[bracket.start()] = ")"
    for position in unclosed:
        characters[position] = "("
    return "".join(characters)
