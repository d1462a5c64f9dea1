"""Text in a font that does not say which letters it draws. pdfium then gives the font's own codes as letters."""

import re

from rlm_workbench.context.files.pdf.runs import Run

NO_LETTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffd]")
# Also private codes, and the dingbats that pdfium takes TeX's numbered glyphs for.
_CODE = re.compile(f"{NO_LETTER.pattern[:-1]}\ue000-\uf8ff\u2701-\u2775]")
_WORD = re.compile(r"[^\W\d_]{3,}")
_SPELLING = re.compile(r"(?=.*[aeiouyAEIOUY])[A-Z]?[a-z]+")
_LEAST_LETTERS = 4


def garbled_runs(runs: list[Run]) -> list[Run]:
    """Returns the runs that are nonsense. The codes of many old fonts are those of ASCII, and those are kept."""
    shown = [run for run in runs if not run.is_hidden]
    whole = "".join([run.text for run in shown])
    garbled = {run for run in shown if not run.has_map}
    if garbled and _spell_words([run.text for run in garbled]):
        garbled = set()
    if sum(len(run.text) for run in garbled) < len(whole) / 2:
        garbled = {run for run in garbled if len(run.text) >= _LEAST_LETTERS}  # the rest are signs, as in a formula
    if _CODE.search(whole):
        garbled |= {run for run in shown if _is_codes(run.text)}
    return [run for run in shown if run in garbled]


def _spell_words(texts: list[str]) -> bool:
    text = " ".join(texts)
    letters = sum(map(str.isalpha, text))
    spelled = sum(len(word) for word in _WORD.findall(text) if _SPELLING.fullmatch(word))
    return len(NO_LETTER.findall(text)) < 0.1 * len(text) and spelled > 0.4 * letters


def _is_codes(text: str) -> bool:
    codes = _CODE.findall(text)
    return len(set(codes)) >= _LEAST_LETTERS and len(codes) >= 0.3 * len(text)
