"""check_quote: whether a quote is the source's own words, where it stands, and what differs if it is not."""

import difflib
import operator
import re
from collections.abc import Iterable, Iterator
from itertools import compress, count, islice, pairwise, repeat
from typing import NamedTuple

from rlm_workbench.context.corpus import Corpus, Place
from rlm_workbench.context.quotes.furniture import furniture
from rlm_workbench.context.quotes.words import LIGATURES, find, letters_of, word_pairs, words_of
from rlm_workbench.context.spans import Span
from rlm_workbench.context.tools.display import one_line
from rlm_workbench.errors import Error
lazy from rlm_workbench.context.context import Context

MAX_QUOTE = 20_000
MAX_ELISION = 1_000  # characters that one "..." may stand for
_MARGIN = 600
_WINDOWS = 30  # places looked at closely for each anchor
_EITHER = {plain: f"(?:{plain}|[fil]?[ﬀ-ﬄ][il]?)" for plain in LIGATURES.values()}
_ELISION = re.compile(r"\s*(?:\[\s*(?:\.\.\.|…)\s*\]|\.\.\.+|\. \. \.|…)\s*")
_LABEL = re.compile(
    r"^[ \t]*(?:\*?(?:\d+|(?:[LCRpt§]|sheet|slide)[\w:./-]+)\||L\d+: |\[(?:p\d|slide\d|cell\d|§)[^\]\n]*\]$)", re.M
)
_REVERSING = re.compile(
    r"\b(?:not?|never|nor|neither|none|nothing|cannot|without|unless|except\w*|exclud\w+|only|if|until|but)\b"
    r"|n['’]t\b|\bnon-|!=|[-−!]\Z",
    re.IGNORECASE,
)


class Evidence(NamedTuple):
    """A checked quote. Verified, `quote` is the source's own text at `ref`; if not, `problem` says what differs."""

    ref: str
    quote: str
    verified: bool
    span: Span | None
    problem: str


def check_quote(context: Context, quote: str, ref: str | None = None, anywhere: bool = True) -> Evidence:
    """Spacing, line-end hyphens, ligatures, quote marks and page furniture may differ from the source; nothing else.

    With `anywhere=False`, a quote that is not at its ref is looked for no further.
    """
    corpus, given = context.corpus, str(ref or "")
    if not isinstance(quote, str) or not re.search(r"\w", quote):
        return Evidence(given, str(quote or ""), False, None, "The quote has no words. Copy some from the source.")
    if len(quote) > MAX_QUOTE:
        return Evidence(given, quote, False, None, f"The quote is over {MAX_QUOTE:,} characters. Quote the key lines.")
    try:
        cited = corpus.resolve(given) if given else None
    except Error:
        cited = None
    search = _Search(corpus, cited, anywhere)
    place = search.as_written(quote) or search.elided(quote)
    if place is None:
        return Evidence(given, quote, False, None, search.problem or search.difference(_LABEL.sub("", quote)))
    span = corpus.span(place)
    return Evidence(corpus.ref(span), corpus.text(span), True, span, "")


