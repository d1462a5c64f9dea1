"""A run's variables, as a mapping."""

from collections.abc import Iterator, Mapping
from typing import Any

from rlm_workbench.api.driver import Driver
from rlm_workbench.printable import printable


class Variables(Mapping[str, Any]):
    """What the run's cells have set. Each look-up gives a copy."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver

    def describe(self) -> dict[str, str]:
        """Each name, with its type and size."""
        with self._driver.holding():
            return self._driver.namespace.names()

    def __getitem__(self, name: str) -> Any:
        with self._driver.holding():
            return self._driver.namespace.get(name)

    def __contains__(self, name: object) -> bool:
        return name in self.describe()

    def __iter__(self) -> Iterator[str]:
        return iter(self.describe())

    def __len__(self) -> int:
        return len(self.describe())

    def __repr__(self) -> str:
        return printable("\n".join(f"{name}: {what}" for name, what in self.describe().items())) or "No variables yet."
