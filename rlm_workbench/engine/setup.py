"""What a run works with that its journal cannot hold: the models, the user's tools, the context."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rlm_workbench.context import Context, Reader, Span
from rlm_workbench.contracts import Contract
from rlm_workbench.jobs.shapes import Shape
from rlm_workbench.journal.events import Settings
from rlm_workbench.models import Client


@dataclass(frozen=True)
class Setup:
    """A run's options, checked and connected. `settings.sandbox` is always the caller's choice, never a journal's."""

    settings: Settings
    contract: Contract
    shape: Shape | None
    tools: dict[str, Callable[..., Any]]
    root: Client
    sub: Client


@dataclass(frozen=True)
class ContextView:
    """The context as one run has it. A child run has a part of it, under variables of its own."""

    context: Context
    reader: Reader
    whole: list[Span]
    own_variables: dict[str, Any] | None = None

    @classmethod
    def of(cls, context: Context, reader: Reader) -> ContextView:
        return cls(context, reader, [(0, context.size)])

    def has_look(self, settings: Settings) -> bool:
        """`look` exists only where there are pictures, and gives way to a user's tool or variable of that name."""
        return self.context.corpus.has_pictures and "look" not in {*settings.tools, *self.context.roots}

    @property
    def variables(self) -> dict[str, Any]:
        return self.context.variables if self.own_variables is None else self.own_variables
