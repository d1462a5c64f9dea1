"""One use of a tool: what it may know of the cell, and what it leaves for the journal."""

import functools
from dataclasses import dataclass, field
from typing import Any

from rlm_workbench.context import Span, intersect, merge, size, subtract
from rlm_workbench.engine import events as ev
from rlm_workbench.engine import rules
from rlm_workbench.engine.runtime import Runtime
from rlm_workbench.engine.state import Turn
from rlm_workbench.engine.wave import Sender


@dataclass
class Use:
    runtime: Runtime
    turn: Turn
    index: int
    printed: bool  # whether the cell has printed anything so far
    recorded: ev.ToolCalled | None = None  # set when a reading tool is called again, to rebuild the variables
    remarks: list[str] = field(default_factory=list)
    matched: list[Span] = field(default_factory=list)
    searched: list[Span] = field(default_factory=list)
    read: list[Span] = field(default_factory=list)
    ends: bool = False

    @property
    def last(self) -> str:
        """The limit that made this turn the last, if one did."""
        return self.turn.proposed.last if self.turn.proposed else ""

    @property
    def bound(self) -> bool:
        """Rules for passes bind the model, and not the user's own cell."""
        return self.turn.by == "model" and self.recorded is None

    @functools.cached_property
    def sender(self) -> Sender:
        return Sender(self.runtime, "sub", self.turn.number, self.index)

    @property
    def calls(self) -> list[int]:
        return sorted(self.sender.taken)

    def scope(self) -> list[Span]:
        return rules.scope(self.runtime) if self.bound else self.runtime.whole

    def check_scope(self, spans: list[Span], what: Any) -> None:
        if self.bound and size(subtract(merge(spans), self.scope())):
            raise rules.out_of_scope(self.runtime, str(what)[:200])

    def within(self, where: Any, allowed: list[Span]) -> list[Span] | None:
        """The part of `allowed` that `where` names. None stands for the whole context."""
        if self.recorded:
            spans = self.recorded.searched
        else:
            spans = allowed if where is None else intersect(merge(self.runtime.context.select(where)), allowed)
            if not spans:
                raise rules.out_of_scope(self.runtime, "All of that")
        self.searched = spans
        return None if spans == [(0, self.runtime.context.size)] else spans
