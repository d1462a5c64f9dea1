"""Work that is done once, however many threads ask for it."""

import threading
from collections.abc import Callable
from typing import Any


class kept[T]:
    """Like functools.cached_property, with a lock for each instance."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        name, values = self.compute.__name__, vars(instance)
        with values.setdefault(f"_{name}_lock", threading.Lock()):
            if name not in values:
                values[name] = self.compute(instance)
        value: T = values[name]
        return value
