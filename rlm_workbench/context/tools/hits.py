"""The view of grep's hits, which gives each document its share of a small space."""

from typing import NamedTuple

from rlm_workbench.context.corpus import Corpus, Place
from rlm_workbench.context.document import LONG_LINE
from rlm_workbench.context.tools.display import Display, count, one_line, spread

_ROOM = 8_600  # characters: a hit that is left out costs a turn, and two searches still fit in one output
_WIDE, _NARROW = 400, 170  # characters of a line: the narrow window is for when that lets more hits be shown


class Hit(NamedTuple):
    line: Place
    match: int
    match_end: int


def neighbours(text: str, line: Place, around: int) -> list[Place]:
    """A hit's line with those around it, as far as they are of ordinary length."""
    number, start, end = line
    lines = [line]
    for _ in range(around):
        before = text.rfind("\n", max(start - LONG_LINE, 0), max(start - 1, 0)) + 1
        if text[start - 1 : start] == "\n" and start - before <= LONG_LINE:
            lines.insert(0, Place(number, before, start))
            start = before
        after = text.find("\n", end, end + LONG_LINE) + 1 or len(text)
        if text[end - 1] == "\n" and 0 < after - end <= LONG_LINE:
            lines.append(Place(number, end, after))
            end = after
    return lines


def show_hits(
    corpus: Corpus, display: Display, hits: list[Hit], searched: list[int], around: int, pattern: str, remark: str
) -> None:
    names = corpus.names
    by_document: dict[int, list[Hit]] = {}
    for hit in hits:
        some = by_document.setdefault(hit.line.number, [])
        # In a very long line, a hit that the window of the one before already shows is not shown again.
        if not (some and hit.line.start < some[-1].line.end and hit.match - some[-1].match < _NARROW * 3 // 5):
            some.append(hit)
    windows = sum(map(len, by_document.values()))
    scope = f" in {len(by_document):,} of {count(len(searched), 'document')}" if len(searched) != 1 else ""
    display.say(f"{count(len(hits), 'hit')} for /{one_line(pattern, 80)}/{scope}.{remark}")
    if not hits:
        display.say("Try a shorter pattern, other words, or search().")
        return

    for width in (_WIDE, _NARROW):
        chosen = _fair_share(corpus, by_document, around, width)
        if (shown := sum(map(len, chosen.values()))) == windows:
            break
    for number, some in chosen.items():
        total = len(by_document[number])
        display.say(f"## {names.short(number)}" + (f" ({len(some)} of {total:,})" if len(some) < total else ""))
        _show_lines(corpus, display, some, around, width)
    if unshown := sorted((n for n in by_document if n not in chosen), key=lambda n: -len(by_document[n])):
        counts = ", ".join(f"{names.short(number)} ({len(by_document[number]):,})" for number in unshown[:5])
        display.say(f"Also in: {counts}" + (f" and {len(unshown) - 5:,} more" if len(unshown) > 5 else ""))
    missed = [number for number in searched if number not in by_document]
    if 0 < len(missed) <= 40:
        display.say(f"No hit in: {names.listed(missed, 25)}")
    if shown < windows:
        display.say(f"{shown} of {windows:,} places shown; the value holds all. Narrow the pattern, or pass where=.")


def _fair_share(corpus: Corpus, by_document: dict[int, list[Hit]], around: int, width: int) -> dict[int, list[Hit]]:
    """As many hits as fit: the same number from each document, spread through it, the richest documents first."""
    richest = sorted(by_document, key=lambda number: -len(by_document[number]))

    def fit(each: int) -> dict[int, list[Hit]]:
        chosen: dict[int, list[Hit]] = {}
        room = _ROOM
        for number in richest:
            some = spread(by_document[number], each)
            trial = Display()
            _show_lines(corpus, trial, some, around, width)
            room -= trial.size + len(corpus.names.short(number)) + 14
            if room < 0 and (chosen or each > 1):
                break
            chosen[number] = some
        return chosen

    best = fit(1)
    low, high = 1, min(len(by_document[richest[0]]), 100) if len(best) == len(richest) else 1
    while low < high:
        middle = (low + high + 1) // 2
        if len(chosen := fit(middle)) == len(richest):
            best, low = chosen, middle
        else:
            high = middle - 1
    return dict(sorted(best.items()))


def _show_lines(corpus: Corpus, display: Display, hits: list[Hit], around: int, width: int) -> None:
    document = corpus.documents[hits[0].line.number]
    text, matches = document.text, {hit.line: hit.match for hit in hits}
    if header := document.header_at(hits[0].match):
        display.say(one_line(header, width))
    reached = None
    for line in sorted({line for hit in hits for line in neighbours(text, hit.line, around)}):
        if around and reached not in (None, line.start):
            display.say("--")
        reached = line.end
        body = text[line.start : line.end]
        if line in matches or not body.isspace():
            label = "*" * bool(around and line in matches) + document.locate(line.start, line.end) + "|"
            indent = 0 if around or body.isspace() else len(body) - len(body.lstrip())
            display.excerpt(label, text, line._replace(start=line.start + indent), width, matches.get(line, 0))
