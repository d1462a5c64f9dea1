"""rlm.compare: one question under several variants, with a scorecard."""

from collections.abc import Mapping
from typing import Any, Self

import pandas as pd

from rlm_workbench.errors import Error
from rlm_workbench.evaluation.cards import card, grid, notices, text_grid
from rlm_workbench.evaluation.cases import Case, checked
from rlm_workbench.evaluation.rows import Table, money, number, remarks
from rlm_workbench.evaluation.scorecard import LOG, SCORES
from rlm_workbench.evaluation.trials import AT_ONCE, run_trials
from rlm_workbench.models import redact
from rlm_workbench.printable import printable
from rlm_workbench.views import wording
from rlm_workbench.views.answer import answer_text
from rlm_workbench.views.comparison import side_by_side
from rlm_workbench.views.markup import Content, badge, join, one_line, tag

_SIDE_BY_SIDE = 4  # runs in one table
_TONES = {"answered": "good", "partial": "warn", "failed": "bad", "yes": "good"}


class Comparison(Table):
    """A row for each run, labelled with its variant (and "#2" for a repeat). `runs` has them by the same labels."""

    def rate(self, ratings: Mapping[str, int] | None = None, /, **more: int) -> Self:
        """Set usefulness to your own rating, from 1 to 5, by a run's label or for all repeats of a variant."""
        given = {**(ratings or {}), **more}
        for name, rating in given.items():
            if name not in {*self.index, *self["variant"]}:
                raise Error(f"There is no run {name!r}. The runs are: {', '.join(self.index)}.")
            if isinstance(rating, bool) or rating not in (1, 2, 3, 4, 5):
                raise Error(f"A rating is a whole number from 1 to 5, not {rating!r}.")
        for name, rating in given.items():
            self.loc[(self.index == name) | (self["variant"] == name), "usefulness"] = rating
        return self

    def _lines(self, costs: bool) -> dict[str, list[str]]:
        lines = {"Status": list(self["status"])}
        lines |= {
            title: ["" if pd.isna(v) else "yes" if v else "no" for v in self[name]] for name, title in LOG.items()
        }
        lines |= {title: [number(value) for value in self[name]] for name, title in SCORES.items()}
        if self["score"].notna().any():
            lines["Score"] = [number(value, ".2f") for value in self["score"]]
        lines |= {"Turns": [*map(number, self["turns"])], "Sub-calls": [*map(number, self["calls"])]}
        lines["Seen"] = ["" if pd.isna(share) else wording.percent(share) for share in self["seen"]]
        if costs:
            lines["Tokens"] = [number(value, ",") for value in self["input_tokens"] + self["output_tokens"]]
            lines["Cost"] = [t and money(d) for t, d in zip(lines["Tokens"], self["dollars"], strict=True)]
        return lines

    def __repr__(self) -> str:
        """The same on every run of a notebook: no timings, and no token counts that only we estimated for a replay."""
        if not self._is_whole:
            return super().__repr__()
        lines = self._lines(costs=not self._is_recorded)
        rows = [[title, *(text or "-" for text in texts)] for title, texts in lines.items()]
        said = text_grid([["", *map(str, self.index)], *rows])
        said += [f"({wording.RECORDED})"] * self._is_recorded
        for label, state in self._states().items():
            words = [one_line(answer_text(state.answer), 300) if state.answer else "", state.reason]
            said += ["", f"{label}: {' '.join(filter(None, words))}"]
        return printable("\n".join([*said, *(f"\n{line}" for line in remarks(self))]))

    def _repr_html_(self) -> str | None:
        if not self._is_whole:
            return super()._repr_html_()  # type: ignore[misc,no-any-return]
        rows = ([title, *(_cell(title, text) for text in texts)] for title, texts in self._lines(costs=True).items())
        unrated = self.loc[self["unscored"] == "", "usefulness"].isna().any()
        hint = f"Usefulness is yours to give: .rate({{{self.index[0]!r}: 4}}), or pass expected= to compare."
        head = card(
            tag("div.question", "Scorecard"),
            grid(["", *map(str, self.index)], rows),
            tag("p.quiet", hint) if unrated else None,
            notices(remarks(self)),
        )
        states = list(self._states().items())
        width = -(-len(states) // -(-len(states) // _SIDE_BY_SIDE)) if states else 1
        return redact(
            head + "".join(side_by_side(dict(states[at : at + width])) for at in range(0, len(states), width))
        )

    def _states(self) -> dict[str, Any]:
        return {label: self.runs[label].journal.state for label in self.index if label in self.runs}


def _cell(title: str, text: str) -> Content:
    if title in SCORES.values() and text.isdigit():
        dots = join(tag("span", "●" * int(text), style="color:#2479d4"), tag("span.quiet", "○" * (5 - int(text))))
        return tag("span", dots, f" {text}", style="white-space:nowrap")
    if text and (title == "Status" or title in LOG.values()):
        return badge(text, _TONES.get(text, ""))
    return text or tag("span.quiet", "–")


def compare(
    question: str,
    context: Any,
    variants: Any = ("plain", "rag", "rlm"),
    repeats: int = 1,
    *,
    expected: Any = None,
    scorer: Any = None,
    at_once: int = AT_ONCE,
    progress: bool = True,
    **options: Any,
) -> Comparison:
    """Answer one question under each variant, and score the runs.

    `variants` is {name: options}, with the options of `rlm.ask` and also chunking and chunk_chars; or a list of
    strategies. Other options apply to all, and `budget` is shared. `expected` is a known answer, or a function that
    scores one.
    """
    case = checked(Case(question, context, expected, scorer))
    trials, pool = run_trials([case], variants, repeats, at_once, progress, options)
    order = [trial.variant for trial in trials]
    trials.sort(key=lambda trial: order.index(trial.variant))
    labels = [f"{trial.variant} #{trial.repeat}" if repeats > 1 else trial.variant for trial in trials]
    table = Comparison.of(trials, pool, labels)
    del table["evidence_recall"]
    return table
