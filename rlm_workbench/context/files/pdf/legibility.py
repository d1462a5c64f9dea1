"""Text in a font that does not say which letters it draws. pdfium then gives the font's own codes as letters."""

import re

from rlm_workbench.context.files.pdf.runs import Run

NO_LETTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffd]")
_CODE = re.compile(f"{NO_LETTER.pattern[:-1]}\ue000-\uf8ff]")  # or a character for private use
_WORD = re.compile(r"[^\W\d_]{3,}")
_SPELLING = re.compile(r"(?=.*[aeiouyAEIOUY])(?:[A-Z]?[a-z]+|[A-Z]+)")
_LEAST_LETTERS = 4


def garbled_runs(runs: list[Run]) -> list[Run]:
    """Returns the runs that are nonsense. The codes of many old fonts are those of ASCII, and those are kept."""
    unmapped = [run for run in runs if not run.has_map and not run.is_hidden]
    text = "".join("".join(run.text for run in unmapped).split())
    if len(text) >= _LEAST_LETTERS:
        spelled = [word for run in unmapped for word in _WORD.findall(run.text) if _SPELLING.fullmatch(word)]
        lower = sum(len(word) for word in spelled if not word.isupper())
        if len(NO_LETTER.findall(text)) < 0.1 * len(text) and lower > 0.4 * sum(map(str.isalpha, text)):
            unmapped = []
    garbled = {run for run in unmapped if len(run.text) >= _LEAST_LETTERS or len(text) > 20 * _LEAST_LETTERS}
    if _CODE.search("".join([run.text for run in runs])):
        garbled |= {run for run in runs if len(_CODE.findall(run.text)) >= max(_LEAST_LETTERS, 0.3 * len(run.text))}
    return [run for run in runs if run in garbled and not run.is_hidden]
