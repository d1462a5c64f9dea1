"""The quote check: what a model cites, in a note, a reply or an answer, becomes a checked citation here."""

import functools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from rlm_workbench.context import Context, Item, Span, check_quote, find_refs, intersect, size
from rlm_workbench.errors import Error
from rlm_workbench.jobs.prompts import shortened
from rlm_workbench.jobs.shapes import as_plain_data
from rlm_workbench.journal.events import Citation
from rlm_workbench.journal.journal import Journal
from rlm_workbench.journal.kinds import JobKind
from rlm_workbench.journal.state import SEEN

MOST_CITATIONS = 1000
_MOST_PROSE_REFS = 200
_MOST_FALSE_FIELDS = 200  # each is looked for everywhere, which is slow; so many already condemn an answer
_COMPLAINTS = 8
_PAGE_CHARS = 6000  # a search shows a few lines under the ref of their whole page
_QUOTED = r'["“«]([^"“”«»\n]{12,600})["”»]'
_QUOTE_FIELD = re.compile(r"(?:^|[\W_])(?:quot(?:e|ation)s?|excerpts?|verbatim)(?:[\W_]?(?:text|\d+))?$", re.I)
_NO_QUOTE = re.compile(r"\W*(?:n/?a|none|null|nan)?\W*", re.I)
_REF_FIELDS = ("ref", "source", "document", "file")


class Quoted(NamedTuple):
    quote: str
    refs: list[str]  # what the fields beside it give as its place


@dataclass(frozen=True)
class QuoteChecker:
    context: Context
    journal: Journal  # says which text a model has seen

    def cite(self, given: Any) -> Citation:
        """Check a dict with a ref and a quote, a grep hit, a (ref, quote) pair, or a str that is one or the other."""
        match given:
            case dict():
                ref, claim = given.get("ref"), given.get("claim")
                quote = given.get("quote") or given.get("sentence") or given.get("text")
            case [str() as ref, str() as quote]:
                claim = ""
            case str():
                ref, quote, claim = (given, "", "") if self.place(given) else ("", given, "")
            case _:
                ref = quote = claim = None
        if not (ref or quote):
            raise ValueError(f'must be [{{"ref": ..., "quote": ...}}], not {shortened(repr(given), 80)}')
        ref, claim = str(ref or ""), str(claim or "")
        if not quote:
            return self._pointer(ref, self.place(ref), claim)
        found = check_quote(self.context, str(quote), ref or None)
        if not found.verified and (seen := self._from_an_image(self.place(ref) if ref else None, str(quote), claim)):
            return seen
        return Citation(found.ref or ref, found.quote, found.verified, found.span, claim, problem=found.problem)

    def in_item(self, item: Item, quote: str) -> Citation:
        """Check a quote that must stand in this item, and in the source even if the item is a cell's own text."""
        if item.span is None and not (item.text.strip() and check_quote(Context(item.text), quote).verified):
            return Citation(item.ref, quote, verified=False, problem="it is not in this item")
        found = check_quote(self.context, quote, item.ref if item.span else None, anywhere=item.span is None)
        if item.span and found.span and not intersect([found.span], [item.span]):
            return Citation(item.ref, quote, verified=False, problem="it is not in this item")
        return Citation(found.ref, found.quote, found.verified, found.span, problem=found.problem)

    def in_answer(self, answer: Any, cited: list[Citation], quote_fields: Collection[str] = ()) -> list[Citation]:
        """The quotes and refs inside an answer that `cited` does not already hold, checked."""
        data = as_plain_data(answer)
        if hasattr(answer, "to_frame"):  # a Series, whose name is that of a column
            data = {answer.name: data}
        covered = [citation.span for citation in cited if not citation.is_false and citation.span]
        known = {(citation.ref, citation.quote) for citation in cited}
        in_fields = [each for each in self._in_fields(data, quote_fields) if (each.ref, each.quote) not in known]
        held = _outside(in_fields, covered)
        covered += [citation.span for citation in in_fields if not citation.is_false and citation.span]
        true, false = [each for each in held if not each.is_false], [each for each in held if each.is_false]
        return [*false, *true[:MOST_CITATIONS], *_outside(self._in_prose("\n".join(_texts(answer))), covered)]

    def place(self, ref: str) -> Span | None:
        try:
            return self.context.resolve(ref)
        except Error:
            return None

    def _in_fields(self, data: Any, quote_fields: Collection[str]) -> list[Citation]:
        checked: dict[tuple[str, str], Citation] = {}
        false = 0
        for quote, refs in quoted_fields(data, quote_fields):
            ref = next((ref for ref in refs if self.place(ref)), "")
            if (ref, quote) not in checked and false < _MOST_FALSE_FIELDS:
                checked[ref, quote] = self.cite({"ref": ref, "quote": quote})
                false += not checked[ref, quote].verified
        return list(checked.values())

    def _in_prose(self, prose: str) -> list[Citation]:
        """The refs written in a text, each with the quote that stands beside it, if any."""
        found = []
        for written, span in list(dict(find_refs(self.context, prose)).items())[:_MOST_PROSE_REFS]:
            ref = rf"`?{re.escape(written)}(?![\w-])`?"
            quote_first = rf"{_QUOTED}[\s,]*[(\[—–-]\s*(?:see |at |in )?{ref}"
            ref_first = rf"{ref}\)?(?::| says:?| reads:?| states:?) {_QUOTED}"
            quotes = [before or after for before, after in re.findall(f"{quote_first}|{ref_first}", prose)]
            found += [self.cite({"ref": written, "quote": quote}) for quote in quotes] or [self._pointer(written, span)]
        return found

    def _from_an_image(self, span: Span | None, quote: str, claim: str) -> Citation | None:
        """The citation of a place that a model looked at. Any quote must be in what that model reported."""
        with self.journal.lock:
            looks = [job for job in self.journal.state.jobs.values() if job.started.kind is JobKind.LOOK]
        looks.sort(key=lambda job: job.started.items[0].span != span)  # a look at just that place comes first
        for job in (job for job in looks if not job.unfinished_items()):
            [item], report = job.started.items, job.results[0].value
            is_there = item.span and (span is None or intersect([span], [item.span]))
            if is_there and (not quote or check_quote(Context(report), quote).verified):
                return Citation(item.ref, quote, verified=False, span=item.span, claim=claim, from_image=True)
        return None

    def _pointer(self, ref: str, span: Span | None, claim: str = "") -> Citation:
        """A ref with no quote holds only if it names a place that a model saw: most of it, if it is a long range."""
        if span is None:
            return Citation(ref, "", verified=False, claim=claim, problem="it names no place in the context")
        if looked_at := self._from_an_image(span, "", claim):
            return looked_at
        with self.journal.lock:
            seen = self.journal.state.spans(*SEEN)
        read, length = size(intersect([span], seen)), span[1] - span[0]
        names_lines = ref not in self.context.corpus.names.exact
        if not read or (names_lines and length - read > max(_PAGE_CHARS, read)):
            problem = "nobody has read most of that place" if read else "nobody has read that place"
            return Citation(ref, "", verified=False, span=span, claim=claim, problem=problem)
        return Citation(self.context.ref(span), "", verified=True, span=span, claim=claim)


