"""Page furniture: the running heads, feet, page numbers and margin numbers that interrupt a sentence."""

import re
from collections import Counter
from collections.abc import Iterator

from rlm_workbench.context.document import Document, Units
from rlm_workbench.context.spans import Span
from rlm_workbench.context.wrapping import CODE_KINDS

_DEPTH = 4  # lines at each edge of a page
_NEIGHBOURS = 6  # pages on each side that show what repeats
_LINE = re.compile(r"\S(?:[^\n\f]*\S)?")
_NUMBER = re.compile(r"\d{1,5}")
_PAGE_LABEL = r"(?:page \d+(?: of \d+)?|[-–—] ?\d+ ?[-–—]|<page>(?: +\d+)?)"
_LABEL_LINE = re.compile(rf"^[^\S\n]*({_PAGE_LABEL})[^\S\n]*$", re.IGNORECASE | re.MULTILINE)
_RULE = re.compile(r"(?<=\n\n)-{3,}$", re.MULTILINE)
_RULE_REACH = 30_000  # characters on each side in which other rules are looked for
_PAGE_NUMBER = re.compile(rf"{_PAGE_LABEL}|(?:[A-Z]-)?\d+", re.IGNORECASE)
_MARGIN_NUMBER = re.compile(r"^[^\S\n]*(\d{1,4})(?:[^\S\n]+(.{0,200})|$)", re.MULTILINE)
_MARGIN_RUN = 4  # numbered lines in a row
_MARGIN_REACH = 1_000
_SENTENCE_END = re.compile(r"[^\W\d][.?!](?:\s|$)")


def furniture(document: Document, start: int, end: int) -> list[Span]:
    """The lines of furniture between two offsets. A number is furniture only if it keeps step with the pages."""
    text, units = document.text, document.units
    found = [line.span(1) for line in _LABEL_LINE.finditer(text, start, end)]
    if units and units.prefix == "p":
        found += _repeated(text, _pages(text, units, start, end), found)
    elif text.find("\f", start, end) >= 0:
        found += _repeated(text, _pages(text, document.form_feed_pages, start, end), found)
    elif document.kind not in CODE_KINDS and _RULE.search(text, start, end):
        found += _round_rules(text, start, end, found)
    return [line for line in found if start <= line[0] < end]


def margin_numbers(document: Document, start: int, end: int) -> list[Span]:
    """The numbers down the side of a transcript or a pleading: they count its lines one by one, beside sentences."""
    if document.kind in CODE_KINDS or document.kind in ("table", "workbook") or document.header:
        return []
    text, runs = document.text, list[list[re.Match[str]]]()
    for line in _MARGIN_NUMBER.finditer(text, max(start - _MARGIN_REACH, 0), end + _MARGIN_REACH):
        above = runs[-1][-1] if runs else None
        if above and int(line[1]) == int(above[1]) + 1 and not text[above.end() : line.start()].strip():
            runs[-1].append(line)
        else:
            runs.append([line])
    return [line.span(1) for run in runs if _is_margin(run) for line in run if start <= line.start(1) < end]


def _is_margin(run: list[re.Match[str]]) -> bool:
    """Some line runs on into the next, as those of a list or a table do not, and some line ends a sentence."""
    lines = [line[2].strip() for line in run if line[2] and line[2].strip()]
    runs_on = any(line[-1].isalpha() or line[-1] in ",-" for line in lines[:-1])
    is_years = 1_500 < int(run[0][1]) < 2_200
    return len(run) >= _MARGIN_RUN and runs_on and not is_years and any(map(_SENTENCE_END.search, lines))


def _round_rules(text: str, start: int, end: int, labels: list[Span]) -> list[Span]:
    """A web page that was once on paper has a rule for each page break. Numbered pages tell those from other rules."""
    low, high = max(start - _RULE_REACH, 0), min(end + _RULE_REACH, len(text))
    rules = [rule.span() for rule in _RULE.finditer(text, low, high)]
    pages = zip([low, *(last for _, last in rules)], [*(first for first, _ in rules), high], strict=True)
    near = [number for number, (first, _) in enumerate(rules) if start <= first < end]
    shown = range(min(near, default=0) - _NEIGHBOURS, max(near, default=0) + _NEIGHBOURS + 2)
    repeated = _repeated(text, {number: page for number, page in enumerate(pages) if number in shown}, labels)
    return rules + repeated if any(_PAGE_NUMBER.fullmatch(text, *line) for line in repeated) else rules


def _repeated(text: str, pages: dict[int, Span], labels: list[Span]) -> list[Span]:
    """The lines at the pages' edges that recur from page to page."""
    found = []
    edges = {number: _edges(text, *page) for number, page in pages.items()}
    seen = Counter(
        mark
        for number, (top, bottom) in edges.items()
        for mark in {mark for first, last in top + bottom for mark in _marks(text[first:last], number)}
    )
    for number, both in edges.items():
        for edge in both:
            for first, last in edge:
                line = text[first:last]
                repeats = max(seen[mark] for mark in _marks(line, number)) >= max(min(len(pages) - 1, 3), 2)
                if not (repeats or line == str(number + 1) or (first, last) in labels):
                    break
                found.append((first, last))
    return found


def _pages(text: str, units: Units, start: int, end: int) -> dict[int, Span]:
    """The pages round a stretch, by index; none if the stretch has no page break."""
    first, last, starts = units.at(start), units.at(end), list(units.starts)
    numbers = range(max(first - _NEIGHBOURS, 0), min(last + _NEIGHBOURS + 1, len(starts))) if first < last else range(0)
    starts.append(len(text))
    return {number: (starts[number], starts[number + 1]) for number in numbers}


def _edges(text: str, start: int, end: int) -> tuple[list[Span], list[Span]]:
    """A page's first and last lines, each from the edge inwards."""
    lines = [line.span() for line in _LINE.finditer(text, start, end)]
    return lines[:_DEPTH], lines[: -_DEPTH - 1 : -1]


def _marks(line: str, page: int) -> Iterator[str]:
    """What would be the same on every page: the line, or the line with a number counted from the page's own."""
    line = " ".join(line.split())
    yield line
    for number in _NUMBER.finditer(line):
        yield f"{line[: number.start()]}\0{int(number[0]) - page}\0{line[number.end() :]}"
