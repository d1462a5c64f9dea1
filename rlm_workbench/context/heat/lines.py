"""From matches to spans: following them line by line, trimming what agreed by chance, and closing line ends."""

import re
from collections.abc import Callable
from itertools import pairwise

from rlm_workbench.context.heat.matching import Match, Outgoing
from rlm_workbench.context.spans import Span, merge

DocumentAt = Callable[[int], tuple[str, int]]
_LABEL = 160  # characters that a cell may print between two lines
_LONGEST = 4_000
_PHRASE = 60
_RUNS_ON = re.compile(r"[\w:.|)]")
_SPACE = re.compile(r"\s*")
_LINE_END = re.compile(r"[^\S\n]*(?:\Z|\n(?:\s*\Z|(?:[^\S\n]*\n)*))")


def trim(outgoing: Outgoing, document_at: DocumentAt) -> None:
    """Cut back matches that ran on into another line because both lines start, or end, alike, as a log's do."""
    text, kept = outgoing.text, list[Match]()
    matches = _without_chance(outgoing, document_at)
    for match in sorted(matches, key=lambda match: (match.start, -match.end, match.source is None)):
        last = kept[-1] if kept else None
        if last and match.end <= last.end and last.source is not None and match[:2] != last[:2]:
            continue
        if last and last.start < match.start < last.end < match.end:
            line_end = text.rfind("\n", match.start, last.end) + 1
            if not line_end and text.rfind("\n", last.start, match.start + 1) >= match.start - 1 > 0:
                line_end = match.start
            if line_end:
                kept[-1], match = last._replace(end=line_end), _from(match, line_end)
        kept.append(match)
    outgoing.matches, outgoing.placed = [], bytearray(len(text))
    for match in kept:
        # A few characters beyond a line end that run into other text are the start of a label, or the like.
        last_line = text.rfind("\n", match.start, match.end) + 1
        if last_line and match.end - last_line < 5 and _RUNS_ON.match(text, match.end):
            match = match._replace(end=last_line)
        second_line = text.find("\n", match.start, min(match.start + 5, match.end)) + 1
        if second_line and text[match.start - 1 : match.start].isalnum():
            match = _from(match, second_line)
        outgoing.add(match)


def follow(outgoing: Outgoing, document_at: DocumentAt) -> None:
    """Place the lines next to a match that are too short or common to be found alone, whatever is put between."""
    for match in list(outgoing.matches):
        for step in (_next_line, _previous_line):
            found: Match | None = match
            while found and found.source is not None:
                source, offset = document_at(found.source)
                if found := step(outgoing, found, source, found.source - offset):
                    found = found._replace(source=(found.source or 0) + offset)
                    outgoing.add(found)


def spans_of(outgoing: Outgoing, document_at: DocumentAt) -> list[Span]:
    """The matches' spans, with what lies between two of them if only its spacing was changed."""
    text, spans = outgoing.text, []
    reached = source_reached = -1
    for start, end, source in sorted(match for match in outgoing.matches if match.source is not None):
        assert source is not None
        if not text[start:end].strip():
            continue
        if 0 <= source_reached < source < source_reached + _LONGEST and reached <= start:
            document, offset = document_at(source_reached)
            between = document[source_reached - offset : source - offset]
            if source - offset < len(document) and between.split() == text[reached:start].split():
                spans.append((source_reached, source))
        spans.append((source, source + end - start))
        reached, source_reached = end, source + end - start
    return spans


def with_line_ends(spans: list[Span], document_at: DocumentAt, blank_lines: bool) -> list[Span]:
    """The spans with the indent before and the line ends after them, so that a text shown by lines counts whole.

    With `blank_lines`, those after a span count too, since a cell may have stripped them.
    """
    closed = []
    for start, end in merge(spans):
        text, offset = document_at(start)
        before = text[max(start - offset - _LONGEST, 0) : start - offset]
        blank = before[len(before.rstrip()) :]
        if len(blank) == start - offset:
            start = offset
        elif "\n" in blank:
            start -= len(blank.rpartition("\n")[2])
        text, offset = document_at(end - 1)
        ending = _LINE_END.match(text, end - offset)
        if ending and (blank_lines or ending.end() == len(text)):
            end = offset + ending.end()
        elif ending and text[end - offset - 1] != "\n":
            end += ending[0].index("\n") + 1
        closed.append((start, end))
    merged = merge(closed)
    return merge([*merged, *(gap for gap in _gaps(merged) if _is_blank(gap, document_at))])


