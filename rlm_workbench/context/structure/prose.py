"""Headings in text that has no declared markup: speaker turns, numbered clauses, banners and capitals."""

import re
from collections.abc import Iterator
from itertools import pairwise, zip_longest

from rlm_workbench.context.structure.headings import Heading
from rlm_workbench.context.structure.markup import markdown_headings, underlined_headings

_SAMPLE = 200_000
_UNNOTICED = 2
_ROMAN_DIGITS = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}

_HASHES = re.compile(r"^(?<![^\n]\n)(?:#{2,6} +\S|# +\S.*\n\r?\n)|^#{2,6} +\w", re.MULTILINE)
_BANNER = re.compile(r"^(?:={3,}|-{3,}|==>) +(\w.{0,200}?) +(?:={3,}|-{3,}|<==)\r?$", re.MULTILINE)
_CAPITALS = re.compile(r"^(?<![^\n]\n) *([A-Z][A-Z ,&'/-]{3,60})\r?$", re.MULTILINE)
_CLOCK = r"[\[(]?\d{1,2}(?::\d\d){1,2}(?:\.\d+)?[\])]?"
_NAME = r"[^\W\d_a-z][\w.'’-]{0,30}(?: [\w.'’()-]{1,30}){0,4}?"
_TURN = re.compile(rf"^(?:{_CLOCK} +)?(?P<speaker>{_NAME})(?: {_CLOCK})?(?::\s|：)", re.MULTILINE)
_FIELD = re.compile(r"address|attention|attn|by|date|e-?mail|fax|its|name|note|phone|source|title", re.IGNORECASE)
_DIVISIONS = "Addendum|Amendment|Annex|Appendix|Article|Attachment|Book|Chapter|Exhibit|Part|Schedule"
_DIVISION = f"{_DIVISIONS}|{_DIVISIONS.upper()}"
_NUMBER = r"(?:(?:Section|SECTION|Clause|§)[ \xa0]*)?(?P<number>\d{1,3}(?:\.\d{1,3}){0,4})"
_OPENING = r"(?=[\"“\[]?[^\W\d_a-z])"
_CLAUSE = re.compile(
    rf"^[ \t\xa0]*+(?:(?P<division>(?:{_DIVISION})[ \xa0]+(?:N[Oo]\. ?)?(?:\d{{1,3}}|[IVXLC]{{1,7}}|[A-Z])\b)"
    rf"(?![.,]\d|,| +[a-z(])"
    rf"|{_NUMBER}(?P<stop>[.):]?)(?:[ \t\xa0]+|(?<=\.)|(?=[\"“]|[A-Z][a-z])){_OPENING})",
    re.MULTILINE,
)
_RUN_IN_CLAUSE = re.compile(rf"[.:;)\"”A-Z][ \xa0]++(?P<clause>(?:ARTICLE )?{_NUMBER})(?P<stop>\.?)[ \xa0]+{_OPENING}")
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){4}\s*\d+\s*$")
_CAPTION_END = re.compile(r"(?<=[^\W\d]{2})[.:](?:\s|$)|\s{3}|\n")


def prose_headings(text: str) -> list[Heading]:
    """The headings of a text that may or may not be Markdown."""
    marked = list(markdown_headings(text)) if _HASHES.search(text, 0, _SAMPLE) else []
    return marked if len(marked) >= 2 else unmarked_headings(text) or marked


def unmarked_headings(text: str) -> list[Heading]:
    """The headings of the first convention that the text keeps to. A long text is judged by its opening."""
    sample = text[:_SAMPLE]
    by_lines = "\n" in sample.rstrip()
    for find in (_banners, underlined_headings, speaker_turns, _clauses, _capitals) if by_lines else (_clauses,):
        if len(found := list(find(sample))) >= 2:
            return found if len(text) <= _SAMPLE else list(find(text))
    return []


def speaker_turns(text: str) -> list[Heading]:
    """Lines that open with "Name:", where names recur and such lines are common. A form's fields do not count."""
    turns = [Heading(match.start(), 1, match["speaker"]) for match in _TURN.finditer(text)]
    speakers = {name for name in {turn.title for turn in turns} if not _FIELD.fullmatch(name)}
    turns = [turn for turn in turns if turn.title in speakers]
    lines = text.count("\n") - text.count("\n\n")
    return turns if 2 <= len(speakers) <= len(turns) * 2 / 3 and len(turns) >= lines / 8 else []


def _banners(text: str) -> Iterator[Heading]:
    return (Heading(match.start(), 1, match[1]) for match in _BANNER.finditer(text))


def _capitals(text: str) -> Iterator[Heading]:
    return (Heading(match.start(), 1, match[1]) for match in _CAPITALS.finditer(text))


def _clauses(text: str) -> Iterator[Heading]:
    """Clauses at the start of a line, and those within a line whose number comes next in turn."""
    candidates = [(match.start(), match) for match in _CLAUSE.finditer(text)]
    candidates += [(match.start("clause"), match) for match in _RUN_IN_CLAUSE.finditer(text)]
    previous: tuple[int, ...] = ()
    division = ""
    unclosed: list[tuple[int, ...]] = []
    for start, match in sorted(candidates, key=lambda candidate: candidate[0]):
        rest = text[match.end() : match.end() + 200]
        if _CONTENTS_ENTRY.search(rest.partition("\n")[0]):
            continue
        number = tuple(map(int, match["number"].split("."))) if match["number"] else ()
        if number:
            label = text[start : match.end()].strip()
            if len(number) == 1 and not match["stop"] and label[0].isdigit():
                continue  # a quantity, a page number or an address
            if match.re is _RUN_IN_CLAUSE and not _comes_next(previous, number):
                continue  # a cross-reference
            previous = number
            unclosed = [outer for outer in unclosed if outer == number[: len(outer)] != number] + [number]
            if len(number) > 1 and _article_number(division) not in (None, number[0]):
                division = ""  # the next article's heading went unnoticed
        else:
            label, rest = match["division"], rest.lstrip(" .:-–—\xa0")
            division, unclosed = label, []
        caption = _CAPTION_END.split(rest, maxsplit=1)[0]
        yield Heading(start, bool(division) + len(unclosed), f"{label} {caption}")


def _article_number(division: str) -> int | None:
    word, _, number = " ".join(division.upper().split()).partition(" ")
    if word != "ARTICLE":
        return None
    digits = [_ROMAN_DIGITS.get(letter, 0) for letter in number]
    roman = sum(-digit if digit < after else digit for digit, after in pairwise([*digits, 0]))
    return int(number) if number.isdigit() else roman


def _comes_next(previous: tuple[int, ...], number: tuple[int, ...]) -> bool:
    """Whether `number` can follow, as 4.2.1, 4.3, 5 or 5.1 follow 4.2, though a clause or two went unnoticed."""
    for depth, (before, now) in enumerate(zip_longest(previous, number, fillvalue=0)):
        if now != before:
            return 0 < now - before <= _UNNOTICED + 1 and all(part <= _UNNOTICED for part in number[depth + 1 :])
    return False
