"""A document's pictures: each is marked in its place, and those that show text are read."""

import contextlib
import hashlib
import io
import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

lazy from PIL import Image, ImageOps

from rlm_workbench.context.files import glance, ocr
from rlm_workbench.context.files.progress import with_progress
from rlm_workbench.context.files.stash import stash
from rlm_workbench.context.marks import Mark, marked
from rlm_workbench.context.pictures import Figure, Picture
from rlm_workbench.errors import Error

ICON_SIDE = 64  # pixels: a picture no larger is marked, and not counted as a figure
FORMATS = ("PNG", "JPEG", "TIFF", "GIF", "WEBP", "BMP")  # Pillow would hand some others to outside programs

_SPACER_SIDE = 3
_OCR_SIDE = 4_000
_PLACE = "\ufdd1"  # a noncharacter
_PLACEHOLDER = re.compile(f"{_PLACE}(\\d+){_PLACE}")
_NOTHING = ocr.Recognised("", is_whole=False)


class _Added(NamedTuple):
    picture: Picture | None
    alt: str
    may_be_text: bool
    is_page: bool = False


class Figures:
    """One for each document. A reader puts what the `add` methods return in its text, and passes that through `fill`.

    It then hands `found` to the `Document`, and `unread` too.
    """

    def __init__(self, tries_drawings: bool = False) -> None:
        """OCR is tried only on what looks like text, unless it `tries_drawings`, as a ruled form may look like one."""
        self._tries_drawings = tries_drawings
        self.found: list[Figure] = []
        self.unread = ""  # why scanned pages could not be read, if any could not
        self._added: list[_Added] = []
        self._placeholders: dict[bytes, str] = {}  # by a digest of the picture's file
        self._failure = ""

    def add_file(self, data: bytes | None, alt: str = "") -> str:
        """A picture file inside the document, or None for one that it only names. A repeat is the same figure."""
        if data is None:
            return self.add(None, alt)
        key = hashlib.sha256(data).digest()
        if key not in self._placeholders:
            size = picture_size(data)
            if size is None:  # such as a drawing in EMF or SVG
                self._placeholders[key] = self.add(None, alt)
            elif min(size) <= _SPACER_SIDE:
                return ""
            elif max(size) <= ICON_SIDE:
                return _mark(Mark.FIGURE, "", alt or "icon")
            else:
                read = stash(data)
                self._placeholders[key] = self.add(lambda: open_picture(read()), alt, may_be_text=True)
        return self._placeholders[key]

    def add(self, picture: Picture | None, alt: str = "", may_be_text: bool = False) -> str:
        """A figure. One that `may_be_text`, as a drawing of lines and shapes cannot, is tried with OCR."""
        return self._add(_Added(picture, alt, may_be_text))

    def add_page(self, picture: Picture) -> str:
        """A whole page whose text can be had only by OCR. Draw it at 300 dots an inch, 4,000 pixels at the most."""
        return self._add(_Added(picture, "", may_be_text=True, is_page=True))

    def fill(self, texts: Sequence[str]) -> list[str]:
        """The texts with a mark, and any text that was read, for each placeholder. Call it once.

        Figures are numbered in the order of the texts. A placeholder with other text on its line, as in a table's row,
        is filled on that line.
        """
        places = {int(found[1]): index for index, text in enumerate(texts) for found in _PLACEHOLDER.finditer(text)}
        added = [self._added[key] for key in places]
        recognised = dict(zip(places, self._recognise(added), strict=True))
        numbers = {key: number for number, key in enumerate(places, 1)}
        self.found = [Figure(self._added[key].picture, recognised[key].is_whole) for key in places]
        blank = [index for key, index in places.items() if self._added[key].is_page and not recognised[key].text]
        self.unread = self._why_unread(blank)
        filled: set[int] = set()

        def filling(found: re.Match[str]) -> str:
            key, line = int(found[1]), found.string
            number, alt, (text, is_whole) = numbers[key], self._added[key].alt, recognised[key]
            if key in filled:
                return _mark(Mark.SCAN if is_whole else Mark.FIGURE, f"{number} again", "")
            filled.add(key)
            if is_whole:
                mark = _mark(Mark.SCAN, f"{number}, read by OCR", alt)
            else:
                mark = _mark(
                    Mark.FIGURE, f"{number}, not read but for these words" if text else f"{number}, not read", alt
                )
            if not text:
                return mark
            if line[found.start() - 1 : found.start()] in "\n" and line[found.end() : found.end() + 1] in "\n":
                return f"{mark}\n{text}"
            return " ".join([mark, *text.replace("|", " ").split()])

        return [_PLACEHOLDER.sub(filling, text) for text in texts]

    def _add(self, added: _Added) -> str:
        self._added.append(added)
        return f"{_PLACE}{len(self._added) - 1}{_PLACE}"

    def _recognise(self, added: list[_Added]) -> Iterator[ocr.Recognised]:
        """The text of each, in order. Only as many pictures as there are workers are held at once."""
        if not any(one.may_be_text for one in added) or not ocr.can_recognise():
            yield from [_NOTHING] * len(added)
            return
        workers = os.cpu_count() or 1
        running: deque[Future[ocr.Recognised]] = deque()
        with ThreadPoolExecutor(workers) as pool:
            for one in with_progress(added, "Reading pictures", "picture"):
                running.append(pool.submit(self._read, _for_ocr(one, self._tries_drawings)))
                if len(running) > workers:
                    yield running.popleft().result()
            yield from (future.result() for future in running)

    def _read(self, grey: Image.Image | None) -> ocr.Recognised:
        try:
            return ocr.recognise(grey) if grey else _NOTHING
        except Error as error:
            self._failure = str(error)
            return _NOTHING

    def _why_unread(self, pages: list[int]) -> str:
        if not pages:
            return ""
        listed = ", ".join(f"p{index + 1}" for index in pages[:5])
        if pages[5:]:
            listed += f" and {len(pages) - 5} more pages"
        if not ocr.can_recognise():
            return f"{listed}: scanned, and OCR needs tesseract; install it and load again"
        if self._failure:
            return f"{listed}: scanned, and {self._failure}"
        return f"{listed}: OCR could make out no text; if it is in another language, install that for tesseract"


