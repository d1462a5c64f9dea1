"""From a run's options to its set-up: everything that can be checked before a request is, and models are connected."""

import annotationlib
import dataclasses
import inspect
import keyword
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from rlm_workbench.api.home import home
from rlm_workbench.api.options import Options
from rlm_workbench.context import Context
from rlm_workbench.contracts import ACTIONS, Contract
from rlm_workbench.engine.setup import Setup
from rlm_workbench.errors import Error
from rlm_workbench.jobs.shapes import Shape
from rlm_workbench.journal.budget import Budget
from rlm_workbench.journal.events import Settings
from rlm_workbench.journal.kinds import Strategy
from rlm_workbench.models import Cache, Client, Model, connect
from rlm_workbench.models.manual import Manual
from rlm_workbench.models.recorded import Recorded, Recording
from rlm_workbench.sandbox import choose

MANUAL_CALLS = 6
_BUILT_IN_TOOLS = {"get_output", "get_notes", "next_pass", *(name for names in ACTIONS.values() for name in names)}


def set_up(options: Options, context: Context, offline: bool = False) -> Setup:
    """`offline` connects no model."""
    contract = Contract.load(_or(options.contract, "default"))
    tools = _tools(_or(options.tools, ()), context)
    shape = None if options.answer_type is None else Shape.of(options.answer_type)
    depth, strategy, sample = _or(options.depth, 1), _or(options.strategy, Strategy.RLM), _or(options.sample, 0)
    if not isinstance(depth, int) or not 1 <= depth <= 4:
        raise Error(f"depth must be 1, 2, 3 or 4, not {depth!r}.")
    if strategy not in list(Strategy):
        raise Error(f"There is no strategy {strategy!r}. Choose {', '.join(Strategy)}.")
    if type(sample) is not int:
        raise Error(f"sample must be a whole number, not {sample!r}.")
    if not isinstance(options.cache, bool | None):
        raise Error(f"cache must be True or False, not {options.cache!r}.")
    for name in context.variables.keys() & _BUILT_IN_TOOLS:
        raise Error(f"The variable {name!r} has the name of a function in the model's cells. Rename it.")
    root, sub = (Manual(),) * 2 if offline else _clients(options, context)
    settings = Settings(
        model=root.name,
        sub_model=sub.name,
        contract=contract.model_dump(),
        budget=budget_of(_or(options.budget, {}), by_hand=isinstance(sub, Manual)),
        sandbox=choose(_or(options.sandbox, "auto"), context.variables),
        strategy=Strategy(strategy),
        depth=depth,
        answer_schema=shape.schema if shape else None,
        tools={name: _described(name, tool) for name, tool in tools.items()},
        sample=sample,
        endpoint=root.endpoint,
        sub_endpoint=sub.endpoint,
        unpriced=sorted({client.name for client in (root, sub) if client.limits.is_price_assumed}),
    )
    if shape is None and contract.answer.fields:
        shape = Shape.of_fields(contract.answer.fields)
    return Setup(settings, contract, shape, tools, root, sub)


def _or(given: Any, default: Any) -> Any:
    return default if given is None else given


def _clients(options: Options, context: Context) -> tuple[Client, Client]:
    (root, sub), reuse = options.models(), options.cache is not False
    first = _client(root, context, reuse)
    return first, first if sub == root else _client(sub, context, reuse)


def _client(model: Model, context: Context, reuse: bool) -> Client:
    if model.name == Manual.name:
        return Manual()
    if model.name.startswith("recorded:"):
        path = Path(model.name.removeprefix("recorded:")).expanduser()
        return Recorded(Recording.read(path), lambda: context.fingerprint)
    return connect(model, Cache(home()), reuse=reuse)


def budget_of(given: Any, by_hand: bool) -> Budget:
    if isinstance(given, Mapping):
        for name in given.keys() - vars(Budget()).keys():
            raise Error(f"A budget has no {name!r}. It has: {', '.join(vars(Budget()))}.")
        return Budget(**{"calls": MANUAL_CALLS, **given} if by_hand else given)
    if not isinstance(given, Budget):
        raise Error(f"budget must be like rlm.Budget(dollars=0.5), not {given!r}.")
    return dataclasses.replace(given, calls=MANUAL_CALLS) if by_hand and given.calls == Budget.calls else given


def _tools(given: Any, context: Context) -> dict[str, Callable[..., Any]]:
    listed = given if isinstance(given, Mapping | list | tuple) else [given]
    pairs = listed.items() if isinstance(listed, Mapping) else [(getattr(t, "__name__", ""), t) for t in listed]
    tools: dict[str, Callable[..., Any]] = {}
    for name, tool in pairs:
        if not callable(tool) or inspect.iscoroutinefunction(tool):
            raise Error(f"Each tool must be an ordinary function, not {tool!r}.")
        if not (isinstance(name, str) and name.isidentifier()) or keyword.iskeyword(name):
            raise Error('A tool needs a name that a cell can call. Pass tools={"name": function}.')
        if name in {*_BUILT_IN_TOOLS, *context.variables, *tools}:
            raise Error(f'The name {name!r} is taken in cells. Pass tools={{"another_name": {name}}}.')
        tools[name] = tool
    return tools


def _described(name: str, tool: Callable[..., Any]) -> str:
    """The tool's line in the prompt. Defaults are left out: one may be a secret, or print as an address."""
    try:
        signature = inspect.signature(tool, annotation_format=annotationlib.Format.FORWARDREF)
    except ValueError:
        return f"{name}(...)"
    shown = [p if p.default is p.empty else p.replace(default=...) for p in signature.parameters.values()]
    summary = " ".join((inspect.getdoc(tool) or "").split())[:600]
    line = f"{name}{signature.replace(parameters=shown)}".replace("Ellipsis", "...")
    return f"{line}: {summary}" if summary else line
