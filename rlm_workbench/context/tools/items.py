"""What llm_map works through: chunks, documents, rows, or the places and texts in a list."""

import contextlib
import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from rlm_workbench.context.corpus import Corpus, Place
from rlm_workbench.context.spans import Span, intersect
from rlm_workbench.context.structure.tables import ROW
from rlm_workbench.context.values import has_rows
from rlm_workbench.errors import Error

_NEARBY = 1_000_000  # characters scanned for a piece of text before the index is asked
_REF = re.compile(r"\S:(?:[LCRpt]|slide|sheet|cell)\d[\w:-]*$|\S:§\S+$")
_PATH = re.compile(r"\S*[*/]\S*|.+(?:\.\w{1,5}|…)")
_LINE = re.compile(r"^[^\S\n]*\S", re.MULTILINE)
_ROW = re.compile(rf"{ROW}|[^\n]*\n")  # a row whose quote is never closed ends with its line


class Item(NamedTuple):
    """One thing to ask about. `span` is None for text that is not the context's; `header` names a table's columns."""

    ref: str
    span: Span | None
    text: str
    header: str
    is_verbatim: bool = True  # False for a record that only holds the text at `span`, among other things


def items(corpus: Corpus, over: Any, trace: Callable[[str], list[Span]]) -> list[Item]:
    if isinstance(over, list | tuple):
        return _listed(corpus, over, trace)
    word = over if isinstance(over, str) else None
    if word == "rows" or (word == "documents" and len(corpus.parts) == 1 and has_rows(corpus.parts[0].value)):
        return [_item(corpus, row) for place in corpus.places(None) for row in _rows(corpus, place.number)]
    if word == "documents":
        return [_item(corpus, place)._replace(ref=corpus.names.all[place.number]) for place in corpus.places(None)]
    within = [corpus.span(place) for place in corpus.select(None if word == "chunks" else over)]
    return [
        _item(corpus, corpus.place(span))
        for one in within
        for first, stop in corpus.chunks_in([one])
        for chunk in range(first, stop)
        for span in intersect([corpus.chunk_span(chunk)], [one])
    ]


def _item(corpus: Corpus, place: Place) -> Item:
    document, span = corpus.documents[place.number], corpus.span(place)
    text = document.text[place.start : place.end]
    return Item(corpus.ref(span, exact=True), span, text, document.header_at(place.start))


def _rows(corpus: Corpus, number: int) -> Iterator[Place]:
    """A table's rows under its header, or the lines of any other document, each with the blank lines after it."""
    document = corpus.documents[number]
    text, units = document.text, document.units
    if units and units.prefix == "R":
        starts = list(map(int, units.starts))
    elif document.kind == "table" and not units:
        body = text.find(document.header) + len(document.header) + 1 if document.header else 0
        starts = [row.start() for row in _ROW.finditer(text + "\n", body) if row[0].strip(" ,;|\t\n")]
    else:
        starts = [0, *[line.start() for line in _LINE.finditer(text)][1:]]
    return (Place(number, start, end) for start, end in pairwise([*starts, len(text)]))


def _listed(corpus: Corpus, over: list[Any] | tuple[Any, ...], trace: Callable[[str], list[Span]]) -> list[Item]:
    rows = _rows_by_text(corpus, {entry for entry in over if isinstance(entry, str)})
    named = _places_named(corpus, over, rows.keys())
    texts = [
        None if places else entry if isinstance(entry, str) else json.dumps(entry, ensure_ascii=False, default=str)
        for entry, places in zip(over, named, strict=True)
    ]
    found: list[Item] = []
    taken: set[Span] = set()
    cursor = corpus.whole(0)._replace(end=0)
    for position, (places, text) in enumerate(zip(named, texts, strict=True)):
        if text is None:
            for place in places:
                if place.start < place.end and corpus.span(place) not in taken:
                    taken.add(corpus.span(place))
                    found.append(_item(corpus, place))
            continue
        # Equal texts may be different rows, and dropping one would spoil a count: each takes the next place.
        located = rows[text].pop() if rows.get(text) else _after(corpus, cursor, text)
        if located is None and len(spans := trace(text)) == 1:
            same = not isinstance(over[position], str) or corpus.text(spans[0]).strip() == text.strip()
            located = corpus.place(spans[0]) if same else None
        if located is None or corpus.span(located) in taken:
            found.append(Item(f"item {position}", None, text, ""))
        else:
            taken.add(corpus.span(located))
            found.append(_item(corpus, located)._replace(text=text, is_verbatim=isinstance(over[position], str)))
            cursor = located
    return found


def _places_named(corpus: Corpus, over: Sequence[Any], rows: Collection[str]) -> list[list[Place]]:
    """The places that each entry names, or none for one that is data.

    A document's exact name or a good ref is a place. Globs, partial names and bad refs are easily mistaken for data,
    so they count as places only in a list that holds nothing else.
    """
    written = [_as_written(entry, rows) for entry in over]
    if any(isinstance(entry, Mapping) and re.fullmatch(r"item \d+", str(entry.get("ref"))) for entry in over):
        raise Error("A result for a text that is not the context's names no place. Pass the text itself again.")
    exact = [_exact(corpus, text) for text in written]
    doubtful = [text for text, places in zip(written, exact, strict=True) if not places]
    if all(_REF.search(text) or _loose(corpus, text) for text in doubtful):
        return [places or corpus.select(text) for text, places in zip(written, exact, strict=True)]
    return [[] if text == "context" else places for text, places in zip(written, exact, strict=True)]


def _as_written(entry: Any, rows: Collection[str]) -> str:
    """The entry's text if that could name a place, or else ""."""
    text = entry.get("ref") if isinstance(entry, Mapping) else entry
    return text if isinstance(text, str) and len(text) <= 500 and "\n" not in text and text not in rows else ""


def _exact(corpus: Corpus, text: str) -> list[Place]:
    if text in corpus.names.exact or _REF.search(text):
        with contextlib.suppress(Error):
            return corpus.select(text)
    return []


def _loose(corpus: Corpus, text: str) -> list[Place]:
    if _PATH.fullmatch(text) and re.search(r"\w", text) and not re.search(r"\w\*\*|\*\*\w", text):
        with contextlib.suppress(Error):
            return corpus.select(text)
    return []


def _rows_by_text(corpus: Corpus, wanted: set[str]) -> dict[str, list[Place]]:
    """For each wanted text that is a list's item, its rows, last first."""
    rows: dict[str, list[Place]] = {}
    for number, part in enumerate(corpus.parts if wanted else []):
        if isinstance(part.value, list | tuple):
            for item, row in zip(part.value, _rows(corpus, number), strict=False):
                if isinstance(item, str) and item in wanted:
                    rows.setdefault(item, []).append(row)
    return {text: places[::-1] for text, places in rows.items()}


def _after(corpus: Corpus, cursor: Place, text: str) -> Place | None:
    """The text, as whole words, soon after the piece before it: pieces mostly come in the context's order."""
    source = corpus.documents[cursor.number].text
    start = source.find(text, cursor.end, cursor.end + len(text) + _NEARBY) if text.strip() else -1
    end = start + len(text)
    if start < 0 or (len(text) < 40 and (source[start - 1 : start].isalnum() or source[end : end + 1].isalnum())):
        return None
    return Place(cursor.number, start, end + (source[end : end + 1] == "\n" and not text.endswith("\n")))
