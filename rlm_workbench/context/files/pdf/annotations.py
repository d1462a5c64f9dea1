"""What is laid over a page: the values of a form, comments, and lines that a reviewer drew through words."""

import ctypes
from typing import Any

lazy import pypdfium2.raw as raw

from rlm_workbench.context import marks
from rlm_workbench.context.files.pdf.characters import Characters
from rlm_workbench.context.files.pdf.drawing import Rule
from rlm_workbench.context.files.pdf.geometry import Rect
from rlm_workbench.context.files.pdf.library import always, pointers, results
from rlm_workbench.context.files.pdf.runs import Run, cut, line_end, made_up, put_below

_LABEL_REACH = 200  # points
_PASSWORD = 1 << 13  # among the flags of a field


class Annotations:
    def __init__(self, characters: Characters) -> None:
        self.fields: list[tuple[Rect, str, str]] = []  # each one's place, text, and text for where it has no label
        self.comments: list[tuple[Rect, str]] = []
        self.strokes: list[Rule] = []
        self.drawings: list[Rect] = []  # stamps and ink
        self._frame, page = characters.frame, characters.page
        self._form = page.formenv
        handles = list(
            filter(None, results("FPDFPage_GetAnnot", always(page), range(raw.FPDFPage_GetAnnotCount(page))))
        )
        opened = pointers(handles)
        try:
            for handle, kind in zip(handles, results("FPDFAnnot_GetSubtype", opened), strict=True):
                if kind not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
                    self._add(ctypes.cast(handle, raw.FPDF_ANNOTATION), kind)
        finally:
            results("FPDFPage_CloseAnnot", opened)

    def _add(self, annotation: Any, kind: int) -> None:
        corners = raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(annotation, corners)
        rect = self._frame.rect([corners.left, corners.top, corners.right, corners.bottom])
        is_hidden = raw.FPDFAnnot_GetFlags(annotation) & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW)
        shown = marks.hidden if is_hidden else str
        if kind == raw.FPDF_ANNOT_WIDGET:
            text, named = self._field(annotation)
            if text and not (is_hidden and text == marks.UNTICKED):
                self.fields.append((rect, shown(text), shown(named)))
            return
        contents = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        if kind == raw.FPDF_ANNOT_CARET and contents:
            inserted = shown(marks.inserted(contents))
            self.fields.append((rect, inserted, inserted))
        elif contents:
            author = _string(raw.FPDFAnnot_GetStringValue, annotation, b"T")
            self.comments.append((rect, shown(marks.comment(contents, author))))
        if is_hidden:
            return
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            self.strokes += [Rule(line.centre[1], line.left, line.right) for line in self._lines(annotation) or [rect]]
        elif kind in (raw.FPDF_ANNOT_LINE, raw.FPDF_ANNOT_INK) and rect.height < min(12, rect.width / 3):
            self.strokes.append(Rule(rect.centre[1], rect.left, rect.right))
        elif kind in (raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_INK):
            self.drawings.append(rect)

    def _lines(self, annotation: Any) -> list[Rect]:
        lines, quad = [], raw.FS_QUADPOINTSF()
        for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
            raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad)
            xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
            lines.append(self._frame.rect([min(xs), min(ys), max(xs), max(ys)]))
        return lines

    def _field(self, widget: Any) -> tuple[str, str]:
        """Returns a field's text, without its name and with it."""
        form = self._form
        kind = raw.FPDFAnnot_GetFormFieldType(form, widget)
        name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, widget)
        name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, widget)
        state = _string(raw.FPDFAnnot_GetStringValue, widget, b"AS")
        if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON) or (kind < 0 and state):
            is_ticked = state != "Off" if state else raw.FPDFAnnot_IsChecked(form, widget)
            box = marks.TICKED if is_ticked else marks.UNTICKED
            return box, f"{box} {name}".strip()
        if kind == raw.FPDF_FORMFIELD_PUSHBUTTON:
            return "", ""
        if kind == raw.FPDF_FORMFIELD_SIGNATURE:
            value = "signed" if raw.FPDFAnnot_HasKey(widget, b"V") else ""
        elif kind < 0:  # a page that was taken from a form keeps its fields, though the file lists none
            value = _string(raw.FPDFAnnot_GetStringValue, widget, b"V")
            name = _string(raw.FPDFAnnot_GetStringValue, widget, b"T")
        else:
            value = self._chosen(widget) or _string(raw.FPDFAnnot_GetFormFieldValue, form, widget)
        text, named = marks.field(value), marks.field(value, name)
        if kind == raw.FPDF_FORMFIELD_TEXTFIELD and raw.FPDFAnnot_GetFormFieldFlags(form, widget) & _PASSWORD:
            return marks.hidden(text), marks.hidden(named)
        return text, named

    def _chosen(self, widget: Any) -> str:
        """Returns what a list shows for its chosen options, which need not be what it stores."""
        return ", ".join(
            _string(raw.FPDFAnnot_GetOptionLabel, self._form, widget, index)
            for index in range(raw.FPDFAnnot_GetOptionCount(self._form, widget))
            if raw.FPDFAnnot_IsOptionSelected(self._form, widget, index)
        )


