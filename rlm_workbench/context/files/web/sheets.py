"""A page's style sheets: which of their rules hold on a desktop's screen, and which elements each one styles.

turbohtml's own cascade skips media rules, lacks text-decoration, and is too slow to ask about every element.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

lazy from turbohtml import Document, Element
lazy from turbohtml.convert import css_specificity

_SCREEN_WIDTH = 1280  # pixels
_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_IGNORED = re.compile(rf"({_STRING})|/\*.*?(?:\*/|\Z)|<!--|-->|<!\[CDATA\[|\]\]>", re.DOTALL)
_UP_TO_BRACE = re.compile(rf"""((?:[^{{}}"']++|{_STRING})*+)([{{}}]|\Z)""")
_SELECTOR = re.compile(r"(?:[^,(\[]++|\[[^\[\]]*+\]|\((?:[^()]++|\([^()]*+\))*+\)|[(\[])++")
_BRACKETED = re.compile(r"(?<!\\)(?:\[[^\[\]]*+\]|\((?:[^()]++|\([^()]*+\))*+\))")
_CLASS_OR_ID = re.compile(r"[.#](?:[\w-]|\\.)+")
_PSEUDO_ELEMENT = re.compile(r"::?(before|after)$")
_WIDTH_LIMIT = re.compile(r"(?:(min|max)-(?:device-)?width:|width([<>])=?)(\d*\.?\d+)(px|r?em)?")
_TRUE_OF_A_SCREEN = re.compile(r"all|screen|color|.*(?:hover|:fine|:light|:landscape|:no-preference|pixel-ratio:0)")


class Rule(NamedTuple):
    selector: str
    pseudo_element: str  # "before", "after" or ""
    declarations: str


def is_for_screen(media: str) -> bool:
    """Whether a media query holds in a wide window. Rules for print, phones and dark themes do not."""
    for query in media.lower().split(","):
        query = query.strip().removeprefix("only ")
        conditions = re.split(r"\band\b", query.removeprefix("not "))
        if all(_holds(re.sub(r"[\s()]", "", condition)) for condition in conditions) != query.startswith("not "):
            return True
    return False


def rules_by_element(page: Document, sheets: Iterable[str]) -> dict[Element, list[Rule]]:
    """Each element's rules, from the weakest to the strongest."""
    in_order = [rule for sheet in sheets for rule in _rules(sheet)]
    if not in_order:
        return {}
    named = _by_class_and_id(page)
    matched = []
    for rule in reversed(dict.fromkeys(reversed(in_order))):  # of a repeated rule, only the last counts
        try:
            if elements := _matching(page, rule.selector, named):
                matched.append((css_specificity(rule.selector)[0], rule, elements))
        except ValueError, RecursionError:  # a browser too skips a selector that it does not know
            continue
    found = defaultdict(list)
    for _, rule, elements in sorted(matched, key=lambda match: match[0]):
        for element in elements:
            found[element].append(rule)
    return found


def _holds(condition: str) -> bool:
    if limit := _WIDTH_LIMIT.fullmatch(condition):
        width = float(limit[3]) * (16 if limit[4] in ("em", "rem") else 1)
        return width <= _SCREEN_WIDTH if limit[1] == "min" or limit[2] == ">" else width >= _SCREEN_WIDTH
    return not condition or bool(_TRUE_OF_A_SCREEN.fullmatch(condition))


@lru_cache(maxsize=8)  # a book's chapters share their sheets
def _rules(sheet: str) -> list[Rule]:
    rules: list[Rule] = []
    blocks: list[str | None] = [""]  # the selectors of each open block, or None where its rules do not hold
    for text, brace in _UP_TO_BRACE.findall(_IGNORED.sub(r"\1", sheet)):
        declarations, _, heading = text.rpartition(";") if brace == "{" else (text, "", "")
        if blocks[-1] and declarations.strip():
            rules += _each_selector(blocks[-1], declarations)
        if brace == "{":
            blocks.append(_selectors_within(blocks[-1], heading.strip()))
        elif len(blocks) > 1:
            blocks.pop()
    return rules


def _selectors_within(outer: str | None, heading: str) -> str | None:
    if not heading.startswith("@"):
        return heading if outer == "" else None
    heading = heading.lower()
    if heading.startswith("@media"):
        return outer if is_for_screen(heading.removeprefix("@media")) else None
    return outer if heading.startswith(("@layer", "@supports")) and not heading.startswith("@supports not") else None


def _each_selector(selectors: str, declarations: str) -> Iterator[Rule]:
    for selector in map(str.strip, _SELECTOR.findall(selectors)):
        if pseudo := _PSEUDO_ELEMENT.search(selector):
            yield Rule(selector[: pseudo.start()], pseudo[1], declarations)
        else:
            yield Rule(selector, "", declarations)


def _by_class_and_id(page: Document) -> dict[str, list[Element]]:
    named: dict[str, list[Element]] = defaultdict(list)
    for attribute, sign in (("class", "."), ("id", "#")):
        by_value = defaultdict(list)
        for element in page.select(f"[{attribute}]"):
            by_value[element.attr(attribute) or ""].append(element)
        for value, elements in by_value.items():
            for name in value.lower().split():
                named[sign + name] += elements
    return named


def _matching(page: Document, selector: str, named: dict[str, list[Element]]) -> list[Element]:
    """The search starts from the selector's last class or id, so that many rules do not each cost a whole page."""
    names, rest = _classes_and_ids(selector)
    if not all(name in named for name in names):
        return []
    if not names or "+" in rest or "~" in rest:
        return page.select(selector)
    if re.search(r"[\s>]", rest):
        return list(dict.fromkeys(element for holder in named[names[-1]] for element in holder.select(selector)))
    return [element for element in named[names[-1]] if element.matches(selector)]


@lru_cache(maxsize=4096)
def _classes_and_ids(selector: str) -> tuple[list[str], str]:
    """Those that the selector needs, and what follows the last of them."""
    bare = _BRACKETED.sub("", selector)
    names = [name.replace("\\", "").lower() for name in _CLASS_OR_ID.findall(bare)]
    return names, _CLASS_OR_ID.split(bare)[-1]
