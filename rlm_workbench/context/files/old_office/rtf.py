"""What anydoc would drop from an RTF file, written into the file as text that it keeps.

Text that has a look is put between two noncharacters. Headers, footers and comments are made into footnotes.
"""

import re
from collections.abc import Iterator
from itertools import batched, groupby
from operator import itemgetter
from typing import NamedTuple

from rlm_workbench.context import marks
from rlm_workbench.context.files import runs
from rlm_workbench.context.files.blocks import PAGE_NUMBER
from rlm_workbench.context.files.symbols import symbol_text

_START, _END, _ASIDE = "\ufdd4", "\ufdd5", "\ufdd6"
_SPELLED = re.compile(f"{_START}(\\d{{1,4}}),([\\w ]*),([^{_START}{_END}]*){_END}?")
_IS_PAGE_NUMBER = 1 << 8

_LOOKS = {"v": runs.HIDDEN, "revised": runs.INSERTED, "deleted": runs.STRUCK, "striked": runs.STRUCK}
_SHIFTS = {"super": runs.RAISED, "sub": runs.LOWERED, "nosupersub": runs.PLAIN}
_MARGINS = {f"{word}{pages}": word.title() for word in ("header", "footer") for pages in ("", "l", "r", "f")}
_NOT_TEXT = {"fonttbl", "colortbl", "stylesheet", "info", "listtext", "pntext", "pict", "sp", "mmath", "xe", "tc"}
_OTHERS = ["f", "plain", "bin", "footnote", "shptxt", "annotation", "atnauthor", "field", "fldinst", "fldrslt"]
_WORDS = "|".join([*_LOOKS, *_SHIFTS, *_MARGINS, *_NOT_TEXT, *_OTHERS, "formfield"])
_SIGN = r"\\(?:u-?\d+|(?:[lr](?:dbl)?quote|e[mn]dash|bullet|tab)\b) ?"
_TOKEN = re.compile(
    rf"(?:(?!{_SIGN})\\(?!(?:{_WORDS})(?![a-zA-Z]))[a-zA-Z]++-?\d*+ ?|[\r\n])*+"  # what is of no interest here
    rf"(?:(?P<brace>[{{}}]|\\\*)|(?P<text>(?:[^\\{{}}]++|\\'..|{_SIGN}|\\[\\{{}}~_-])++)"
    r"|\\(?P<word>[a-z]+)(?P<number>-?\d{1,9})? ?|\\?.|$)",
    re.DOTALL,
)
_FONT = re.compile(r"\\f(\d+)[^;]{0,200}?[ }](Symbol|Wingdings(?: [23])?|Webdings)[;{]")
_SYMBOL = re.compile(r'SYMBOL (\d{2,3}) \\\\f "([\w ]+)"')
_FORM_SETTING = re.compile(r"\\(fftype|ffres|ffdefres)(\d{1,3})|\\ffl ([^{}]*)")
_FORM_END = re.compile(r"\\fldrslt|\\formfield")

type _Edit = tuple[int, int, str]  # what to put in the place of a stretch


class _State(NamedTuple):
    look: int = runs.PLAIN
    font: str = ""
    of_field: int = runs.PLAIN
    destination: str = ""  # empty where text is shown
    in_margin: bool = False


def with_looks_spelled_out(data: bytes) -> bytes:
    source = data.decode("latin-1")
    pieces, done = [], 0
    for start, end, text in sorted(_edits(source), key=lambda edit: edit[0]):
        pieces += [source[done:start], text]
        done = end
    return "".join([*pieces, source[done:]]).encode("latin-1")


def marked_text(pieces: list[runs.Run]) -> str:
    """The marked text of what anydoc gives for a paragraph, with any looks that were spelled out in it."""
    found = []
    for look, alike in groupby(pieces, itemgetter(0)):
        first, *parts = _SPELLED.split("".join([text for _, text in alike]))
        found.append((look, first))
        for own, font, text, after in batched(parts, 4, strict=True):
            shown = PAGE_NUMBER if int(own) & _IS_PAGE_NUMBER else symbol_text(text, font)
            found += [(look | int(own), shown), (look, after)]
    return runs.marked_text([run for run in found if run[1]]).replace(_END, "")


