"""Score and cost against the length of the context."""

import io

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator

from rlm_workbench.errors import Error
from rlm_workbench.evaluation.rows import DOES_NOT_FIT
from rlm_workbench.views import wording

_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")  # Okabe and Ito's, for colour-blind eyes
_MARKERS = "osD^v<>"
_MOST_LENGTHS = 10


class _Shown(Figure):
    """Shows itself in a notebook in which pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def against_length(table: pd.DataFrame, x: str) -> Figure:
    """A column for each task: the mean score with its standard error, and the median cost with its 95th percentile."""
    if x not in table or not pd.api.types.is_numeric_dtype(table[x]) or not (table[x] > 0).all():
        raise Error(f"{x!r} is not a column of numbers above 0. Plot against length, or a tag of the cases.")
    scored = table["score"].notna()
    priced = table.loc[scored, "dollars"].gt(0).all()
    cost = table["dollars"] if priced else (table["input_tokens"] + table["output_tokens"]).astype(float)
    tasks = table["task"].fillna("other") if "task" in table else ""
    rows = table.assign(at=_binned(table[x]), cost=cost.where(scored), task=tasks)
    columns = rows["task"].nunique()
    figure = _Shown(figsize=(max(6.4, 3.6 * columns), 5.6), layout="constrained")
    axes = figure.subplots(2, columns, sharex=True, sharey="row", squeeze=False)
    variants = list(dict.fromkeys(rows["variant"]))
    for (task, of_task), top, bottom in zip(rows.groupby("task", sort=False), axes[0], axes[1], strict=True):
        for number, name in enumerate(variants):
            _draw(top, bottom, of_task[of_task["variant"] == name], number, len(variants))
        top.set_title(str(task), parse_math=False)
        bottom.set_xscale("log")
        lengths = sorted(set(rows["at"]))
        bottom.set_xticks(lengths, [wording.compact(length) for length in lengths])
        bottom.xaxis.set_minor_locator(NullLocator())
        bottom.set_xlabel("context, in characters" if x == "length" else x)
    for each in axes.flat:
        each.spines[["top", "right"]].set_visible(False)
        each.grid(axis="y", alpha=0.25)
    axes[0, 0].set(ylim=(-0.12, 1.08), ylabel="score\n(mean and standard error)")
    axes[1, 0].set_ylabel(f"{'dollars' if priced else 'tokens'}\n(median to 95th percentile)")
    if (rows["cost"] > 0).any():
        axes[1, 0].set_yscale("log")
        axes[1, 0].yaxis.set_major_formatter(FuncFormatter(lambda v, _: f"{v:g}" if priced else wording.compact(v)))
    handles, labels = list(axes[0, 0].containers), [name.replace("$", r"\$") for name in variants]
    if (rows["status"] == DOES_NOT_FIT).any():
        handles += axes[0, 0].plot([], [], "x", color="grey")
        labels.append(DOES_NOT_FIT)
    figure.legend(handles, labels, loc="outside upper center", ncols=min(len(labels), 5), frameon=False)
    return figure


def _draw(top: Axes, bottom: Axes, rows: pd.DataFrame, number: int, count: int) -> None:
    colour, marker = _COLOURS[number % len(_COLOURS)], _MARKERS[number % len(_MARKERS)]
    by_case = rows.groupby(["at", "case"])["score"].mean().groupby("at")
    score, cost = by_case.mean(), rows.groupby("at")["cost"]
    shift = 1.04 ** (number - (count - 1) / 2)  # so that equal scores do not hide each other
    at = score.index.to_numpy(float) * shift
    top.errorbar(at, score, by_case.sem().fillna(0), color=colour, marker=marker, markersize=5, capsize=2)
    unfit = rows.loc[rows["status"] == DOES_NOT_FIT, "at"].unique() * shift
    top.plot(unfit, [-0.07] * len(unfit), "x", color=colour)
    bottom.plot(at, cost.median(), color=colour, marker=marker, markersize=5)
    bottom.fill_between(at, cost.median(), cost.quantile(0.95), color=colour, alpha=0.18, linewidth=0)


def _binned(lengths: pd.Series[float]) -> pd.Series[float]:
    """Real cases have a length each, so those are grouped, and stand at their group's median."""
    if lengths.nunique() <= _MOST_LENGTHS:
        return lengths
    return lengths.groupby(pd.qcut(lengths, 5, labels=False, duplicates="drop")).transform("median")
