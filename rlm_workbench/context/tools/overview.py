"""The map of a context that the first prompt holds. A huge value's comes from a sample, so it takes no time."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from rlm_workbench.context import structure
from rlm_workbench.context.corpus import Corpus, Place
from rlm_workbench.context.names import LONG_NAME
from rlm_workbench.context.tools.display import Display, count, one_line, spread
from rlm_workbench.context.tools.outline import entries, extent, listing, outline_lines
from rlm_workbench.context.tools.read import labelled
from rlm_workbench.context.values import Part, has_rows, is_pandas, rows_of

TINY = 2_500  # characters: a context this small is shown whole
_SAMPLED = 2_000_000  # a longer text is not scanned
_PREVIEW = 600


def overview(
    corpus: Corpus, display: Display, variables: Mapping[str, Any], skipped: Sequence[tuple[str, str]]
) -> None:
    parts, value = corpus.parts, variables["context"]
    others = [name for name in variables if name != "context"]
    aliases = [name for name in others if variables[name] is value]
    subject = "`context`" + "".join(f" (also `{name}`)" for name in aliases)
    display.say(f"{subject} is {_shape(value)}.")
    for name in [] if aliases else others[:12]:
        display.say(f"`{name}`, also context[{name!r}], is {one_line(_shape(variables[name]), 250)}.")

    first = parts[0]
    if isinstance(value, dict):
        path = "".join(f"[{key!r}]" for key in first.key)
        display.say(
            f"Each of its {count(len(parts), 'document')} is named for its key, as in context{one_line(path, 220)}."
        )
    example = corpus.names.short(0) if len(parts) < 1_000 else first.name
    display.say(f"A ref looks like {example}:{_example_locator(first)}" + _shortening(parts))

    if _is_tiny(parts):
        display.say("This is all of it:")
        for number, part in enumerate(parts):
            if len(parts) > 1:
                display.say(f"## {part.name}")
            _preview(display, part, number, TINY)
    elif len(parts) == 1:
        _outline(display, first)
        display.say("It begins:")
        _preview(display, first, 0, _PREVIEW * (2 if has_rows(first.value) else 1))
    else:
        for line in listing(parts, max(3_000 - display.size, 600)):
            display.say(line)
        for number, part in islice(((n, part) for n, part in enumerate(parts[:50]) if has_rows(part.value)), 2):
            display.say(f"{one_line(part.name, 60)} begins:")
            _preview(display, part, number, 250)
        if not has_rows(first.value):
            display.say("The first begins:")
            _preview(display, first, 0, 300)
    if skipped:
        some = "; ".join(
            f"{one_line(path, 50)} ({one_line(reason, 50)})" for path, reason in unusual_first(skipped)[:3]
        )
        display.say(f"Not loaded, {len(skipped):,} in all: {some}")


def unusual_first(skipped: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Skipped files, so that one broken PDF is not lost among a hundred caches."""
    reasons = Counter(reason for _, reason in skipped)
    return sorted(skipped, key=lambda one: reasons[one[1]])


def _shape(value: Any) -> str:
    if isinstance(value, str):
        if len(value) <= _SAMPLED:
            lines = count(value.count("\n") + (not value.endswith("\n")), "line")
        else:
            breaks = sum(value.count("\n", at, at + 5_000) for at in spread(range(len(value) - 5_000), 40))
            lines = f"about {_rounded(breaks * len(value) / 200_000)} lines" if breaks else "very long lines"
        return f"a str of {count(len(value), 'character')}, {lines}"
    if is_pandas(value):
        if value.ndim == 1:
            return f"a pandas Series ({value.dtype}) of {count(len(value), 'row')}"
        columns = ", ".join(f"{name!r} {dtype}" for name, dtype in islice(value.dtypes.items(), 100))
        rows, width = value.shape
        return f"a DataFrame of {count(rows, 'row')} and {count(width, 'column')}: {one_line(columns, 1_200)}"
    if isinstance(value, dict):
        kinds = "/".join(sorted({type(item).__name__ for item in islice(value.values(), 1_000)}))
        size = f", {count(sum(map(len, value.values())), 'character')} in all" if _all_text(value) else ""
        return f"a dict of {count(len(value), 'key')} to {kinds}{size}"
    sample = spread(value, 100)
    kinds = "/".join(sorted({type(item).__name__ for item in sample}))
    estimate = sum(map(len, rows_of(sample)[1])) * len(value) / len(sample)
    keys = list(dict.fromkeys(key for item in sample if isinstance(item, dict) for key in item))
    fields = f", with keys {one_line(', '.join(map(repr, keys)), 600)}" if keys else ""
    return f"a {type(value).__name__} of {len(value):,} {kinds}, about {_rounded(estimate)} characters in all{fields}"


