"""Whether quotes support their claims, judged by a sub-model that sees nothing else."""

import dataclasses
import re
from typing import Any, NamedTuple, cast

from rlm_workbench.context import Span, merge
from rlm_workbench.engine import reserve
from rlm_workbench.engine.digest import digest
from rlm_workbench.engine.events import Citation, Verdict
from rlm_workbench.engine.evidence import place
from rlm_workbench.engine.prompts import render, shortened
from rlm_workbench.engine.runtime import Runtime
from rlm_workbench.engine.wave import Ask, Sender

_LONGEST_PASSAGE = 6000
_VERDICT = re.compile(r"\W*(?:verdict\W*)?(supported|contradicted|not shown)\b\W*(.*)", re.I | re.S)


class Checked(NamedTuple):
    citations: list[Citation]
    unchecked: int  # claims that the checker gave no verdict on


def passage(runtime: Runtime, given: Any, citation: Citation) -> Span | None:
    """The cited text: all that the model's own ref names, where that is short and holds the quote."""
    named = place(runtime, str(given.get("ref"))) if isinstance(given, dict) else None
    if not (citation.verified and citation.span):
        return None
    start, end = citation.span
    if named and named[0] < end and start < named[1] and named[1] - named[0] <= _LONGEST_PASSAGE:
        return min(start, named[0]), max(end, named[1])
    return start, min(end, start + _LONGEST_PASSAGE)


def verify(sender: Sender, citations: list[Citation], passages: list[Span | None]) -> Checked:
    """One sub-call for each claim, with the passages that are cited for it."""
    runtime, cited = sender.runtime, dict[str, list[Span]]()
    for citation, span in zip(citations, passages, strict=True):
        if span and citation.claim:
            cited.setdefault(citation.claim, []).append(span)
    asks, cap = [], reserve.output_cap(runtime, runtime.sub, 300)
    for claim, spans in cited.items():
        texts = [(runtime.context.ref(span), runtime.context.text(span)) for span in merge(spans)]
        asks.append(Ask.of(render("verify", claim=claim, passages=texts), cap, digest(claim, texts), merge(spans)))
    found = {
        claim: _VERDICT.match(call.ended.reply)
        for claim, call in zip(cited, sender.wave(asks), strict=True)
        if call.ended and call.delivered
    }
    checked = [
        dataclasses.replace(citation, verdict=cast(Verdict, said[1].lower()), problem=shortened(said[2].strip(), 300))
        if span and (said := found.get(citation.claim))
        else citation
        for citation, span in zip(citations, passages, strict=True)
    ]
    return Checked(checked, sum(not found.get(claim) for claim in cited))
