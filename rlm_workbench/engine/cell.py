"""One execution of a cell: the host's side of its tool calls, and what is journalled of it."""

import contextlib
import functools
import inspect
import time
from dataclasses import dataclass
from typing import Any

from rlm_workbench.context import Span, merge, size, subtract
from rlm_workbench.engine import interrupts
from rlm_workbench.engine.garbage_collection import full_collections_put_off
from rlm_workbench.engine.reuse import Taken
from rlm_workbench.engine.rules import Rules
from rlm_workbench.engine.setup import ContextView
from rlm_workbench.engine.syntax import asks_in_a_loop, ranges_over
from rlm_workbench.engine.tools.call import Tool, ToolCall, ToolKind
from rlm_workbench.errors import Error
from rlm_workbench.jobs.sender import Sender
from rlm_workbench.jobs.signals import Halt, Limit, Refusal
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.digest import digest
from rlm_workbench.journal.kinds import Author, Rule
from rlm_workbench.journal.state import SEEN, HeatKind
from rlm_workbench.journal.turns import Turn
from rlm_workbench.sandbox import Call, Displayed, EndCell, Outcome, Slice, ToolError, decode, encode

MOST_TOOL_CALLS = 50_000
_MOST_REMARKS = 12
_STRAY_CHARS = 300  # of text from outside the scope; less may be boilerplate that stands inside it too


@dataclass(frozen=True)
class CellHost:
    """What all the cells of a run are served with."""

    sandbox: str
    tools: dict[str, Tool]
    output_chars: int
    view: ContextView
    rules: Rules
    sender: Sender


