"""Dates, times and durations, which a spreadsheet keeps as a count of days, as a number format shows them."""

import re
from collections.abc import Callable
from datetime import date
from functools import lru_cache

DATE_TOKEN = r"\[(?:h+|m+|s+)\]|AM/PM|A/P|y+|m+|d+|h+|s+|e+(?![+-])|g+|a{3,}"

_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_IS_CODE = re.compile(DATE_TOKEN, re.IGNORECASE).fullmatch
_DAY_ZERO = date(1899, 12, 30).toordinal()
_DAYS_TO_1904 = 1462
_LAST_DAY = date.max.toordinal() - _DAY_ZERO

# Each code as a field of `str.format`. A minute is written n here, since m is a month too.
_CALENDAR = {
    "yyyy": "{year}",
    "m": "{month}",
    "mm": "{month:02}",
    "mmm": "{month_name:.3}",
    "mmmm": "{month_name}",
    "mmmmm": "{month_name:.1}",
    "d": "{day}",
    "dd": "{day:02}",
    "ddd": "{weekday:.3}",
    "dddd": "{weekday}",
}
_CLOCK = {"h": "{1}", "hh": "{1:02}", "n": "{2}", "nn": "{2:02}", "s": "{3}", "ss": "{3:02}"}
_CLOCK |= {"am/pm": "{5}", "a/p": "{5:.1}", "[h]": "{6}", "[hh]": "{6:02}", "[m]": "{6}", "[mm]": "{6:02}"}
_CLOCK |= {"[s]": "{6}", "[ss]": "{6:02}"}


def date_writer(tokens: list[str], date1904: bool, is_english: bool) -> Callable[[float], str]:
    """Returns a function that shows a count of days. Each token is a code, or a literal that starts with a quote."""
    codes = _unambiguous(_spelled_alike(tokens), is_english)
    places = max((len(code) - 1 for code in codes if code.startswith(".")), default=0)
    elapsed = next(({"h": 3600, "m": 60, "s": 1}[code[1]] for code in codes if code.startswith("[")), 0)
    has_calendar, is_twelve_hour = any(code in _CALENDAR for code in codes), "am/pm" in codes or "a/p" in codes
    has_clock = any(code in _CLOCK for code in codes)

    @lru_cache(4096)
    def template(day: int) -> str:
        """The day's own parts are written once, and leave fields for the time."""
        parts = _calendar_parts(day, date1904) if has_calendar else {}
        return "".join(_CALENDAR[code].format_map(parts) if code in _CALENDAR else _field(code) for code in codes)

    def write(days: float) -> str:
        if abs(days) > _LAST_DAY - _DAYS_TO_1904 * date1904 + 0.99999 or (has_calendar and days < 1 - _DAY_ZERO):
            return f"{days:.15g}"
        if not has_clock:
            return template(int((days + 0.5 / 86400) // 1)).format()
        sign = "-" if days < 0 and not has_calendar else ""
        seconds, fraction = divmod(round((-days if sign else days) * 86400 * 10**places), 10**places)
        day, hour = divmod(seconds // 3600, 24)
        return template(day).format(
            sign,
            (hour + 11) % 12 + 1 if is_twelve_hour else hour,
            seconds // 60 % 60,
            seconds % 60,
            fraction,
            "AM" if hour < 12 else "PM",
            seconds // (elapsed or 1),
        )

    codes.insert(0, "sign" if has_clock else '"')
    return write


def _field(code: str) -> str:
    if code.startswith('"'):
        return code[1:].replace("{", "{{").replace("}", "}}")
    if code.startswith("."):
        return f".{{4:0{len(code) - 1}}}"
    return "{0}" if code == "sign" else _CLOCK.get(code, "")


def _calendar_parts(day: int, date1904: bool) -> dict[str, object]:
    if date1904:
        day += _DAYS_TO_1904
    elif 0 < day < 60:
        day += 1  # Excel counts a 29 February 1900, which never was
    when = date.fromordinal(_DAY_ZERO + day)
    month_name, weekday = _MONTHS.split()[when.month - 1], _WEEKDAYS.split()[when.weekday()]
    return {"year": when.year, "month": when.month, "day": when.day, "month_name": month_name, "weekday": weekday}


def _spelled_alike(tokens: list[str]) -> list[str]:
    """Returns one spelling for each code, with minutes told from months and a second's decimals as one code."""
    codes: list[str] = []
    for token in tokens:
        if token == "0" and codes and codes[-1].startswith("."):
            codes[-1] += token
        elif _IS_CODE(token):
            code = token.lower()
            longest = {"y": 4, "d": 4, "m": 5, "h": 2, "s": 2}.get(code[0])
            codes.append(
                {"e": "yy", "g": "yy", "aa": "ddd", "yyy": "yyyy"}.get(code.replace("aaa", "aa"), code[:longest])
            )
        elif token == "." and codes and codes[-1].strip("[").startswith("s"):
            codes.append(token)
        else:
            codes.append(token if token.startswith('"') else f'"{token}')
    places = [index for index, code in enumerate(codes) if not code.startswith('"')]
    letters = ["", *(codes[index].strip("[")[0] for index in places), ""]
    for index, before, after in zip(places, letters, letters[2:], strict=False):
        if codes[index] in ("m", "mm") and (before == "h" or after == "s"):
            codes[index] = codes[index].replace("m", "n")
    return ['".' if code == "." else code for code in codes]


def _unambiguous(codes: list[str], is_english: bool) -> list[str]:
    """Returns the codes with ISO's in the place of a date that could be misread, as 3/4/24 and Mar-24 can."""
    places = [index for index, code in enumerate(codes) if code[0] in "yegm" or code in ("d", "dd")]
    parts = [codes[index] for index in places]
    has_name = any(part.startswith("mmm") for part in parts)
    is_clear = "yyyy" in parts and (is_english if has_name else parts[0] == "yyyy")
    if not parts or is_clear or (len(parts) == 1 and parts[0][0] in "md"):
        return codes
    letters = {part[0] for part in parts}
    iso = ["yyyy", '"-', "mm", '"-', "dd"][: 5 if "d" in letters else 3 if "m" in letters else 1]
    between = [code for code in codes[places[0] : places[-1]] if code in _CLOCK]
    if between:  # the time stands inside the date
        return [*iso, '" ', "hh", '":', "nn", '":', "ss"]
    after = codes[places[-1] + 1 :]
    if after and after[0].strip('" ') in ("日", "月", "일", "월"):  # the word for the day or month goes with its number
        after = after[1:]
    return [*codes[: places[0]], *iso, *after]
