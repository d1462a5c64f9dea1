"""Building HTML in which text stays text: a str is escaped unless it is `Html`."""

import functools
import html
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
lazy from pygments import token
lazy from pygments.lexers.python import PythonLexer

from rlm_workbench.context import Span
from rlm_workbench.printable import printable

# An untrusted notebook keeps only inline styles, so these few give it its look. The greys suit any theme.
UNSHOWN = "display:none"  # until the style sheet says otherwise
FRAME = "border:1px solid rgba(128,128,128,0.35);border-radius:4px;margin:8px 0 0;padding:6px 10px"
TONES = {"good": "#1a9160", "warn": "#cf8400", "bad": "#e03e36"}
_LINK = "\ufdd0"  # a noncharacter, which Unicode keeps for such a use


class Html(str):
    """Text that is already markup."""


type Content = str | int | Iterable[Content] | None


def join(*contents: Content) -> Html:
    """Escape and concatenate. None and False add nothing, so that `condition and content` works."""
    pieces = []
    for content in contents:
        if isinstance(content, Html):
            pieces.append(str(content))
        elif content is None or content is False:
            continue
        elif isinstance(content, str | int):
            pieces.append(html.escape(printable(str(content)), quote=False))
        else:
            pieces.append(join(*content))
    return Html("".join(pieces))


def tag(selector: str, *contents: Content, **attributes: str | int | bool | None) -> Html:
    """`tag("p.small", text, data_turn=3)` is `<p class="small" data-turn="3">text</p>`."""
    name, *classes = selector.split(".")
    opening = f'{name} class="{" ".join(filter(None, classes))}"' if any(classes) else name
    for key, value in attributes.items():
        if value is True:
            opening += f" {key}"
        elif value is not None and value is not False:
            opening += f' {key.replace("_", "-")}="{html.escape(printable(str(value)))}"'
    return Html(f"<{opening}>{join(*contents)}</{name}>")


def badge(text: str, tone: str = "", title: str | None = None) -> Html:
    """A short label. Its brackets show only where the style sheet was stripped."""
    colour = TONES.get(tone.rpartition(".")[2])
    colour = colour and f"color:{colour}"
    return join(
        " ", tag(f"span.badge.{tone}", tag("samp", "["), text, tag("samp", "]"), title=title, style=colour), " "
    )


def kernel_button(label: str, ask: str, value: int) -> Html:
    """Only the live panels' style sheet shows it."""
    return tag("span.connected", tag("button", label, data_ask=ask, data_value=value), style=UNSHOWN)


def table(headings: Iterable[Content], rows: Iterable[Html]) -> Html:
    return tag(
        "table",
        tag("thead", tag("tr", (tag("th", heading, style="text-align:left") for heading in headings))),
        tag("tbody", rows),
    )


def cells(*contents: Content) -> Html:
    return join(tag("td", content, style="text-align:left") for content in contents)


def span_list(spans: Iterable[Span]) -> str | None:
    return ",".join(f"{start}-{end}" for start, end in spans) or None


def place(ref: str, spans: list[Span]) -> Html:
    """A ref. With spans, the panels make it open the source."""
    return tag("code.ref", ref, data_spans=span_list(spans))


def clip(text: str, limit: int) -> str:
    """The head and tail of a long text, and how much lies between."""
    if len(text) <= limit + 40:
        return text
    tail = limit // 4
    return f"{text[: limit - tail]} … [{len(text) - limit:,} characters left out] … {text[len(text) - tail :]}"


def one_line(text: str, limit: int) -> str:
    words = " ".join(text[: limit * 4].split())
    return words if len(words) <= limit and len(text) <= limit * 4 else words[: limit - 1] + "…"


def markdown_parser() -> MarkdownIt:
    """Markdown with nothing that runs, fetches or leads away: HTML, images and links stay as typed."""
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
    return parser.disable(["image", "link", "autolink", "reference", "entity"])


class Link(NamedTuple):
    """A stretch of a text that opens the source."""

    start: int
    end: int
    ref: str
    spans: list[Span]


def prose(text: str, links: Sequence[Link] = ()) -> Html:
    """Render a model's Markdown. The `links`, in order, are taken out meanwhile, lest a ref be read as markup."""
    pieces, reached = [], 0
    for number, link in enumerate(links):
        pieces += [text[reached : link.start].replace(_LINK, ""), f"{_LINK}{number}{_LINK}"]
        reached = link.end
    pieces.append(text[reached:].replace(_LINK, ""))
    return Html(_prose_parser().render(printable("".join(pieces)), {"links": links}))


@functools.cache
def _prose_parser() -> MarkdownIt:
    def text(_: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
        token, pieces = tokens[index], []
        for position, piece in enumerate(token.content.split(_LINK)):
            link = env["links"][int(piece)] if position % 2 else None
            pieces.append(place(link.ref, link.spans) if link else piece)
        if token.block:
            return tag("pre", tag("code", pieces))
        return tag("code", pieces) if token.type == "code_inline" else join(pieces)

    parser = markdown_parser()
    for kind in ("text", "code_inline", "code_block", "fence"):
        parser.add_render_rule(kind, text)
    return parser


@functools.lru_cache(256)
def highlight(code: str) -> Html:
    classes = {token.Keyword: "k", token.Operator.Word: "k", token.String: "s", token.Number: "n", token.Comment: "c"}
    runs: list[list[str]] = []
    for _, kind, text in PythonLexer().get_tokens_unprocessed(code):
        name = next((classes[family] for family in kind.split() if family in classes), "")
        if runs and runs[-1][0] == name:
            runs[-1][1] += text
        else:
            runs.append([name, text])
    return tag("pre.code", (tag(f"span.{name}", text) if name else text for name, text in runs), style=FRAME)
