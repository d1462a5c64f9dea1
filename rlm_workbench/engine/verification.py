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
_NUMBERED = re.compile(r"^\W*(?:claim )?(\d{1,4})\b(.*)", re.I | re.M)
_VERDICT = re.compile(
    r"\W*(?:verdict\W*)?(supported|contradicted|not shown)\b(?!\W*\?|\W*(?:false|no)\W*(?:[.,;]|$))\W*(.*)", re.I | re.S
)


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
    # Claims share one request only where each would be a paste by hand, or the sub-calls would not go round.
    together = runtime.sub.name == "manual" or len(cited) > reserve.calls_left(runtime)
    groups = [list(cited)] if together and cited else [[claim] for claim in cited]
    found: dict[str, re.Match[str] | None] = {}
    for claims, call in zip(groups, sender.wave([_ask(runtime, group, cited) for group in groups]), strict=True):
        reply = call.ended.reply if call.ended and call.delivered else ""
        lines = {int(number): line for number, line in _NUMBERED.findall(reply)} if len(claims) > 1 else {1: reply}
        found |= {claim: _VERDICT.match(lines.get(number, "")) for number, claim in enumerate(claims, 1)}
    checked = [
        dataclasses.replace(citation, verdict=cast(Verdict, said[1].lower()), problem=shortened(said[2].strip(), 300))
        if span and (said := found.get(citation.claim))
        else citation
        for citation, span in zip(citations, passages, strict=True)
    ]
    return Checked(checked, sum(not found.get(claim) for claim in cited))


def _ask(runtime: Runtime, claims: list[str], cited: dict[str, list[Span]]) -> Ask:
    context, spans = runtime.context, merge([span for claim in claims for span in cited[claim]])
    shown = [(claim, [(context.ref(span), context.text(span)) for span in merge(cited[claim])]) for claim in claims]
    cap = reserve.output_cap(runtime, runtime.sub, 300 * len(claims))
    return Ask.of(render("verify", claims=shown), cap, digest(*(part for pair in shown for part in pair)), spans)