def aside(note: str) -> tuple[str, str, str]:
    """A note's kind (Header, Footer, Comment, or nothing for a real note), its author and its text."""
    parts = note.split(_ASIDE, 3)
    return (parts[1], parts[2], parts[3].strip()) if len(parts) == 4 else ("", "", note)


def _edits(source: str) -> Iterator[_Edit]:
    fonts = dict(_FONT.findall(source.partition("\\pard")[0]))  # their table comes before any paragraph
    state, outer = _State(), []
    at, field_start, code, author = 0, 0, "", ""
    while at < len(source) and (token := _TOKEN.match(source, at)):
        at = token.end()
        brace, text, word, number = token.groups()
        if brace == "{":
            outer.append(state)
        elif brace == "}":
            state = outer.pop() if outer else state
        elif brace:
            state = state._replace(destination=state.destination or "unknown")
        elif text:
            if state.destination == "fldinst":
                code = (code + text)[:100]
            elif state.destination == "atnauthor":
                author = text
            elif not state.destination and (state.look or state.font or state.of_field):
                opening = _escaped(f"{_START}{state.look | state.of_field},{state.font},")
                yield token.start("text"), at, opening + text + _escaped(_END)
        elif word == "f":
            if fonts.get(number, "") != state.font:
                state = state._replace(font=fonts.get(number, ""))
        elif word == "plain":
            state = _State(runs.PLAIN, "", *state[2:])
        elif word in _LOOKS:
            state = state._replace(look=state.look & ~_LOOKS[word] if number == "0" else state.look | _LOOKS[word])
        elif word in _SHIFTS:
            shift = runs.PLAIN if number == "0" else _SHIFTS[word]
            state = state._replace(look=state.look & ~(runs.RAISED | runs.LOWERED) | shift)
        elif word == "bin":
            at += max(int(number or 0), 0)
        elif word in ("footnote", "shptxt"):
            state = _State(state.look & runs.STANDING, in_margin=state.in_margin)
        elif word == "annotation" or (word in _MARGINS and not state.destination):
            state = _State(in_margin=word in _MARGINS)
            kind = _escaped(f"{_ASIDE}{_MARGINS.get(word, 'Comment')}{_ASIDE}")
            yield token.start("word"), at, f"footnote {kind}{author}{_escaped(_ASIDE)}"
            author = ""
        elif word == "field":
            field_start, code = source.rfind("{", max(at - 100, 0), at), ""
        elif word == "formfield" and field_start > 0:
            yield field_start, field_start, _form_field(source, at)
            field_start = 0
        elif word == "fldrslt":
            kind = code.strip().partition(" ")[0].upper()
            if state.in_margin and kind in ("PAGE", "NUMPAGES"):
                state = state._replace(of_field=_IS_PAGE_NUMBER)
            elif kind == "FORMTEXT":
                state = state._replace(of_field=runs.FIELD)
            elif (symbol := _SYMBOL.search(code)) and field_start > 0:
                sign = symbol_text(chr(int(symbol[1])), symbol[2])
                yield field_start, field_start, _escaped(f"{_START}{state.look},,{sign}{_END}")
        elif word:
            state = state._replace(destination=word)


def _form_field(source: str, start: int) -> str:
    """What a check box or a drop-down list shows, as RTF."""
    end = _FORM_END.search(source, start)
    found = _FORM_SETTING.findall(source, start, end.start() if end else len(source))
    settings = {name: int(number) for name, number, _ in found if name}
    result = settings.get("ffres", 25)
    chosen = settings.get("ffdefres", 0) if result == 25 else result  # 25 says that nobody has changed it
    if settings.get("fftype") == 1:
        return _escaped(f"{marks.TICKED if chosen else marks.UNTICKED}{runs.BOX_END}")
    entries = [entry for name, _, entry in found if not name]
    return _escaped(f"{_START}{runs.FIELD},,") + entries[chosen] + _escaped(_END) if chosen < len(entries) else ""


def _escaped(text: str) -> str:
    units = memoryview(text.encode("utf-16"))[2:].cast("h")
    return "{\\uc0" + "".join(f"\\u{unit}" for unit in units) + "}"
