"""Journals on disk: what they share, and what is left of them after damage."""

import contextlib
import json
import os
import shutil
import signal
import warnings
from pathlib import Path

import pytest

import rlm_workbench as rlm
from rlm_workbench.journal.reading import read_journal
from tests.support.scripted import COUNT, FEE, FILES, LOOK, ROWS, cell, judging, refusing

RUNS = Path(".rlm/runs")
BULKY = "r = llm_query_batched([f'{n} ' + context['terms.md'] for n in range(20)])"


def on_disk():
    return sum(path.stat().st_size for path in RUNS.iterdir())


def stored(run):
    return read_journal(run.journal.path).journal.events


@pytest.fixture
def reopen(server):
    return lambda run, context=FILES: rlm.open_run(run.id, context, api_base=server.url, cache=False)


@pytest.fixture
def full_disk():
    """Within it, no file grows past a size, as the system itself enforces."""
    resource = pytest.importorskip("resource")

    @contextlib.contextmanager
    def at(size):
        usual, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
        try:
            with pytest.warns(UserWarning, match="goes on in memory"):
                yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
            signal.signal(signal.SIGXFSZ, handler)

    return at


def test_a_large_text_is_stored_once(scripted):
    run = scripted.ask("llm_query_batched([context['terms.md']] * 9)", "SUBMIT(1)", sub=["ok"])
    assert run.journal.path.read_text().count("batch 150 within") == 1 and stored(run) == run.journal.events


def test_follow_ups_and_forks_refer_to_their_parent_and_save_stands_alone(scripted):
    run = scripted.ask(BULKY, "SUBMIT(len(r))")
    before = on_disk()
    for number in range(5):
        run = run.ask(f"And {number}?")
    run = run.fork(turn=1).finish()
    assert before > 500_000 and on_disk() - before < 6 * 8_000
    assert stored(run) == run.journal.events and rlm.runs().turns.tolist() == [2, 7, 6, 5, 4, 3, 2]
    path = run.save("alone.jsonl")
    shutil.rmtree(".rlm")
    assert rlm.open_run(path).journal.events == run.journal.events


def test_a_fork_of_a_saved_file_does_not_depend_on_it(scripted, server):
    path = scripted.ask(LOOK, "SUBMIT(1)").save("run.jsonl")
    fork = rlm.open_run(path, FILES, api_base=server.url).fork(turn=1).finish()
    path.unlink()
    assert stored(fork) == fork.journal.events


def test_a_follow_up_whose_parent_was_deleted_can_still_be_viewed(scripted):
    first = scripted.ask(LOOK, "SUBMIT(1)", "SUBMIT(2)")
    second = first.ask("And then?")
    first.journal.path.unlink()
    with pytest.warns(UserWarning, match="is gone"):
        opened = rlm.open_run(second.id)
        with pytest.raises(rlm.Error, match="cannot go on"):
            rlm.open_run(second.id, FILES)
    assert (opened.question, opened.answer, opened.turns.code[2]) == ("And then?", 2, "SUBMIT(2)")
    assert "And then?" in opened._repr_html_() and opened.to_markdown("a.md").exists()


@pytest.mark.parametrize("base", ["../elsewhere.jsonl", "/elsewhere.jsonl", 5])
def test_a_journal_refers_to_nothing_outside_its_folder(base):
    header = {"format": "rlm-journal", "version": 2, "base": base, "base_events": 1}
    Path("run.jsonl").write_text(json.dumps(header) + "\n")
    with pytest.raises(rlm.Error, match="not a journal"):
        rlm.open_run("run.jsonl")


@pytest.mark.parametrize(
    "lose",
    [Path.unlink, lambda path: shutil.rmtree(".rlm"), lambda path: os.truncate(path, 700)],
    ids=["file", "folder", "torn"],
)
def test_a_paused_runs_file_is_written_whole_again(scripted, lose):
    run = scripted.start("x = llm_query('a')", "SUBMIT(x)").step()
    lose(run.journal.path)
    assert stored(run.finish()) == run.journal.events and rlm.open_run(run.id).answer == "A"


def test_a_paused_fork_whose_parent_was_deleted_is_written_whole(scripted):
    parent = scripted.ask(LOOK, "SUBMIT(1)")
    fork = parent.fork(turn=1)
    parent.journal.path.unlink()
    assert stored(fork.finish()) == fork.journal.events


@pytest.mark.filterwarnings("ignore:.*cache")
def test_a_disk_that_fills_in_mid_run_loses_nothing_once_it_has_room(scripted, full_disk):
    run = scripted.start(BULKY, "SUBMIT(len(r))")
    with full_disk(40_000):
        run.step()
    assert rlm.open_run(run.id).status == "paused"
    assert stored(run.finish()) == run.journal.events and run.answer == 20


def test_a_run_that_is_reopened_on_a_full_disk_still_leads_to_its_work(scripted, reopen, full_disk):
    run = scripted.start(BULKY, LOOK, "SUBMIT(len(r))").step()
    again = reopen(run)
    with full_disk(900):
        again.tell("Go on." * 200)
    assert len(reopen(run).calls) == 20 and reopen(run).finish().answer == 20 and len(scripted.sub) == 20