class _Search:
    """The hunt for one quote: at the cited place, then in its document, then everywhere."""

    def __init__(self, corpus: Corpus, cited: Place | None, anywhere: bool) -> None:
        self.corpus, self.cited, self.anywhere = corpus, cited, anywhere
        self.looked_at: dict[Place, str] = {}  # each window's letters
        self.problem = ""

    def as_written(self, quote: str) -> Place | None:
        """Find the quote as it is, or without what a model copies along with one: labels, quote marks, escapes."""
        unlabelled = _LABEL.sub("", quote)
        bare = re.sub(r"""\A(?:\.\.\.|…|["“'‘`]+)|(?:\.\.\.|…|["”'’`]+)\Z""", "", unlabelled.strip())
        for reading in dict.fromkeys([quote, unlabelled, bare, bare.replace("\\n", "\n").replace('\\"', '"')]):
            for place in self.occurrences(reading):
                # In "15|apples" the number may be data, and then what is left does not start a line.
                before = self.corpus.documents[place.number].text[max(place.start - 200, 0) : place.start]
                if reading == quote or not (re.match(r"\s*\d+\|", quote) and re.search(r"\|\s*\Z", before)):
                    return place
        return None

    def elided(self, quote: str) -> Place | None:
        """The whole passage that a quote with "..." stands for, unless what it leaves out could reverse it."""
        pieces = [piece for piece in _ELISION.split(_LABEL.sub("", quote).strip('"“” ')) if words_of(piece)]
        for first in islice(self.occurrences(pieces[0]), _WINDOWS) if len(pieces) > 1 else ():
            number, text, found = first.number, self.corpus.documents[first.number].text, [first]
            for piece in pieces[1:]:
                after = found[-1].end
                place = self._within(piece, Place(number, after, after + MAX_ELISION + 2 * len(piece)), after)
                if place is None or place.start - after > MAX_ELISION:
                    break
                found.append(place)
            else:
                hidden = [text[before.end : after.start] for before, after in pairwise(found)]
                if not (reversing := next(filter(None, map(_REVERSING.search, hidden)), None)):
                    return Place(number, first.start, found[-1].end)
                self.problem = (
                    f'The "..." leaves out "{reversing[0]}", which can change the meaning. Quote the passage whole, or '
                    f"each part on its own. {self._says(Place(number, first.start, found[-1].end))}"
                )
        return None

    def occurrences(self, quote: str) -> Iterator[Place]:
        if not words_of(quote):
            return
        cited, reach, quote = self.cited, 2 * len(quote) + _MARGIN, quote.strip()
        if cited and cited.end - cited.start < 10_000:
            # The quote may run over the ref's edge, but one that lies inside comes first.
            for start in (cited.start, cited.start - len(quote)):
                place = self._within(quote, Place(cited.number, start, cited.end + reach), start)
                if place and place.start < cited.end and place.end > cited.start:
                    yield place
        for scope in self._scopes():
            for anchor in _anchors(quote):
                places = self._others_with(anchor) if scope is None else [scope]
                for number, start, end in islice(self._hits(anchor, places), _WINDOWS * (10 if anchor == quote else 1)):
                    window = Place(number, start, end) if anchor == quote else Place(number, start - reach, end + reach)
                    if place := self._within(quote, window, window.start):
                        yield place

    def difference(self, quote: str) -> str:
        """What to tell a model about a quote that is not in the source."""
        wanted = [word.text for word in words_of(quote)]
        pairs = {*pairwise(wanted), *word_pairs(quote, 0, len(quote))} or {(word, word) for word in wanted}
        texts = self.corpus.texts
        best = max(
            self.looked_at, key=lambda at: len(pairs & word_pairs(texts[at.number], at.start, at.end)), default=None
        )
        if best:
            number, text = best.number, texts[best.number]
            source = words_of(text, best.start, best.end)
            if (at := text.find(quote.strip(), source[0].start, source[-1].end) if source else -1) >= 0:
                around = Place(number, max(at - 30, 0), at + len(quote) + 30)
                return f"The quote begins or ends inside a word or number. {self._says(around)}"
            theirs = [word.text for word in source]
            middle = difflib.SequenceMatcher(None, wanted, theirs, autojunk=False).find_longest_match()
            first = max(middle.b - middle.a - 8, 0)
            source, theirs = source[first:][: len(wanted) + 40], theirs[first:][: len(wanted) + 40]
            blocks = difflib.SequenceMatcher(None, wanted, theirs, autojunk=False).get_matching_blocks()[:-1]
            if 2 * sum(block.size for block in blocks) >= len(wanted) > 0:
                start = max(blocks[0].b - blocks[0].a, 0)
                end = min(blocks[-1].b + len(wanted) - blocks[-1].a, len(source))
                changes = [
                    f"{_said(wanted[a:b])} where the source has {_said(theirs[start + c : start + d])}"
                    for change, a, b, c, d in difflib.SequenceMatcher(
                        None, wanted, theirs[start:end], False
                    ).get_opcodes()
                    if change != "equal"
                ]
                nearest = self._says(Place(number, source[start].start, source[end - 1].end))
                return f"The quote has {'; '.join(changes[:3]) or 'a sign or a word edge changed'}. {nearest}"
        return "The quote is not in the context. Find the passage with grep or read, and copy its words exactly."

    def _scopes(self) -> list[Place | None]:
        """None stands for all the other documents."""
        cited = self.cited
        if cited is None:
            return [None]
        return list(dict.fromkeys([cited, self.corpus.whole(cited.number), None])) if self.anywhere else [cited]

    def _others_with(self, anchor: str | re.Pattern[str]) -> Iterator[Place]:
        texts, cited = self.corpus.texts, self.cited.number if self.cited else None
        if len(texts) == 1 and cited is not None:
            return iter(())
        holding = (
            map(operator.contains, texts, repeat(anchor)) if isinstance(anchor, str) else map(anchor.search, texts)
        )
        return (self.corpus.whole(number) for number in compress(count(), holding) if number != cited)

    def _says(self, place: Place) -> str:
        span = self.corpus.span(place)
        return f'{self.corpus.ref(span)} says: "{one_line(self.corpus.text(span), 700)}"'

    def _hits(self, anchor: str | re.Pattern[str], places: Iterable[Place]) -> Iterator[Place]:
        for number, start, end in places:
            text = self.corpus.documents[number].text
            if isinstance(anchor, str):
                while (start := text.find(anchor, start, end)) >= 0:
                    if not (anchor[0].isascii() and (text[start - 1 : start] + anchor[0]).isalnum() and start):
                        yield Place(number, start, start + len(anchor))
                    start += 1
            else:
                yield from (Place(number, *hit.span()) for hit in anchor.finditer(text, start, end))

    def _within(self, quote: str, window: Place, earliest: int) -> Place | None:
        """The quote in a window. The words are read from further out, so that none at the edge is taken in part."""
        document = self.corpus.documents[window.number]
        start, end = max(window.start - 100, 0), min(window.end + 100, len(document.text))
        if (seen := Place(window.number, start, end)) not in self.looked_at:
            self.looked_at[seen] = letters_of(document.text[start:end])
        skippable = furniture(document, start, end)
        if not skippable and letters_of(quote) not in self.looked_at[seen]:
            return None
        source = [word for word in words_of(document.text, start, end) if earliest <= word.start < window.end]
        span = find(quote, words_of(quote), document.text, source, [])
        if span is None and skippable:
            span = find(quote, words_of(quote), document.text, source, skippable)
        return Place(window.number, *span) if span else None


def _anchors(quote: str) -> Iterator[str | re.Pattern[str]]:
    """What to scan for: the quote itself, its words with any spacing, then a few short runs of them."""
    yield quote
    words = re.findall(r"\w+", " ".join(word.text for word in words_of(quote)))
    length = 3 if len(words) > 7 else 1
    runs = [words[at : at + length] for at in range(len(words) - length + 1)]
    third = len(runs) // 3 + 1
    longest = [max(runs[at : at + third], key=lambda run: len("".join(run))) for at in range(0, len(runs), third)]
    for pattern in dict.fromkeys(r"\W*".join(run) for run in [words[:40], *longest] if run):
        yield re.compile(re.sub("ff[il]?|f[il]", lambda letters: _EITHER[letters[0]], pattern))


def _said(words: list[str]) -> str:
    return f'"{one_line(" ".join(words), 60)}"' if words else "nothing"
