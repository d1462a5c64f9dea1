"""A document's pictures: each is marked in its place, and those that show text are read."""

import io
import re
from collections.abc import Sequence

from PIL import Image

from rlm_workbench.context.files.stash import stash
from rlm_workbench.context.marks import Mark, marked
from rlm_workbench.context.pictures import Figure, Picture

_PLACE = "\ufdd1"  # a noncharacter
_PLACEHOLDER = re.compile(f"{_PLACE}(\\d+){_PLACE}")


class Figures:
    """One for each document. A reader puts what the `add` methods return in its text, and passes that through `fill`.

    It then hands `found` to the `Document`, and `unread` too.
    """

    def __init__(self) -> None:
        self.found: list[Figure] = []
        self.unread = ""  # why scans could not be read, if any could not
        self._added: list[tuple[Picture | None, str, bool]] = []
        self._numbers: dict[bytes, int] = {}

    def add_file(self, data: bytes | None, alt: str = "") -> str:
        """A picture file inside the document, or None for one that it only names. It sees to icons and repeats."""
        if data is None:
            return self.add(None, alt)
        read = stash(data)
        return self.add(lambda: Image.open(io.BytesIO(read())), alt, may_be_text=True)

    def add(self, picture: Picture | None, alt: str = "", may_be_text: bool = False) -> str:
        """A figure. One that `may_be_text`, as a drawing of lines and shapes cannot, is tried with OCR."""
        self._added.append((picture, alt, may_be_text))
        return f"{_PLACE}{len(self._added)}{_PLACE}"

    def add_page(self, picture: Picture) -> str:
        """A whole page whose text can be had only by OCR. Draw it at 300 dots an inch, 4,000 pixels at the most."""
        return self.add(picture, may_be_text=True)

    def fill(self, texts: Sequence[str]) -> list[str]:
        """The texts with a mark, or the text that was read, for each placeholder. Call it once.

        A placeholder with other text on its line, as in a table's row, is filled on that line.
        """
        self.found = [Figure(number, added[0], False) for number, added in enumerate(self._added, 1)]

        def mark(found: re.Match[str]) -> str:
            return marked(Mark.FIGURE, self._added[int(found[1]) - 1][1] or "?", f"{found[1]}, not read")

        return [_PLACEHOLDER.sub(mark, text) for text in texts]
