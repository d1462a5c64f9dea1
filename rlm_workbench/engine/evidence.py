"""Turning what a model cites into checked citations."""

import re
from collections.abc import Iterator
from typing import Any

from rlm_workbench.context import Span, check_quote, find_refs, intersect
from rlm_workbench.engine.events import Citation
from rlm_workbench.engine.prompts import shortened
from rlm_workbench.engine.runtime import Runtime
from rlm_workbench.errors import Error

MOST_CITATIONS = 1000
_MOST_PROSE_REFS = 200
_QUOTED = r'["“«]([^"“”«»\n]{12,600})["”»]'


def cite(runtime: Runtime, given: Any, anywhere: bool = True) -> Citation:
    """Check a dict with a ref and a quote, a grep hit, a (ref, quote) pair, or a str that is one or the other."""
    match given:
        case dict():
            ref, quote, claim = given.get("ref"), given.get("quote") or given.get("text"), given.get("claim")
        case [str() as ref, str() as quote]:
            claim = ""
        case str():
            ref, quote, claim = (given, "", "") if place(runtime, given) else ("", given, "")
        case _:
            ref = quote = claim = None
    if not (ref or quote):
        raise ValueError(f'must be [{{"ref": ..., "quote": ...}}], not {shortened(repr(given), 80)}')
    ref, claim = str(ref or ""), str(claim or "")
    if not quote:
        return _pointer(runtime, ref, place(runtime, ref), claim)
    found = check_quote(runtime.context, str(quote), ref or None, anywhere)
    return Citation(found.ref or ref, found.quote, found.verified, found.span, claim, problem=found.problem)


def place(runtime: Runtime, ref: str) -> Span | None:
    try:
        return runtime.context.resolve(ref)
    except Error:
        return None


def _pointer(runtime: Runtime, ref: str, span: Span | None, claim: str = "") -> Citation:
    """A ref with no quote holds if it names a place that a model saw or that code went over."""
    if span is None:
        return Citation(ref, "", False, claim=claim, problem="it names no place in the context")
    with runtime.journal.lock:
        reached = runtime.top.spans("root", "sub") if claim else runtime.top.spans("root", "sub", "searched")
    if not intersect([span], reached):
        return Citation(ref, "", False, span, claim, problem="nobody has read that place")
    return Citation(runtime.context.ref(span), "", True, span, claim)


def in_prose(runtime: Runtime, answer: Any, cited: list[Citation]) -> list[Citation]:
    """The refs written in an answer's text, each with the quote that stands beside it, if any."""
    prose, found = "\n".join(_texts(answer)), []
    covered = [citation.span for citation in cited if citation.verified and citation.span]
    for written, span in list(dict(find_refs(runtime.context, prose)).items())[:_MOST_PROSE_REFS]:
        ref = rf"`?{re.escape(written)}(?![\w-])`?"
        beside = rf"{_QUOTED}[\s,]*[(\[—–-]\s*(?:see |at |in )?{ref}|{ref}\)?(?::| says:?| reads:?| states:?) {_QUOTED}"
        quotes = [before or after for before, after in re.findall(beside, prose)]
        checked = [cite(runtime, {"ref": written, "quote": quote}) for quote in quotes]
        found += [
            citation
            for citation in checked or [_pointer(runtime, written, span)]
            if not (citation.verified and citation.span and any(intersect([citation.span], [s]) for s in covered))
        ]
    return found


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)


def complaint(citations: list[Citation]) -> str:
    lines = [
        f"- {citation.ref} {shortened(citation.quote, 120)!r}: {citation.problem}".replace(" '':", ":")
        for citation in citations[:8]
    ]
    return "\n".join(lines + [f"- and {len(citations) - 8} more"] * (len(citations) > 8))
