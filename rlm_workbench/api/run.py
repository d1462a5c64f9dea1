"""Run: one question, to be stepped through, steered, forked or finished."""

import dataclasses
import time
import weakref
from collections.abc import Callable
from typing import Any

from rlm_workbench.api.connecting import set_up
from rlm_workbench.api.driver import Driver
from rlm_workbench.api.home import new_identity
from rlm_workbench.api.options import Options
from rlm_workbench.api.results import Results
from rlm_workbench.api.variables import Variables
from rlm_workbench.context import Context, Reader
from rlm_workbench.errors import Error
from rlm_workbench.jobs.shapes import Shape
from rlm_workbench.jobs.signals import Refusal
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.journal import Journal
from rlm_workbench.journal.kinds import Author, Status, Strategy
from rlm_workbench.models.manual import Manual

LONGEST_QUESTION = 50_000
_FORK_WAIT_SECONDS = 5  # for replies in flight; a fork may be the way out from a provider that hangs

_runs: weakref.WeakSet[Run] = weakref.WeakSet()


class Run(Results):
    """One question worked under one contract. `rlm.ask`, `rlm.start` and `rlm.open_run` make one.

    Each method that makes it work blocks, and returns the run. `watchers` are called meanwhile, in that thread.
    """

    def __init__(self, journal: Journal, context: Context | None, options: Options, driver: Driver | None = None):
        self.journal, self.context = journal, context
        self.watchers: list[Callable[[], None]] = driver.watchers if driver else []
        self.options, self._driver = options, driver
        self._connected = driver is not None  # an opened run connects to no model until it is to go on
        self.is_finishing = False  # whether it was last asked to go to the end, and not to take a step
        _runs.add(self)

    def finish(self, **options: Any) -> Run:
        """Go to the end, also from `partial` or `failed`. Options such as a larger budget apply from here on."""
        if self.status != Status.ANSWERED:
            driver, self.is_finishing = self._reopened(options), True
            driver.work(driver.engine.loop.finish if self._loops else driver.engine.baseline.answer)
        return self

    def propose(self) -> Run:
        """Ask the model for the next cell, and pause before it runs."""
        if self._loops and not self.journal.state.ended:
            driver, self.is_finishing = self._reopened({}), False
            driver.work(driver.engine.loop.propose)
        return self

    def step(self, code: str | None = None, propose: bool = True) -> Run:
        """Run the proposed cell, or your own in its place. Then ask for the next, if `propose`, and pause."""
        if code is not None and (not isinstance(code, str) or not code.strip()):
            raise Error("A cell is a str of Python code. Call step() with nothing to run the proposed one.")
        if code is not None and self.journal.state.ended:
            driver = self._live()
            if not self._connected and self.options.model:
                self._configure({})
            driver.work(lambda: driver.engine.loop.step(code))
            return self
        return self._advance(lambda driver: driver.engine.loop.step(code), propose)

    def step_pass(self) -> Run:
        """Go to the end of this pass, and pause before the next one's first cell."""
        state = self.journal.state
        passes = len(state.passes)

        def through_the_pass(driver: Driver) -> None:
            while len(state.passes) == passes and not state.ended:
                driver.engine.loop.step()

        return self._advance(through_the_pass)

    def pause(self) -> None:
        """Hold the run, from a watcher or another thread. A running cell is stopped, and runs again later."""
        if self._driver:
            self._driver.pausing = True

    def close(self) -> None:
        """End the run and free its worker. Its results stay."""
        if driver := self._driver:
            self.pause()
            driver.cancel_stragglers()
            deadline = time.monotonic() + 5
            while self.status == Status.RUNNING and time.monotonic() < deadline:  # at work in another thread
                time.sleep(0.01)
            driver.cancel_stragglers()
            if self.status == Status.PAUSED:
                driver.engine.loop.ending.conclude("closed before it had an answer")
            self.journal.mend_file()
            driver.free()

    def __enter__(self) -> Run:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def tell(self, text: str) -> None:
        """Steer: the model gets this with its next request."""
        self._log(ev.Told(some_text(text, "What you tell the model")))

    def reject(self, hint: str = "") -> Run:
        """Drop the proposed cell. The model gets your hint with its next request."""
        if (turn := self.journal.state.pending) is None:
            raise Error("There is no proposed cell to reject. propose() asks for one.")
        with self._live().holding():
            self._log(ev.Rejected(turn.number, str(hint)))
        return self

    def add_note(self, kind: str, **fields: Any) -> None:
        """Save a note of your own, checked as the model's are."""
        try:
            note = self._live().engine.noting.save_note(kind, fields, Author.USER)
        except Refusal as refusal:
            raise Error(refusal.message) from None
        self.tell(f'I added a "{kind}" note: {note.fields}')

    def strike_note(self, note: int) -> None:
        """Withdraw a note by its number in `notes`."""
        kept = {each.id: each for each in self.journal.state.kept_notes}
        if note not in kept:
            raise Error(f"There is no note {note!r}. The notes are: {', '.join(map(str, kept)) or 'none'}.")
        self._log(ev.NoteStruck(int(note), Author.USER))
        self.tell(f'I struck this "{kept[note].kind}" note. Do not rely on it: {kept[note].fields}')

    def skip_pass(self) -> Run:
        """Go on to the next pass, whatever this one has yet to save."""
        following = self._live().engine.rules.next_card
        if following is None:
            raise Error("There is no later pass to skip to.")
        return self._enter(following.name)

    def repeat_pass(self) -> Run:
        """Begin the pass again. Just after a boundary, that is the pass that has ended."""
        state = self.journal.state
        worked = [turn.in_pass for turn in state.turns if turn.ran]
        return self._enter((worked or state.passes)[-1].name)

    @property
    def variables(self) -> Variables:
        """Copies of the data in the run's namespace: `run.variables["table"]`."""
        return Variables(self._live())

    @property
    def prompt(self) -> str | None:
        """With `model="manual"`: the text to copy into a chat, while the run waits for its reply."""
        return manual.prompt if (manual := self._waiting()) else None

    @property
    def chat(self) -> str | None:
        """Where `prompt` belongs, in words: in a new chat, or in the one that holds the earlier turns."""
        return manual.chat if (manual := self._waiting()) else None

    def paste(self, reply: str) -> Run:
        """Hand in the reply to `prompt`. Then `finish()` or `step()` goes on."""
        if (manual := self._waiting()) is None:
            raise Error('The run is not waiting for a reply. Only model="manual" takes pasted ones.')
        manual.paste(reply)
        return self

    def fork(self, turn: int | None = None, **options: Any) -> Run:
        """A new paused run that keeps the first `turn` turns, and pays for none of them."""
        count = len(self.journal.state.turns)
        turn = count if turn is None else turn
        if not hasattr(turn, "__index__") or not 0 <= turn <= count:
            raise Error(f"turn must be from 0 to {count}, the number of turns to keep, not {turn!r}.")
        return self._branch(turn, "", options)

    def follow_up(self, question: str, **options: Any) -> Run:
        """A new paused run for another question, on the same variables and notes. `answer_type` is not kept."""
        state = self.journal.state
        return self._branch(len(state.turns) - bool(state.pending), check_question(question), options)

    def ask(self, question: str, **options: Any) -> Run:
        """Answer a follow-up on the same variables and notes. It is a new run; this one keeps its answer."""
        return self.follow_up(question, **options).finish()

    @property
    def _loops(self) -> bool:
        return self.journal.state.settings.strategy is Strategy.RLM

    def _advance(self, action: Callable[[Driver], None], propose: bool = True) -> Run:
        if self.status == Status.ANSWERED:
            raise Error("The run has its answer. ask() follows it up, and fork() goes back to an earlier turn.")
        if not self._loops:
            return self.finish()
        driver, self.is_finishing = self._reopened({}), False

        def then_propose() -> None:
            action(driver)
            if propose:
                driver.engine.loop.propose()

        driver.work(then_propose)
        return self

    def _enter(self, name: str) -> Run:
        if self.status == Status.ANSWERED:
            raise Error("The run has its answer. fork() it to work through a pass again.")
        if self.pending is not None:
            self.reject()
        self._log(ev.PassStarted(name, by=Author.USER))
        return self

    def _log(self, event: ev.Event) -> None:
        self._live().store()
        self.journal.append(event)

    def _waiting(self) -> Manual | None:
        clients = [self._driver.setup.root, self._driver.setup.sub] if self._driver else []
        waiting = (client for client in clients if isinstance(client, Manual) and client.prompt)
        return next(waiting, None) if self.status == Status.PAUSED else None

    def _live(self) -> Driver:
        if self.context is None:
            raise Error("This run was opened without its context. To go on: rlm.open_run(path, context).")
        if self._driver is None:
            setup = set_up(self.options, self.context, offline=True)
            self._driver = Driver(self.journal, self.context, Reader(self.context), self.options, setup)
            self._driver.watchers = self.watchers
        return self._driver

    def _reopened(self, changes: dict[str, Any]) -> Driver:
        """The driver, connected and with these options, for a run that is to go on even if it had ended."""
        driver, state = self._live(), self.journal.state
        if changes or state.ended or not self._connected:
            self._configure(changes)
        if state.ended:
            self.journal.append(ev.StatusChanged(Status.PAUSED))
        return driver

    def _configure(self, changes: dict[str, Any]) -> None:
        driver, options = self._live(), self._changed(changes)
        with driver.holding():
            driver.configure(options)
        self.options, self._connected = options, True

    def _changed(self, changes: dict[str, Any]) -> Options:
        """A journal's model names are used only at an endpoint that the caller gives, never at a provider's own."""
        stored, options = self.journal.state.settings, self.options
        own_sub_model = stored.sub_model if stored.sub_model != stored.model else None
        if self._connected:
            if changes.get("model"):  # models that the environment named are named now, so that each keeps its endpoint
                model, sub_model = options.model or stored.model, options.sub_model or own_sub_model
                options = dataclasses.replace(options, model=model, sub_model=sub_model)
            return options.changed(changes)
        options = options.changed(changes)
        if options.model is None and (options.api_base or stored.model == stored.sub_model == Manual.name):
            options = dataclasses.replace(options, model=stored.model)
        if options.model and options.sub_model is None and own_sub_model:
            if not (options.api_base and stored.model.split("/")[0] == own_sub_model.split("/")[0]):
                raise Error(f"This run had a sub-model of its own, {own_sub_model}. To go on, pass sub_model= too.")
            options = dataclasses.replace(options, sub_model=own_sub_model)
        return options

    def _branch(self, turn: int, question: str, changes: dict[str, Any]) -> Run:
        parent = self._live()
        parent.lay_out()
        assert self.context is not None
        options = dataclasses.replace(self._changed(changes), pool=changes.get("pool"))
        if question:
            options = dataclasses.replace(options, answer_type=changes.get("answer_type"))
        if (question or turn == len(self.journal.state.turns)) and self.status != Status.RUNNING:
            parent.await_stragglers(_FORK_WAIT_SECONDS)
        journal = self.journal.copy_through(turn)
        if question:  # it leaves an unfinished cell behind, but not what that cell has paid for
            journal.adopt_replies(self.journal)
        if not question and journal.state.question != self.question:  # forked from before its own question was asked
            question = self.question
        journal.append(ev.Forked(*new_identity(), question))
        setup = set_up(options, self.context, offline=True)
        driver = Driver(journal, self.context, Reader(self.context), options, setup)
        driver.configure(options)
        if question:
            journal.append(ev.PassStarted(driver.engine.rules.first_pass))
        driver.check()
        driver.store()
        return Run(journal, self.context, options, driver)

    def _shape(self) -> Shape | None:
        if self._driver:
            return self._driver.setup.shape
        return None if self.options.answer_type is None else Shape.of(self.options.answer_type)

    def _lay_out(self) -> None:
        if self.context is not None and self.journal.state.layout is None:
            self._live().lay_out()


def live_runs() -> list[Run]:
    """The runs that this process still holds, the oldest first."""
    return sorted(_runs, key=lambda run: run.id)


def check_question(question: Any) -> str:
    if len(some_text(question, "The question")) > LONGEST_QUESTION:
        raise Error(f"The question has {len(question):,} characters. A long text belongs in the context.")
    return str(question)


def some_text(text: Any, what: str) -> str:
    if not isinstance(text, str) or not text.strip():
        raise Error(f"{what} must be a str with some words in it, not {text!r:.60}.")
    return text
