"""The rows and the header of a table, whatever its separator and whatever stands above it."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from statistics import median_high

HEADER_WITHIN = 50  # rows
_SAMPLE = 100_000  # below the csv module's limit on a field

# A quote opens a field only straight after a separator; elsewhere, as in `5" nail`, it is a character.
ROW = r'[^"\n]*(?:(?:(?<![^,;\t|\n])"[^"]*(?:""[^"]*)*"(?!")|(?<=[^,;\t|\n])")[^"\n]*)*\n'


def table_header(text: str) -> str:
    """The header of delimited text, as it is written there."""
    lines = io.StringIO(text[:_SAMPLE].replace("\r", " ")).readlines()
    rows, ends = max((_read_rows(lines, separator) for separator in "\t;,|"), key=lambda read: _regularity(read[0]))
    index = header_index(rows)
    return "" if index is None else "".join(lines[ends[index - 1] if index else 0 : ends[index]]).rstrip("\n")


def header_index(rows: Sequence[Sequence[str]]) -> int | None:
    """The first row as full as the table's usual row: titles, notes and empty rows are sparser."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        return None
    usual = median_high(count for count in filled if count)
    for index, row in enumerate(rows):
        if filled[index] and not row[0].startswith(("# ", "sep=")):
            unnamed = filled[index] >= 2 and len(row) >= usual and filled[index] >= usual * 2 / 3
            if filled[index] >= usual or (unnamed and (usual > 3 or not row[0].strip())):
                return index
    return None


def _read_rows(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The opening rows, and the line at which each ends."""
    reader = csv.reader(lines, delimiter=separator)
    read = [(row, reader.line_num) for _, row in zip(range(HEADER_WITHIN), reader, strict=False)]
    return [row for row, _ in read], [end for _, end in read]


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows share the commonest width above one, and that width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))
