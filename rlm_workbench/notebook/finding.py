"""Which run a command means: the one in a variable, the one with an id, or the latest."""

from collections.abc import Mapping
from typing import Any

from rlm_workbench import api
from rlm_workbench.api import Run
from rlm_workbench.context import Context
from rlm_workbench.errors import Error
from rlm_workbench.notebook import flags
from rlm_workbench.views import wording
from rlm_workbench.views.markup import one_line

Namespace = Mapping[str, Any]


def held_runs(namespace: Namespace) -> dict[str, Run]:
    return {name: value for name, value in namespace.items() if isinstance(value, Run) and not name.startswith("_")}


def in_variable(names: list[str], latest: str, namespace: Namespace) -> tuple[str, Run]:
    """The run that is named, or else the latest, or else the only one."""
    held = held_runs(namespace)
    if len(names) > 1:
        raise Error(f"Name one run, not {' and '.join(names)}.")
    if not held and not (names and names[0] in namespace):
        raise Error(_offer_stored_run())
    names = names or ([latest] if latest in held else list(held))
    if len(names) != 1:
        raise Error(f"Name the run: {', '.join(held)}.")
    run = flags.variable(names[0], namespace)
    if not isinstance(run, Run):
        raise Error(f"{names[0]} is a {type(run).__name__}, not a run. Name a run, or none for the latest.")
    return names[0], run


def open_stored(which: str, variables: list[str], namespace: Namespace, **options: Any) -> Run:
    """Open a run on the context in these variables, or with none given in those that it was asked about."""
    if not variables:
        started = api.open_run(which).journal.state.started
        alike = [name for name, held in namespace.items() if isinstance(held, Context) and held.size == started.size]
        variables = started.variables or alike[:1] or ["context"]
        if missing := [name for name in variables if name not in namespace]:
            raise Error(
                f"The run needs its context. Run the cell that sets {' and '.join(missing)}, "
                f"or name another variable that holds it: %rlm open {which} VARIABLE"
            )
    values = {name: flags.variable(name, namespace) for name in variables}
    return api.open_run(which, values[variables[0]] if len(variables) == 1 else values, **options)


def _offer_stored_run() -> str:
    stored = api.runs()
    stored = stored[stored.status != "unreadable"]
    if stored.empty:
        return "There is no run yet. Start one with %%rlm."
    unfinished = stored[stored.status != "answered"]
    state = api.open_run((stored if unfinished.empty else unfinished).id.iloc[0]).journal.state
    which, command = ("latest", "open") if unfinished.empty else ("latest with no answer", "finish")
    return (
        f"This kernel has no run. Of those in this folder (%rlm runs), the {which} is "
        f"“{one_line(state.question, 60)}”, on {wording.setup(state)[0]}. "
        f"Add --model unless your default will do: %rlm {command} {state.id}"
    )
