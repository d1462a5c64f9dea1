"""The stems of words in Korean, Arabic and Hebrew, which join particles, articles and pronouns to them."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise, product

_WORD = re.compile("[가-힣]+|[\u0621-\u064a]+|[\u05d0-\u05ea]+")
_PARTICLE = re.compile("[은는이가을를의에도만과와로]|에서|에게|에는|으로|부터|까지|보다|처럼|이다|입니다")

_ARABIC_PREFIXES = ["".join(parts) for parts in product(["", *"وف"], ["", *"بكل", "ال", "بال", "كال", "لل"])]
_ARABIC_PRONOUNS = "ه ها هم هن هما ك كم ي نا".split()  # noqa: SIM905
_ARABIC_SUFFIXES = ["", "ة", "ون", "ين", "ان", "تان", "تين", "ية", "ا", "ات"] + [
    "".join(parts) for parts in product(["", "ت", "ات"], _ARABIC_PRONOUNS)
]
_HEBREW_PREFIXES = ["".join(parts) for parts in product(["", "ו"], ["", "ש", "כש"], ["", *"בכלמה", "מה"])]
_HEBREW_SUFFIXES = ["", *"התויכ", "ימ", "ות", "יות", "נו", "יו", "יה", "תו", "תה", "המ", "יהמ", "כמ"]
_NOT_FINAL = str.maketrans("ךםןףץى", "כמנפצي")


def stems_in(text: str, shortest: int) -> Iterator[str]:
    """Every stem that each word may have. With no dictionary, one cannot tell which is the true one.

    An Arabic or Hebrew word is cut to no fewer than `shortest` letters.
    """
    for word in _WORD.findall(text):
        yield from _stems(word, shortest)


@lru_cache(maxsize=100_000)
def _stems(word: str, shortest: int) -> tuple[str, ...]:
    if word[0] >= "가":
        # Pairs of syllables find a noun before any particle, and inside a compound too.
        pairs = ["".join(pair) for pair in pairwise(word)] if len(word) > 2 else []
        return (*pairs, word[0]) if _PARTICLE.fullmatch(word, 1) else tuple(pairs)
    is_arabic = word[0] >= "\u0621"
    prefixes, suffixes = (_ARABIC_PREFIXES, _ARABIC_SUFFIXES) if is_arabic else (_HEBREW_PREFIXES, _HEBREW_SUFFIXES)
    plain = word.translate(_NOT_FINAL)
    starts = [len(prefix) for prefix in prefixes if plain.startswith(prefix)]
    ends = [len(plain) - len(suffix) for suffix in suffixes if plain.endswith(suffix)]
    stems = {plain[start:end] for start, end in product(starts, ends) if end - start >= shortest}
    return tuple(sorted({plain, *stems} - {word}))
