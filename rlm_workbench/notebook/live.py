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
from rlm_workbench.notebook import steering
from rlm_workbench.notebook.inbox import Inbox
from rlm_workbench.views import assets
from rlm_workbench.views.markup import cells, sendable, table, tag
from rlm_workbench.views.panels import Panels, Room
from rlm_workbench.views.source import source_html
from rlm_workbench.views.transcript import call_body

_INTERVAL = 0.07  # the least time between updates
_SHARE = 0.06  # of the time, at most, goes on rendering them
_PATIENCE = 15  # seconds to wait for a browser, before a manual run gives up on a paste


class Host(Protocol):
    """What panels ask of the `Stage` that shows them."""

    def dock(self, panels: "LivePanels") -> None: ...

    def add_fork(self, panels: "LivePanels", fork: Run) -> str: ...

    def settle(self) -> None: ...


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
        self._inbox, self._stage = inbox, stage
        self._panels = Panels(Room(notes=400))
        self._controls: dict[str, Any] = {}
        self._move = steering.STAY
        self._due = self._cost = 0.0
        self._waiting = False  # for a paste, in a cell that blocks
        self._pasted = False
        self._busy = False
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
            move.start(run)
            while blocks and move.waits and run.prompt and self._await_paste(run):
                move.resume(run)
        finally:
            self._busy = self._waiting = False
            self.push()

    def _await_paste(self, run: Run) -> bool:
        self._waiting, self._pasted, began = True, False, time.monotonic()
        self.push()
        while self._waiting and (self.watched or time.monotonic() - began < _PATIENCE):
            time.sleep(0.03)
            self._inbox.poll()
        return self._pasted

    def _watch(self) -> None:
        self._inbox.poll()
        if time.monotonic() >= self._due or ((run := self.run()) and run.status != "running"):
            self.push()

    def push(self) -> None:
        """Send what has changed."""
        run = self.run()
        if run is None or not self.watched:
            return
        began = time.thread_time()
        with run.journal.lock:
            parts = self._panels.update(run.journal.state, run.journal.now())
            controls = self._describe_controls(run)
        if controls != self._controls:
            parts["controls"] = self._controls = controls
        if parts:
            self.send({"parts": parts})
        # One slow update, such as the first, is no reason to slow down.
        cost, earlier = time.thread_time() - began, self._cost
        self._cost, self._due = cost, time.monotonic() + max(_INTERVAL, min(cost, earlier) / _SHARE)

    def _describe_controls(self, run: Run) -> dict[str, Any]:
        state = run.journal.state
        return {
            "offers": self._offers(run),
            "ended": state.ended,
            "code": sendable(state.pending.code or "") if state.pending else "",
            "prompt": sendable(run.prompt or ""),
            "note": steering.note_form(run),
        }

    def _offers(self, run: Run) -> list[str]:
        return ["pause"] if self._waiting else steering.offers(run)

    def _receive(self, request: dict[str, Any]) -> None:
        if run := self.run():
            self._reporting(lambda: self._answer(run, request))

    def _reporting(self, work: Callable[[], object]) -> None:
        try:
            work()
        except Error as error:
            self.send({"message": tag("p.notice.bad", str(error)), "mistake": True})

    def _answer(self, run: Run, request: dict[str, Any]) -> None:
        """Looking is answered at once, also in the middle of a run. Steering waits until the kernel is free."""
        state, value = run.journal.state, request.get("value")
        match request["ask"]:
            case "hello":
                if self.docked and not self.watched:
                    self._stage.dock(self)
                self.watched, self._panels, self._controls = True, Panels(self._panels.room), {}
            case "source" if run.context is not None:
                start, end = request["span"]
                with run.journal.lock:
                    html = source_html(state, run.context, (start, end), request["tile"], request["turn"])
                self.send({"source": html})
            case "source":
                hint = "This run was opened without its context. Name it too: %rlm open ID VARIABLE"
                self.send({"source": tag("p.empty", hint)})
            case "undock":
                self.docked = False
            case "call":
                self.send({"call": value, "html": call_body(state.calls[request["value"]], 20_000, 20_000)})
            case "calls":
                self._panels.extra_calls[request["value"]] += 100
            case "pause" if self._waiting:
                self._waiting = False
            case "pause":
                run.pause()
            case "paste" if self._waiting:
                run.paste(request["value"])
                self._waiting, self._pasted = False, True
            case "tell":
                run.tell(request["value"])
            case _ if self._busy or run.status == "running":
                raise Error("The run is at work. Pause it first.")
            case name:
                self._busy = True
                self._inbox.when_idle(lambda: self._steer(run, name, value))
        self.push()

    def _steer(self, run: Run, name: str, value: Any) -> None:
        try:
            self._reporting(lambda: self._act(run, name, value))
        finally:
            self._busy = False
            self.push()
            self._stage.settle()

    def _act(self, run: Run, name: str, value: Any) -> None:
        match name:
            case "note":
                steering.add_note(run, value)
            case "strike":
                run.strike_note(value)
            case "variables":
                rows = [tag("tr", cells(tag("code", key), text)) for key, text in run.variables.describe().items()]
                self.send(
                    {"message": table(["Variable", "Holds"], rows) if rows else "No cell has set a variable yet."}
                )
            case "fork":
                fork = self._stage.add_fork(self, run.fork(turn=value))
                self.send(
                    {"message": tag("p.notice.info", "The fork is below, and in the variable ", tag("code", fork), ".")}
                )
            case "paste":
                run.paste(value)
                self.drive(run, steering.Move(self._move.resume, self._move.resume), blocks=False)
            case _:
                moves = {
                    "step": steering.step(value) if value or run.pending is not None else steering.PROPOSE,
                    "pass": steering.finish_pass(run),
                    "finish": steering.finish(),
                    "reject": steering.then_propose(lambda run: run.reject(value)),
                    "skip": steering.then_propose(Run.skip_pass),
                    "repeat": steering.then_propose(Run.repeat_pass),
                }
                self.drive(run, moves[name], blocks=False)
