"""An equation, in Office's markup (OMML) or in MathML, as one line of plain text: `x=(-b±√(b^{2}-4ac))/(2a)`."""

import re
import unicodedata
from collections.abc import Iterable

from rlm_workbench.context import marks
from rlm_workbench.context.files.package import Element, tag_of

_TOKENS = frozenset({"t", "delText", "mi", "mn", "mo", "ms", "mtext"})
_NOT_SHOWN = frozenset({"annotation", "annotation-xml", "mphantom", "none", "mprescripts"})
_OFF = ("0", "off", "false")
_NO_WIDTH = re.compile(r"0+(?:\.0*)?[a-z]*")
_INVISIBLE_OPERATORS = {0x2061: " ", 0x2062: "", 0x2063: ",", 0x2064: " ", 0x200B: ""}
_UNWRITTEN_TIMES = re.compile(r"(?<=\d)\u2062(?=\d)")
_ITALIC_LETTER = re.compile("[ℎ\U0001d434-\U0001d49b\U0001d6a4\U0001d6a5\U0001d6e2-\U0001d755]")
_ACCENTS = {"^": "\u0302", "ˆ": "\u0302", "~": "\u0303", "˜": "\u0303", "¯": "\u0305", "‾": "\u0305", "―": "\u0305"}
_ACCENTS |= {"˙": "\u0307", "¨": "\u0308", "→": "\u20d7"}
_BRACKET = re.compile(r"[()\[\]{}]")
_ONE_TERM = re.compile(r"√?(?:\d+(?:[.,]\d+)*|[^\W\d_]*|\S)[\u0300-\u036f\u20d7′]*(?:\(\))?(?:[_^]\(\))*")
_LARGE_OPERATOR = re.compile(r"[∑∏∐∫∬∭∮⋀⋁⋂⋃]|(?:lim|max|min|sup|inf|log|ln|sin|cos|tan)(?![^\W_])")


class _Fraction(str):
    """A fraction's text, which needs brackets where another term stands right beside it."""

    __slots__ = ()


def equation_text(element: Element) -> str:
    """The text of an `oMath`, `oMathPara` or `math` element, or of one that wraps it. Namespaces do not matter."""
    try:
        text = _text(element)
    except RecursionError:
        text = " ".join(str(piece) for piece in element.itertext())
    # PowerPoint stores variables as mathematical italic letters, which nobody would search for.
    text = _ITALIC_LETTER.sub(lambda letter: unicodedata.normalize("NFKC", letter[0]), text)
    text = _UNWRITTEN_TIMES.sub("⋅", text)
    return " ".join(text.translate(_INVISIBLE_OPERATORS).split())


def _text(element: Element | None) -> str:
    if element is None or not isinstance(element.tag, str):
        return ""
    tag = _name(element)
    if tag in _TOKENS:
        return "".join(str(piece) for piece in element.itertext())
    if tag in _NOT_SHOWN or tag.endswith("Pr"):
        return ""
    text = _mathml(element, tag) if tag.startswith("m") and tag != "m" else _omml(element, tag)
    return _in_a_row(map(_text, element)) if text is None else text


def _omml(element: Element, tag: str) -> str | None:
    """The text of one of Office's constructs, or None if the element only holds others."""

    def part(name: str) -> str:
        return _text(element.find(f"{{*}}{name}"))

    def parts(name: str) -> list[str]:
        return [_text(child) for child in element.iterfind(f"{{*}}{name}")]

    def setting(name: str, default: str) -> str:
        found = element.find(f"{{*}}{tag}Pr/{{*}}{name}")
        return default if found is None else next(iter(found.values()), "")

    match tag:
        case "f":
            return _fraction(part("num"), part("den"), has_bar=setting("type", "bar") != "noBar")
        case "rad":
            return _root(part("e"), part("deg") if setting("degHide", "0") in _OFF else "")
        case "sSub" | "sSup" | "sSubSup":
            return _with_scripts(part("e"), part("sub"), part("sup"))
        case "sPre":
            return f" {_with_scripts('', part('sub'), part('sup'))}{part('e')}"
        case "limLow":
            return _with_scripts(part("e"), part("lim"), "")
        case "limUpp":
            return _with_scripts(part("e"), "", part("lim"))
        case "nary":
            return f"{_with_scripts(setting('chr', '∫'), part('sub'), part('sup')).rstrip()} {part('e')}"
        case "func":
            name, argument = part("fName").rstrip(), part("e")
            return name + argument if argument.startswith("(") else f"{name} {argument}"
        case "d":
            return setting("begChr", "(") + setting("sepChr", "|").join(parts("e")) + setting("endChr", ")")
        case "acc":
            return _accented(part("e"), setting("chr", "^"))
        case "bar":
            return _accented(part("e"), "¯" if setting("pos", "bot") == "top" else "\u0332")
        case "m" if rows := element.findall("{*}mr"):  # PowerPoint's wrapper of an equation is named m too
            return _matrix([_text(cell) for cell in row.iterfind("{*}e")] for row in rows)
        case "eqArr":
            return "; ".join(parts("e")).replace("&", "")  # it marks where the lines align
        case "oMathPara":
            return "; ".join(parts("oMath"))
        case "phant" if setting("show", "1") in _OFF:
            return ""
        case "borderBox" if any(setting(line, "0") not in _OFF for line in ("strikeH", "strikeBLTR", "strikeTLBR")):
            return marks.struck(part("e"))
        case "del" | "moveFrom":
            return marks.struck(_in_a_row(map(_text, element)))
        case "ins":
            return marks.inserted(_in_a_row(map(_text, element)))
    return None


