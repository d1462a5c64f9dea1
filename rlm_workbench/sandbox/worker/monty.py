"""Runs cells in Monty, a child of this process: the interpreter of the portable back end."""

import contextlib
import difflib
import html
import itertools
import os
import pprint
import signal
import string
import sys
import textwrap
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pydantic_monty as monty

from rlm_workbench.errors import Error
from rlm_workbench.sandbox.codec import encode
from rlm_workbench.sandbox.worker import subset
from rlm_workbench.sandbox.worker.cell import Cell
from rlm_workbench.sandbox.worker.channel import Channel

_MEMORY = 4 * 2**30
_LONGEST_LENT_TEXT = 5_000_000
_LONGEST_LENT_OPTION = 100

_SETUP = """
import _rlm, _rlm_gaps, _rlm_host
print, input, exit, quit = _rlm.show, _rlm.refuse_input, _rlm.leave, _rlm.leave
_rlm.protect(_rlm_variables, {name: _rlm_gaps.tool(name, _rlm_host.relay) for name in _rlm_tools}, _rlm_flat)
_rlm_variables = None
"""


class Monty:
    def __init__(self, channel: Channel, tools: list[str]) -> None:
        self._cell: Cell | None = None
        self._feeds = 0
        self._origins: dict[str, tuple[str, dict[int, int]]] = {}  # by Monty's file name: the cell's, and its lines
        self._paid = set(tools)
        self._modules = _sandboxed_modules()
        self._pool = monty.Monty(min_processes=0, max_processes=1).__enter__()
        self._session = self._pool.checkout(
            limits={"max_memory": _MEMORY, "max_suspensions": 2**31},
            assert_message_annotations=False,
            os_policy={"sleep": "call_host", "random_start": {"seed": 0}},
            external_modules=_lent_modules() | {"_rlm_host": monty.ExternalModule({"relay": self._relay})},
        ).__enter__()
        child = self._session.worker_pid
        channel.before_leaving = lambda: _end(child)
        inputs = {"_rlm_variables": channel.read(), "_rlm_tools": tools}
        inputs["_rlm_flat"] = [name for name, value in inputs["_rlm_variables"].items() if _is_flat(value)]
        channel.listen()
        try:
            self._feed(_unshare(inputs["_rlm_variables"]) + _SETUP, inputs)
        except (monty.MontyError, ValueError) as problem:
            raise Error(f'it cannot take this context ({problem}). Pass less, or use sandbox="trusted".') from None
        self._bind([*inputs["_rlm_variables"], *tools])

    def run(self, cell: Cell) -> None:
        assert cell.tree
        try:
            source, lines = subset.translate(cell.tree, self._paid)
        except subset.Gap as gap:
            return cell.fail("NotImplementedError", gap.remedy, [(cell.file, gap.line)])
        except (RecursionError, ValueError) as problem:
            return cell.fail("SyntaxError", f"{problem}. Write the cell in simpler statements.", [])
        self._feed("_rlm.allow(_rlm_seconds)", {"_rlm_seconds": float(cell.seconds)})
        self._origins[f"<python-input-{self._feeds}>"] = cell.file, lines
        self._cell = cell
        try:
            self._feed(source)
        except (monty.MontyRuntimeError, monty.MontySyntaxError) as problem:
            kind, _, message = problem.display("type-msg").partition(": ")
            places = [(self._origins[f.filename], f.line) for f in problem.traceback() if f.filename in self._origins]
            frames = [(file, lines.get(line, 1)) for (file, lines), line in places]
            cell.fail(kind.rpartition(".")[2], subset.with_remedy(kind, message), frames)
        self._cell = None
        return None

    def review(self, deep: bool) -> tuple[list[str], list[Any]]:
        restored, slices = self._feed(f"import _rlm, _rlm_gaps\n_rlm.review(locals(), {deep}), _rlm.take_slices()")
        if restored:
            self._bind(restored)
        return restored, slices

    def names(self) -> dict[str, str]:
        return dict(self._feed("_rlm.describe(locals())"))

    def get(self, name: str) -> list[Any]:
        try:
            return [
                encode(value) for value in self._feed("_rlm_gaps.look_up(locals(), _rlm_name)", {"_rlm_name": name})
            ]
        except monty.MontyRuntimeError as problem:
            raise Error(problem.display("msg")) from None

    def _bind(self, names: list[str]) -> None:
        self._feed("\n".join(f"{name} = _rlm.issued[{name!r}]" for name in names if subset.is_name(name)))

    def _feed(self, source: str, inputs: dict[str, Any] | None = None) -> Any:
        self._feeds += 1
        return self._session.feed_run(source, inputs=inputs, print_callback=self._print, os=self._system)

    def _print(self, stream: str, text: str) -> None:
        if self._cell:
            self._cell.write(text)

    def _relay(self, name: str, args: Any, kwargs: Any, slices: list[Any]) -> tuple[str, Any, str | None, float]:
        if self._cell is None:
            raise RuntimeError("no cell is running")
        return self._cell.call(name, encode(args), encode(kwargs), slices)

    def _system(self, *, name: str, args: tuple[Any, ...], **_: Any) -> Any:
        """All of the operating system that a cell gets: sleep, an empty environment, and our own modules."""
        if name == "Path.read_text" and str(args[0]) in self._modules:
            return self._modules[str(args[0])]
        if name in ("time.sleep", "asyncio.sleep") and self._cell:
            left = self._cell.deadline - time.monotonic()
            time.sleep(max(0, min(args[0], left + 0.02)))
            if args[0] > left:
                raise KeyboardInterrupt
            return None
        if name == "os.environ":
            return {}
        return args[1] if name == "os.getenv" else monty.NOT_HANDLED


