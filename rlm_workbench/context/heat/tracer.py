"""One run's memory of what its tools showed and its cells sliced, and the tracing of outgoing text."""

import re
import threading
from collections import Counter, deque
from typing import NamedTuple

from rlm_workbench.context.corpus import Corpus, Place
from rlm_workbench.context.heat import lines
from rlm_workbench.context.heat.expected import Expected, Held
from rlm_workbench.context.heat.index import document_at
from rlm_workbench.context.heat.matching import Outgoing, shared_ahead, shared_behind
from rlm_workbench.context.spans import Span, intersect, merge, size, subtract
from rlm_workbench.context.tools.display import Display

_DISPLAYS = 128
_SHORT_DOCUMENT = 24
_ESCAPE = re.compile(
    r"""\\(?:u(d[89ab]\w\w)\\u(d[c-f]\w\w)|x[0-9a-f]{2}|u[0-9a-f]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4}|[nrtfb'"\\/])""".replace(
        r"\w", "[0-9a-f]"
    )
)
_ESCAPED = dict(zip("nrtfb", "\n\r\t\f\b", strict=True))


class Trace(NamedTuple):
    """The context's characters that a text holds, and how many more it holds that could be from several places."""

    spans: list[Span]
    unplaced: int


class Tracer:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus = corpus
        self._lock = threading.RLock()
        self._displays: deque[tuple[str, list[tuple[int, Place]]]] = deque(maxlen=_DISPLAYS)
        self._expected = Expected()
        self._short_documents: list[int] | None = None
        self._sliced_rows: list[int] = []
        self._sent_rows: Counter[int] = Counter()

    def prepare(self) -> None:
        corpus = self.corpus
        _ = corpus.text_index, corpus.row_index
        with self._lock:
            if self._short_documents is None:
                self._short_documents = []
                for place in corpus.places(None):
                    self.expect(place, corpus.names.all[place.number])
                    if place.end < _SHORT_DOCUMENT and len(self._short_documents) < 1_000:
                        self._short_documents.append(place.number)

    def showed(self, display: Display) -> None:
        with self._lock:
            self._displays.append((display.text, display.excerpts))

    def expect(self, place: Place, label: str = "") -> None:
        """A cell holds this text: as a slice of its own making, or as a whole that a label names."""
        number, start, end = place
        with self._lock:
            self._expected.add(Held(self.corpus.documents[number].text, self.corpus.starts[number], start, end, label))

    def expect_rows(self, place: Place) -> None:
        with self._lock:
            self._sliced_rows.append(self.corpus.span(place)[0])

    def trace(self, text: str, remember: bool = True) -> Trace:
        outgoing = Outgoing(text)
        with self._lock:
            spans = self._displayed(outgoing)
        unplaced = 0
        if gaps := outgoing.gaps():
            self.prepare()
            rest = "\n".join(text[start:end] for start, end in gaps) if any(outgoing.placed) else text
            with self._lock:
                found, unplaced = self._search(rest, remember)
                padded = list(map(self._expected.padded, merge(found)))
            spans += lines.with_line_ends(padded, self._document_at, blank_lines=True)
        return Trace(lines.with_line_ends(spans, self._document_at, blank_lines=False), unplaced)

    def _document_at(self, position: int) -> tuple[str, int]:
        return document_at(self.corpus.texts, self.corpus.starts, position)

    def _displayed(self, outgoing: Outgoing) -> list[Span]:
        """The excerpts in the tools' own views, whole or cut to a head and a tail."""
        text, found = outgoing.text, []
        for age, (shown, excerpts) in enumerate(reversed(self._displays)):
            opening = shown[: shown.find("\n") + 2 or len(shown)] if "\n" in shown else shown
            at = text.find(opening)
            while at >= 0:
                length = shared_ahead(text, at, shown, 0)
                found.append((-length, age, at, shown, excerpts))
                at = text.find(opening, at + length)
        spans: list[Span] = []
        for minus_length, _, at, shown, excerpts in sorted(found, key=lambda one: one[:3]):
            if outgoing.placed[at]:
                continue
            head = -minus_length
            outgoing.settle(at, at + head)
            spans += self._excerpted(excerpts, 0, head)
            if head < len(shown) and (last := text.find(shown[-80:], at + head)) >= 0:
                end = last + len(shown[-80:])
                tail = shared_behind(text, end, shown, len(shown), min(len(shown) - head, end - at - head))
                outgoing.settle(end - tail, end)
                spans += self._excerpted(excerpts, len(shown) - tail, len(shown))
        return spans

    def _excerpted(self, excerpts: list[tuple[int, Place]], start: int, end: int) -> list[Span]:
        spans = []
        for at, place in excerpts:
            first, last = self.corpus.span(place)
            if start <= at + last - first and at <= end:
                spans.append((first + max(start - at, 0), min(last, first + end - at)))
        return spans

    def _search(self, text: str, remember: bool) -> tuple[list[Span], int]:
        """Look the text up as it stands and, if that leaves escapes unexplained, as repr or JSON wrote it."""
        unescaped = _ESCAPE.sub(_unescape, text)
        outgoing = self._matched(text, remember and unescaped == text)
        literal = []
        if any(not outgoing.placed[escape.start()] for escape in _ESCAPE.finditer(text)):
            literal = [match for match in outgoing.matches if "\\" in text[match.start + 1 : match.end - 1]]
            outgoing = self._matched(unescaped, remember)
        spans = lines.spans_of(outgoing, self._document_at)
        spans += [(source, source + end - start) for start, end, source in literal if source is not None]
        repeated = [(start, end) for start, end, source in outgoing.matches if source is None]
        gaps = outgoing.gaps()
        unplaced = size(intersect(repeated, gaps))
        if not gaps:
            return spans, unplaced
        if (rows := self.corpus.row_index).tables:
            starts = {rows.row_at(position): position for position in self._sliced_rows}
            sliced = [row for row in starts if row is not None]
            found, doubtful = rows.find(outgoing.text, sliced, self._sent_rows if remember else Counter())
            if remember:
                self._sliced_rows = [starts[row] for row in sliced[-2_000:]]
            unplaced = max(unplaced - size(subtract(found, spans)), doubtful)
            spans += found
        return spans + self._named_values(outgoing.text), unplaced

    def _matched(self, text: str, remember: bool) -> Outgoing:
        outgoing = Outgoing(text)
        self.corpus.text_index.find_lines(outgoing)
        self.corpus.text_index.find_blocks(outgoing)
        lines.trim(outgoing, self._document_at)
        self._expected.find(outgoing, remember)
        lines.follow(outgoing, self._document_at)
        return outgoing

    def _named_values(self, text: str) -> list[Span]:
        """Documents too short to be found alone, where they follow their key."""
        spans = []
        for number in self._short_documents or []:
            part = self.corpus.parts[number]
            key, value = str(part.key[-1]) if part.key else "", part.document.text.strip()
            if key in text and value in text and re.search(rf"{re.escape(key)}\W{{0,8}}{re.escape(value)}(?!\w)", text):
                spans.append(self.corpus.span(self.corpus.whole(number)))
        return spans


def _unescape(escape: re.Match[str]) -> str:
    if escape[1]:  # JSON writes an emoji as two halves
        return bytes.fromhex(escape[1] + escape[2]).decode("utf-16-be")
    body = escape[0][1:]
    return chr(int(body[1:], 16)) if len(body) > 1 else _ESCAPED.get(body, body)
