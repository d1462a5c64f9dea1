"""Word's fields. Each has a code, which is not shown, and then its result; a few are drawn from the code alone."""

import re
from dataclasses import dataclass

from rlm_workbench.context.files import runs
from rlm_workbench.context.files.blocks import PAGE_NUMBER, whole_number
from rlm_workbench.context.files.package import Element
from rlm_workbench.context.files.runs import Paragraph
from rlm_workbench.context.files.symbols import symbol_text
from rlm_workbench.context.files.word.markup import find, is_on, setting, value

_SYMBOL = re.compile(r'SYMBOL\s+(?:0x([0-9a-f]{1,4})|(\d{1,5}))(?:.*?\\f\s*(?:"([^"]*)"|(\S+)))?', re.IGNORECASE)
_BUTTON = re.compile(r"\w+\s+\S+\s+(.*)")
_LONGEST_CODE = 1_000


@dataclass(slots=True)
class _Field:
    form: Element | None  # a form field's settings
    paragraph: Paragraph
    start: int  # the first of its runs there
    outer_look: int
    code: str = ""
    has_result: bool = False


class Fields:
    """The fields that are open at a place. They nest, and may run over many paragraphs."""

    def __init__(self, in_margin: bool) -> None:
        self.look = runs.PLAIN  # what they add to the look of the text here
        self.in_margin = in_margin
        self._open: list[_Field] = []

    def begin(self, paragraph: Paragraph, form: Element | None = None) -> None:
        is_in_code = bool(self._open) and not self._open[-1].has_result
        self._open.append(_Field(form, paragraph, len(paragraph.runs), self.look))
        if is_in_code:
            self.look |= runs.HIDDEN

    def add_code(self, code: str) -> None:
        if self._open and len(self._open[-1].code) < _LONGEST_CODE:
            self._open[-1].code += code

    def separate(self) -> None:
        if self._open:
            self._open[-1].has_result = True
            if _kind(self._open[-1].code) == "FORMTEXT":
                self.look |= runs.FIELD

    def end(self, paragraph: Paragraph, look: int) -> None:
        if not self._open:
            return
        field = self._open.pop()
        look |= self.look
        self.look = field.outer_look
        kind, code = _kind(field.code), field.code.strip()
        if kind == "FORMTEXT":
            paragraph.runs.append((runs.PLAIN, ""))  # so that the next field gets a mark of its own
        elif kind == "FORMCHECKBOX":
            _drop_result(field)
            box = find(field.form, "checkBox")
            paragraph.add_box(look, is_on(box, "default" if find(box, "checked") is None else "checked"))
        elif kind == "FORMDROPDOWN" and (choices := find(field.form, "ddList")) is not None:
            _drop_result(field)
            chosen = whole_number(setting(choices, "result") or setting(choices, "default"), 0)
            entries = [value(entry) for entry in choices.iterfind("{*}listEntry")]
            paragraph.runs += [(look | runs.FIELD, "".join(entries[chosen : chosen + 1])), (runs.PLAIN, "")]
        elif kind in ("PAGE", "NUMPAGES", "SECTIONPAGES") and self.in_margin:
            _drop_result(field)
            paragraph.runs.append((look & runs.STANDING, PAGE_NUMBER))
        elif symbol := _SYMBOL.match(code):
            _drop_result(field)
            number = int(symbol[1], 16) if symbol[1] else int(symbol[2])
            paragraph.runs.append((look, sign(number, symbol[3] or symbol[4] or "")))
        elif kind in ("MACROBUTTON", "GOTOBUTTON") and not field.has_result and (button := _BUTTON.match(code)):
            paragraph.runs.append((look, button[1]))
        elif kind == "EQ" and not field.has_result:  # an equation of the oldest kind, such as EQ \f(3,4)
            paragraph.runs.append((look, f"{{{code}}}"))


def sign(code: int, font: str) -> str:
    """The character that a font shows for a code, which may have been moved up into Unicode's private area."""
    if code < 0x20 or 0xD800 <= code < 0xE000 or code > 0xFFFD:
        return "\ufffd"
    return symbol_text(chr(code), font)


def _kind(code: str) -> str:
    return code.strip().partition(" ")[0].partition("\\")[0].upper()


def _drop_result(field: _Field) -> None:
    del field.paragraph.runs[field.start :]
