"""Which evidence each ref in an answer's text stands for. Evidence is known by its span: quotes can share a ref."""

import re

from rlm_workbench.context import Context, Span, find_refs, intersect
from rlm_workbench.journal.events import Citation
from rlm_workbench.views.markup import Link

_ESCAPE = re.compile(r"\\(?=[\\`*|<\[_])")  # as a table's or a list's values have them
_QUOTE_FOLLOWS = re.compile(r"""[`)\]]*(?::|,? (?:says|reads|states):?)? ?["“«]([^"”»\n]+)""")


def find_links(text: str, citations: list[Citation], context: Context | None) -> list[Link]:
    """A link for each mention of a ref that names cited evidence, however the ref is written."""
    placed = [(cited, cited.span) for cited in citations if cited.span]
    plain = _ESCAPE.sub("", text)
    named = {cited.ref: span for cited, span in placed if ":" in cited.ref and _ESCAPE.sub("", cited.ref) in plain}
    if context is not None and placed:
        named |= {ref: span for ref, span in find_refs(context, plain) if span}
    if not named:
        return []
    by_plain_form = {_ESCAPE.sub("", ref): ref for ref in named}
    patterns = (re.sub(r"\\?[*|<\[_`]", r"\\\\?\g<0>", re.escape(ref)) for ref in sorted(named, key=len, reverse=True))
    links: list[Link] = []
    for found in re.finditer(rf"(?<![^\W_])(?<![./-])(?:{'|'.join(patterns)})(?![^\W_]|[-–]\w|:\d)", text):
        ref = by_plain_form[_ESCAPE.sub("", found[0])]
        meant = [(cited, span) for cited, span in placed if cited.ref == ref]
        meant = meant or [(cited, span) for cited, span in placed if intersect([span], [named[ref]])]
        before = text[links[-1].end if links else 0 : found.start()].rpartition("\n")[2]
        after = _QUOTE_FOLLOWS.match(text, found.end())
        spans = _quoted_in(after[1] if after else "", meant) or _quoted_in(before, meant) or [span for _, span in meant]
        if spans:
            links.append(Link(found.start(), found.end(), ref, list(dict.fromkeys(spans))))
    return links


def _quoted_in(stretch: str, placed: list[tuple[Citation, Span]]) -> list[Span]:
    """The spans of the citations whose quote or claim stands in this stretch of the answer."""
    words = _words(stretch)
    return [span for cited, span in placed if any(_words(said) in words for said in (cited.quote, cited.claim) if said)]


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])
