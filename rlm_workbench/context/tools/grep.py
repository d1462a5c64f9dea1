"""grep: every line that matches a pattern, read as its writer most likely meant it."""

import re
import time
from collections.abc import Callable
from typing import Any

from rlm_workbench.context.corpus import Corpus, Place, Within
from rlm_workbench.context.document import LONG_LINE
from rlm_workbench.context.spans import Span, merge
from rlm_workbench.context.tools.display import Display, Shown
from rlm_workbench.context.tools.hits import Hit, neighbours, show_hits
from rlm_workbench.errors import Error

MAX_HITS = 200_000
MAX_AROUND = 50
SECONDS = 3.0  # for a pattern, and as much again for every 20 million characters
_WINDOW = 200  # characters kept on each side of a match in a very long line
_SLAB = 1 << 18
_SYNTAX = re.compile(r"[\\.^$*+?{}\[\]|()]")
_CODE = re.compile(r"\w[(\[]|\+\+")

Finder = Callable[[str, int, int], Span | None]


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
        value.append({"ref": f"{name}:{document.locate(start, end)}", "document": name, "text": text})

    if not hits and not ignore_case:
        remark += " Case counts here: a pattern in lower case matches any case."
    show_hits(corpus, display, hits, sorted({place.number for place in places}), around, pattern, remark)
    return Shown(value, display.text, merge(corpus.span(hit.line) for hit in hits))


def _search(corpus: Corpus, places: list[Place], pattern: str, ignore_case: bool) -> tuple[list[Hit], str]:
    """The hits of the pattern's most sensible reading, and a remark if that was not as a regular expression."""
    import regex

    seconds = SECONDS * (1 + sum(end - start for _, start, end in places) / 20e6)
    deadline = time.monotonic() + seconds

    def matching(source: str) -> Finder:
        compiled = regex.compile(source, regex.MULTILINE | (regex.IGNORECASE if ignore_case else 0))

        def find(text: str, start: int, end: int) -> Span | None:
            match = compiled.search(text, start, end, timeout=max(deadline - time.monotonic(), 0.001))
            return match.span() if match else None

        return find

    def literally(*needles: str) -> list[Hit]:
        finders = [_literal(needle, ignore_case, matching(regex.escape(needle))) for needle in needles or [pattern]]
        hits = sorted((hit for find in finders for hit in _hits(corpus, places, find)), reverse=True)
        return list({hit.line: hit for hit in hits}.values())[::-1]

    try:
        alternatives = pattern.split("|")
        if len(alternatives) <= 8 and all(word and not _SYNTAX.search(word) for word in alternatives):
            return literally(*alternatives), ""
        if re.search(r"\{\d*,?\d{5,}", pattern):  # compiling that many repeats would take gigabytes
            return literally(), " Searched as plain text: a repeat count must be under 10,000."
        try:
            finder = matching(pattern)
        except (regex.error, RecursionError) as error:
            return literally(), f" Searched as plain text, since it is no valid regex ({error})."
        like_code = _CODE.search(pattern) and not re.search(r"[\\|]", pattern)
        if like_code and (hits := literally()):
            return hits, " Searched as plain text."
        if hits := _hits(corpus, places, finder):
            return hits, ""
        if not like_code and (hits := literally()):
            return hits, " Searched as plain text, since it matches nothing as a regex."
        return [], " For alternatives write a|b, with no backslash." if "\\|" in pattern else ""
    except TimeoutError:
        raise Error(
            f"The pattern took over {seconds:.0f} s. Avoid nested repeats such as (a+)+ and a leading .*, "
            "or narrow the search with where=."
        ) from None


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


def _hits(corpus: Corpus, places: list[Place], find: Finder) -> list[Hit]:
    hits: list[Hit] = []
    for number, at, stop in places:
        text = corpus.documents[number].text
        while at < stop and (match := find(text, at, stop)) and match[0] < stop:
            first, last = match[0], max(match[0], match[1] - 1)
            # The searches for line ends are bounded, or one 100 MB line would be scanned at every hit.
            start = text.rfind("\n", max(first - LONG_LINE, 0), first) + 1
            end = text.find("\n", last, last + LONG_LINE) + 1 or len(text)
            at = end
            if (first - start) + (end - last) > LONG_LINE + 2 * _WINDOW + 2:
                start, end, at = max(start, first - _WINDOW), min(end, last + 1 + _WINDOW), last + 1
            hits.append(Hit(Place(number, start, end), first))
            if len(hits) > MAX_HITS:
                raise Error(
                    f"More than {MAX_HITS:,} lines match, which is grep's limit. "
                    "Narrow the pattern or where=, or count in code with re."
                )
    return hits
