"""Choosing, comparing and measuring: triage, scorecards, cases and blueprints."""

from rlm_workbench.evaluation import scorers, tasks
from rlm_workbench.evaluation.advice import Triage, triage
from rlm_workbench.evaluation.blueprint import Blueprint
from rlm_workbench.evaluation.cases import Case
from rlm_workbench.evaluation.comparison import Comparison, compare
from rlm_workbench.evaluation.measurement import Evaluation, evaluate

__all__ = [
    "Blueprint",
    "Case",
    "Comparison",
    "Evaluation",
    "Triage",
    "compare",
    "evaluate",
    "scorers",
    "tasks",
    "triage",
]
