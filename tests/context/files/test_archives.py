import bz2
import gzip
import io
import lzma
import stat
import struct
import tarfile
import zipfile
from compression import zstd
from pathlib import Path

import docx
import pytest

import rlm_workbench as rlm
from rlm_workbench.context.files import limits, read_files
from rlm_workbench.errors import Error
from tests.support.files import load, write
from tests.support.packing import tarred, texts, zipped

NOTES = {"notes/well.txt": "The well is deep.\n", "stock.csv": "item,count\nrake,4\n"}
PACKERS = {
    "a.zip": zipped,
    "a.tar": tarred,
    "a.tgz": lambda members: tarred(members, "gz"),
    "a.tar.bz2": lambda members: tarred(members, "bz2"),
    "a.tar.xz": lambda members: tarred(members, "xz"),
}
each_archive = pytest.mark.parametrize(("name", "pack"), PACKERS.items())


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", zstd)])
def test_a_compressed_file_is_read_as_what_it_holds(suffix, module):
    packed = module.compress(b"item,count\n") + module.compress(b"rake,4\n")
    document = load(f"a.csv.{suffix}", packed)
    assert (document.text, document.header) == ("item,count\nrake,4\n", "item,count")
    with pytest.raises(Error, match="secrets"):
        load(f"id_rsa.{suffix}", packed)
    with pytest.raises(Error, match="damaged"):
        load(f"b.csv.{suffix}", packed[:-6])


@each_archive
def test_members_are_named_under_the_archive_and_reach_cells_as_a_dict(name, pack):
    write({name: pack(NOTES)})
    context = rlm.load(name)
    assert context.variables["context"] == {f"{name}/{path}": text for path, text in NOTES.items()}
    assert context.read(f"{name}/stock.csv:L2").strip() == "rake,4"


def test_members_go_to_their_own_readers_however_deep():
    file, word = docx.Document(), io.BytesIO()
    file.add_paragraph("The gate is oak.")
    file.save(word)
    inner = tarred({"gate.docx": word.getvalue(), "a.log.gz": gzip.compress(b"valve stuck\n")}, "gz")
    found, skipped = texts("a.zip", zipped({"in.tgz": inner, "bad.pdf": "no", "lib.jar": zipped(NOTES)}))
    assert found == {"a.zip/in.tgz/gate.docx": "The gate is oak.\n", "a.zip/in.tgz/a.log.gz": "valve stuck\n"}
    assert "damaged" in skipped["a.zip/bad.pdf"] and "binary" in skipped["a.zip/lib.jar"]


@each_archive
def test_secrets_and_tools_folders_stay_out(name, pack):
    left_out = [".env", "b/id_rsa", ".ssh/config", "node_modules/a/b.js", "env/pyvenv.cfg", "env/a.py", ".git/HEAD"]
    key = "-----BEGIN {}-----\nFiction\n".format("PRIVATE KEY")
    found, skipped = texts(name, pack(dict.fromkeys([*left_out, "__MACOSX/._a", "a.txt"], "x") | {"key.txt": key}))
    assert list(found) == [f"{name}/a.txt"]
    listed = [".env", ".git", ".ssh", "__MACOSX", "b/id_rsa", "env", "key.txt", "node_modules"]
    assert list(skipped) == [f"{name}/{path}" for path in listed]


def test_links_in_an_archive_are_never_followed():
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    assert "link" in texts("a.zip", zipped([("a.txt", "x"), (link, ".env")]))[1]["a.zip/link"]
    links = [("soft", tarfile.SYMTYPE, ".env"), ("hard", tarfile.LNKTYPE, ".env"), ("pipe", tarfile.FIFOTYPE, "")]
    found, skipped = texts("a.tar", tarred({"a.txt": "x", ".env": "KEY=1"}, links=links))
    assert list(found) == ["a.tar/a.txt"]
    assert "link" in skipped["a.tar/soft"] and "link" in skipped["a.tar/hard"] and "pipe" in skipped["a.tar/pipe"]


