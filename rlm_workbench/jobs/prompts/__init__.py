"""The templates of the jobs' prompts, and the means to fill any package's."""

import re
from collections.abc import Callable
from typing import Any

import jinja2


def fenced(text: str, label: str = "") -> str:
    """The text in a fence that is longer than any inside it, so that it cannot break out."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`{3,}", text))])
    return f"{fence}{label}\n{text}\n{fence}"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def renderer(package: str) -> Callable[..., str]:
    """A function that fills the templates in a package's `prompts` folder. They may include those of this one."""
    templates = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(each, "prompts") for each in (package, "rlm_workbench.jobs")]),
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        auto_reload=False,
    )
    templates.filters["fenced"] = fenced

    def render(template: str, **values: Any) -> str:
        return templates.get_template(f"{template}.md").render(values).strip()

    return render


render = renderer("rlm_workbench.jobs")
