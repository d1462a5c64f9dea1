"""A chart as its titles, and a line for each series: `name: category value, ...`."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from math import isclose, isfinite
from typing import NamedTuple

from rlm_workbench.context import marks
from rlm_workbench.context.files.drawingml.text import is_on, number, text_lines
from rlm_workbench.context.files.number_formats import show_number
from rlm_workbench.context.files.package import Element, Package, tag_of

_GENERAL = "General"
_LAST_DIGIT = re.compile(r'("[^"]*"|\[[^\]]*\]|[\\_*].)|(0(?:\.0+)?)(?![0#?.]|,[0#])')
_FIELD = re.compile(r"\[[A-Z ]+\]")  # what a label stores in place of the value or name that it shows
_POWERS = {"hundreds": 2, "thousands": 3, "tenThousands": 4, "hundredThousands": 5, "millions": 6, "tenMillions": 7}
_POWERS |= {"hundredMillions": 8, "billions": 9, "trillions": 12}


class _Chart(NamedTuple):
    axes: dict[str | None, Element]  # by id
    is_1904: bool


def chart_lines(package: Package, part: str) -> list[str]:
    """The lines of a chart part, of the classic kind or the newer (waterfall, treemap, funnel and the like)."""
    space = package.xml(part)
    if space is None:
        return []
    lines = [line for title in space.iter("{*}title") for line in _title(title)]
    axes = {_setting(axis, "axId"): axis for axis in space.iter("{*}catAx", "{*}dateAx", "{*}valAx")}
    chart = _Chart(axes, is_on(_setting(space, "date1904")))
    lines += [_series(series, chart) for series in space.iter("{*}ser")]
    lines += _newer_series(space)
    if space.find("{*}userShapes") is not None:
        for relation in package.related(part).values():
            if relation.kind == "chartUserShapes" and (shapes := package.xml(relation.part)) is not None:
                lines += [line for body in shapes.iter("{*}txBody") for line in text_lines(body)]
    return lines


def _title(title: Element) -> list[str]:
    rich = title.find("{*}tx/{*}rich")
    if rich is not None:
        return text_lines(rich)
    return [value.text for value in title.iter("{*}v") if value.text]


def _series(series: Element, chart: _Chart) -> str:
    parts = {tag_of(child): child for child in series}
    plot = next(series.iterancestors())
    axes = [chart.axes.get(axis.get("val")) for axis in plot.iterfind("{*}axId")]
    across, up = [*axes, None, None][:2]
    labels = parts.get("dLbls", plot.find("{*}dLbls"))
    source = parts.get("val", parts.get("yVal"))

    categories = _categories(parts.get("cat", parts.get("xVal")), across, chart)
    if _setting(plot, "grouping") == "percentStacked":  # its axis shows shares, and not the values
        up = None
    unit = _unit(up)
    code = _own_format(labels) if is_on(_setting(labels, "showVal")) else ""
    values = _shown(source, code or _axis_format(up, source, unit), chart, unit)
    remarks = _remarks(series, labels, source, chart)
    points = []
    for index, value in values.items():
        point = " ".join([*_category_at(categories, index), value])
        points.append(f"{point} ({'; '.join(remarks[index])})" if index in remarks else point)

    name = " ".join(_points(parts.get("tx")).values()) or series.findtext("{*}tx/{*}v") or "Series"
    if unit != 1:
        name += f" (in units of {unit:,.15g})"
    # Some programs store no values with the chart, only the cells that hold them.
    cells = "" if points or source is None else source.findtext(".//{*}f") or ""
    line = " ".join(f"{name}: {', '.join(points) or cells}".split())
    return marks.hidden(line) if tag_of(plot).startswith("filtered") else line


def _categories(source: Element | None, axis: Element | None, chart: _Chart) -> list[tuple[list[int], list[str]]]:
    """For each level of categories, the outermost first: the points at which its names begin, and the names."""
    if source is None:
        return []
    levels = [_points(level) for level in source.iter("{*}lvl")] or [_shown(source, _axis_format(axis, source), chart)]
    return [(list(level), list(level.values())) for level in reversed(levels)]


def _category_at(levels: list[tuple[list[int], list[str]]], index: int) -> Iterator[str]:
    for level in levels:
        starts, names = level
        at = bisect_right(starts, index) - 1
        if at >= 0 and (starts[at] == index or level is not levels[-1]):  # an outer name covers those after it
            yield names[at]


def _unit(axis: Element | None) -> float:
    """What the chart divides its values by, to show them in thousands or millions."""
    units = None if axis is None else axis.find("{*}dispUnits")
    return number(_setting(units, "custUnit")) or 10.0 ** _POWERS.get(_setting(units, "builtInUnit") or "", 0)


def _axis_format(axis: Element | None, source: Element | None, unit: float = 1) -> str:
    """The format in which an axis shows these numbers, or "" if it leaves them in their own."""
    if axis is None or source is None:
        return ""
    if code := _own_format(axis):
        return _with_enough_decimals(code, [number(value) / unit for value in _points(source).values()])
    stored = axis.find("{*}numFmt")
    if tag_of(axis) == "dateAx" and stored is not None and source.findtext(".//{*}formatCode") in (None, _GENERAL):
        return stored.get("formatCode", "")
    return ""


def _with_enough_decimals(code: str, values: list[float]) -> str:
    """An axis marked 1, 2, 3 still shows a bar of 2.5, so its format gains the decimals that the values need."""

    def add_decimal(found: re.Match[str]) -> str:
        return found[1] or found[2] + ("0" if "." in found[2] else ".0")

    if "E+" in code.upper():
        return code
    for _ in range(3):
        finer = _LAST_DIGIT.sub(add_decimal, code)
        if all(isclose(_digits(value, code) * 10, _digits(value, finer)) for value in values) or finer == code:
            break
        code = finer
    return code


def _digits(value: float, code: str) -> float:
    return number(re.sub(r"\D", "", show_number(value, code)))


def _remarks(series: Element, labels: Element | None, source: Element | None, chart: _Chart) -> dict[int, list[str]]:
    """What else the chart shows of each point: a bubble's size, a slice's share, or a label that somebody wrote."""
    found = [(index, f"size {size}") for index, size in _shown(series.find("{*}bubbleSize"), "", chart).items()]
    if labels is not None:
        plot = tag_of(next(series.iterancestors()))
        if is_on(_setting(labels, "showPercent")) and plot.lower().startswith(("pie", "doughnut", "ofpie")):
            sizes = {index: abs(number(value)) for index, value in _points(source).items()}
            total, code = sum(sizes.values()) or 1, _own_format(labels)
            found += [(at, show_number(size / total, code if "%" in code else "0%")) for at, size in sizes.items()]
        found += _points(series.find("{*}extLst/{*}ext/{*}datalabelsRange")).items()
        for label in labels.iterfind("{*}dLbl"):
            if text := _FIELD.sub("", " ".join(_title(label))).strip(" ,;"):
                found.append((int(number(_setting(label, "idx"))), text))
    remarks: dict[int, list[str]] = {}
    for index, remark in found:
        remarks.setdefault(index, []).append(remark)
    return remarks


def _newer_series(space: Element) -> Iterator[str]:
    tables = {table.get("id"): table for table in space.iterfind("{*}chartData/{*}data")}
    for series in space.iter("{*}series"):
        table = tables.get(_setting(series, "dataId"))
        if table is None:
            continue
        levels = [_points(level) for level in reversed(table.findall("{*}strDim/{*}lvl"))]
        points = []
        for values in table.iterfind("{*}numDim/{*}lvl"):
            code = _own_format(series.find("{*}dataLabels")) or values.get("formatCode", _GENERAL)
            for index, value in _points(values).items():
                points.append(" ".join([*(level.get(index, "") for level in levels), _in_format(value, code)]))
        name = series.findtext("{*}tx//{*}v") or "Series"
        line = " ".join(f"{name}: {', '.join(points) or table.findtext('.//{*}f') or ''}".split())
        yield marks.hidden(line) if is_on(series.get("hidden")) else line


def _shown(source: Element | None, code: str, chart: _Chart, unit: float = 1) -> dict[int, str]:
    """The points' text. Numbers are in the given format, or else in their own."""
    cache = None if source is None else next(source.iter("{*}numCache", "{*}numLit"), None)
    if cache is None:
        return _points(source)
    usual = cache.findtext("{*}formatCode") or _GENERAL
    if unit != 1 and not code:
        usual = _with_enough_decimals(usual, [number(value) / unit for value in _points(cache).values()])
    own = {int(number(point.get("idx"))): point.get("formatCode") for point in cache.iterfind("{*}pt[@formatCode]")}
    return {
        index: _in_format(value, code or own.get(index) or usual, chart.is_1904, unit)
        for index, value in _points(cache).items()
    }


def _in_format(value: str, code: str, is_1904: bool = False, unit: float = 1) -> str:
    try:
        amount = float(value) / unit
    except ValueError:  # such as #N/A
        return value
    return (show_number(amount, code, is_1904).strip() or value) if isfinite(amount) else value


def _points(source: Element | None) -> dict[int, str]:
    """The stored text of each point that has any, by its index and in that order."""
    if source is None:
        return {}
    found = [
        (int(number(point.get("idx"))), (point[0] if len(point) else point).text) for point in source.iter("{*}pt")
    ]
    return dict(sorted((index, text) for index, text in found if text))


def _own_format(element: Element | None) -> str:
    """The number format of an axis or of labels, unless they take it from the cells."""
    found = None if element is None else element.find("{*}numFmt")
    if found is None or is_on(found.get("sourceLinked")) or found.get("formatCode") == _GENERAL:
        return ""
    return found.get("formatCode", "")


def _setting(element: Element | None, name: str) -> str | None:
    found = None if element is None else element.find(f"{{*}}{name}")
    return None if found is None else found.get("val", "1")
