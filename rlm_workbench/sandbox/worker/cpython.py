"""Runs cells in this process: the interpreter of the confined and trusted back ends."""

import builtins
import faulthandler
import io
import os
import random
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from types import FrameType, ModuleType
from typing import Any

from rlm_workbench.errors import Error
from rlm_workbench.sandbox.codec import encode, not_data
from rlm_workbench.sandbox.worker import rewrite, runtime
from rlm_workbench.sandbox.worker.cell import Cell
from rlm_workbench.sandbox.worker.tables import hold_tables

_HAS_TIMER = hasattr(signal, "setitimer")
_TIMER_SECONDS = 0.05
_ORPHAN_SECONDS = 5  # past a cell's limit; by then a living host would have killed this process
_LONGEST_WATCH = 86_400


class CPython:
    def __init__(self, variables: dict[str, Any], tools: list[str], *, confined: bool) -> None:
        self._cell: Cell | None = None
        self._calling = threading.RLock()  # a cell's threads share one pipe
        self._confined = confined
        # A real module, since dataclasses and pickle look for a class's module by name.
        main = sys.modules["__main__"] = ModuleType("__main__")
        self._namespace = vars(main)
        replaced = {"print": runtime.show, "input": runtime.refuse_input, "exit": runtime.leave, "quit": runtime.leave}
        self._builtins = vars(builtins) | replaced | {rewrite.RUNTIME: runtime}
        runtime.protect(hold_tables(variables, {}), {name: self._tool(name) for name in tools})
        self._namespace.update(runtime.issued)
        self._output = _Output(lambda text: self._cell.write(text) if self._cell else None)
        warnings.formatwarning = lambda message, category, *_, **__: f"{category.__name__}: {message}\n"
        warnings.simplefilter("ignore", SyntaxWarning)  # such as for "\d", which works; the portable sandbox gives none
        _fix_seeds(confined)
        if _HAS_TIMER:
            signal.signal(signal.SIGALRM, _interrupt)

    def run(self, cell: Cell) -> None:
        assert cell.tree
        self._cell = cell
        self._namespace["__builtins__"] = self._builtins
        sys.stdout = sys.stderr = self._output
        runtime.allow(cell.seconds)
        self._watch(cell.seconds)
        if _HAS_TIMER:
            signal.setitimer(signal.ITIMER_REAL, _TIMER_SECONDS, _TIMER_SECONDS)
        try:
            tree = rewrite.instrument(cell.tree, check_loops=not _HAS_TIMER)
            exec(compile(tree, cell.file, "exec", dont_inherit=True), self._namespace)
        except BaseException as problem:
            cell.fail(type(problem).__name__, self._message(problem), _frames(problem))
        with self._calling:
            self._cell = None
            runtime.allow(runtime.FOREVER)
            self._watch(None)
        if _HAS_TIMER:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def review(self, deep: bool) -> tuple[list[str], list[Any]]:
        restored = runtime.review(self._namespace, deep)
        self._namespace.update(runtime.issued)
        return restored, runtime.take_slices()

    def names(self) -> dict[str, str]:
        return runtime.describe(dict(self._namespace))

    def get(self, name: str) -> list[Any]:
        if name not in self._namespace:
            return []
        if isinstance(self._namespace[name], Iterator):  # reading it would use it up
            raise not_data(self._namespace[name])
        return [encode(self._namespace[name])]

    def _tool(self, name: str) -> Callable[..., Any]:
        def tool(*args: Any, **kwargs: Any) -> Any:
            try:
                arguments = encode(list(args)), encode(kwargs)
            except Error as problem:
                raise TypeError(str(problem)) from None
            with self._calling:
                return runtime.call(self._relay, name, *arguments)

        tool.__name__ = tool.__qualname__ = name
        return tool

    def _relay(self, *call: Any) -> tuple[str, Any, str | None, float]:
        if self._cell is None:
            return "error", None, "the cell that started this call has ended.", runtime.FOREVER
        self._watch(None)
        kind, value, text, left = self._cell.call(*call)
        self._watch(left)
        return kind, value if text is None else _with_attributes(value), text, left

    def _watch(self, seconds: float | None) -> None:
        """Outside Linux, only this can end a worker that is stuck in C code when its host dies."""
        if self._confined:
            return
        if seconds is None:
            faulthandler.cancel_dump_traceback_later()
        else:
            faulthandler.dump_traceback_later(min(seconds, _LONGEST_WATCH) + _ORPHAN_SECONDS, file=2, exit=True)

    def _message(self, problem: BaseException) -> str:
        try:
            message = str(problem)
        except BaseException:  # the cell's own class
            return ""
        if isinstance(problem, ImportError) and problem.path:
            return message.replace(f" ({problem.path})", "")
        if self._confined and isinstance(problem, ModuleNotFoundError):
            return f"{message}. Only the standard library, pandas and numpy can be imported."
        if self._confined and isinstance(problem, PermissionError | FileNotFoundError):
            return f"{message}. Cells have no files, processes or network; the data is in the variables."
        return message


def _fix_seeds(confined: bool) -> None:
    random.seed(0)
    if confined:
        # numpy and uuid draw their seeds from here. A confined cell has no secrets to make.
        os.urandom = vars(random)["_urandom"] = random.Random(0).randbytes
    if not confined or "numpy" in sys.modules:  # a table among the variables has loaded it already
        import numpy

        numpy.random.seed(0)


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Stop a cell that is out of time, but never the worker's own code around it."""
    while frame and not frame.f_code.co_filename.startswith("<cell "):
        frame = frame.f_back
    if frame:
        runtime.check()


def _frames(problem: BaseException) -> list[tuple[str, int]]:
    frames = []
    entry = problem.__traceback__
    while entry:
        frames.append((entry.tb_frame.f_code.co_filename, entry.tb_lineno))
        entry = entry.tb_next
    return frames


class _Output(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, write: Callable[[str], object]) -> None:
        self._write = write

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        self._write(text)
        return len(text)


class _Record(dict[Any, Any]):
    """A dict in a tool's result: `hit.ref` is `hit["ref"]`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"'dict' object has no attribute {name!r}")
        return self[name]


_Record.__name__ = "dict"


def _with_attributes(value: Any) -> Any:
    if type(value) is dict:
        return _Record({key: _with_attributes(item) for key, item in value.items()})
    return [_with_attributes(item) for item in value] if type(value) is list else value
