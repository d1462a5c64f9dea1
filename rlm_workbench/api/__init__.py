"""ask, start and Run: what users hold."""

from rlm_workbench.api.home import clear_cache, runs
from rlm_workbench.api.options import defaults
from rlm_workbench.api.run import Run
from rlm_workbench.api.starting import ask, open_run, prepare, start

__all__ = ["Run", "ask", "clear_cache", "defaults", "open_run", "prepare", "runs", "start"]
