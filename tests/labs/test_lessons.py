import os
import re
import shutil
import subprocess
import sys

import nbformat
import pytest

import rlm_workbench as rlm
from rlm_workbench.labs.lessons import NOTEBOOKS, notebooks, recorded_runs
from rlm_workbench.labs.model_choice import RECORDED, RECORDINGS
from rlm_workbench.sandbox import self_test
from scripts.store_notebooks import off_the_path, replay_settings

LESSONS = [name for name in notebooks() if name.parent.name != "solutions"]
SOLUTIONS = [name for name in notebooks() if name.parent.name == "solutions"]


def cells_of(name):
    return nbformat.read(NOTEBOOKS / name, as_version=4).cells


def stored_text(name):
    outputs = (output for cell in cells_of(name) for output in cell.get("outputs", []))
    return "\n".join(output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs)


@pytest.mark.parametrize(
    ("name", "sandbox"),
    [(name, "portable") for name in notebooks() if any(c.cell_type == "code" for c in cells_of(name))]
    + [(name, "confined") for name in dict.fromkeys(recorded_runs().values())],
    ids=str,
)
@pytest.mark.slow
def test_a_notebook_gives_its_stored_outputs_and_keeps_to_the_recorded_path(name, sandbox, tmp_path):
    if sandbox == "confined" and (reason := self_test()):
        pytest.skip(f"No confined sandbox: {reason}.")
    assert all(cell.execution_count for cell in cells_of(name) if cell.cell_type == "code"), "It is not stored."
    shutil.copy(NOTEBOOKS / name, tmp_path)
    nbval = ["--nbval", "--nbval-sanitize-with", NOTEBOOKS / "sanitiser.cfg", "-q", "--color=no", name.name]
    environment = os.environ | replay_settings(tmp_path / "settings", sandbox)

    done = subprocess.run([sys.executable, "-m", "pytest", *nbval], env=environment, capture_output=True)

    assert off_the_path(tmp_path) == []
    assert done.returncode == 0, done.stdout.decode(errors="replace")
    used = {rlm.open_run(path).journal.state.settings.sandbox for path in tmp_path.glob(".rlm/runs/*.jsonl")}
    assert used == {sandbox} or name not in recorded_runs().values()


def test_a_question_that_was_never_recorded_is_seen_to_leave_the_path(tmp_path):
    run = rlm.ask("Is this in any lesson?", "No.", model=RECORDED)
    assert "left the recorded path" in run.reason
    assert off_the_path(tmp_path) == ["Is this in any lesson?"]


def test_a_sub_call_that_was_never_recorded_is_seen_even_if_its_cell_hides_it(tmp_path):
    run = rlm.prepare("Is this?", "No.", model="manual", sub_model=RECORDED)
    run.step("try:\n    llm_query_batched(['Never asked.'])\nexcept Exception:\n    pass")
    assert off_the_path(tmp_path) == ["Is this?"]


def test_each_run_has_a_recording_and_each_recording_a_run():
    assert {path.stem for path in RECORDINGS.glob("*.json")} == set(recorded_runs())


@pytest.mark.parametrize("name", SOLUTIONS, ids=str)
def test_a_solution_passes_the_checks_of_its_exercise(name):
    sources, text = "\n".join(cell.source for cell in cells_of(name)), stored_text(name)
    assert text.count("No problems found.") == sources.count(".lint()")
    assert "✗" not in text


@pytest.mark.parametrize("name", LESSONS, ids=str)
def test_a_lesson_links_only_to_notebooks_that_exist(name):
    links = re.findall(r"\]\(([^)]+)\)", "\n".join(c.source for c in cells_of(name) if c.cell_type == "markdown"))
    assert set(links) <= {each.as_posix() for each in notebooks()}
