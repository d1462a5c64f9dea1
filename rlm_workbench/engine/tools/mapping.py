"""llm_map: one question put to many items, in disjoint batches."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from rlm_workbench.context import Item, Span, intersect, merge
from rlm_workbench.engine import events as ev
from rlm_workbench.engine import evidence, reserve, rules
from rlm_workbench.engine.budget import Spend
from rlm_workbench.engine.digest import digest
from rlm_workbench.engine.prompts import render, shortened
from rlm_workbench.engine.runtime import window_chars
from rlm_workbench.engine.shapes import Shape, json_values
from rlm_workbench.engine.signals import Limit, Refusal
from rlm_workbench.engine.stopping import LARGEST_BATCH
from rlm_workbench.engine.tally import is_one_table
from rlm_workbench.engine.tools.asking import check_calls
from rlm_workbench.engine.tools.use import Use
from rlm_workbench.engine.wave import Ask
from rlm_workbench.errors import Error
from rlm_workbench.sandbox import Displayed

_BATCH_CHARS, _BATCH_ITEMS, _MOST_ITEMS = 32_000, 50, 200
_ROUNDS = 3
_SHORT = 300  # an item this short is its own quote
_SHOWN_CHARS = 8000


@dataclass
class _Piece:
    """An item, or a part of one that is too long for a sub-call."""

    item: Item
    document: str
    status: ev.Finding = "unexamined"
    answer: Any = None
    quotes: list[ev.Citation] = field(default_factory=list)


def llm_map(use: Use, question: str, over: Any = None, schema: Any = None) -> Displayed:
    if not isinstance(question, str) or not question.strip():
        raise Error("llm_map's first argument is the question, as a str.")
    runtime, shape = use.runtime, None if schema is None else Shape.written(schema)
    items = _items(use, over)
    largest = window_chars(runtime.sub, 0.6, LARGEST_BATCH)
    pieces = [list(_split(use, item, largest)) for item in items]
    _examine(use, question, shape, [piece for parts in pieces for piece in parts], largest)
    results = [_result(item, parts) for item, parts in zip(items, pieces, strict=True)]
    found = [
        ev.Examined(item.ref if item.span else digest(item.text), item.span, result["status"])
        for item, result in zip(items, results, strict=True)
    ]
    runtime.log(ev.WaveEnded(use.turn.number, question, found))
    if missed := [result["ref"] for result in results if result["status"] == "unexamined"]:
        use.remarks.append(
            f"llm_map left {len(missed)} of {len(results)} items unexamined ({', '.join(missed[:5])}"
            f"{'…' * (len(missed) > 5)}). Map over them again, or the answer will be partial."
        )
    if any(len(parts) > 1 for parts in pieces):
        use.remarks.append('Items too long for one sub-call went in parts; their "parts" has each part\'s answer.')
    return Displayed(results, _summary(results))


def _items(use: Use, over: Any) -> list[Item]:
    over = "rows" if over is None and is_one_table(use.runtime.context) else over
    items, scope = use.runtime.reader.items(over), use.scope()
    if scope == [(0, use.runtime.context.size)]:
        return items
    inside = [item for item in items if item.span is None or intersect([item.span], scope)]
    if len(inside) < len(items) and not (inside and (over is None or isinstance(over, str))):
        raise rules.out_of_scope(use.runtime, "Some of that")
    return inside


def _split(use: Use, item: Item, largest: int) -> Iterator[_Piece]:
    corpus = use.runtime.context.corpus
    document = corpus.names.all[corpus.place(item.span).number] if item.span else ""
    start = 0
    while len(item.text) - start > largest:
        end = item.text.rfind("\n", start + largest // 2, start + largest) + 1 or start + largest
        yield _Piece(_part(item, start, end), document)
        start = end
    yield _Piece(_part(item, start, len(item.text)) if start else item, document)


def _part(item: Item, start: int, end: int) -> Item:
    span = (item.span[0] + start, min(item.span[0] + end, item.span[1])) if item.span else None
    return Item(item.ref, span, item.text[start:end], item.header)


def _packed(pieces: list[_Piece], chars: int, count: int) -> list[list[_Piece]]:
    batches: list[list[_Piece]] = []
    room = 0
    for piece in pieces:
        length = len(piece.item.text) + 30
        if not batches or length > room or len(batches[-1]) >= count or piece.item.header != batches[-1][0].item.header:
            batches.append([])
            room = chars
        batches[-1].append(piece)
        room -= length
    return batches


def _examine(use: Use, question: str, shape: Shape | None, pieces: list[_Piece], largest: int) -> None:
    runtime, sender = use.runtime, use.sender
    left = reserve.calls_left(runtime) + len(sender.spare)  # so that a wave which goes on is packed as it was
    chars, count = min(_BATCH_CHARS, largest), _BATCH_ITEMS
    # Small batches are answered better. They grow only as far as the sub-calls that are left demand.
    while len(_packed(pieces, chars, count)) > 0.8 * left and (chars < largest or count < _MOST_ITEMS):
        chars, count = min(chars * 3 // 2, largest), min(count * 3 // 2, _MOST_ITEMS)
    for attempt in range(_ROUNDS):
        batches = _packed([piece for piece in pieces if piece.status == "unexamined"], chars, count)
        asks = [_ask(use, question, shape, batch) for batch in batches]
        if not attempt:
            check_calls(use, sender.to_send(asks))
            _plan(use, asks, len(pieces))
        elif not asks or len(asks) > reserve.calls_left(runtime):
            return
        try:
            calls = sender.wave(asks)
        except Limit as limit:  # what was paid for goes to the cell, for the partial answer
            runtime.log(ev.Limited(str(limit)))
            calls = sender.calls
        for batch, call in zip(batches, calls, strict=False):
            if call.ended and call.delivered:
                _take(use, batch, call.ended.reply, shape)
        if runtime.state.limit:
            return
        count = max(1, count // 2)


def _plan(use: Use, asks: list[Ask], items: int) -> None:
    """State the wave's size and cost, and refuse one that the budget cannot see through."""
    runtime, limits = use.runtime, use.runtime.sub.limits
    if any(plan.turn == use.turn.number and plan.tool == use.index for plan in runtime.state.plans):
        return  # it was begun before an interrupt
    sent, answered = sum(reserve.prompt_tokens(ask.messages) for ask in asks), 25 * items
    dollars = limits.dollars(sent, answered)
    if limit := reserve.shortfall(runtime, Spend(tokens=sent + answered, dollars=dollars or 0), ahead=True):
        cost = f"{sent + answered:,} tokens" + (f" and ${dollars:.2f}" if dollars else "")
        raise Refusal("budget", f"Nothing was sent: that takes about {cost}, and {limit} for it. Narrow the items.")
    runtime.log(ev.WavePlanned(use.turn.number, items, len(asks), sent + answered, dollars, use.index))