def _without_chance(outgoing: Outgoing, document_at: DocumentAt) -> list[Match]:
    """The matches, less short phrases that only straddle longer ones. A whole line is no chance."""
    longer, kept = Outgoing(outgoing.text), []
    for match in sorted(outgoing.matches, key=lambda match: match.start - match.end):
        start, end, source = match
        if source is not None and end - start < _PHRASE and longer.placed.count(0, start, end) < (end - start) / 2:
            text, offset = document_at(source)
            around = text[max(source - offset - 1, 0) : source - offset + end - start + 1]
            if around.count("\n") + (source == offset) < 2:
                continue
        longer.settle(start, end)
        kept.append(match)
    return kept


def _gaps(spans: list[Span]) -> list[Span]:
    return [(before[1], after[0]) for before, after in pairwise(spans)]


def _is_blank(gap: Span, document_at: DocumentAt) -> bool:
    text, offset = document_at(gap[0])
    return gap[1] - offset <= len(text) and _SPACE.fullmatch(text, gap[0] - offset, gap[1] - offset) is not None


def _from(match: Match, start: int) -> Match:
    return Match(start, match.end, None if match.source is None else match.source + start - match.start)


def _next_line(outgoing: Outgoing, match: Match, source: str, position: int) -> Match | None:
    """The source's line after a match, if the outgoing text has it next. Its `source` counts within the document."""
    end = position + match.end - match.start
    ahead = source[end : end + _LONGEST]
    line = ahead.lstrip().partition("\n")[0].rstrip()
    skipped = ahead[: len(ahead) - len(ahead.lstrip())]
    if not line or "\n" not in source[end - 1] + skipped:
        return None
    text = outgoing.text
    at = text.find(line, match.end, match.end + len(line) + _LABEL)
    while at >= 0 and not _stands_alone(text, at, at + len(line)):
        at = text.find(line, at + 1, match.end + len(line) + _LABEL)
    if at < 0 or not _is_label(outgoing, match.end, at, skipped) or outgoing.is_placed(at, at + len(line)):
        return None
    return Match(at, at + len(line), end + len(skipped))


def _previous_line(outgoing: Outgoing, match: Match, source: str, position: int) -> Match | None:
    behind = source[max(position - _LONGEST, 0) : position]
    line = behind.rstrip().rpartition("\n")[2].lstrip()
    skipped = behind[len(behind.rstrip()) :]
    if not line or "\n" not in skipped + source[position]:
        return None
    text = outgoing.text
    first = max(match.start - len(line) - _LABEL, 0)
    at = text.rfind(line, first, match.start)
    while at >= 0 and not _stands_alone(text, at, at + len(line)):
        at = text.rfind(line, first, at + len(line) - 1)
    if (
        at < 0
        or not _is_label(outgoing, at + len(line), match.start, skipped)
        or outgoing.is_placed(at, at + len(line))
    ):
        return None
    return Match(at, at + len(line), position - len(skipped) - len(line))


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Whether a line could have been printed here. A short one must not be a piece of something else."""
    if text[start - 1 : start].isalnum() or text[end : end + 1].isalnum():
        return False
    if end - start >= 12:
        return True
    before, after = text[max(start - 200, 0) : start].rstrip(" \t")[-1:], text[end : end + 200].lstrip(" \t\r")[:1]
    return after in "\n'\"" and (before in "\n'\":|.]" or before.isdigit())


def _is_label(outgoing: Outgoing, start: int, end: int, skipped: str) -> bool:
    """Whether what lies between two lines is just numbering or separators, and no other text of the context."""
    between = outgoing.text[start:end]
    placed = "".join(letter for letter, flag in zip(between, outgoing.placed[start:end], strict=True) if flag)
    return not placed.strip() and between.count("\n") <= skipped.count("\n")
