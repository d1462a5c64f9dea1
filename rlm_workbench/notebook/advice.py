"""How a run that has no answer can go on: with how much more budget, and by which magic."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from rlm_workbench.api import Run, defaults
from rlm_workbench.journal.kinds import LimitKind
from rlm_workbench.models import FailureKind, Model

DEFAULT_NAME = "rlm_run"
# For each limit: the least to add that gets a run any further, and that amount in words.
_INCREASES = {
    LimitKind.TURNS: (5, "{:,.0f} more turns"),
    LimitKind.CALLS: (10, "{:,.0f} more sub-calls"),
    LimitKind.TOKENS: (50_000, "{:,.0f} more tokens"),
    LimitKind.DOLLARS: (0.25, "${:,.2f} more"),
    LimitKind.SECONDS: (30, "{:,.0f} more seconds"),
}


class Increase(NamedTuple):
    field: str
    limit: float
    words: str


def budget_increase(run: Run) -> Increase | None:
    """For a run that a limit has ended: as much again."""
    state = run.journal.state
    if not state.ended or state.status == "answered" or state.limit_kind not in _INCREASES:
        return None
    (least, words), limit = _INCREASES[state.limit_kind], getattr(state.settings.budget, state.limit_kind)
    more = max(limit, least)
    return Increase(str(state.limit_kind), round(limit + more, 6), words.format(more))


def command_by_name(run: Run, name: str) -> str:
    """The magic that takes a run on while a variable holds it. It is the same on every run of a notebook."""
    return " ".join(["%rlm finish", name or run.id, *_remedy(run)])


def command_by_id(run: Run, name: str, namespace: Mapping[str, Any]) -> str:
    """The magic that takes a run on in any kernel. It repeats the options that a journal is not trusted with."""
    words = ["%rlm finish", run.id]
    if name not in ("", DEFAULT_NAME):
        words.append(f"--out {name}")
    given = vars(run.options).items()
    own = {option: value for option, value in given if value is not None and value is not defaults.get(option)}
    if run.journal.state.failure is not FailureKind.UNRECORDED:
        for option in ("model", "sub_model", "api_base"):
            if option in own:
                words.append(f"--{option.replace('_', '-')} {_as_typed(own[option], namespace)}")
    if "tools" in own and (tools := run.journal.state.settings.tools):
        words.append(f"--tools {','.join(tools)}")
    if own.get("sandbox") == "trusted":
        words.append("--sandbox trusted")
    return " ".join([*words, *_remedy(run)])


def _remedy(run: Run) -> list[str]:
    """The flags without which finishing would stop at the same place."""
    if increase := budget_increase(run):
        return [f"--max-{increase.field} {increase.limit}"]
    return ["--model provider/name"] if run.journal.state.failure is FailureKind.UNRECORDED else []


def _as_typed(value: str | Model, namespace: Mapping[str, Any]) -> str:
    if isinstance(value, str):
        return f'"{value}"' if " " in value else value
    holders = (name for name, held in namespace.items() if isinstance(held, Model) and held == value)
    return next((name for name in holders if not name.startswith("_")), "YOUR_MODEL")
