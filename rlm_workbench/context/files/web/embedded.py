"""What a page shows that is not its own text: pictures, frames, equations and the values in forms."""

import base64
import contextlib
from collections.abc import Callable
from urllib.parse import unquote_to_bytes

lazy from lxml import etree
lazy from turbohtml import Document, Element, Html, Text

from rlm_workbench.context import marks
from rlm_workbench.context.files.equations import equation_text
from rlm_workbench.context.files.figures import ICON_SIDE, Figures
from rlm_workbench.context.files.web.looks import Looks, enclosed
from rlm_workbench.context.files.web.styles import UNSTYLED, Styles, pixels

type Resource = Callable[[str], bytes | None]  # the bytes of what a page names, such as "cid:logo"

_FIGURES = "img, input[type=image], svg, canvas, video, audio, iframe, frame, object, embed"
_CONTROLS = "input:not([type=image]), textarea, select, progress, meter"
_TYPED_IN = "textarea, input:not([type=checkbox], [type=radio])"
_SPACER_SIDE = 3  # pixels


class Embedded:
    """Finds the text that stands for each such element of one page."""

    def __init__(self, styles: Styles, looks: Looks, figures: Figures, resource: Resource | None) -> None:
        self._styles, self._looks, self._figures, self._resource = styles, looks, figures, resource
        self._placeholders: dict[str, str] = {}  # by address

    def texts(self, page: Document) -> list[tuple[Element, str]]:
        """Each element with its text. This must come before the page's text is enclosed for its marks."""
        found = [_equation(math) for math in page.select("math")]
        found += [(control, _control(control)) for control in page.select(_CONTROLS)]
        texts = []
        for element, text in found:
            # Equations, boxes and menus are often hidden in favour of a finer drawing of them.
            holder = element if element.matches(_TYPED_IN) else element.parent
            look = self._looks.of(holder if isinstance(holder, Element) else element)
            texts.append((element, enclosed(text, look.openings())))
        return texts + [(element, self._figure(element)) for element in page.select(_FIGURES)]

    def _figure(self, element: Element) -> str:
        alt, look = _description(element), self._looks.of(element)
        if look.is_concealed or look.is_invisible:
            return enclosed(alt, look.openings())
        picture = element.select_one("image:only-child") if element.tag == "svg" and not alt else element
        address = "" if picture is None else _address(picture)
        data = self._read(address) if address and element.tag not in ("iframe", "frame", "audio") else None
        sides = self._sides(element)
        if sides and min(sides) <= _SPACER_SIDE:
            return ""
        if (sides and max(sides) <= ICON_SIDE) or (data is None and _is_ornament(element)):
            return marks.marked(marks.Mark.FIGURE, alt)
        if address and address in self._placeholders:
            return self._placeholders[address]
        if element.tag not in ("img", "input", "svg"):
            alt = f"{element.tag}, {alt}" if alt else element.tag
        self._placeholders[address] = placeholder = self._figures.add_file(data, alt)
        return placeholder

    def _read(self, address: str) -> bytes | None:
        if address[:5].lower() != "data:":
            return self._resource(address) if self._resource else None
        return data_of(address)

    def _sides(self, element: Element) -> list[float]:
        """Its width and its height, as far as the page gives them."""
        declared = self._styles.get(element, UNSTYLED).declared
        lengths = [declared.get(name) or element.attr(name) or "" for name in ("width", "height")]
        if not any(lengths):
            lengths = (element.attr("viewBox") or "").replace(",", " ").split()[2:]
        if any(length.endswith("%") for length in lengths):
            return []
        return [side for side in map(pixels, lengths) if side is not None]


def data_of(address: str) -> bytes | None:
    """The bytes in a `data:` address. None if they are damaged."""
    kind, _, content = address.partition(",")
    data = unquote_to_bytes(content)
    if not kind.lower().endswith("base64"):
        return data
    with contextlib.suppress(ValueError):
        return base64.b64decode(data + b"==")
    return None


def _address(element: Element) -> str:
    names = ("data-src", "src", "data", "poster", "href", "xlink:href")  # a script swaps the first for the second
    addresses = [address.strip() for name in names if (address := element.attr(name))]
    return next(iter(addresses), "")


def _description(element: Element) -> str:
    words = [element.attr("alt") or element.attr("aria-label") or element.attr("title") or ""]
    if element.tag == "svg":
        words += [" ".join(part.strings) for part in element.select("title, desc, text, foreignObject")]
    elif element.tag in ("canvas", "object"):
        words += element.strings
    return " ".join(" ".join(words).split())


def _is_ornament(element: Element) -> bool:
    if element.tag == "svg" and element.select_one("text, foreignObject"):
        return False
    if element.tag == "svg" and (element.closest("a, button") or element.select_one(":scope > use, :scope > symbol")):
        return not element.select_one(":scope > g")
    return element.attr("aria-hidden") == "true" or element.attr("role") in ("presentation", "none")


def _equation(math: Element) -> tuple[Element, str]:
    """The element to replace, and the text. KaTeX, MathJax and wikis put a drawn copy beside the equation's wrapper."""
    parser = etree.XMLParser(recover=True, resolve_entities=False, huge_tree=True)
    tree = etree.fromstring(math.serialize(Html(xml=True)), parser)
    text = math.text if tree is None else equation_text(tree)
    wrapper = math.parent
    if isinstance(wrapper, Element) and wrapper.tag in ("span", "mjx-assistive-mml"):
        for copy in (wrapper.previous_sibling, wrapper.next_sibling):
            if isinstance(copy, Element) and copy.attr("aria-hidden") == "true":
                copy.extract()
                return wrapper, text
    return math, f" {text} " if math.attr("display") == "block" else text


def _control(control: Element) -> str:
    kind = (control.attr("type") or "").lower() if control.tag == "input" else control.tag
    value = control.attr("value") or ""
    if kind == "hidden":  # a token for the server, and no text of the page
        return ""
    if kind in ("checkbox", "radio"):
        return f" {marks.UNTICKED if control.attr('checked') is None else marks.TICKED} "
    if kind in ("submit", "reset", "button"):
        return f" {value} "
    if kind == "password":
        value = "•" * len(value)
    elif kind == "textarea":
        value = control.text
    elif kind == "select":
        value = ", ".join(option.attr("label") or option.text.strip() for option in _chosen(control))
    elif value and kind in ("progress", "meter"):
        value = f"{value} of {control.attr('max') or 1}"
    return f" {marks.field(value, control.attr('aria-label') or control.attr('placeholder') or '')} "


def _chosen(select: Element) -> list[Element]:
    chosen = select.select("option[selected]")
    if select.attr("multiple") is not None:
        return chosen
    return chosen[-1:] or select.select("option")[:1]


def put_in_place(texts: list[tuple[Element, str]]) -> None:
    for element, text in texts:
        if element.parent is not None:
            element.replace_with(Element("span", children=[Text(text)]))