class Cell:
    """A call that the journal already holds is answered from there, so nothing with a cost or effect runs twice."""

    def __init__(self, host: CellHost, turn: Turn, doubt: str = "") -> None:
        """`doubt` says why the variables may not be what the cell's author takes them for."""
        self.differs = False  # whether a replay made other calls than the journal holds
        self._host, self._turn, self._doubt = host, turn, doubt
        self._log, self._ledger, self._rules, self._view = host.sender.log, host.sender.ledger, host.rules, host.view
        self._count = 0
        self._host_seconds = self._longest = 0.0
        self._overran = ""
        self._searches: list[str] = []
        self._taken: Taken | None = None

    def __call__(self, call: Call) -> Any:
        self._host.sender.tick()
        self._hint(call.slices)
        index, self._count = self._count, self._count + 1
        key = digest(call.name, encode(call.args), encode(call.kwargs))
        tool = self._host.tools.get(call.name) or Tool(functools.partial(_missing, call.name), ToolKind.USER)
        recorded = self._turn.tools[index] if index < len(self._turn.tools) else None
        if self._turn.ran:
            self.differs |= bool(recorded and recorded.key != key)
            if recorded is None or recorded.name != call.name:
                raise EndCell
            if recorded.key != key and recorded.value is not None:
                raise ToolError("The recorded result is for other arguments.")
        elif recorded is None or recorded.key != key:
            with full_collections_put_off() if tool.kind is ToolKind.ASK else contextlib.nullcontext():
                return self._live(tool, call, ToolCall(self._turn, index, call.printed, self._taken_replies), key)
        if tool.kind.only_reads and recorded.error is None and not recorded.ends:
            try:
                return self._invoke(
                    tool, call, ToolCall(self._turn, index, call.printed, self._taken_replies, recorded)
                )
            except Error as error:
                raise ToolError(str(error)) from None
        return _reply(recorded, decode(recorded.value), recorded.shown)

    def result(self, outcome: Outcome) -> ev.CellRan:
        turn, variables = self._turn, self._view.variables
        self._hint(outcome.slices)
        output = _cut(outcome.output, outcome.omitted, self._host.output_chars)
        if turn.by is Author.MODEL and (refusal := self._refusal_of(output, bool(outcome.used))):
            self._log.append(ev.Refused(turn.number, refusal.rule, f"{refusal.message} The output is withheld."))
            output = ""
        said = [self._doubt, *(remark for tool in turn.tools[: self._count] for remark in tool.remarks)]
        remarks = list(filter(None, dict.fromkeys(said)))[:_MOST_REMARKS]
        if outcome.restored:
            remarks.append(f"Your cell changed {', '.join(outcome.restored)}. The original is back; use another name.")
        if outcome.killed:
            remarks.append("What this cell set is lost. The variables of earlier cells are still there.")
        tables = [name for name, value in variables.items() if hasattr(value, "columns")]
        stopped = bool(self._overran) or outcome.timed_out or outcome.killed
        jobs = sum(index < self._count for index in turn.jobs)
        return ev.CellRan(
            turn=turn.number,
            output=output,
            error=self._overran or outcome.error,
            remarks=remarks,
            killed=outcome.killed,
            computed=not outcome.error and ranges_over(turn.code or "", variables, tables),
            digest=digest(outcome.output),
            loop_cut=stopped and (jobs > 1 or (jobs == 1 and asks_in_a_loop(turn.code or ""))),
            tool_calls=self._count,
        )

    def _live(self, tool: Tool, call: Call, made: ToolCall, key: str) -> Any:
        began = time.monotonic()
        self._check_time(tool, made.index)
        value = stored = shown = error = None
        try:
            self._check_allowed(tool, call.name, made)
            value = self._invoke(tool, call, made)
            if isinstance(value, Displayed):
                value, shown = value.value, value.text
            stored = None if tool.kind.only_reads or made.ends else encode(value)
        except Refusal as refusal:
            self._log.append(ev.Refused(self._turn.number, refusal.rule, refusal.message))
            made.ends = True
        except Limit as limit:
            self._log.append(limit.event)
            made.ends = True
        except Halt:
            raise
        except Exception as problem:  # the arguments are a model's, and the user's tools can fail in any way
            error = str(problem) if isinstance(problem, Error) else f"{type(problem).__name__}: {problem}"
            made.ends = False
        self._log.append(
            ev.ToolCalled(
                turn=self._turn.number,
                index=made.index,
                name=call.name,
                key=key,
                value=stored,
                shown=None if tool.kind.only_reads else shown,
                error=error,
                ends=made.ends,
                remarks=made.remarks,
                matched=made.matched,
                searched=made.searched,
                read=made.read,
                job=made.job,
            )
        )
        if tool.kind.only_reads or tool.kind is ToolKind.NOTE or error:
            self._host_seconds += (seconds := time.monotonic() - began)
            self._longest = max(self._longest, seconds)
        called = self._turn.tools[-1]  # as the journal has it, and so as a replay will give it: without keys
        if tool.kind.only_reads:
            return _reply(called, value, shown)
        return _reply(called, decode(called.value), called.shown)

    def _check_allowed(self, tool: Tool, name: str, made: ToolCall) -> None:
        if tool.kind is ToolKind.SUBMIT and made.last_turn_because:
            return
        if made.is_bound:
            self._rules.check_action(name)
        if tool.kind is ToolKind.SUBMIT and self._doubt:
            raise Refusal(Rule.REBUILT, "Check the variables that the answer rests on, then call SUBMIT again.")

    def _invoke(self, tool: Tool, call: Call, made: ToolCall) -> Any:
        if tool.kind is ToolKind.USER:
            with interrupts.at_once():
                return tool.function(*call.args, **call.kwargs)
        signature = inspect.signature(tool.function)
        try:
            signature.bind(made, *call.args, **call.kwargs)
        except TypeError as problem:
            raise Error(f"{call.name}({', '.join(list(signature.parameters)[1:])}): {problem}") from None
        with interrupts.at_once() if tool.kind.only_reads else contextlib.nullcontext():
            result = tool.function(made, *call.args, **call.kwargs)
        if tool.kind is ToolKind.SEARCH:
            self._searches.append(result.text)
        return result

    def _taken_replies(self) -> Taken:
        if self._taken is None:
            self._taken = Taken.before(self._log.state.turns, self._count - 1)
        return self._taken

    def _check_time(self, tool: Tool, index: int) -> None:
        """The sandbox's clock stands during host calls, so a loop round a free tool is stopped here.

        The longest call is let off: it may have built an index. A job meets the run's limit by itself.
        """
        seconds = self._ledger.budget.cell_seconds
        if tool.kind is not ToolKind.ASK and self._ledger.seconds_left() <= 0:
            self._overran = f"The cell was stopped: {self._ledger.out_of_time()}."
            raise EndCell
        if self._host_seconds - self._longest > seconds or index >= MOST_TOOL_CALLS:
            limit = f"{MOST_TOOL_CALLS:,} calls" if index >= MOST_TOOL_CALLS else f"{seconds:g} s"
            self._overran = f"The cell was stopped after {index:,} tool calls, at its limit of {limit}."
            raise EndCell

    def _hint(self, slices: list[Slice]) -> None:
        if not self._log.child:
            for piece in slices:
                self._view.reader.hint(piece.variable, piece.key, piece.start, piece.stop)

    def _refusal_of(self, output: str, used_context: bool) -> Refusal | None:
        """Why the output must be withheld, if it shows text that this pass may not read. Printing is reading too."""
        reader, may_read = self._view.reader, self._rules.allows("read")
        if self._turn.in_pass is not self._log.state.passes[-1] or (self._searches and not used_context):
            return None
        allowed: list[Span] = self._rules.scope() if may_read else []
        if allowed == self._view.whole or len(output) <= _STRAY_CHARS:
            return None
        with self._log.journal.lock:
            allowed = [*allowed, *self._log.top.spans(*SEEN, HeatKind.MATCHED)]
        allowed += [span for text in self._searches for span in reader.trace(text, remember=False).spans]
        if size(subtract(reader.trace(output, remember=False).spans, merge(allowed))) <= _STRAY_CHARS:
            return None
        if may_read:
            return self._rules.out_of_scope("Text in your output")
        return Refusal(Rule.ACTION, "Your output shows the context's text, and reading is not allowed here. Search.")


def _missing(name: str, /, *args: Any, **kwargs: Any) -> None:
    """Stands for a tool that earlier cells called, and that the run no longer has."""
    raise Error(f"{name} is not available in this run.")


def _reply(called: ev.ToolCalled, value: Any, shown: str | None) -> Any:
    if called.ends:
        raise EndCell
    if called.error is not None:
        raise ToolError(called.error)
    return value if shown is None else Displayed(value, shown)


def _cut(output: str, omitted: int, most: int) -> str:
    if len(output) <= most:
        return output
    head, tail = most * 3 // 4, most // 4
    left_out = len(output) + omitted - head - tail
    return f"{output[:head]}\n[… {left_out:,} characters left out. Print less at a time. …]\n{output[-tail:]}"
