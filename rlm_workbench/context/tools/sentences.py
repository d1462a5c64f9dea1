"""The sentence round a match, fit to be quoted as it is."""

import re
from collections.abc import Iterator

from rlm_workbench.context.document import Document
from rlm_workbench.context.marks import Mark, Marked
from rlm_workbench.context.quotes.notation import is_json
from rlm_workbench.context.spans import Span
from rlm_workbench.context.standing import ASIDES, marks_over
from rlm_workbench.context.wrapping import is_prose, is_wrap

_REACH = 600  # characters on each side of a match in which its sentence may end
_WINDOW = 150  # what is kept on a side where it does not
_RECORD = 400  # a row, or a line of a log or of code, is given whole up to this length

_END = re.compile(
    r"""[.!?…]["'”’»)\]]*+(?:\^\{[^}\n]{1,12}\}|\[\^\w+\]|[⁰¹²³⁴-⁹]+)?\]*+(?=\s)|[。！？؟।][」』”）\]]*|\n"""
)
_END_IN_JSON = re.compile(rf'{_END.pattern}|(?<!\\)\\n|,(?<=[\d"}}\]],)(?= ?["{{])')
_ABBREVIATION = re.compile(
    r"(?:(?<![\w'’])(?:[^\W\d_가-힣]|Mrs?|Ms|Dr|Prof|St|Jr|Sr|Inc|Ltd|Co|Corp|Nos?|Art|Sec|Fig|Vol|vs|cf|pp|al|approx"
    r"|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)|^\W*\d+(?:\.\d+)*)\Z",
    re.MULTILINE,
)
_NEXT = re.compile(r"\s*(?:\[[a-z][^:\]\n]*: )?(.?)")
_UNFINISHED = re.compile(r"(?:[,-]|\b(?:the|an?|of|to|in|on|at|by|for|from|with|and|or))\s*\Z")
_SPACE = re.compile(r"(?<=\S) ")
_SEPARATOR = re.compile(r"(?<=\D[,;])|(?<=[,;])(?=\D)|(?<=[{}\[\]、，])")


def sentence_at(document: Document, match: Span, line: Span) -> str:
    """The sentence that holds a match, or else a record's whole line, or else a window of characters."""
    text, in_prose = document.text, is_prose(document)
    start, end = line
    is_record = not in_prose or text.startswith("|", start)
    is_whole = (start == 0 or text[start - 1] == "\n") and (end == len(text) or text[end - 1] == "\n")
    if not (is_record and is_whole and end - start <= _RECORD):
        start, end = _sentence(document, match[0], min(max(match[1], match[0] + 1), match[0] + _REACH), in_prose)
    if not document.has_marks:
        return text[start:end].strip()
    return _with_its_marks(text, start, end, marks_over(document, start, end))


def _sentence(document: Document, first: int, last: int, in_prose: bool) -> Span:
    text = document.text
    low, high = max(first - _REACH, 0), min(last + _REACH, len(text))
    # A sentence goes on round an aside, and no sentence ends in a mark's opening.
    unbroken = [
        (mark.start, mark.inner[0] if mark.kind not in ASIDES or mark.start <= first < mark.end else mark.end)
        for mark in marks_over(document, low, high)
    ]

    def ends(candidates: Iterator[re.Match[str]]) -> Iterator[int]:
        for found in candidates:
            if _is_end(document, found, in_prose) and not any(a < found.end() < b for a, b in unbroken):
                yield found.end()

    ending = _END_IN_JSON if is_json(document) else _END
    before = [found for found in ending.finditer(text, low, first + 1) if found.end() <= first]
    start = next(ends(reversed(before)), 0 if low == 0 else None)
    after = (found for found in ending.finditer(text, max(first - 1, 0), high) if found.end() >= last)
    end = next(ends(after), high if high == len(text) else None)
    return (
        _cut(text, first - _WINDOW, first, 0) if start is None else start,
        _cut(text, last, last + _WINDOW, -1) if end is None else end,
    )


def _is_end(document: Document, found: re.Match[str], in_prose: bool) -> bool:
    text, at = document.text, found.start()
    if found[0][0] not in ".!?…\n":
        return True
    following = next_up[1] if (next_up := _NEXT.match(text, found.end(), found.end() + 200)) else ""
    if found[0] != "\n":
        is_short_form = found[0] == "." and _ABBREVIATION.search(text, max(at - 12, 0), at)
        return not (following.islower() or is_short_form)
    if not (in_prose and is_wrap(document, at)):
        return True
    # A short line before a capital is a title, or a record of its own.
    line = text[max(at - 45, 0) : at]
    is_short = "\n" in line or at < 45
    return following.isupper() and is_short and not _UNFINISHED.search(line)


def _cut(text: str, start: int, end: int, which: int) -> int:
    """The first (0) or last (-1) place in a stretch that lies inside no word or number, if it has one."""
    for pattern in (_SPACE, _SEPARATOR):
        if places := [found.start() for found in pattern.finditer(text, start, end)]:
            return places[which]
    return (start, end)[which]


def _with_its_marks(text: str, start: int, end: int, marks: list[Marked]) -> str:
    """A span's text, inside the marks that it was cut from, so that struck words are never given as if they stood."""
    opening = closing = ""
    for mark in marks:
        if start >= mark.inner[1]:
            start = max(start, mark.end)
        elif end <= mark.inner[0]:
            end = min(end, mark.start)
        else:
            if mark.start < start:
                # A field's name is read as words, and would not stand next to these.
                opening += "[field: " if mark.kind is Mark.FIELD else text[mark.start : mark.inner[0]]
                start = max(start, mark.inner[0])
            if mark.end > end:
                closing += "]"
    return opening + text[start:end].strip() + closing