def _ask(use: Use, question: str, shape: Shape | None, batch: list[_Piece]) -> Ask:
    runtime, texts = use.runtime, [piece.item.text for piece in batch]
    tag = "item"
    while any(f"</{tag}" in text for text in texts):
        tag += "_"
    several = len(runtime.context.corpus.parts) > 1
    prompt = render(
        "map",
        question=question,
        items=[{"text": piece.item.text.rstrip("\n"), "document": piece.document * several} for piece in batch],
        header=batch[0].item.header.strip(),
        tag=tag,
        shape=str(shape or ""),
        quotes=any(len(text) > _SHORT for text in texts),
    )
    cap = reserve.output_cap(runtime, runtime.sub, max(runtime.contract.sub_call_tokens, 1500 + 60 * len(batch)))
    spans = merge([piece.item.span for piece in batch if piece.item.span] + _header_span(use, batch[0].item))
    ask = Ask.of(prompt, cap, "", spans if all(piece.item.span for piece in batch) else None)
    ask.items = [digest(question, shape and shape.schema, text) for text in texts]
    return ask


def _header_span(use: Use, item: Item) -> list[Span]:
    """Where a table's header, which goes with every batch of its rows, stands in its file."""
    if not (item.span and item.header):
        return []
    corpus = use.runtime.context.corpus
    number = corpus.place(item.span).number
    at = corpus.documents[number].text.find(item.header, 0, _BATCH_CHARS)
    return [(corpus.starts[number] + at, corpus.starts[number] + at + len(item.header))] if at >= 0 else []


