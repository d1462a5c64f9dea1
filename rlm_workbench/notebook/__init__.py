"""The magics and live panels. Loading them imports nothing heavy."""

import sys
from typing import Any

lazy from IPython.core.getipython import get_ipython
lazy from IPython.core.interactiveshell import InteractiveShell

lazy from rlm_workbench.api.run import live_runs
lazy from rlm_workbench.notebook.completion import register
lazy from rlm_workbench.notebook.magics import RLM
lazy from rlm_workbench.notebook.stage import stage_of


def load(ipython: InteractiveShell) -> None:
    # A reload leaves the earlier magics behind, and %config would go on writing to those.
    ipython.configurables[:] = [one for one in ipython.configurables if type(one).__name__ != RLM.__name__]
    ipython.register_magics(RLM(ipython))
    register(ipython)


def show_waiting_runs() -> None:
    """In a kernel, give each run that waits for a paste its prompt and box, also one that no magic started."""
    shell: Any = get_ipython()
    if not hasattr(shell, "kernel"):
        return

    def after_cell(_: object) -> None:
        if "rlm_workbench.api" in sys.modules:
            for run in live_runs():
                if run.prompt:
                    stage_of(shell).show_prompt(run)

    def in_place_of_the_snapshot(run: Any) -> None:
        if not run.prompt:
            raise NotImplementedError  # which has IPython display it as usual
        stage_of(shell).show(run)

    shell.events.register("post_run_cell", after_cell)
    formatter = shell.display_formatter.ipython_display_formatter
    formatter.for_type_by_name("rlm_workbench.api.run", "Run", in_place_of_the_snapshot)
