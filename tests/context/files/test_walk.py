import gzip
import io
import os
import sys
import zipfile
from pathlib import Path

import pytest

from rlm_workbench.context.files import limits, progress, read_files
from rlm_workbench.errors import Error
from tests.support.files import write

KEY = "-----BEGIN {0}-----\n{1}\n-----END {0}-----\n".format("RSA PRIVATE KEY", "Fiction0" * 8)
unix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")


def names(*arguments, **options):
    return [document.name for document in read_files(*arguments, **options).documents]


def test_a_folder_loads_in_order_and_lists_what_it_skips():
    reasons = {
        ".env": "secrets",
        "deploy/prod.env": "secrets",
        ".env.local.bak": "secrets",
        "id_ed25519": "secrets",
        "notes.txt": "private key",
        "account.json": "private key",
        "logo.png": "damaged",
        "a.out": "binary",
        "old.7z": "archive",
        "~$draft.docx": "lock",
        "blank.txt": "empty",
        "src/out.tmp": "ignored",
    }
    folders = {".git": "version control", "node_modules": "dependencies", "env": "dependencies", "build": "ignored"}
    kept = [".env.example", ".github/ci.yml", ".gitignore", "a.py", "secrets.py", "src/.gitignore", "src/keep.tmp"]
    write({f"repo/{name}": "x" for name in [*reasons, *kept, *(f"{folder}/a" for folder in folders), "env/pyvenv.cfg"]})
    write({"repo/.gitignore": "build/\n*.tmp\n.env\n", "repo/src/.gitignore": "!keep.tmp\n", "repo/blank.txt": " \n"})
    write({"repo/notes.txt": f"Mine:\n{KEY}", "repo/account.json": repr(KEY), "repo/logo.png": b"\x89PNG\0\0"})
    write({"repo/a.out": b"\x7fELF\0\0"})
    write({"repo/secrets.py": 'if line == "-----BEGIN RSA PRIVATE KEY-----":\n    parse(line)\n'})
    files = read_files("repo")
    assert [document.name for document in files.documents] == kept and not files.single
    expected = reasons | folders
    assert [path for path, _ in files.skipped] == sorted(expected)
    assert [(path, reason) for path, reason in files.skipped if expected[path] not in reason] == []


@unix_only
def test_links_and_pipes_are_listed_and_never_followed():
    write({"outside/a.txt": "private", "repo/a.txt": "x", "repo/.env": "KEY=1"})
    for link, target in {"file": "../outside/a.txt", "folder": "../outside", "inner": ".env", "loop": "."}.items():
        Path("repo", link).symlink_to(target)
    os.mkfifo("repo/pipe")
    for source in ("repo", "repo/**"):
        files = read_files(source)
        reasons = dict(files.skipped)
        assert [document.name for document in files.documents] == ["a.txt"]
        assert "outside" in reasons["file"] and "outside" in reasons["folder"] and "pipe" in reasons["pipe"]
        assert reasons["inner"] == "a link to .env"
    with pytest.raises(Error, match="pipe"):
        read_files("repo/pipe")
    assert names("repo/folder") == ["a.txt"]


def test_globs_lists_and_patterns_choose_files():
    write(dict.fromkeys(["d [1]/a.py", "d [1]/B.PY", "d [1]/c.md", "d [1]/t/e.py", "other/a.py"], "x"))
    assert names("d [1]/*.py") == ["B.PY", "a.py"]
    assert names("d [1]/**/*.py") == ["B.PY", "a.py", "t/e.py"]
    assert names("d [1]/*") == names("d [1]/*.{py,md}") == names("d [1]", exclude="t/") == ["B.PY", "a.py", "c.md"]
    assert names("*/a.py") == names([Path("other/a.py"), "d [1]/a.py", "other"]) == ["d [1]/a.py", "other/a.py"]
    assert names("d [1]", include=["*.md", "t/"]) == ["c.md", "t/e.py"]
    assert [read_files(source).single for source in ("other/a.py", "other/*.py", ["other/a.py"])] == [
        True,
        False,
        False,
    ]


