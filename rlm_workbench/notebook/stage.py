"""Where runs appear: live panels while a cell blocks, then a snapshot that saves with the notebook, and the dock."""

import contextlib
import itertools
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from IPython.display import DisplayHandle

from rlm_workbench.api import Run
from rlm_workbench.notebook.inbox import inbox_of
from rlm_workbench.notebook.steering import Move
from rlm_workbench.views.markup import tag
from rlm_workbench.views.progress import progress_line
from rlm_workbench.views.snapshot import snapshot_html, snapshot_text

if TYPE_CHECKING:
    from rlm_workbench.notebook.live import LivePanels

_WIDGET = "application/vnd.jupyter.widget-view+json"


class Output:
    """A cell's saved output: the snapshot of a run, and of each fork that was made from its panels."""

    def __init__(self) -> None:
        self.handle = DisplayHandle()
        self.text = ""
        self.snapshots: dict[str, tuple[int, str]] = {}  # by run: how many events it shows, and its HTML

    def save(self, run: Run, link: str = "") -> None:
        with run.journal.lock:
            state, events = run.journal.state, len(run.journal.events)
            if run.id in self.snapshots and self.snapshots[run.id][0] == events:
                return
            self.snapshots[run.id] = events, snapshot_html(state, run.context, link)
            # The text stays as the cell left it, which is what running the cell again would give.
            show, self.text = (
                self.handle.update if self.text else self.handle.display,
                self.text or snapshot_text(state),
            )
        html = '<hr style="margin:16px 0">'.join(html for _, html in self.snapshots.values())
        show({"text/html": html, "text/plain": self.text}, raw=True)


class Stage:
    """Each run has one set of live panels, in the output of the last magic that showed it."""

    def __init__(self, shell: Any) -> None:
        self.shell = shell
        self.shown: dict[LivePanels, tuple[str, Output]] = {}  # with the run's variable
        self._kernel = getattr(shell, "kernel", None)
        self._inbox = inbox_of(self._kernel)
        self._sidecar: Any = None
        shell.events.register("post_run_cell", lambda _: self.settle())

    def present(self, run: Run, name: str, move: Move, widget: bool, dock: bool) -> None:
        """Make a move with the run on show."""
        for earlier in [panels for panels in self.shown if panels.run() is run]:
            dock = dock or earlier.docked
            self._release(earlier)
        output, link = Output(), ""
        try:
            if widget and self._inbox:
                panels = self._open(run, name, output, dock)
                link = panels.link
                with _for_now(_view_of(panels)):
                    panels.drive(run, move)
            else:
                with _progress(run) if self._kernel else contextlib.nullcontext():
                    move.start(run)
        except KeyboardInterrupt as interrupt:
            lines = [f"Interrupted. The run is paused in `{name}`; %rlm finish goes on."]
            interrupt._render_traceback_ = lambda: lines  # type: ignore[attr-defined]
            raise
        finally:
            output.save(run, link)

    def settle(self) -> None:
        """Catch up with what methods and buttons have done, and let go of runs that nobody holds."""
        for panels, (_, output) in list(self.shown.items()):
            if (run := panels.run()) is None:
                self._release(panels)
            elif panels.watched:
                panels.push()
                output.save(run, panels.link)

    def _open(self, run: Run, name: str, output: Output, dock: bool) -> "LivePanels":
        from rlm_workbench.notebook.live import LivePanels

        assert self._inbox
        panels = LivePanels(run, self._inbox, self, dock)
        self.shown[panels] = name, output
        return panels

    def add_fork(self, panels: "LivePanels", fork: Run) -> str:
        """Show a fork below the panels that it was made from. Returns the variable that holds it."""
        name, output = self.shown[panels]
        name = self.fork_name(name)
        self.shell.user_ns[name] = fork
        output.save(fork, self._open(fork, name, output, dock=False).link)
        return name

    def fork_name(self, name: str) -> str:
        """A name for a fork that replaces no variable."""
        names = (f"{name}_fork{number if number > 1 else ''}" for number in itertools.count(1))
        return next(one for one in names if one not in self.shell.user_ns)

    def _release(self, panels: "LivePanels") -> None:
        if panels.docked and self._sidecar:
            self._sidecar.close()
        del self.shown[panels]
        panels.release()

    def dock(self, panels: "LivePanels") -> None:
        """A new tab takes the old one's place, because one that the user has closed cannot be shown again."""
        from sidecar import Sidecar

        if self._sidecar:
            self._sidecar.close()
        for other in self.shown:
            other.docked = other is panels
        view = {"output_type": "display_data", "data": _view_of(panels), "metadata": {}}
        self._sidecar = Sidecar(title="RLM", anchor="right", outputs=(view,))


def _view_of(panels: "LivePanels") -> dict[str, Any]:
    return {_WIDGET: {"version_major": 2, "version_minor": 0, "model_id": panels.model_id}}


@contextlib.contextmanager
def _for_now(bundle: dict[str, Any]) -> Iterator[DisplayHandle]:
    """Output that is blanked afterwards: a saved widget would reopen as "model not found"."""
    handle = DisplayHandle()
    handle.display(bundle, raw=True)
    try:
        yield handle
    finally:
        handle.update({}, raw=True)


@contextlib.contextmanager
def _progress(run: Run) -> Iterator[None]:
    due = 0.0

    def watch() -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + 0.5
            with run.journal.lock:
                line = progress_line(run.journal.state)
            handle.update({"text/html": tag("code", line)}, raw=True)

    with _for_now({}) as handle:
        run.watchers.append(watch)
        try:
            yield
        finally:
            run.watchers.remove(watch)
