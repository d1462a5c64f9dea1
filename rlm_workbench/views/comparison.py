"""Runs side by side: their answers, heatmaps, notes and costs."""

from collections.abc import Callable, Mapping

from rlm_workbench.journal.state import State
from rlm_workbench.views import assets, summary, wording
from rlm_workbench.views.heatmap import Heatmap
from rlm_workbench.views.markup import Html, join, tag
from rlm_workbench.views.notes import notes_html


def side_by_side(states: Mapping[str, State]) -> str:
    """A table with a column for each run. It uses no script, and reads well without its style sheet."""
    rows: dict[str, Callable[[State], Html]] = {
        "Run": summary.head,
        "Cost": lambda state: join(wording.work_done(state), "; ", wording.cost(state)),
        "Answer": lambda state: summary.outcome(state, 20, 6_000) or tag("p.empty", "No answer."),
        "Heatmap": _heatmap,
        "Notes": lambda state: tag("div", notes_html(state, 30), style="max-height:320px;overflow:auto"),
    }
    cell = f"text-align:left;vertical-align:top;width:{92 // max(len(states), 1)}%"
    body = (
        tag("tr", tag("th", name), (tag("td", render(state), style=cell) for state in states.values()))
        for name, render in rows.items()
    )
    labels = tag("tr", tag("th"), (tag("th", label, style=cell) for label in states))
    grid = tag("table.compared", tag("thead", labels), tag("tbody", body), style="width:100%")
    return tag("div.rlm-output.tex2jax_ignore.mathjax_ignore", tag("style", Html(assets.style())), tag("div.rlm", grid))


def _heatmap(state: State) -> Html:
    if not (state.layout and state.layout.chunk_ends):
        return join(wording.coverage(state))
    heatmap = Heatmap(state.layout)
    heatmap.absorb(state)
    return join(heatmap.plain(), tag("p", wording.coverage(state)))
