"""The templates of every prompt."""

import re
from typing import Any

import jinja2


def fenced(text: str, label: str = "") -> str:
    """The text in a fence that is longer than any inside it, so that it cannot break out."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", text))])
    return f"{fence}{label}\n{text}\n{fence}"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("rlm_workbench.engine", "prompts"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters["fenced"] = fenced


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.md").render(values).strip()
