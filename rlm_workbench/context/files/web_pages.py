"""Web pages: what a reader sees of one."""

import re
from collections.abc import Callable

lazy import turbohtml

from rlm_workbench.context.document import Document
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.plain import text_of
from rlm_workbench.context.files.sections import cited_by_section

type Resource = Callable[[str], bytes | None]  # the bytes of what a page names, such as "cid:logo"

_TEMPLATE = re.compile(r"\A\s*(?:\{[%#{]|<%|<\?php)|\{%-? *(?:end(?:block|for|if)) *-?%\}(?!</)|<template[ >]")


def read_html(name: str, data: bytes | str, resource: Resource | None = None) -> Document:
    """What a reader sees of a page. A template, or a page that is all script, is source code and stays as it is."""
    source, figures = text_of(data) if isinstance(data, bytes) else data, Figures()
    text = "" if _TEMPLATE.search(source) else html_text(data, figures, resource)
    return cited_by_section(name, text + "\n", "html", figures) if text.strip() else Document(name, source, "code")


def html_text(data: bytes | str, figures: Figures, resource: Resource | None = None) -> str:
    """The page's marked text, with a placeholder for each of its figures and no last line end."""
    markdown = turbohtml.Markdown
    plain = markdown(
        inline=markdown.Inline(ignore_emphasis=True, sup="^"),
        links=markdown.Links(ignore=True),
        images=markdown.Images(mode="alt"),
        tables=markdown.Tables(cell_blocks="text"),
        escaping=markdown.Escaping(mode="none", asterisks=False, underscores=False),
    )
    return turbohtml.parse(data).to_markdown(plain)
