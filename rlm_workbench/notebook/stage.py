"""Where runs appear: live panels while a cell blocks, then a snapshot that saves with the notebook, and the dock."""

import contextlib
import functools
import itertools
import time
import weakref
from collections.abc import Iterator
from typing import Any, NamedTuple

from IPython.display import DisplayHandle
lazy from sidecar import Sidecar

from rlm_workbench.api import Run
from rlm_workbench.notebook import advice, steering
from rlm_workbench.notebook.inbox import inbox_of
from rlm_workbench.notebook.output import Output, way_back
from rlm_workbench.printable import printable
from rlm_workbench.views.markup import tag
from rlm_workbench.views.progress import progress_line
lazy from rlm_workbench.notebook.live import LivePanels

_WIDGET = "application/vnd.jupyter.widget-view+json"
_FOLLOW_SECONDS = 0.25  # between looks at a paused run whose sub-calls are still landing


class _Shown(NamedTuple):
    name: str  # of the run's variable, if it has one
    output: Output


class Stage:
    """Each run has one set of live panels, in the output of the last cell that showed it."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.latest = ""  # the variable of the run that a magic or a button last worked on
        self._shown: dict[LivePanels, _Shown] = {}
        self._kernel = getattr(shell, "kernel", None)
        self._inbox = inbox_of(self._kernel)
        self._sidecar: Any = None
        self._is_following = False
        self._seen_at: weakref.WeakKeyDictionary[Run, float] = weakref.WeakKeyDictionary()  # by each run's own clock
        shell.events.register("post_run_cell", lambda _: self.settle())

    def present(self, run: Run, name: str, move: steering.Move, widget: bool = True, dock: bool = False) -> None:
        """Make a move with the run on show."""
        config = self.shell.magics_manager.registry.get("RLM")
        widget, dock = widget and (not config or config.widget), dock or bool(config and config.dock)
        for earlier in [panels for panels in self._shown if panels.run() is run]:
            dock = dock or earlier.docked
            self._release(earlier)
        self.latest = name or self.latest
        output, panels, note = Output(self.shell), None, way_back(advice.command_by_id(run, name, self.shell.user_ns))
        for other, shown in self._shown.items():
            other.is_cleared |= output.replaces(shown.output)
        try:
            if widget and self._inbox:
                panels = self._open(run, name, output, dock)
                with _for_now(_view_of(panels)), _for_now({}) as handle:
                    handle.update({"text/html": tag("small", note, data_link=panels.link)}, raw=True)
                    panels.drive(run, move)
            else:
                with _progress(run, note) if self._kernel else contextlib.nullcontext():
                    move.start(run)
        except KeyboardInterrupt as interrupt:
            lines = [f"Interrupted. The run is paused. To go on: {advice.command_by_id(run, name, self.shell.user_ns)}"]
            interrupt._render_traceback_ = lambda: lines  # type: ignore[attr-defined]
            raise
        finally:
            self._seen_at[run] = run.journal.state.clock
            output.take_snapshot(run, name, panels.link if panels else "")
            output.display()
            if panels:
                panels.send_output(output)
            elif run.prompt:
                way_on = f'{name or "run"}.paste("""the reply""").finish()'
                print(f"Copy this prompt into {run.chat}, and then run {way_on}\n\n{printable(run.prompt)}")

    def show(self, run: Run) -> None:
        self.present(run, self.name_of(run), steering.STAY)

    def show_prompt(self, run: Run) -> None:
        """Show a run that waits for a paste, unless it has been shown since it last worked."""
        if self._seen_at.get(run) != run.journal.state.clock:
            self.show(run)

    def name_of(self, run: Run) -> str:
        """A variable that holds the run, or an empty str."""
        return next((name for name, held in self.shell.user_ns.items() if held is run and name[0] != "_"), "")

    def free_name(self, name: str) -> str:
        """This name, or one like it, that replaces no variable."""
        names = (f"{name}{number if number > 1 else ''}" for number in itertools.count(1))
        return next(one for one in names if one not in self.shell.user_ns)

    def settle(self) -> None:
        """Catch up with what methods and buttons have done, and let go of runs that nobody holds."""
        for panels, (_, output) in list(self._shown.items()):
            if panels.run() is None:
                self._release(panels)
            elif panels.watched:
                panels.push()
                has_changed = self._take_snapshot(panels)
                output.display()
                if has_changed:
                    panels.send_output(output)
        if self._inbox and not self._is_following and self._awaiting_replies():
            self._is_following = True
            self._inbox.later(_FOLLOW_SECONDS, self._follow)

    def _awaiting_replies(self) -> list[LivePanels]:
        return [panels for panels in self._shown if (run := panels.run()) and run.journal.state.in_flight]

    def _follow(self) -> None:
        assert self._inbox
        if self._awaiting_replies():
            self._inbox.later(_FOLLOW_SECONDS, self._follow)
            for panels in self._shown:
                panels.refresh()
        else:
            self._is_following = False
            self.settle()

    def _take_snapshot(self, panels: LivePanels) -> bool:
        run, (name, output) = panels.run(), self._shown[panels]
        return run is not None and output.take_snapshot(run, name, panels.link)

    def _open(self, run: Run, name: str, output: Output, dock: bool) -> LivePanels:
        assert self._inbox
        panels = LivePanels(run, self._inbox, self, dock)
        self._shown[panels] = _Shown(name, output)
        return panels

    def _release(self, panels: LivePanels) -> None:
        if panels.docked and self._sidecar:
            self._sidecar.close()
        del self._shown[panels]
        panels.release()

    # What the panels ask for.

    def command(self, panels: LivePanels, run: Run) -> str:
        return advice.command_by_id(run, self._shown[panels].name, self.shell.user_ns)

    def share_output(self, panels: LivePanels, even_unchanged: bool = False) -> None:
        if self._take_snapshot(panels) or even_unchanged:
            panels.send_output(self._shown[panels].output)

    def choose(self, panels: LivePanels) -> None:
        self.latest = self._shown[panels].name or self.latest

    def rest(self, run: Run) -> None:
        self._seen_at[run] = run.journal.state.clock
        self.settle()

    def add_fork(self, panels: LivePanels, fork: Run) -> str:
        name, output = self._shown[panels]
        self.latest = name = self.free_name(f"{name or advice.DEFAULT_NAME}_fork")
        self.shell.user_ns[name] = fork
        self._take_snapshot(self._open(fork, name, output, dock=False))
        panels.send_output(output)
        return name

    def dock(self, panels: LivePanels) -> str:
        """A new tab takes the old one's place, because one that the user has closed cannot be shown again."""
        if self._sidecar:
            self._sidecar.close()
        for other in self._shown:
            other.docked = other is panels
        view = {"output_type": "display_data", "data": _view_of(panels), "metadata": {}}
        self._sidecar = Sidecar(title="RLM", anchor="right", outputs=(view,))
        return str(self._sidecar.model_id)


@functools.cache
def stage_of(shell: Any) -> Stage:
    return Stage(shell)


def _view_of(panels: LivePanels) -> dict[str, Any]:
    return {_WIDGET: {"version_major": 2, "version_minor": 0, "model_id": panels.model_id}}


@contextlib.contextmanager
def _for_now(bundle: dict[str, Any]) -> Iterator[DisplayHandle]:
    """Output that is blanked afterwards: a saved widget would reopen as "model not found". nbval ignores updates."""
    handle = DisplayHandle()
    handle.display(bundle, raw=True)
    try:
        yield handle
    finally:
        handle.update({}, raw=True)


@contextlib.contextmanager
def _progress(run: Run, note: str) -> Iterator[None]:
    due = 0.0

    def watch() -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + 0.5
            with run.journal.lock:
                line = progress_line(run.journal.state, run.journal.now())
            handle.update({"text/html": tag("div", tag("code", line), tag("div", tag("small", note)))}, raw=True)

    with _for_now({}) as handle:
        run.watchers.append(watch)
        try:
            yield
        finally:
            run.watchers.remove(watch)
