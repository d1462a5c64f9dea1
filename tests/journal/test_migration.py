"""Journals that the first release wrote. The files in stored/ are never rewritten."""

import json
from collections import Counter
from pathlib import Path

import pytest

import rlm_workbench as rlm
from tests.support.scripted import FILES, answering, asked, cell

STORED = Path(__file__).parent / "stored"
TICKETS = {f"t{n}.txt": f"Ticket {n}: the {'printer' if n % 2 else 'screen'} is broken.\n" for n in range(6)}
# The cells of journal-1-unfinished.jsonl. One item and one prompt failed, and a limit cut the loop short.
MAP = "r = llm_map('Printer?', over='documents', schema={'part': str})"
BATCH = "x = llm_query_batched(list('abc'))"
LOOP = "done = []\nfor p in 'pqrs':\n    done.append(llm_query(p))"


@pytest.mark.parametrize("path", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_every_event_is_kept_and_saving_changes_nothing(path):
    old = Counter(json.loads(line).get("event") for line in path.read_text(encoding="utf-8").splitlines()[1:])
    run = rlm.open_run(path)
    new = Counter(type(event).__name__ for event in run.journal.events)
    assert set(old - new) == {"WaveEnded"} and set(new - old) == {"JobStarted", "ResultsArrived"}
    assert rlm.open_run(run.save("new.jsonl")).journal.events == run.journal.events


def test_a_finished_run_opens_whole():
    run = rlm.open_run(STORED / "journal-1.jsonl")
    assert run.answer == {"cause": "rounding", "files": ["cart.py"]} and run.citations.verified.all()
    assert (len(run.notes), run.seen, len(run.calls)) == (2, 1, 19) and "rounding" in run._repr_html_()
    assert rlm.open_run(STORED / "journal-1.jsonl", FILES).variables["x"] == "A"


def test_its_items_have_their_values():
    items = rlm.open_run(STORED / "journal-1-unfinished.jsonl").items
    assert list(items.status) == ["no", "yes", "no", "unexamined", "no", "yes"] and items.value[1] == {
        "part": "printer"
    }


@pytest.fixture
def go_on(server):
    def with_cells(*cells):
        sub = answering(lambda _: {"match": True, "answer": {"part": "printer"}})
        server.script("sub", lambda received: sub(received) or received.prompt.upper())
        server.script("root", [cell(code) for code in cells])
        run = rlm.open_run(STORED / "journal-1-unfinished.jsonl", TICKETS, api_base=server.url, cache=False)
        return run.finish(budget={"calls": 50})

    return with_cells


def test_an_unfinished_run_goes_on_and_pays_only_for_its_gaps(go_on, server):
    run = go_on(MAP, BATCH, LOOP, "SUBMIT([sum(y['status'] == 'yes' for y in r), x, done])")
    assert run.answer == [3, list("ABC"), list("PQRS")]
    first, *others = server.sent("sub")
    assert asked([first]) == [TICKETS["t3.txt"].strip()] and [received.prompt for received in others] == list("brs")


@pytest.mark.parametrize("left", [MAP, BATCH, LOOP])
def test_each_of_its_gaps_is_still_a_gap(go_on, left):
    assert go_on(*(code for code in (MAP, BATCH, LOOP) if code != left), "SUBMIT(len(done))").status == "partial"


def test_a_damaged_line_is_left_out_with_a_warning():
    text = (STORED / "journal-1.jsonl").read_text(encoding="utf-8")
    Path("run.jsonl").write_text(text.replace('{"event":"ToolCalled"', "{", 1), encoding="utf-8")
    with pytest.warns(UserWarning, match="damaged"):
        assert rlm.open_run("run.jsonl").answer["cause"] == "rounding"
