"""A run's variables. They live in a sandbox, and are rebuilt from the journal whenever that is gone."""

import contextlib
import warnings
from typing import Any

from rlm_workbench.engine.cell import Cell, CellHost
from rlm_workbench.engine.snapshot import Snapshot
from rlm_workbench.errors import Error
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.digest import digest
from rlm_workbench.journal.turns import Turn
from rlm_workbench.sandbox import Sandbox, decode, open_sandbox

_LONGEST_REPLAY = 600  # seconds


class Namespace:
    def __init__(self) -> None:
        self._host: CellHost
        self._sandbox: Sandbox | None = None
        self._opened_as: tuple[str, list[str]] | None = None
        self._through = 0  # the last turn whose cell the sandbox has run
        self._differing: set[int] = set()
        self._snapshot: Snapshot | None = None

    def serve(self, host: CellHost) -> None:
        """Run cells with these tools from now on. The worker stays if it is of the same kind and has the same names."""
        self._host = host
        if self._opened_as != self._wanted():
            self.free()

    def warm(self) -> Sandbox:
        """Start the worker without waiting for it."""
        if self._sandbox is None or not self._sandbox.alive:
            self.close()
            self._opened_as = backend, names = self._wanted()
            self._sandbox = open_sandbox(backend, self._host.view.variables, names)
        return self._sandbox

    def run(self, turn: Turn) -> ev.CellRan:
        sandbox, sender = self._ready(), self._host.sender
        cell = Cell(self._host, turn, self._doubt())
        seconds = max(0.05, min(sender.ledger.budget.cell_seconds, sender.ledger.seconds_left()))
        outcome = sandbox.run(turn.code or "", cell, seconds=seconds, tick=sender.tick)
        self._through, self._differing = turn.number, set()
        return cell.result(outcome)

    def names(self) -> dict[str, str]:
        """Each variable, with its type and size."""
        snapshot = self._current_snapshot()
        return (snapshot.names() if snapshot else None) or self._ready().names()

    def get(self, name: str) -> Any:
        """A copy of a variable."""
        if (snapshot := self._current_snapshot()) and snapshot.holds(name):
            return decode(snapshot.encoded(name))
        value = self._ready().get(name)
        if doubt := self._doubt():
            warnings.warn(doubt, stacklevel=3)
        return value

    def free(self) -> None:
        """End the worker, and keep its data."""
        is_newer = self._through > (self._snapshot.through if self._snapshot else 0)
        if self._sandbox and self._sandbox.alive and is_newer and not self._differing:
            sandbox, self._sandbox = self._sandbox, None
            self._snapshot = Snapshot(sandbox, self._through)
        self.close()

    def close(self) -> None:
        """End the worker at once."""
        sandbox, self._sandbox, self._through = self._sandbox, None, 0
        if sandbox:
            sandbox.close()

    def _wanted(self) -> tuple[str, list[str]]:
        """The back end, and the names of the tools that cells may call or have called."""
        state = self._host.sender.log.state
        called = {tool.name for turn in state.turns for tool in turn.tools}
        return self._host.sandbox, sorted({*self._host.tools, *state.settings.tools, *called})

    def _current_snapshot(self) -> Snapshot | None:
        """The snapshot, unless a cell has run since it was taken."""
        turns, snapshot = self._host.sender.log.state.turns, self._snapshot
        return snapshot if snapshot and not any(turn.ran for turn in turns[snapshot.through :]) else None

    def _doubt(self) -> str:
        if not self._differing:
            return ""
        turns = ", ".join(map(str, sorted(self._differing)))
        return f"The variables were rebuilt by running the cells again, and turn {turns} came out differently."

    def _ready(self) -> Sandbox:
        """The sandbox, with the variables of every finished cell. A cell that now kills its worker is left out."""
        lost: set[int] = set()
        sandbox = self.warm()
        while (killer := self._catch_up(sandbox, lost)) is not None:
            lost.add(killer)
            sandbox = self.warm()
        return sandbox

    def _catch_up(self, sandbox: Sandbox, lost: set[int]) -> int | None:
        """Run the finished cells that the sandbox lacks. Returns the turn that killed it, if one did."""
        state = self._host.sender.log.state
        for turn in state.turns[self._through :]:
            if turn is state.pending:
                break
            if turn.is_open:  # the line that held its outcome was damaged
                self._differing.add(turn.number)
            elif turn.ran and not turn.ran.killed and turn.number not in lost and not self._replay(sandbox, turn):
                return turn.number
            self._through = turn.number
            if self._snapshot and turn.number == self._snapshot.through:
                self._put_back(sandbox, self._snapshot)
        return None

    def _replay(self, sandbox: Sandbox, turn: Turn) -> bool:
        assert turn.ran
        cell, sender = Cell(self._host, turn), self._host.sender
        seconds = sender.ledger.budget.cell_seconds
        if not turn.ran.error:  # it finished once, so neither a lower limit nor a busier machine should stop it now
            began = turn.cell.at if turn.cell else turn.began
            seconds = 2 * max(seconds, min(turn.ran.at - began, _LONGEST_REPLAY))
        outcome = sandbox.run(turn.code or "", cell, seconds=seconds, tick=sender.tick)
        if cell.differs or (outcome.error and not turn.ran.error) or digest(outcome.output) != turn.ran.digest:
            self._differing.add(turn.number)
        return not outcome.killed

    def _put_back(self, sandbox: Sandbox, snapshot: Snapshot) -> None:
        """Give each variable that came out differently the value that it had."""
        for name in filter(snapshot.holds, snapshot.names()):
            kept = snapshot.encoded(name)
            with contextlib.suppress(Error, KeyError):
                if sandbox.export(name) == kept:
                    continue
            if not sandbox.assign(name, decode(kept)):
                self._differing.add(snapshot.through)
