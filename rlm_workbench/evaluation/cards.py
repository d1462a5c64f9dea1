"""The frame and the tables that every evaluation card is made of."""

from collections.abc import Iterable

from rlm_workbench.views import assets
from rlm_workbench.views.markup import Content, Html, tag

_CELL = "text-align:left;vertical-align:top;padding:3px 22px 3px 0"


def card(*contents: Content) -> Html:
    body = tag("div.rlm", *contents, style="max-width:1100px")
    return tag("div.tex2jax_ignore.mathjax_ignore", tag("style", Html(assets.style())), body)


def grid(headings: Iterable[Content], rows: Iterable[Iterable[Content]]) -> Html:
    """A table that scrolls sideways where it is too wide, and sheds the stripes that Jupyter gives to tables."""
    head = tag("tr", (tag("th", heading, style=_CELL) for heading in headings))
    body = (tag("tr", (tag("td", cell, style=_CELL) for cell in row), style="background:none") for row in rows)
    table = tag("table", tag("thead", head), tag("tbody", body), style="font-size:1em;table-layout:auto;margin:0")
    return tag("div", table, style="overflow-x:auto;margin:6px 0")


def notices(texts: Iterable[str]) -> list[Html]:
    return [tag("p.notice.warn", text) for text in texts]


def text_grid(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
