"""What the cells of an ods file show. Each holds its value, and also the text that its format made of that."""

import math
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache, lru_cache

from rlm_workbench.context import marks
from rlm_workbench.context.files.blocks import whole_number
from rlm_workbench.context.files.number_formats import general, number_writer
from rlm_workbench.context.files.opendocument.names import STYLE
from rlm_workbench.context.files.opendocument.styles import Styles, backdrop_of
from rlm_workbench.context.files.package import Element, tag_of
from rlm_workbench.context.files.runs import LOWERED, PLAIN, RAISED, STRUCK
from rlm_workbench.context.files.workbooks.scanning import attributes, unescaped
from rlm_workbench.context.files.workbooks.styles import (
    STORED,
    WHITE,
    Font,
    Run,
    Style,
    Text,
    one_line,
    with_stored_value,
)

type Writer = Callable[[str, str], str]  # of a cell's value and its text

_NUMBER = "{urn:oasis:names:tc:opendocument:xmlns:datastyle:1.0}"
_TOKEN = re.compile(r"<(/?)([\w:-]+)([^>]*)>|([^<]+)")
_SAYS_NEGATIVE = re.compile(r"[-−(]|^[^1-9]*$")
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")
_DAY_ZERO, _DAY = datetime(1899, 12, 30), timedelta(days=1)
_MOST_SPACES = 1000

# The short and the long form of each part of a date, as Excel's formats have them.
_DATE_CODES = {
    "year": ("yy", "yyyy"),
    "month": ("m", "mm"),
    "day": ("d", "dd"),
    "day-of-week": ("ddd", "dddd"),
    "hours": ("h", "hh"),
    "minutes": ("m", "mm"),
    "seconds": ("s", "ss"),
    "am-pm": ("AM/PM", "AM/PM"),
}


class CellStyles:
    def __init__(self, styles: Styles, roots: list[Element]) -> None:
        self._styles = styles
        self._formats = {found.get(f"{STYLE}name"): found for root in roots for found in root.iterfind(f"*/{_NUMBER}*")}
        self.style = cache(self._style)
        self.writer = cache(self._writer)
        self._font = cache(self._new_font)

    def text(self, xml: str, style_name: str) -> Text:
        """Returns the text of a cell's own paragraphs, without that of its comment or of shapes."""
        found: list[Run] = []
        spans: list[str] = []
        foreign_depth = paragraphs = 0
        for closing, tag, rest, text in _TOKEN.findall(xml):
            step = -1 if closing else 0 if rest.endswith("/") else 1
            if tag and (foreign_depth or not tag.startswith("text:")):
                foreign_depth += step
            elif tag in ("text:p", "text:h", "text:span") and closing:
                del spans[-1:]
            elif tag in ("text:p", "text:h", "text:span"):
                if tag != "text:span" and (paragraphs := paragraphs + 1) > 1:
                    found.append(Run("\n", None))
                spans += [attributes(rest).get("text:style-name", "")] * step
            elif spans and not (foreign_depth or closing):
                if tag == "text:s":
                    text = " " * whole_number(attributes(rest).get("text:c"), 1, _MOST_SPACES)
                elif tag in ("text:tab", "text:line-break"):
                    text = " "
                found.append(Run(unescaped(text), self._font(style_name, spans[-1]) if spans[-1] else None))
        return found if any(run.font for run in found) else one_line("".join(run.text for run in found))

    def is_struck(self, display_name: str) -> bool:
        """Tells whether a named style strikes text out. Its own name has codes for the spaces and underscores."""
        return bool(self._font(display_name.replace("_", "_5f_").replace(" ", "_20_"), "").look & STRUCK)

    def _new_font(self, style_name: str, span_name: str) -> Font:
        cell, span = self._styles.properties("table-cell", style_name), self._styles.properties("text", span_name)
        lines = [found.get(f"{STYLE}text-line-through-{key}") for found in (span, cell) for key in ("style", "type")]
        look = PLAIN if next(filter(None, lines), "none") == "none" else STRUCK
        properties = cell | span
        position = properties.get(f"{STYLE}text-position", "0")
        if not position.startswith("0"):
            look |= LOWERED if position.startswith(("sub", "-")) else RAISED
        return Font(properties.get("font", "").rstrip("1"), look, properties.get("colour", ""))

    def _style(self, name: str) -> Style:
        return Style(self._font(name, ""), fill=backdrop_of(self._styles.properties("table-cell", name), WHITE))

    def _writer(self, style_name: str, kind: str) -> Writer:
        """Returns the function that shows a value of this kind in a cell of this style."""
        style = self.style(style_name)
        found = self._formats.get(self._styles.properties("table-cell", style_name).get(f"{STYLE}data-style-name", ""))
        if kind in ("float", "percentage", "currency"):
            return _number_writer(style, found, kind)
        if kind == "date":
            return _date_writer(style, found)
        if kind == "boolean":
            return lambda value, _: style.truth(value.lower() in ("true", "1"))
        if kind == "time":
            return lambda value, shown: style.text(shown or _duration(value))
        if found is None:
            return lambda value, shown: style.text(shown or value)
        return lambda value, shown: style.text(shown) if shown else marks.hidden(value)


