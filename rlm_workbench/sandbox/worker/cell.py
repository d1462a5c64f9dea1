"""One cell as its worker sees it: its code, output, calls and error, in the same form on every back end."""

import ast
import time
from typing import Any

from rlm_workbench.errors import Error
from rlm_workbench.sandbox.codec import encode
from rlm_workbench.sandbox.wire import KEPT_OUTPUT
from rlm_workbench.sandbox.worker import rewrite
from rlm_workbench.sandbox.worker.channel import Channel

_SENT_AT_ONCE = 4_000  # characters of output that the host still has if the worker must be killed
_FRAMES_SHOWN = 5
_LONGEST_MESSAGE = 4_000
_LONGEST_LINE = 200


class Cell:
    def __init__(self, code: str, seconds: float, channel: Channel, sources: dict[str, list[str]]) -> None:
        self.seconds = seconds
        self.deadline = time.monotonic() + seconds
        self.file = f"<cell {len(sources)}>"
        self._channel = channel
        self._sources = sources
        sources[self.file] = code.replace("\r\n", "\n").split("\n")
        self._head: list[str] = []
        self._tail: list[str] = []
        self._written = self._tail_size = 0
        self._error = ""
        self._ended = False
        self.tree: ast.Module | None = None
        try:
            self.tree = ast.parse(code, self.file)
            compile(self.tree, self.file, "exec", dont_inherit=True)  # finds what parsing lets by, such as `return`
        except SyntaxError as problem:
            self.tree = None
            self.fail(type(problem).__name__, problem.msg, [(self.file, problem.lineno or 1)])
        except (ValueError, RecursionError, MemoryError) as problem:
            self.tree = None
            self.fail("SyntaxError", str(problem) or "the cell is nested too deeply", [])
        nodes = list(ast.walk(self.tree)) if self.tree else []
        self._used = sorted({node.id for node in nodes if isinstance(node, ast.Name)})
        self.may_mutate = any(map(rewrite.may_mutate, nodes))
        self.leaves_mutators = self.may_mutate and rewrite.leaves_mutators(nodes)

    def write(self, text: str) -> None:
        """Add to the output, of which only a head and a tail are kept."""
        if self._ended or not text:
            return
        before, self._written = self._written, self._written + len(text)
        room = max(0, KEPT_OUTPUT - before)
        if room:
            self._head.append(text[:room])
        if len(text) > room:
            self._tail.append(text[max(room, len(text) - KEPT_OUTPUT) :])
            self._tail_size += len(self._tail[-1])
            if self._tail_size > 2 * KEPT_OUTPUT:
                self._tail, self._tail_size = ["".join(self._tail)[-KEPT_OUTPUT:]], KEPT_OUTPUT
        if before < _SENT_AT_ONCE:
            self._channel.send(kind="output", text=text[: _SENT_AT_ONCE - before])

    def call(self, name: str, args: Any, kwargs: Any, slices: list[Any]) -> tuple[str, Any, str | None, float]:
        """Relay a call with encoded arguments. Gives the reply's kind, value and text, and the seconds left."""
        if self._ended:
            return "end", None, None, -1.0
        try:
            printed = self._written > 0
            self._channel.send(kind="call", name=name, args=args, kwargs=kwargs, printed=printed, slices=encode(slices))
        except Error as problem:
            return "error", None, str(problem), self.deadline - time.monotonic()
        kind, value, text, left = self._channel.receive()
        self._ended = kind == "end"
        self.deadline = time.monotonic() + left
        return kind, value, text, left

    def fail(self, kind: str, message: str, frames: list[tuple[str, int]]) -> None:
        """Record the exception that ended the cell. `frames` are files and lines, outermost first."""
        if self._ended or kind == "SystemExit":
            return
        if kind == "KeyboardInterrupt" and time.monotonic() >= self.deadline:
            kind, message = "TimeoutError", f"the cell ran past its limit of {self.seconds:g} s, and was stopped."
        elif kind == "MemoryError":
            message = "the cell ran out of memory. Work on smaller pieces, and del what is no longer needed."
        if len(message) > _LONGEST_MESSAGE:
            message = f"{message[: _LONGEST_MESSAGE // 2]} ... {message[-_LONGEST_MESSAGE // 2 :]}"
        ours = [frame for frame in dict.fromkeys(frames) if frame[0] in self._sources]
        if kind == "TimeoutError":
            ours = []  # where the clock ran out differs from run to run, and prompts must repeat
        shown = ours[:1] + ours[1:][1 - _FRAMES_SHOWN :]
        lines = [self._describe(file, line) for file, line in shown]
        self._error = "\n".join([*lines, f"{kind}: {message}" if message else kind])

    def report(self, restored: list[str], slices: list[Any]) -> None:
        self._ended = True
        output = "".join(self._head) + "".join(self._tail)[-KEPT_OUTPUT:]
        self._channel.send(
            kind="done",
            output=output,
            omitted=self._written - len(output),
            error=self._error,
            restored=restored,
            slices=encode(slices),
            used=self._used,
        )

    def _describe(self, file: str, line: int) -> str:
        text = "".join(self._sources[file][line - 1 : line]).strip()[:_LONGEST_LINE]
        return f"Line {line}{'' if file == self.file else ' of an earlier cell'}: {text}"
