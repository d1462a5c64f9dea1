"""The small type language of a note's or an answer's fields: `text`, `list?`, `high | low`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

SHAPES = {
    "text": "str",
    "number": "number",
    "list": "list",
    "ref": "ref",
    "refs": "list of refs, names or globs",
    "quote": "exact quote",
    "evidence": "[{ref, quote}]",
}
_JSON_TYPES = {"text": "string", "ref": "string", "quote": "string", "number": "number"}


@dataclass(frozen=True)
class FieldType:
    kind: str  # one of SHAPES, or "choice"
    optional: bool = False
    choices: tuple[str, ...] = ()

    @classmethod
    def parse(cls, spec: str) -> FieldType:
        name, optional = spec.strip().removesuffix("?").strip(), spec.strip().endswith("?")
        if "|" in name:
            return cls("choice", optional, tuple(choice.strip() for choice in name.split("|")))
        if name not in SHAPES:
            raise ValueError(
                f"{spec!r} is not a field type. Use {', '.join(SHAPES)}, or choices such as 'high | low'; "
                "end it with ? if the field is optional"
            )
        return cls(name, optional)

    def __str__(self) -> str:
        shape = "|".join(f'"{choice}"' for choice in self.choices) or SHAPES[self.kind]
        return f"{shape} (optional)" if self.optional else shape

    def schema(self) -> dict[str, Any]:
        return {"enum": list(self.choices)} if self.choices else {"type": _JSON_TYPES.get(self.kind, "array")}

    def fit(self, value: Any) -> Any:
        """The value in this type's shape. One item stands for a list of one, and a choice may be in any case."""
        if self.kind == "choice":
            by_name = {choice.lower(): choice for choice in self.choices}
            if str(value).lower() in by_name:
                return by_name[str(value).lower()]
        elif self.kind in ("list", "refs", "evidence"):
            if isinstance(value, set):
                return sorted(value, key=str)
            return list(value) if isinstance(value, list | tuple) else [value]
        elif isinstance(value, int | float if self.kind == "number" else str) and not isinstance(value, bool):
            return value
        raise ValueError(f"must be {self}")


def missing_fields(types: Mapping[str, FieldType], given: Mapping[str, Any]) -> list[str]:
    """The fields that are not optional, and that `given` leaves out or empty."""
    return [name for name, wanted in types.items() if not wanted.optional and given.get(name) in (None, "")]
