"""Cases in a file: JSON lines, a JSON array, or a CSV as a spreadsheet saves it."""

import ast
import contextlib
import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unicodedata import normalize

from rlm_workbench.decoding import decode_with_note
from rlm_workbench.errors import Error

_FIELDS = ("question", "id", "context", "path", "expected", "answer", "must_mention", "evidence", "scorer", "tags")
_WHOLE = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.0{1,2})?")  # 007 and a number too long for a spreadsheet are codes
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:[,'’\u00a0\u202f ]\d{3}){1,4}(?:\.0{1,2})?")
_FRACTION = re.compile(r"-?(?:0|[1-9]\d{0,8})\.\d{0,5}[1-9]")  # 1.10 stays as it is written, since it may be a version
_DECIMAL_COMMA = re.compile(r"-?(?:\d+|\d{1,3}(?:[.\u00a0\u202f ]\d{3})+),\d+|-?[1-9]\d{0,2}(?:\.\d{3}){2,}")
_AMBIGUOUS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_COMMA = re.compile(r"(?<!\d),|,(?!\d{3}\b)")
_BETWEEN_REFS = re.compile(r"(?<=\S)[;,]\s*(?=[^;,:]+:(?:[LCRpt§]|slide|sheet|cell)\S*(?:[;,]|$))")
_BULLET = re.compile(r"\A[-*•] ")
_FENCE = re.compile(r"\A```\w*(\n.*)```\s*\Z", re.DOTALL)  # round what was copied from a chat
_NEXT_VALUE = re.compile(r"\S")


def read_case_file(path: Path) -> list[Any]:
    try:
        text, unread = decode_with_note(path.read_bytes())
    except OSError as error:
        raise Error(f"Cannot open the cases {path}: {error.strerror}.") from None
    if unread:
        raise Error(f"The cases {path} are damaged, or not text: {unread.partition(';')[0]}. Save them as UTF-8.")
    text = normalize("NFC", re.sub(r"\r+\n?", "\n", text)).rstrip("\x1a")
    text = _FENCE.sub(r"\1", text)
    if not text.strip():
        return []
    suffix = path.suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson") or (suffix != ".csv" and text.lstrip()[0] in "[{"):
        return list(_json_cases(text, path))
    limit = csv.field_size_limit(max(len(text), csv.field_size_limit()))  # a cell may hold a whole context
    try:
        return list(_csv_cases(text, path))
    finally:
        csv.field_size_limit(limit)


def _json_cases(text: str, path: Path) -> Iterator[Any]:
    decoder, end = json.JSONDecoder(), 0
    while start := _NEXT_VALUE.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            line = error.lineno if start[0] == "[" else text.count("\n", 0, start.start()) + 1
            raise Error(
                f"Line {line} of {path} is not JSON: {error.msg}. Write one case a line, or one array of the cases."
            ) from None
        yield from value if isinstance(value, list) else [value]


def _csv_cases(text: str, path: Path) -> Iterator[dict[str, Any]]:
    lines = io.StringIO(text).readlines()
    first, separator, names = _header(lines, path)
    reader = csv.reader(lines[first + 1 :], delimiter=separator, skipinitialspace=True, strict=True)
    line = first + 2
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells[len(names) :]):
                raise ValueError(f"it has more cells than the header. Put quotes round a cell that holds {separator!r}")
            case = {name: cell for name, cell in zip(names, cells, strict=False) if name and cell}
            if case and list(map(_field_name, cells[: len(names)])) != names:  # joined files repeat their header
                yield {name: _value(name, cell, case.get("scorer", ""), separator) for name, cell in case.items()}
            line = first + 2 + reader.line_num
    except csv.Error:
        raise Error(f"Line {line} of {path}: a quote is not closed at its cell's end. Double any inside it.") from None
    except ValueError as error:
        raise Error(f"Line {line} of {path}: {error}.") from None


def _header(lines: list[str], path: Path) -> tuple[int, str, list[str]]:
    """The first line that has a cell "question": its index, its separator and its names."""
    for index, line in enumerate(lines):
        for separator in ",;\t|":
            names = list(map(_field_name, next(csv.reader([line], delimiter=separator, skipinitialspace=True))))
            if "question" in names and sum(map(bool, names)) > 1:
                if repeated := [name for name in names if name and names.count(name) > 1]:
                    raise Error(f"{path} has two columns named {repeated[0]}. Rename one.")
                while not names[-1]:
                    names.pop()
                return index, separator, names
    raise Error(f"{path} has no header that names its columns. Begin it with a line such as question,expected.")


def _field_name(written: str) -> str:
    name = "_".join(written.strip("\ufeff").lower().split())
    return name if name in (*_FIELDS, "answer_type") else written.strip()


def _value(name: str, cell: str, scorer: str, separator: str) -> Any:
    """What a person means by a cell. A list is in brackets, or has its items on lines or between semicolons."""
    if name not in ("expected", "answer", "must_mention", "evidence", "tags", "answer_type"):
        return int(cell) if name not in _FIELDS and cell.isdecimal() and _WHOLE.fullmatch(cell) else cell
    if cell[0] + cell[-1] in ("[]", "{}"):
        for parse in (json.loads, ast.literal_eval):  # the latter is how pandas writes a list
            with contextlib.suppress(ValueError, SyntaxError, TypeError):
                return parse(cell)
    if name in ("tags", "answer_type"):
        return cell
    if name == "evidence":  # a quote may hold any punctuation
        return [item.strip() for line in cell.split("\n") for item in _BETWEEN_REFS.split(line) if item.strip()]
    is_bracketed = cell[0] + cell[-1] == "[]" and bool(_COMMA.search(cell))
    items = re.split("\n" if "\n" in cell else ";", cell[1:-1] if is_bracketed else cell)
    if len(items) == 1 and (is_bracketed or name == "must_mention"):
        items = _COMMA.split(items[0])
    items = [_BULLET.sub("", item.strip()) for item in items if item.strip()]
    if name == "must_mention" or (len(items) > 1 and scorer not in ("exact", "phrase", "pair_f1")):
        return items
    return _number(cell, has_decimal_commas=separator != ",")


def _number(cell: str, has_decimal_commas: bool) -> int | float | str:
    """The number that a cell holds, or else the cell. Only a file with another separator has decimal commas."""
    written = cell.replace("−", "-")
    if has_decimal_commas and _AMBIGUOUS.fullmatch(written):
        whole, fraction = re.sub("[.,]", "", written), written.replace(",", ".")
        raise ValueError(f"{cell} may be a whole number or a fraction. Write {whole} or {fraction}0")
    if has_decimal_commas and _DECIMAL_COMMA.fullmatch(written):
        written = re.sub(r"[^-\d,]", "", written).replace(",", ".")
    if _WHOLE.fullmatch(written) or _GROUPED.fullmatch(written):
        return int(re.sub(r"\..*|[^-\d]", "", written))
    if _FRACTION.fullmatch(written) or re.fullmatch(r"-?\d+\.\d{3}0", written):
        return float(written)
    return written if _DECIMAL_COMMA.fullmatch(cell) else cell
