"""Keeps the originals of DataFrames, Series and arrays, and tells cheaply whether a cell has changed its copy."""

import sys
from typing import Any

from rlm_workbench.sandbox.codec import is_instance
from rlm_workbench.sandbox.worker.runtime import Held


def hold_tables(value: Any, met: dict[int, Any]) -> Any:
    """Put a holder in the place of every table and array inside the value."""
    if "numpy" not in sys.modules or isinstance(value, str | int | float):
        return value
    if id(value) not in met:
        met[id(value)] = value
        if is_instance(value, "pandas", "DataFrame") or is_instance(value, "pandas", "Series"):
            met[id(value)] = _HeldTable(value)
        elif is_instance(value, "numpy", "ndarray"):
            met[id(value)] = _HeldArray(value)
        elif isinstance(value, dict | list):
            for key in value if isinstance(value, dict) else range(len(value)):
                value[key] = hold_tables(value[key], met)
    return met[id(value)]


class _HeldTable(Held):
    """Copy-on-write makes a copy free, and gives a copy new blocks as soon as it is written to."""

    def __init__(self, table: Any) -> None:
        pandas = sys.modules["pandas"]
        if pandas.__version__.startswith("2."):
            pandas.set_option("mode.copy_on_write", True)
        self._table = table
        self._parts: list[Any] = []

    def copy(self) -> Any:
        twin = self._table.copy(deep=False)
        self._parts = _parts(twin)
        return twin

    def __eq__(self, twin: Any) -> bool:
        if type(twin) is not type(self._table) or _labels(twin) != _labels(self._table):
            return False
        parts = _parts(twin)
        if list(map(id, parts)) != list(map(id, self._parts)) and not self._table.equals(twin):
            return False
        self._parts = parts
        return True


def _parts(table: Any) -> list[Any]:
    return [*table.axes, *(block.values for block in table._mgr.blocks)]


def _labels(table: Any) -> list[Any]:
    return [table.name if table.ndim == 1 else None, *(list(axis.names) for axis in table.axes)]


class _HeldArray(Held):
    def __init__(self, array: Any) -> None:
        self._array = array

    def copy(self) -> Any:
        return self._array.copy()

    def __eq__(self, twin: Any) -> bool:
        same_form = type(twin) is type(self._array) and twin.shape == self._array.shape
        return bool(same_form and twin.tobytes() == self._array.tobytes())
