"""Python's functions and classes, found by indentation: several times as fast as parsing, and unfazed by errors."""

import re
from functools import lru_cache

from rlm_workbench.context.document import Section

_STRING_OR_COMMENT = "|".join(
    [rf"{q * 3}[^{q}\\]*(?:(?:\\.|{q}(?!{q * 2}))[^{q}\\]*)*(?:{q * 3})?" for q in "\"'"]
    + [rf"{q}[^{q}\\\n]*(?:\\.[^{q}\\\n]*)*{q}?" for q in "\"'"]
    + [r"#[^\n]*", r"\\.?"]
)
_STATEMENT = re.compile(r"([ \t]*)(?:(@)|(?:async[ \t]+)?(def|class)[ \t]+(\w+))?")


def python_sections(text: str) -> list[Section]:
    """Each definition, with its decorators and the comments just above it."""
    found: list[Section] = []
    unclosed: list[tuple[int, int]] = []  # the indentation and the index in `found` of each enclosing definition
    decorated_from = None
    at = 0
    while at < len(text) and (statement := _STATEMENT.match(text, at)):
        indentation, decorator, keyword, name = statement.groups()
        start = _with_comments(text, at, indentation)
        while unclosed and unclosed[-1][0] >= len(indentation):
            index = unclosed.pop()[1]
            found[index] = Section(found[index].start, start, *found[index][2:])
        if name:
            unclosed.append((len(indentation), len(found)))
            start = start if decorated_from is None else decorated_from
            found.append(Section(start, len(text), len(unclosed), f"{keyword} {name}"))
            decorated_from = None
        elif not decorator:
            decorated_from = None
        elif decorated_from is None:
            decorated_from = start
        body = _body(unclosed[-1][0] if unclosed else -1).match(text, at)
        at = body.end() + 1 if body else len(text)
    return found


@lru_cache(maxsize=64)
def _body(indentation: int) -> re.Pattern[str]:
    """Skips to the end of the line before the next definition, or the next statement indented this little."""
    dedent = rf"|[ \t]{{0,{indentation}}}[^\s#)\]}}]" if indentation >= 0 else ""
    line_end = rf"\n(?![ \t]*+(?:@\w|def |class |async def ){dedent})"
    plain = r"""[^"'#\\\n]*"""
    return re.compile(rf"{plain}(?:(?:{line_end}|{_STRING_OR_COMMENT}){plain})*", re.DOTALL)


def _with_comments(text: str, start: int, indentation: str) -> int:
    while start:
        above = text.rfind("\n", 0, start - 1) + 1
        if not text.startswith(indentation + "#", above):
            break
        start = above
    return start
