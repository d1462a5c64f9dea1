"""What %%rlm, %%rlm_cell and each %rlm command do."""

import sys
import weakref
from pathlib import PurePath
from typing import Any

from IPython.display import display

from rlm_workbench import api
from rlm_workbench.api import Run
from rlm_workbench.api.run import live_runs
from rlm_workbench.api.starting import names_a_path
from rlm_workbench.context import Context
from rlm_workbench.errors import Error
from rlm_workbench.notebook import advice, finding, flags, steering
from rlm_workbench.notebook.stage import stage_of
from rlm_workbench.printable import printable
from rlm_workbench.views.comparison import side_by_side
from rlm_workbench.views.snapshot import snapshot_text

Flags = dict[str, Any]


class Commands:
    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.stage = stage_of(shell)
        self._followed: weakref.WeakKeyDictionary[Run, Run] = weakref.WeakKeyDictionary()  # by each follow-up

    @property
    def namespace(self) -> dict[str, Any]:
        namespace: dict[str, Any] = self.shell.user_ns
        return namespace

    def ask(self, line: str, body: str) -> None:
        given = flags.parse(flags.ASK, line)
        options, question = flags.options_of(given, self.namespace), body.strip()
        if not question:
            raise Error("Write the question on the lines below %%rlm.")
        if "continue" in given:
            name, earlier = self._run(given["names"])
            name = self._out(given, name, earlier.journal.state.started.variables)
            if earlier.question == question:  # the cell is run again, and must not follow up its own answer
                earlier = self._followed.get(earlier, earlier)
            run = earlier.follow_up(question, **options)
            self._followed[run] = earlier
        else:
            name = self._out(given, advice.DEFAULT_NAME, given["names"])
            run = api.prepare(question, self._context(given["names"]), **options)
        self.namespace[name] = run  # before it starts, so that an interrupt keeps it
        self._present(name, run, steering.PROPOSE if "step" in given else steering.finish(), given)

    def cell(self, line: str, code: str) -> None:
        given = flags.parse(flags.CELL, line)
        name, run = self._run(given["names"])
        code = code.removesuffix("\n")
        if "output_only" not in given:
            self._present(name, run, steering.step(code), given)
            return
        self.stage.latest = name
        run.step(code, propose=False)
        turn = next(turn for turn in reversed(run.journal.state.turns) if turn.cell)
        if turn.ran is None:
            raise Error(f"The cell did not finish. {run.reason} %rlm show has the run's panels.")
        print(printable(turn.ran.output), end="" if turn.ran.output.endswith("\n") or not turn.ran.output else "\n")
        for problem in filter(None, dict.fromkeys([turn.ran.error, *(one.message for one in turn.refusals)])):
            print(printable(problem), file=sys.stderr)

    def steer(self, line: str) -> Any:
        command, _, rest = line.strip().partition(" ")
        if command not in flags.COMMANDS:
            hint = flags.suggest(command, flags.COMMANDS) or "To ask a question, begin the cell with %%rlm."
            raise Error(f"%rlm takes one of {', '.join(flags.COMMANDS)}. {hint}")
        if command in ("reject", "tell"):
            return self._say(command, rest.strip())
        given = flags.parse(flags.PARSERS[command], rest)
        if command == "runs":
            return api.runs()
        if command in ("compare", "open"):
            return self._compare(given["names"]) if command == "compare" else self._open(given)
        name, run = self._run(given["names"], given if command == "finish" else {})
        options = flags.options_of(given, self.namespace)
        if command == "edit":
            pending = run.journal.state.pending
            self.shell.set_next_input(f"%%rlm_cell {name}\n{pending.code if pending else ''}")
            return None
        if command == "fork":
            name = self._out(given, self.stage.free_name(f"{name}_fork"), run.journal.state.started.variables)
            run = self.namespace[name] = run.fork(turn=given.get("turn"), **options)
            print(f"The fork is in `{name}`.")
        moves = {"step": steering.step(), "pass": steering.finish_pass(run), "finish": steering.finish(**options)}
        if command not in moves:
            return self._present(name, run, steering.STAY, given)
        if run.status == "answered":
            if command != "finish":
                raise Error(self._already_answered(name))
            print(self._already_answered(name))
            return self._present(name, run, steering.STAY, given)
        before = _progress(run)
        self._present(name, run, moves[command], given)
        if run.journal.state.ended and _progress(run) == before:
            print(printable(f"`{name}` got no further. {run.reason} To go on: {advice.command_by_name(run, name)}"))
        return None

    def _already_answered(self, name: str) -> str:
        others = {other: run for other, run in finding.held_runs(self.namespace).items() if run.status != "answered"}
        ways = [f"`{other}` is {run.status}: {advice.command_by_name(run, other)}" for other, run in others.items()]
        return "\n".join([f"Nothing was done: `{name}` already has its answer. %rlm runs lists the others.", *ways])

    def _say(self, command: str, text: str) -> None:
        names = []
        if text.startswith("--run "):
            _, name, text = [*text.split(maxsplit=2), ""][:3]
            names = [name]
        name, run = self._run(names)
        if not text:
            raise Error(f"Write your words on the same line, as in %rlm {command} Look in the appendix.")
        if command == "reject":
            self._present(name, run, steering.then_propose(lambda run: run.reject(text)), {})
        else:
            run.tell(text)
            when = "only if the run goes on or is followed up" if run.journal.state.ended else "with its next prompt"
            print(f"The model of `{name}` reads this {when}.")

    def _compare(self, names: list[str]) -> None:
        if len(names) < 2:
            raise Error("Name two or more runs, as in %rlm compare run run_fork.")
        states = {name: self._run([name])[1].journal.state for name in names}
        text = "\n\n".join(f"{name}\n{snapshot_text(state)}" for name, state in states.items())
        display({"text/html": side_by_side(states), "text/plain": text}, raw=True)

    def _open(self, given: Flags) -> None:
        if not given["names"]:
            raise Error("Name the run to open by its id or path. %rlm runs lists them.")
        which, *variables = given["names"]
        options = flags.options_of(given, self.namespace)
        try:
            run = finding.open_stored(which, variables, self.namespace, **options)
        except Error as error:
            if variables:
                raise
            run = api.open_run(which, **options)
            print(f"It is open for viewing only. {error}")
        name = self._out(given, advice.DEFAULT_NAME, [*variables, *run.journal.state.started.variables])
        self.namespace[name] = run
        self._present(name, run, steering.STAY, given)

    def _present(self, name: str, run: Run, move: steering.Move, given: Flags) -> None:
        self.stage.present(run, name, move, widget="no_widget" not in given, dock="dock" in given)

    def _out(self, given: Flags, default: str, context_names: list[str]) -> str:
        name = flags.new_name(given.get("out", default))
        if name in context_names or isinstance(self.namespace.get(name), Context):
            raise Error(f"--out {name} would replace the context with the run. Give the run another name.")
        return name

    def _run(self, names: list[str], given: Flags | None = None) -> tuple[str, Run]:
        """The run that a command means, and its variable. One that is named by its id is put in a variable."""
        if len(names) == 1 and names[0][:1].isdigit():
            held = [run for run in live_runs() if run.id == names[0] and run.context is not None]
            run = held[-1] if held else finding.open_stored(names[0], [], self.namespace)
            name = self.stage.name_of(run) or self.stage.free_name(advice.DEFAULT_NAME)
        else:
            name, run = finding.in_variable(names, self.stage.latest, self.namespace)
        name = self._out(given or {}, name, run.journal.state.started.variables)
        if (before := self.namespace.get(name)) is not run:
            self.namespace[name] = run
            print(f"The run is in `{name}`.")
            if isinstance(before, Run) and before.id != run.id:
                print(f"The run that was there is kept: %rlm open {before.id}")
        return name, run

    def _context(self, names: list[str]) -> Context:
        if not names:
            raise Error("Name the variable to ask about, as in %%rlm docs. rlm.load(path) reads files into one.")
        values = {name: flags.variable(name, self.namespace) for name in names}
        for name, value in values.items():
            if isinstance(value, PurePath) or names_a_path(value):
                raise Error(f"{name} is only the name of a file or folder. Read it first: docs = rlm.load({name})")
        return Context.of(values)


def _progress(run: Run) -> tuple[int, int]:
    """How many cells have run, and how many requests were answered."""
    state = run.journal.state
    return sum(bool(turn.ran) for turn in state.turns), sum(call.delivered for call in list(state.calls.values()))
