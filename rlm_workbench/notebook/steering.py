"""The ways in which a run goes on, the same for a button and a magic."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rlm_workbench.api import Run
from rlm_workbench.journal.kinds import Strategy
from rlm_workbench.models import FailureKind
from rlm_workbench.notebook.advice import budget_increase


def _go_on(run: Run) -> None:
    pending = run.journal.state.pending
    if run.is_finishing:
        run.finish()
    elif pending and pending.cell:  # the reply was for a sub-call of this cell
        run.step()
    else:
        run.propose()


@dataclass(frozen=True)
class Move:
    """`start` sets the run going. `resume` takes it on from a pasted reply, and a move that `waits` blocks for each."""

    start: Callable[[Run], object]
    resume: Callable[[Run], object] = _go_on
    waits: bool = False


def then_propose(change: Callable[[Run], object]) -> Move:
    def start(run: Run) -> None:
        change(run)
        if run.status == "paused":
            run.propose()

    return Move(start)


def step(code: str | None = None) -> Move:
    return Move(lambda run: run.step(code))


def finish(**options: Any) -> Move:
    return Move(lambda run: run.finish(**options), waits=True)


def finish_pass(run: Run) -> Move:
    passes = max(len(run.journal.state.passes), 1)

    def go_on(run: Run) -> Run:
        return run.step_pass() if len(run.journal.state.passes) == passes else run.propose()

    return Move(go_on, go_on)


def _after_own_cell(code: str, move: Move) -> Move:
    """The move, once the user's cell has run in place of the proposed one."""

    def start(run: Run) -> None:
        ended_before = run.journal.state.ended
        run.step(code, propose=False)
        state = run.journal.state
        if ended_before or not (state.ended or state.pending):  # neither its answer, nor a pause in it
            move.start(run)

    return Move(start, move.resume)


PROPOSE = Move(Run.propose)
STAY = Move(lambda run: None)


def move_of(button: str, run: Run, typed: str | None) -> Move:
    """What a button does. `typed` is the hint for Reject, and for the others a cell that stands in the Edit box."""
    if button == "reject":
        return then_propose(lambda run: run.reject(typed or ""))
    if button == "step":
        return step(typed) if typed or run.pending is not None else PROPOSE
    increase = budget_increase(run)
    move = {
        "pass": finish_pass(run),
        "finish": finish(),
        "more": finish(budget={increase.field: increase.limit} if increase else None),
        "manual": finish(model="manual"),
        "skip": then_propose(Run.skip_pass),
        "repeat": then_propose(Run.repeat_pass),
    }[button]
    return _after_own_cell(typed, move) if typed else move


def offers(run: Run) -> list[str]:
    """The buttons that apply to a run as it stands."""
    state = run.journal.state
    if state.status == "running":
        return ["pause", "tell"] if state.settings.strategy is Strategy.RLM else ["pause"]
    if run.context is None:
        return []
    names = ["fork", *_ways_to_finish(run)]
    if state.settings.strategy is not Strategy.RLM:
        return names
    names += ["edit", "variables"]
    if state.ended:
        return names
    names += ["tell", "note"]
    names += [] if run.prompt else ["step", "pass"]
    names += ["reject"] if state.pending else []
    return names + (["skip", "repeat"] if len(state.settings.contract.get("passes") or ()) > 1 else [])


def _ways_to_finish(run: Run) -> list[str]:
    """Plain Finish is not offered where it would stop at the same place."""
    if run.status == "answered" or run.prompt:
        return []
    if budget_increase(run):
        return ["more"]
    return ["manual"] if run.journal.state.failure is FailureKind.UNRECORDED else ["finish"]
