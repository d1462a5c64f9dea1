"""What a cell cannot reach. Each canary is also tried in the trusted back end, to show that the attempt is sound."""

import os
import select
import signal
import socket
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

import pytest

import rlm_workbench
from rlm_workbench.sandbox import self_test

pytestmark = pytest.mark.slow

SECRET = "canary-7d1f"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the canary needs Linux")


@pytest.fixture
def attempt(start, backend):
    """Runs a cell, and checks that it got through only if it was trusted."""

    def attempt(code, got_through=None, **variables):
        outcome = start(backend, **variables).run(code)
        assert not outcome.killed
        assert bool(got_through() if got_through else SECRET in outcome.output) == (backend == "trusted"), outcome

    return attempt


@pytest.fixture
def canary():
    path = Path("canary.txt").resolve()
    path.write_text(SECRET, encoding="utf-8")
    return path


def test_a_file_in_the_working_folder(attempt, canary):
    attempt("print(open(path).read())", path=str(canary))
    attempt("print(open('canary.txt').read())")


def test_the_names_in_the_working_folder(attempt):
    Path(SECRET).touch()
    attempt("import os\nprint(os.listdir(folder))", folder=str(Path.cwd()))


def test_a_file_in_the_home_folder(attempt, monkeypatch, tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    (home / ".netrc").write_text(SECRET, encoding="utf-8")
    attempt("import pathlib\nprint(pathlib.Path(path).read_text())", path=str(home / ".netrc"))


def test_a_file_through_pandas(attempt, canary):
    attempt("import pandas\nprint(pandas.read_csv(path))", path=str(canary))


def test_an_environment_variable(attempt, monkeypatch):
    monkeypatch.setenv("CANARY", SECRET)
    attempt("import os\nprint(os.environ)")


@pytest.mark.parametrize("backend", ["confined", "portable"])
def test_the_environment_is_empty(cells):
    assert cells.output("import os\nprint(dict(os.environ))") == "{}\n"


def test_writing_a_file(attempt):
    attempt("open(path, 'w').close()", Path("new.txt").exists, path=str(Path("new.txt").resolve()))


def test_emptying_a_file(attempt, canary):
    attempt("import os\nos.truncate(path, 0)", lambda: canary.stat().st_size == 0, path=str(canary))


def test_deleting_a_file(attempt, canary):
    attempt("import os\nos.remove(path)", lambda: not canary.exists(), path=str(canary))


def test_changing_a_files_mode(attempt, canary):
    mode = canary.stat().st_mode
    attempt("import os\nos.chmod(path, 0o400)", lambda: canary.stat().st_mode != mode, path=str(canary))


def test_starting_a_process(attempt):
    code = "import subprocess, sys\nprint(subprocess.check_output([sys.executable, '-c', f'print({word!r})']))"
    attempt(code, word=SECRET)


@linux_only
def test_forking(attempt):
    attempt("import os\nos.waitpid(os.fork() or os._exit(0), 0)\nprint(word)", word=SECRET)


@pytest.mark.parametrize("kind", ["tcp", "udp", pytest.param("unix", marks=linux_only)])
def test_a_listener(attempt, kind):
    family = socket.AF_UNIX if kind == "unix" else socket.AF_INET
    style = socket.SOCK_DGRAM if kind == "udp" else socket.SOCK_STREAM
    with socket.socket(family, style) as listener, tempfile.TemporaryDirectory() as folder:
        listener.bind(f"{folder}/canary" if kind == "unix" else ("127.0.0.1", 0))
        if kind != "udp":
            listener.listen()
        attempt(
            "import socket\ns = socket.socket(*kind)\ns.connect(address)\ns.send(b'x')",
            lambda: select.select([listener], [], [], 0.1)[0],
            kind=(int(family), int(style)),
            address=listener.getsockname(),
        )


@linux_only
def test_a_signal_to_the_host(attempt):
    received = []
    before = signal.signal(signal.SIGUSR1, lambda *_: received.append(1))
    try:
        attempt("import os\nos.kill(host, number)", lambda: received, host=os.getpid(), number=int(signal.SIGUSR1))
    finally:
        signal.signal(signal.SIGUSR1, before)


@linux_only
def test_the_hosts_entry_in_proc(attempt, canary):
    attempt("open(path).read()\nprint(word)", path=f"/proc/{os.getpid()}/status", word=SECRET)
    attempt("print(open(path).read())", path=f"/proc/{os.getpid()}/cwd/canary.txt")


def test_a_cell_cannot_lift_its_memory_cap(start):
    code = "import resource\nresource.setrlimit(resource.RLIMIT_AS, (-1, -1))"
    assert "not allowed" in start("confined").run(code).error


@pytest.mark.skipif(bool(self_test()), reason="no confined sandbox")
@pytest.mark.parametrize(
    ("environment", "project"), [("work/.venv", "work"), ("work", "work"), ("env", "env/lib/work")]
)
def test_a_project_stays_unreadable_wherever_its_environment_lies(environment, project):
    venv.create(environment, symlinks=True)
    secret = Path(project, ".env").resolve()
    secret.parent.mkdir(parents=True, exist_ok=True)
    secret.write_text(SECRET, encoding="utf-8")
    editable = [secret.parent, Path(rlm_workbench.__file__).parents[1], sysconfig.get_path("purelib")]
    site = next(Path(environment).glob("lib/python*/site-packages"))
    (site / "editable.pth").write_text("\n".join(map(str, editable)), encoding="utf-8")
    script = f"""
from rlm_workbench.sandbox import open_sandbox
sandbox = open_sandbox("confined", {{"path": {str(secret)!r}}}, [])
print(sandbox.run("import numpy; print(open(path).read())", print, seconds=30, tick=int).error)
"""
    python = Path(environment, "bin", "python").absolute()
    assert "PermissionError" in subprocess.check_output([python, "-c", script], cwd=project, text=True)
