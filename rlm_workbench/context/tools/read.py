"""read: the text that a ref names, labelled so that any part of it can be cited."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

from rlm_workbench.context import structure
from rlm_workbench.context.corpus import Corpus, Place
from rlm_workbench.context.document import Document
from rlm_workbench.context.tools.display import Display, Shown, one_line
from rlm_workbench.errors import Error

MAX_LINES = 2_000
MAX_CHARACTERS = 50_000


def places_of(corpus: Corpus, ref: Any, expand: bool) -> list[Place]:
    """What a call of read asks for, if that is not too much."""
    places = corpus.select(ref)
    if expand:
        places = [_widened(corpus, place) for place in places]
    places = list(dict.fromkeys(places))
    if not _fit(corpus, places):
        number, start, end = places[0]
        document = corpus.documents[number]
        narrower = document.locate(start, min(end, start + MAX_LINES // 2))
        if not _fit(corpus, [Place(number, *document.resolve(narrower))]):
            narrower = f"C{start}-C{start + MAX_LINES}"
        raise Error(
            f"That is {sum(end - start for _, start, end in places):,} characters; read gives at most "
            f"{MAX_CHARACTERS:,}, or {MAX_LINES:,} lines. Name a narrower ref, such as "
            f"'{corpus.names.short(number)}:{narrower}'. get_outline and grep find one; llm_map reads everything."
        )
    return places


def read(corpus: Corpus, display: Display, places: list[Place]) -> Shown:
    texts = []
    for number, start, end in places:
        document = corpus.documents[number]
        texts.append(document.text[start:end])
        display.say(f"## {corpus.names.short(number)}:{document.locate(start, end, exact=True)}")
        if (header := document.header_at(start)) and header not in texts[-1][: len(header) + 200]:
            display.say(one_line(header, 1_000))
        for label, first, last in labelled(document, start, end):
            display.excerpt(label, document.text, Place(number, first, last))
    return Shown("\n".join(texts), display.text, [])


def _fit(corpus: Corpus, places: list[Place]) -> bool:
    return (
        sum(end - start for _, start, end in places) <= MAX_CHARACTERS
        and sum(corpus.documents[number].text.count("\n", start, end) for number, start, end in places) <= MAX_LINES
    )


def _widened(corpus: Corpus, place: Place) -> Place:
    """The innermost section round a place or, where there is none of a readable size, the chunks that hold it."""
    number, start, end = place
    holding = [
        Place(number, section.start, section.end)
        for section in structure.sections(corpus.documents[number])
        if section.start <= start and end <= section.end and section.end - section.start > end - start
    ]
    candidates = sorted(holding, key=lambda wider: wider.end - wider.start)[:1]
    for first, stop in corpus.chunks_in([corpus.span(place)]):
        candidates.append(corpus.place((corpus.chunk_span(first)[0], corpus.chunk_span(stop - 1)[1])))
    return next((wider for wider in candidates if _fit(corpus, [wider])), place)


def labelled(document: Document, start: int, end: int) -> Iterator[tuple[str, int, int]]:
    """Lines under their numbers; rows and subtitles under their names; pages, slides and sections under a mark."""
    text, units = document.text, document.units
    line = bisect_right(document.line_starts, start)
    while start < end:
        stop = text.find("\n", start, end) + 1 or end
        if units is None:
            label = f"{line}|"
        elif units.prefix == "sheet" or start < units.starts[0]:
            label = f"{document.locate(start, stop)}|"
        else:
            unit = units.at(start)
            stop = min(units.starts[unit + 1], end) if unit + 1 < len(units.starts) else end
            label = f"{units.name(unit)}|" if units.prefix in ("R", "t") else f"[{units.name(unit)}]\n"
        yield label, start, stop
        start, line = stop, line + 1
