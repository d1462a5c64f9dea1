"""The rules of a run."""

import functools
import json
import os
from importlib import resources
from pathlib import Path
from typing import Any, Self

import pydantic

from rlm_workbench.contracts.lint import Findings, lint
from rlm_workbench.contracts.parts import (
    Part,
    Terms,
    parse_yaml,
)
from rlm_workbench.contracts.text import card_html, contract_text
from rlm_workbench.decoding import decode
from rlm_workbench.errors import Error

BUILT_IN = ("default", "loose", "codebase", "document", "aggregate", "long_output")


class Contract(Terms):
    """The rules of a run. `extends` names a built-in contract whose parts this one changes."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _extend(cls, data: Any) -> Any:
        if not isinstance(data, dict) or not (base := data.get("extends")):
            return data
        if base not in BUILT_IN:
            raise ValueError(f"extends: {base!r} is not built in. Use one of {', '.join(BUILT_IN)}")
        return _changed(_built_in(base).model_dump(), data)

    @pydantic.model_validator(mode="after")
    def _can_be_kept(self) -> Self:
        names = [card.name for card in self.passes]
        if len(set(names)) < len(names):
            raise ValueError("passes: two have the same name. Rename one")
        if "submit" not in (self.actions_of(self.passes[-1]) if self.passes else self.actions):
            place = f"passes[{len(names) - 1}].actions" if names else "actions"
            raise ValueError(f"{place}: no run could end with an answer. Add submit")
        wanted = [("stop.notes", self.stop.notes, self.actions)]
        wanted += [(f"passes[{i}].save", card.save, self.actions_of(card)) for i, card in enumerate(self.passes)]
        for place, counts, actions in wanted:
            for kind in counts.keys() - self.notes.keys():
                raise ValueError(f"{place}: {kind!r} is not a kind of note. Declare it, with its fields, under notes")
            if counts and "note" not in actions:
                raise ValueError(f"{place}: notes are wanted, but not allowed. Add note to the actions")
        return self

    @classmethod
    def load(cls, source: str | os.PathLike[str] | Contract) -> Contract:
        """A built-in contract by its name, or one from a YAML file."""
        if isinstance(source, Contract):
            return source
        if source in BUILT_IN:
            return cls(extends=str(source))
        if not isinstance(source, str | os.PathLike) or not os.path.isfile(source):  # noqa: PTH113
            raise Error(f"No contract {source!r}. Give a YAML file, a Contract, or one of {', '.join(BUILT_IN)}.")
        try:
            return cls.from_yaml(decode(Path(source).read_bytes()))
        except Error as error:
            raise Error(f"{source}: {error}") from None

    def change(self, **parts: Any) -> Contract:
        """A copy with these parts changed. A dict changes only the keys that it names; None removes one.

        `passes` takes a whole list, or a dict of changes by pass name.
        """
        return self.restore(_changed(self.model_dump(), parts))

    @classmethod
    def restore(cls, stored: dict[str, Any]) -> Contract:
        """The contract exactly as a journal holds it, whatever has become of the built-in that it extends."""
        whole: dict[str, Any] = stored | {"extends": ""}
        return cls(**whole).model_copy(update={"extends": stored.get("extends", "")})

    @property
    def identity(self) -> str:
        """What its author chose, so the same after a built-in contract is reworded."""
        base = _built_in(self.extends) if self.extends in BUILT_IN else Contract()
        before, after = (
            each.model_dump() | {"passes": {card.name: card.model_dump() for card in each.passes}}
            for each in (base, self)
        )
        return json.dumps([_difference(before, after), list(after["passes"])], sort_keys=True)

    @property
    def prompt(self) -> str:
        """The text that this contract adds to the model's instructions."""
        return contract_text(self)

    def lint(self) -> Findings:
        """The mistakes that make a run answer early, wander or never end."""
        return lint(self)

    def to_yaml(self) -> str:
        return Part.to_yaml(self.model_copy(update={"extends": ""}))

    def __repr__(self) -> str:
        return f"Contract({self.name!r}, passes={[card.name for card in self.passes]}, notes={list(self.notes)})"

    def _repr_html_(self) -> str:
        return card_html(self)


@functools.cache
def _built_in(name: str) -> Contract:
    return Contract(**parse_yaml((resources.files(__package__) / "builtin" / f"{name}.yaml").read_text("utf-8")))


def _changed(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for name, value in changes.items():
        if value is None:
            result.pop(name, None)
        elif name == "passes" and isinstance(value, dict):
            cards = _changed({card["name"]: card for card in base["passes"]}, value)
            result[name] = [{"name": key} | card if isinstance(card, dict) else card for key, card in cards.items()]
        elif isinstance(value, dict) and value and isinstance(base.get(name), dict):
            result[name] = _changed(base[name], value)
        else:
            result[name] = value
    return result


def _difference(base: Any, other: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(other, dict)):
        return other
    keys = [key for key in base | other if base.get(key) != other.get(key)]
    return {key: _difference(base.get(key), other.get(key)) for key in keys}
