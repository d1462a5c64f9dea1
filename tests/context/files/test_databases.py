import io
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from arro3.core import Array, DataType, Table, list_array
from arro3.io import write_parquet

import rlm_workbench as rlm
from rlm_workbench.context.files import limits
from rlm_workbench.context.tools.items import items
from rlm_workbench.errors import Error
from tests.support.files import load
from tests.support.packing import texts, zipped


def parquet(columns, compression="zstd(1)"):
    write_parquet(Table.from_pydict(columns), out := io.BytesIO(), compression=compression)
    return out.getvalue()


def database(script, name="a.db"):
    connection = sqlite3.connect(name)
    connection.executescript(script)
    return connection


@pytest.mark.parametrize("compression", ["uncompressed", "snappy", "gzip(1)", "zstd(1)"])
def test_parquet_values_are_written_as_they_are_meant(compression):
    columns = {
        "cheese": Array(['Hill, "blue"', None], DataType.string()),
        "wheels": Array([2**62 + 1, None], DataType.int64()),
        "share": Array.from_numpy(np.array([0.1, 2.5], np.float32)),
        "made": Array([1_700_000_000_123_456_789, 0], DataType.int64()).cast(DataType.timestamp("ns")),
        "tags": list_array(Array([0, 2, 2], DataType.int32()), Array(["é", "b"], DataType.string())),
        "raw": Array([b"\0\1", b"words"], DataType.binary()),
    }
    document = load("a.parquet", parquet(columns, compression))
    assert document.text.splitlines() == [
        "cheese,wheels,share,made,tags,raw",
        '"Hill, ""blue""",4611686018427387905,0.1,2023-11-14T22:13:20.123456789,"[""é"", ""b""]",[blob of 2 bytes]',
        ",,2.5,1970-01-01T00:00:00,[],words",
    ]
    assert "blobs in raw" in document.unread


def test_a_small_table_that_would_make_a_huge_text_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "ANY_EXPANSION_UP_TO", 1 << 20)
    with pytest.raises(Error, match="unpacks to more than"):
        load("a.parquet", parquet({"same": Array(["x" * 1_000] * 3_000, DataType.string())}))


def test_each_table_has_its_header_and_rows_that_can_be_cited_and_mapped():
    database("""
        CREATE TABLE "odd ""loans" (id INTEGER PRIMARY KEY AUTOINCREMENT, tool, photo);
        INSERT INTO "odd ""loans" VALUES (1, 'Cider' || char(13, 10) || 'press', x'89504e00'), (2, NULL, NULL);
        CREATE VIRTUAL TABLE notes USING fts5(note); INSERT INTO notes VALUES ('Oil it');
        CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n;
    """).close()
    context = rlm.load("a.db")
    assert [(row.ref, row.header, row.text) for row in items(context.corpus, "rows", list)] == [
        ("a.db/notes:L2", "note", "Oil it\n"),
        ('a.db/odd "loans:L2-L3', "id,tool,photo", '1,"Cider\npress",[blob of 4 bytes]\n'),
        ('a.db/odd "loans:L4', "id,tool,photo", "2,,\n"),
    ]
    skipped = dict(context.skipped_files)
    assert "view" in skipped["a.db/endless"] and "photo" in skipped['a.db/odd "loans']
    assert list(texts("a.db", include="notes")[0]) == ["a.db/notes"]


def test_rows_that_are_only_in_the_log_are_read_and_no_file_is_changed():
    Path("d").mkdir()
    with closing(database("PRAGMA journal_mode = WAL; CREATE TABLE t(a); INSERT INTO t VALUES ('new')", "d/a.db")):
        before = {path.name: path.read_bytes() for path in Path("d").iterdir()}
        found, skipped = texts("d")
        assert found == {"a.db/t": "a\nnew\n"} and "part of its database" in skipped["a.db-wal"]
        assert before == {path.name: path.read_bytes() for path in Path("d").iterdir()}
    assert texts("a.zip", zipped(before))[0] == {"a.zip/a.db/t": "a\nnew\n"}


def test_half_a_write_is_not_passed_off_as_the_data():
    script = "CREATE TABLE t(a); PRAGMA cache_size = 1; BEGIN; INSERT INTO t VALUES (zeroblob(500000))"
    with closing(database(script)), pytest.raises(Error, match="unfinished"):
        load("a.db")


def test_a_database_of_credentials_stays_out():
    database("CREATE TABLE t(a); INSERT INTO t VALUES (1)", "credentials.db").close()
    with pytest.raises(Error, match="secrets"):
        load("credentials.db")


def test_a_file_that_is_cut_short_is_refused():
    database("CREATE TABLE t(a); INSERT INTO t VALUES (zeroblob(50000))").close()
    whole = {"b.db": Path("a.db").read_bytes(), "b.parquet": parquet({"a": Array([1], DataType.int8())})}
    for name, data in whole.items():
        with pytest.raises(Error, match="damaged"):
            load(name, data[: len(data) // 2])
