"""The labels of OpenDocument's lists and numbered headings."""

import re

from rlm_workbench.context.files.blocks import BULLET, bullet_label, whole_number
from rlm_workbench.context.files.numerals import numeral
from rlm_workbench.context.files.opendocument.names import ID, LIBREOFFICE, STYLE, TEXT
from rlm_workbench.context.files.opendocument.styles import Styles
from rlm_workbench.context.files.package import Element
from rlm_workbench.context.files.symbols import symbol_text

DEEPEST = 9

_FORMATS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman", "01": "decimalZero"}
_FORMATS |= {"а": "russianLower", "А": "russianUpper", "①": "decimalEnclosedCircle", "가": "ganada"}
_FORMATS |= {"一": "chineseCounting", "甲": "ideographTraditional"}
_NUMBER = re.compile(r"%(\d\d?)%")

type Levels = dict[int, Element]  # a list style's levels, from 0


class Count:
    """The numbers that a list has reached. A list that continues another shares its count."""

    def __init__(self) -> None:
        self._numbers: list[int] = []

    def next_label(self, levels: Levels, level: int, start: str | None = None) -> str:
        """Counts an item, which has the number `start` if that is given, and returns its label."""
        numbers = self._numbers
        del numbers[level + 1 :]
        if len(numbers) > level:
            numbers[level] += 1
        while len(numbers) <= level:
            numbers.append(whole_number(_setting(levels, len(numbers), f"{TEXT}start-value"), 1))
        numbers[level] = whole_number(start, numbers[level])

        style = levels.get(level)
        if style is None:
            return BULLET
        if style.get(f"{STYLE}num-format") is None:
            sign = style.get(f"{TEXT}bullet-char", "")
            return bullet_label(symbol_text(sign, "Wingdings") if sign >= "\uf000" else sign)
        if pattern := style.get(f"{LIBREOFFICE}num-list-format"):
            return _NUMBER.sub(lambda found: self._shown(levels, int(found[1]) - 1, style), pattern).strip()
        first = max(level + 1 - whole_number(style.get(f"{TEXT}display-levels"), 1), 0)
        shown = ".".join(filter(None, (self._shown(levels, each, style) for each in range(first, level + 1))))
        return f"{style.get(f'{STYLE}num-prefix', '')}{shown}{style.get(f'{STYLE}num-suffix', '')}".strip()

    def _shown(self, levels: Levels, level: int, item_style: Element) -> str:
        form = _setting(levels, level, f"{STYLE}num-format")
        if not form or not 0 <= level < len(self._numbers):
            return ""
        if item_style.get(f"{LIBREOFFICE}is-legal") == "true":
            form = "1"
        return numeral(self._numbers[level], _FORMATS.get(form.partition(",")[0], "decimal"))  # as in "01, 02, 03"


class Lists:
    """The counts of all the lists in a part, and of its headings."""

    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._levels = {
            name: {whole_number(level.get(f"{TEXT}level"), 1) - 1: level for level in style}
            for name, style in styles.lists.items()
        }
        self._headings = Count()
        self._by_id: dict[str | None, Count] = {}
        self._by_style: dict[str | None, Count] = {}

    def count_of(self, listing: Element) -> Count:
        """The count of the list that this one continues, or else a new one."""
        name = listing.get(f"{TEXT}style-name")
        count = self._by_id.get(listing.get(f"{TEXT}continue-list", ""))
        if count is None and listing.get(f"{TEXT}continue-numbering") == "true":
            count = self._by_style.get(name)
        if count is None:
            count = self._headings if name == self._styles.outline else Count()
        self._by_style[name] = self._by_id[listing.get(ID)] = count
        return count

    def item_label(self, count: Count, style_name: str | None, level: int, item: Element, paragraph: Element) -> str:
        name = item.get(f"{TEXT}style-override") or style_name or self._list_style_of(paragraph) or ""
        return count.next_label(self._levels.get(name, {}), level, item.get(f"{TEXT}start-value"))

    def heading_label(self, heading: Element, level: int) -> str:
        """The number of a heading that is in no list."""
        if self._list_style_of(heading) == "" or heading.get(f"{TEXT}is-list-header") == "true":
            return ""
        levels = self._levels.get(self._styles.outline, {})
        return self._headings.next_label(levels, level, heading.get(f"{TEXT}start-value"))

    def _list_style_of(self, paragraph: Element) -> str | None:
        return self._styles.properties("paragraph", paragraph.get(f"{TEXT}style-name")).get(f"{STYLE}list-style-name")


def _setting(levels: Levels, level: int, attribute: str) -> str | None:
    return levels[level].get(attribute) if level in levels else None