def test_a_stale_copy_that_is_closed_later_does_not_hide_the_answer(scripted, reopen):
    run = scripted.start(LOOK, "SUBMIT(1)")
    stale = reopen(run)
    stale.tell("Take care.")
    run.finish()
    stale.close()
    assert len(list(RUNS.iterdir())) == 2 and rlm.open_run(run.id).answer == 1
    assert list(rlm.runs().status) == ["answered"]


def test_a_runs_id_leads_to_the_replies_of_every_copy(scripted, reopen, server):
    run = scripted.start(LOOK)
    reopen(run).step("llm_query_batched(list('abc'))", propose=False)
    run.step("x = 1", propose=False).step("y = llm_query('d')", propose=False)
    server.script("root", [cell("SUBMIT([y, *llm_query_batched(list('abc'))])")])
    assert reopen(run).finish().answer == list("DABC") and len(scripted.sub) == 4
    assert len(reopen(run).calls) == 4


def test_whichever_line_is_damaged_the_rest_opens_with_a_warning_and_claims_no_more(scripted):
    cells = [
        "r = llm_map('Printer?')\nadd_note('seen', text='all')",
        "x = llm_query('a')",
        COUNT,
        "SUBMIT(2, gaps='-')",
    ]
    sub = refusing(ROWS[1], lambda received: judging("printer")(received) or "b")
    run = scripted.ask(*cells, context=ROWS[:3], sub=sub).ask("And then?")
    lines = run.save("whole.jsonl").read_text().splitlines()
    answers = []
    for number in range(1, len(lines) - 1):
        Path("damaged.jsonl").write_text("\n".join([*lines[:number], lines[number][:20], *lines[number + 1 :]]))
        with pytest.warns(UserWarning, match=f"Line {number + 1} of damaged.jsonl is damaged"):
            opened = rlm.open_run("damaged.jsonl")
        assert (opened.id, opened.question) == (run.id, "And then?") and opened.answer in (2, None)
        assert opened._repr_html_() and len(opened.turns) == 4 and len(opened.calls) >= len(run.calls) - 2
        assert opened.items is not None and opened.passes is not None and opened.notes is not None
        answers.append(opened.answer)
    assert answers.count(None) == 1


@pytest.mark.parametrize("lost", ["JobStarted", "ResultsArrived", "CellRan", "ToolCalled", "CallEnded", "Proposed"])
def test_a_damaged_run_goes_on_and_never_answers_with_less(scripted, server, lost):
    run = scripted.start("r = llm_map('Printer?')", "print(1)", context=ROWS, sub=judging("printer")).step().step()
    path = run.save("run.jsonl")
    path.write_text(path.read_text().replace(f'{{"event":"{lost}"', "{oops", 1))
    server.script("root", [cell(COUNT), cell(f"r = llm_map('Printer?')\n{COUNT}")])
    with pytest.warns(UserWarning, match="damaged"):
        opened = rlm.open_run(path, ROWS, api_base=server.url)
    opened.finish()
    assert (opened.finish().answer, len(scripted.sub)) == (12, 3)


def test_a_line_that_is_missing_altogether_is_noticed(scripted):
    path = scripted.ask(LOOK, f"SUBMIT(1, [{FEE}])").save("run.jsonl")
    path.write_text("".join(line for line in path.read_text().splitlines(True) if '"ToolCalled"' not in line))
    with pytest.warns(UserWarning, match="2 of its events are missing"):
        assert rlm.open_run(path).answer == 1


def test_the_list_of_runs_says_what_opening_each_would(scripted, reopen):
    answered = scripted.ask(LOOK, "SUBMIT(1)", question="Long? " * 200)
    answered.fork(), answered.ask("Next?").fork(turn=1), scripted.start(LOOK), reopen(scripted.start(LOOK)).step()
    scripted.ask(
        "SUBMIT(rlm_query('Go'))", sub=[cell("print(1)"), cell("print(2)"), cell("SUBMIT(len(context))")], depth=2
    )
    for old in (Path(__file__).parent / "stored").iterdir():
        shutil.copy(old, RUNS / f"{rlm.open_run(old).id}.0000.jsonl")
    (RUNS / "junk.0000.jsonl").write_text("")
    listed = rlm.runs().set_index("id")
    assert len(listed) == 10 and listed.status["junk"] == "unreadable"
    for row in listed.drop("junk").itertuples():
        with warnings.catch_warnings(action="error"):
            run = rlm.open_run(row.Index)
        assert (row.status, row.question, row.turns) == (run.status, run.question, len(run.turns))


def test_a_partial_answer_outranks_a_stale_copy_but_not_work_that_goes_on_from_it(scripted, reopen):
    run = scripted.start("llm_query_batched(['bad'])", "SUBMIT(12)", sub=refusing("bad"))
    stale = reopen(run)
    run.finish()
    for _ in range(3):
        stale.step("x = 1", propose=False)
    stale.close()
    assert rlm.open_run(run.id).partial_answer == 12
    reopen(run).step(propose=False).step("y = 2", propose=False)
    assert rlm.open_run(run.id).turns.code.iloc[-1] == "y = 2"


def test_a_follow_up_opens_though_its_parents_first_line_is_damaged(scripted):
    first = scripted.ask(LOOK, "SUBMIT(1)", "SUBMIT(2)")
    second = first.ask("And then?")
    first.journal.path.write_text(first.journal.path.read_text()[1:])
    with pytest.warns(UserWarning, match="cannot be read"):
        assert rlm.open_run(second.id).answer == 2
