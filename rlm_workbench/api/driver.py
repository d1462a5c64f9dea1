"""The live side of a run: its set-up, its worker, and each stretch of work between two stops."""

import collections
import contextlib
import dataclasses
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator

from rlm_workbench.api import home
from rlm_workbench.api.options import Options, Setup, set_up
from rlm_workbench.context import Context, Reader
from rlm_workbench.engine import baselines, reserve, rules, stopping
from rlm_workbench.engine import events as ev
from rlm_workbench.engine.delegation import tools_of
from rlm_workbench.engine.journal import Journal
from rlm_workbench.engine.loop import Loop
from rlm_workbench.engine.runtime import Runtime
from rlm_workbench.engine.signals import Halt
from rlm_workbench.errors import Error
from rlm_workbench.views.progress import progress_line

IDLE_WORKERS = 2  # kept for runs that are not at work; the others rebuild their variables when next needed
_AT_ONCE_CHARS = 200_000  # a larger context is cut while the first request is out
_WATCH_SECONDS = 0.05

_idle: collections.OrderedDict[int, weakref.ref["Driver"]] = collections.OrderedDict()
_idle_lock = threading.Lock()


class Driver:
    def __init__(self, journal: Journal, context: Context, reader: Reader, options: Options, setup: Setup) -> None:
        self.journal, self.options = journal, options
        self.watchers: list[Callable[[], None]] = []
        self.pausing = False
        self._working = threading.Lock()
        self._watched_at = 0.0
        self._cutting: threading.Thread | None = None
        self._stored = False
        weakly = weakref.proxy(self)  # so that a run which the user lets go frees its worker at once
        self.runtime = Runtime(
            journal, context, reader, setup.contract, setup.root, setup.sub, setup.shape, setup.tools,
            setup.settings.sandbox, lambda: weakly._tick(), options.get("pool"),
        )  # fmt: skip
        self.loop = Loop(self.runtime, tools_of(self.runtime))
        weakref.finalize(self, self.loop.namespace.close)

    def configure(self, options: Options) -> None:
        """Change the options. A mistake in them leaves the run as it was."""
        runtime, state = self.runtime, self.journal.state
        setup = set_up(options, runtime.context)
        settings = setup.settings
        if settings.strategy == "auto":
            settings = dataclasses.replace(settings, strategy=state.settings.strategy)
        before = state.settings
        if (settings.sandbox, settings.tools, settings.depth) != (runtime.sandbox, before.tools, before.depth):
            self.loop.namespace.close()
        if (settings.model, settings.sub_model) != ("manual", "manual") or self.options.get("model") != "manual":
            runtime.root, runtime.sub = setup.root, setup.sub
        self.options, runtime.sandbox, runtime.pool = options, settings.sandbox, options.get("pool")
        runtime.contract, runtime.shape, runtime.tools = setup.contract, setup.shape, setup.tools
        self.journal.append(ev.Configured(settings))
        self.loop.namespace.tools = tools_of(runtime)
        if (settings.contract, settings.strategy) != (before.contract, before.strategy):
            kept = setup.contract.card(state.passes[-1].name)
            self.journal.append(ev.PassStarted(kept.name if kept else rules.first_pass(runtime), by="user"))

    def check(self) -> None:
        """Raise Error for a run that could not succeed."""
        runtime = self.runtime
        if runtime.context.size <= _AT_ONCE_CHARS or any(callable(c.chunking) for c in runtime.context.corpus.cuttings):
            self.lay_out()
        if runtime.state.settings.strategy == "plain":
            baselines.check_fits(runtime)
        elif runtime.state.settings.strategy == "rlm":
            stopping.check_feasible(runtime)

    def store(self) -> None:
        if not self._stored:
            self._stored = True
            home.keep(self.journal)

    def lay_out(self) -> None:
        context = self.runtime.context
        if self.journal.state.layout is None:
            event = ev.LaidOut(context.layout, context.fingerprint)
            with self.journal.lock:
                if self.journal.state.layout is None:
                    self.journal.append(event)

    @contextlib.contextmanager
    def holding(self) -> Iterator[None]:
        """Have the worker to oneself. Afterwards it is idle, and the longest idle ones are closed."""
        if not self._working.acquire(blocking=False):
            raise Error("The run is at work. Wait for it, or call pause() first.")
        self.pausing = False
        try:
            yield
        finally:
            self._working.release()
            with _idle_lock:
                _idle[id(self)] = weakref.ref(self)
                _idle.move_to_end(id(self))
                evicted = [_idle.popitem(last=False)[1]() for _ in range(len(_idle) - IDLE_WORKERS)]
            for driver in filter(None, evicted):
                driver.free()

    def free(self) -> None:
        if self._working.acquire(blocking=False):
            try:
                self.loop.namespace.close()
            finally:
                self._working.release()

    def work(self, action: Callable[[], object]) -> None:
        """Do a stretch of work. However it stops, the run is left in a status from which it can go on."""
        journal, state = self.journal, self.journal.state
        with self.holding():
            self.store()
            ending = ev.StatusChanged(state.status, state.reason) if state.ended else None  # for the user's own cell
            resting = ev.StatusChanged("paused")
            journal.start_clock()
            journal.append(ev.StatusChanged("running"))
            try:
                self._await_stragglers()
                action()
            except Halt as halt:
                offered = halt.status == "failed" and state.submissions
                resting = ev.StatusChanged("partial" if offered else halt.status, halt.reason)
            except Error as error:  # such as a worker that cannot start
                resting = ev.StatusChanged("failed", str(error))
            except BaseException as error:
                cause = "Interrupted" if isinstance(error, KeyboardInterrupt) else f"Stopped by {type(error).__name__}"
                resting = ev.StatusChanged("paused", f"{cause}. The work is kept; finish() goes on.")
                raise
            finally:
                self._come_to_rest(ending or resting)

    def _come_to_rest(self, resting: ev.StatusChanged) -> None:
        journal, state = self.journal, self.journal.state
        if state.status == "running":
            journal.append(resting)
        journal.stop_clock()
        if state.pending and state.pending.cell:  # a cell was cut short, so the variables are not the journal's
            self.loop.namespace.close()
        if state.ended:
            self.lay_out()
        else:
            self._begin_cutting()
        self._watch()

    def _await_stragglers(self) -> None:
        while self.runtime.stragglers:
            self._tick()
            if reserve.seconds_left(self.runtime) <= 0:
                self.cancel_stragglers()
            time.sleep(0.02)

    def cancel_stragglers(self) -> None:
        for future in list(self.runtime.stragglers):
            future.cancel()

    def _tick(self) -> None:
        state, pool = self.journal.state, self.runtime.pool
        if state.status == "running" and time.monotonic() - self._watched_at >= _WATCH_SECONDS:
            self._watch()
            if self._cutting is None and ((self.watchers and state.turns) or self._is_waiting_on_a_model()):
                self._begin_cutting()
        if state.status == "running" and (self.pausing or (pool and pool.paused)):
            raise Halt("paused", "Paused by you.")

    def _is_waiting_on_a_model(self) -> bool:
        """Cutting competes for the interpreter, so it is done in time that would be idle."""
        last = self.journal.state.calls.get(len(self.journal.state.calls))
        return bool(last and not last.ended and last.began is not None and self.journal.now() - last.began > 0.1)

    def _begin_cutting(self) -> None:
        def cut() -> None:
            self.runtime.reader.prepare()
            self.lay_out()

        if self._cutting is None:
            self._cutting = threading.Thread(target=cut, name="rlm-cutting", daemon=True)
            self._cutting.start()

    def _watch(self) -> None:
        for watcher in list(self.watchers):
            watcher()
        if not self.watchers and self.runtime.pool is None and sys.stderr and sys.stderr.isatty():
            with self.journal.lock:
                line, running = progress_line(self.journal.state), self.journal.state.status == "running"
            print(f"\r{line[:79]:<79}", end="" if running else "\n", file=sys.stderr, flush=True)
        self._watched_at = time.monotonic()