def test_patterns_reach_into_archives():
    write({"d/a.zip": zipped(NOTES | {"in.zip": zipped({"b.csv": "x"})}), "d/c.csv": "x"})
    assert list(texts("d", include="*.csv")[0]) == ["a.zip/stock.csv", "a.zip/in.zip/b.csv", "c.csv"]
    assert list(texts("d", include="/*.zip", exclude="*.csv")[0]) == ["a.zip/notes/well.txt"]
    assert list(texts("d", exclude="*.zip")[0]) == ["c.csv"]
    assert list(texts("d/a.zip", include="notes/*.txt")[0]) == ["a.zip/notes/well.txt"]
    with pytest.raises(Error, match="fits the patterns"):
        read_files("d/a.zip", include="*.pdf")
    with pytest.raises(Error, match=r"include='notes/well\.txt'"):
        read_files("d/a.zip/notes/well.txt")


def test_odd_names_stay_under_the_archive_and_none_is_lost():
    names = ["../up.txt", "/top.txt", "C:\\docs\\w.txt", "a.txt", "./a.txt", "a.txt", "e\u0301.txt", "é.txt", "x\ny"]
    found, _ = texts("a.zip", zipped([*((name, str(n)) for n, name in enumerate(names)), *[("id_rsa", "k")] * 2]))
    given = ["up.txt", "top.txt", "docs/w.txt", "a.txt", "a (2).txt", "a (3).txt", "é.txt", "é (2).txt", "x y"]
    assert found == {f"a.zip/{name}": str(n) for n, name in enumerate(given)}
    assert [path.name for path in Path().iterdir()] == ["a.zip"]


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Übersicht März.txt", "cp437"),
        ("résumé été.txt", "cp850"),
        ("résumé.txt", "utf-8"),
        ("Отчет за март.txt", "cp866"),
        ("会議の議事録.txt", "cp932"),
        ("年度工作报告.txt", "gbk"),
    ],
)
def test_a_name_in_an_unstated_code_page_is_read(name, encoding):
    raw = name.encode(encoding)
    stand_in = "Q" * len(raw)
    assert list(texts("a.zip", zipped({stand_in: "x"}).replace(stand_in.encode(), raw))[0]) == [f"a.zip/{name}"]


@pytest.mark.parametrize(("offset", "value", "cause"), [(8, 1, "encrypted"), (10, 9, "method"), (16, 7, "damaged")])
def test_a_member_that_cannot_be_unpacked_is_listed_and_the_rest_load(offset, value, cause):
    data = bytearray(zipped(NOTES))
    struct.pack_into("<H", data, data.index(b"PK\x01\x02") + offset, value)
    found, skipped = texts("a.zip", bytes(data))
    assert list(found) == ["a.zip/stock.csv"] and cause in skipped["a.zip/notes/well.txt"]


@each_archive
def test_an_archive_that_is_cut_short_is_refused(name, pack):
    data = pack(NOTES)
    with pytest.raises(Error, match=f"{name} was not loaded: damaged"):
        load(name, data[: min(len(data) - 30, 1_100)])


def test_all_inside_one_file_shares_its_limit_on_unpacking(monkeypatch):
    monkeypatch.setattr(limits, "ANY_EXPANSION_UP_TO", 1 << 20)
    part = b"x" * (400 << 10)
    members = {"a.zip": zipped({"a.txt": part}), "b.txt.xz": lzma.compress(part), "c.txt": part}
    write({"d/big.zip": zipped(members), "d/a.txt": "x"})
    found, skipped = texts("d")
    assert list(found) == ["a.txt"] and list(skipped) == ["big.zip"] and "unpacks" in skipped["big.zip"]
    assert len(texts("d/big.zip", exclude="c.txt")[0]) == 2


def test_members_count_towards_the_limits_of_a_load(monkeypatch):
    write({f"d/{n}.zip": zipped({"a.txt": "x" * 900, "b.txt": "x"}) for n in range(2)})
    with monkeypatch.context() as patch, pytest.raises(Error, match="limit of 5 files"):
        patch.setattr(limits, "MAX_FILES", 5)
        read_files("d")
    monkeypatch.setattr(limits, "MAX_TEXT", 1_500)
    with pytest.raises(Error, match=r"limit of .* of text"):
        read_files("d")


def test_nesting_has_an_end():
    data = zipped({"a.txt": "x"})
    for _ in range(limits.MAX_NESTING):
        data = zipped({"a.zip": data})
    with pytest.raises(Error, match="inside more than"):
        load("a.zip", data)
