"""The letters and numbers of lists, and those that a style sheet writes before a clause or a heading."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

lazy from turbohtml import Document, DocumentFragment, Element, Text

from rlm_workbench.context.files.layout import list_number
from rlm_workbench.context.files.web.looks import Looks, enclosed
from rlm_workbench.context.files.web.styles import UNSTYLED, Styles

INDENT = "\ufdd4"  # a noncharacter, since the rendering drops the spaces that begin a line

_LABEL = "\ufdd5"
_MARKER_AND_LABEL = re.compile(rf"(?:(?:\d{{1,18}}[.)]|[-*+]) )?{_LABEL}([^{_LABEL}]*){_LABEL} ?")
_TYPES = {"a": "lower-alpha", "A": "upper-alpha", "i": "lower-roman", "I": "upper-roman", "1": "decimal"}
_LIST_STYLE = re.compile(r"(?:lower|upper)-\w+|decimal[\w-]*|disc|circle|square|none")
_BULLETS = ("disc", "circle", "square", "none")
_GREEK = "αβγδεζηθικλμνξοπρστυφχψω"
_CONTENT = re.compile(r"""(counters?)\(([^()]*)\)|[\w-]+\([^()]*\)|"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'""")
_ESCAPE = re.compile(r"\\(?:0{0,2}([\da-fA-F]{1,5}) ?|(.))")
_COUNTER = re.compile(r"([a-z_][\w-]*)(?:\s+(-?\d{1,9}))?")
_MEANINGFUL = re.compile(r"[^\W_]|[$€£¥%]")  # other generated content is an ornament or an icon


@dataclass
class _Counter:
    scope: Element | Document | DocumentFragment | None  # it lasts to the end of this element
    value: int


def label_items(page: Document, styles: Styles) -> None:
    """Gives a label to each item that Markdown would number otherwise than a browser does."""
    for listing in page.select("ol, ul"):
        declared = _list_style(listing, styles)
        items = [item for item in listing.children if isinstance(item, Element) and item.tag == "li"]
        if listing.tag == "ul" and not declared and not (items and _list_style(items[0], styles)):
            continue
        default = "decimal" if listing.tag == "ol" else "disc"
        shown = [item for item in items if styles.get(item, UNSTYLED).display != "none"]
        step = 1 if listing.attr("reversed") is None else -1
        number = _integer(listing.attr("start"), 1 if step > 0 else len(shown))
        is_plain = step > 0 and number >= 0 and len(shown) == len(items)
        for item in items:
            style = _list_style(item, styles) or declared or default
            if styles.get(item, UNSTYLED).display == "none":
                _label(item, "-")
                continue
            number = _integer(item.attr("value"), number)
            if style in _BULLETS:
                if listing.tag == "ol":
                    _label(item, "-")
            elif style != default or not is_plain:
                _label(item, f"{_numeral(number, style)}.")
            number += step


def write_generated(page: Document, styles: Styles, looks: Looks) -> None:
    """Writes out the words and counters of ::before and ::after. Before an item, they are its label."""
    if not any(style.has_generated_text for style in styles.values()):
        return
    counters: dict[str, list[_Counter]] = defaultdict(list)
    for element in list(page.iter_elements()):
        style = styles.get(element, UNSTYLED)
        if style is UNSTYLED or style.display == "none":
            continue
        for part in ("", "before:", "after:"):
            _count(counters, element, style.declared, part)
            content = style.declared.get(f"{part}content") if part else None
            is_hidden = any(style.declared.get(part + name) in ("none", "0") for name in ("display", "opacity"))
            if not content or is_hidden or re.search("icon|awesome", style.declared.get(f"{part}font-family", "")):
                continue
            text = "".join(_generated(content, counters, element))
            if not _MEANINGFUL.search(text) or element.closest("pre, code"):  # there they are line numbers
                continue
            shown = enclosed(text, looks.of(element).openings())
            if part == "after:":
                element.append(Text(f" {shown}" if text[0].isalnum() else shown))
            elif element.tag == "li" and "counter" in content:
                _label(element, " ".join(text.split()))
            else:
                element.insert(0, Text(f"{shown} " if text[-1].isalnum() or "counter" in content else shown))


def with_labels(text: str) -> str:
    """The rendered text with each label in the place of Markdown's own."""
    if _LABEL in text:
        text = "\n".join(_MARKER_AND_LABEL.sub(r"\1 ", line) if _LABEL in line else line for line in text.split("\n"))
    return text.replace(INDENT, "  ")


def _label(item: Element, label: str) -> None:
    """The label goes into the item's first paragraph, and replaces an earlier one."""
    holder = item
    while True:
        first = next((child for child in holder if isinstance(child, Element | Text) and child.text.strip()), None)
        if not (isinstance(first, Element) and first.tag in ("p", "div")):
            break
        holder = first
    if isinstance(first, Text) and first.data.startswith(_LABEL):
        first.extract()
    holder.insert(0, Text(_LABEL + label + _LABEL))


def _list_style(element: Element, styles: Styles) -> str:
    declared = _LIST_STYLE.search(styles.get(element, UNSTYLED).declared.get("list-style-type", ""))
    return declared[0] if declared else _TYPES.get(element.attr("type") or "", "")


def _numeral(number: int, style: str) -> str:
    if style == "lower-greek" and 0 < number <= len(_GREEK):
        return _GREEK[number - 1]
    if style == "decimal-leading-zero":
        return f"{number:02}"
    return list_number(number, style.replace("latin", "alpha").replace("-", "_"))


def _integer(text: str | None, default: int) -> int:
    found = re.match(r"\s*[-+]?\d{1,9}", text) if text else None
    return int(found[0]) if found else default


def _count(counters: dict[str, list[_Counter]], element: Element, declared: dict[str, str], part: str) -> None:
    for name, value in _COUNTER.findall(declared.get(f"{part}counter-reset", "")):
        nested = _in_scope(counters[name], element)
        if nested and nested[-1].scope == element.parent:
            nested.pop()
        nested.append(_Counter(element.parent, int(value or 0)))
    for name, value in _COUNTER.findall(declared.get(f"{part}counter-increment", "")):
        nested = _in_scope(counters[name], element)
        if not nested:
            nested.append(_Counter(element.parent, 0))
        nested[-1].value += int(value or 1)


def _in_scope(nested: list[_Counter], element: Element) -> list[_Counter]:
    while nested and nested[-1].scope not in list(element.ancestors):
        nested.pop()
    return nested


def _generated(content: str, counters: dict[str, list[_Counter]], element: Element) -> Iterator[str]:
    for function, arguments, double_quoted, single_quoted in _CONTENT.findall(content):
        if not function:
            yield _ESCAPE.sub(_unescaped, double_quoted or single_quoted)
            continue
        name, *options = (argument.strip() for argument in arguments.split(","))
        nested = _in_scope(counters[name.lower()], element)
        numerals = [_numeral(counter.value, options[-1] if options else "") for counter in nested]
        yield options[0].strip("\"'").join(numerals) if function == "counters" and options else "".join(numerals[-1:])


def _unescaped(escape: re.Match[str]) -> str:
    character = escape[2] or chr(int(escape[1], 16))
    return character if character.isprintable() else " "
