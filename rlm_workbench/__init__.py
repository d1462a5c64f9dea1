"""A Jupyter workbench for Recursive Language Models: runs that can be watched, steered and checked."""

import sys
from typing import Any

from rlm_workbench import notebook
from rlm_workbench.errors import Error
lazy from rlm_workbench.api import Run, ask, clear_cache, defaults, open_run, prepare, runs, start
lazy from rlm_workbench.context import Context, compare_chunkings, load, rank_chunks
lazy from rlm_workbench.contracts import Contract, NoteKind, PassCard
lazy from rlm_workbench.evaluation import Blueprint, Case, compare, evaluate, scorers, tasks, triage
lazy from rlm_workbench.journal.budget import Budget
lazy from rlm_workbench.models import Model

__all__ = [
    "Blueprint",
    "Budget",
    "Case",
    "Context",
    "Contract",
    "Error",
    "Model",
    "NoteKind",
    "PassCard",
    "Run",
    "ask",
    "clear_cache",
    "compare",
    "compare_chunkings",
    "defaults",
    "evaluate",
    "load",
    "open_run",
    "prepare",
    "rank_chunks",
    "runs",
    "scorers",
    "start",
    "tasks",
    "triage",
]


def load_ipython_extension(ipython: Any) -> None:
    notebook.load(ipython)


if "ipykernel" in sys.modules:
    notebook.show_waiting_runs()
