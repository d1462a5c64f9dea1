"""Log records, each with its stack trace, and the outline of a log."""

import re

from rlm_workbench.context.document import Section
from rlm_workbench.context.structure.headings import short

_SAMPLE = 20_000
_STRETCHES = 20
_SHORTEST_STRETCH = 20_000

_TIME = re.compile(
    r"(?:\d{4}[-/.]\d\d[-/.]\d\d[T _]|\d\d?[-/.]\w{2,3}[-/.]\d{2,4}[: ]|[A-Z][a-z]{2} [ \d]\d )?\d\d:\d\d:\d\d"
)
_LEVEL = r"\[?(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|SEVERE|CRITICAL|FATAL)\b"
_STAMPED = re.compile(rf"{_LEVEL}|(?![ \t]|Caused by|[\w.$]+(?:Error|Exception)\b)[^\n]{{0,48}}?\d\d:\d\d:\d\d")
_UNINDENTED = re.compile(r"(?!\s|Traceback |Caused by|During handling|The above exc|[\w.$]+(?:Error|Exception)\b)")
_DATED = re.compile(rf"{_LEVEL}|[^\n]{{0,48}}?(?:\d[T :_]|\d )\d\d:\d\d:\d\d|\d\d:\d\d:\d\d\S* +{_LEVEL}")
_INDENTED = re.compile(r"\n[ \t]")


def looks_like_log(text: str) -> bool:
    """Whether most of the opening lines that are not indented begin with a time or a level."""
    lines = [line for line in text[:_SAMPLE].split("\n") if line[:1].strip()]
    return len(lines) >= 3 and sum(bool(_DATED.match(line)) for line in lines) >= max(3, len(lines) * 0.3)


def record_opening(text: str) -> re.Pattern[str]:
    """Matches at the start of a line that begins a record of this log."""
    stamped = sum(bool(_STAMPED.match(line)) for line in text[:_SAMPLE].split("\n"))
    return _STAMPED if stamped >= 2 else _UNINDENTED


def time_at(text: str, start: int) -> str:
    match = _TIME.search(text, start, start + 100)
    return match[0] if match else ""


def log_sections(text: str) -> list[Section]:
    """A few stretches of time, and within them each record that has a stack trace."""
    opening = record_opening(text)
    next_record = re.compile(rf"\n(?={opening.pattern})")
    found = []
    start = 0
    while start < len(text):
        boundary = next_record.search(text, start + max(len(text) // _STRETCHES, _SHORTEST_STRETCH))
        end = boundary.end() if boundary else len(text)
        times = [time_at(text, start), time_at(text, _record_start(text, opening, start, end - 1))]
        found.append(Section(start, end, 1, " to ".join(filter(None, times)) or _first_line(text, start)))
        while indented := _INDENTED.search(text, start, end):
            record = _record_start(text, opening, start, indented.start())
            boundary = next_record.search(text, indented.end(), end)
            start = boundary.end() if boundary else end
            found.append(Section(record, start, 2, _first_line(text, record)))
        start = end
    return found


def _record_start(text: str, opening: re.Pattern[str], floor: int, offset: int) -> int:
    while (start := max(text.rfind("\n", floor, offset) + 1, floor)) > floor and not opening.match(text, start):
        offset = start - 1
    return start


def _first_line(text: str, start: int) -> str:
    return short(text[start : start + 200].partition("\n")[0])
