"""A worker's life and death, and what the host makes of a worker that misbehaves."""

import gc
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from rlm_workbench.errors import Error
from rlm_workbench.sandbox import open_sandbox

pytestmark = pytest.mark.slow


def descendants():
    return set(psutil.Process().children(recursive=True))


def eventually(condition, seconds=15):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("code", [None, "1"])
def test_close_leaves_nothing_behind(start, backend, code):
    def held():
        me = psutil.Process()
        return set(threading.enumerate()), descendants(), me.num_handles() if psutil.WINDOWS else me.num_fds()

    start(backend).sandbox.close()
    before = held()
    cells = start(backend, context="x" * 10**6)
    if code:
        cells.run(code)
    workers = descendants() - before[1]
    cells.sandbox.close()
    cells.sandbox.close()
    after = held()
    assert all(now <= then for now, then in zip(after, before, strict=True))
    assert not any(worker.is_running() for worker in workers)


def test_a_forgotten_sandbox_ends_its_worker():
    before = descendants()
    sandbox = open_sandbox("portable", {}, [])
    sandbox.names()
    assert descendants() - before
    del sandbox
    gc.collect()
    assert not descendants() - before


def test_close_from_another_thread_ends_a_running_cell(cells):
    closer = threading.Timer(0.1, cells.sandbox.close)
    assert cells.run("llm_query('a')\nsum(range(10**12))", host=lambda call: closer.start()).killed
    closer.join()


def test_a_worker_outlives_the_thread_that_opened_it(start, backend):
    with ThreadPoolExecutor(1) as thread:
        cells = thread.submit(start, backend).result()
        cells.run("x = 1")
    assert cells.output("x") == "1\n"


@pytest.mark.parametrize("victim", [0, -1])
def test_a_killed_worker_is_an_outcome(start, backend, victim):
    before = descendants()
    cells = start(backend)
    cells.run("1")
    workers = sorted(descendants() - before, key=lambda process: len(process.parents()))
    outcome = cells.run("llm_query('a')\nwhile True: pass", host=lambda call: workers[victim].kill())
    assert (outcome.killed, cells.sandbox.alive) == (True, False)
    assert eventually(lambda: all(map(has_ended, workers)))
    with pytest.raises(Error, match="has ended"):
        cells.sandbox.get("x")


def test_no_busy_worker_outlives_a_killed_host(cells):
    script = f"""
from rlm_workbench.sandbox import open_sandbox
sandbox = open_sandbox({cells.sandbox.name!r}, {{}}, ["ready"])
seconds = 600 if __import__("sys").platform == "linux" else 3
sandbox.run("ready(); sum(range(10**13))", lambda call: print(flush=True), seconds=seconds, tick=int)
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as host:
        host.stdout.readline()
        workers = psutil.Process(host.pid).children(recursive=True)
        time.sleep(0.2)
        host.kill()
    assert workers
    assert eventually(lambda: all(map(has_ended, workers)))


def frame(body):
    return b"\xf5rlm" + len(body).to_bytes(4, "big") + body


@pytest.mark.parametrize(
    "junk",
    [
        b"junk" * 1000,
        b"\xf5rlm\xff\xff\xff\xff",
        b"\xf5rlm\x00\x10\x00\x00half a frame",
        frame(b"[" * 50_000),
        frame(b"[1]"),
        frame(b'{"kind": "done", "output": 5}'),
        frame(b'{"kind": "call", "name": "unknown", "args": [], "kwargs": {}, "printed": false, "slices": []}'),
        frame(b'{"kind": "call", "name": "grep", "args": [{"__rlm__": "pickle", "value": ""}], "kwargs": {}}'),
    ],
    ids=range(8),
)
def test_junk_on_the_pipe_costs_only_the_worker(start, junk):
    cells = start("confined", junk=junk)
    code = "import os\nfor fd in range(3, 9):\n    try: os.write(fd, junk)\n    except OSError: pass"
    assert cells.run(code, seconds=0.2).killed
    assert (cells.calls, cells.sandbox.alive) == ([], False)


def test_a_context_that_cannot_be_sent_is_an_error(start, backend):
    with pytest.raises(Error, match="something other than data"):
        start(backend, context=[lambda: 1]).run("1")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems return freed memory later")
@pytest.mark.parametrize("backend", ["confined", "portable"])
def test_a_large_text_under_two_names_is_one_copy(start, backend):
    def memory(text):
        before = descendants()
        assert start(backend, context=text, log=text).output("len(log)") == f"{len(text)}\n"
        return sum(process.memory_info().rss for process in descendants() - before)

    text = "x" * 60_000_000
    assert memory(text) - memory("x") < 1.3 * len(text)


def test_sending_a_text_leaves_no_copy_on_it(start, backend):
    text = "é" * 100_000
    size = sys.getsizeof(text)
    assert start(backend, context={"a": text}, a=text).output("context['a'] is a") == "True\n"
    assert sys.getsizeof(text) == size
