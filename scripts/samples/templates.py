"""Renders the Jinja templates in prose/ with seeded choices."""

import random
import re
from datetime import date, timedelta
from pathlib import Path

import jinja2

ALTERNATIVES = re.compile(r"\[\[(.*?)\]\]")


def render(template: str, **values: object) -> str:
    """The template's text, the same on every run. `[[a|b]]` becomes one of its alternatives."""
    rng = random.Random(template)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("prose")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(
        pick=rng.choice,
        some=rng.sample,
        between=rng.randint,
        day=lambda start, days: date.fromisoformat(start) + timedelta(days),
    )
    environment.filters.update(
        long_date=lambda when: f"{when:%B} {when.day}, {when.year}",
        grouped=lambda number: f"{number:,}",
        dollars=lambda cents: f"${cents / 100:,.2f}",
        rows=lambda text: [line.split(" | ") for line in text.strip().splitlines()],
        lines=lambda text: text.strip().splitlines(),
    )
    text = environment.get_template(template).render(values)
    return ALTERNATIVES.sub(lambda match: rng.choice(match[1].split("|")), text)
