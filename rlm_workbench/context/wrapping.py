"""Which documents are prose, and which of their line breaks only wrap a paragraph."""

import re
from bisect import bisect_right
from weakref import WeakKeyDictionary

from rlm_workbench.context.document import Document
from rlm_workbench.context.structure.code import GRAMMARS
from rlm_workbench.context.structure.outline import apparent_kind

CODE_KINDS = frozenset({"code", "python", *GRAMMARS})
_RECORD_KINDS = frozenset({"log", "table", "json", "records", "workbook", "notebook"})
_SAMPLE = 5_000
_SHORT = 50_000
_REACH = 200  # characters of a line that are looked at, on each side of its break

_CODE_OR_ROW = re.compile(
    r"^[ \t]*\||\S *[\t|] *\S|[^\s\d],[^\s\d\"”’']|[^\W\d],\d|\d,[^\W\d]| [-+=!]?= |^\s*[{}]|[{}(]\s*$(?<!\w\})"
    r"|[a-z]\((?!s\)|ies\))[^()]*\)[:;]?\s*$|^\s*(?:import|from) [\w.]+(?:$| import )|\S {3,}[-$€£(]?\d\S*\s*$",
    re.MULTILINE,
)
_HEADING_OR_RULE = re.compile(r"\s*(?:#{1,6} |[-=_*~^]{3,}\s*$|```)")
_OPENS_AN_ITEM = re.compile(
    r"\s*(?:[-*•●▪◦] |(?:\d{1,3}(?:\.\d+)*[.)]|\d+(?:\.\d+)+(?= +[A-Z])|[a-z][.)]|\[[x ]\]) |\[?\d\d:\d\d"
    r"|[A-Z][\w-]*(?: [A-Z][\w-]*)?:)"
)
_ENDS_HYPHENATED = re.compile(r"[^\W\d_][-‐]\s*\Z")
_FENCE = re.compile(r"^ {0,3}(?:```|~~~(?!~))", re.MULTILINE)  # more tildes underline a heading

_is_prose: WeakKeyDictionary[Document, bool] = WeakKeyDictionary()
_fences: WeakKeyDictionary[Document, list[int]] = WeakKeyDictionary()


def is_prose(document: Document) -> bool:
    """Whether a sentence may run over lines here, as it may not in a log, code or a table."""
    if document not in _is_prose:
        _is_prose[document] = _looks_like_prose(document)
    return _is_prose[document]


def may_be_prose(document: Document) -> bool:
    """False only if it is not prose. A short document takes less time to search than to judge, so it is not judged."""
    return len(document.text) < _SHORT or is_prose(document)


def is_wrap(document: Document, line_end: int) -> bool:
    """Whether the "\\n" at this offset of a document of prose lies inside a paragraph."""
    text, units = document.text, document.units
    before = text[max(line_end - _REACH, 0) : line_end].rpartition("\n")[2]
    after = text[line_end + 1 : line_end + _REACH].partition("\n")[0]
    if not (before.strip() and after.strip()) or _OPENS_AN_ITEM.match(after):
        return False
    if units and units.prefix not in ("p", "t") and units.at(line_end) != units.at(line_end + 1):
        return False
    is_apart = any(_HEADING_OR_RULE.match(line) or _CODE_OR_ROW.search(line) for line in (before, after))
    if is_apart and not _ENDS_HYPHENATED.search(before):
        return False
    if document.kind == "rst":
        return True
    if document not in _fences:
        _fences[document] = [fence.start() for fence in _FENCE.finditer(text)]
    return bisect_right(_fences[document], line_end) % 2 == 0


def _looks_like_prose(document: Document) -> bool:
    kind = apparent_kind(document)
    if kind in CODE_KINDS or kind in _RECORD_KINDS or document.header:
        return False
    if kind != "text":
        return True
    lines = [line[:_REACH] for line in document.text[:_SAMPLE].split("\n") if line.strip()]
    return sum(bool(_CODE_OR_ROW.search(line)) for line in lines) <= len(lines) * 0.3
