"""Reading the text in a picture with tesseract: whichever way up, in any installed language, and never as nonsense."""

import functools
import io
import itertools
import os
import re
import shutil
import subprocess
from typing import NamedTuple

lazy from PIL import Image, ImageChops, ImageDraw

from rlm_workbench.errors import Error

# Tesseract's confidence, of 100. Clean print in the right language gets about 96, and in the wrong one 87 or less.
_SURE, _LEGIBLE, _NONSENSE = 91, 75, 55
_SECONDS = 120
_SAMPLE_LINES = 4
_FEW_LANGUAGES = 6
# Where many languages are installed, these are tried for the script that a picture seems to be in.
_BY_SCRIPT = {
    "Latin": "deu fra spa ita por nld pol",
    "Cyrillic": "rus ukr ell",
    "Greek": "ell",
    "Arabic": "ara fas",
    "Hebrew": "heb",
    "Han": "chi_sim chi_tra jpn",
    "Japanese": "jpn",
    "Korean": "kor",
    "Hangul": "kor",
    "Devanagari": "hin",
    "Thai": "tha",
}
_INK = 64  # of 255, away from the paper's tone
_DRAWING_SHARE = 0.012  # of a picture, in ink that belongs to no word
_UNSPACED = r"[\u0e00-\u0e7f\u3000-\u30ff\u3400-\u9fff]"  # scripts in which tesseract's words have no space between
_SPACE_IN_UNSPACED = re.compile(f"(?<={_UNSPACED}) (?={_UNSPACED})")


class Recognised(NamedTuple):
    text: str
    is_whole: bool  # the picture holds nothing else: no drawing, and no line that could not be made out


class _Word(NamedTuple):
    line: tuple[str, ...]  # the numbers of its block, paragraph and line
    box: tuple[int, int, int, int]
    confidence: float
    text: str


def can_recognise() -> bool:
    return shutil.which("tesseract") is not None


def recognise(grey: Image.Image) -> Recognised:
    """The result depends only on the picture and the installed languages, so that a file loads the same each time."""
    first, *others = _languages()
    words, script = _words(grey, first), ""
    if _confidence(words) < _LEGIBLE or (_confidence(words) < _SURE and len(others) > _FEW_LANGUAGES):
        turn, script = _orientation(grey)
        if turn:
            turned = grey.rotate(-turn, expand=True)
            turned_words = _words(turned, first)
            if _confidence(turned_words) > _confidence(words):
                grey, words = turned, turned_words
    if words and others and _confidence(words) < _SURE:
        if len(others) > _FEW_LANGUAGES:
            others = [language for language in others if language in _BY_SCRIPT.get(script or "Latin", "").split()]
        sample = _sample(grey, words)
        best = max([first, *others], key=lambda language: _confidence(_words(sample, language)))
        if best != first:
            words = max(words, _words(grey, f"{best}+{first}"), key=_confidence)
    # In a picture that is mostly nonsense, a line that looks only fair is nonsense too.
    least = _NONSENSE if _confidence(words) >= _LEGIBLE else _SURE
    kept = [word for line in _lines(words) if _confidence(line) >= least for word in line]
    is_whole = bool(kept) and _letters(kept) >= 0.98 * _letters(words) and not _has_drawing(grey, kept)
    return Recognised(_text(kept), is_whole)


def _languages() -> list[str]:
    """The one to try first, and then the others."""
    if chosen := os.environ.get("RLM_OCR_LANGUAGE"):
        return [chosen]
    return _installed(shutil.which("tesseract"), os.environ.get("TESSDATA_PREFIX"))


@functools.cache
def _installed(*_: str | None) -> list[str]:
    listed = _tesseract(["--list-langs"]).splitlines()[1:]
    languages = [name for name in listed if re.fullmatch(r"[a-z]{3}(_sim|_tra)?", name) and name not in ("osd", "equ")]
    return sorted(languages, key=lambda name: (name != "eng", name)) or ["eng"]


def _words(grey: Image.Image, language: str) -> list[_Word]:
    words = []
    for row in _tesseract(["-l", language, "-c", "tessedit_create_tsv=1"], grey).splitlines()[1:]:
        fields = row.split("\t")
        if len(fields) == 12 and fields[11].strip():
            left, top, width, height = map(int, fields[6:10])
            box = left, top, left + width, top + height
            words.append(_Word(tuple(fields[2:5]), box, float(fields[10]), fields[11].strip()))
    return words


def _orientation(grey: Image.Image) -> tuple[int, str]:
    """By how many degrees to turn it clockwise, and its script."""
    try:
        said = _tesseract(["--psm", "0", "-c", "min_characters_to_try=5"], grey)
    except Error:  # too few letters to tell
        return 0, ""
    found = re.search(r"Rotate: (\d+).*Script: (\w+)", said, re.DOTALL)
    return (int(found[1]), found[2]) if found else (0, "")


def _sample(grey: Image.Image, words: list[_Word]) -> Image.Image:
    """The strip that holds the longest line and the next few, to try languages on."""
    lines = _lines(words)
    longest = min(lines.index(max(lines, key=_letters)), max(len(lines) - _SAMPLE_LINES, 0))
    boxes = [word.box for line in lines[longest : longest + _SAMPLE_LINES] for word in line]
    top, bottom = min(box[1] for box in boxes), max(box[3] for box in boxes)
    return grey.crop((0, max(top - 12, 0), grey.width, min(bottom + 12, grey.height)))


def _lines(words: list[_Word]) -> list[list[_Word]]:
    return [list(line) for _, line in itertools.groupby(words, key=lambda word: word.line)]


def _letters(words: list[_Word]) -> int:
    return sum(len(word.text) for word in words)


def _confidence(words: list[_Word]) -> float:
    return sum(word.confidence * len(word.text) for word in words) / max(_letters(words), 1)


def _text(words: list[_Word]) -> str:
    paragraphs = itertools.groupby(_lines(words), key=lambda line: line[0].line[:2])
    text = "\n\n".join("\n".join(" ".join(word.text for word in line) for line in lines) for _, lines in paragraphs)
    return _SPACE_IN_UNSPACED.sub("", text)


def _has_drawing(grey: Image.Image, words: list[_Word]) -> bool:
    """Whether it has much ink outside the words, or more there than in them."""
    counts = grey.histogram()
    paper = counts.index(max(counts))
    ink = ImageChops.difference(grey, Image.new("L", grey.size, paper)).point(lambda tone: 255 * (tone > _INK))
    all_ink, eraser = ink.histogram()[255], ImageDraw.Draw(ink)
    for left, top, right, bottom in (word.box for word in words):
        eraser.rectangle((left - 3, top - 3, right + 3, bottom + 3), fill=0)
    return ink.histogram()[255] > min(_DRAWING_SHARE * grey.width * grey.height, all_ink / 2)


def _tesseract(options: list[str], grey: Image.Image | None = None) -> str:
    picture = io.BytesIO()
    if grey:
        grey.save(picture, "PPM")
        options = ["stdin", "stdout", "--dpi", "300", *options]
    try:
        done = subprocess.run(
            ["tesseract", *options],
            input=picture.getvalue(),
            capture_output=True,
            timeout=_SECONDS,
            env={**os.environ, "OMP_THREAD_LIMIT": "1"},  # pages run side by side, and its own threads only contend
        )
    except subprocess.TimeoutExpired:
        return ""
    if done.returncode:
        complaint = " ".join(done.stderr.decode("utf-8", "replace").split())[:200]
        raise Error(f"tesseract failed ({complaint}); check its installation")
    return done.stdout.decode("utf-8", "replace")
