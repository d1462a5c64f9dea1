"""The workshop's notebooks, and the runs that they make.

A cell tagged `run:NAME` makes or steers the run in the variable NAME. Cells tagged `setup` define what it needs.
"""

import json
from pathlib import Path
from typing import Any

from rlm_workbench.api import Run, defaults
from rlm_workbench.errors import Error

_INSTALLED, _CHECKOUT = Path(__file__).parent / "notebooks", Path(__file__).parents[2] / "notebooks"
NOTEBOOKS = _INSTALLED if _INSTALLED.is_dir() else _CHECKOUT
QUICKSTART = "0-quickstart.ipynb"


def notebooks() -> list[Path]:
    """The lessons and then their solutions, relative to NOTEBOOKS."""
    found = [*sorted(NOTEBOOKS.glob("*.ipynb")), *sorted(NOTEBOOKS.glob("solutions/*.ipynb"))]
    return [path.relative_to(NOTEBOOKS) for path in found]


def recorded_runs() -> dict[str, Path]:
    """The name of each run that has a recording of its own, with its notebook."""
    tags = ((tag, notebook) for notebook in notebooks() for _, each in _cells(notebook) for tag in each)
    return {tag.removeprefix("run:"): notebook for tag, notebook in tags if tag.startswith("run:")}


def make_run(name: str, **options: Any) -> Run:
    """Make one run by executing its notebook's own cells in this process, with `options` as the defaults."""
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.utils.capture import capture_output
    from traitlets.config import Config

    runs = recorded_runs()
    if name not in runs:
        raise Error(f"No lesson makes a run named {name!r}. The runs are: {', '.join(runs)}.")
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    for source, tags in _cells(runs[name]):
        if "setup" in tags or f"run:{name}" in tags:
            defaults.update(options)  # again each time, because the lesson's labs.setup() sets its own
            with capture_output():
                result = shell.run_cell(source)
            if error := result.error_before_exec or result.error_in_exec:
                raise error if isinstance(error, KeyboardInterrupt) else Error(f"{runs[name]}: {error}")
    run: Run = shell.user_ns[name]
    return run


def _cells(notebook: Path) -> list[tuple[str, list[str]]]:
    cells = json.loads((NOTEBOOKS / notebook).read_bytes())["cells"]
    return [("".join(cell["source"]), cell["metadata"].get("tags", [])) for cell in cells]
