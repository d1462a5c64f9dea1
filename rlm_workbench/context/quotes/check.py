"""check_quote: whether a quote is the source's own words, where it stands, and what differs if it is not."""

import math
import operator
import re
from collections.abc import Collection, Iterator
from itertools import compress, count, islice, pairwise, repeat
from typing import NamedTuple

from rlm_workbench.context.corpus import Corpus, Place
from rlm_workbench.context.document import Document
from rlm_workbench.context.marks import Mark
from rlm_workbench.context.quotes.anchors import Anchor, anchors, hits
from rlm_workbench.context.quotes.difference import wrong_marks, wrong_words
from rlm_workbench.context.quotes.matching import has_clean_edges, has_its_marks, matches
from rlm_workbench.context.quotes.notation import is_json
from rlm_workbench.context.quotes.passage import Quote, Source
from rlm_workbench.context.quotes.words import Word, word_pairs, words_of
from rlm_workbench.context.spans import Span
from rlm_workbench.context.standing import ASIDES, REMARKS, marks_over
from rlm_workbench.context.structure import sections
from rlm_workbench.context.tools.display import one_line
from rlm_workbench.context.wrapping import is_prose
from rlm_workbench.errors import Error
lazy from rlm_workbench.context.context import Context

MAX_QUOTE = 20_000
MAX_ELISION = 1_000  # characters that one "..." may stand for
_MARGIN = 600
_WINDOWS = 30  # places looked at closely for each anchor
_LOOSE_WITHIN = 5_000_000  # characters: in more, the loosest anchor takes too long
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
    """Spacing, notation and page furniture may differ from the source, and asides may be passed over; nothing else.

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
    place = _with_whole_marks(corpus, place)
    span = corpus.span(place)
    return Evidence(_ref(corpus, place), corpus.text(span), True, span, "")


class _Search:
    """The hunt for one quote: at the cited place, then in its clause, then in its document, then everywhere."""

    def __init__(self, corpus: Corpus, cited: Place | None, anywhere: bool) -> None:
        self.corpus, self.cited, self.anywhere = corpus, cited, anywhere
        self.looked_at: dict[Place, None] = {}
        self.problem = ""
        self._quotes: dict[tuple[str, bool, bool], Quote] = {}
        self._in_remarks: set[Place] = set()  # matches inside a comment or a picture's mark, which the quote lacks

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
            number, found = first.number, [first]
            for piece in pieces[1:]:
                after = found[-1].end
                places = self._within(piece, Place(number, after, after + MAX_ELISION + 2 * len(piece)))
                place = next((one for one in places if (one in self._in_remarks) == (first in self._in_remarks)), None)
                if place is None or place.start - after > MAX_ELISION:
                    break
                found.append(place)
            else:
                whole = Place(number, first.start, found[-1].end)
                left_out = [self._left_out(before, after) for before, after in pairwise(found)]
                if not (reversing := next(filter(None, map(_REVERSING.search, left_out)), None)):
                    return whole
                self.problem = (
                    f'The "..." leaves out "{reversing[0]}", which can change the meaning. Quote the passage whole, or '
                    f"each part on its own. {self._says(whole)}"
                )
        return None

    def occurrences(self, quote: str) -> Iterator[Place]:
        if not words_of(quote):
            return
        cited, reach, quote = self.cited, 2 * len(quote) + _MARGIN, quote.strip()
        if cited and cited.end - cited.start < 10_000:
            # The quote may run over the ref's edge, but one that lies inside comes first.
            places = [place for place in self._within(quote, self._round(cited, reach)) if _overlap(place, cited)]
            yield from sorted(places, key=lambda place: place.start < cited.start or place.end > cited.end)
        for scope in self._scopes():
            size = scope.end - scope.start if scope else self.corpus.starts[-1]
            for anchor in anchors(quote, loosely=size < _LOOSE_WITHIN):
                is_whole = anchor == quote
                scanned = self._others_with(anchor) if scope is None else [scope]
                for hit in islice(hits(self.corpus, anchor, scanned), _WINDOWS * (10 if is_whole else 1)):
                    for place in self._within(quote, hit if is_whole else self._round(hit, reach)):
                        if scope is None or _overlap(place, scope):
                            yield place

    def difference(self, quote: str) -> str:
        """What to tell a model about a quote that is not in the source."""
        documents = self.corpus.documents
        for number, start, end in self.looked_at:
            document = documents[number]
            reading = self._readings(quote, document)[0]
            has_marks = reading.marks or marks_over(document, start, end)
            if has_marks and (found := wrong_marks(reading, Source(document, start, end, ASIDES))):
                return f"{found.message} {self._says(Place(number, *found.span))}"
        wanted = [word.text for word in words_of(quote)]
        pairs = {*pairwise(wanted), *word_pairs(quote)}

        def likeness(window: Place) -> tuple[int, int]:
            text = documents[window.number].text[max(window.start - 100, 0) : window.end + 100]
            return len(pairs & word_pairs(text)), sum(word in text for word in wanted[:10])

        if best := max(self.looked_at, key=likeness, default=None):
            reading = self._readings(quote, documents[best.number])[-1]
            if found := wrong_words(reading, Source(documents[best.number], best.start, best.end, reading.kept)):
                return f"{found.message} {self._says(Place(best.number, *found.span))}"
        return "The quote is not in the context. Find the passage with grep or read, and copy its words exactly."

    def _scopes(self) -> list[Place | None]:
        """None stands for all the other documents."""
        cited = self.cited
        if cited is None:
            return [None]
        if not self.anywhere:
            return [cited]
        # "§3-ending" stops at the heading of 3.1, and "L40" may be the heading of the clause that is meant.
        document = self.corpus.documents[cited.number]
        holding = [
            Place(cited.number, section.start, section.end)
            for section in (sections(document) if is_prose(document) else [])
            if section.start <= cited.start and cited.end <= section.end
        ]
        return list(dict.fromkeys([cited, *reversed(holding), self.corpus.whole(cited.number), None]))

    def _others_with(self, anchor: Anchor) -> Iterator[Place]:
        texts, cited = self.corpus.texts, self.cited.number if self.cited else None
        if len(texts) == 1 and cited is not None:
            return iter(())
        holding = (
            map(operator.contains, texts, repeat(anchor)) if isinstance(anchor, str) else map(anchor.search, texts)
        )
        return (self.corpus.whole(number) for number in compress(count(), holding) if number != cited)

    def _round(self, place: Place, reach: int) -> Place:
        """A place and so many characters on each side, not counting the asides that a quote may pass over."""
        document, wider = self.corpus.documents[place.number], reach
        while wider < reach + MAX_QUOTE:
            marks = marks_over(document, place.start - wider, place.end + wider)
            needed = reach + sum(mark.end - mark.start for mark in marks if mark.kind in ASIDES)
            if needed <= wider:
                break
            wider = min(needed, reach + MAX_QUOTE)
        return Place(place.number, max(place.start - wider, 0), min(place.end + wider, len(document.text)))

    def _within(self, quote: str, window: Place) -> Iterator[Place]:
        """Each match in a window: in what stands first, and then inside comments and pictures' marks."""
        document = self.corpus.documents[window.number]
        self.looked_at[window] = None
        remarks = sorted(REMARKS.intersection(mark.kind for mark in marks_over(document, window.start, window.end)))
        for reading in self._readings(quote, document):
            yield from self._matches(reading, window, reading.kept)
            for kind in remarks:
                if kind not in reading.kept:
                    for place in self._matches(reading, window, {*reading.kept, kind}, inside=kind):
                        self._in_remarks.add(place)
                        yield place

    def _matches(
        self, quote: Quote, window: Place, kept: Collection[Mark], inside: Mark | None = None
    ) -> Iterator[Place]:
        def agree(ours: Word, theirs: Word) -> bool:
            return has_its_marks(ours._replace(marks=(*ours.marks, (inside, ""))) if inside else ours, theirs)

        source = Source(self.corpus.documents[window.number], window.start, window.end, kept)
        for run in matches(quote, source, agree):
            start, end = source.view.source_span(source.words[run[0]].start, source.words[run[-1]].end)
            if window.start <= start and end <= window.end and has_clean_edges(source, run):
                yield Place(window.number, start, end)

    def _readings(self, quote: str, document: Document) -> list[Quote]:
        """The ways to read a quote from this document. One may stop inside a mark, or be copied with its escapes."""
        keys = [(quote, document.has_marks, False)]
        if document.has_marks and (unclosed := quote.count("[") - quote.count("]")) > 0:
            keys.append((quote + "]" * unclosed, True, False))
        if "\\" in quote and is_json(document):
            keys.append((quote, document.has_marks, True))
        for key in keys:
            if key not in self._quotes:
                self._quotes[key] = Quote(*key)
        return [self._quotes[key] for key in keys]

    def _left_out(self, before: Place, after: Place) -> str:
        """The words between two pieces of a quote: those that stand, and those of an aside that either lies in."""
        document = self.corpus.documents[before.number]
        marks = marks_over(document, before.end, after.start)
        kept = {mark.kind for mark in marks if mark.start < before.end or mark.end > after.start}
        view = Source(document, before.end, after.start, kept).view
        return view.text[view.offset(before.end) : view.offset(after.start)]

    def _says(self, place: Place) -> str:
        place = _with_whole_marks(self.corpus, place, within=300)
        span = self.corpus.span(place._replace(end=min(place.end, len(self.corpus.texts[place.number]))))
        return f'{_ref(self.corpus, self.corpus.place(span))} says: "{one_line(self.corpus.text(span), 700)}"'


def _with_whole_marks(corpus: Corpus, place: Place, within: float = math.inf) -> Place:
    """A place widened to the ends of the marks that it cuts, if those are within so many characters."""
    number, start, end = place
    marks = marks_over(corpus.documents[number], start, end)
    starts = [mark.start for mark in marks if start - mark.start <= within]
    ends = [mark.end for mark in marks if mark.end - end <= within]
    return Place(number, min([start, *starts]), max([end, *ends]))


def _ref(corpus: Corpus, place: Place) -> str:
    return f"{corpus.names.all[place.number]}:{corpus.documents[place.number].cite(place.start, place.end)}"


def _overlap(one: Place, other: Place) -> bool:
    return one.start < other.end and one.end > other.start
