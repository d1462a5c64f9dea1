"""One execution of a cell: the host's side of its tool calls, and what is journalled of it."""

import inspect
import time
from collections.abc import Callable
from typing import Any

from rlm_workbench.context import Span, merge, size, subtract
from rlm_workbench.engine import events as ev
from rlm_workbench.engine import reserve, rules
from rlm_workbench.engine.conversation import output_chars
from rlm_workbench.engine.digest import digest
from rlm_workbench.engine.runtime import Runtime
from rlm_workbench.engine.signals import Halt, Limit, Refusal
from rlm_workbench.engine.state import Turn
from rlm_workbench.engine.syntax import ranges_over
from rlm_workbench.engine.tools import asking, mapping, noting, reading, submitting
from rlm_workbench.engine.tools.use import Use
from rlm_workbench.errors import Error
from rlm_workbench.sandbox import Call, Displayed, EndCell, Outcome, Slice, ToolError, decode, encode

Tool = Callable[..., Any]
_SEARCHING: list[Tool] = [reading.get_outline, reading.grep, reading.search]
_READING: list[Tool] = [*_SEARCHING, reading.read, reading.get_chunks, reading.get_output]
_WAITING: list[Tool] = [asking.llm_query, asking.llm_query_batched, mapping.llm_map, submitting.SUBMIT]
_NOTING: list[Tool] = [noting.add_note, noting.get_notes, noting.next_pass]
TOOLS = {tool.__name__: tool for tool in [*_READING, *_WAITING, *_NOTING]}
MOST_TOOL_CALLS = 50_000
_STRAY_CHARS = 300  # of text from outside the scope; less may be boilerplate that stands inside it too


