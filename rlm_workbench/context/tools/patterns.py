"""A regular expression rewritten so that it matches folded text, and runs over the wrapped lines of prose."""

import re
import unicodedata

lazy import regex

from rlm_workbench.context.folding import LINE_BREAK, fold

_ATOM = re.compile(
    r"(?P<atom>\\[pPN]\{[^}]*\}|\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|.)(?P<repeat>[*+?]|\{[\d,]+\})?", re.DOTALL
)
_VERBOSE = re.compile(r"\(\?[a-zA-Z]*x")
_BOUNDED = re.compile(r"\{\d*,?\d+\}")
_SPACES = (" ", "\\ ", "\\s")
_WRAP = rf"(?<=\S){LINE_BREAK}(?=\S)"


def folded_text(needle: str) -> str:
    """Whoever looks for a curly quote or a no-break space alone means just that character."""
    return fold(needle) if re.search(r"\w", needle) else needle


def loosened(pattern: str, in_prose: bool) -> str:
    """In prose a space matches several or a wrap, and `.{0,40}` may cross one. `.*` keeps to its line, as ever."""
    if _VERBOSE.search(pattern) or (not pattern.isascii() and not re.search(r"\w", pattern)):
        return pattern
    atoms = list(_ATOM.finditer(unicodedata.normalize("NFC", pattern)))
    written = ["|", *(atom[0] for atom in atoms), "|"]
    parts = []
    for before, found, after in zip(written, atoms, written[2:], strict=False):
        atom, repeat = _folded_atom(found["atom"]), found["repeat"] or ""
        if in_prose and "|" not in (before, after):
            if atom in _SPACES and not repeat and before not in _SPACES and after not in _SPACES:
                atom = f"(?:{_WRAP}|{atom} *)"
            elif atom in ("-", "\\-") and before[-1].isalpha():
                atom = f"(?:-(?:{_WRAP})?)"
            elif atom == "." and _BOUNDED.fullmatch(repeat):
                atom = r"(?:.|\n(?<![.?!\n]\n))"
            elif atom in _SPACES[:2] or (atom.startswith("[") and " " in atom and not atom.startswith("[^")):
                atom = f"(?:{_WRAP}|{atom})"
        parts.append(atom + repeat)
    return "".join(parts)


def _folded_atom(atom: str) -> str:
    if atom.isascii():
        return atom
    if atom.startswith("["):
        # A range, or a character that folds to nothing, is left for the exact search.
        return re.sub(r"(?<!-)\\?([^\x00-\x7f])(?!-[^\]])", lambda one: regex.escape(fold(one[1]) or one[1]), atom)
    plain = fold(atom[-1])
    if plain == atom[-1]:
        return atom
    return regex.escape(plain) if len(plain) == 1 else f"(?:{regex.escape(plain)})"
