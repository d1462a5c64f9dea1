import os
import shutil
import sqlite3
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from rlm_workbench.models import Cache

pytestmark = pytest.mark.filterwarnings("error:The reply cache")


def test_values_outlive_the_object_and_can_be_cleared(tmp_path):
    assert Cache(tmp_path / "store").size == 0
    Cache(tmp_path / "store").put("a", {"text": "日本 \ud83d" * 1000})
    cache = Cache(tmp_path / "store")
    assert cache.get("a") == {"text": "日本 \ud83d" * 1000} and cache.size > 10_000
    cache.clear()
    assert (cache.get("a"), cache.size) == (None, 0)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no mode bits")
def test_the_files_are_private_and_ignored_by_git(tmp_path):
    cache = Cache(tmp_path / "store")
    cache.put("a", 1)
    assert not any(path.stat().st_mode & 0o077 for path in [cache.path.parent, *cache.path.parent.glob("cache*")])
    assert (tmp_path / "store" / ".gitignore").read_text(encoding="utf-8") == "*\n"


def test_past_the_limit_the_least_recently_used_go(tmp_path):
    cache = Cache(tmp_path, max_bytes=200_000)
    for number in range(200):
        cache.put(str(number), "x" * 5000)
        assert cache.get("0")
    assert 100_000 < cache.size <= 200_000
    assert cache.get("199") and cache.get("1") is None


def test_kernels_and_threads_share_one_cache(tmp_path):
    code = (
        "import sys; from rlm_workbench.models import Cache; cache = Cache('store')\n"
        "for number in range(300): cache.put(sys.argv[1] + str(number), number)"
    )
    kernels = [subprocess.Popen([sys.executable, "-W", "error::UserWarning", "-c", code, name]) for name in "ab"]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda number: Cache("store").put(f"c{number}", number), range(300)))
    assert [kernel.wait() for kernel in kernels] == [0, 0]
    cache = Cache("store")
    assert all(cache.get(f"{name}{number}") == number for name in "abc" for number in range(300))


@pytest.mark.skipif(os.name == "nt", reason="Windows does not delete an open file")
def test_a_cache_that_the_user_deleted_starts_again(tmp_path):
    cache = Cache(tmp_path / "store")
    cache.put("a", 1)
    shutil.rmtree(tmp_path / "store")
    cache.put("b", 2)
    assert (cache.get("a"), cache.get("b")) == (None, 2)


def warnings_from_using(cache):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for number in range(5):
            cache.put(str(number), "x" * 50_000)
            assert cache.get(str(number)) is None
    return [str(warning.message) for warning in caught]


def test_a_damaged_file_warns_once_and_clearing_mends_it(tmp_path):
    (tmp_path / "cache.sqlite").write_bytes(b"not a database" * 500)
    cache = Cache(tmp_path)
    [message] = warnings_from_using(cache)
    assert "cache.sqlite" in message
    cache.clear()
    cache.put("a", 1)
    assert cache.get("a") == 1


def test_a_folder_that_cannot_be_made_warns_once(tmp_path):
    (tmp_path / "file").touch()
    assert len(warnings_from_using(Cache(tmp_path / "file" / "store"))) == 1


def test_on_a_full_disk_what_was_stored_is_still_read(tmp_path):
    cache = Cache(tmp_path)
    cache.put("early", 1)
    cache._file.connection().execute("PRAGMA max_page_count = 1")  # SQLite then reports a full disk
    [message] = warnings_from_using(cache)
    assert "full" in message and cache.get("early") == 1


@pytest.mark.slow
def test_a_cache_that_another_process_has_locked_is_waited_for_once(tmp_path):
    cache = Cache(tmp_path)
    cache.put("old", 1)
    other = sqlite3.connect(cache.path, isolation_level=None)
    other.execute("BEGIN EXCLUSIVE")

    def longest_wait():
        return cache._file.connection().execute("PRAGMA busy_timeout").fetchone()[0]

    with pytest.warns(UserWarning, match="locked"):
        cache.put("new", 2)
    assert (cache.get("old"), cache.get("new"), longest_wait()) == (1, None, 0)
    other.close()
    cache.put("new", 2)
    assert cache.get("new") == 2 and longest_wait() > 0