class Cell:
    """A call that the journal already holds is answered from there, so nothing with a cost or effect runs twice."""

    def __init__(self, runtime: Runtime, turn: Turn, tools: dict[str, Tool], doubt: str = "") -> None:
        """`doubt` says why the variables may not be what the cell's author takes them for."""
        self.runtime, self.turn, self.tools, self.doubt = runtime, turn, tools, doubt
        self.differs = False
        self._count = 0
        self._host_seconds = self._longest = 0.0
        self._overran = ""
        self._searches: list[str] = []

    def __call__(self, call: Call) -> Any:
        self.runtime.tick()
        self._hint(call.slices)
        index, self._count = self._count, self._count + 1
        key = digest(call.name, encode(call.args), encode(call.kwargs))
        recorded = self.turn.tools[index] if index < len(self.turn.tools) else None
        if self.turn.ran:
            self.differs |= bool(recorded and recorded.key != key)
            if recorded is None or recorded.name != call.name:
                raise EndCell
            if recorded.key != key and recorded.value is not None:
                raise ToolError("The recorded result is for other arguments.")
        elif recorded is None or recorded.key != key:
            return self._live(call, Use(self.runtime, self.turn, index, call.printed), key)
        if self.tools.get(call.name) in _READING and recorded.error is None and not recorded.ends:
            try:
                return self._invoke(call, Use(self.runtime, self.turn, index, call.printed, recorded))
            except Error as error:
                raise ToolError(str(error)) from None
        return _reply(recorded, decode(recorded.value))

    def _live(self, call: Call, use: Use, key: str) -> Any:
        runtime, tool, began = self.runtime, self.tools.get(call.name), time.monotonic()
        self._check_time(use.index)
        value = stored = shown = error = None
        try:
            if use.bound and not (use.last and tool is submitting.SUBMIT):
                rules.check_action(runtime, call.name)
            if self.doubt and not use.last and tool is submitting.SUBMIT:
                raise Refusal("rebuilt", "Check the variables that the answer rests on, then call SUBMIT again.")
            value = self._invoke(call, use)
            if isinstance(value, Displayed):
                value, shown = value.value, value.text
            stored = None if tool in _READING else encode(value)
        except Refusal as refusal:
            runtime.log(ev.Refused(self.turn.number, refusal.rule, refusal.message))
            use.ends = True
        except Limit as limit:
            runtime.log(ev.Limited(str(limit)))
            use.ends = True
        except Halt:
            raise
        except Exception as problem:  # the arguments are a model's, and the user's tools can fail in any way
            error = str(problem) if isinstance(problem, Error) else f"{type(problem).__name__}: {problem}"
            use.ends = False
        called = ev.ToolCalled(
            self.turn.number, use.index, call.name, key, stored, None if tool in _READING else shown, error,
            use.ends, use.remarks, use.matched, use.searched, use.read, [] if use.ends else use.calls,
        )  # fmt: skip
        runtime.log(called)
        if tool in _READING or tool in _NOTING or error:
            self._host_seconds += (taken := time.monotonic() - began)
            self._longest = max(self._longest, taken)
        if tool in _READING and shown is not None:
            return Displayed(value, shown)
        return _reply(self.turn.tools[-1], value if tool in _READING else decode(self.turn.tools[-1].value))

    def _invoke(self, call: Call, use: Use) -> Any:
        if call.name in self.runtime.tools:
            return self.runtime.tools[call.name](*call.args, **call.kwargs)
        if call.name not in self.tools:
            raise Error(f"{call.name} is not available in this run.")
        tool, kwargs = self.tools[call.name], dict(call.kwargs)
        args = [kwargs.pop("kind"), *call.args] if tool is noting.add_note and "kind" in kwargs else call.args
        signature = inspect.signature(tool)
        try:
            signature.bind(use, *args, **kwargs)
        except TypeError as problem:
            raise Error(f"{call.name}({', '.join(list(signature.parameters)[1:])}): {problem}") from None
        result = tool(use, *args, **kwargs)
        if tool in _SEARCHING:
            self._searches.append(result.text)
        return result

    def _check_time(self, index: int) -> None:
        """The sandbox's clock stands during host calls, so a loop round a free tool is stopped here.

        The longest call is let off: it may have built an index.
        """
        seconds = self.runtime.budget.cell_seconds
        if reserve.seconds_left(self.runtime) <= 0:
            self._overran = f"The cell was stopped: {reserve.out_of_time(self.runtime)}."
            raise EndCell
        if self._host_seconds - self._longest > seconds or index >= MOST_TOOL_CALLS:
            limit = f"{MOST_TOOL_CALLS:,} calls" if index >= MOST_TOOL_CALLS else f"{seconds:g} s"
            self._overran = f"The cell was stopped after {index:,} tool calls, at its limit of {limit}."
            raise EndCell

    def _hint(self, slices: list[Slice]) -> None:
        for piece in slices if not self.runtime.child else ():
            self.runtime.reader.hint(piece.variable, piece.key, piece.start, piece.stop)

    def result(self, outcome: Outcome) -> ev.CellRan:
        runtime, turn = self.runtime, self.turn
        self._hint(outcome.slices)
        output = _cut(outcome.output, outcome.omitted, output_chars(runtime))
        if turn.by == "model" and self._strays(output, bool(outcome.used)):
            output = ""
        said = [self.doubt, *(remark for tool in turn.tools[: self._count] for remark in tool.remarks)]
        remarks = list(filter(None, dict.fromkeys(said)))[:12]
        if outcome.restored:
            remarks.append(f"Your cell changed {', '.join(outcome.restored)}. The original is back; use another name.")
        if outcome.killed:
            remarks.append("What this cell set is lost. The variables of earlier cells are still there.")
        tables = [name for name, value in runtime.variables.items() if hasattr(value, "columns")]
        computed = not outcome.error and ranges_over(turn.code or "", runtime.variables, tables)
        error = self._overran or outcome.error
        return ev.CellRan(turn.number, output, error, remarks, outcome.killed, computed, digest(outcome.output))

    def _strays(self, output: str, used_context: bool) -> bool:
        """Printing a slice is reading too. Output that a pass may not read is withheld."""
        runtime = self.runtime
        may_read = "read" in runtime.contract.actions_of(rules.card(runtime))
        if self.turn.in_pass is not runtime.state.passes[-1] or (self._searches and not used_context):
            return False
        allowed: list[Span] = rules.scope(runtime) if may_read else []
        if allowed == runtime.whole or len(output) <= _STRAY_CHARS:
            return False
        with runtime.journal.lock:
            allowed = [*allowed, *runtime.top.spans("root", "sub", "matched")]
        allowed += [span for text in self._searches for span in runtime.reader.trace(text, remember=False).spans]
        if size(subtract(runtime.reader.trace(output, remember=False).spans, merge(allowed))) <= _STRAY_CHARS:
            return False
        refusal = Refusal("action", "Your output shows the context's text, and reading is not allowed here. Search.")
        refusal = rules.out_of_scope(runtime, "Text in your output") if may_read else refusal
        runtime.log(ev.Refused(self.turn.number, refusal.rule, f"{refusal.message} The output is withheld."))
        return True


def _reply(called: ev.ToolCalled, value: Any) -> Any:
    if called.ends:
        raise EndCell
    if called.error is not None:
        raise ToolError(called.error)
    return value if called.shown is None else Displayed(value, called.shown)


def _cut(output: str, omitted: int, most: int) -> str:
    if len(output) <= most:
        return output
    head, tail = most * 3 // 4, most // 4
    left_out = len(output) + omitted - head - tail
    return f"{output[:head]}\n[… {left_out:,} characters left out. Print less at a time. …]\n{output[-tail:]}"
