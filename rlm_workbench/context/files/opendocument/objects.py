"""What OpenDocument sets among its text: pictures, charts, equations and a form's controls."""

import base64
import posixpath

from rlm_workbench.context import marks
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.layout import table_row
from rlm_workbench.context.files.number_formats import show_number
from rlm_workbench.context.files.opendocument.names import (
    CHART,
    DRAW,
    FIELDMARK,
    FORM,
    HREF,
    OFFICE,
    STYLE,
    SVG,
    TABLE,
    TEXT,
)
from rlm_workbench.context.files.package import Element, Package, tag_of
from rlm_workbench.context.files.runs import FIELD, PLAIN, STANDING, Paragraph

_FORMATS = {"date-style": "yyyy-mm-dd", "time-style": "hh:mm", "percentage-style": "0.00%"}


class Files:
    """The files that frames show. Each is unpacked once, however many frames name it."""

    def __init__(self, package: Package, figures: Figures) -> None:
        self._package, self._figures = package, figures
        self._pictures: dict[str, str] = {}
        self._opened: set[str] = set()

    def picture_of(self, frame: Element, alt: str) -> str:
        """What stands for a frame's picture. Of several forms of one picture, the last is the most widely readable."""
        for image in frame.iterchildren(f"{DRAW}image", reversed=True):
            if written := image.findtext(f"{OFFICE}binary-data"):
                return self._figures.add_file(base64.b64decode(written), alt)
            if part := self._package.name(posixpath.normpath(image.get(HREF, ""))):
                if part not in self._pictures:
                    self._pictures[part] = self._figures.add_file(self._package.read(part), alt)
                return self._pictures[part]
        return self._figures.add_file(None, alt)

    def content_of(self, frame: Element) -> Element | None:
        """The XML of the chart, equation or other document that a frame shows."""
        embedded = frame.find(f"{DRAW}object")
        if embedded is None:
            return None
        if len(embedded) and tag_of(embedded[0]) == "math":
            return embedded[0]
        part = self._package.name(posixpath.normpath(f"{embedded.get(HREF, '')}/content.xml"))
        if part is None or part in self._opened or not self._package.zip.getinfo(part).file_size:
            return None
        self._opened.add(part)
        return self._package.xml(part)


def alt_text(shape: Element) -> str:
    return shape.findtext(f"{SVG}desc") or shape.findtext(f"{SVG}title") or ""


def chart_lines(content: Element) -> list[str]:
    """A chart's titles, then the table of its values. Empty unless the content is a chart."""
    chart = content.find(f"{OFFICE}body/{OFFICE}chart/{CHART}chart")
    if chart is None:
        return []
    lines = [_words(title) for title in chart.iter(f"{CHART}title", f"{CHART}subtitle")]
    across, up = (_axis_format(content, chart, dimension) for dimension in "xy")
    for row in chart.iter(f"{TABLE}table-row"):
        lines.append(table_row(_value(cell, up if column else across) for column, cell in enumerate(row)))
    return [line for line in lines if line]


def add_control(paragraph: Paragraph, look: int, control: Element) -> None:
    """A control of a form, with what was filled in or ticked."""
    kind, label = tag_of(control), control.get(f"{FORM}label", "")
    if kind == "checkbox":
        paragraph.add_box(look, control.get(f"{FORM}current-state") == "checked")
    elif kind == "radio":
        paragraph.add_box(look, control.get(f"{FORM}current-selected") == "true")
    elif kind == "listbox":
        chosen = [option for option in control if option.get(f"{FORM}current-selected") == "true"]
        _add_value(paragraph, look, ", ".join(option.get(f"{FORM}label", "") for option in chosen))
    elif kind != "password":
        _add_value(paragraph, look, control.get(f"{FORM}current-value") or _words(control))
    paragraph.runs.append((look, label))


def add_fieldmark(paragraph: Paragraph, look: int, fieldmark: Element) -> None:
    """A check box or a drop-down list that came from Word."""
    settings = [(each.get(f"{FIELDMARK}name"), each.get(f"{FIELDMARK}value", "")) for each in fieldmark]
    if fieldmark.get(f"{FIELDMARK}type", "").endswith("FORMCHECKBOX"):
        paragraph.add_box(look, ("Checkbox_Checked", "true") in settings)
    else:
        entries = [value for name, value in settings if name == "Dropdown_ListEntry"]
        by_place = {str(place): entry for place, entry in enumerate(entries)}
        _add_value(paragraph, look, by_place.get(dict(settings).get("Dropdown_Selected", "0"), ""))


def comment_on(annotation: Element, text: str) -> str:
    return marks.comment(text, annotation.findtext("{*}creator") or "")


def _add_value(paragraph: Paragraph, look: int, value: str) -> None:
    paragraph.runs += [(look & STANDING | FIELD, value), (PLAIN, "")]


def _axis_format(content: Element, chart: Element, dimension: str) -> str:
    """The number format of an axis that shows dates, times or percentages."""
    styles = {style.get(f"{STYLE}name"): style for style in content.iterfind(f"{OFFICE}automatic-styles/*")}
    for axis in chart.iter(f"{CHART}axis"):
        if axis.get(f"{CHART}dimension") == dimension and (name := axis.get(f"{CHART}style-name")) in styles:
            number_style = styles.get(styles[name].get(f"{STYLE}data-style-name", ""))
            is_stacked = any(style.find(f"*[@{CHART}percentage='true']") is not None for style in styles.values())
            if number_style is not None and not (is_stacked and dimension == "y"):
                return _FORMATS.get(tag_of(number_style), "")
    return ""


def _value(cell: Element, number_format: str) -> str:
    value = cell.get(f"{OFFICE}value")
    if value == "NaN":
        return ""
    if value and number_format:
        return show_number(float(value), number_format).replace(".00%", "%")
    return _words(cell)


def _words(element: Element) -> str:
    return " ".join("".join(map(str, paragraph.itertext())) for paragraph in element.iter(f"{TEXT}p"))
