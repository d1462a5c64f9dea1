"""How a context and its tools' results look in a notebook. Styles are inline, which an untrusted notebook keeps."""

from collections.abc import Sequence
from html import escape
from typing import Any

from rlm_workbench.context import structure
from rlm_workbench.context.corpus import Corpus
from rlm_workbench.context.document import Document
from rlm_workbench.context.tools.display import Shown, count, one_line
from rlm_workbench.context.tools.outline import entries, extent, outline_lines
from rlm_workbench.context.tools.overview import unusual_first
from rlm_workbench.printable import printable

RULE = "1px solid var(--jp-border-color2,#e0e0e0)"
QUIET = "color:var(--jp-ui-font-color2,#616161)"
CODE = "font-family:var(--jp-code-font-family,monospace);font-size:12px"
_LISTED = 12
_FOLDED = 200
_OUTLINED = 5_000_000  # characters: a longer document is not parsed just to be shown


class Results(list[dict[str, Any]]):
    """A tool's list, which displays as it does for a model."""

    def __init__(self, shown: Shown) -> None:
        super().__init__(shown.value)
        self.view = shown.text

    def __repr__(self) -> str:
        return printable(self.view)


class Passage(str):
    """A ref's exact text, which displays with its line numbers."""

    view: str

    def __repr__(self) -> str:
        return printable(self.view)


def lines_in(document: Document) -> int:
    return document.text.count("\n") + (document.text[-1:] not in "\n")


def pages_in(document: Document) -> int | None:
    return len(document.units.starts) if document.units and document.units.prefix in ("p", "slide") else None


def tokens_in(document: Document) -> int:
    """An estimate: four bytes a token, judged from the document's start."""
    sample = document.text[:2_000]
    return round(len(document.text) * len(sample.encode("utf-8", "replace")) / max(len(sample), 1) / 4)


def totals(corpus: Corpus, skipped: Sequence[tuple[str, str]]) -> list[str]:
    documents = corpus.documents
    rows = sum(len(one.units.starts) for one in documents if one.units and one.units.prefix == "R")
    figures = {
        "document": len(documents),
        "page": sum(pages_in(one) or 0 for one in documents),
        "row": rows,
        "line": 0 if rows and len(documents) == 1 else sum(map(lines_in, documents)),
        "character": corpus.starts[-1],
    }
    said = [count(number, noun) for noun, number in figures.items() if number]
    said.append(f"about {count(int(float(f'{sum(map(tokens_in, documents)):.2g}')), 'token')}")
    if unread := len(corpus.unread_figures):
        said.append(f"{count(unread, 'figure')} not read")
    return said + [f"{len(skipped):,} skipped"] * bool(skipped)


def card(corpus: Corpus, skipped: Sequence[tuple[str, str]]) -> str:
    documents, names = corpus.documents, corpus.names.all
    title = names[0] if len(names) == 1 else "Context"
    body = f'<div style="{QUIET};margin:2px 0 8px">{" · ".join(totals(corpus, skipped))}</div>'
    if len(documents) > 1:
        listed = zip(names[:_FOLDED], map(extent, corpus.parts[:_FOLDED]), strict=True)
        body += _list([_row(name, size) for name, size in listed], len(names), ".documents")
    elif len(documents[0].text) <= _OUTLINED and (sections := structure.sections(documents[0])):
        lines = [(line, line.split(maxsplit=1)) for line in outline_lines(entries(documents[0], sections), 3_000)]
        rows = [_row("".join(words[1:]), words[0], len(line) - len(line.lstrip())) for line, words in lines]
        body += _list(rows, len(sections), ".outline()")
    else:
        opening = [documents[0].header] * (not corpus.parts[0].loaded) + documents[0].text[:2_000].splitlines()
        body += "".join(_row(one_line(line, 110), "") for line in [line for line in opening if line.strip()][:5])
    if skipped:
        rows = [_row(path, reason) for path, reason in unusual_first(skipped)[:_FOLDED]]
        body += f'<div style="font-weight:600;margin-top:10px">Skipped</div>{_list(rows, len(skipped), ".skipped")}'
    return frame(f'<div style="font-weight:600;font-size:14px">{escape(title)}</div>{body}', "760px")


def frame(html: str, width: str) -> str:
    """A bordered box, in which MathJax leaves dollar signs alone."""
    return (
        f'<div class="tex2jax_ignore mathjax_ignore" style="max-width:{width};border:{RULE};border-radius:4px;'
        "padding:10px 14px;font:13px/1.5 var(--jp-ui-font-family,system-ui,sans-serif);overflow-wrap:anywhere;"
        f'color:var(--jp-ui-font-color1,#212121);background:var(--jp-layout-color1,#fff)">{html}</div>'
    )


def _row(left: str, right: str, indent: int = 0) -> str:
    return (
        f'<div style="display:flex;gap:16px;justify-content:space-between;border-top:{RULE};padding:2px 0">'
        f'<span style="padding-left:{indent * 16}px">{escape(left)}</span>'
        f'<span style="{QUIET};flex:none;max-width:55%;text-align:right">{escape(right)}</span></div>'
    )


def _list(rows: list[str], total: int, rest: str) -> str:
    html = "".join(rows[:_LISTED])
    more = f'<div style="{QUIET}">All {total:,} are in <span style="{CODE}">{rest}</span></div>' * (total > len(rows))
    if len(rows) <= _LISTED:
        return html + more
    summary = f'<summary style="{QUIET};cursor:pointer">{len(rows) - _LISTED:,} more</summary>'
    return f"{html}<details>{summary}{''.join(rows[_LISTED:])}{more}</details>"
