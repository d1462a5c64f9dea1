"""The live panels: a widget that sends a run's changes to the browser and answers its requests."""

import time
import uuid
import weakref
from collections.abc import Callable
from typing import Any, Protocol

import anywidget
import traitlets

from rlm_workbench.api import Run
from rlm_workbench.errors import Error
from rlm_workbench.notebook import advice, note_form, steering
from rlm_workbench.notebook.inbox import Inbox
from rlm_workbench.notebook.output import Output
from rlm_workbench.printable import printable
from rlm_workbench.views import assets
from rlm_workbench.views.markup import cells, table, tag
from rlm_workbench.views.panels import Panels, Room
from rlm_workbench.views.source import source_html
from rlm_workbench.views.transcript import call_body

_PATIENCE = 15  # seconds to wait for panels on a page, before a manual run gives up on a paste
_WHILE_WAITING = ("note", "strike", "variables")  # which set the run to no work, so a blocked cell can do them

Reply = Callable[..., None]  # sends its keywords to the view that asked


class Host(Protocol):
    """What panels ask of the `Stage` that shows them."""

    def command(self, panels: LivePanels, run: Run) -> str:
        """The magic that takes the run up in any kernel."""

    def share_output(self, panels: LivePanels, even_unchanged: bool = False) -> None:
        """Send the browser the cell's output, with the run as it is now."""

    def choose(self, panels: LivePanels) -> None:
        """Make theirs the run that a magic means when it names none."""

    def rest(self, run: Run) -> None:
        """A button's work is done."""

    def add_fork(self, panels: LivePanels, fork: Run) -> str:
        """Show a fork below the panels that it was made from. Returns the variable that holds it."""

    def dock(self, panels: LivePanels) -> str:
        """Show them in the side bar. Returns the id of the widget that is its tab."""


class _Throttle:
    """Keeps work that repeats to a share of the time."""

    def __init__(self, least_seconds: float, share: float) -> None:
        self._least, self._share = least_seconds, share
        self._due = self._cost = 0.0

    def run(self, work: Callable[[], None]) -> None:
        if time.monotonic() >= self._due:
            began = time.thread_time()
            work()
            # One slow update, such as the first, is no reason to slow down.
            earlier, self._cost = self._cost, time.thread_time() - began
            self._due = time.monotonic() + max(self._least, min(self._cost, earlier) / self._share)


