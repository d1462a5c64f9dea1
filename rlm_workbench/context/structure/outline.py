"""A document's sections: those of its format, or those found in its text."""

from rlm_workbench.context.document import Document, Section
from rlm_workbench.context.structure.code import GRAMMARS, code_sections
from rlm_workbench.context.structure.headings import Heading, nest
from rlm_workbench.context.structure.json_members import json_sections
from rlm_workbench.context.structure.logs import log_sections, looks_like_log
from rlm_workbench.context.structure.markup import markdown_headings, underlined_headings
from rlm_workbench.context.structure.prose import prose_headings
from rlm_workbench.context.structure.python import python_sections


def sections(document: Document) -> list[Section]:
    """The sections in order, found on first use and kept on the document."""
    if document.sections is None:
        document.sections = _find(document)
    return document.sections


def apparent_kind(document: Document) -> str:
    """The document's kind; for plain text, what it turns out to hold."""
    text = document.text
    if document.kind not in ("text", "json"):
        return document.kind
    if text.startswith('{"') and text.startswith('{"', text.find("\n") + 1 or len(text)):
        return "records"
    return "log" if document.kind == "text" and looks_like_log(text) else document.kind


def _find(document: Document) -> list[Section]:
    text, kind, units = document.text, apparent_kind(document), document.units
    if kind in ("table", "records", "code") or (units and units.prefix == "R"):
        return []
    if kind == "python":
        return python_sections(text)
    if kind in GRAMMARS:
        return code_sections(text, kind)
    if kind == "log":
        return log_sections(text)
    if kind in ("json", "text") and ((members := json_sections(text)) or kind == "json"):
        return members
    if kind == "rst":
        return nest(underlined_headings(text), len(text))
    headings = list(markdown_headings(text)) if kind in ("markdown", "html") else []
    headings = headings or prose_headings(text)
    if not headings and units and units.prefix == "p":
        headings = [Heading(start, 1, f"Page {number}") for number, start in enumerate(units.starts, 1)]
    return nest(headings, len(text))
