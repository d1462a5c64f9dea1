"""What a run works with that its journal cannot hold: the context, the models, the user's tools."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from rlm_workbench.context import Context, Reader, Span
from rlm_workbench.contracts import Contract
from rlm_workbench.engine import events as ev
from rlm_workbench.engine.budget import Budget
from rlm_workbench.engine.journal import Journal
from rlm_workbench.engine.shapes import Shape
from rlm_workbench.engine.state import State
from rlm_workbench.models import Client, Reply

CHARS_A_TOKEN = 3  # cautious, for sizing text to a window


@dataclass
class Pool:
    """One budget for several runs, as in a comparison. Setting `paused` holds them all."""

    budget: Budget
    journals: list[Journal] = field(default_factory=list)
    paused: bool = False


@dataclass
class Runtime:
    journal: Journal
    context: Context
    reader: Reader
    contract: Contract
    root: Client
    sub: Client
    shape: Shape | None
    tools: dict[str, Callable[..., Any]]
    sandbox: str  # always the caller's choice, never a journal's
    tick: Callable[[], None]  # called often while waiting; raises Halt to pause
    pool: Pool | None = None
    stragglers: set[Future[Reply]] = field(default_factory=set)  # sub-calls that were in flight at a pause
    # A child run has a name, its own variables, and a part of the context.
    child: str = ""
    child_variables: dict[str, Any] | None = None
    child_spans: list[Span] | None = None
    level: int = 1

    @property
    def top(self) -> State:
        return self.journal.state

    @property
    def state(self) -> State:
        return self.top.children[self.child] if self.child else self.top

    @property
    def budget(self) -> Budget:
        return self.state.settings.budget

    @property
    def variables(self) -> dict[str, Any]:
        return self.context.variables if self.child_variables is None else self.child_variables

    @property
    def whole(self) -> list[Span]:
        return [(0, self.context.size)] if self.child_spans is None else self.child_spans

    @property
    def may_delegate(self) -> bool:
        return self.level < self.state.settings.depth

    def log(self, event: ev.Event) -> None:
        self.journal.append(event, self.child)


def window_chars(client: Client, share: float, most: int) -> int:
    """How many characters fill this share of a model's window."""
    window = client.limits.window
    return min(most, int(window * CHARS_A_TOKEN * share)) if window else most