def _unshare(variables: dict[str, Any]) -> str:
    """Monty copies a str for each name that it has. Take out the repeats, and give the code that puts them back."""
    places: list[tuple[dict[str, Any], str, str]] = [(variables, name, "_rlm_variables") for name in variables]
    for name, value in variables.items():
        if isinstance(value, dict):
            places += [(value, key, f"_rlm_variables[{name!r}]") for key in value if key in variables]
    first: dict[int, str] = {}
    lines = []
    for holder, key, path in places:
        if isinstance(holder[key], str):
            here = f"{path}[{key!r}]"
            if (source := first.setdefault(id(holder[key]), here)) != here:
                holder[key] = None
                lines.append(f"{here} = {source}")
    return "\n".join(lines)


def _is_flat(value: Any) -> bool:
    """Whether this is a table of plain cells. CPython finds that out many times faster than Monty."""
    if type(value) is not list or set(map(type, value)) != {dict}:
        return False
    return not set(map(type, itertools.chain.from_iterable(map(dict.values, value)))) & {list, dict, set, tuple}


def _end(child: int | None) -> None:
    if child is None:
        return
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            os.kill(child, signal.SIGTERM)
        else:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _sandboxed_modules() -> dict[str, str]:
    """Source that Monty imports and runs as it does a cell, by the path at which it looks."""
    here = Path(__file__).parent
    gaps = (here / "gaps.py").read_text(encoding="utf-8")
    return {
        "/_rlm.py": (here / "runtime.py").read_text(encoding="utf-8"),
        "/_rlm_gaps.py": gaps.replace("from rlm_workbench.sandbox.worker import runtime", "import _rlm as runtime"),
        "/heapq.py": "from _rlm_gaps import heapify, heappop, heappush, nlargest, nsmallest",
        "/operator.py": "from _rlm_gaps import add, attrgetter, itemgetter, mul",
        "/io.py": "from _rlm_gaps import StringIO",
        "/pprint.py": "from _rlm_gaps import pformat, pprint",
        "/difflib.py": "from _rlm_gaps import SequenceMatcher\nfrom _rlm_text import get_close_matches, unified_diff",
    }


def _lent_modules() -> dict[str, Any]:
    """Functions from text to text that Monty lacks, which this process works out for it."""

    def lend(*functions: Callable[..., Any]) -> dict[str, Any]:
        return {function.__name__: _bounded(function) for function in functions}

    def unified_diff(*args: Any, **options: Any) -> list[str]:
        return list(difflib.unified_diff(*args, **options))

    def ratio(junk: Any, first: Any, second: Any, autojunk: bool) -> float:
        return difflib.SequenceMatcher(junk, first, second, autojunk).ratio()

    constants = {name: value for name, value in vars(string).items() if isinstance(value, str)}
    modules = {
        "textwrap": lend(textwrap.wrap, textwrap.fill, textwrap.shorten, textwrap.dedent, textwrap.indent),
        "html": lend(html.escape, html.unescape),
        "string": constants | lend(string.capwords),
        "_rlm_text": {"ratio": ratio, "unified_diff": unified_diff, "get_close_matches": difflib.get_close_matches}
        | lend(pprint.pformat),
    }
    return {name: monty.ExternalModule(attributes) for name, attributes in modules.items()}


def _bounded(function: Callable[..., Any]) -> Callable[..., Any]:
    """This process has no memory cap, and an indent or a separator is repeated for every line."""

    def call(text: Any, *args: Any, **options: Any) -> Any:
        indent = options.get("indent", 0), options.get("tabsize", 0)
        sizes = [len(option) for option in (*args, *options.values()) if isinstance(option, str)]
        if len(str(text)) > _LONGEST_LENT_TEXT or max(*indent, *sizes) > _LONGEST_LENT_OPTION:
            raise ValueError(f"too much text for {function.__name__} in this sandbox. Pass a slice.")
        return function(text, *args, **options)

    return call
