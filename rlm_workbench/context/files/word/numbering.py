"""The labels of a Word file's lists and numbered headings."""

import re
from typing import NamedTuple

from rlm_workbench.context.files.blocks import Item, bullet_label, whole_number
from rlm_workbench.context.files.numerals import numeral
from rlm_workbench.context.files.package import Element
from rlm_workbench.context.files.symbols import symbol_text
from rlm_workbench.context.files.word.markup import find, is_on, setting, value
from rlm_workbench.context.files.word.styles import ParagraphStyle

_DEEPEST = 8
_LONGEST_LABEL = 200
_NUMBER = re.compile("%([1-9])")


class _Level(NamedTuple):
    start: int = 1
    form: str = "none"
    pattern: str = ""  # such as "%1.%2", or a bullet's label
    restarts_after: int = _DEEPEST + 1  # it starts again after an item of a level less than this
    is_legal: bool = False  # the numbers of all levels are shown in digits
    style: str = ""


class _List(NamedTuple):
    levels: dict[int, _Level]
    numbers: dict[int, int]  # reached so far. Lists of one definition share them.
    restarts: dict[int, int]  # a level's number where this list first uses it


class Numbering:
    def __init__(self, root: Element | None) -> None:
        definitions = [] if root is None else root.findall("{*}abstractNum")
        self._definitions = {value(each, "abstractNumId"): each for each in definitions}
        self._of_style = {setting(each, "styleLink", "?"): each for each in definitions}
        self._instances = {} if root is None else {value(each, "numId"): each for each in root.iterfind("{*}num")}
        self._lists: dict[str, _List] = {}
        self._shared: dict[Element | None, tuple[dict[int, _Level], dict[int, int]]] = {}

    def next_item(self, style: ParagraphStyle, is_deleted: bool) -> Item | None:
        """Counts a paragraph, and returns its place. A deleted one has the number that the next will take over."""
        if style.list_id == "0" or style.list_id not in self._instances:
            return None
        levels, numbers, restarts = self._list(style.list_id)
        of_style = next((at for at, level in levels.items() if style.id and level.style == style.id), 0)
        at = whole_number(style.list_level, of_style, _DEEPEST)
        level = levels.get(at, _Level())
        if is_deleted:
            numbers, restarts = dict(numbers), dict(restarts)
        for above in range(at):
            numbers.setdefault(above, levels.get(above, _Level()).start)
        numbers[at] = restarts.pop(at, numbers.get(at, level.start - 1) + 1)
        for below in [each for each in numbers if each > at]:
            if at < levels.get(below, _Level()).restarts_after:
                del numbers[below]

        def shown(found: re.Match[str]) -> str:
            index = int(found[1]) - 1
            other = levels.get(index, _Level())
            is_in_digits = level.is_legal and other.form != "decimalZero"
            return numeral(numbers.get(index, other.start), "decimal" if is_in_digits else other.form)

        label = _NUMBER.sub(shown, level.pattern).strip()
        return Item(style.list_id, at, label) if label else None

    def _list(self, list_id: str) -> _List:
        if list_id not in self._lists:
            instance = self._instances[list_id]
            definition = self._definitions.get(setting(instance, "abstractNumId"))
            definition = self._of_style.get(setting(definition, "numStyleLink"), definition)
            if definition not in self._shared:
                self._shared[definition] = (_levels(definition), {})
            levels, numbers = self._shared[definition]
            levels, restarts = dict(levels), {}
            for override in instance.iterfind("{*}lvlOverride"):
                levels |= _levels(override)
                at = whole_number(value(override, "ilvl"), 0, _DEEPEST)
                if start := setting(override, "startOverride"):
                    restarts[at] = whole_number(start, 1)
                    levels[at] = levels.get(at, _Level())._replace(start=restarts[at])
            self._lists[list_id] = _List(levels, numbers, restarts)
        return self._lists[list_id]


def _levels(holder: Element | None) -> dict[int, _Level]:
    levels = {}
    for level in () if holder is None else holder.iterfind("{*}lvl"):
        stated = level.find(".//{*}numFmt")
        form = "decimalZero" if value(stated, "format").startswith("0") else value(stated, default="decimal")
        pattern = setting(level, "lvlText")[:_LONGEST_LABEL]
        if form == "bullet":
            pattern = bullet_label(symbol_text(pattern, value(find(level, "rPr/rFonts"), "ascii")))
        levels[whole_number(value(level, "ilvl"), 0, _DEEPEST)] = _Level(
            start=whole_number(setting(level, "start"), 0),
            form=form,
            pattern=pattern,
            restarts_after=whole_number(setting(level, "lvlRestart"), _DEEPEST + 1),
            is_legal=is_on(level, "isLgl"),
            style=setting(level, "pStyle"),
        )
    return levels
