"""An item with no result makes a run partial, until the same is asked again or the model says how it dealt with it."""

import pytest

import rlm_workbench as rlm
from tests.support.scripted import COUNT, ROWS, cell, judging, refusing
from tests.support.server import Scripted

BATCH = "r = llm_query_batched(['Printer? ' + t for t in context[:12]])"
FOUND = "SUBMIT(sum(x is not None for x in r))"
MAP = "r = llm_map('Printer?')"
LOOP = "done = []\nfor t in context[:12]:\n    done.append(llm_query(t))"
ONE_ROW_REFUSED = refusing(ROWS[10], judging("printer"))


@pytest.mark.parametrize(
    "later",
    [
        "llm_query_batched(['Urgent? ' + t for t in context[:12]])",
        "llm_query('Urgent? ' + context[10])",
        "llm_map('Urgent?')",
        "print(context[10])",
    ],
)
def test_other_work_on_the_same_rows_closes_no_gap(scripted, later):
    def sub(received):
        return (
            Scripted("no", status=400) if received.prompt == f"Printer? {ROWS[10]}" else judging("x")(received) or "ok"
        )

    run = scripted.ask(BATCH, later, FOUND, context=ROWS, sub=sub)
    assert (run.status, run.partial_answer) == ("partial", 11) and "at 10" in run.reason


@pytest.mark.parametrize(
    ("later", "status"),
    [
        ("r[10] = llm_map('Printer?', over=[r[10]])[0]", "answered"),
        ("r = llm_map('Printer?')", "answered"),
        ("r[10] = llm_map('About a printer?', over=[r[10]])[0]", "partial"),
        ("r[10] = llm_map('Printer?', over=[r[10]], schema=str)[0]", "partial"),
        ("llm_map('Printer?', over=[r[11]])", "partial"),
    ],
)
def test_only_the_same_question_of_the_same_item_closes_a_gap(scripted, server, later, status):
    run = scripted.start(MAP, later, COUNT, context=ROWS, sub=ONE_ROW_REFUSED).step()
    server.script("sub", judging("printer"))
    assert run.finish().status == status


def test_one_bad_item_does_not_take_its_batch_with_it(scripted):
    run = scripted.ask(MAP, COUNT, context=ROWS, sub=ONE_ROW_REFUSED)
    assert list(run.items.query("status == 'unexamined'").ref) == ["context:R10"] and run.partial_answer == 11


def test_a_loop_that_a_limit_cut_stays_partial_after_an_unrelated_sub_call(scripted):
    cells = [LOOP, "SUBMIT(len(done))", "llm_query('hello')", "SUBMIT(len(done))"]
    run = scripted.ask(*cells, context=ROWS, budget={"calls": 5}).finish(budget={"calls": 50})
    assert (run.status, run.partial_answer) == ("partial", 5) and "Ticket 5" in scripted.told(3)
    assert run.step(f"{LOOP}\nSUBMIT(len(done))").answer == 12
    assert len(scripted.sub) == 13


def test_a_loop_of_batches_that_is_turned_back_halfway_leaves_gaps(scripted):
    code = "done = []\nfor n in (0, 4, 8):\n    done += llm_query_batched(context[n : n + 4])"
    run = scripted.ask(code, "SUBMIT(len(done))", context=ROWS, budget={"calls": 10})
    assert (run.status, run.partial_answer) == ("partial", 8)


def test_a_failure_that_the_cell_caught_is_still_a_gap(scripted):
    code = "try:\n    llm_query('bad')\nexcept Exception:\n    pass"
    assert scripted.ask(code, "SUBMIT(0)", sub=refusing("bad")).status == "partial"


def test_each_failed_sample_of_one_prompt_needs_a_result_of_its_own(scripted):
    replies = [Scripted("no", status=400), Scripted("no", status=400), "yes"]
    run = scripted.ask("llm_query_batched(['vote'] * 3)", "llm_query('vote')", "SUBMIT(1)", sub=replies)
    assert run.status == "partial" and run.step("llm_query('vote')\nSUBMIT(1)").status == "answered"


def test_a_statement_makes_it_an_answer_and_stands_beside_it_everywhere(scripted):
    said = "I read <b>row</b> 10 myself."
    run = scripted.ask(MAP, "print(context[10])", f"SUBMIT(12, gaps={said!r})", context=ROWS, sub=ONE_ROW_REFUSED)
    assert (run.answer, run.gaps) == (12, said) and "gaps=" in scripted.told(2)
    assert rlm.open_run(run.save("run.jsonl")).gaps == said
    exports = [run.to_html("a.html"), run.to_markdown("a.md"), run.to_notebook("a.ipynb")]
    pages = [run._repr_html_(), *(path.read_text(encoding="utf-8") for path in exports)]
    assert all("10 myself" in page and "context:R10" in page for page in pages)
    assert said in repr(run) and "<b>row" not in pages[0] + pages[1]


