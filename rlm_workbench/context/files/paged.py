"""Pages, slides, sheets or cells joined into one text that remembers where each begins."""

from collections.abc import Sequence
from itertools import accumulate
from unicodedata import normalize

from rlm_workbench.context.document import Units


def join_units(prefix: str, texts: Sequence[str], labels: Sequence[str] | None = None) -> tuple[str, Units]:
    """Each unit ends its last line, so that even an empty one has a place of its own."""
    ended = [normalize("NFC", text.removesuffix("\n")) + "\n" for text in texts]
    return "".join(ended), Units(prefix, list(accumulate(map(len, ended), initial=0))[:-1], labels)
