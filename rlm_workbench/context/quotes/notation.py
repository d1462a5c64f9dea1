"""Notation that says one thing in several ways: raised and lowered text, footnotes' marks, bars, JSON's escapes."""

import json
import re
import unicodedata
from collections.abc import Iterator

from rlm_workbench.context.document import Document
from rlm_workbench.context.rewritten import Edit
from rlm_workbench.context.spans import Span
from rlm_workbench.context.wrapping import CODE_KINDS

_SHIFTED = re.compile(
    r"(?P<raised>[⁰¹²³⁴-⁹⁺⁻⁼⁽⁾ⁿⁱ]+)|(?P<lowered>[₀-₎]+)|(?P<sign>[_^])\{(?P<braced>[-+−]?[^\W_]+(?:[.,]\d+)*)\}"
)
_ONE_WORD = re.compile(r"[-+−]?[^\W_]+(?:[.,]\d+)*")
_NUMBER = re.compile(r"[-+−]?[\d.,]+")
_RUNS_ON = re.compile(r"[^\W_]|[.,]\d")

_RAISED_NOTE = re.compile(r"\^(?:(?:\d{1,3}(?:,\d{1,3})*|[a-z])\b(?!\.\d)|\{[(\[]?\w{1,3}(?:[-–, ]+\d{1,3})*[)\]]?\})")
_LINKED_NOTE = re.compile(r"(?<=\S)\[\^[a-z]*\d+\]")
_TAKES_A_NOTE = re.compile(
    r"(?:[^\W\d_]{3}|[.,;:!?”\"’%。，]|\([^\W\d]+[ ,][\w “”\"’',.]+\)|[$€£¥] ?(?!10\Z)\d[\d,.]*)\Z"
)
_FORMULA = re.compile(r"(?:[=+×·*/\\−] ?\(?\w+|\b(?:sin|cos|tan|log|exp)h?)\Z")
_UNIT = re.compile(
    r"(?:\b(?:in|inch|inches|ft|foot|feet|yd|yard|mi|mile|sec|second|min|mol|rad|deg|unit|pixel|volt|[ckm]?m"
    r"|radius|diameter|length|width|height|side|distance|speed|velocity|time|mass|current|sigma|chi)|met(?:er|re))"
    r"s?\.?\Z",
    re.IGNORECASE,
)

_BARS = re.compile(r"^\|(?: *:?-+:? *\|)+(?<=--\||- \||-:\||: \|)$|\\\||\|(?:[ \t]*\|)*", re.MULTILINE)
_ESCAPE = re.compile(r'\\(?:["\\/nrt]|u[dD][89abAB][\da-fA-F]{2}\\u[dD][c-fC-F][\da-fA-F]{2}|u[\da-fA-F]{4})')
_OPENS_AS_JSON = re.compile(r'\s*[\[{][\[{\s]*"')


def shifts(text: str, start: int, end: int, has_marks: bool) -> Iterator[Edit]:
    """The edits that write 10⁶ and 10^{6} as 10^6, and CO₂ and CO_{2} as CO_2."""
    for found in _SHIFTED.finditer(text, start, end):
        sign = found["sign"] or ("^" if found["raised"] else "_")
        content = found["braced"] or unicodedata.normalize("NFKC", found[0])
        if found["sign"] and not (has_marks or (sign == "^" and _NUMBER.fullmatch(content))):
            continue  # as in f"row_{n}"
        if not _ONE_WORD.fullmatch(content):
            content = f"{{{content}}}"
        elif (next_up := _RUNS_ON.match(text, found.end())) and (sign == "^" or not next_up[0].isalpha()):
            content += " "
        yield Edit(*found.span(), sign + content)


def footnote_marks(document: Document, text: str) -> Iterator[Span]:
    """What is raised after a word, punctuation or a price, unless it may be a power. `text` has had its `shifts`."""
    if document.kind in CODE_KINDS:
        return
    for note in _RAISED_NOTE.finditer(text):
        before = text[max(note.start() - 80, 0) : note.start()]
        is_power = _FORMULA.search(before) or (note[0] in ("^2", "^3", "^4", "^n") and _UNIT.search(before))
        if _TAKES_A_NOTE.search(before) and not is_power:
            yield note.span()
    if document.has_marks or document.kind == "markdown":
        yield from (note.span() for note in _LINKED_NOTE.finditer(text))


def table_bars(document: Document, start: int, end: int) -> Iterator[Span]:
    """The bars of tables. Those round empty cells are one span: to drop only some would move a figure's column."""
    text = document.text
    if document.kind in CODE_KINDS:
        return
    for bars in _BARS.finditer(text, start, end):
        line = document.line_starts[document.line_at(bars.start())]
        if "|" in document.header or text[line : line + 20].lstrip().startswith("|"):
            yield bars.span()
            if bars[0] == "\\|":
                yield bars.start(), bars.start() + 1


def is_json(document: Document) -> bool:
    return document.kind in ("json", "records") or (
        document.kind in ("text", "log") and _OPENS_AS_JSON.match(document.text, 0, 200) is not None
    )


def unescaping(text: str, start: int, end: int) -> Iterator[Edit]:
    return (Edit(*escape.span(), json.loads(f'"{escape[0]}"')) for escape in _ESCAPE.finditer(text, start, end))
