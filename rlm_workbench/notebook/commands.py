"""What %%rlm, %%rlm_cell and each %rlm command do."""

import sys
from pathlib import PurePath
from typing import Any

from IPython.display import display

from rlm_workbench import api
from rlm_workbench.api import Run
from rlm_workbench.api.starting import names_a_path
from rlm_workbench.context import Context
from rlm_workbench.errors import Error
from rlm_workbench.notebook import flags, steering
from rlm_workbench.notebook.stage import Stage
from rlm_workbench.views.comparison import side_by_side
from rlm_workbench.views.snapshot import snapshot_text

Flags = dict[str, Any]


class Commands:
    def __init__(self, config: Any) -> None:
        """`config` is the magics' object, with its `shell` and the `widget` and `dock` that %config sets."""
        self.config = config
        self.shell: Any = config.shell
        self.stage = Stage(self.shell)
        self.latest = ""  # the variable of the run that a magic last worked on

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
            name = self._out(given, name)
            run = earlier.follow_up(question, **options)
        else:
            name = self._out(given, "rlm_run")
            if name in given["names"]:
                raise Error(f"--out {name} would replace the context with the run. Give the run another name.")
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
        self.latest = name
        run.step(code, propose=False)
        turn = next(turn for turn in reversed(run.journal.state.turns) if turn.cell)
        if turn.ran is None:
            raise Error(f"The cell did not finish. {run.reason} %rlm show has the run's panels.")
        print(turn.ran.output, end="" if turn.ran.output.endswith("\n") or not turn.ran.output else "\n")
        for problem in filter(None, dict.fromkeys([turn.ran.error, *(one.message for one in turn.refusals)])):
            print(problem, file=sys.stderr)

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
        name, run = self._run(given["names"])
        options = flags.options_of(given, self.namespace)
        if command == "edit":
            pending = run.journal.state.pending
            self.shell.set_next_input(f"%%rlm_cell {name}\n{pending.code if pending else ''}")
            return None
        if command == "fork":
            name = self._out(given, self.stage.fork_name(name))
            run = self.namespace[name] = run.fork(turn=given.get("turn"), **options)
            print(f"The fork is in `{name}`.")
        moves = {"step": steering.step(), "pass": steering.finish_pass(run), "finish": steering.finish(**options)}
        return self._present(name, run, moves.get(command, steering.STAY), given)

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
        values = {name: flags.variable(name, self.namespace) for name in variables}
        context = values[variables[0]] if len(variables) == 1 else values or None
        name = self._out(given, "rlm_run")
        run = self.namespace[name] = api.open_run(which, context)
        self._present(name, run, steering.STAY, given)

    def _present(self, name: str, run: Run, move: steering.Move, given: Flags) -> None:
        self.latest = name
        widget = self.config.widget and "no_widget" not in given
        self.stage.present(run, name, move, widget, self.config.dock or "dock" in given)

    def _out(self, given: Flags, default: str) -> str:
        return flags.new_name(given.get("out", default))

    def _run(self, names: list[str]) -> tuple[str, Run]:
        """The run that is named, or else the latest, or else the only one."""
        held = [name for name, value in self.namespace.items() if isinstance(value, Run) and not name.startswith("_")]
        if len(names) > 1:
            raise Error(f"Name one run, not {' and '.join(names)}.")
        names = names or ([self.latest] if self.latest in held else held)
        if len(names) != 1:
            raise Error(f"Name the run: {', '.join(held)}." if held else "There is no run yet. Start one with %%rlm.")
        run = flags.variable(names[0], self.namespace)
        if not isinstance(run, Run):
            raise Error(f"{names[0]} is a {type(run).__name__}, not a run. Name a run, or none for the latest.")
        return names[0], run

    def _context(self, names: list[str]) -> Context:
        if not names:
            raise Error("Name the variable to ask about, as in %%rlm docs. rlm.load(path) reads files into one.")
        values = {name: flags.variable(name, self.namespace) for name in names}
        for name, value in values.items():
            if isinstance(value, PurePath) or names_a_path(value):
                raise Error(f"{name} is only the name of a file or folder. Read it first: docs = rlm.load({name})")
        return Context.of(values)