@pytest.mark.parametrize("statement", ["''", "None", "[]", "True"])
def test_a_statement_must_have_words(scripted, statement):
    assert scripted.ask(BATCH, f"SUBMIT(1, gaps={statement})", context=ROWS, sub=refusing(ROWS[3])).status == "partial"


def test_a_statement_written_before_the_gap_was_known_does_not_count(scripted):
    blind = "llm_query_batched(['bad {}'])\nSUBMIT(len(context), gaps='None expected.')"
    run = scripted.ask(blind.format(1), blind.format(2), sub=refusing("bad"))
    assert (run.status, len(run.turns)) == ("partial", 2)


def test_gaps_is_an_ordinary_field_of_an_answer_that_is_given_by_fields(scripted):
    run = scripted.ask("SUBMIT(size=len(context), gaps='two')")
    assert (run.answer, run.gaps) == ({"size": 3, "gaps": "two"}, None)


def test_a_follow_up_inherits_the_gap_and_not_the_statement(scripted):
    run = scripted.ask(BATCH, "SUBMIT(1, gaps='Left out.')", FOUND, context=ROWS, sub=refusing(ROWS[3]))
    assert (run.status, run.ask("And how many?").status) == ("answered", "partial")


@pytest.mark.parametrize("leave", [lambda run: run.reject(), lambda run: run.step("x = 1")])
def test_a_paused_cell_that_was_dropped_leaves_no_gap(scripted, leave):
    def pausing(received):
        run.pause()
        return Scripted("no", status=400, delay=0.1)

    run = scripted.prepare("llm_query('a')", "SUBMIT(len(context))", sub=pausing)
    assert leave(run.finish()).finish().answer == 3


def test_a_childs_statement_reaches_the_user(scripted):
    def sub(received):
        if len(received.messages) == 1:
            return Scripted("no", status=400)
        return cell("llm_query_batched(['x'])" if len(received.messages) == 2 else "SUBMIT(7, gaps='Guessed it.')")

    run = scripted.ask("SUBMIT(rlm_query('Count'))", sub=sub, depth=2)
    assert run.answer == 7 and "Guessed it." in run.gaps


def test_records_that_hold_the_same_text_are_different_items(scripted):
    def mapping(policy):
        return f"r = llm_map('Printer?', over=[{{'policy': '{policy}', 'text': t}} for t in context[:12]])"

    sub = refusing(f'"EU", "text": "{ROWS[10]}', judging("printer"))
    run = scripted.ask(mapping("EU"), mapping("US"), COUNT, context=ROWS[:12], sub=sub)
    assert run.status == "partial" and len(run.items) == 24
    assert run.variables["r"][0]["quotes"][0]["quote"] == ROWS[0]


@pytest.mark.parametrize(
    ("loop", "calls"),
    [
        ("for n in range(3):\n    r = rlm_query_batched([f'Count {n}{m}' for m in range(4)])", 10),
        ("for word in 'abcd':\n    r = llm_map(word, over=context * 2)", 3),
    ],
)
def test_any_series_of_jobs_that_is_turned_back_halfway_leaves_gaps(scripted, loop, calls):
    def sub(received):
        return judging("printer")(received) or cell("SUBMIT(len(context))")

    rows = [f"Ticket {n}" for n in range(250)]
    run = scripted.ask(loop, "SUBMIT(len(r))", context=rows, sub=sub, depth=2, budget={"calls": calls})
    assert run.status == "partial" and "Nothing was sent" in run.turns.refused[0]


@pytest.mark.parametrize("at", [0, 4])
def test_a_loop_that_runs_out_of_time_in_its_own_code_leaves_a_gap(scripted, sandbox, at):
    stuck = f"{LOOP}\n    while len(done) > {at}:\n        pass"
    run = scripted.ask(stuck, "SUBMIT(len(done))", context=ROWS, budget={"cell_seconds": 0.2}, sandbox=sandbox)
    assert (run.status, run.partial_answer) == ("partial", at + 1)
    assert run.step(f"{LOOP}\nSUBMIT(len(done))").answer == 12 and len(scripted.sub) == 12


@pytest.mark.parametrize("code", [BATCH, MAP])
def test_a_recording_replays_to_the_same_gap(scripted, code):
    sub = refusing(ROWS[10], lambda received: judging("printer")(received) or "ok")
    run = scripted.ask(code, "SUBMIT(11, gaps='One is left out.')", context=ROWS, sub=sub)
    replay = rlm.ask("Why?", ROWS, model=f"recorded:{run.record('class.json')}")
    assert (replay.answer, replay.journal.state.answer.missing) == (11, run.journal.state.answer.missing)
