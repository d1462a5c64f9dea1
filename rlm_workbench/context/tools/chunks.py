"""get_chunks and search: chunks in order, or by how well they fit a query."""

import re
import unicodedata
from collections import Counter
from typing import Any

from rlm_workbench.context.corpus import Corpus, Place, Within
from rlm_workbench.context.folding import folded, line_end_hyphens, shifted_digits
from rlm_workbench.context.spans import merge
from rlm_workbench.context.tools.display import ROOM, Display, Shown, count, one_line
from rlm_workbench.errors import Error

_SNIPPET = 320
_ACCENTED = re.compile("[\xc0-\u024f\u1e00-\u1eff]")  # the index holds these letters without their accents


def chunks(corpus: Corpus, display: Display, within: Within) -> Shown:
    indices = [chunk for first, stop in corpus.chunks_in(within) for chunk in range(first, stop)]
    value = [_chunk(corpus, chunk) for chunk in indices]
    display.say(
        f"{count(len(value), 'chunk')}, {count(sum(len(chunk['text']) for chunk in value), 'character')}. "
        "Each is a dict of ref, document, title and text. Sizes and titles:"
    )
    document = None
    for shown, chunk in enumerate(indices):
        if display.size > ROOM // 2:
            display.say(f"... and {len(indices) - shown:,} more, all in the value.")
            break
        number, start, end = corpus.place(corpus.chunk_span(chunk))
        if number != document:
            display.say(f"## {corpus.names.short(number)}")
            document = number
        display.say(f"{corpus.layout.locators[chunk]} ({end - start}) {one_line(corpus.layout.titles[chunk], 70)}")
    return Shown(value, display.text, [])


def search(corpus: Corpus, display: Display, query: str, k: int, within: Within) -> Shown:
    if not isinstance(k, int) or k < 1:
        raise Error("k is how many chunks to return, 1 or more: search('late payment', k=5).")
    if not isinstance(query, str) or not (terms := corpus.chunk_index.terms(query)):
        raise Error("search takes some words, as a str: search('late payment'). To find symbols, use grep.")
    best = corpus.chunk_index.best(terms, k, corpus.chunks_in(within))
    heading = f"{count(len(best), 'chunk')} for {one_line(query, 80)!r}"
    display.say(f"{heading}, best first:" if best else f"{heading}. Try other words, or grep for part of one.")
    for shown, chunk in enumerate(best):
        if display.size > ROOM:
            display.say(f"... and {len(best) - shown:,} more, all in the value.")
            break
        place = corpus.place(corpus.chunk_span(chunk))
        title = one_line(corpus.layout.titles[chunk], 70)
        display.say(f"## {corpus.names.short(place.number)}:{corpus.layout.locators[chunk]} {title}".rstrip())
        text = corpus.documents[place.number].text
        display.excerpt("", text, place, _SNIPPET, _densest(text, place, terms))
    return Shown([_chunk(corpus, chunk) for chunk in best], display.text, merge(map(corpus.chunk_span, best)))


def _chunk(corpus: Corpus, chunk: int) -> dict[str, Any]:
    number, start, end = corpus.place(corpus.chunk_span(chunk))
    layout, text = corpus.layout, corpus.documents[number].text
    return {
        "ref": layout.ref(chunk),
        "document": layout.names[number],
        "title": layout.titles[chunk],
        "text": text[start:end],
    }


def _densest(text: str, place: Place, terms: list[str]) -> int:
    """Where the stretch with the most, and rarest, of the query's words starts."""
    end = min(place.end, place.start + 50_000)
    view = folded(
        text, place.start, end, line_end_hyphens(text, place.start, end) + shifted_digits(text, place.start, end)
    )
    body = _ACCENTED.sub(lambda letter: unicodedata.normalize("NFD", letter[0])[0], view.text).lower()
    # A stem may end in a letter that its word lacks: "liabl", "parti".
    stems = [term[:-1] if len(term) > 4 else term for term in terms[:12]]
    found = sorted((at.start(), rank) for rank, stem in enumerate(stems) for at in re.finditer(re.escape(stem), body))
    held: Counter[int] = Counter()
    best, best_score, ahead = 0, 0.0, 0
    for start, rank in found:
        while ahead < len(found) and found[ahead][0] < start + _SNIPPET // 2:
            held[found[ahead][1]] += 1
            ahead += 1
        if (score := sum(1 / (1 + other) for other, times in held.items() if times)) > best_score:
            best, best_score = start, score
        held[rank] -= 1
    return view.source_span(best, best)[0]