def picture_size(data: bytes) -> tuple[int, int] | None:
    """Its size in pixels, from its header. None unless it is a picture that can be opened."""
    try:
        return Image.open(io.BytesIO(data), formats=FORMATS).size
    except OSError, ValueError, Image.DecompressionBombError:
        return None


def open_picture(data: bytes, frame: int = 0) -> Image.Image:
    """The picture as it is shown: turned as its camera says, and on white where it is clear."""
    picture: Image.Image = Image.open(io.BytesIO(data), formats=FORMATS)
    picture.seek(frame)
    picture = ImageOps.exif_transpose(picture)
    if picture.mode.startswith("I;16"):
        return picture.point(lambda tone: tone / 256).convert("L")
    if picture.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA")).convert("RGB")
    return picture


def _for_ocr(added: _Added, tries_drawings: bool) -> Image.Image | None:
    """The picture in greys, unless it is not worth trying. One that is damaged stays a figure that was not read."""
    if added.picture and added.may_be_text:
        with contextlib.suppress(OSError, ValueError, SyntaxError):
            grey = added.picture().convert("L")
            grey.thumbnail((_OCR_SIDE, _OCR_SIDE))
            if added.is_page or (glance.is_on_paper(grey) and (tries_drawings or glance.looks_like_text(grey))):
                return grey
    return None


def _mark(kind: Mark, label: str, alt: str) -> str:
    return marked(kind, " ".join(alt.replace("|", " ").split()), label) or f"[{kind} {label}]"
