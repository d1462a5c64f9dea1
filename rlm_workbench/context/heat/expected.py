"""What a run's cells are known to hold, which tells apart the places of text that repeats."""

from collections import Counter
from dataclasses import dataclass

from rlm_workbench.context.heat.matching import Match, Outgoing, shared_ahead, shared_behind
from rlm_workbench.context.spans import Span

_KEY = 12
_CUT_HEAD = 200  # characters: this much of a slice's start is taken for the slice, cut short
_MAX_SLICES = 200_000
_MAX_COMPARISONS = 30_000


@dataclass(eq=False)
class Held:
    """`text[start:end]` of a document that begins at `offset`. A whole document or chunk has a label; a slice none."""

    text: str
    offset: int
    start: int
    end: int
    label: str = ""
    sent: bool = False


class Expected:
    """Slices, documents and chunks by their first characters."""

    def __init__(self) -> None:
        self._by_start: dict[str, dict[tuple[int, int, bool], Held]] = {}
        self._starts: dict[int, int] = {}
        self._ends: dict[int, int] = {}
        self._slices = 0
        self._sendings: Counter[int] = Counter()

    def add(self, held: Held) -> None:
        text, start, end = held.text, held.start, held.end
        while held.start < held.end and text[held.start].isspace():
            held.start += 1
        while held.start < held.end and text[held.end - 1].isspace():
            held.end -= 1
        if held.start > start:
            self._starts[held.offset + held.start] = held.offset + start
        if held.end < end:
            self._ends[held.offset + held.end] = held.offset + end
        self._slices += not held.label
        if self._slices > _MAX_SLICES:  # a loop that slices at every character: only the latest can matter
            self._slices = 0
            labelled = [one for group in self._by_start.values() for one in group.values() if one.label]
            self._by_start.clear()
            for one in labelled:
                self.add(one)
        if held.end - held.start >= _KEY:
            group = self._by_start.setdefault(text[held.start : held.start + _KEY], {})
            key = held.offset + held.start, held.offset + held.end, bool(held.label)
            group.pop(key, None)  # the newest stands last
            group[key] = held

    def padded(self, span: Span) -> Span:
        """A span with the blanks that were stripped from its slice, or pieces sent one by one would not add up."""
        return self._starts.get(span[0], span[0]), self._ends.get(span[1], span[1])

    def find(self, outgoing: Outgoing, remember: bool) -> None:
        text, budget, used = outgoing.text, _MAX_COMPARISONS, set[Held]()
        for start, end in outgoing.gaps():
            at = start
            while at < end and budget > 0:
                group = self._by_start.get(text[at : at + _KEY])
                if group and not outgoing.placed[at]:
                    budget -= len(group)
                    at += self._place(outgoing, at, list(group.values()), used, remember)
                at += 1
        for held in used if remember else ():
            held.sent = True

    def _place(self, outgoing: Outgoing, at: int, group: list[Held], used: set[Held], remember: bool) -> int:
        """Place the longest thing held that the text continues with. Returns how far to skip."""
        text = outgoing.text
        best: list[Held] = []
        longest = 0
        for held in reversed(group):
            size = held.end - held.start
            if size < longest or (held.label and size > len(text) - at):
                continue
            length = shared_ahead(text, at, held.text, held.start, size)
            if length >= longest and (length == size or (length >= _CUT_HEAD and not held.label and held not in used)):
                best, longest = [*best, held] if length == longest else [held], length
                if length == size and not (held.label or held.sent or held in used) and len(group) > 64:
                    break  # one of a batch of slices: no need to compare them all
        if not best:
            return 0
        slices = [held for held in best if not held.label]
        if slices:
            best = [min(slices, key=lambda held: (held in used, held.end - held.start > longest, held.sent))]
        elif len({held.offset + held.start for held in best}) > 1:
            best = self._among_twins(text, at, best, remember)
        for held in best:
            used.add(held)
            outgoing.add(Match(at, at + longest, held.offset + held.start))
            if longest < held.end - held.start:
                _place_tail(outgoing, at + longest, held, held.end - held.start - longest)
        if not best:
            outgoing.add(Match(at, at + longest, None))
        return longest - 1

    def _among_twins(self, text: str, at: int, twins: list[Held], remember: bool) -> list[Held]:
        """The twin that is named just before the text; or all, once as many have gone out as there are."""
        # A table's header may stand between a ref and its rows, but a name further off says nothing.
        starts = [text.rfind(held.label, max(at - (9_000 if ":" in held.label else 400), 0), at) for held in twins]
        ends = [
            (start + len(held.label), -start) if start >= 0 else (0, 0)
            for start, held in zip(starts, twins, strict=True)
        ]
        if max(ends)[0]:
            return [twins[ends.index(max(ends))]]
        places = {held.offset + held.start for held in twins}
        self._sendings[min(places)] += remember
        return twins if self._sendings[min(places)] >= len(places) else []


def _place_tail(outgoing: Outgoing, after: int, held: Held, limit: int) -> None:
    """Output that is too long keeps its head and its tail."""
    ending = held.text[max(held.end - 64, held.start) : held.end]
    if (found := outgoing.text.rfind(ending, after)) >= 0:
        end = found + len(ending)
        length = shared_behind(outgoing.text, end, held.text, held.end, min(limit, end - after))
        if not outgoing.is_placed(end - length, end):
            outgoing.add(Match(end - length, end, held.offset + held.end - length))
