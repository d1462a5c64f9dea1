"""What the engine and a sandbox say to each other."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol


class ToolError(Exception):
    """Raised by the host. The cell gets a RuntimeError with this message, which it may catch."""


class EndCell(Exception):
    """Raised by the host. The cell ends at once, without an error, and keeps its variables and output."""


@dataclass(frozen=True)
class Slice:
    """The cell evaluated `variable[key[0]][key[1]]...[start:stop]` on a str or list that it was given."""

    variable: str
    key: tuple[Any, ...]
    start: int
    stop: int


@dataclass(frozen=True)
class Call:
    """A cell's call to a tool."""

    name: str
    args: tuple[Any, ...] = ()
    kwargs: dict[str, Any] = field(default_factory=dict)
    printed: bool = False  # whether the cell has printed anything so far
    slices: list[Slice] = field(default_factory=list)  # those taken since the cell's previous call


@dataclass(frozen=True)
class Displayed:
    """A tool's result that the cell holds as `value`, and that prints as `text`."""

    value: Any
    text: str


@dataclass(frozen=True)
class Outcome:
    """What came of a cell."""

    output: str = ""
    error: str | None = None
    killed: bool = False  # the worker is gone, and its variables with it
    restored: list[str] = field(default_factory=list)  # given names that the cell changed, and that were put back
    slices: list[Slice] = field(default_factory=list)  # those taken since the cell's last call
    used: set[str] = field(default_factory=set)  # the given variables that the cell's code mentions
    timed_out: bool = False  # it was stopped at its time limit, and kept its variables
    omitted: int = 0  # characters dropped from the exact middle of `output`


Host = Callable[[Call], Any]


class Sandbox(Protocol):
    """One namespace in which cells run, one after another."""

    name: str

    @property
    def alive(self) -> bool:
        """False once the worker has been killed, has crashed or has been closed."""

    def run(self, code: str, host: Host, *, seconds: float, tick: Callable[[], None]) -> Outcome:
        """Run a cell. `host` answers its calls, and `tick` is called while waiting, both in the calling thread.

        `seconds` limits the cell's own time. An exception from `tick`, or one from `host` other than ToolError and
        EndCell, kills the worker and propagates.
        """

    def names(self) -> dict[str, str]:
        """The cells' own variables, each with a short description."""

    def get(self, name: str) -> Any:
        """A copy of a variable. KeyError if there is none, Error if it is not data."""

    def export(self, name: str) -> Any:
        """Like `get`, but the copy is left encoded."""

    def assign(self, name: str, value: Any) -> bool:
        """Set a variable to some data. Returns whether that worked."""

    def close(self) -> None:
        """End the worker. Any thread may call this, any number of times."""
