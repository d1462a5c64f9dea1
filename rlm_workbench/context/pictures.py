"""What a document keeps of its pictures and pages, so that they can be looked at after it is loaded."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

lazy from PIL.Image import Image

type Picture = Callable[[], Image]  # opens or draws it when it is wanted
type Box = tuple[float, float, float, float]  # left, top, right and bottom, as shares of a page as it is shown


class Figure(NamedTuple):
    """A picture in a document. Its mark in the text has its place among them, from 1."""

    picture: Picture | None  # None where the file does not hold it, or holds it in a form that cannot be drawn
    is_read: bool  # it shows only text, and OCR has put that in its place


class Encoded(NamedTuple):
    """A picture for a web page."""

    address: str  # a data: address
    width: int
    height: int


class Pages(Protocol):
    """A document's pages as a person sees them."""

    def picture(self, index: int, longest_side: int) -> Image:
        """The page, so many pixels along its longer side."""

    def boxes(self, index: int, words: str, occurrence: int = 0) -> list[Box]:
        """Where some of the page's text stands: a box for each line. Empty if that cannot be told.

        `words` are a stretch of the document's text, marks and all. Where the page has them several times,
        `occurrence` counts the earlier ones.
        """
