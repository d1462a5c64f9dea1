"""A run's options: their defaults, their checks, and what they come to."""

import dataclasses
import difflib
import inspect
import keyword
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from rlm_workbench.api.home import home
from rlm_workbench.context import Context
from rlm_workbench.contracts import Contract
from rlm_workbench.engine.budget import Budget
from rlm_workbench.engine.cell import TOOLS
from rlm_workbench.engine.delegation import DELEGATING
from rlm_workbench.engine.events import Settings
from rlm_workbench.engine.shapes import Shape
from rlm_workbench.errors import Error
from rlm_workbench.models import Cache, Client, Model, connect, resolve
from rlm_workbench.models.manual import Manual
from rlm_workbench.models.recorded import Recorded, Recording
from rlm_workbench.sandbox import choose

Options = dict[str, Any]

defaults: Options = {}
"""Options for every run that does not give them. `%config RLM` writes here."""

OPTIONS = "model sub_model api_base api_key contract answer_type budget tools depth strategy sandbox cache sample pool"
STRATEGIES = ("rlm", "plain", "rag", "auto")
MANUAL_CALLS = 6


class Setup(NamedTuple):
    settings: Settings
    contract: Contract
    shape: Shape | None
    tools: dict[str, Callable[..., Any]]
    root: Client
    sub: Client


def combined(base: Options, changes: Options) -> Options:
    """`changes` over `base`. An endpoint never passes to another provider's model, nor a key to another endpoint."""
    for name in changes.keys() - set(OPTIONS.split()):
        near = difflib.get_close_matches(name, OPTIONS.split(), 1)
        field = name.removeprefix("max_")
        remedy = f"Did you mean {near[0]}?" if near else f"The options are: {', '.join(OPTIONS.split()[:-2])}."
        raise Error(
            f"There is no option {name!r}. "
            + (f"Use budget=rlm.Budget({field}=...)." if hasattr(Budget, field) else remedy)
        )
    changes, base = {name: value for name, value in changes.items() if value is not None}, dict(base)
    old, new, sub = (_as_model(model) for model in (base.get("model"), changes.get("model"), base.get("sub_model")))
    moved = old and new and old.provider != new.provider
    rehomed = "api_base" in changes and base.get("api_base") not in (None, changes["api_base"])
    if new and sub and sub == old and sub.is_offline:  # a recording, or the user, was playing both parts
        base["sub_model"] = changes["model"]
    elif moved and sub:  # it stays where it was, or the new provider would get its prompts
        base["sub_model"] = _models(base)[1]
    for name in ["api_base", "api_key"] if moved else ["api_key"] if rehomed else []:
        base.pop(name, None)
    if isinstance(changes.get("budget"), Mapping) and (earlier := base.get("budget")):
        changes["budget"] = {**(vars(earlier) if isinstance(earlier, Budget) else earlier), **changes["budget"]}
    return base | changes


def _as_model(model: Any) -> Model | None:
    return model if model is None or isinstance(model, Model) else Model(model)


def set_up(options: Options, context: Context, offline: bool = False) -> Setup:
    """Check everything that can be checked before a request. `offline` connects no model."""
    contract, tools = Contract.load(options.get("contract", "default")), _tools(options.get("tools", ()), context)
    wanted = options.get("answer_type")
    shape = None if wanted is None else Shape.of(wanted)
    depth, strategy = options.get("depth", 1), options.get("strategy", "rlm")
    if not isinstance(depth, int) or not 1 <= depth <= 4:
        raise Error(f"depth must be 1, 2, 3 or 4, not {depth!r}.")
    if strategy not in STRATEGIES:
        raise Error(f"There is no strategy {strategy!r}. Choose {', '.join(STRATEGIES)}.")
    if type(options.get("sample", 0)) is not int:
        raise Error(f"sample must be a whole number, not {options['sample']!r}.")
    if not isinstance(options.get("cache", True), bool):
        raise Error(f"cache must be True or False, not {options['cache']!r}.")
    for name in context.variables.keys() & {*TOOLS, *DELEGATING}:
        raise Error(f"The variable {name!r} has the name of a function in the model's cells. Rename it.")
    root, sub = (Manual(), Manual()) if offline else _clients(options, context)
    settings = Settings(
        model=root.name,
        sub_model=sub.name,
        contract=contract.model_dump(),
        budget=budget_of(options.get("budget", {}), by_hand=isinstance(sub, Manual)),
        sandbox=choose(options.get("sandbox", "auto"), context.variables),
        strategy=strategy,
        depth=depth,
        answer_schema=shape.schema if shape else None,
        tools={name: _described(name, tool) for name, tool in tools.items()},
        sample=options.get("sample", 0),
    )
    if shape is None and contract.answer.fields:
        shape = Shape.of_fields(contract.answer.fields)
    return Setup(settings, contract, shape, tools, root, sub)


def _models(options: Options) -> tuple[Model, Model]:
    model, sub_model = options.get("model"), options.get("sub_model")
    access = options.get("api_base"), options.get("api_key")
    root, sub = resolve(model, sub_model, *access)
    if root.is_offline:
        # An endpoint can only be meant for the sub-model. RLM_SUB_MODEL must not make such a run send text away.
        sub = resolve(sub_model, sub_model, *access)[0] if sub_model else root if model else sub
    return root, sub


def _clients(options: Options, context: Context) -> tuple[Client, Client]:
    root, sub = _models(options)
    first = _client(root, options, context)
    return first, first if sub == root else _client(sub, options, context)


def _client(model: Model, options: Options, context: Context) -> Client:
    if model.name == "manual":
        return Manual()
    if model.name.startswith("recorded:"):
        path = Path(model.name.removeprefix("recorded:")).expanduser()
        return Recorded(Recording.read(path), lambda: context.fingerprint)
    return connect(model, Cache(home()), reuse=options.get("cache", True))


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
        if name in {*TOOLS, *DELEGATING, *context.variables, *tools}:
            raise Error(f'The name {name!r} is taken in cells. Pass tools={{"another_name": {name}}}.')
        tools[name] = tool
    return tools


def _described(name: str, tool: Callable[..., Any]) -> str:
    """The tool's line in the prompt. Defaults are left out: one may be a secret, or print as an address."""
    try:
        signature = inspect.signature(tool)
    except ValueError:
        return f"{name}(...)"
    shown = [p if p.default is p.empty else p.replace(default=...) for p in signature.parameters.values()]
    summary = " ".join((inspect.getdoc(tool) or "").split())[:600]
    return f"{name}{signature.replace(parameters=shown)}".replace("Ellipsis", "...") + f": {summary}" * bool(summary)
