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
from rlm_workbench.api.connecting import set_up
from rlm_workbench.api.options import Options
from rlm_workbench.context import Context, Reader
from rlm_workbench.engine import interrupts
from rlm_workbench.engine.assembly import Engine, assemble
from rlm_workbench.engine.namespace import Namespace
from rlm_workbench.engine.setup import ContextView, Setup
from rlm_workbench.errors import Error
from rlm_workbench.jobs import stragglers
from rlm_workbench.jobs.budgeting import Ledger
from rlm_workbench.jobs.sender import Sender
from rlm_workbench.jobs.signals import Halt
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.journal import Journal, RunLog
from rlm_workbench.journal.kinds import Author, Status, Strategy
from rlm_workbench.models.manual import Manual
from rlm_workbench.views.progress import progress_line

IDLE_WORKERS = 2  # kept for runs that are not at work; the others keep a copy of their data
_AT_ONCE_CHARS = 200_000  # a larger context is cut while the first request is out
_WATCH_SECONDS = 0.05

_idle: collections.OrderedDict[int, weakref.ref[Driver]] = collections.OrderedDict()
_idle_lock = threading.Lock()


class Driver:
    def __init__(self, journal: Journal, context: Context, reader: Reader, options: Options, setup: Setup) -> None:
        self.journal, self.options, self.setup = journal, options, setup
        self.watchers: list[Callable[[], None]] = []
        self.pausing = False
        self.namespace = Namespace()
        self._view = ContextView.of(context, reader)
        self._working = threading.Lock()
        self._watched_at = 0.0
        self._cutting: threading.Thread | None = None
        weakly = weakref.proxy(self)  # so that a run which the user lets go frees its worker at once
        self._sender = Sender(RunLog(journal), Ledger(journal), reader.trace, lambda: weakly._tick())
        self.engine = self._assemble()
        weakref.finalize(self, self.namespace.close)

    def configure(self, options: Options) -> None:
        """Change the options. A mistake in them leaves the run as it was."""
        state, before = self.journal.state, self.journal.state.settings
        setup = set_up(options, self._view.context)
        settings = setup.settings
        if settings.strategy is Strategy.AUTO:
            settings = dataclasses.replace(settings, strategy=before.strategy)
        if settings.model == self.setup.root.name == Manual.name:  # a paste may be waiting in it
            setup = dataclasses.replace(setup, root=self.setup.root)
        if settings.sub_model == self.setup.sub.name == Manual.name:
            setup = dataclasses.replace(setup, sub=self.setup.sub)
        self.options, self.setup = options, dataclasses.replace(setup, settings=settings)
        self.journal.append(ev.Configured(settings))
        self.engine = self._assemble()
        if (settings.contract, settings.strategy) != (before.contract, before.strategy):
            kept = setup.contract.card(state.passes[-1].name)
            self.journal.append(ev.PassStarted(kept.name if kept else self.engine.rules.first_pass, by=Author.USER))

    def check(self) -> None:
        """Raise Error for a run that could not succeed."""
        context, strategy = self._view.context, self.journal.state.settings.strategy
        if context.size <= _AT_ONCE_CHARS or any(callable(cutting.chunking) for cutting in context.corpus.cuttings):
            self.lay_out()
        if strategy is Strategy.PLAIN:
            self.engine.baseline.check_fits()
        elif strategy is Strategy.RLM:
            self.engine.stop.check_feasible(self.setup.root.limits, self.setup.sub.limits)

    def store(self) -> None:
        if self.journal.path is None:
            home.keep(self.journal)

    def lay_out(self) -> None:
        context = self._view.context
        if self.journal.state.layout is None:
            with interrupts.at_once():
                event = ev.LaidOut(context.layout, context.fingerprint)
            with self.journal.lock:
                if self.journal.state.layout is None:
                    self.journal.append(event)

    @contextlib.contextmanager
    def holding(self) -> Iterator[None]:
        """Have the worker to oneself. Afterwards it is idle, and the longest idle ones are freed."""
        if not self._working.acquire(blocking=False):
            raise Error("The run is at work. Wait for it, or call pause() first.")
        try:
            self.pausing = False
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
                self.namespace.free()
            finally:
                self._working.release()

    def work(self, action: Callable[[], object]) -> None:
        """Do a stretch of work. However it stops, the run is left in a status from which it can go on."""
        journal, state = self.journal, self.journal.state
        # A cell of the user's own, on a run that has ended, leaves it as it ended.
        ended = ev.StatusChanged(state.status, state.reason, state.failure) if state.ended else None
        resting = ev.StatusChanged(Status.PAUSED)
        with interrupts.deferred(), self.holding():
            try:
                self.store()
                journal.start_clock()
                journal.append(ev.StatusChanged(Status.RUNNING))
                action()
            except Halt as halt:
                offered = halt.status is Status.FAILED and state.submissions
                resting = ev.StatusChanged(Status.PARTIAL if offered else halt.status, halt.reason, halt.failure)
            except Error as error:  # such as a worker that cannot start
                resting = ev.StatusChanged(Status.FAILED, str(error))
            except BaseException as error:
                cause = "Interrupted" if isinstance(error, KeyboardInterrupt) else f"Stopped by {type(error).__name__}"
                resting = ev.StatusChanged(Status.PAUSED, f"{cause}. The work is kept; finish() goes on.")
                raise
            finally:
                self._come_to_rest(ended or resting)

    def await_stragglers(self, seconds: float) -> None:
        """Give the sub-calls that were in flight at a pause so long to land."""
        deadline = time.monotonic() + seconds
        while stragglers.of_run(self.journal) and time.monotonic() < deadline:
            time.sleep(0.02)

    def cancel_stragglers(self, only_overdue: bool = False) -> None:
        for wave in stragglers.of_run(self.journal):
            wave.cancel(only_overdue)

    def _assemble(self) -> Engine:
        self._sender.ledger.root, self._sender.ledger.pool = self.setup.root, self.options.pool
        return assemble(self._sender, self._view, self.setup, self.namespace)

    def _come_to_rest(self, resting: ev.StatusChanged) -> None:
        journal, state = self.journal, self.journal.state
        if state.pending and state.pending.cell:  # a cell was cut short, so the variables are not the journal's
            self.namespace.close()
        if state.status is Status.RUNNING:
            journal.append(resting)
        journal.stop_clock()
        journal.mend_file()
        if state.ended:
            self.lay_out()
        else:
            self._begin_cutting()
        self._watch()

    def _tick(self) -> None:
        interrupts.check()
        state, pool = self.journal.state, self.options.pool
        if state.status is not Status.RUNNING:
            return
        if time.monotonic() - self._watched_at >= _WATCH_SECONDS:
            self.cancel_stragglers(only_overdue=True)  # each holds a reservation, and a place at its endpoint
            self._watch()
            if self._cutting is None and ((self.watchers and state.turns) or self._is_waiting_on_a_model()):
                self._begin_cutting()
        if self.pausing or (pool and pool.paused):
            raise Halt(Status.PAUSED, "Paused by you.")

    def _is_waiting_on_a_model(self) -> bool:
        """Cutting competes for the interpreter, so it is done in time that would be idle."""
        with self.journal.lock:
            last = next(reversed(self.journal.state.calls.values()), None)
        return bool(last and not last.ended and last.began is not None and self.journal.now() - last.began > 0.1)

    def _begin_cutting(self) -> None:
        def cut() -> None:
            self._view.reader.prepare()
            self.lay_out()

        if self._cutting is None:
            self._cutting = threading.Thread(target=cut, name="rlm-cutting", daemon=True)
            self._cutting.start()

    def _watch(self) -> None:
        with interrupts.at_once():
            for watcher in list(self.watchers):
                watcher()
        if not self.watchers and self.options.pool is None and sys.stderr and sys.stderr.isatty():
            with self.journal.lock:
                line = progress_line(self.journal.state, self.journal.now())
            running = self.journal.state.status is Status.RUNNING
            print(f"\r{line[:79]:<79}", end="" if running else "\n", file=sys.stderr, flush=True)
        self._watched_at = time.monotonic()
