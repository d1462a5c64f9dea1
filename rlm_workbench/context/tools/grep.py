"""grep: every line that matches a pattern, read as its writer most likely meant it."""

import re
import time
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

lazy import regex

from rlm_workbench.context.corpus import Corpus, Place, Within
from rlm_workbench.context.document import LONG_LINE
from rlm_workbench.context.spans import Span, merge
from rlm_workbench.context.tools.display import Display, Shown
from rlm_workbench.context.tools.hits import Hit, neighbours, show_hits
from rlm_workbench.context.tools.loose import Finder, folded_matches, wrapped_matches
from rlm_workbench.context.tools.patterns import folded_text, loosened
from rlm_workbench.context.tools.sentences import sentence_at
from rlm_workbench.context.wrapping import is_prose, may_be_prose
from rlm_workbench.errors import Error

MAX_HITS = 200_000
MAX_AROUND = 50
SECONDS = 3.0  # for a pattern, and as much again for every 20 million characters
_WINDOW = 200  # characters kept on each side of a match in a very long line
_SLAB = 1 << 18
_SYNTAX = re.compile(r"[\\.^$*+?{}\[\]|()]")
_CODE = re.compile(r"\w[(\[]|\+\+")


class _Reading(NamedTuple):
    """One way to take a pattern: as a regular expression, or as plain texts any of which may match."""

    patterns: list[str]
    is_plain: bool
    remark: str = ""


def grep(
    corpus: Corpus, display: Display, pattern: str, within: Within, around: int, ignore_case: bool | None
) -> Shown:
    if not isinstance(pattern, str) or not pattern:
        raise Error("grep takes a pattern as a str: grep('terminat|expir'). Join several with |.")
    if not isinstance(around, int) or not 0 <= around <= MAX_AROUND:
        raise Error(f"around is a number of lines, 0 to {MAX_AROUND}. For more, use read(hit['ref'], expand=True).")
    if ignore_case is None:
        ignore_case = not any(letter.isupper() for letter in re.sub(r"\\[pPN]\{.*?\}|\\.|\(\?P", "", pattern))
    places = list(corpus.places(within))
    hits, remark = _search(corpus, places, pattern, ignore_case)

    value: list[dict[str, Any]] = []
    documents, names = corpus.documents, corpus.names.all
    if len(hits) * around > 2 * MAX_HITS:
        raise Error(f"{len(hits):,} lines match, too many for around={around}. Narrow the pattern, or drop around.")
    for hit in hits:
        document, name = documents[hit.line.number], names[hit.line.number]
        lines = neighbours(document.text, hit.line, around) if around else [hit.line]
        start, end = lines[0].start, lines[-1].end
        text = document.text[start:end].removesuffix("\n").removesuffix("\r")
        ref = f"{name}:{document.locate(start, end)}"
        sentence = sentence_at(document, (hit.match, hit.match_end), (hit.line.start, hit.line.end))
        value.append({"ref": ref, "document": name, "text": text, "sentence": sentence})

    if not hits and not ignore_case:
        remark += " Case counts here: a pattern in lower case matches any case."
    show_hits(corpus, display, hits, sorted({place.number for place in places}), around, pattern, remark)
    return Shown(value, display.text, merge(corpus.span(hit.line) for hit in hits))


def _search(corpus: Corpus, places: list[Place], pattern: str, ignore_case: bool) -> tuple[list[Hit], str]:
    """The hits of the pattern's most sensible reading, and a remark if that was not as a regular expression."""
    readings = _readings(pattern)
    seconds = SECONDS * (1 + sum(end - start for _, start, end in places) / 20e6)
    exact, hits = _Finders(ignore_case, seconds), []
    try:
        for reading in readings:
            if hits := _exact_hits(corpus, places, reading, exact):
                readings = [reading]
                break
    except TimeoutError:
        raise Error(
            f"The pattern took over {seconds:.0f} s. Avoid nested repeats such as (a+)+ and a leading .*, "
            "or narrow the search with where=."
        ) from None
    loose = _Finders(ignore_case, 2 * seconds)
    for reading in readings:
        try:
            if found := _joined(hits, _loose_hits(corpus, places, reading, loose)):
                return found, reading.remark
        except TimeoutError:
            return hits, f"{reading.remark} Only exact matches: there was no time to look over wrapped lines."
    if len(readings) == 1:
        return [], readings[0].remark
    return [], " For alternatives write a|b, with no backslash." if "\\|" in pattern else ""


def _readings(pattern: str) -> list[_Reading]:
    """The ways to take a pattern, the likeliest first."""
    alternatives = pattern.split("|")
    if len(alternatives) <= 8 and all(word and not _SYNTAX.search(word) for word in alternatives):
        return [_Reading(alternatives, is_plain=True)]
    if re.search(r"\{\d*,?\d{5,}", pattern):  # compiling that many repeats would take gigabytes
        return [_Reading([pattern], True, " Searched as plain text: a repeat count must be under 10,000.")]
    try:
        regex.compile(pattern)
    except (regex.error, RecursionError) as error:
        return [_Reading([pattern], True, f" Searched as plain text, since it is no valid regex ({error}).")]
    as_regex = _Reading([pattern], is_plain=False)
    if _CODE.search(pattern) and not re.search(r"[\\|]", pattern):
        return [_Reading([pattern], True, " Searched as plain text."), as_regex]
    return [as_regex, _Reading([pattern], True, " Searched as plain text, since it matches nothing as a regex.")]