def put_fields(runs: list[Run], fields: list[tuple[Rect, str, str]], characters: Characters) -> list[Run]:
    """Returns the runs with each field where it stands in its line, or else below the text above it."""
    for rect, text, named in sorted(fields, key=lambda field: (field[0].left, field[0].top)):
        field = made_up(text, rect)
        middle = rect.centre[0]
        line = [run for run in runs if rect.top - 2 < run.centre[1] < rect.bottom + 2 and not run.is_hidden]
        for run in [run for run in line if run.start >= 0 and run.is_level and run.left < middle < run.right]:
            parts = cut(run, characters, [middle])
            if len(parts) == 2 and (parts[1].before or parts[1].text[0] in "_.…"):  # the blank of a sentence
                for among in runs, line:
                    place = among.index(run)
                    among[place : place + 1] = parts
        before = max((run for run in line if run.centre[0] < middle), key=_end_of_first_line, default=None)
        after = min((run for run in line if run.centre[0] >= middle), key=lambda run: run.left, default=None)
        is_box = text in (marks.TICKED, marks.UNTICKED)
        if after and (not before or (is_box and after.left - rect.right < rect.left - before.right)):
            field.before, after.before, field.base = after.before, " ", after.base
            runs.insert(runs.index(after), field)
        elif before and rect.left - before.right < _LABEL_REACH:
            place, field.base = runs.index(before) + 1, before.base
            runs.insert(place, field)
            for following in runs[place + 1 : place + 2]:
                following.before = following.before or " "
        else:
            field.text = named
            put_below(runs, field, rect)
    return runs


def put_comments(runs: list[Run], comments: list[tuple[Rect, str]]) -> None:
    """Puts each comment at the end of the line that it is beside, or else below the text above it."""
    for rect, text in comments:
        comment = made_up(text, rect)
        line = [run for run in runs if run.start >= 0 and rect.top - 2 < run.centre[1] < rect.bottom + 2]
        if not line:
            put_below(runs, comment, rect)
            continue
        nearest = min(line, key=lambda run: (max(run.left - rect.right, rect.left - run.right, 0), run.base))
        runs.insert(line_end(runs, runs.index(nearest)), comment)


def _end_of_first_line(run: Run) -> tuple[int, float]:
    return round(run.right), -run.base


def _string(getter: Any, *arguments: Any) -> str:
    size = getter(*arguments, None, 0)
    units = (ctypes.c_ushort * (size // 2 + 1))()
    getter(*arguments, units, size)
    return " ".join(bytes(units).decode("utf-16-le", "replace").replace("\0", "").split())
