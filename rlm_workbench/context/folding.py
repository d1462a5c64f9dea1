"""Text as a person would type it to find it: plain spaces and quote marks, whole words, and no vowel points."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache

from rlm_workbench.context.rewritten import Edit, Rewritten

# What a wrapped line may open with before its words: an indent, a reply's bars, a number in the margin.
LINE_BREAK = r"[ \t]*+\r?\n[ \t]*+(?:>[> ]*+|\d\d? {2,}+)?"

_PLAINER = {
    **dict.fromkeys(
        "\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000", " "
    ),
    **dict.fromkeys("‘’‚‛ʼ׳", "'"),
    **dict.fromkeys("“”„‟״", '"'),
    **dict.fromkeys("‐‑‒–−־", "-"),
    **dict.fromkeys("أإآٱ", "\N{ARABIC LETTER ALEF}"),
}
_UNSEEN = "\xad\u061c\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\N{ARABIC TATWEEL}"
_POINTS = "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u064b-\u065f\u0670"
_COMBINING = f"\u0300-\u036f\u1160-\u11ff\u3099\u309a{_POINTS}"
_LIGATURES = "\ufb00-\ufdcf\ufdf0-\ufdff\ufe70-\ufefc"

_UNUSUAL = re.compile(f"[{_UNSEEN}{_COMBINING}{_LIGATURES}][{_COMBINING}]*")
_COMBINES = re.compile(f"[{_COMBINING}]")
_DROPPED = re.compile(f"[{_UNSEEN}{_POINTS}]")
_BROKEN = re.compile(rf"[-‐\xad](?<=[^\W\d_].){LINE_BREAK}(?=[^\W\d_])")
_SHIFTED_DIGITS = re.compile(r"_\{(\d+)\}|\^\{(\d+)\}")
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_ASCII = bytes(range(128))


def fold(text: str) -> str:
    return text if text.isascii() else folded(text, 0, len(text)).text


def folded(text: str, start: int, end: int, edits: Iterable[Edit] = ()) -> Rewritten:
    """A stretch of a text folded, after some edits of the caller's own."""
    piece = text[start:end]
    # Most texts are nearly all ASCII, and this is the quickest way to the rest.
    rest = "" if piece.isascii() else piece.encode(errors="replace").translate(None, _ASCII).decode()
    view = Rewritten(text, start, end, [*edits, *(_respelling(text, start, end) if _UNUSUAL.search(rest) else ())])
    for odd, plain in _PLAINER.items() if rest else ():
        if odd in rest:
            view.text = view.text.replace(odd, plain)
    return view


def line_end_hyphens(text: str, start: int, end: int) -> list[Edit]:
    """The edits that join each word which is hyphenated at a line's end."""
    return [Edit(*hyphen.span(), "") for hyphen in _BROKEN.finditer(text, start, end)]


def shifted_digits(text: str, start: int, end: int) -> list[Edit]:
    """The edits that write CO_{2} and m^{2} as they are typed: CO2 and m²."""
    found = _SHIFTED_DIGITS.finditer(text, start, end)
    return [Edit(*digits.span(), digits[1] or digits[2].translate(_RAISED)) for digits in found]


def _respelling(text: str, start: int, end: int) -> Iterator[Edit]:
    for found in _UNUSUAL.finditer(text, start, end):
        first = max(found.start() - 1, start) if _COMBINES.match(found[0]) else found.start()
        yield Edit(first, found.end(), _respelt(text[first : found.end()]))


@lru_cache(maxsize=10_000)
def _respelt(letter: str) -> str:
    bare = _DROPPED.sub("", unicodedata.normalize("NFKC", letter))
    return "".join(_PLAINER.get(character, character) for character in bare)
