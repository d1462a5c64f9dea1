"""A Jupyter workbench for Recursive Language Models: runs that can be watched, steered and checked."""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from rlm_workbench import notebook
from rlm_workbench.errors import Error

if TYPE_CHECKING:
    from rlm_workbench.api import Run, ask, clear_cache, defaults, open_run, prepare, runs, start
    from rlm_workbench.context import Context, compare_chunkings, load, rank_chunks
    from rlm_workbench.contracts import Contract, NoteKind, PassCard
    from rlm_workbench.evaluation import Blueprint, Case, compare, evaluate, scorers, tasks, triage
    from rlm_workbench.journal.budget import Budget
    from rlm_workbench.models import Model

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

# Names are imported on first use, so that %load_ext is quick. The lighter packages are tried first.
_HOMES = ("journal.budget", "models", "context", "contracts", "api", "evaluation")


def __getattr__(name: str) -> Any:
    for home in _HOMES if name in __all__ else ():
        module = importlib.import_module(f"{__name__}.{home}")
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


def load_ipython_extension(ipython: Any) -> None:
    notebook.load(ipython)


if "ipykernel" in sys.modules:
    notebook.show_waiting_runs()
