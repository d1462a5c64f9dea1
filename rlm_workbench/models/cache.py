"""Stored replies, in a SQLite file that threads and kernels share."""

import contextlib
import hashlib
import json
import sqlite3
import threading
import time
import warnings
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rlm_workbench.errors import Error

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, used REAL NOT NULL, value TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS by_use ON entries (used);
"""
_DROP_OLDEST_TENTH = """
DELETE FROM entries WHERE key IN (SELECT key FROM entries ORDER BY used LIMIT (SELECT count(*) / 10 + 1 FROM entries))
"""
_AMONG = "key IN (SELECT value FROM json_each(?))"
_LOCK_SECONDS = 2.0


def key_of(*parts: object) -> str:
    """A key that is the same in every process for the same data."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_describe).encode()).hexdigest()


def _describe(value: object) -> object:
    schema = getattr(value, "model_json_schema", None)  # a pydantic model as `response_format`
    return schema() if schema else type(value).__qualname__


class _File:
    """The one connection that this process has to a cache file, however many runs use it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = threading.Lock()
        self.warned = False
        self._lock_seconds = _LOCK_SECONDS
        self._connection: sqlite3.Connection | None = None

    def connection(self) -> sqlite3.Connection:
        if self._connection is None or not self.path.exists():
            self.close()
            self._connection = self._open()
            weakref.finalize(self, self._connection.close).atexit = False  # a reply may still be on its way at exit
        return self._connection

    def wait_for_locks(self, seconds: float) -> None:
        """Set how long to wait while another process holds the file."""
        if seconds != self._lock_seconds and self._connection is not None:
            self._connection.execute(f"PRAGMA busy_timeout = {int(seconds * 1000)}")
        self._lock_seconds = seconds

    def _open(self) -> sqlite3.Connection:
        with contextlib.suppress(FileExistsError):
            self.path.parent.mkdir(mode=0o700, parents=True)
            (self.path.parent / ".gitignore").write_text("*\n", encoding="utf-8")
        if not self.path.exists():
            self.path.touch(mode=0o600)
        deadline = time.monotonic() + self._lock_seconds
        connection = sqlite3.connect(
            self.path, timeout=self._lock_seconds, isolation_level=None, check_same_thread=False
        )
        while True:
            try:
                connection.executescript(_SCHEMA)
                return connection
            except sqlite3.Error as error:
                # When two kernels turn a new file to WAL together, SQLite refuses one without waiting.
                if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                    connection.close()
                    raise
                time.sleep(0.01)

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None


_files: weakref.WeakValueDictionary[Path, _File] = weakref.WeakValueDictionary()
_files_lock = threading.Lock()


class Cache:
    """JSON values by key, in `folder`. Past `max_bytes`, those unused for longest go.

    A file that cannot be read or written gives one warning, and then behaves as if it held nothing.
    """

    def __init__(self, folder: Path, max_bytes: int = 256 * 2**20) -> None:
        self.path = Path(folder).resolve() / "cache.sqlite"
        self.max_bytes = max_bytes
        with _files_lock:
            self._file = _files.setdefault(self.path, _File(self.path))

    def get(self, key: str) -> Any:
        return self.get_many([key]).get(key)

    def get_many(self, keys: list[str]) -> dict[str, Any]:
        """The values of those keys that are stored."""
        found: dict[str, Any] = {}
        with self._guarded():
            database = self._file.connection()
            rows = database.execute(f"SELECT key, value FROM entries WHERE {_AMONG}", (json.dumps(keys),)).fetchall()
            found = {key: json.loads(text) for key, text in rows}
            if found:
                database.execute(f"UPDATE entries SET used = ? WHERE {_AMONG}", (time.time(), json.dumps(list(found))))
        return found

    def put(self, key: str, value: object) -> None:
        self.put_many({key: value})

    def put_many(self, values: Mapping[str, object]) -> None:
        texts = json.dumps({key: json.dumps(value) for key, value in values.items()})
        with self._guarded():
            database = self._file.connection()
            database.execute("REPLACE INTO entries SELECT key, ?, value FROM json_each(?)", (time.time(), texts))
            while _bytes_used(database) > self.max_bytes and database.execute(_DROP_OLDEST_TENTH).rowcount:
                pass
            self._file.wait_for_locks(_LOCK_SECONDS)

    @property
    def size(self) -> int:
        """The bytes in use: 0 when nothing is stored."""
        with self._guarded():
            if self.path.exists() and self._file.connection().execute("SELECT 1 FROM entries LIMIT 1").fetchall():
                return _bytes_used(self._file.connection())
        return 0

    def clear(self) -> None:
        """Forget everything. A damaged file is removed."""
        with self._file.lock:
            try:
                if self.path.exists():
                    self._empty()
            except (OSError, sqlite3.Error) as error:
                raise Error(f"The reply cache cannot be cleared ({error}). Delete {self.path} by hand.") from None
            self._file.warned = False

    def _empty(self) -> None:
        try:
            self._file.connection().executescript("DELETE FROM entries; VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname == "SQLITE_BUSY":
                raise
            self._file.close()
            for ending in ("", "-wal", "-shm"):
                Path(f"{self.path}{ending}").unlink(missing_ok=True)

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._file.lock:
            try:
                yield
            except (OSError, sqlite3.Error, json.JSONDecodeError) as error:
                self._file.wait_for_locks(0)  # until a write succeeds, so that a stuck file costs one wait in all
                if not self._file.warned:
                    self._file.warned = True
                    warnings.warn(
                        f"The reply cache {self.path} cannot be used ({error}), so work goes on without it. "
                        "Free some disk space, make its folder writable, or delete the file if it is damaged.",
                        stacklevel=1,
                    )


def _bytes_used(database: sqlite3.Connection) -> int:
    pages, free, page_bytes = (
        database.execute(f"PRAGMA {name}").fetchall()[0][0] for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * page_bytes)
