"""A text as the words, numbers and signs that a quote must keep, and the matching of a quote's to a source's."""

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

from rlm_workbench.context.spans import Span

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # scripts in which each character counts as a word
_INVISIBLE = "\u00ad\u200b-\u200d\u2060\ufeff\ufffe\x02"
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963])"
_TOKEN = re.compile(
    rf"(?:(?<![\w.])\.(?=\d))?{_LETTER}+(?:(?:(?<=\d)[.,](?=\d)|\u00ad\s*|[{_INVISIBLE}]){_LETTER}+)*"
    rf"|[<>=!+*/%&|^:-]?=+|<<|>>|<>|&&|\|\||\+\+|[^\s{_INVISIBLE}]"
)
LIGATURES = {"ﬃ": "ffi", "ﬄ": "ffl", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬅ": "st", "ﬆ": "st"}
_FOLDED = str.maketrans({**LIGATURES, **dict.fromkeys('‘’‚‛“”„‟«»"`´', "'"), **dict.fromkeys("‐‑‒–—―−", "-")})
_UNSEEN = re.compile(rf"[\s{_INVISIBLE}]")
_NO_LETTER = re.compile(r"\W+")
_LINE_END_HYPHEN = re.compile(r"[-‐][^\S\n]*\n")
# What makes the edge of a match the inside of a word or a number.
_JOINED_BEFORE = re.compile(r"(?:\w[-‐‑]|[^\W\d][-‐][^\S\n]*\n\s*|[^\W\d]['’]|(?<![\w!])[!~¬])\Z")
_SIGN_BEFORE = re.compile(r"(?:(?<![-–])[-−–][$€£¥]?|\d[/:])\Z")
_JOINED_AFTER = re.compile(r"[-‐‑]\w|(?<=[^\W\d])[-‐][^\S\n]*\n\s*[^\W\d]|['’](?!s\b)[^\W\d]|(?<=\d)(?:[%‰]|[/:]\d)")


class Word(NamedTuple):
    text: str
    start: int
    end: int


def words_of(text: str, start: int = 0, end: int | None = None) -> list[Word]:
    found = _TOKEN.finditer(text, start, len(text) if end is None else end)
    return [Word(_folded(word[0]), *word.span()) for word in found]


def word_pairs(text: str, start: int, end: int) -> set[tuple[str, str]]:
    """Neighbouring words as they are spelt: a quick measure of what two texts share."""
    return set(pairwise(_TOKEN.findall(text, start, end)))


def letters_of(text: str) -> str:
    """Less than any match must keep, and quick to get. Where these differ, the words need no reading."""
    return _NO_LETTER.sub("", unicodedata.normalize("NFKD", text).casefold())


def _folded(word: str) -> str:
    if word.isascii() and word.isalnum():
        return word
    return unicodedata.normalize("NFC", _UNSEEN.sub("", word).translate(_FOLDED))


def find(quote: str, wanted: list[Word], text: str, source: list[Word], furniture: list[Span]) -> Span | None:
    """The first span of the text, among its words `source`, that says just what the quote says."""
    skippable = {index: line for line in furniture for index, word in enumerate(source) if word.start == line[0]}
    initial = wanted[0].text[0].lower()
    for first, word in enumerate(source):
        if word.text[0].lower() == initial:
            end = _match(quote, wanted, text, source, first, skippable)
            if end is not None and _has_clean_edges(text, word.start, end):
                return word.start, end
    return None


def _match(
    quote: str, wanted: list[Word], text: str, source: list[Word], at: int, skippable: dict[int, Span]
) -> int | None:
    def past_furniture(index: int) -> int:
        line_end = skippable[index][1]
        return next((later for later in range(index, len(source)) if source[later].start >= line_end), len(source))

    def same(theirs: str) -> bool:  # a quote that opens a sentence may have gained or lost its capital
        ours = wanted[index].text
        return theirs == ours or (index == 0 and theirs[1:] == ours[1:] and theirs.lower() == ours.lower())

    index = 0
    while index < len(wanted):
        if index and at in skippable:
            line = [word.text for word in source[at : past_furniture(at)]]
            quoted = [word.text for word in wanted[index : index + len(line)]]
            if quoted != line:
                at += len(line)
                continue
        if at >= len(source):
            return None
        if same(source[at].text):
            if index and _is_sign(quote, wanted[index - 1], wanted[index]) != _is_sign(
                text, source[at - 1], source[at]
            ):
                return None
            index, at = index + 1, at + 1
            continue
        rest = at + 2
        while rest in skippable:
            rest = past_furniture(rest)
        if (
            rest < len(source)
            and _is_broken(text, source[at], source[rest])
            and same(source[at].text + source[rest].text)
        ):
            index, at = index + 1, rest + 1
        elif (
            index + 2 < len(wanted)
            and _is_broken(quote, wanted[index], wanted[index + 2])
            and (wanted[index].text + wanted[index + 2].text == source[at].text)
        ):
            index, at = index + 3, at + 1
        else:
            return None
    return source[at - 1].end


def _is_broken(text: str, head: Word, tail: Word) -> bool:
    """Whether these are one word, hyphenated at a line's end. Digits never join: "10-" and "20" are not 1020."""
    return head.text[-1].isalpha() and tail.text[0].isalpha() and bool(_LINE_END_HYPHEN.match(text, head.end))


def _is_sign(text: str, dash: Word, number: Word) -> bool:
    """Whether a dash is a number's minus sign, and so neither a bullet nor a range."""
    return (
        dash.text == "-"
        and dash.end == number.start
        and number.text[0].isdigit()
        and not re.search(r"[\w)-]\s?\Z", text[max(dash.start - 2, 0) : dash.start])
    )


def _has_clean_edges(text: str, start: int, end: int) -> bool:
    before = text[max(start - 40, 0) : start]
    if re.match(r"[$€£¥]?\.?\d", text[start : start + 3]) and _SIGN_BEFORE.search(before):
        return False
    if text[start].isalnum() and _JOINED_BEFORE.search(before):
        return False
    return not (text[end - 1].isalnum() and _JOINED_AFTER.match(text, end))