@functools.lru_cache(maxsize=1024)
def is_quote_field(name: Any) -> bool:
    """Whether a field or column of this name, such as `quote` or `supporting_quotes`, holds the source's own words."""
    return isinstance(name, str) and bool(_QUOTE_FIELD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)))


def quoted_fields(data: Any, also: Collection[str] = ()) -> Iterator[Quoted]:
    """The text in every field, at any depth, that is named as a quote or is one of `also`."""
    if isinstance(data, list):
        for entry in data:
            yield from quoted_fields(entry, also)
    elif isinstance(data, dict):
        for name, value in data.items():
            if is_quote_field(name) or name in also:
                yield from _quotes_in(value, _refs_in(data))
            elif isinstance(value, dict | list):
                yield from quoted_fields(value, also)


def _quotes_in(value: Any, refs: list[str]) -> Iterator[Quoted]:
    """The quotes in a quote field: a text, a record with a `quote` or a `text`, or any collection of those."""
    if isinstance(value, str) and not _NO_QUOTE.fullmatch(value):
        yield Quoted(value, refs)
    elif isinstance(value, list):
        for entry in value:
            yield from _quotes_in(entry, refs)
    elif isinstance(value, dict):
        named = [inner for name, inner in value.items() if name == "text" or is_quote_field(name)]
        others = [inner for name, inner in value.items() if name not in _REF_FIELDS]
        yield from _quotes_in(named or others, _refs_in(value) + refs)


def _refs_in(record: dict[Any, Any]) -> list[str]:
    return [record[field] for field in _REF_FIELDS if isinstance(record.get(field), str)]


def complaint(citations: list[Citation]) -> str:
    """What is wrong with these citations, as a list for the model."""
    lines = []
    for citation in citations[:_COMPLAINTS]:
        quote = f" {shortened(citation.quote, 120)!r}" if citation.quote else ""
        lines.append(f"- {citation.ref}{quote}: {citation.problem}")
    if len(citations) > _COMPLAINTS:
        lines.append(f"- and {len(citations) - _COMPLAINTS} more")
    return "\n".join(lines)


def _outside(citations: list[Citation], covered: list[Span]) -> list[Citation]:
    """The citations, less the true ones that only repeat a place which is already cited."""

    def repeats(span: Span) -> bool:
        return any(start < span[1] and span[0] < end for start, end in covered)

    return [each for each in citations if each.is_false or not (each.span and repeats(each.span))]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)
