"""Child runs: a part of the question, worked in a loop of its own on the parent's budget, journal and heat."""

import dataclasses
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, NamedTuple

from rlm_workbench.context import merge
from rlm_workbench.contracts import Contract
from rlm_workbench.engine.loop import Loop
from rlm_workbench.engine.rules import Rules
from rlm_workbench.engine.setup import ContextView, Setup
from rlm_workbench.engine.tools.admission import Admission
from rlm_workbench.engine.tools.call import ToolCall
from rlm_workbench.engine.tools.reading import check_scope, scope_of
from rlm_workbench.errors import Error
from rlm_workbench.jobs.prompts import fenced
from rlm_workbench.jobs.sender import Sender
from rlm_workbench.jobs.signals import Halt
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.budget import Spend
from rlm_workbench.journal.digest import digest
from rlm_workbench.journal.kinds import JobKind, Status
from rlm_workbench.journal.state import FIRST_PASS, State
from rlm_workbench.models import FailureKind
from rlm_workbench.models.manual import Manual
from rlm_workbench.sandbox import decode

CHILD_TURNS = 10
_AT_ONCE = 6  # each has a worker


class _Child(NamedTuple):
    name: str
    question: str
    view: ContextView
    map: str


@dataclass(frozen=True)
class Delegating:
    sender: Sender
    setup: Setup
    rules: Rules
    admission: Admission
    make_loop: Callable[[Sender, ContextView, Setup], Loop]

    def rlm_query(self, call: ToolCall, question: str, where: Any = None) -> Any:
        [answer] = self.rlm_query_batched(call, [question], [where])
        if answer is None:
            raise Error(call.remarks[-1])
        return answer

    def rlm_query_batched(self, call: ToolCall, questions: list[str], where: Any = None) -> list[Any]:
        if not isinstance(questions, list | tuple) or not all(isinstance(each, str) and each for each in questions):
            raise Error("Give the questions as a list of str.")
        places = where if isinstance(where, list | tuple) else [where] * len(questions)
        if len(places) != len(questions):
            raise Error(f"`where` needs one entry a question: {len(questions)}, not {len(places)}.")
        log = self.sender.log
        children = [self._child(call, index, *pair) for index, pair in enumerate(zip(questions, places, strict=True))]
        new = sum(child.name not in log.top.children for child in children)
        items = [ev.JobItem(f"at {n}", digest=digest(child.question, child.map)) for n, child in enumerate(children)]
        started = ev.JobStarted(
            id=0, turn=call.turn.number, tool=call.index, kind=JobKind.CHILDREN, items=items, model=self.setup.sub.name
        )
        with self.admission.starting(call, started):
            if new:
                self.admission.check_calls(call, new)
        job = call.turn.jobs[call.index]
        if new and (limit := self.sender.ledger.limit_passed_by(Spend(calls=1), ahead=True)):
            raise limit
        self._work_all(children, job.started.id, self._child_setup())
        call.remarks += [result.error for _, result in sorted(job.results.items()) if result.failure]
        return [_answer(log.top.children[child.name]) for child in children]

    def _child(self, call: ToolCall, index: int, question: str, where: Any) -> _Child:
        """A child that has answered this already, for a cell that went wrong; or else a new one."""
        log, taken = self.sender.log, call.taken().child_runs
        view, description = self._part(call, where)
        # The name is the same when an interrupted cell runs again, so the child goes on where it stopped.
        place = digest(question, view.whole)[:4]
        name = f"{log.child}/{call.turn.number}.{call.index + 1}.{index + 1}-{place}".lstrip("/")
        if name not in log.top.children:
            name = self._answered_before(question, description, place, taken) or name
        taken.add(name)
        return _Child(name, question, view, description)

    def _answered_before(self, question: str, description: str, place: str, taken: set[str]) -> str | None:
        """The name of a child of this run that answered the same of the same part, and whose answer is not taken."""
        log, asked = self.sender.log, (question, description, self.setup.sub.name)
        for name, child in list(log.top.children.items()):
            is_own = name.rpartition("/")[0] == log.child and name.endswith(place)
            is_same = (child.question, child.started.map, child.settings.model) == asked
            if is_own and is_same and child.status is Status.ANSWERED and name not in taken:
                return name
        return None

    def _part(self, call: ToolCall, where: Any) -> tuple[ContextView, str]:
        """The child's part of the context, and its map."""
        view, context = self.rules.view, self.rules.view.context
        if where is None:
            return dataclasses.replace(view, whole=scope_of(call, self.rules)), self.sender.log.state.started.map
        try:
            selected = context.select(where)
            spans, texts = merge(selected), {context.ref(span): context.text(span) for span in selected}
        except Error:
            if not isinstance(where, str) or len(where) < 200:
                raise
            # Not a ref, but the text itself.
            spans, texts = view.reader.trace(where, remember=False).spans, {"the text": where}
        check_scope(call, self.rules, spans, "That part")
        (first, text), total = next(iter(texts.items())), sum(map(len, texts.values()))
        kind = f"a str: {first}" if len(texts) == 1 else f"a dict of {len(texts)} texts, by ref: {list(texts)[:30]}"
        description = f"`context` is {kind}. It has {total:,} characters, and begins:\n{fenced(text[:600])}"
        variables = {"context": text if len(texts) == 1 else texts}
        return dataclasses.replace(view, whole=spans, own_variables=variables), description

    def _child_setup(self) -> Setup:
        """The sub-model is a child's root. It may do what the parent's present pass may."""
        actions = sorted({*self.setup.contract.actions_of(self.rules.card), "submit"})
        contract, parent = Contract.load("default").change(actions=actions), self.setup.settings
        settings = dataclasses.replace(
            parent,
            model=self.setup.sub.name,
            contract=contract.model_dump(),
            answer_schema=None,
            budget=dataclasses.replace(parent.budget, turns=CHILD_TURNS),
        )
        return dataclasses.replace(self.setup, settings=settings, contract=contract, shape=None, root=self.setup.sub)

    def _work_all(self, children: list[_Child], job: int, setup: Setup) -> None:
        stopping, top = threading.Event(), self.sender.log.top

        def tick() -> None:
            if stopping.is_set():
                raise Halt(Status.PAUSED, "")

        def work(index: int, child: _Child) -> None:
            sender = self.sender.for_child(child.name, tick)
            if child.name not in top.children:
                size = child.view.context.size
                sender.log.append(ev.Started(child.name, top.created, child.question, setup.settings, size, child.map))
                sender.log.append(ev.PassStarted(FIRST_PASS))
            _finish(self.make_loop(sender, child.view, setup))
            self.sender.log.append(ev.ResultsArrived(job, [_result(index, child.name, sender.log.state)]))

        with ThreadPoolExecutor(1 if setup.sub.name == Manual.name else _AT_ONCE, "rlm-child") as threads:
            try:
                futures = [threads.submit(work, *pair) for pair in enumerate(children)]
                while wait(futures, timeout=0.04).not_done:
                    self.sender.tick()
            finally:
                stopping.set()
        for future in futures:
            future.result()


def _finish(loop: Loop) -> None:
    try:
        loop.sender.tick()
        if not loop.log.state.ended:
            loop.log.append(ev.StatusChanged(Status.RUNNING))
            loop.finish()
    except Halt as halt:
        if not loop.log.state.ended:
            loop.log.append(ev.StatusChanged(halt.status, halt.reason, halt.failure))
        if halt.status is Status.PAUSED:
            raise
    finally:
        loop.namespace.close()


def _result(index: int, name: str, child: State) -> ev.Result:
    if child.status is Status.ANSWERED:
        return ev.Result(index, child_run=name)
    error = f"Child run {index} ended {child.status} and is None. {child.reason}"
    return ev.Result(index, failure=child.failure or FailureKind.UNUSABLE, error=error)


def _answer(child: State) -> Any:
    return decode(child.answer.answer) if child.answer and child.status is Status.ANSWERED else None
