"""A text that is cited by section, as a web page's or a Word file's is."""

import re
from unicodedata import normalize

from rlm_workbench.context.document import Document, Units
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.marks import find_marks
from rlm_workbench.context.rewritten import Rewritten
from rlm_workbench.context.standing import unmarking
from rlm_workbench.context.structure.headings import nest
from rlm_workbench.context.structure.markup import markdown_headings
from rlm_workbench.context.structure.prose import unmarked_headings

_LABEL_WORDS = 6


def cited_by_section(name: str, text: str, kind: str, figures: Figures) -> Document:
    """The document of a text whose headings are written as in Markdown. This fills in its figures."""
    text = normalize("NFC", figures.fill([text])[0])
    headings = list(markdown_headings(text))
    if len(headings) < 2:  # a contract often has a styled title, and clauses that are numbered by hand
        headings = unmarked_headings(text) or headings
    titles = {0: "top"} | {heading.start: heading.title for heading in headings}
    units = Units("§", list(titles), _labels(list(titles.values()))) if headings else None
    sections = nest(headings, len(text))
    return Document(
        name, text, kind, units=units, sections=sections, unread=figures.unread, has_marks=True, figures=figures.found
    )


def _labels(titles: list[str]) -> list[str]:
    """Each title as a word for a ref: "4.2 Payment terms" becomes "4.2-payment-terms", and repeats are numbered."""
    labels: dict[str, None] = {}
    repeats: dict[str, int] = {}
    for title in titles:
        standing = Rewritten(title, 0, len(title), unmarking(title, find_marks(title))).text.strip() or title
        label = base = "-".join(re.findall(r"\w+(?:\.\w+)*", standing.lower())[:_LABEL_WORDS]) or "section"
        while label in labels:
            repeats[base] = repeats.get(base, 1) + 1
            label = f"{base}-{repeats[base]}"
        labels[label] = None
    return list(labels)
