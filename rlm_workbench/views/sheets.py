"""The page or figure that a citation points to, as a picture with the quote highlighted."""

from rlm_workbench.context import Context, Encoded, Span, boxes_on_page, exhibit_at, exhibit_picture
from rlm_workbench.views.markup import Html, tag


def sheet(context: Context, span: Span) -> Html | None:
    exhibit = exhibit_at(context.corpus, span)
    picture = exhibit and exhibit_picture(context.corpus, exhibit)
    return _sheet(context, span, picture) if picture else None


class SavedSheets:
    """The pictures of a saved output: each once, however often it is cited, and no more than fit in `room` bytes."""

    def __init__(self, context: Context, room: int) -> None:
        self._context, self._room, self._is_full = context, room, room <= 0
        self.pictures: dict[str, str] = {}

    def sheet(self, span: Span) -> tuple[Html | None, str]:
        """A sheet that lacks its picture, and the key of that picture."""
        corpus = self._context.corpus
        exhibit = exhibit_at(corpus, span)
        key = "-".join(map(str, exhibit or ()))
        if not exhibit or (self._is_full and key not in self.pictures):
            return None, ""
        if not (picture := exhibit_picture(corpus, exhibit)):
            return None, ""
        html = _sheet(self._context, span, picture._replace(address=""))
        needed = 2 * len(html + key) + (0 if key in self.pictures else len(picture.address))  # JSON escapes the HTML
        if needed > self._room:
            self._is_full = True
            return None, ""
        self._room -= needed
        self.pictures[key] = picture.address
        return html, key


def _sheet(context: Context, span: Span, picture: Encoded) -> Html:
    highlights = (
        tag("mark.cited", style=f"inset:{top:.2%} {1 - right:.2%} {1 - bottom:.2%} {left:.2%}")
        for left, top, right, bottom in boxes_on_page(context.corpus, span)
    )
    address, width, height = picture
    image = tag("img", alt="The cited page or figure", src=address or None, width=width, height=height)
    return tag("div.sheet", tag("div", image, highlights))
