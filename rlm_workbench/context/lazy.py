"""Work that is done once, however many threads ask for it, and that lets the others run meanwhile."""

import contextlib
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

T = TypeVar("T")
_BRIEFLY = 0.0001  # seconds


class kept(Generic[T]):
    """Like functools.cached_property, which has one lock for all instances on Python 3.11 and none after it."""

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


@contextlib.contextmanager
def giving_way() -> Iterator[None]:
    """For long work in the background. A turn wakes a thread some 30 times, and each would wait 5 ms for the GIL."""
    usual = sys.getswitchinterval()
    if usual <= 2 * _BRIEFLY:  # other work is giving way already, and will put the interval back
        yield
        return
    sys.setswitchinterval(_BRIEFLY)
    try:
        yield
    finally:
        sys.setswitchinterval(usual)
