"""The refs that an answer's prose holds."""

import re

from rlm_workbench.context.corpus import Corpus
from rlm_workbench.context.spans import Span
from rlm_workbench.errors import Error
lazy from rlm_workbench.context.context import Context

_POINT = r"(?:(?:[LCRp]|slide|sheet|cell|figure)\d+|t\d+(?::\d\d){1,2}|t(?:\d+[hms])+|§\w+(?:[.-]\w+)*)(?:/?[LC]\d+)?"
_LOCATOR = re.compile(rf"(?<=\S):(?:(?P<marked>{_POINT}(?:[-–](?:{_POINT}|\d+))?)|\d+(?:[-–]\d+)?(?![:.]\d))(?!\w)")
_WORD_START = re.compile(r"(?<![^\s(\[{<`'\"*“‘,;|])[^\s`*]")
_FILE = re.compile(r"[\w./\\-]*\w\.[A-Za-z]\w{0,4}$|[\w.-]+/[\w./-]+$")
_LONGEST_NAME = 300


def find_refs(context: Context, prose: str) -> list[tuple[str, Span | None]]:
    """Each ref as it is written, in order, with its span: None for one that names no place in the context."""
    corpus, found, reached = context.corpus, list[tuple[str, Span | None]](), 0
    for locator in _LOCATOR.finditer(prose):
        before = prose[max(reached, locator.start() - _LONGEST_NAME) : locator.start()].rpartition("\n")[2]
        if "://" in before.rpartition(" ")[2]:
            continue
        # A plain number makes a ref only after a file's name: "store.py:10", but not "ratio:10" or "host.com:8080".
        file = _FILE.search(before)
        name = _known_name(corpus, before) if locator["marked"] or file else None
        if name is None and locator["marked"] and file:
            name = file[0]
        if name is not None:
            try:
                found.append((name + locator[0], context.resolve(name + locator[0])))
            except Error:
                found.append((name + locator[0], None))
            reached = locator.end()
    return list(dict.fromkeys(found))


def _known_name(corpus: Corpus, before: str) -> str | None:
    """The longest end of the text that names a document, since names may hold spaces and commas."""
    endings = [before[start.start() :] for start in _WORD_START.finditer(before)]
    exact = next((ending for ending in endings if ending in corpus.names.exact), None)
    loose = (ending for ending in endings if ending == "context" or (len(ending) > 2 and corpus.names.matching(ending)))
    return exact or next((ending for ending in loose if ending[0] not in "'\""), None)
