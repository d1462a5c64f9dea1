"""Rows as a DataFrame, with pandas imported only when one is wanted."""

from collections.abc import Iterable
from typing import Any

lazy import pandas as pd


def frame(rows: Iterable[Any], columns: str) -> pd.DataFrame:
    return pd.DataFrame([[_storable(value) for value in row] for row in rows], columns=columns.split())


def _storable(value: Any) -> Any:
    """pandas refuses a lone surrogate."""
    return value.encode(errors="replace").decode() if isinstance(value, str) and not value.isascii() else value
