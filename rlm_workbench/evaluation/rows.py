"""Finished trials as rows: each one's outcome, score, scorecard and cost."""

import math
from collections import defaultdict
from typing import Any, Self

import pandas as pd

from rlm_workbench.api import Run
from rlm_workbench.evaluation import scorers
from rlm_workbench.evaluation.cases import Case
from rlm_workbench.evaluation.scorecard import LOG, SCORES, scorecard, usefulness
from rlm_workbench.evaluation.trials import SHARED, Trial
from rlm_workbench.jobs.budgeting import Pool
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.kinds import Rule, Strategy
from rlm_workbench.journal.state import State
from rlm_workbench.models import FailureKind
from rlm_workbench.views import wording

DOES_NOT_FIT, OUT_OF_BUDGET = "does not fit", "out of budget"
_TYPES = {
    **dict.fromkeys(["variant", "repeat", "strategy", "status", "answer"]),
    **dict.fromkeys(["score", "evidence_recall"], "float64"),
    **dict.fromkeys(SCORES, "Int64"),
    **dict.fromkeys(LOG, "boolean"),
    **dict.fromkeys(["turns", "calls", "input_tokens", "output_tokens"], "Int64"),
    **dict.fromkeys(["seen", "dollars", "paid", "seconds"], "float64"),
    **dict.fromkeys(["reason", "unscored"]),
}
COLUMNS = list(_TYPES)
_PROVIDERS_FAILURES = {FailureKind.AUTH, FailureKind.INTERNAL, FailureKind.UNAVAILABLE, FailureKind.REJECTED}


class Table(pd.DataFrame):
    """A DataFrame with a row for each run. What is selected or computed from it is an ordinary DataFrame."""

    _internal_names_set = pd.DataFrame._internal_names_set | {"runs"}  # type: ignore[attr-defined]
    runs: dict[Any, Run] = {}  # noqa: RUF012  # by row; a pickled table has none

    @classmethod
    def of(cls, trials: list[Trial], pool: Pool, index: list[Any]) -> Self:
        repeats = defaultdict(list)
        for trial in trials:
            if trial.run and not _not_its_fault(trial.run, pool)[1]:
                repeats[trial.case.id, trial.variant].append(trial.run.journal.state)
        rows = [_row(trial, pool, repeats[trial.case.id, trial.variant]) for trial in trials]
        columns = {
            name: pd.Series([row.get(name) for row in rows], index, "object" if name == "answer" else kind)
            for name, kind in _TYPES.items()
        }
        table = cls(columns)
        table.runs = {label: trial.run for label, trial in zip(index, trials, strict=True) if trial.run}
        return table

    @property
    def _is_whole(self) -> bool:
        """Whether it still has what its own display needs, after changes in place."""
        return len(self) > 0 and self.index.is_unique and {*COLUMNS} - {"evidence_recall"} <= {*self.columns}

    @property
    def _is_recorded(self) -> bool:
        return any(wording.is_recorded(run.journal.state) for run in self.runs.values())


def _row(trial: Trial, pool: Pool, repeats: list[State]) -> dict[str, Any]:
    row: dict[str, Any] = {"variant": trial.variant, "repeat": trial.repeat}
    if (run := trial.run) is None:
        why = trial.does_not_fit
        return row | {"strategy": "plain", "status": DOES_NOT_FIT, "reason": why, "unscored": why}
    state, used = run.journal.state, run.usage
    status, unscored = _not_its_fault(run, pool)
    row |= {
        "strategy": str(state.settings.strategy),
        "status": status,
        "answer": run.answer if run.status == "answered" else run.partial_answer,
        "turns": len(state.turns),
        "calls": used.calls,
        "input_tokens": used.input_tokens,
        "output_tokens": used.output_tokens,
        "seen": run.seen,
        # A stored reply counts as it first did, or whichever variant was run before would look free.
        "dollars": None if used.dollars is None or used.dollars_saved is None else used.dollars + used.dollars_saved,
        "paid": used.dollars,
        "seconds": used.seconds,
        "reason": run.reason,
        "unscored": unscored,
    }
    return row if unscored else row | scorecard(state, repeats) | _scored(trial.case, run, row["answer"])


def _scored(case: Case, run: Run, answer: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if case.evidence is not None:
        found["evidence_recall"] = scorers.evidence_recall(run, case.evidence)
    if callable(case.scorer):
        try:
            score = scorers.apply(case.scorer, answer, case.expected, run) if run.journal.state.answer else 0.0
        except Exception as error:  # a fault in the user's scorer must not lose the runs
            return found | {"unscored": f"The scorer failed with {type(error).__name__}: {error}"}
        found |= {"score": score, "usefulness": usefulness(score)}
    return found


def _not_its_fault(run: Run, pool: Pool) -> tuple[str, str]:
    """The status to show, and why the run says nothing about its variant ("" if it does)."""
    if _was_held_back(run, pool):
        shared = pool.budget
        dollars = "" if shared.dollars is None else f"${shared.dollars:g}, "
        tokens = f"{shared.tokens:,} tokens, " if shared.tokens else ""
        limits = f"{dollars}{tokens}{shared.calls:,} sub-calls"
        return OUT_OF_BUDGET, f"The shared budget ({limits}) ran out. Pass a larger budget=."
    return run.status, run.reason if run.status != "answered" and _was_let_down(run.journal.state) else ""


def _was_held_back(run: Run, pool: Pool) -> bool:
    """Whether the shared budget ended it or denied it a wave. A small shared budget is also each run's own."""
    state, shared = run.journal.state, pool.budget
    for limit in (event for event in run.journal.events if isinstance(event, ev.Limited)):
        if limit.shared:
            return True
        if limit.kind in SHARED and getattr(state.settings.budget, limit.kind) == getattr(shared, limit.kind):
            return True
    if not any(one.rule is Rule.BUDGET for turn in state.turns for one in turn.refusals):
        return False
    others = sum((journal.state.spend for journal in pool.journals), -state.spend)
    limits = {name: (getattr(shared, name), getattr(state.settings.budget, name)) for name in SHARED}
    return any(
        of_all is not None and (own is None or of_all - getattr(others, name) <= own)
        for name, (of_all, own) in limits.items()
    )


def _was_let_down(state: State) -> bool:
    """Whether a provider, a recording or the sandbox failed it. A cell that was left open means a lost worker."""
    failures = {call.ended.failure for call in state.calls.values() if call.ended}
    unbegun = state.settings.strategy is Strategy.RLM and not state.calls and not state.limit
    if unbegun or state.pending is not None or state.failure is FailureKind.UNRECORDED:
        return True
    too_long = bool(failures & {FailureKind.WINDOW, FailureKind.TRUNCATED}) and not state.turns
    return too_long or bool(failures & _PROVIDERS_FAILURES)


def remarks(table: pd.DataFrame) -> list[str]:
    """A line for each cause of unscored runs, with whom it touched."""
    lines = []
    unscored = table[table["unscored"].fillna("") != ""]
    for _, group in unscored.groupby(unscored["unscored"].str.replace(r"[\d,.]", "", regex=True), sort=False):
        who, why = ", ".join(group["variant"].unique()), group["unscored"].iloc[0]
        lines.append(f"{wording.count(len(group), 'run')} not scored ({who}): {why}")
    return lines[:5] + ["The unscored column has more."] * (len(lines) > 5)


def number(value: Any, form: str = "g") -> str:
    return "" if pd.isna(value) else format(value, form)


def money(value: Any) -> str:
    return wording.dollars(None if value is None or math.isnan(value) else value)
