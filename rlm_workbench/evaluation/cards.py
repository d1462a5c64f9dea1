"""The frame and the tables that every evaluation card is made of."""

from collections.abc import Iterable

from rlm_workbench.views import assets
from rlm_workbench.views.markup import Content, Html, cells, table, tag


def card(*contents: Content) -> Html:
    body = tag("div.rlm", *contents, style="max-width:1100px")
    return tag("div.tex2jax_ignore.mathjax_ignore", tag("style", Html(assets.style())), body)


def grid(headings: Iterable[Content], rows: Iterable[Iterable[Content]]) -> Html:
    """A table that scrolls sideways where it is too wide, and sheds the stripes that Jupyter gives to tables."""
    left = (tag("div", heading, style="text-align:left") for heading in headings)
    body = (tag("tr", cells(*row), style="background:none") for row in rows)
    return tag("div", table(left, body), style="overflow-x:auto;margin:6px 0;width:fit-content;max-width:100%")


def notices(texts: Iterable[str]) -> list[Html]:
    return [tag("p.notice.warn", text) for text in texts]


def text_grid(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
