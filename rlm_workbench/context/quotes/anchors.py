"""Quick scans for the places where a quote may stand, which are then read closely."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from rlm_workbench.context.corpus import Corpus, Place
from rlm_workbench.context.marks import Mark
from rlm_workbench.context.quotes.passage import Quote
from rlm_workbench.context.quotes.words import LIGATURES
from rlm_workbench.context.standing import ASIDES

type Anchor = str | re.Pattern[str]

_EITHER = {plain: f"(?:{plain}|[fil]?[ﬀ-ﬄ][il]?)" for plain in LIGATURES.values()}
_PASSED_OVER = (
    rf"(?:[\W_]|\[(?:{'|'.join(sorted(ASIDES))})[^\]\n]*+\]|\[(?:{'|'.join(Mark)})[^:\]\n]*+:"
    r"|\^\{?\w{1,3}\b|\\[nrt]|\n *+\d++)*?"
)


def anchors(quote: str, loosely: bool) -> Iterator[Anchor]:
    """What to scan for: the quote itself, its words with any spacing, then a few short runs of them.

    The last, if `loosely`, is its first words, with marks, escapes or margin numbers between any two.
    """
    yield quote
    read = Quote(quote, has_marks=True, is_escaped="\\u" in quote)
    words = re.findall(r"\w+", " ".join(word.text for word in read.words))
    length = 3 if len(words) > 7 else 1
    runs = [words[at : at + length] for at in range(len(words) - length + 1)]
    third = len(runs) // 3 + 1
    longest = [max(runs[at : at + third], key=lambda run: len("".join(run))) for at in range(0, len(runs), third)]
    for pattern in dict.fromkeys(r"\W*".join(map(_spellings, run)) for run in [words[:40], *longest] if run):
        yield re.compile(pattern)
    if loosely and (pieces := re.findall(r"\d+|[^\W\d_]+", " ".join(words))):
        # A tracked change or a soft hyphen may lie inside a word, which matters where there is no other word to find.
        pieces = pieces[:5] if len(pieces) > 2 else list("".join(pieces)[:12])
        yield re.compile(_PASSED_OVER.join(map(_spellings, pieces)), re.IGNORECASE)


def hits(corpus: Corpus, anchor: Anchor, places: Iterable[Place]) -> Iterator[Place]:
    for number, start, end in places:
        text = corpus.documents[number].text
        if isinstance(anchor, str):
            while (start := text.find(anchor, start, end)) >= 0:
                if not (anchor[0].isascii() and (text[start - 1 : start] + anchor[0]).isalnum() and start):
                    yield Place(number, start, start + len(anchor))
                start += 1
        else:
            yield from (Place(number, *hit.span()) for hit in anchor.finditer(text, start, end))


def _spellings(word: str) -> str:
    """A pattern for a word with or without ligatures, and with its accents composed, apart or escaped."""
    pattern = re.sub("ff[il]?|f[il]", lambda letters: _EITHER[letters[0]], word)
    if word.isascii():
        return pattern
    escaped = re.escape(word.encode("ascii", "backslashreplace").decode().replace("\\x", "\\u00"))
    return f"(?:{pattern}|{unicodedata.normalize('NFD', word)}|{escaped})"
