"""Pickles the host's values into a form that the worker of each back end can load."""

import datetime
import enum
import pickle
import sys
from collections.abc import Collection, Mapping
from typing import IO, Any

from rlm_workbench.sandbox.codec import SURROGATE, is_instance, record_fields

_PIECE = 2**20
_TABLE_LIBRARIES = {"numpy", "pandas"}
_CONFINED_LIBRARIES = {*sys.stdlib_module_names, *_TABLE_LIBRARIES, "pyarrow", "dateutil", "pytz"}
_PORTABLE_TYPES = {datetime.date, datetime.timedelta, datetime.timezone}


class ParcelWriter(pickle.Pickler):
    """Writes one message. An object whose class the worker lacks goes as the nearest plain data."""

    def __init__(self, stream: IO[bytes], backend: str) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self._backend = backend
        self._texts: dict[int, tuple[str, bytearray]] = {}

    def persistent_id(self, obj: Any) -> bytearray | None:
        # Pickle would leave a UTF-8 copy attached to the user's str for as long as that lives (unless it is
        # ASCII), and would hold up every other thread while it copied a long one.
        if type(obj) is not str or (obj.isascii() and len(obj) <= _PIECE):
            return None
        if id(obj) not in self._texts:
            data = bytearray()
            for start in range(0, len(obj), _PIECE):
                piece = obj[start : start + _PIECE]
                if self._backend == "portable" and not piece.isascii():
                    piece = SURROGATE.sub("\ufffd", piece)
                data += piece.encode("utf-8", "surrogatepass")
            self._texts[id(obj)] = obj, data
        return self._texts[id(obj)][1]

    def reducer_override(self, obj: Any) -> Any:
        if (type(obj) is datetime.datetime and obj.tzinfo is None) or callable(obj) or self._worker_has(obj):
            return NotImplemented
        # Pickle wants a call that rebuilds the object; this one hands back its stand-in.
        return list.pop, ([_stand_in(obj)],)

    def _worker_has(self, value: Any) -> bool:
        kind = type(value)
        library = kind.__module__.partition(".")[0]
        if self._backend == "trusted":
            return library not in ("__main__", "rlm_workbench") and "<locals>" not in kind.__qualname__
        if self._backend == "confined":
            return library in _CONFINED_LIBRARIES
        if kind in (datetime.datetime, datetime.time):
            return value.tzinfo is None or type(value.tzinfo) is datetime.timezone
        return kind in _PORTABLE_TYPES or library == "decimal"


def _stand_in(value: Any) -> Any:
    if is_instance(value, "pandas", "DataFrame"):
        return _records(value)
    if is_instance(value, "pandas", "Series"):
        return value.tolist() if _is_numbered(value) else value.to_dict()
    if type(value).__module__.partition(".")[0] in _TABLE_LIBRARIES:
        from rlm_workbench.sandbox.table_codec import simplify

        if (simple := simplify(value)) is not value:
            return simple
    if isinstance(value, datetime.datetime):
        offset = value.utcoffset()
        zone = None if offset is None else datetime.timezone(offset)
        return datetime.datetime.combine(value.date(), value.time(), zone)
    if isinstance(value, enum.Enum):
        return value.value
    if (fields := record_fields(value)) is not None:
        return fields
    if isinstance(value, Mapping):
        return dict(value)
    base: Any
    for base in (str, int, float, bytes, tuple, set):
        if isinstance(value, base):
            return base(value)
    return list(value) if isinstance(value, Collection) else str(value)


def _is_numbered(table: Any) -> bool:
    return bool(table.index.name is None and table.index.dtype.kind in "iu")


def _records(frame: Any) -> list[dict[Any, Any]]:
    """A dict for each row, with None for what is missing. An index that says something becomes a column."""
    if not _is_numbered(frame):
        frame = frame.reset_index(allow_duplicates=True)
    keys: list[Any] = []
    for key in frame.columns:
        while key in keys:
            key = f"{key}_"
        keys.append(key)
    columns = [_cells(column) for _, column in frame.items()]
    return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)] or [{} for _ in frame.index]


def _cells(column: Any) -> list[Any]:
    if str(column.dtype).startswith("datetime64") and column.dt.tz is None:  # no Timestamp is made for each row
        return list(column.to_numpy("datetime64[us]").tolist())
    return list(column.astype(object).where(column.notna().to_numpy(), None).tolist())
