"""What this machine can do, found out with no request to any model."""

import importlib.metadata
import platform
import sys
from collections.abc import Callable
from pathlib import Path

from rlm_workbench.api.home import home
from rlm_workbench.context.files.ocr import can_recognise
from rlm_workbench.errors import Error
from rlm_workbench.jobs.budgeting import assumed_price
from rlm_workbench.labs.model_choice import chosen
from rlm_workbench.models import Cache, Model, connect, found_keys, redact, resolve
from rlm_workbench.sandbox import choose, open_sandbox, self_test

_EXTENSIONS = ("@jupyter-widgets/jupyterlab-manager", "anywidget")


def doctor() -> bool:
    """Print a line for each check. False if one found a fault that would stop a lesson."""
    checks: dict[str, Callable[[], str]] = {
        "Package": _package,
        "Sandbox": _sandbox,
        "Keys": lambda: ", ".join(found_keys()) or "none found",
        "Model": _model,
        "Lessons": lambda: chosen().description,
        "Widgets": _widgets,
        "OCR": lambda: (
            "tesseract" if can_recognise() else "none. To read scans and pictures of text, put tesseract on PATH."
        ),
        "Cache": lambda: f"{Cache(home()).size / 1e6:.1f} MB in {home()}",
    }
    healthy = True
    for name, check in checks.items():
        try:
            found = check()
        except Error as error:
            found, healthy = f"FAULT: {error}", False
        print(redact(f"{name:<9}{found}"))
    return healthy


def _package() -> str:
    version = importlib.metadata.version("rlm-workbench")
    return f"rlm-workbench {version}, on Python {platform.python_version()} ({sys.executable})"


def _sandbox() -> str:
    name = choose("auto", {})
    sandbox = open_sandbox(name, {"context": "four"}, [])
    try:
        outcome = sandbox.run("print(len(context))", lambda call: None, seconds=10, tick=lambda: None)
    finally:
        sandbox.close()
    if outcome.output.strip() != "4":
        raise Error(f"The {name} sandbox could not run a cell ({outcome.error}). Install rlm-workbench again.")
    if reason := self_test():
        return f"{name}, which ran a test cell. The confined one is not available: {reason}."
    return f"{name}. Its self-test passed: a cell was refused files, sockets and new processes."


def _model() -> str:
    try:
        root, sub = resolve()
    except Error as error:  # no fault, since the lessons need none
        return str(error)
    return _reached(root) if sub == root else f"{_reached(root)}\n{'':<9}For sub-calls: {_reached(sub)}"


def _reached(model: Model) -> str:
    if model.is_offline:
        return model.name
    try:
        client = connect(model)
    except Error as error:
        return f"{model.name}, which cannot be used yet. {error}"
    line = f"{model.name} at {client.endpoint}, with {client.access.key or 'no key'}"
    if client.limits.is_price_assumed:
        line += f"; {assumed_price([model.name])}"
    return f"{line}. {client.access.how_to_give_a_key}" if client.access.withheld and not client.access.key else line


def _widgets() -> str:
    from jupyter_core.paths import jupyter_path

    for name in _EXTENSIONS:
        if not any((Path(folder) / name).is_dir() for folder in jupyter_path("labextensions")):
            raise Error(
                f"JupyterLab lacks the extension {name}, so there are no live panels. "
                "Run: pip install --force-reinstall anywidget jupyterlab-widgets"
            )
    packages = ("jupyterlab", "ipykernel", "ipywidgets", "anywidget")
    return "ready: " + ", ".join(f"{name} {importlib.metadata.version(name)}" for name in packages)
