import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import nbformat
import pytest
from nbformat.sign import NotebookNotary

from rlm_workbench.cli.command import main
from rlm_workbench.labs import workshop
from rlm_workbench.labs.lessons import QUICKSTART, notebooks
from rlm_workbench.models import Cache

COMMAND = "import sys; from rlm_workbench.cli.command import main; status = main()"


@pytest.fixture(autouse=True)
def own_jupyter(tmp_path, monkeypatch):
    for name in ("JUPYTER_DATA_DIR", "JUPYTER_CONFIG_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / "jupyter"))


@pytest.fixture
def opened(monkeypatch):
    calls = []
    monkeypatch.setattr(workshop, "open_lab", lambda folder, arguments: calls.append((str(folder), arguments)))
    return calls


def is_trusted(path):
    return NotebookNotary().check_signature(nbformat.read(path, as_version=4))


def test_lab_restores_what_is_missing_and_neither_overwrites_nor_trusts_a_learners_work(opened):
    main(["lab", "course"])
    mine, lost = Path("course", QUICKSTART), Path("course", notebooks()[-1])
    work = mine.read_text(encoding="utf-8").replace("Quickstart", "My notes")
    mine.write_text(work, encoding="utf-8")
    lost.unlink()

    assert main(["lab", "course"]) == 0
    assert mine.read_text(encoding="utf-8") == work
    assert lost.parent.name == "solutions" and is_trusted(lost)
    assert not is_trusted(mine)


@pytest.mark.parametrize(
    ("words", "folder", "passed"),
    [
        ("", "rlm-workshop", ""),
        ("--port 8890", "rlm-workshop", "--port 8890"),
        ("--no-browser mine --port=8890", "mine", "--no-browser --port=8890"),
        ("--ServerApp.ip 127.0.0.1 lab", "lab", "--ServerApp.ip 127.0.0.1"),
    ],
)
def test_lab_tells_its_folder_from_jupyterlabs_arguments(words, folder, passed, opened):
    main(["lab", *words.split()])
    assert opened == [(folder, passed.split())]


def test_a_folder_that_cannot_be_made_is_one_line_of_advice(opened, capsys):
    Path("taken").touch()
    assert (main(["lab", "taken"]), opened) == (1, [])
    assert "Name another folder" in capsys.readouterr().err


@pytest.mark.slow
def test_lab_serves_the_quickstart_with_this_python_whatever_kernel_the_user_has(tmp_path):
    other = tmp_path / "jupyter" / "kernels" / "python3" / "kernel.json"
    other.parent.mkdir(parents=True)
    other.write_text('{"argv": ["another-python"], "display_name": "Other", "language": "python"}', encoding="utf-8")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words = ["lab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port", str(port)]
    environment = os.environ | {"JUPYTER_TOKEN": "for-this-test", "JUPYTER_PREFER_ENV_PATH": "0"}
    process = subprocess.Popen([sys.executable, "-c", COMMAND, *words], env=environment)

    def get(path):
        request = urllib.request.Request(
            f"http://127.0.0.1:{port}/{path}", None, {"Authorization": "token for-this-test"}
        )
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30)

    try:
        while True:
            try:
                landing = get("").url
                break
            except OSError:
                assert process.poll() is None
                time.sleep(0.2)
        assert f"/lab/tree/{QUICKSTART}" in landing
        assert json.load(get(f"api/contents/{QUICKSTART}"))["type"] == "notebook"
        assert json.load(get("api/kernelspecs"))["kernelspecs"]["python3"]["spec"]["argv"][0] == sys.executable
    finally:
        process.terminate()
        process.wait(30)


@pytest.mark.slow
def test_demo_replays_to_a_cited_answer_without_litellm_whatever_model_is_set():
    environment = os.environ | {"RLM_LAB_MODEL": "manual", "PYTHONIOENCODING": "ascii"}
    script = f"{COMMAND}; assert 'litellm' not in sys.modules; sys.exit(status)"
    done = subprocess.run([sys.executable, "-c", script, "demo"], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "--- Turn 2 ---" in done.stdout and "[1] contract.txt:L" in done.stdout
    assert "contract.txt:L" in Path("rlm-demo.html").read_text(encoding="utf-8")


def test_doctor_names_keys_and_models_and_shows_no_key(capsys):
    Path(".env").write_text("OPENAI_API_KEY=sk-0123456789abcdef\nRLM_MODEL=openai/big\n", encoding="utf-8")
    assert main(["doctor"]) == 0
    out = capsys.readouterr().out
    found = dict(line.split(maxsplit=1) for line in out.splitlines())
    assert found["Keys"] == "OPENAI_API_KEY" and "0123456789" not in out
    assert found["Model"].startswith("openai/big") and found["Lessons"].startswith("recorded")
    assert found["Sandbox"].startswith(("confined", "portable")) and found["Widgets"].startswith("ready")


def test_doctor_fails_with_the_remedy_where_widgets_are_missing(monkeypatch, capsys):
    monkeypatch.setattr("jupyter_core.paths.jupyter_path", lambda *_: [])
    assert main(["doctor"]) == 1
    assert "pip install" in capsys.readouterr().out


def test_clear_cache_empties_what_doctor_measured(capsys):
    Cache(Path(".rlm")).put("a request", "x" * 2_000_000)
    main(["doctor"])
    assert "2.0 MB" in capsys.readouterr().out
    assert main(["clear-cache"]) == 0
    assert Cache(Path(".rlm")).size == 0
