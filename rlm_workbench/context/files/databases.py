"""Parquet files and SQLite databases. Each table becomes the text of a CSV, with its header on line 1."""

import csv
import io
import json
import sqlite3
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from unicodedata import normalize

lazy import arro3.core as arrow
lazy import arro3.io as arrow_io

from rlm_workbench.context.document import Document
from rlm_workbench.context.files.limits import Allowance
from rlm_workbench.context.files.naming import inner_path
from rlm_workbench.decoding import decode
from rlm_workbench.errors import Error

_BATCH = 128  # rows; few, since a batch is unpacked before its text is counted
_LIVE_JOURNAL = b"\xd9\xd5\x05\xf9"
_TABLES = """
    SELECT name, type FROM pragma_table_list
    WHERE schema = 'main' AND type != 'shadow' AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\' ORDER BY name
"""


def read_parquet(name: str, data: bytes, allowance: Allowance) -> Document:
    if data.endswith(b"PARE"):
        raise Error("encrypted; save a copy without the key")
    try:
        batches = arrow_io.read_parquet(data, batch_size=_BATCH)
        fields = list(map(batches.schema.field, range(len(batches.schema))))
        rows = (row for batch in batches for row in zip(*map(_values, batch.columns, fields, strict=True), strict=True))
        return _table(name, batches.schema.names, rows, allowance)
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # how Rust reports some damage, which `Exception` does not catch
            raise ValueError(str(error)) from error
        raise


def read_sqlite(
    name: str,
    data: bytes,
    log: bytes | None,
    journal: bytes | None,
    is_wanted: Callable[[str], bool],
    allowance: Allowance,
) -> Iterator[Document]:
    """A document for each table. One that cannot be read has no text, and says why in `unread`.

    `log` and `journal` are the -wal and -journal files beside it. The log holds the newest rows.
    """
    if journal and journal.startswith(_LIVE_JOURNAL):
        raise Error("a write to it is unfinished, as its -journal file shows; finish it, or open it once in SQLite")
    # Even to read, SQLite may write beside a database or fold the log into it, so it gets a copy.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "copy").write_bytes(data)
        if log:
            Path(folder, "copy-wal").write_bytes(log)
        with closing(sqlite3.connect(Path(folder, "copy"))) as database:
            database.text_factory = lambda stored: stored.decode("utf-8", "replace")
            database.execute("PRAGMA trusted_schema = OFF")
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, allowance.left)
            tables = database.execute(_TABLES).fetchall()
            if not tables:
                raise Error("empty: it holds no table")
            for table, kind in tables:
                if is_wanted(path := f"{name}/{inner_path(table)}"):
                    yield _stored_table(database, path, table, kind, allowance)


def _stored_table(database: sqlite3.Connection, name: str, table: str, kind: str, allowance: Allowance) -> Document:
    if kind == "view":
        return Document(name, "", unread="a view, which is not computed; the tables that it draws on are loaded")
    try:
        rows = database.execute('SELECT * FROM "{}"'.format(table.replace('"', '""')))
        return _table(name, [column[0] for column in rows.description], rows, allowance)
    except sqlite3.Error as error:
        return Document(name, "", unread=f"damaged, or in need of an extension of SQLite ({error})")


def _values(column: arrow.Array, field: arrow.Field) -> Iterable[object]:
    types, kind = arrow.DataType, column.type
    if field.metadata_str.get("ARROW:extension:name") == "arrow.uuid":
        return [value and uuid.UUID(bytes=value) for value in column.to_pylist()]
    is_time = types.is_timestamp(kind) or types.is_date(kind) or types.is_time(kind)
    if is_time or types.is_decimal(kind) or types.is_float32(kind) or types.is_float16(kind):
        # Python would drop nanoseconds, refuse a far year, and make 0.10000000149011612 of a short 0.1.
        column = column.cast(types.string())
    return column.to_pylist()


def _table(name: str, columns: Sequence[str], rows: Iterable[Sequence[object]], allowance: Allowance) -> Document:
    written = io.StringIO(newline=None)
    writer = csv.writer(written, lineterminator="\n")
    size = writer.writerow(columns)
    header = normalize("NFC", written.getvalue()[:-1])
    with_blobs: dict[str, None] = {}

    def shown(value: object, column: str) -> str:
        if not isinstance(value, bytes):
            return str(value)
        text = decode(value, "utf-8")
        if "\ufffd" not in text and "".join(text.split()).isprintable():
            return text
        with_blobs[column] = None
        return f"[blob of {len(value)} bytes]"

    def cell(value: object, column: str) -> object:
        if isinstance(value, list | dict):
            return json.dumps(value, ensure_ascii=False, default=lambda inner: shown(inner, column))
        return shown(value, column) if isinstance(value, bytes) else value

    allowance.spend(size)
    for row in rows:
        is_plain = {bytes, list, dict}.isdisjoint(map(type, row))
        allowance.spend(writer.writerow(row if is_plain else map(cell, row, columns, strict=True)))
    unread = f"the blobs in {', '.join(with_blobs)} are marked, and not read" if with_blobs else ""
    return Document(name, normalize("NFC", written.getvalue()), "table", header=header, unread=unread)
