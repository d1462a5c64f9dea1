"""Text that is hidden, struck, inserted, raised, lowered or set in a font of signs.

Each such piece of text is put between two noncharacters, which pass through the rendering. They become marks
afterwards, when it is known which pieces stand side by side.
"""

import re
from typing import NamedTuple

lazy from turbohtml import Document, Element, Node, Text

from rlm_workbench.context import marks
from rlm_workbench.context.files.symbols import is_symbol_font, symbol_text
from rlm_workbench.context.files.web.styles import BLACK, CLEAR, UNKNOWN, UNSTYLED, WHITE, Style, Styles

_OPENINGS = _HIDDEN, _STRUCK, _INSERTED, _RAISED, _LOWERED = "\ufde0\ufde1\ufde2\ufde3\ufde4"
_CLOSINGS = "\ufde5\ufde6\ufde7\ufde8\ufde9"
_CLOSING_OF = str.maketrans(_OPENINGS, _CLOSINGS)
_MARKS = dict(zip(_OPENINGS, (marks.hidden, marks.struck, marks.inserted, marks.raised, marks.lowered), strict=True))
_OPENING = re.compile(f"[{_OPENINGS}]")
_JOINT = re.compile("|".join(f"{end}([ \xa0]*){start}" for start, end in zip(_OPENINGS, _CLOSINGS, strict=True)))
_INNERMOST = re.compile(f"([{_OPENINGS}])([^{_OPENINGS}{_CLOSINGS}]*+)[{_CLOSINGS}]")
_HIDDEN_LINK = re.compile(f" ?{_HIDDEN}[¶§#🔗]{_CLOSINGS[0]}")  # shown beside a heading when the pointer is over it
_LINE = re.compile(r"[^\s\u034f\u200b-\u200d\ufeff](?:.*\S)?")  # mail pads its hidden preview with these
_INLINE = frozenset({"span", "font", "a", "small", "b", "i", "em", "strong", "u"})
_DEEPEST_SCRIPT = 3
_LONGEST_SCRIPT = 16  # characters, where only an offset says that they are raised or lowered


class Look(NamedTuple):
    """How an element's own text is seen, with all that it inherits."""

    colour: str
    background: str
    is_concealed: bool = False
    is_invisible: bool = False
    is_tiny: bool = False
    is_struck: bool = False
    is_inserted: bool = False
    scripts: str = ""  # an opening for each time that it is raised or lowered
    font: str = ""

    @property
    def is_hidden(self) -> bool:
        is_camouflaged = self.background != UNKNOWN and self.colour in (self.background, CLEAR)
        return self.is_concealed or self.is_invisible or self.is_tiny or is_camouflaged

    def openings(self) -> str:
        openings = _HIDDEN if self.is_hidden else ""
        if self.is_struck:
            openings += _STRUCK
        if self.is_inserted:
            openings += _INSERTED
        return openings + self.scripts


