"""A number as a spreadsheet or a chart shows it, by a format code such as `"£"#,##0.00;(#,##0.00)`."""

import math
import operator
import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from rlm_workbench.context.files.date_formats import DATE_TOKEN, date_writer

type Writer = Callable[[float], str]

_LONGEST = 255  # characters in a code, as in Excel
_TOKEN = re.compile(rf'"[^"]*"?|[\\_*].|General|E[+-]|{DATE_TOKEN}|\[[^\]]*\]|.', re.IGNORECASE | re.DOTALL)
_IS_DATE = re.compile(DATE_TOKEN, re.IGNORECASE).fullmatch
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d*\.?\d+(?:e[+-]?\d+)?)\s*\]", re.IGNORECASE)
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
_COLOUR = re.compile(r"\[(?:black|blue|cyan|green|magenta|red|white|yellow|color ?\d+)\]", re.IGNORECASE)
_LOCALE = re.compile(r"\[\$([^-\]]*)(?:-([^\]]*))?\]")
_SECONDS_DECIMALS = re.compile(r"(?<=[sS\]])\.0+")
_DIGITS = ("0", "#", "?")
_NUDGE = 1 + 1e-15  # 1.005 is stored as a little less, and a spreadsheet still rounds it up

# The digits that a spreadsheet keeps: 3, not 3.0, and 0.3, not 0.30000000000000004. A bound method is the fastest.
general: Writer = "%.15g".__mod__


class _Section(NamedTuple):
    """One of a code's parts between semicolons."""

    write: Writer
    tokens: list[str]
    step: float = 0  # the least difference that it can show, or 0 where that is not one amount
    condition: Callable[[float], bool] | None = None
    has_colour: bool = False


def show_number(value: float, code: str, date1904: bool = False) -> str:
    """Returns what is shown, without padding: nothing for `;;;`. A date that could be misread is written as in ISO."""
    return number_writer(code, date1904)(value)


@lru_cache(1024)
def number_writer(code: str, date1904: bool = False) -> Writer:
    """Returns `show_number` for one code, for use on many values."""
    sections = [section for section in _sections(code, date1904) if "@" not in section.tokens]
    if not sections or code.lower() in ("", "general"):
        return general
    first = sections[0]
    if len(sections) == 1 and any(map(_IS_DATE, first.tokens)):
        return lambda value: first.write(value) if math.isfinite(value) else general(value)
    is_plain = not any(section.condition for section in sections)

    def write(value: float) -> str:
        if is_plain and 0 < value < math.inf:
            return first.write(value)
        section, has_sign = _choose(sections, value)
        if not math.isfinite(value):
            return general(value)
        shown = section.write(abs(value))
        return f"-{shown}" if value < 0 and has_sign and shown and shown != section.write(0) else shown

    return write


def show_text(text: str, code: str) -> str:
    """Returns a text as the code shows it. Few codes add anything to a text, and `;;;` shows none of it."""
    sections = _sections(code, False)
    if len(sections) < 4 and "@" not in sections[-1].tokens:
        return text
    return "".join(text if token in ("@", "General") else _literal(token) for token in sections[-1].tokens)


def rounding_step(code: str) -> float:
    """Returns the step to which the code rounds a number, such as 0.001 for `0.0%`, or 0 if it has no one step."""
    sections = _sections(code, False)
    return 0 if sections[0].condition else sections[0].step


def _choose(sections: list[_Section], value: float) -> tuple[_Section, bool]:
    """Returns the section for a value, and whether a minus is to be put before what it writes."""
    if any(section.condition for section in sections):
        for index, section in enumerate(sections[:3]):
            is_for_negatives = index == 1 and not section.condition and len(sections) > 2
            if section.condition(value) if section.condition else (value < 0 or not is_for_negatives):
                return section, not (is_for_negatives or {"-", "(", '"-', '"('} & set(section.tokens))
        return _Section(general, []), True
    if value < 0 and len(sections) > 1:
        # Where only its colour says that a number is negative, plain text needs the minus.
        return sections[1], sections[1].has_colour and sections[1].write(1) == sections[0].write(1)
    return sections[2 if value == 0 and len(sections) > 2 else 0], True