class LivePanels(anywidget.AnyWidget):
    """Renders nothing until a browser says hello, and does not keep its run alive."""

    _esm = assets.script(live=True)
    sheet = traitlets.Unicode(assets.style(live=True)).tag(sync=True)
    page = traitlets.Unicode(Panels(Room()).html()).tag(sync=True)
    link = traitlets.Unicode().tag(sync=True)  # the comm's id, by which a snapshot finds these panels
    docked = traitlets.Bool(False).tag(sync=True)

    def __init__(self, run: Run, inbox: Inbox, stage: Host, docked: bool) -> None:
        link = uuid.uuid4().hex
        super().__init__(model_id=link, link=link, docked=docked, layout={"margin": "0"})
        self.run = weakref.ref(run)
        self.watched = False
        self.is_cleared = False  # whether their output was taken out of the notebook, and so is not to be put back
        self._inbox, self._stage = inbox, stage
        self._panels = Panels(Room())  # each hello begins them afresh
        self._controls: dict[str, Any] = {}
        self._move = steering.STAY
        self._updates, self._snapshots = _Throttle(0.07, share=0.06), _Throttle(0.3, share=0.015)
        self._browser_writes = False  # whether it can write the cell's output into the notebook
        self._unseen_since: float | None = time.monotonic()  # None while the panels are on a page
        self._waiting = False  # for a paste, in a cell that blocks
        self._busy = False
        self._dock_id: str | None = None
        inbox.handlers[link] = self._receive
        self.on_msg(lambda _, content, buffers: inbox.post(link, content))
        run.watchers.append(self._watch)

    def release(self) -> None:
        if (run := self.run()) and self._watch in run.watchers:
            run.watchers.remove(self._watch)
        self._inbox.handlers.pop(self.link, None)
        self.layout.close()
        self.close()

    def drive(self, run: Run, move: steering.Move, blocks: bool = True) -> None:
        self._move, self._busy = move, True
        try:
            with self._inbox.at_work():
                move.start(run)
                while blocks and move.waits and run.prompt and self._await_paste(run):
                    move.resume(run)
        finally:
            self._busy = self._waiting = False
            self.push()

    def _await_paste(self, run: Run) -> bool:
        self._waiting = True
        while self._waiting and self._may_get_a_paste():
            time.sleep(0.03)
            self._inbox.poll()
            self.refresh()
        return run.prompt is None

    def _may_get_a_paste(self) -> bool:
        """Whether the box is on a page, or may be soon. If not, a cell that blocks for it must end."""
        return not self.is_cleared and (self._unseen_since is None or time.monotonic() - self._unseen_since < _PATIENCE)

    def _watch(self) -> None:
        self._inbox.poll()
        self.refresh()

    def refresh(self) -> None:
        """Keep the browser up to date with a run that is changing, without slowing the run."""
        self._updates.run(self.push)
        if self._browser_writes:
            self._snapshots.run(lambda: self._stage.share_output(self))

    def push(self) -> None:
        """Send what has changed."""
        run = self.run()
        if run is None or not self.watched:
            return
        with run.journal.lock:
            parts = self._panels.update(run.journal.state, run.journal.now(), self._stage.command(self, run))
            controls = self._describe_controls(run)
        is_whole = not self._controls  # the first since a hello
        if controls != self._controls:
            parts["controls"] = self._controls = controls
        if parts:
            self.send({"parts": parts, "whole": is_whole})

    def send_output(self, output: Output) -> None:
        if self._browser_writes and (run := self.run()):
            is_changing = self._busy or run.status == "running" or run.journal.state.in_flight > 0
            self.send({"output": output.for_browser() | {"changing": is_changing}})

    def _describe_controls(self, run: Run) -> dict[str, Any]:
        state, increase = run.journal.state, advice.budget_increase(run)
        return {
            "run": run.id,
            "offers": ["pause", "tell", *_WHILE_WAITING] if self._waiting else steering.offers(run),
            "ended": state.ended,
            "code": printable(state.pending.code or "") if state.pending else "",
            "prompt": printable(run.prompt or ""),
            "chat": run.chat,
            "notes": note_form.blank_forms(run),
            "more": increase.words if increase else "",
        }

    def _receive(self, request: dict[str, Any]) -> None:
        def reply(**content: Any) -> None:
            self.send({"token": request.get("token"), **content})

        if run := self.run():
            _reporting(reply, lambda: self._answer(run, request, reply))

    def _answer(self, run: Run, request: dict[str, Any], reply: Reply) -> None:
        """Looking is answered at once, also in the middle of a run. Steering waits until the kernel is free."""
        state, answer = run.journal.state, dict[str, Any]()
        match request["ask"]:
            case "hello":
                self._greet(run, writes=bool(request.get("writes")))
                answer = {"cleared": self.is_cleared, "dock": self._dock_id}
            case "shown":
                self._unseen_since = None
            case "cleared":
                self.is_cleared = bool(request["value"])
            case "source":
                answer["sources"] = _sources(run, request)
            case "undock":
                self.docked = False
            case "call":
                answer["html"] = call_body(state.calls[request["value"]], 20_000, 20_000)
            case "calls":
                self._panels.extra_calls[request["value"]] += 100
            case "pause" if self._waiting:
                self._waiting = False
            case "pause":
                run.pause()
            case "paste" if self._waiting:
                run.paste(request["value"])
                self._waiting = False
            case "tell":
                run.tell(request["value"])
            case name if self._waiting and name in _WHILE_WAITING:
                self._act(run, request, reply)
            case _ if self._busy or run.status == "running":
                raise Error("The run is at work. Pause it first.")
            case _:
                self._busy = True
                self._inbox.when_idle(lambda: self._steer(run, request, reply))
                return
        self.push()
        reply(**answer)
        if request["ask"] == "tell":
            self._stage.share_output(self)

    def _greet(self, run: Run, writes: bool) -> None:
        if self.docked and not self.watched:
            self._dock_id = self._stage.dock(self)
        self._panels, self._controls = Panels(Room(notes=400), run.context, is_live=True), {}
        self.watched, self._browser_writes, self._unseen_since = True, writes, time.monotonic()
        self.push()
        if writes:
            self._stage.share_output(self, even_unchanged=True)

    def _steer(self, run: Run, request: dict[str, Any], reply: Reply) -> None:
        if self.link not in self._inbox.handlers:  # a cell that ran meanwhile has shown the run elsewhere
            return
        reply()
        self._stage.choose(self)
        try:
            _reporting(reply, lambda: self._act(run, request, reply))
        finally:
            self._busy = False
            self._stage.rest(run)

    def _act(self, run: Run, request: dict[str, Any], reply: Reply) -> None:
        value: Any = request.get("value")
        match request["ask"]:
            case "note":
                note_form.add_note(run, value)
            case "strike":
                run.strike_note(value)
            case "variables":
                rows = [tag("tr", cells(tag("code", key), text)) for key, text in run.variables.describe().items()]
                reply(message=table(["Variable", "Holds"], rows) if rows else "No cell has set a variable yet.")
            case "fork":
                fork = self._stage.add_fork(self, run.fork(turn=value))
                reply(message=tag("p.notice.info", "The fork is below, and in the variable ", tag("code", fork), "."))
            case "paste":
                run.paste(value)
                self.drive(run, steering.Move(self._move.resume, self._move.resume), blocks=False)
            case button:
                self.drive(run, steering.move_of(button, run, value), blocks=False)


def _reporting(reply: Reply, work: Callable[[], object]) -> None:
    try:
        work()
    except Error as error:
        reply(message=tag("p.notice.bad", str(error)), mistake=True)


def _sources(run: Run, request: dict[str, Any]) -> list[str]:
    """The source of each span that was asked for."""
    if run.context is None:
        return [tag("p.empty", "This run was opened without its context. Name it too: %rlm open ID VARIABLE")]
    with run.journal.lock:
        state, is_tile, turn = run.journal.state, request["tile"], request["turn"]
        return [source_html(state, run.context, (start, end), is_tile, turn) for start, end in request["spans"]]
