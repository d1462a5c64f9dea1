"""A text as the words, numbers and signs that a quote must keep."""

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

from rlm_workbench.context.marks import Mark

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # scripts in which each character counts as a word
_INVISIBLE = "\u00ad\u200b-\u200f\u2060\ufeff\ufffe\x02"
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963])"
_TOKEN = re.compile(
    rf"(?:(?<![\w.])\.(?=\d))?{_LETTER}+(?:(?:(?<=\d)[.,](?=\d)|\u00ad\s*|[{_INVISIBLE}]){_LETTER}+)*"
    rf"|[<>=!+*/%&|^:-]?=+|<<|>>|<>|&&|\|\||\+\+|[^\s{_INVISIBLE}][\u3099\u309a]?"
)
LIGATURES = {"ﬃ": "ffi", "ﬄ": "ffl", "ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬅ": "st", "ﬆ": "st"}
_FOLDED = str.maketrans({**LIGATURES, **dict.fromkeys('‘’‚‛“”„‟«»"`´', "'"), **dict.fromkeys("‐‑‒–—―−", "-")})
_UNSEEN = re.compile(rf"[\s{_INVISIBLE}]")
_NO_LETTER = re.compile(r"[\W_]+")
# A dash that touches the number after it and nothing before it is neither a bullet nor a range.
_MINUS = re.compile(r"(?<![\w)%-])[-‐‑‒–−][$€£¥]?\.?\d")


class Word(NamedTuple):
    text: str
    start: int
    end: int
    marks: tuple[tuple[Mark, str], ...] = ()  # the kind and label of each mark that it lies in
    flat: str = ""  # how it may be written too: CO2 for CO₂


def words_of(text: str) -> list[Word]:
    """The words, each spelt one way for all the ways that mean the same."""
    return [Word(_folded(word), *word.span()) for word in _TOKEN.finditer(text)]


def word_pairs(text: str) -> set[tuple[str, str]]:
    """Neighbouring words as they are spelt: a quick measure of what two texts share."""
    return set(pairwise(_TOKEN.findall(text)))


def letters_of(text: str) -> str:
    """Less than any match must keep, and quick to get. Where these differ, the words need no reading."""
    return _NO_LETTER.sub("", unicodedata.normalize("NFKD", text).casefold())


def _folded(token: re.Match[str]) -> str:
    word = token[0]
    if word.isascii() and word.isalnum():
        return word
    if _MINUS.match(token.string, token.start()):
        return "\N{MINUS SIGN}"
    return unicodedata.normalize("NFC", _UNSEEN.sub("", word).translate(_FOLDED))