def _all_text(value: dict[Any, Any]) -> bool:
    return set(map(type, value.values())) == {str}


def _rounded(number: float) -> str:
    return f"{float(f'{number:.2g}'):,.0f}"


def _example_locator(part: Part) -> str:
    if has_rows(part.value):
        return f"R0 (rows count from 0, as {'.iloc' if is_pandas(part.value) else 'indices'} do)"
    text, units = part.document.text, part.document.units
    if units:
        return units.name(min(1, len(units.starts) - 1))
    return "L1-L2 (lines)" if "\n" in text[:10_000] else "C0-C500 (characters)" if len(text) > 2_000 else "L1"


def _shortening(parts: list[Part]) -> str:
    return "; any unique start of a name will do." if any(len(part.name) > LONG_NAME for part in parts[:200]) else "."


def _is_tiny(parts: list[Part]) -> bool:
    room = TINY
    for part in parts:
        if has_rows(part.value) and (len(part.value) > 200 or getattr(part.value, "size", 0) > TINY):
            return False
        if isinstance(part.value, list | tuple) and sum(len(row) for row in part.value if type(row) is str) > TINY:
            return False
        document = part.document
        room -= len(document.text) + len(document.header) + len(part.name) + 5 * (document.text[:TINY].count("\n") + 1)
        if room < 0:
            return False
    return True


def _outline(display: Display, part: Part) -> None:
    if has_rows(part.value):
        return
    document = part.document
    if document.units:
        display.say(f"It has {extent(part)}.")
    if len(document.text) <= _SAMPLED and (sections := structure.sections(document)):
        lines = outline_lines(entries(document, sections), 2_200)
        display.say("Outline:" if len(lines) == len(sections) else f"Outline ({len(lines)} of {len(sections):,}):")
        for line in lines:
            display.say(line)


def _preview(display: Display, part: Part, number: int, room: int) -> None:
    """A document's start: whole lines, numbered, or its first rows, without writing out the rest."""
    whole = room == TINY
    if has_rows(part.value):
        head = part.value if whole else part.value.iloc[:5] if is_pandas(part.value) else part.value[:5]
        header, rows = rows_of(head)
        if header:
            display.say(header if whole else one_line(header, room // 3))
        text, start = "\n".join([*rows, ""]), 0
        for row, body in enumerate(rows):
            display.excerpt(f"R{row}|", text, Place(number, start, start + len(body) + 1), None if whole else room // 5)
            start += len(body) + 1
        return
    document = part.document
    text, start, line, limit = document.text, 0, 1, display.size + room
    for label, first, last in labelled(document, 0, len(text)) if whole else ():
        display.excerpt(label, text, Place(number, first, last))
    while not whole and start < len(text) and display.size < limit:
        end = text.find("\n", start, start + TINY) + 1 or min(len(text), start + TINY)
        if not text[start:end].isspace():
            label = "" if document.units else f"{line}|"
            display.excerpt(label, text, Place(number, start, end), max(limit - display.size, 80))
        start, line, limit = end, line + 1, limit - 1
