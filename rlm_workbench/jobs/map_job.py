"""The job of llm_map: one question about many items, packed into requests that are answered a line an item."""

import functools
import json
from typing import Any

from rlm_workbench.context import Context, Item, Span, holds_a_mark, merge
from rlm_workbench.jobs import packing
from rlm_workbench.jobs.draft import Draft, user_message
from rlm_workbench.jobs.job import Batch, Job, Part, SubModel
from rlm_workbench.jobs.line_sizes import SHORT, line_tokens
from rlm_workbench.jobs.merging import merged
from rlm_workbench.jobs.prompts import render
from rlm_workbench.jobs.quotes import QuoteChecker, quoted_fields
from rlm_workbench.jobs.shapes import Shape, json_values
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.digest import digest, question_key, reuse_key
from rlm_workbench.journal.kinds import JobKind
from rlm_workbench.models import FailureKind, Reply, Source

_MOST_QUOTES = 4  # of one part
_SPARE_TOKENS = 150  # in a reply, beside its lines
_SMALLEST_PART = 1000
_HEADER_WITHIN = 32_000  # characters from the start of a table's file


class MapJob(Job):
    kind = JobKind.MAP
    retryable_failures = Job.retryable_failures | {FailureKind.UNAVAILABLE}

    def __init__(
        self,
        model: SubModel,
        question: str,
        shape: Shape | None,
        items: list[Item],
        quotes: QuoteChecker,
        max_tokens: int,
    ) -> None:
        super().__init__(model, question, shape)
        self._items, self._quotes, self._context, self._max_tokens = items, quotes, quotes.context, max_tokens
        self._largest = packing.largest_batch(model.client.limits)
        self.documents = [_document(self._context, item) for item in items]
        self._shows_documents = len(self._context.corpus.parts) > 1
        self._question_keys: dict[tuple[str, str], str] = {}  # by document and header
        for index, item in enumerate(items):
            self.items.append(
                ev.JobItem(item.ref, item.span, "" if item.span and item.is_verbatim else digest(item.text))
            )
            self.parts.append(self._cut(index, item.text, item.span, self._largest))

    def pack(self, parts: list[Part], calls_left: int, most: int | None = None) -> list[Batch]:
        return packing.pack(parts, self._group, self._largest, calls_left, most)

    def draft(self, batch: Batch) -> Draft:
        header, are_pieces = self._group(batch[0])
        shape = self._part_shape if are_pieces else self.shape
        tag = "item"
        while any(f"</{tag}" in part.text for part in batch):
            tag += "_"
        prompt = render(
            "map",
            question=self.question,
            items=[{"text": part.text.rstrip("\n"), "document": self._shown_document(part.item)} for part in batch],
            has_marks=self._context.corpus.has_marks and any(holds_a_mark(part.text) for part in batch),
            header=header.strip(),
            tag=tag,
            shape=str(shape or ""),
            pieces=are_pieces,
            quotes=any(len(part.text) > SHORT for part in batch),
        )
        spans = [part.span for part in batch if part.span]
        all_match = sum(line_tokens(self.shape, len(part.text)).matching for part in batch)
        return Draft(
            messages=[user_message(prompt)],
            max_tokens=max(self._max_tokens, 1500 + 60 * len(batch), 2 * all_match),
            likely_tokens=_SPARE_TOKENS + int(1.2 * all_match),
            items=[part.identity for part in batch],
            reuse_keys=[part.key for part in batch],
            spans=merge(spans + _header_span(self._context, header, spans[0])) if len(spans) == len(batch) else None,
        )

    def unpack(self, reply: str, count: int) -> list[dict[str, Any]]:
        lines = lines_by_id(reply)
        return [lines.get(number, {}) for number in range(1, count + 1)]

    def read(self, part: Part, said: dict[str, Any], call: int) -> ev.Result:
        match, answer = said.get("match"), said.get("answer")
        if not isinstance(match, bool):
            raise ValueError("the reply did not answer for it")
        shape = self._part_shape if len(self.parts[part.item]) > 1 else self.shape
        if shape and (match or answer is not None):
            try:
                answer = shape.fit(answer)
            except ValueError as problem:
                if match:
                    raise ValueError(f"its answer did not fit the schema ({problem})") from None
                answer = None
        if self.shape and self.shape.schema.get("type") == "boolean":
            match = answer = bool(answer)
        given = said.get("quotes") if match and not (part.span and len(part.text) <= SHORT) else None
        return ev.Result(part.item, answer, match, self._checked(part, given, answer), calls=(call,))

    def result(self, item: int) -> ev.Result | None:
        parts = self.parts[item]
        if len(parts) == 1:
            return parts[0].result
        results = [part.result for part in parts if part.result]
        return merged(results, is_free_text=self.shape is None) if len(results) == len(parts) else None

    def split(self, part: Part) -> list[Part]:
        if len(part.text) < 2 * _SMALLEST_PART:
            return []
        pieces, parts = self._cut(part.item, part.text, part.span, len(part.text) * 3 // 5), self.parts[part.item]
        parts[parts.index(part) : parts.index(part) + 1] = pieces
        return pieces

    def from_cache(self, parts: list[Part]) -> dict[str, Reply]:
        return self.model.client.stored_items([part.key for part in parts])

    def cached_reply(self, replies: list[Reply]) -> Reply:
        prices = [reply.dollars for reply in replies]
        return Reply(
            text="\n".join(f'{{"id": {number}, {reply.text[1:]}' for number, reply in enumerate(replies, 1)),
            finish_reason="stop",
            input_tokens=sum(reply.input_tokens for reply in replies),
            output_tokens=sum(reply.output_tokens for reply in replies),
            dollars=None if None in prices else sum(price or 0 for price in prices),
            estimated=any(reply.estimated for reply in replies),
            source=Source.CACHE,
        )

    def to_cache(self, ended: ev.CallEnded, said: dict[str, Any]) -> None:
        """Each line is kept with an equal share of the usage, so that a second run counts what the first did."""
        count, replies = len(said), {}
        for index, (key, line) in enumerate(said.items()):
            replies[key] = Reply(
                text=json.dumps(without_id(line)),
                finish_reason="stop",
                input_tokens=(ended.input_tokens + index) // count,
                output_tokens=(ended.output_tokens + index) // count,
                dollars=None if ended.dollars is None else ended.dollars / count,
                estimated=ended.estimated,
            )
        self.model.client.store_items(replies)

    @functools.cached_property
    def _part_shape(self) -> Shape | None:
        return self.shape.with_optional_fields() if self.shape else None

    def _cut(self, item: int, text: str, span: Span | None, largest: int) -> list[Part]:
        schema = self.shape.schema if self.shape else None
        surroundings = self._shown_document(item), self._items[item].header.strip()
        if surroundings not in self._question_keys:
            asked = self.model.client.name, self.model.sample, self.question, schema
            self._question_keys[surroundings] = question_key(*asked, *surroundings)
        parts = []
        for start, end in packing.pieces(text, largest):
            piece, place = text[start:end], span
            if span and len(piece) < len(text):
                place = (min(span[0] + start, span[1]), min(span[0] + end, span[1]))
            key = reuse_key(self._question_keys[surroundings], piece.rstrip("\n"))
            parts.append(Part(item, key, piece, place, identity=digest(self.question, schema, piece)))
        return parts

    def _group(self, part: Part) -> tuple[str, bool]:
        """What the parts of one request must share: their table's header, and whether they are pieces of items."""
        return self._items[part.item].header, len(self.parts[part.item]) > 1

    def _shown_document(self, item: int) -> str:
        return self.documents[item] if self._shows_documents else ""

    def _checked(self, part: Part, given: Any, answer: Any) -> tuple[ev.Citation, ...]:
        """The reply's quotes, and any in the answer's own fields, each checked against its item."""
        listed = given if isinstance(given, list) else [given]
        quotes = [quote for quote in listed[:_MOST_QUOTES] if isinstance(quote, str) and quote.strip()]
        if isinstance(answer, dict | list):
            quotes += [quoted.quote for quoted in quoted_fields(answer)]
        return tuple(self._quotes.in_item(self._items[part.item], quote) for quote in dict.fromkeys(quotes))


def lines_by_id(reply: str) -> dict[int, dict[str, Any]]:
    """The lines of a reply to a batch, whether they came bare, in an array or under a key."""
    found, waiting = {}, list(json_values(reply))
    for value in waiting:
        if isinstance(value, dict) and str(value.get("id")).isdecimal():
            found[int(value["id"])] = value
        elif isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
    return {} if 0 in found else found  # numbered from 0, every answer would land on its neighbour


def without_id(line: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in line.items() if name != "id"}


def _document(context: Context, item: Item) -> str:
    return context.corpus.names.all[context.corpus.place(item.span).number] if item.span else ""


def _header_span(context: Context, header: str, row: Span) -> list[Span]:
    """Where a table's header, which goes with every batch of its rows, stands in its file."""
    corpus = context.corpus
    number = corpus.place(row).number
    at = corpus.documents[number].text.find(header, 0, _HEADER_WITHIN) if header else -1
    return [(corpus.starts[number] + at, corpus.starts[number] + at + len(header))] if at >= 0 else []