class _Finders:
    """Makes the finders of one search, which share its time."""

    def __init__(self, ignore_case: bool, seconds: float) -> None:
        self.ignore_case, self.deadline = ignore_case, time.monotonic() + seconds

    def exact(self, pattern: str, is_plain: bool) -> Finder:
        if is_plain:
            return _literal(pattern, self.ignore_case, self.exact(regex.escape(pattern), is_plain=False))
        compiled = regex.compile(pattern, regex.MULTILINE | (regex.IGNORECASE if self.ignore_case else 0))

        def find(text: str, start: int, end: int) -> Span | None:
            match = compiled.search(text, start, end, timeout=max(self.deadline - time.monotonic(), 0.001))
            return match.span() if match else None

        return find

    def loose(self, pattern: str, is_plain: bool, in_prose: bool) -> tuple[Finder, bool]:
        """The finder for folded text, and whether it may find more than the exact one in text that is not folded."""
        if is_plain and not (in_prose and re.search(r"\S[ -]+\S", folded_text(pattern))):
            needle = folded_text(pattern) or pattern
            return self.exact(needle, is_plain), needle != pattern
        source = regex.escape(pattern) if is_plain else pattern
        try:
            return self.exact(looser := loosened(source, in_prose), is_plain=False), looser != source
        except regex.error, RecursionError:  # syntax that the rewriting does not know
            return self.exact(source, is_plain=False), False


def _exact_hits(corpus: Corpus, places: list[Place], reading: _Reading, finders: _Finders) -> list[Hit]:
    finds = [finders.exact(pattern, reading.is_plain) for pattern in reading.patterns]
    if not reading.is_plain:
        return _limited(_hits(corpus, places, finds[0]))
    hits = sorted((hit for find in finds for hit in _limited(_hits(corpus, places, find))), reverse=True)
    return list({hit.line: hit for hit in hits}.values())[::-1]


def _loose_hits(corpus: Corpus, places: list[Place], reading: _Reading, finders: _Finders) -> Iterator[Hit]:
    finder = cache(finders.loose)

    def hits_in(place: Place, in_prose: bool) -> Iterator[Hit]:
        document = corpus.documents[place.number]
        for pattern in reading.patterns:
            find, finds_more = finder(pattern, reading.is_plain, in_prose)
            for search in (wrapped_matches, folded_matches) if finds_more else (folded_matches,):
                for match in search(document, place.start, place.end, find):
                    yield _hit(document.text, place.number, match)[0]

    for place in places:
        document = corpus.documents[place.number]
        if not may_be_prose(document) or any(hits_in(place, in_prose=True)):
            yield from hits_in(place, is_prose(document))


def _joined(exact: list[Hit], loose: Iterable[Hit]) -> list[Hit]:
    """The exact hits, and each loose one that is not on a line, or at a match, that has its hit already."""
    lines = {hit.line[:2] for hit in exact}

    def is_new(hit: Hit) -> bool:
        number = hit.line.number
        if hit.line[:2] in lines:
            return False
        index = bisect_right(exact, (number, hit.match_end - 1), key=lambda one: (one.line.number, one.match))
        if index and exact[index - 1].line.number == number and exact[index - 1].match_end > hit.match:
            return False
        lines.add(hit.line[:2])
        return True

    added = _limited(filter(is_new, loose), len(exact))
    return sorted([*exact, *added]) if added else exact


def _literal(needle: str, ignore_case: bool, fallback: Finder) -> Finder:
    """Finds plain text with str.find, on a lowered slab at a time if need be: several times faster than a regex."""
    lowered = needle.lower()
    source, offset, slab = "", 0, ""

    def exactly(text: str, start: int, end: int) -> Span | None:
        at = text.find(needle, start, end)
        return (at, at + len(needle)) if at >= 0 else None

    def in_any_case(text: str, start: int, end: int) -> Span | None:
        nonlocal source, offset, slab
        while start < end:
            if text is not source or not offset <= start < offset + _SLAB:
                # A byte for each character, so that offsets hold.
                piece = text[start : start + _SLAB + len(needle)].encode("ascii", "replace")
                source, offset, slab = text, start, piece.lower().decode()
            if (at := slab.find(lowered, start - offset, end - offset)) >= 0:
                return offset + at, offset + at + len(needle)
            start = offset + _SLAB
        return None

    if not ignore_case or lowered == needle.upper():
        return exactly
    return in_any_case if needle.isascii() and "?" not in needle else fallback


def _hits(corpus: Corpus, places: list[Place], find: Finder) -> Iterator[Hit]:
    for number, at, stop in places:
        text = corpus.documents[number].text
        while at < stop and (match := find(text, at, stop)) and match[0] < stop:
            hit, at = _hit(text, number, match)
            yield hit


def _hit(text: str, number: int, match: Span) -> tuple[Hit, int]:
    """A match with its lines, or with a window in a very long line, and where to look for the next."""
    first, last = match[0], max(match[0], match[1] - 1)
    # The searches for line ends are bounded, or one 100 MB line would be scanned at every hit.
    start = text.rfind("\n", max(first - LONG_LINE, 0), first) + 1
    after = end = text.find("\n", last, last + LONG_LINE) + 1 or len(text)
    if (first - start) + (end - last) > LONG_LINE + 2 * _WINDOW + 2:
        start, end, after = max(start, first - _WINDOW), min(end, last + 1 + _WINDOW), last + 1
    return Hit(Place(number, start, end), first, match[1]), after


def _limited(hits: Iterable[Hit], already: int = 0) -> list[Hit]:
    found = list(islice(hits, max(MAX_HITS - already, 0) + 1))
    if found and already + len(found) > MAX_HITS:
        raise Error(
            f"More than {MAX_HITS:,} lines match, which is grep's limit. "
            "Narrow the pattern or where=, or count in code with re."
        )
    return found
