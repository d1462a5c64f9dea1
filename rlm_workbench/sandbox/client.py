"""The host's side of every sandbox: it keeps the cell's clock, answers calls, and trusts nothing that it is sent."""

import contextlib
import io
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from rlm_workbench.errors import Error
from rlm_workbench.sandbox.codec import decode
from rlm_workbench.sandbox.interface import Call, Displayed, EndCell, Host, Outcome, Slice, ToolError
from rlm_workbench.sandbox.parcel import ParcelWriter
from rlm_workbench.sandbox.process import WorkerProcess
from rlm_workbench.sandbox.wire import KEPT_OUTPUT

_GRACE = 1.5  # seconds for a cell to stop by itself before its worker is killed
_START_SECONDS = 300
_QUERY_SECONDS = 60
_TICK_SECONDS = 0.02
_MOST_SLICES = 10_000
_LONGEST_ERROR = 10_000


class _Lost(Exception):
    """The worker has ended, or sent something that no sound worker sends."""


class _Overdue(_Lost):
    """The worker did not answer in time."""


class WorkerSandbox:
    """A sandbox whose cells run in a worker process."""

    def __init__(self, settings: dict[str, Any], variables: dict[str, Any], environment: dict[str, str]) -> None:
        self.name: str = settings["backend"]
        self._tools = set(settings["tools"])
        self._variables = set(variables)
        self._process = WorkerProcess(settings, dict(variables), environment)
        weakref.finalize(self, self._process.close)
        self._turn = threading.RLock()
        self._busy = False
        self._ready = False
        self._ticked = 0.0

    @property
    def alive(self) -> bool:
        return self._process.alive

    def close(self) -> None:
        self._process.close()

    def run(self, code: str, host: Host, *, seconds: float, tick: Callable[[], None]) -> Outcome:
        cell = _Cell(seconds)
        try:
            with self._exchange(tick):
                self._send("run", code, seconds)
                return self._follow(cell, host, tick)
        except _Overdue:
            error = f"TimeoutError: the cell ran past its limit of {seconds:g} s, and was killed."
        except _Lost:
            error = "RuntimeError: the sandbox's process ended before the cell did."
        return Outcome(cell.first_output, error, killed=True)

    def names(self) -> dict[str, str]:
        try:
            described = _field(self._query("names"), "names", dict)
        except _Lost:
            return {}
        return {name[:200]: str(text)[:200] for name, text in described.items()}

    def get(self, name: str) -> Any:
        return decode(self.export(name))

    def assign(self, name: str, value: Any) -> bool:
        """The value goes in as a tool's result does, which every back end can take."""
        if not name.isidentifier() or not self._tools:
            return False
        code = f"{name} = {min(self._tools)}()"
        return not self.run(code, lambda _: value, seconds=_QUERY_SECONDS, tick=lambda: None).error

    def export(self, name: str) -> Any:
        try:
            reply = self._query("get", name)
        except _Lost:
            raise Error(f"{name!r} cannot be read, because the sandbox's process has ended.") from None
        if "problem" in reply:
            raise Error(f"{name!r} cannot be copied out of the sandbox. {str(reply['problem'])[:_LONGEST_ERROR]}")
        match reply.get("found"):
            case [value]:
                return value
        raise KeyError(name)

    @contextlib.contextmanager
    def _exchange(self, tick: Callable[[], None]) -> Iterator[None]:
        """One request and its answer. If that is cut short the two sides are out of step, so the worker goes."""
        with self._turn:
            if self._busy:
                raise Error("The sandbox is in the middle of a cell. Ask again when the cell has ended.")
            self._busy = True
            try:
                self._await_start(tick)
                if not self.alive:
                    raise _Lost
                yield
            except BaseException:
                self.close()
                raise
            finally:
                self._busy = False

    def _await_start(self, tick: Callable[[], None]) -> None:
        if self._ready:
            return
        try:
            failure = self._receive(time.monotonic() + _START_SECONDS, tick).get("problem")
        except _Lost:
            self.close()
            if not (failure := self._process.failure):
                raise
        if failure:
            self.close()
            raise Error(f"The {self.name} sandbox could not start: {self._process.failure or failure}")
        self._ready = True

    def _query(self, *request: str) -> dict[str, Any]:
        with self._exchange(lambda: None):
            self._send(*request)
            return self._receive(time.monotonic() + _QUERY_SECONDS, lambda: None)

    def _follow(self, cell: _Cell, host: Host, tick: Callable[[], None]) -> Outcome:
        deadline = time.monotonic() + cell.seconds
        while True:
            message = self._receive(deadline + _GRACE, tick)
            kind = message.get("kind")
            if kind == "output":
                cell.first_output = (cell.first_output + _field(message, "text", str))[:KEPT_OUTPUT]
            elif kind == "done":
                return self._outcome(message, overdue=not cell.ended and time.monotonic() >= deadline)
            elif kind == "call" and not cell.ended and (left := deadline - time.monotonic()) > -_GRACE:
                self._answer(self._call(message), cell, host, left)
                deadline = time.monotonic() + (0 if cell.ended else left)
            else:
                raise _Lost
            if time.monotonic() > deadline + _GRACE:
                raise _Overdue

    def _answer(self, call: Call, cell: _Cell, host: Host, left: float) -> None:
        try:
            result = host(call)
        except ToolError as problem:
            self._send("error", None, str(problem), left)
        except EndCell:
            cell.ended = True
            self._send("end", None, None, -1.0)
        else:
            value, text = (result.value, result.text) if isinstance(result, Displayed) else (result, None)
            self._send("value", value, text, left)

    def _call(self, message: dict[str, Any]) -> Call:
        name = _field(message, "name", str)
        args, kwargs = _decoded(message, "args", list), _decoded(message, "kwargs", dict)
        if name not in self._tools or not all(isinstance(key, str) for key in kwargs):
            raise _Lost
        return Call(name, tuple(args), kwargs, _field(message, "printed", bool), self._slices(message))

    def _outcome(self, message: dict[str, Any], overdue: bool) -> Outcome:
        restored, used = _field(message, "restored", list), _field(message, "used", list)
        return Outcome(
            output=_field(message, "output", str)[: 2 * KEPT_OUTPUT],
            error=_field(message, "error", str)[-_LONGEST_ERROR:] or None,
            restored=sorted(name for name in self._variables | self._tools if name in restored),
            slices=self._slices(message),
            used={name for name in self._variables if name in used},
            timed_out=overdue and bool(message["error"]),
            omitted=max(0, _field(message, "omitted", int)),
        )

    def _slices(self, message: dict[str, Any]) -> list[Slice]:
        slices = []
        for entry in _decoded(message, "slices", list)[:_MOST_SLICES]:
            match entry:
                case [str(name), list(key), int(start), int(stop)] if name in self._variables and 0 <= start < stop:
                    if all(isinstance(part, str | int) for part in key):
                        slices.append(Slice(name, tuple(key), start, stop))
        return slices

    def _send(self, *message: Any) -> None:
        parcel = io.BytesIO()
        ParcelWriter(parcel, self.name).dump(message)
        self._process.send(parcel.getvalue())

    def _receive(self, deadline: float, tick: Callable[[], None]) -> dict[str, Any]:
        while True:
            if time.monotonic() - self._ticked >= _TICK_SECONDS:
                self._ticked = time.monotonic()
                tick()
            try:
                message = self._process.receive()
            except EOFError:
                raise _Lost from None
            if message is not None:
                return message
            if time.monotonic() > deadline:
                raise _Overdue


class _Cell:
    """What the host knows of the running cell, and still has if the worker is killed."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.first_output = ""
        self.ended = False


def _field[T](message: dict[str, Any], name: str, kind: type[T]) -> T:
    value = message.get(name)
    if not isinstance(value, kind):
        raise _Lost
    return value


def _decoded[T](message: dict[str, Any], name: str, kind: type[T]) -> T:
    try:
        return _field({name: decode(message.get(name))}, name, kind)
    except Error:
        raise _Lost from None
