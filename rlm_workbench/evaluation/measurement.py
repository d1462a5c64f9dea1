"""rlm.evaluate: many cases under several variants, with their spread and their tail of cost."""

from typing import Any, NamedTuple

import pandas as pd
lazy from matplotlib.figure import Figure

from rlm_workbench.evaluation.cards import card, grid, notices, text_grid
from rlm_workbench.evaluation.cases import read_cases
from rlm_workbench.evaluation.rows import Table, money, number, remarks
from rlm_workbench.evaluation.trials import AT_ONCE, run_trials
from rlm_workbench.models import redact
from rlm_workbench.printable import printable
from rlm_workbench.views import wording
from rlm_workbench.views.markup import badge, tag

_CASES_SHOWN = 30


class Check(NamedTuple):
    """One line of a blueprint's evaluation plan, and how the runs met it."""

    what: str
    passed: bool

    def __str__(self) -> str:
        return f"{'passed' if self.passed else 'FAILED'}: {self.what}"


class Evaluation(Table):
    """A row for each run. `runs` has them by row, and `checks` is filled by a blueprint's plan."""

    _internal_names_set = Table._internal_names_set | {"checks"}
    checks: tuple[Check, ...] = ()

    @property
    def passed(self) -> bool | None:
        """Whether a blueprint met its plan. None where there was no plan to meet."""
        return all(check.passed for check in self.checks) if self.checks else None

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each variant. Unscored runs are counted, and left out of every other figure but `paid`."""
        groups = self.groupby("variant", sort=False)
        return pd.DataFrame({name: _summarise(rows) for name, rows in groups}).T.infer_objects().rename_axis("variant")

    def plot_lengths(self, x: str = "length") -> Figure:
        """Score and cost against the length of the context, with a line for each variant."""
        from rlm_workbench.evaluation.plot import against_length

        return against_length(self, x)

    def _lines(self, costs: bool) -> list[list[str]]:
        summary = self.summary
        lines = {
            "": list(summary.index),
            "Runs scored": [f"{row.scored:g} of {row.runs:g}" for row in summary.itertuples()],
            "Mean score": [number(value, ".2f") for value in summary["score"]],
        }
        titles = {"score_error": "Its standard error", "score_sd": "Standard deviation", "score_min": "Lowest score"}
        titles |= {"repeat_sd": "Deviation in repeats", "evidence_recall": "Evidence recall"}
        for name, title in titles.items():
            if summary[name].notna().any():
                lines[title] = [number(value, ".2f") for value in summary[name]]
        for name, title, show in (("tokens", "Tokens", wording.compact), ("dollars", "Cost", money))[: 2 * costs]:
            for figure, words in (("median", "median"), ("p95", "95th percentile"), ("max", "highest")):
                if (values := summary[f"{name}_{figure}"]).notna().any():
                    lines[f"{title}, {words}"] = ["" if pd.isna(value) else show(value) for value in values]
        return [[title, *(text or "-" for text in texts)] for title, texts in lines.items()]

    def _remarks(self) -> list[str]:
        scored = self[self["score"].notna()].groupby("variant")["case"]
        uneven = len({frozenset(cases) for _, cases in scored}) > 1
        return remarks(self) + ["The variants' means are over different cases: compare them case by case."] * uneven

    def __repr__(self) -> str:
        if not (self._is_whole and "case" in self):
            return super().__repr__()
        lines = text_grid(self._lines(costs=not self._is_recorded)) + [f"({wording.RECORDED})"] * self._is_recorded
        return printable("\n".join([*lines, *self._remarks(), *map(str, self.checks)]))

    def _repr_html_(self) -> str | None:
        if not (self._is_whole and "case" in self):
            return super()._repr_html_()  # type: ignore[misc,no-any-return]
        headings, *rows = self._lines(costs=True)
        scores = self.groupby(["case", "variant"], sort=False)["score"].mean().unstack(sort=False)[headings[1:]]
        worst = scores.loc[scores.min(axis=1).sort_values(kind="stable").index[:_CASES_SHOWN]]
        by_case = ([str(name), *(number(score, ".2f") or "-" for score in row)] for name, row in worst.iterrows())
        size = f"{wording.count(len(scores), 'case')}, {wording.count(len(self), 'run')}"
        verdicts = (
            tag("p", badge("passed", "good") if check.passed else badge("failed", "bad"), check.what)
            for check in self.checks
        )
        return redact(
            card(
                tag("div.question", "Evaluation"),
                tag("p.facts", size, f"; {wording.RECORDED}" * self._is_recorded),
                verdicts,
                grid(headings, rows),
                notices(self._remarks()),
                tag("details", tag("summary", "Cases, lowest score first"), grid(["case", *headings[1:]], by_case)),
            )
        )


def _summarise(rows: pd.DataFrame) -> dict[str, Any]:
    scored = rows[rows["score"].notna()]
    by_case = scored.groupby("case")["score"]
    figures = {
        "runs": len(rows),
        "scored": len(scored),
        "answered": (rows["status"] == "answered").sum(),
        "score": by_case.mean().mean(),
        "score_error": by_case.mean().sem(),  # over cases: repeats of one case are not independent
        "score_sd": scored["score"].std(),
        "score_min": scored["score"].min(),
        "repeat_sd": by_case.var().mean() ** 0.5,
        "evidence_recall": scored["evidence_recall"].mean(),
    }
    tokens = (scored["input_tokens"] + scored["output_tokens"]).astype(float)
    for name, costs in (("tokens", tokens), ("dollars", scored["dollars"]), ("seconds", scored["seconds"])):
        figures |= {f"{name}_median": costs.median(), f"{name}_p95": costs.quantile(0.95), f"{name}_max": costs.max()}
    return figures | {"paid": rows.loc[rows["turns"].notna(), "paid"].sum(skipna=False)}


def evaluate(
    cases: Any,
    variants: Any = None,
    repeats: int = 1,
    *,
    context: Any = None,
    scorer: Any = None,
    at_once: int = AT_ONCE,
    progress: bool = True,
    **options: Any,
) -> Evaluation:
    """Run each case under each variant, and score the answers. Called again, it pays only for what is new.

    `cases` is a DataFrame, a JSONL file, or a list of dicts or of `rlm.Case`. `context` and `scorer` serve the cases
    that have none. `variants`, `budget` and the other options are as in `rlm.compare`.
    """
    variants = {"default": {}} if variants is None else variants
    trials, pool = run_trials(read_cases(cases, context, scorer), variants, repeats, at_once, progress, options)
    table = Evaluation.of(trials, pool, list(range(len(trials))))
    asked = [trial.case for trial in trials]
    table.insert(0, "case", [case.id for case in asked])
    table.insert(6, "expected", pd.Series([case.expected for case in asked], dtype=object))
    table["question"] = [case.question for case in asked]
    table["length"] = [case.tags.get("length", case.context.size) for case in asked]
    for name in dict.fromkeys(name for case in asked for name in case.tags if name != "length"):
        table[f"case_{name}" if name in table else name] = [case.tags.get(name) for case in asked]
    return table
