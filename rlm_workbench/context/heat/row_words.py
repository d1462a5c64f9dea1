"""What stays of a row in any layout: the words of its values, and a key of them that a million rows get quickly."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import filterfalse

import numpy as np
from numpy.typing import NDArray

from rlm_workbench.context.heat.index import Hashes

KEY = 12  # a row is looked up by its first values, up to this many words
# The marks that formats put round values are no words.
WORD = re.compile(r"(?:-(?=\d))?\w+(?:(?<=\d)\.\d\w*)*|[^\s'\",;:|{}\[\]()=\\]")
_FRACTION = re.compile(r"\.(?<=\d\.)\d+(?!\w|\.\d)")
_MIDNIGHT = re.compile(r"[ T]00:00:00(?:\.000)?")
_NOT_VALUES = {"nan", "NaN", "NaT", "NA", "None", "null", "Timestamp", "np", "float64", "int64", "Pandas", "Index"}
_BY_COLUMN = re.compile(r""": ?\{"?\d+"?:""")
_NUMBERED_CELL = re.compile(r"""[{,] ?"?(\d+)"?: ?('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^,}]*)""")


class RowWords:
    """Splits rows and outgoing text alike, leaving out the columns' names, which some layouts repeat in each row."""

    def __init__(self, names: Iterable[str]) -> None:
        self._ignored = _NOT_VALUES | {word for word in WORD.findall(" ".join(names)) if word.isidentifier()}
        self._ignored_hashes = _hashed(" ".join([*self._ignored, "00"]))[0]

    def of(self, text: str) -> list[str]:
        text = _FRACTION.sub(_as_pandas_shows, _MIDNIGHT.sub("", text))
        text = text.replace("true", "True").replace("false", "False").replace("<NA>", "")
        return list(filterfalse(self._ignored.__contains__, WORD.findall(text)))

    def sums(self, text: str) -> tuple[Hashes, NDArray[np.int64]]:
        """Running sums of the hashes of a text's words, from 0, and where each starts. A key is a difference of two.

        This is cruder than `of`: it has no signs, fractions or case, and it gives the same for a text and its words.
        """
        hashes, starts = _hashed(text)
        kept = ~np.isin(hashes, self._ignored_hashes, kind="sort")
        return np.concatenate([np.zeros(1, np.uint64), hashes[kept].cumsum(dtype=np.uint64)]), starts[kept]


def transposed(text: str) -> str:
    """The rows of a table that the text gives column by column, as DataFrame.to_dict() and to_json() do."""
    rows: dict[str, list[str]] = {}
    for label, cell in _NUMBERED_CELL.findall(text) if _BY_COLUMN.search(text) else []:
        rows.setdefault(label, [label]).append(cell)
    return "".join("\n" + " ".join(cells) for cells in rows.values())


def _as_pandas_shows(fraction: re.Match[str]) -> str:
    return f"{float(fraction[0]):.6f}"[1:].rstrip("0").rstrip(".")


def _hashed(text: str) -> tuple[Hashes, NDArray[np.int64]]:
    """The hash of each run of letters and digits that is no fraction, from its length and first eight characters."""
    codes = np.frombuffer(f"  {text}        ".encode("utf-32-le", "surrogatepass"), "<u4")
    in_word = _word_characters().take(codes, mode="clip")
    starts, ends = (np.flatnonzero(in_word[1:] != in_word[:-1]) + 1).reshape(-1, 2).T
    fraction = (codes[starts - 1] == ord(".")) & (codes[starts - 2] - ord("0") < 10) & (codes[starts] - ord("0") < 10)
    starts, lengths = starts[~fraction], (ends - starts)[~fraction].astype(np.uint64)
    letters = codes.astype(np.uint8) | np.uint8(0x20)
    heads = np.ndarray(len(letters) - 7, "<u8", letters, 0, (1,))[starts]
    mixed = ((heads << (64 - 8 * np.minimum(lengths, 8))) + lengths) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xBF58476D1CE4E5B9), starts - 2


@cache
def _word_characters() -> NDArray[np.bool_]:
    return np.array([chr(code).isalnum() or code == ord("_") for code in range(1 << 16)])
