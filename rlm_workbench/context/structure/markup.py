"""Headings in Markdown, and the underlined ones of reStructuredText and plain text."""

import re
from collections.abc import Iterator

from rlm_workbench.context.structure.headings import Heading

_FRONT_MATTER = re.compile(r"(---|\+\+\+)\n(?=[\w\"#]).{0,5000}?\n\1\n", re.DOTALL)
_MARKDOWN = re.compile(
    r"^(?:[ \t]*+(?:[-*+] +|\d+[.)] +)?(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})(?P<info>.*)"
    r"| {0,3}(?P<hashes>#{1,6})[ \t]+(?P<title>\S.*)"
    r"|(?<![^\n]\n)(?P<underlined>[^\s>|<*-].*)\n(?P<rule>={2,}|-{2,})[ \t\r]*$)",
    re.MULTILINE,
)
_UNDERLINED = re.compile(
    r"""^(?<![^\n]\n)(?P<over>(?:[=\-~^"'`#*+]{3,}[ \r]*\n)?)(?P<title>.{1,200})\n"""
    r"""(?P<rule>(?P<mark>[=\-~^"'`#*+])(?P=mark){2,})[ \r]*$""",
    re.MULTILINE,
)


def markdown_headings(text: str) -> Iterator[Heading]:
    """The headings outside code fences and front matter."""
    front_matter = _FRONT_MATTER.match(text)
    fence = ""
    for match in _MARKDOWN.finditer(text, front_matter.end() if front_matter else 0):
        if fence:
            if (match["fence"] or "").startswith(fence) and not match["info"].strip():
                fence = ""
        elif match["fence"]:
            fence = match["fence"]
        elif match["hashes"]:
            title = match["title"].rstrip()
            bare = title.rstrip("#")
            yield Heading(match.start(), len(match["hashes"]), bare if bare.endswith(" ") else title)
        else:
            yield Heading(match.start(), 1 if match["rule"][0] == "=" else 2, match["underlined"])


def underlined_headings(text: str) -> Iterator[Heading]:
    """Each style of rule takes the next rank when it first appears, as in reStructuredText."""
    ranks: dict[tuple[str, bool], int] = {}
    for match in _UNDERLINED.finditer(text):
        title = match["title"].strip()
        if any(map(str.isalnum, title)) and len(match["rule"]) >= len(title) - 2:
            yield Heading(match.start(), ranks.setdefault((match["mark"], bool(match["over"])), len(ranks)), title)