def _mathml(element: Element, tag: str) -> str:
    children = [child for child in element if isinstance(child.tag, str)]
    if tag == "mtable":
        return _matrix([_text(cell) for cell in row] for row in children)
    if not children:
        return " " if tag == "mspace" else element.text or ""
    parts = [_text(child) for child in children]
    first, second, third = [*parts, "", ""][:3]
    match tag:
        case "mfrac":
            return _fraction(first, second, has_bar=not _NO_WIDTH.fullmatch(element.get("linethickness", "")))
        case "msqrt":
            return _root(_in_a_row(parts), "")
        case "mroot":
            return _root(first, second)
        case "mover" if second in _ACCENTS or (len(second) == 1 and unicodedata.combining(second)):
            return _accented(first, second)
        case "msup" | "mover":
            return _with_scripts(first, "", second)
        case "msub" | "munder":
            return _with_scripts(first, second, "")
        case "msubsup" | "munderover":
            return _with_scripts(first, second, third)
        case "mmultiscripts":
            split = next((at for at, child in enumerate(children) if _name(child) == "mprescripts"), len(parts))
            before = _with_scripts("", " ".join(parts[split + 1 :: 2]), " ".join(parts[split + 2 :: 2]))
            return before + _with_scripts(first, " ".join(parts[1:split:2]), " ".join(parts[2:split:2]))
        case "mfenced":
            separator = element.get("separators", ",").strip()[:1]
            return element.get("open", "(") + separator.join(parts) + element.get("close", ")")
        case "menclose" if "strike" in element.get("notation", ""):
            return marks.struck(_in_a_row(parts))
        case "maction":
            return first
    return _in_a_row(parts)


def _in_a_row(pieces: Iterable[str]) -> str:
    """The pieces side by side. A 2 and a half make `2 1/2`, and a half and an x make `(1/2)x`."""
    shown = [piece for piece in pieces if piece]
    if len(shown) == 1:
        return shown[0]
    row = []
    for before, piece, after in zip([" ", *shown], shown, [*shown[1:], " "], strict=False):
        if not isinstance(piece, _Fraction):
            row.append(piece)
        elif before[-1].isdigit() and piece.replace("/", "").isdigit():
            row.append(f" {piece} " if after[0].isalnum() else f" {piece}")
        elif before[-1].isalnum() or before[-1] in ")]}/÷\u2062" or after[0].isalnum() or after[0] in "([√∑∏∫\u2062":
            row.append(f"({piece})")
        else:
            row.append(piece)
    return "".join(row)


def _fraction(above: str, below: str, *, has_bar: bool) -> str:
    return _Fraction(f"{_grouped(above)}/{_grouped(below)}") if has_bar else f"{above}; {below}"


def _root(radicand: str, degree: str) -> str:
    return f"root({degree}, {radicand})" if degree.strip() else f"√({radicand})"


def _with_scripts(base: str, below: str, above: str) -> str:
    below, above = " ".join(below.split()), " ".join(above.split())
    text = f"({base})" if isinstance(base, _Fraction) or base.endswith("}") else base
    text += marks.lowered(below) + (marks.raised(above) if above.strip("′″‴'") else above)
    return f"{text} " if _LARGE_OPERATOR.fullmatch(base) else text


def _accented(base: str, accent: str) -> str:
    return (base if len(base) == 1 else f"({base})") + _ACCENTS.get(accent, accent)


def _matrix(rows: Iterable[list[str]]) -> str:
    return "; ".join(", ".join(cell.strip() for cell in row) for row in rows)


def _grouped(text: str) -> str:
    """The text in brackets, unless it is one term: a number, a name or a bracket, with any scripts."""
    text = text.strip()
    outline, depth, start = "", 0, 0  # the text with each outermost bracket emptied
    for bracket in _BRACKET.finditer(text):
        if bracket[0] in "([{":
            if not depth:
                outline += text[start : bracket.start()] + "("
            depth += 1
        elif (depth := depth - 1) == 0:
            outline, start = outline + ")", bracket.end()
    plain = _ITALIC_LETTER.sub("x", outline + text[start:])
    return text if _ONE_TERM.fullmatch(plain) else f"({text})"


def _name(element: Element) -> str:
    """An HTML parser leaves a prefix such as `mml:` in the name."""
    return tag_of(element).rpartition(":")[2]