def answers_by_id(reply: str) -> dict[int, dict[str, Any]]:
    """The lines of a reply to a batch, whether they came bare, in an array or under a key."""
    found, waiting = {}, list(json_values(reply))
    for value in waiting:
        if isinstance(value, dict) and str(value.get("id")).isdecimal():
            found[int(value["id"])] = value
        elif isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
    return {} if 0 in found else found  # numbered from 0, every answer would land on its neighbour


def _take(use: Use, batch: list[_Piece], reply: str, shape: Shape | None) -> None:
    answers = answers_by_id(reply)
    for number, piece in enumerate(batch, 1):
        said = answers.get(number, {})
        match, answer = said.get("match"), said.get("answer")
        try:
            if shape and (match or answer is not None):
                answer = shape.fit(answer)
        except ValueError:
            if match:
                continue
            answer = None
        if not isinstance(match, bool):
            continue
        if shape and shape.schema.get("type") == "boolean":
            match = answer = bool(answer)
        piece.status, piece.answer = "yes" if match else "no", answer
        piece.quotes = _quotes(use, piece.item, said.get("quotes")) if match else []


def _quotes(use: Use, item: Item, given: Any) -> list[ev.Citation]:
    if item.span and len(item.text) <= _SHORT:
        return [ev.Citation(item.ref, item.text.strip(), True, item.span)]
    checked = []
    for quote in (given if isinstance(given, list) else [given])[:4]:
        if isinstance(quote, str) and quote.strip():
            cited = {"ref": item.ref if item.span else "", "quote": quote}
            citation = evidence.cite(use.runtime, cited, anywhere=item.span is None)
            elsewhere = item.span and citation.span and not intersect([citation.span], [item.span])
            checked.append(ev.Citation(item.ref, quote, False) if elsewhere else citation)
    return checked


def _result(item: Item, parts: list[_Piece]) -> dict[str, Any]:
    best = min(parts, key=lambda part: ("unexamined", "yes", "no").index(part.status))
    quotes = [{"ref": c.ref, "quote": c.quote, "verified": c.verified} for part in parts for c in part.quotes]
    result = {
        "ref": item.ref,
        "document": best.document,
        "status": best.status,
        "answer": best.answer,
        "quotes": quotes,
    }
    return result | {"parts": [part.answer for part in parts]} if len(parts) > 1 else result


def _summary(results: list[dict[str, Any]]) -> str:
    counts = Counter(result["status"] for result in results)
    lines = [f"{len(results):,} items: {counts['yes']:,} yes, {counts['no']:,} no, {counts['unexamined']} unexamined"]
    matches = [(index, result) for index, result in enumerate(results) if result["status"] == "yes"]
    share = max(80, _SHOWN_CHARS // max(len(matches), 1) - 100)
    for index, result in matches if len(matches) <= 60 else matches[:15]:
        quote = result["quotes"][0] if result["quotes"] else None
        said = f' | "{shortened(quote["quote"], share)}"{"" if quote["verified"] else " (unverified)"}' if quote else ""
        lines.append(f"[{index}] {result['ref']}: {shortened(str(result['answer']), share)}{said}")
    return "\n".join(lines + [f"… and {len(matches) - 15:,} more; the value holds all"] * (len(matches) > 60))
