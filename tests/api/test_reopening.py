"""A run that an earlier version stored, opened with the files that it was about."""

import json
import zipfile
from pathlib import Path

import pytest

import rlm_workbench as rlm
from tests.support.files import write
from tests.support.scripted import FILES


def stored_by_the_release(scripted, context, skipped=()):
    """A paused run whose first event has only the fields that the release wrote."""
    context.skipped_files = list(skipped)
    run = scripted.start("grep('total')", "SUBMIT(sorted(context))", context=context, contract="loose").step()
    run.close()
    lines = run.save("stored.jsonl").read_text(encoding="utf-8").splitlines()
    older = [{key: value for key, value in json.loads(line).items() if key != "readers"} for line in lines]
    assert older != list(map(json.loads, lines))
    Path("stored.jsonl").write_text("".join(json.dumps(event) + "\n" for event in older), encoding="utf-8")
    return "stored.jsonl"


@pytest.fixture
def folder():
    write({f"in/{name}": text for name, text in FILES.items()})
    return "in"


def test_it_goes_on_without_the_files_that_could_not_be_loaded_then(scripted, folder):
    stored = stored_by_the_release(scripted, rlm.load(folder), [("old.zip", "an archive")])
    with zipfile.ZipFile("in/old.zip", "w") as archive:
        archive.writestr("minutes.txt", "The total was agreed.")
    assert "old.zip/minutes.txt" in rlm.load(folder).variables["context"]
    scripted.runs.append(rlm.open_run(stored, rlm.load(folder), **scripted.options))
    assert scripted.runs[-1].finish().answer == sorted(FILES)


def test_where_the_text_now_differs_it_names_the_file_and_the_cause_and_can_still_be_viewed(scripted, folder):
    stored = stored_by_the_release(scripted, rlm.Context({**FILES, "dose.html": "<p>10<sup>6</sup> units</p>"}))
    write({"in/dose.html": "<p>10<sup>6</sup> units</p>"})
    with pytest.raises(rlm.Error, match=r"differences in dose\.html\).*reads some files differently"):
        rlm.open_run(stored, rlm.load(folder))
    assert len(rlm.open_run(stored).journal.state.turns) > 0


def test_a_file_that_was_added_since_is_a_change(scripted, folder):
    stored = stored_by_the_release(scripted, rlm.load(folder))
    write({"in/new.txt": "More."})
    with pytest.raises(rlm.Error, match=r"differences in new\.txt"):
        rlm.open_run(stored, rlm.load(folder))


def test_a_run_of_this_version_blames_only_the_files(scripted, folder):
    run = scripted.ask("SUBMIT(1)", context=rlm.load(folder), contract="loose")
    write({"in/cart.py": "pass\n"})
    with pytest.raises(rlm.Error, match=r"it has changed, or is another \(.*differences in cart\.py\)"):
        rlm.open_run(run.save("run.jsonl"), rlm.load(folder))
