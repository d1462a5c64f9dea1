"""The three back ends: which one to take, what to tell the model of it, and how to start it."""

import functools
import importlib.util
import itertools
import os
import sys
import tempfile
from typing import Any

from rlm_workbench.errors import Error
from rlm_workbench.sandbox.client import WorkerSandbox
from rlm_workbench.sandbox.codec import is_instance
from rlm_workbench.sandbox.interface import Sandbox

PORTABLE_LIMIT = 200_000_000  # bytes; the interpreter takes at most 256 MiB in a message
_SAMPLE = 2_000  # values looked at to size a variable
_ITEM_BYTES = 16

_GUIDANCE = {
    "confined": "You can import the standard library, pandas and numpy. There are no files and no network.",
    "portable": (
        "Cells run in a subset of Python, with no files, network, pandas or numpy; a DataFrame arrives as a list of "
        "dicts, one for each row. You can import re, json, collections, itertools, functools, math, statistics, "
        "datetime, random, csv, textwrap, string, difflib, heapq and operator. Do not subclass built-in types."
    ),
    "trusted": "You can import the standard library, pandas, numpy and the user's installed packages.",
}

_CANARIES = """
import os, warnings, _socket
warnings.simplefilter("ignore")
def refused(act):
    try:
        act()
    except PermissionError:
        return True
for name, act in [
    ("read a file", lambda: open(canary, "rb")),
    ("write a file", lambda: open(canary, "ab")),
    ("change a file's mode", lambda: os.chmod(canary, 0o600)),
    ("open a socket", _socket.socket),
    ("start a process", lambda: os.fork() or os._exit(0)),
]:
    if not refused(act):
        print(name)
"""


def choose(name: str, variables: dict[str, Any]) -> str:
    """The back end that `name` stands for on this machine. `auto` is never `trusted`."""
    if name == "auto":
        name = "portable" if self_test() else "confined"
    if not isinstance(name, str) or name not in _GUIDANCE:
        raise Error(f'There is no sandbox {name!r}. Choose "auto", "confined", "portable" or "trusted".')
    if name == "confined" and (reason := self_test()):
        raise Error(f'The confined sandbox is not available: {reason}. Use sandbox="portable" or "auto".')
    if name == "portable":
        if importlib.util.find_spec("pydantic_monty") is None:
            raise Error("The portable sandbox is not installed. Run: pip install pydantic-monty")
        if (size := _size(variables, _SAMPLE, set())) > PORTABLE_LIMIT:
            raise Error(
                f"The context is about {size / 1e6:,.0f} MB, and the portable sandbox takes "
                f"{PORTABLE_LIMIT / 1e6:,.0f} MB. Load less of it (include=, exclude=), use "
                'sandbox="confined" on Linux or WSL, or, if you trust the text, sandbox="trusted".'
            )
    return name


@functools.cache
def self_test() -> str | None:
    """Why the confined back end cannot be used here, or None if a real worker was refused every canary."""
    if sys.platform != "linux":
        return "it needs Linux"
    try:
        with tempfile.NamedTemporaryFile(prefix="rlm-canary-") as canary:
            sandbox = open_sandbox("confined", {"canary": canary.name}, [])
            try:
                outcome = sandbox.run(_CANARIES, lambda call: None, seconds=10, tick=lambda: None)
            finally:
                sandbox.close()
    except (Error, ImportError, OSError, RuntimeError) as problem:
        return str(problem).rpartition("could not start: ")[2]
    if outcome.output:
        return f"a test cell could {' and '.join(outcome.output.splitlines())}"
    return outcome.error and f"a test cell failed ({outcome.error.splitlines()[-1]})"


def guidance(name: str) -> str:
    """What the model must know of a back end."""
    return _GUIDANCE[name]


def open_sandbox(name: str, variables: dict[str, Any], tools: list[str]) -> Sandbox:
    """Start a back end that `choose` named. This returns at once; the worker takes the variables meanwhile."""
    if name not in _GUIDANCE:  # any other name would start a worker that is not confined
        name = choose(name, variables)
    settings: dict[str, Any] = {"backend": name, "tools": list(tools), "host": os.getpid()}
    if name == "confined":
        from rlm_workbench.sandbox.policy import policy

        settings["policy"] = policy()
        # All that the interpreter needs in order to start. The worker clears it before any cell runs.
        environment = {key: os.environ[key] for key in ("LD_LIBRARY_PATH", "PYTHONHOME") if key in os.environ}
        environment |= {"MALLOC_ARENA_MAX": "1", "TZ": "UTC0"}
    else:
        settings["path"] = [str(entry) for entry in sys.path] if name == "trusted" else []
        environment = dict(os.environ)
    return WorkerSandbox(settings, variables, environment | {"PYTHONHASHSEED": "0"})


def _size(value: Any, looks: int, seen: set[int]) -> float:
    """Roughly the bytes that the value takes as a message, from a sample of about `looks` of its parts."""
    if isinstance(value, str | bytes):
        if len(value) > 1_000 and _met_before(value, seen):
            return 0
        if isinstance(value, bytes) or value.isascii():
            return len(value) + _ITEM_BYTES
        sample = value[:: len(value) // 1_000 + 1]
        return len(value) * len(sample.encode("utf-8", "replace")) / len(sample) + _ITEM_BYTES
    is_table = is_instance(value, "pandas", "DataFrame") or is_instance(value, "pandas", "Series")
    if not is_table and not isinstance(value, dict | list | tuple | set):
        return getattr(value, "nbytes", 0) + _ITEM_BYTES
    if not len(value) or looks < 1 or _met_before(value, seen):
        return _ITEM_BYTES
    step = len(value) // (looks // 10 + 20) + 1
    if is_table:
        parts = value.iloc[::step].to_numpy(dtype=object).tolist()
    elif isinstance(value, list | tuple):
        parts = value[::step]
    else:
        parts = list(itertools.islice(value.values() if isinstance(value, dict) else value, 0, None, step))
    # The rows of a table are made here and soon freed, so their ids say nothing about later values.
    met = set() if is_table else seen
    total: float = sum(_size(part, looks // len(parts), met) for part in parts)
    return total * len(value) / len(parts)


def _met_before(value: Any, seen: set[int]) -> bool:
    met = id(value) in seen
    seen.add(id(value))
    return met
