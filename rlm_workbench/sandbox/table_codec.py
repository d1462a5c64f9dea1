"""The codec's part for numpy and pandas: arrays and tables as lists of simple values, and back."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

# A type's name comes from untrusted data, and both libraries do much with a name (some open files).
_ARRAY_TYPE = re.compile(r"bool|object|u?int(8|16|32|64)|float(16|32|64)|complex(64|128)")
_TIME_TYPE = re.compile(r"(datetime|timedelta)64\[(D|h|m|s|ms|us|ns)\]")
_COLUMN_TYPE = re.compile(rf"{_ARRAY_TYPE.pattern}|str|string|boolean|U?Int(8|16|32|64)|Float(32|64)")
_ZONE = re.compile(r"(?!dateutil)[A-Za-z_]+(/[\w+-]+)*|UTC[+-]\d\d:\d\d")
_LARGEST_TEXT_ARRAY = 100_000_000  # characters, once every item is padded to the longest


def take_apart(value: Any) -> tuple[str, Any] | None:
    """The kind and the parts of an array, Series or DataFrame; None for anything else."""
    if isinstance(value, pd.DataFrame):
        data = [_column(column) for _, column in value.items()]
        return "dataframe", {"columns": _index(value.columns), "index": _index(value.index), "data": data}
    if isinstance(value, pd.Series):
        return "series", {"name": value.name, "index": _index(value.index), "data": _column(value)}
    if isinstance(value, np.ndarray):
        return "array", _array(value)
    return None


def simplify(value: Any) -> Any:
    """A scalar, index or column of either library as the nearest built-in value. Anything else is returned as it is."""
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = pd.Series([value]).iloc[0]
    if value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, pd.Timestamp):
        return value.to_pydatetime(warn=False)
    if isinstance(value, pd.Timedelta):
        return value.to_pytimedelta()
    if isinstance(value, pd.Period | pd.Interval | pd.DateOffset | np.dtype | pd.api.extensions.ExtensionDtype):
        return str(value)
    if isinstance(value, np.floating):
        return float(value)
    if isinstance(value, np.complexfloating):
        return complex(value)
    if isinstance(value, np.generic | np.ndarray | pd.Index | pd.api.extensions.ExtensionArray):
        return value.tolist()
    return value


def _array(array: Any) -> dict[str, Any]:
    dtype = array.dtype.name
    if _TIME_TYPE.fullmatch(dtype):
        array = array.astype("int64")
    elif not _ARRAY_TYPE.fullmatch(dtype):
        dtype = "str" if array.dtype.kind == "U" else "object"
    return {"dtype": dtype, "shape": list(array.shape), "values": array.ravel().tolist()}


def _build_array(parts: dict[str, Any]) -> Any:
    dtype, values = parts["dtype"], parts["values"]
    if _TIME_TYPE.fullmatch(dtype):
        flat = np.fromiter(values, "int64").view(dtype)
    elif dtype == "str":
        texts = [str(value) for value in values]
        fits = len(texts) * max(map(len, texts), default=0) <= _LARGEST_TEXT_ARRAY
        flat = np.array(texts, dtype=str if fits else object)
    else:
        flat = np.fromiter(values, _checked(_ARRAY_TYPE, dtype))
    return flat.reshape(parts["shape"])


def _column(column: Any) -> dict[str, Any]:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return {"categories": _column(dtype.categories), "ordered": dtype.ordered, "codes": column.array.codes.tolist()}
    if isinstance(dtype, pd.DatetimeTZDtype):
        zone = str(dtype.tz) if _ZONE.fullmatch(str(dtype.tz)) else "UTC"
        return {"times": column.array.tz_convert(None).to_numpy(), "zone": zone}
    if _TIME_TYPE.fullmatch(dtype.name):
        return {"times": column.to_numpy(), "zone": None}
    return {"dtype": dtype.name if _COLUMN_TYPE.fullmatch(dtype.name) else "object", "values": column.tolist()}


def _build_column(parts: dict[str, Any]) -> Any:
    if "categories" in parts:
        categories = pd.Index(_build_column(parts["categories"]))
        return pd.Series(pd.Categorical.from_codes(parts["codes"], categories, bool(parts["ordered"])))
    if "times" in parts:
        times = pd.Series(parts["times"])
        return times.dt.tz_localize("UTC").dt.tz_convert(_checked(_ZONE, parts["zone"])) if parts["zone"] else times
    return pd.Series(list(parts["values"]), dtype=_checked(_COLUMN_TYPE, parts["dtype"]))


def _index(index: Any) -> dict[str, Any]:
    return {"names": list(index.names), "levels": [_column(index.get_level_values(n)) for n in range(index.nlevels)]}


def _build_index(parts: dict[str, Any]) -> Any:
    levels = [_build_column(level) for level in parts["levels"]]
    if len(levels) > 1:
        return pd.MultiIndex.from_arrays(levels, names=parts["names"])
    return pd.Index(levels[0], dtype=levels[0].dtype, name=parts["names"][0])


def _build_series(parts: dict[str, Any]) -> Any:
    series = _build_column(parts["data"]).set_axis(_build_index(parts["index"]))
    series.name = parts["name"]
    return series


def _build_frame(parts: dict[str, Any]) -> Any:
    index = _build_index(parts["index"])
    columns = [_build_column(column) for column in parts["data"]]
    if any(len(column) != len(index) for column in columns):
        raise ValueError("a column is not as long as the index")
    frame = pd.DataFrame(dict(enumerate(columns)), index=range(len(index)))
    return frame.set_axis(index).set_axis(_build_index(parts["columns"]), axis="columns")


def _checked(allowed: re.Pattern[str], name: str) -> Any:
    if not allowed.fullmatch(name):
        raise ValueError(name)
    return name


BUILDERS: dict[str, Callable[[Any], Any]] = {"array": _build_array, "series": _build_series, "dataframe": _build_frame}
