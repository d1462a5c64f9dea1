"""The magics and live panels. Loading them imports nothing heavy."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell


def load(ipython: "InteractiveShell") -> None:
    from rlm_workbench.notebook.completion import register
    from rlm_workbench.notebook.magics import RLM

    # A reload leaves the earlier magics behind, and %config would go on writing to those.
    ipython.configurables[:] = [one for one in ipython.configurables if type(one).__name__ != RLM.__name__]
    ipython.register_magics(RLM(ipython))
    register(ipython)
