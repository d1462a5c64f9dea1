"""A tool that cells can call, and one call of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from rlm_workbench.context import Span
from rlm_workbench.engine.reuse import Taken
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.kinds import Author
from rlm_workbench.journal.turns import Turn


class ToolKind(Enum):
    SEARCH = auto()
    READ = auto()
    NOTE = auto()
    ASK = auto()  # it starts a job
    SUBMIT = auto()
    USER = auto()  # one of the user's own functions, which takes no ToolCall

    @property
    def only_reads(self) -> bool:
        """Whether it costs nothing and changes nothing, so that the journal stores no value of it."""
        return self in (ToolKind.SEARCH, ToolKind.READ)


class Tool(NamedTuple):
    function: Callable[..., Any]
    kind: ToolKind


@dataclass
class ToolCall:
    """What a tool may know of the cell that calls it, and what it leaves for the journal."""

    turn: Turn
    index: int
    printed: bool  # whether the cell has printed anything so far
    taken: Callable[[], Taken]
    recorded: ev.ToolCalled | None = None  # set when a reading tool is called again, to rebuild the variables
    remarks: list[str] = field(default_factory=list)
    matched: list[Span] = field(default_factory=list)
    searched: list[Span] = field(default_factory=list)
    read: list[Span] = field(default_factory=list)
    job: int | None = None
    ends: bool = False  # the cell stops after this call

    @property
    def last_turn_because(self) -> str:
        """The limit that made this turn the last, if one did."""
        return self.turn.proposed.last if self.turn.proposed else ""

    @property
    def is_bound(self) -> bool:
        """Whether the rules for passes apply. They bind the model, and not the user's own cell."""
        return self.turn.by is Author.MODEL and self.recorded is None
