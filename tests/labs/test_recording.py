import subprocess
import sys
from pathlib import Path

import pytest

import rlm_workbench as rlm
from rlm_workbench import labs
from tests.support.server import Scripted

pytestmark = pytest.mark.slow

# The script itself, writing to this test's folder.
RECORD = "import pathlib, scripts.record_labs as script; script.RECORDINGS = pathlib.Path('taken'); script.main()"


def record(server, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.setenv("IPYTHONDIR", "ipython")
    words = ["memo_plain", "--model", "openai/root", "--api-base", server.url]
    return subprocess.run([sys.executable, "-c", RECORD, *words], capture_output=True, text=True)


def test_one_named_run_is_recorded_as_its_lesson_makes_it(server, monkeypatch):
    server.script("root", ['{"answer": "Tooling."}'])
    assert record(server, monkeypatch).returncode == 0
    assert len(server.sent("root")) == 1  # and none of the lesson's other runs
    run = rlm.ask(labs.key("memo-gist").question, labs.load("memo.md"), strategy="plain", model="recorded:taken")
    assert run.answer == "Tooling."


def test_a_run_that_failed_is_not_recorded(server, monkeypatch):
    server.script("root", [Scripted("No such key.", status=401)])
    assert "nothing was recorded" in record(server, monkeypatch).stderr
    assert not Path("taken").exists()
