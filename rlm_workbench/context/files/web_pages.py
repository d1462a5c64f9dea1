"""Web pages: what a reader sees of one."""

import re

from rlm_workbench.context.document import Document
from rlm_workbench.context.files.figures import Figures
from rlm_workbench.context.files.sections import cited_by_section

_TEMPLATE = re.compile(r"\A\s*(?:\{[%#{]|<%|<\?php)|\{%-? *(?:end(?:block|for|if)) *-?%\}(?!</)|<template[ >]")


def read_html(name: str, source: str) -> Document:
    """What a reader sees of a page. A template, or a page that is all script, is source code and stays as it is."""
    from turbohtml import Markdown, parse

    plain = Markdown(
        inline=Markdown.Inline(ignore_emphasis=True, sup="^"),
        links=Markdown.Links(ignore=True),
        images=Markdown.Images(mode="alt"),
        tables=Markdown.Tables(cell_blocks="text"),
        escaping=Markdown.Escaping(mode="none", asterisks=False, underscores=False),
    )
    text = "" if _TEMPLATE.search(source) else parse(source).to_markdown(plain)
    return cited_by_section(name, text + "\n", "html", Figures()) if text.strip() else Document(name, source, "code")