def _number_writer(style: Style, number_format: Element | None, kind: str) -> Writer:
    parts = [] if number_format is None else list(number_format)
    number = next((part for part in parts if tag_of(part) == "number"), None)
    places = None if number is None else number.get(f"{_NUMBER}decimal-places")
    if kind == "float" and (number_format is None or (len(parts) == 1 and number is not None and places is None)):
        # Its text has the decimal sign of the author's language, and only as many digits as fitted the column.
        return lambda value, shown: style.number(float(value)) if value and not shown.isalpha() else style.text(shown)
    step = 0.0
    if number is not None and places is not None:
        step = 10.0 ** -whole_number(places, 0, 30) * whole_number(number.get(f"{_NUMBER}display-factor"), 1)
        step /= 100 if kind == "percentage" else 1

    def write(value: str, shown: str) -> str:
        stored, shown = float(value or 0), shown.strip()
        if not shown and number_format is not None and number is None:
            return marks.hidden(general(stored))
        if not shown or shown.startswith("##"):
            return style.number(stored)
        if stored < 0 and not _SAYS_NEGATIVE.search(shown):  # only its colour says so
            return STORED.format(style.text(shown), general(stored))
        return with_stored_value(style.text(shown), stored, step) if math.isfinite(stored) else shown

    return write


def _date_writer(style: Style, date_format: Element | None) -> Writer:
    is_date = date_format is not None and tag_of(date_format) == "date-style"
    show = number_writer(_date_code(date_format)) if date_format is not None and is_date else None

    @lru_cache(4096)
    def write(value: str, shown: str) -> str:
        try:
            moment = datetime.fromisoformat(value).replace(tzinfo=None)
        except ValueError:
            return style.text(shown or value)
        if show is None or moment.year <= 1900:  # Excel's count of days is one out at its start
            return style.text(str(moment).removesuffix(" 00:00:00"))
        return style.text(one_line(show((moment - _DAY_ZERO) / _DAY)))

    return write


def _date_code(date_format: Element) -> str:
    is_english = date_format.get(f"{_NUMBER}language", "en") == "en"
    code = "" if is_english else "[$-0]"  # so that another language's months are not named in English
    for part in date_format:
        if tag_of(part) == "text":
            code += "".join(f"\\{character}" for character in part.text or "")
        elif codes := _DATE_CODES.get(tag_of(part)):
            code += codes[part.get(f"{_NUMBER}style") == "long"]
            if part.get(f"{_NUMBER}textual") == "true":
                code += "mm"
            if places := whole_number(part.get(f"{_NUMBER}decimal-places"), 0, 9):
                code += "." + "0" * places
        elif tag_of(part) in ("quarter", "week-of-year"):
            return "yyyy-mm-dd"
    return code


def _duration(value: str) -> str:
    found = _DURATION.fullmatch(value)
    if found is None:
        return value
    days, hours, minutes, seconds = (float(part or 0) for part in found.groups()[1:])
    return found[1] + number_writer("[hh]:mm:ss")(days + hours / 24 + minutes / 1440 + seconds / 86400)
