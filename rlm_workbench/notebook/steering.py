"""The ways in which a run goes on, the same for a button and a magic."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import yaml

from rlm_workbench.api import Run
from rlm_workbench.errors import Error


@dataclass(frozen=True)
class Move:
    """`start` sets the run going. `resume` takes it on from a pasted reply, and a move that `waits` blocks for each."""

    start: Callable[[Run], object]
    resume: Callable[[Run], object]
    waits: bool = False


def _to_next_cell(run: Run) -> None:
    pending = run.journal.state.pending
    if pending and pending.cell:  # the reply was for a sub-call of this cell
        run.step()
    else:
        run.propose()


def then_propose(change: Callable[[Run], object]) -> Move:
    def start(run: Run) -> None:
        change(run)
        if run.status == "paused":
            run.propose()

    return Move(start, _to_next_cell)


def step(code: str | None = None) -> Move:
    return Move(lambda run: run.step(code), _to_next_cell)


def finish(**options: Any) -> Move:
    return Move(lambda run: run.finish(**options), Run.finish, waits=True)


def finish_pass(run: Run) -> Move:
    passes = max(len(run.journal.state.passes), 1)
    return Move(
        Run.step_pass, lambda run: run.step_pass() if len(run.journal.state.passes) == passes else run.propose()
    )


PROPOSE = Move(Run.propose, _to_next_cell)
STAY = Move(lambda run: None, _to_next_cell)


def offers(run: Run) -> list[str]:
    """The buttons that apply to a run as it stands."""
    state = run.journal.state
    if state.status == "running":
        return ["pause", "tell"]
    if run.context is None:
        return []
    if state.ended:
        return ["edit", "variables", "fork"] + ["finish"] * (state.status == "failed")
    names = ["edit", "tell", "note", "variables", "fork"]
    names += [] if run.prompt else ["step", "pass", "finish"]
    names += ["reject"] if state.pending else []
    return names + (["skip", "repeat"] if len(state.settings.contract.get("passes") or ()) > 1 else [])


def note_form(run: Run) -> str:
    """YAML for the user to fill in, with the fields of the contract's first kind of note."""
    kinds = run.journal.state.settings.contract.get("notes")
    if not kinds:
        return "kind: finding\ntext: "
    kind, shape = next(iter(kinds.items()))
    others = f"  # or {', '.join(list(kinds)[1:])}" if len(kinds) > 1 else ""
    return "\n".join([f"kind: {kind}{others}", *(f"{field}: " for field in shape["fields"])])


def add_note(run: Run, form: str) -> None:
    try:
        fields = yaml.safe_load(form)
    except yaml.YAMLError as error:
        raise Error(f"The note is not valid YAML. Put text that has a colon in quotes. {error}") from None
    if not isinstance(fields, dict) or not isinstance(fields.get("kind"), str):
        raise Error("Write the note as lines of `name: value`, beginning with its kind, as in `kind: finding`.")
    run.add_note(**{str(name): value for name, value in fields.items() if value is not None})
