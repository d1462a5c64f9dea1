"""A run's options: their names, their defaults, and how later ones combine with earlier ones."""

import dataclasses
import difflib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rlm_workbench.errors import Error
from rlm_workbench.jobs.budgeting import Pool
from rlm_workbench.journal.budget import Budget
from rlm_workbench.models import Model, resolve

Function = Callable[..., Any]

defaults: dict[str, Any] = {}
"""Options for every run that does not give them. `%config RLM` writes here."""

_INTERNAL = ("sample", "pool")  # set by comparisons, and not offered in messages


@dataclass(frozen=True)
class Options:
    """The options as a caller gave them. None stands for one that was not given. `set_up` checks their values."""

    model: str | Model | None = None
    sub_model: str | Model | None = None
    api_base: str | None = None
    api_key: str | None = dataclasses.field(default=None, repr=False)
    contract: Any = None  # whatever Contract.load takes
    answer_type: Any = None
    budget: Budget | Mapping[str, Any] | None = None
    tools: Function | Sequence[Function] | Mapping[str, Function] | None = None
    depth: int | None = None
    strategy: str | None = None
    sandbox: str | None = None
    cache: bool | None = None
    sample: int | None = None
    pool: Pool | None = None

    @classmethod
    def given(cls, options: Mapping[str, Any]) -> Options:
        """These options over `rlm.defaults`."""
        return cls().changed(defaults).changed(options)

    def changed(self, changes: Mapping[str, Any]) -> Options:
        """`changes` over these. An endpoint never passes to another provider's model, nor a key to another endpoint."""
        for name in changes:
            _check_name(name)
        changes = {name: value for name, value in changes.items() if value is not None}
        old, new, sub = (_as_model(model) for model in (self.model, changes.get("model"), self.sub_model))
        moved = old and new and old.provider != new.provider
        implied: dict[str, Any] = {}
        if new and sub and sub == old and sub.is_offline:  # a recording, or the user, was playing both parts
            implied["sub_model"] = changes["model"]
        elif moved and sub:  # it stays where it was, or the new provider would get its prompts
            implied["sub_model"] = self.models()[1]
        if moved:
            implied |= {"api_base": None, "api_key": None}
        else:
            implied = self._access_replaced_by(changes) | implied
        if isinstance(changes.get("budget"), Mapping) and self.budget:
            earlier = vars(self.budget) if isinstance(self.budget, Budget) else self.budget
            changes["budget"] = {**earlier, **changes["budget"]}
        return dataclasses.replace(self, **implied | changes)

    def _access_replaced_by(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """These options less the endpoint and key that `changes` replace, and less any key whose endpoint they move."""
        old, new, sub = (_as_model(model) for model in (self.model, changes.get("model"), self.sub_model))
        endpoint = (old and old.params.get("api_base")) or self.api_base
        is_moved = ((new and new.params.get("api_base")) or changes.get("api_base") or endpoint) != endpoint
        replaced = {"api_base", "api_key"} if is_moved else changes.keys() & {"api_key"}
        remaining: dict[str, Any] = dict.fromkeys(replaced)
        if old and replaced & old.params.keys():
            remaining["model"] = _without(old, replaced)
        if is_moved and sub and "api_base" not in sub.params and sub.provider == (new or old or sub).provider:
            remaining["sub_model"] = _without(sub, {"api_key"}) if "api_key" in sub.params else self.sub_model
        return remaining

    def models(self) -> tuple[Model, Model]:
        """The root model and the sub-model, each with its endpoint."""
        root, sub = resolve(self.model, self.sub_model, self.api_base, self.api_key)
        # Beside an offline root, an endpoint can only be meant for the sub-model.
        if root.is_offline and self.sub_model:
            return root, resolve(self.sub_model, self.sub_model, self.api_base, self.api_key)[0]
        if root.is_offline and self.model:  # RLM_SUB_MODEL must not make such a run send text away
            return root, root
        return root, sub


def _check_name(name: str) -> None:
    names = [field.name for field in dataclasses.fields(Options)]
    if name in names:
        return
    if hasattr(Budget, limit := name.removeprefix("max_")):
        remedy = f"Use budget=rlm.Budget({limit}=...)."
    elif near := difflib.get_close_matches(name, names, 1):
        remedy = f"Did you mean {near[0]}?"
    else:
        remedy = f"The options are: {', '.join(each for each in names if each not in _INTERNAL)}."
    raise Error(f"There is no option {name!r}. {remedy}")


def _without(model: Model, names: set[str]) -> Model:
    return Model(model.name, **{name: value for name, value in model.params.items() if name not in names})


def _as_model(model: Any) -> Model | None:
    return model if model is None or isinstance(model, Model) else Model(model)
