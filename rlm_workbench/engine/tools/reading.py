"""Tools that look at the context. They cost nothing and change nothing, so the journal stores no result of theirs."""

from dataclasses import dataclass
from typing import Any

from rlm_workbench.context import Shown, Span, intersect, merge, subtract
from rlm_workbench.engine.rules import Rules
from rlm_workbench.engine.setup import ContextView
from rlm_workbench.engine.tools.call import ToolCall
from rlm_workbench.errors import Error
from rlm_workbench.journal.journal import RunLog
from rlm_workbench.sandbox import Displayed


@dataclass(frozen=True)
class Reading:
    log: RunLog
    view: ContextView
    rules: Rules

    def get_outline(self, call: ToolCall, where: Any = None) -> Displayed:
        return _displayed(call, self.view.reader.outline(self._within(call, where, self.rules.contract_scope())))

    def grep(
        self, call: ToolCall, pattern: str, where: Any = None, around: int = 0, ignore_case: bool | None = None
    ) -> Displayed:
        within = self._within(call, where, self.rules.contract_scope())
        return _displayed(call, self.view.reader.grep(pattern, within, around=around, ignore_case=ignore_case))

    def search(self, call: ToolCall, query: str, k: int = 10, where: Any = None) -> Displayed:
        within = self._within(call, where, self.rules.contract_scope())
        return _displayed(call, self.view.reader.search(query, k, within))

    def read(self, call: ToolCall, ref: Any, expand: bool = False) -> Displayed:
        call.read = self.view.context.select(ref)
        check_scope(call, self.rules, call.read, str(ref)[:200])
        return _displayed(call, self.view.reader.read(ref, expand=expand))

    def get_chunks(self, call: ToolCall, where: Any = None) -> Displayed:
        return _displayed(call, self.view.reader.chunks(self._within(call, where, scope_of(call, self.rules))))

    def get_output(self, call: ToolCall, turn: int) -> str:
        earlier = self.log.state.turns[: call.turn.number - 1]
        if not (isinstance(turn, int) and 0 < turn <= len(earlier) and (ran := earlier[turn - 1].ran)):
            raise Error(f"Turn {turn!r} has no output. The turns so far are 1 to {len(earlier)}.")
        return ran.output

    def _within(self, call: ToolCall, where: Any, allowed: list[Span]) -> list[Span] | None:
        """The part of `allowed` that `where` names. None stands for the whole context."""
        if call.recorded:
            spans = call.recorded.searched
        else:
            spans = allowed if where is None else intersect(merge(self.view.context.select(where)), allowed)
            if not spans:
                raise self.rules.out_of_scope("All of that")
        call.searched = spans
        return None if spans == [(0, self.view.context.size)] else spans


def scope_of(call: ToolCall, rules: Rules) -> list[Span]:
    """What this call may read."""
    return rules.scope() if call.is_bound else rules.view.whole


def check_scope(call: ToolCall, rules: Rules, spans: list[Span], what: str) -> None:
    if call.is_bound and subtract(spans, rules.scope()):
        raise rules.out_of_scope(what)


def _displayed(call: ToolCall, shown: Shown) -> Displayed:
    call.matched = shown.matched
    return Displayed(shown.value, shown.text)