@lru_cache(1024)
def _sections(code: str, date1904: bool) -> list[_Section]:
    parts: list[list[str]] = [[]]
    for token in _TOKEN.findall(code if 0 < len(code) <= _LONGEST else "General"):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    return [_section(part, date1904) for part in parts[:4]]


def _section(written: list[str], date1904: bool) -> _Section:
    """Parses a section. In its tokens, a literal that could be taken for a code starts with a quote."""
    tokens, condition, is_english = [], None, True
    for token in written:
        if found := _CONDITION.fullmatch(token):
            condition = _condition(found[1], float(found[2]))
        elif found := _LOCALE.fullmatch(token):
            locale = (found[2] or "en").lower()
            if locale in ("f800", "x-sysdate"):  # the long date of the reader's own system
                return _section(_TOKEN.findall("yyyy-mm-dd"), date1904)
            is_english = locale.startswith("en") or locale.endswith("09")
            tokens.append(f'"{found[1]}')
        elif token[0] in '"\\':
            tokens.append('"' + (token.strip('"') if token[0] == '"' else token[1:]))
        elif token.lower() == "general":
            tokens.append("General")
        elif token[0] not in "_*[" or _IS_DATE(token):  # the others are padding, colours and the like
            tokens.append(token)
    # Beside a digit's place, letters are a unit that someone did not quote, as in `0.00 USD`.
    codes = _SECONDS_DECIMALS.sub("", "".join(token for token in tokens if token[0] != '"'))
    if any(map(_IS_DATE, tokens)) and not re.search("[0#?]|General", codes):
        write, step = date_writer(tokens, date1904, is_english), 0.0
    else:
        write, step = _amount_writer([f'"{token}' if _IS_DATE(token) else token for token in tokens])
        tokens = [token for token in tokens if not _IS_DATE(token)]
    return _Section(write, tokens, step, condition, any(map(_COLOUR.fullmatch, written)))


def _condition(sign: str, bound: float) -> Callable[[float], bool]:
    return lambda value: _COMPARISONS.get(sign, operator.ne)(value, bound)


def _amount_writer(tokens: list[str]) -> tuple[Writer, float]:
    """Returns the writer for a number that is not negative, and the step to which it rounds."""
    shape = "".join(token if len(token) == 1 else token[0].upper() for token in tokens)  # a character a token
    if "G" in shape or not re.search("[0#?]", shape):
        return lambda value: "".join(general(value) if t == "General" else _literal(t) for t in tokens).strip(), 0
    if fraction := re.search(r"[0#?]+/(?:[1-9]\d*|[0#?]+)", shape):
        return _fraction_writer(tokens, *fraction.span()), 0
    if "E" in shape:
        return _exponent_writer(tokens[: shape.index("E")], tokens[shape.index("E") :]), 0
    thousands = sum(len(commas) for commas in re.findall(r"(?<=[0#?.]),+(?![0#?,])", shape))
    scale = 100.0 ** min(shape.count("%"), 4) / 1000.0 ** min(thousands, 8)
    is_grouped = bool(re.search(r"[0#?],+[0#?]", shape))
    kept = [token for index, token in enumerate(tokens) if token != "," or not re.search("[0#?.],*$", shape[:index])]
    write, places = _decimal_writer(kept, is_grouped, scale)
    return write, 10**-places / scale


