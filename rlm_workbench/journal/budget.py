"""What a run may spend."""

from dataclasses import dataclass, fields

from rlm_workbench.errors import Error


@dataclass(frozen=True)
class Budget:
    """The limits of a run. `calls` counts sub-calls. None lifts the limit on tokens, dollars or seconds."""

    turns: int = 30
    calls: int = 300
    tokens: int | None = 5_000_000
    dollars: float | None = 2.0
    seconds: float | None = None
    cell_seconds: float = 30

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)):
            value = getattr(self, name)
            if value is None and name in ("tokens", "dollars", "seconds"):
                continue
            whole, may_be_zero = name in ("turns", "calls", "tokens"), name in ("calls", "dollars")
            is_number = isinstance(value, int | float) and not isinstance(value, bool)
            if not is_number or not (value > 0 or (may_be_zero and value == 0)) or (whole and value % 1):
                wanted = f"a {'whole ' if whole else ''}number {'from' if may_be_zero else 'above'} 0"
                raise Error(f"The budget's {name} must be {wanted}, not {value!r}.")
            if whole:
                object.__setattr__(self, name, int(value))


@dataclass
class Spend:
    """An amount of each thing that a budget limits."""

    turns: int = 0
    calls: int = 0
    tokens: int = 0
    dollars: float = 0.0

    def __add__(self, other: Spend) -> Spend:
        return Spend(
            self.turns + other.turns, self.calls + other.calls, self.tokens + other.tokens, self.dollars + other.dollars
        )

    def __neg__(self) -> Spend:
        return Spend(-self.turns, -self.calls, -self.tokens, -self.dollars)
