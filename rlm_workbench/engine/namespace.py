"""A run's variables. They live in a sandbox, and are rebuilt from the journal whenever that is gone."""

from rlm_workbench.engine import events as ev
from rlm_workbench.engine import reserve
from rlm_workbench.engine.cell import Cell, Tool
from rlm_workbench.engine.digest import digest
from rlm_workbench.engine.runtime import Runtime
from rlm_workbench.engine.state import Turn
from rlm_workbench.sandbox import Sandbox, open_sandbox

_LONGEST_REPLAY = 600  # seconds


class Namespace:
    def __init__(self, runtime: Runtime, tools: dict[str, Tool]) -> None:
        self.runtime, self.tools = runtime, tools
        self._sandbox: Sandbox | None = None
        self._through = 0  # the last turn whose cell the sandbox has run
        self._differing: set[int] = set()

    def warm(self) -> Sandbox:
        """Start the worker without waiting for it."""
        if self._sandbox is None or not self._sandbox.alive:
            self.close()
            state = self.runtime.state
            called = {tool.name for turn in state.turns for tool in turn.tools}
            names = sorted({*self.tools, *state.settings.tools, *called})
            self._sandbox = open_sandbox(self.runtime.sandbox, self.runtime.variables, names)
        return self._sandbox

    def ready(self) -> Sandbox:
        """The sandbox, with the variables of every finished cell."""
        lost: set[int] = set()
        while True:
            sandbox = self.warm()
            for turn in self.runtime.state.turns[self._through :]:
                if turn.ran and not turn.ran.killed and turn.number not in lost and not self._replay(sandbox, turn):
                    lost.add(turn.number)
                    break
                if not turn.is_open:
                    self._through = turn.number
            else:
                return sandbox

    def _replay(self, sandbox: Sandbox, turn: Turn) -> bool:
        assert turn.ran and turn.cell
        cell, seconds = Cell(self.runtime, turn, self.tools), self.runtime.budget.cell_seconds
        if not turn.ran.error:  # it finished once, so neither a lower limit nor a busier machine should stop it now
            seconds = 2 * max(seconds, min(turn.ran.at - turn.cell.at, _LONGEST_REPLAY))
        outcome = sandbox.run(turn.code or "", cell, seconds=seconds, tick=self.runtime.tick)
        if cell.differs or (outcome.error and not turn.ran.error) or digest(outcome.output) != turn.ran.digest:
            self._differing.add(turn.number)
        return not outcome.killed

    def run(self, turn: Turn) -> ev.CellRan:
        runtime, sandbox = self.runtime, self.ready()
        differing = ", ".join(map(str, sorted(self._differing)))
        rebuilt = f"The variables were rebuilt by running the cells again, and turn {differing} came out differently."
        cell = Cell(runtime, turn, self.tools, rebuilt if differing else "")
        seconds = max(0.05, min(runtime.budget.cell_seconds, reserve.seconds_left(runtime)))
        outcome = sandbox.run(turn.code or "", cell, seconds=seconds, tick=runtime.tick)
        self._through, self._differing = turn.number, set()
        return cell.result(outcome)

    def close(self) -> None:
        sandbox, self._sandbox, self._through = self._sandbox, None, 0
        if sandbox:
            sandbox.close()