class Looks:
    """The looks of a page's elements. Where it `lacks_sheets`, any class may have colours that cannot be known."""

    def __init__(self, page: Document, styles: Styles, lacks_sheets: bool) -> None:
        self._page, self._styles, self._lacks_sheets = page, styles, lacks_sheets
        self._known: dict[Node, Look] = {}
        self._outermost = Look(UNKNOWN, UNKNOWN) if lacks_sheets else Look(BLACK, WHITE)

    def of(self, element: Element) -> Look:
        unknown: list[Element] = []
        node: Node | None = element
        while isinstance(node, Element) and node not in self._known:
            unknown.append(node)
            node = node.parent
        look = self._known[node] if isinstance(node, Element) else self._outermost
        for ancestor in reversed(unknown):
            look = self._known[ancestor] = self._within(look, ancestor)
        return look

    def enclose_text(self) -> None:
        """Encloses all the text that needs a mark. Only elements that may begin such a look are walked."""
        done: set[Element] = set()
        distinct = {id(style): style for style in self._styles.values()}
        # Black is nearly every text's colour, so black on black is found by its background.
        camouflage = ({style.background for style in distinct.values()} | {WHITE, CLEAR}) - {"", BLACK, UNKNOWN}
        notable = {key for key, style in distinct.items() if style.colour in camouflage or _may_need_mark(style)}
        waiting = [element for element, style in self._styles.items() if id(style) in notable]
        waiting += self._page.select("sup, sub, del, ins")
        while waiting:
            element = waiting.pop()
            if element in done:
                continue
            done.add(element)
            look = self.of(element)
            openings, has_signs = look.openings(), is_symbol_font(look.font)
            if not (openings or has_signs or look.colour in camouflage or look.background == BLACK):
                continue
            for child in element.children:
                if isinstance(child, Element):
                    waiting.append(child)
                elif isinstance(child, Text) and (openings or has_signs):
                    text = symbol_text(child.data.replace("\n", " "), look.font) if has_signs else child.data
                    child.data = enclosed(text, openings)
            if openings and element.tag in ("code", "kbd", "samp"):
                element.tag = "span"  # its backticks would cut the phrase into several marks

    def _within(self, outer: Look, element: Element) -> Look:
        style, tag = self._styles.get(element, UNSTYLED), element.tag
        if self._lacks_sheets and (element.attr("class") or element.attr("id")):
            outer = outer._replace(colour=UNKNOWN, background=UNKNOWN)
        elif tag in ("a", "button", "input", "select", "textarea", "mark"):  # a browser gives these their own colours
            outer = outer._replace(colour=UNKNOWN)
        if tag in ("html", "body"):  # a page that is hidden whole is shown by its script as soon as it has loaded
            style = style._replace(is_concealed=False, is_invisible=None)
        elif style is UNSTYLED and tag not in ("sup", "sub", "del", "ins"):
            return outer
        return Look(
            colour=style.colour or outer.colour,
            background=style.background or outer.background,
            is_concealed=outer.is_concealed or style.is_concealed,
            is_invisible=outer.is_invisible if style.is_invisible is None else style.is_invisible,
            is_tiny=outer.is_tiny if style.is_tiny is None else style.is_tiny,
            is_struck=outer.is_struck or style.is_struck or tag == "del",
            is_inserted=outer.is_inserted or tag == "ins",
            scripts=_scripts(outer.scripts, element, style),
            font=style.font or outer.font,
        )


def enclosed(text: str, openings: str) -> str:
    closings = openings[::-1].translate(_CLOSING_OF)
    return _LINE.sub(lambda line: openings + line[0] + closings, text) if openings else text


def with_marks(text: str) -> str:
    """The rendered text with one mark for each run of enclosed pieces."""
    if not any(opening in text for opening in _OPENINGS):
        return text
    lines = text.split("\n")
    return "\n".join(_marked_line(line) if not line.isascii() and _OPENING.search(line) else line for line in lines)


def _marked_line(line: str) -> str:
    count = 1
    while count:
        line, count = _JOINT.subn(lambda joint: joint[0][1:-1], line)
    line, count = _HIDDEN_LINK.sub("", line), 1
    while count:
        line, count = _INNERMOST.subn(lambda run: _MARKS[run[1]](run[2]), line)
    return line


def _may_need_mark(style: Style) -> bool:
    is_hidden = style.is_concealed or style.is_invisible or style.is_tiny or style.background == BLACK
    return is_hidden or style.is_struck or bool(style.shift) or is_symbol_font(style.font)


def _scripts(outer: str, element: Element, style: Style) -> str:
    if element.tag in ("sup", "sub"):
        return (outer + (_RAISED if element.tag == "sup" else _LOWERED))[:_DEEPEST_SCRIPT]
    is_inline = style.display.startswith("inline") if style.display else element.tag in _INLINE
    if not style.shift or not is_inline or outer:
        return outer
    if style.declared.get("vertical-align") in ("super", "sub") or _is_short_part_of_line(element):
        return _RAISED if style.shift > 0 else _LOWERED
    return outer


def _is_short_part_of_line(element: Element) -> bool:
    is_alone = not (element.previous_sibling or element.next_sibling) and element.matches(":is(td, th, p, div) > *")
    return not is_alone and len(element.text) <= _LONGEST_SCRIPT