def test_ignore_files_above_apply_unless_they_hide_all_that_was_asked_for():
    write({".gitignore": "*.log\n", "src/a.py": "x", "src/a.log": "x", "logs/a.log": "x", "b.log": "x"})
    assert [names("src"), names("logs"), names("*.log")] == [["a.py"], ["a.log"], ["b.log"]]


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ("docs/reprot.txt", {}, r"no file or folder.*Did you mean .*report\.txt"),
        ("docs/*.pdf", {}, "No file matches"),
        ("docs", {"include": "*.pdf"}, "fits the patterns"),
        ("docs", {"include": 5}, "not a pattern"),
        ("hollow", {}, "is empty"),
        ("junk", {}, "Nothing in junk could be read.*binary"),
        ("junk/.env", {}, "secrets"),
        ("https://example.invalid/a.pdf", {}, "Download it"),
        ("A text\nof two lines", {}, "rlm.Context"),
        *[(source, {}, "no path") for source in ("", None, [], b"docs")],
    ],
)
def test_a_load_that_finds_nothing_names_the_cause(source, options, cause):
    write({"docs/report.txt": "x", "junk/a.bin": b"\0\1", "junk/.env": "KEY=1"})
    Path("hollow").mkdir()
    with pytest.raises(Error, match=cause):
        read_files(source, **options)


def test_an_unreadable_folder_is_listed_or_named(monkeypatch):
    write({"top/a.txt": "x", "top/locked/b.txt": "x"})
    scandir = os.scandir

    def refusing(path):  # permissions would not stop a superuser
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refusing)
        assert read_files("top").skipped == [("locked", "cannot be read: Permission denied")]
        with pytest.raises(Error, match="locked cannot be read: Permission denied"):
            read_files("top/locked")


def test_too_much_text_is_refused_and_a_huge_binary_is_skipped():
    write({"d/a.log": "line\n" * 2000, "d/b.log": "line\n" * 2000, "d/c.txt": "x", "d/film.mp4": b"\0"})
    for name, size in {"d/a.log": 600 << 20, "d/b.log": 600 << 20, "d/film.mp4": 2 << 30}.items():
        os.truncate(name, size)
    with pytest.raises(Error, match="limit of 1 GB of text"):
        read_files("d")
    assert names("d", exclude="*.log") == ["c.txt"]


def test_too_many_files_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILES", 3)
    write({f"d/{n}.txt": "x" for n in range(4)})
    with pytest.raises(Error, match="limit of 3 files"):
        read_files("d")
    assert len(names("d", exclude="0.txt")) == 3


def test_a_file_that_unpacks_out_of_all_proportion_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "ANY_EXPANSION_UP_TO", 1 << 20)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", " " * (5 << 20))
    write({"a.docx": packed.getvalue(), "a.log.gz": gzip.compress(b"x" * (5 << 20))})
    for name in ("a.docx", "a.log.gz"):
        with pytest.raises(Error, match="unpacks to more than the limit"):
            read_files(name)


@pytest.mark.filterwarnings("ignore:IProgress")
def test_only_a_long_load_shows_progress(monkeypatch, capsys):
    write({"d/a.txt": "x", "d/b.txt": "x"})
    monkeypatch.setattr(progress, "QUIET_SECONDS", 600)
    assert names("d") and capsys.readouterr().err == ""
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    assert names("d") == ["a.txt", "b.txt"] and "Loading" in capsys.readouterr().err


def test_decomposed_names_are_composed_and_found_either_way():
    write({"e\u0301te\u0301/cafe\u0301.txt": "x", "e\u0301te\u0301/b.txt": "x"})
    assert names("été") == ["b.txt", "café.txt"] and names("été", exclude="café*") == ["b.txt"]
    for chosen in (names("été/café.txt"), names("été/café.*"), names("été", include="cafe\u0301.txt")):
        assert chosen == ["café.txt"]


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS takes the two names for one")
def test_two_names_that_compose_alike_do_not_collide():
    write({"d/cafe\u0301.txt": "decomposed", "d/café.txt": "composed"})
    found = {document.name: document.text for document in read_files("d").documents}
    assert found == {"café.txt": "composed", "café (2).txt": "decomposed"}