def _decimal_writer(tokens: list[str], is_grouped: bool, scale: float = 1) -> tuple[Writer, int]:
    point = tokens.index(".") if "." in tokens else len(tokens)
    whole, decimals = tokens[:point], tokens[point + 1 :]
    places = sum(token in _DIGITS for token in decimals)

    def write(value: float) -> str:
        digits, _, after = _rounded(value * scale, places).partition(".")
        shown = _fill(whole, digits.lstrip("0"), is_grouped)
        rest = iter(after.rstrip("0"))
        tail = "".join(next(rest, token.strip("#?")) if token in _DIGITS else _literal(token) for token in decimals)
        return " ".join(f"{shown}{'.' if point < len(tokens) else ''}{tail}".split())

    # Most codes are one of a few forms that Python's own formatting writes many times faster.
    shape = "".join(token if token in (*_DIGITS, ".") else "x" for token in tokens)
    usual = re.fullmatch(r"(x*)#*0(?:\.0+)?(x*)", shape)
    if not usual:
        return write, places
    before = "".join(map(_literal, tokens[: usual.end(1)])).lstrip()
    behind = "".join(map(_literal, tokens[usual.start(2) :])).rstrip()
    spec, factor, limit = f"{',' if is_grouped else ''}.{places}f", scale * _NUDGE, 1e13 / 10**places / scale
    return lambda value: f"{before}{value * factor:{spec}}{behind}" if value < limit else write(value), places


def _rounded(value: float, places: int) -> str:
    exact = Context(prec=700, rounding=ROUND_HALF_UP)
    number = exact.create_decimal(general(min(value, 1e308)))
    return f"{exact.quantize(number, exact.create_decimal(f'1e-{places}')):f}"


def _fill(tokens: list[str], digits: str, is_grouped: bool = False) -> str:
    """Returns the tokens with the digits in their places, from the right. The first place takes all that are left."""
    slots = [index for index, token in enumerate(tokens) if token in _DIGITS]
    pieces = ["" if token in _DIGITS else _literal(token) for token in tokens]
    digits = digits.rjust(len("".join(tokens[slot] for slot in slots).lstrip("#?")), "0")
    if not slots:
        return "".join(pieces) + digits
    for place, digit in enumerate(reversed(digits)):
        slot = slots[max(len(slots) - 1 - place, 0)]
        pieces[slot] = digit + ("," if is_grouped and place and place % 3 == 0 else "") + pieces[slot]
    return "".join(pieces)


def _exponent_writer(mantissa: list[str], exponent: list[str]) -> Writer:
    write_mantissa, places = _decimal_writer([token for token in mantissa if token != ","], False)
    whole = mantissa[: mantissa.index(".")] if "." in mantissa else mantissa
    period = max(sum(token in _DIGITS for token in whole), 1)  # ##0.0E+0 keeps to powers of a thousand

    def write(value: float) -> str:
        digits, _, power_text = f"{value:.14e}".partition("e")
        power = int(power_text) // period * period
        number = float(digits) * 10 ** (int(power_text) - power)
        if float(_rounded(number, places)) >= 10**period:
            number, power = number / 10**period, power + period
        sign = "-" if power < 0 else exponent[0][1:].strip("-")
        return f"{write_mantissa(number)}{exponent[0][0]}{sign}{_fill(exponent[1:], str(abs(power)))}".strip()

    return write


def _fraction_writer(tokens: list[str], start: int, end: int) -> Writer:
    below = "".join(tokens[start:end]).partition("/")[2]
    has_whole = any(token in _DIGITS for token in tokens[:start])
    is_grouped, before = "," in tokens[:start], [token for token in tokens[:start] if token != ","]

    def write(value: float) -> str:
        if below[0] in _DIGITS:
            numerator, denominator = Fraction(value).limit_denominator(10 ** len(below) - 1).as_integer_ratio()
        else:
            numerator, denominator = math.floor(Fraction(value) * int(below) + Fraction(1, 2)), int(below)
        whole, numerator = divmod(numerator, denominator) if has_whole else (0, numerator)
        part = f"{numerator}/{denominator}" if numerator or not has_whole else ""
        shown = _fill(before, str(whole) if whole or not part else "", is_grouped)
        return " ".join(f"{shown}{part}{''.join(map(_literal, tokens[end:]))}".split())

    return write


def _literal(token: str) -> str:
    return token.removeprefix('"')
