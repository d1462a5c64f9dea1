"""Tables and lists as lines of text, the same for every format."""

from collections.abc import Iterable

_ROMAN = [(100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")]


def table_row(cells: Iterable[str]) -> str:
    """One line, with a place for every column. A reader repeats a merged cell's text in each place that it covers."""
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def list_number(number: int, style: str) -> str:
    """An item's number in a style: decimal, lower_alpha, upper_alpha, lower_roman or upper_roman."""
    mark = str(number)
    if style.endswith("alpha") and 0 < number < 500:
        mark = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif style.endswith("roman") and 0 < number < 400:
        mark = ""
        for value, letters in _ROMAN:
            count, number = divmod(number, value)
            mark += letters * count
    return mark.upper() if style.startswith("upper") else mark
