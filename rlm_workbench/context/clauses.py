"""Refs to clauses by their numbers, such as §3 and §3-§5."""

import re

from rlm_workbench.context.document import DASH, Document, Section
from rlm_workbench.context.spans import Span
from rlm_workbench.context.structure import sections

_NUMBER = r"\d{1,4}(?:\.\d{1,4}){0,5}"
_CLAUSE_WORD = r"(?:§|section|clause|article)\s*"
_CLAUSES = re.compile(rf"{_CLAUSE_WORD}({_NUMBER})\.?(?:{DASH}(?:{_CLAUSE_WORD})?({_NUMBER}))?", re.IGNORECASE)
_NUMBERED_TITLE = re.compile(rf"(?:{_CLAUSE_WORD})?({_NUMBER})(?![,.]?\d|[a-z])", re.IGNORECASE)


def clause_span(document: Document, locator: str) -> Span | None:
    """The span of the clauses that have these numbers, with their subclauses. A section's own label comes first."""
    match, units = _CLAUSES.fullmatch(locator), document.units
    labels = units.labels if units and units.prefix == "§" else None
    if not match or (labels and {*locator[1:].split("-§")} <= {*labels}):
        return None
    numbered: dict[str, Section] = {}
    for section in sorted(sections(document), key=lambda section: section.level):
        if title := _NUMBERED_TITLE.match(section.title):
            numbered.setdefault(title[1], section)
    first, last = numbered.get(match[1]), numbered.get(match[2] or match[1])
    return (first.start, last.end) if first and last and first.start < last.end else None
