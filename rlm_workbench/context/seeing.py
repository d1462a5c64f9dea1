"""The pictures at a place in a context: for a model to look at, and for a person to check a citation against."""

import base64
import io
from typing import NamedTuple

lazy from PIL.Image import Image

from rlm_workbench.context.corpus import Corpus, Place
from rlm_workbench.context.document import Document
from rlm_workbench.context.pictures import Box, Encoded
from rlm_workbench.context.spans import Span
from rlm_workbench.errors import Error

MOST_PICTURES = 4  # in one look
_MODEL_SIDE = 1_568  # pixels; providers scale a larger picture down
_SCREEN_SIDE = 1_200
_LARGEST_PNG = 1 << 20


class Sight(NamedTuple):
    """What a model is shown of a place."""

    span: Span
    pictures: list[str]  # as data: addresses
    figures: list[Span]  # the marks of the figures that they show


class Exhibit(NamedTuple):
    """A page or a figure, by the places of its document in the corpus and of itself in that document."""

    document: int
    is_page: bool
    position: int


def sight_of(corpus: Corpus, ref: str) -> Sight:
    """The whole pages at a ref, where its document has pages and the ref is not a figure's own. Else its figures."""
    place = corpus.resolve(ref)
    document, name = corpus.documents[place.number], corpus.names.short(place.number)
    marks = document.figure_marks
    within = {number: span for number, span in marks.items() if span[0] < place.end and span[1] > place.start}
    figures = [number for number in within if document.figures[number - 1].picture]
    is_one_figure = [(place.start, place.end)] == [marks[number] for number in figures]
    if document.pages and document.units and not is_one_figure:
        pages = range(document.units.at(place.start), document.units.at(max(place.start, place.end - 1)) + 1)
        _check_few(len(pages), ref, "pages", f"{name}:p{pages[0] + 1}")
        start, end = _page_span(document, pages[0])[0], _page_span(document, pages[-1])[1]
        pictures = [_drawn(document, True, page, _MODEL_SIDE) for page in pages]
        place, shown = Place(place.number, start, end), [span for span in marks.values() if start <= span[0] < end]
    elif within:
        _check_few(len(figures), ref, "figures", f"{name}:figure{next(iter(within))}")
        pictures = [_drawn(document, False, number - 1, _MODEL_SIDE) for number in figures]
        shown = [marks[number] for number in figures]
    else:
        raise Error(f"There is no picture at {ref}. look takes a page of a PDF, or a place with a [figure] mark.")
    if not pictures or None in pictures:
        raise Error(f"The file does not hold the picture at {ref} in a form that can be shown. It stays unread.")
    addresses = [_for_a_model(picture) for picture in pictures if picture]
    return Sight(corpus.span(place), addresses, [corpus.span(Place(place.number, *span)) for span in shown])


def exhibit_at(corpus: Corpus, span: Span) -> Exhibit | None:
    """The page on which a span begins, or else the figure that it belongs to."""
    number, start, end = corpus.place(span)
    document = corpus.documents[number]
    if document.units and (document.pages or document.kind == "image"):
        return Exhibit(number, bool(document.pages), document.units.at(start))
    within = (figure for figure, (low, high) in document.figure_marks.items() if low < end and high > start)
    return next((Exhibit(number, False, figure - 1) for figure in within), None)


def exhibit_picture(corpus: Corpus, exhibit: Exhibit) -> Encoded | None:
    """None if it cannot be drawn. The latest few are kept."""
    if exhibit not in corpus.exhibits:
        if len(corpus.exhibits) >= 64:
            corpus.exhibits.clear()
        picture = _drawn(corpus.documents[exhibit.document], exhibit.is_page, exhibit.position, _SCREEN_SIDE)
        encoded = Encoded(_address(picture, "AVIF", quality=45, speed=9), *picture.size) if picture else None
        corpus.exhibits[exhibit] = encoded
    return corpus.exhibits[exhibit]


def boxes_on_page(corpus: Corpus, span: Span) -> list[Box]:
    """Where a span's words stand on the page on which it begins. A whole page has no boxes."""
    number, start, end = corpus.place(span)
    document = corpus.documents[number]
    if not (document.pages and document.units):
        return []
    page = document.units.at(start)
    first, last = _page_span(document, page)
    if start == first and end >= last:
        return []
    words = document.text[start : min(end, last)]
    return document.pages.boxes(page, words, document.text.count(words, first, start))


def _drawn(document: Document, is_page: bool, position: int, side: int) -> Image | None:
    try:
        if is_page and document.pages:
            picture = document.pages.picture(position, side)
        elif opened := document.figures[position].picture:
            picture = opened().convert("RGB")
        else:
            return None
    except OSError, ValueError, SyntaxError, Error:  # Pillow raises the first three for a damaged picture
        return None
    picture.thumbnail((side, side))
    return picture


def _page_span(document: Document, page: int) -> Span:
    assert document.units
    return document.units.starts[page], document.unit_end(document.units, page)


def _check_few(count: int, ref: str, what: str, example: str) -> None:
    if count > MOST_PICTURES:
        raise Error(f"{ref} has {count:,} {what}, and one look takes {MOST_PICTURES}. Name fewer, as in {example}.")


def _for_a_model(picture: Image) -> str:
    address = _address(picture, "PNG")
    return address if len(address) <= _LARGEST_PNG else _address(picture, "JPEG", quality=85)


def _address(picture: Image, form: str, **options: int) -> str:
    file = io.BytesIO()
    picture.save(file, form, **options)
    return f"data:image/{form.lower()};base64,{base64.b64encode(file.getvalue()).decode()}"
