"""No reply is paid for twice."""

import itertools

import pytest

import rlm_workbench as rlm
from tests.support.scripted import COUNT, FEE, ROWS, asked, cell, judging, refusing
from tests.support.server import Scripted

BATCH = "llm_query_batched(context[:12])"
MAP = "r = llm_map('Printer?')"


@pytest.mark.parametrize(
    "wrong",
    [
        f"n = len({BATCH} + typo)",
        f"r = {BATCH}\nr.typo()",
        "n = [llm_query(t) for t in context[:7]] + typo",
        f"SUBMIT({BATCH}, citations=[5])",
    ],
)
def test_a_corrected_cell_pays_for_no_prompt_again(scripted, wrong):
    run = scripted.ask(wrong, f"SUBMIT({BATCH})", context=ROWS)
    assert run.answer == [row.upper() for row in ROWS[:12]] and len(scripted.sub) == 12


def test_a_batch_that_is_run_again_for_one_failure_pays_for_that_one(scripted, server):
    run = scripted.start(BATCH, f"SUBMIT({BATCH})", context=ROWS, sub=refusing(ROWS[3])).step()
    server.script("sub", ["mended"])
    assert run.finish().answer[2:4] == [ROWS[2].upper(), "mended"] and len(scripted.sub) == 13


def test_a_reused_reply_serves_once_and_the_model_is_told(scripted):
    votes = map(str, itertools.count())
    cells = ["llm_query('vote') + typo", "a = llm_query('vote')", "SUBMIT([a, llm_query('vote')])"]
    assert scripted.ask(*cells, sub=lambda _: next(votes)).answer == ["0", "1"]
    assert "used again" in scripted.told(3)


def test_a_corrected_cell_does_not_run_its_child_runs_again(scripted):
    cells = ["rlm_query('Count', 'cart.py') + typo", "SUBMIT(rlm_query('Count', 'cart.py'))"]
    run = scripted.ask(*cells, sub=[cell("SUBMIT(context.count('round'))")], depth=2)
    assert (run.answer, len(scripted.sub)) == (1, 1)


def test_a_limit_in_mid_batch_returns_what_was_paid_for(scripted):
    batch = "r = llm_query_batched([f'{n} ' * 1000 for n in range(60)])"
    run = scripted.ask(batch, "SUBMIT(r)", sub=["ok"], budget={"tokens": 40_000})
    paid = len(scripted.sub)
    assert 0 < paid < 60 and run.partial_answer == ["ok"] * paid + [None] * (60 - paid)


def test_an_item_is_asked_once_in_a_run_however_it_is_packed(scripted):
    cells = ["llm_map('Printer?', over=context[5:70:3])", MAP, MAP, COUNT]
    run = scripted.ask(*cells, context=ROWS, sub=judging("printer"))
    assert run.answer == 12 and run.ask("Again?").answer == 12 and sorted(asked(scripted.sub)) == sorted(ROWS)


def test_identical_rows_are_asked_once_and_each_is_counted_and_seen(scripted):
    contract = rlm.Contract(stop={"coverage": 1, "examined": True})
    run = scripted.ask(MAP, COUNT, context=ROWS * 3, sub=judging("printer"), contract=contract)
    assert (run.answer, len(asked(scripted.sub)), len(run.items)) == (36, 120, 360)


@pytest.mark.parametrize("at", [0, 60, 120])
def test_a_second_run_with_one_more_row_asks_for_that_row(scripted, at):
    scripted.ask(f"{MAP}\n{COUNT}", context=ROWS, sub=judging("printer"), cache=True)
    before, rows = len(scripted.sub), [*ROWS[:at], "A new printer", *ROWS[at:]]
    run = scripted.ask(f"{MAP}\n{COUNT}", context=rows, cache=True)
    assert run.answer == 13 and asked(scripted.sub[before:]) == ["A new printer"] and run.seen == 1


@pytest.mark.parametrize("budget", [{"dollars": 0.2}, {"dollars": 50}, {"calls": 6}, {"tokens": 30_000}])
def test_a_second_run_with_another_budget_asks_for_nothing(scripted, server, budget):
    prices = {"input_cost_per_token": 1e-6, "output_cost_per_token": 1e-5}
    options = {"context": ROWS, "cache": True, "sub_model": rlm.Model("openai/sub", api_base=server.url, **prices)}
    code = f"llm_query('a')\n{MAP}\n{COUNT}"
    first = scripted.ask(
        code, sub=lambda received: judging("printer")(received) or "b", budget={"dollars": 0.1}, **options
    )
    second = scripted.ask(code, budget=budget, **options)
    assert second.answer == 12 and len(scripted.sub) == 4
    assert second.calls.input_tokens.sum() == first.calls.input_tokens.sum()
    assert second.calls.dollars.sum() == pytest.approx(first.calls.dollars.sum())


def test_a_second_run_is_free_though_the_first_needed_retries(scripted, server):
    def forgetful(received):
        return "\n".join(judging("printer")(received).splitlines()[:40])

    scripted.ask(MAP, COUNT, context=ROWS, sub=forgetful, cache=True)
    sent = len(server.requests)
    assert scripted.ask(MAP, COUNT, context=ROWS, cache=True).answer == 12 and len(server.requests) == sent


@pytest.mark.parametrize(
    ("code", "options"),
    [
        ("llm_map('Screen?')", {}),
        ("llm_map('Printer?', schema=str)", {}),
        (MAP, {"sub_model": "openai/other"}),
        (MAP, {"sample": 1}),
        (MAP, {"cache": False}),
    ],
)
def test_a_result_is_not_reused_for_another_question_shape_model_or_sample(scripted, server, code, options):
    server.script("other", judging("printer"))
    scripted.ask(MAP, COUNT, context=ROWS[:5], sub=judging("printer"), cache=True)
    scripted.ask(code, "SUBMIT(1)", context=ROWS[:5], question="How?", **{"cache": True} | options)
    assert asked(scripted.sub + server.sent("other")) == ROWS[:5] * 2


def test_a_claim_is_checked_once(scripted):
    submit = f"SUBMIT('x', [{FEE | {'claim': 'c'}}])"
    run = scripted.ask(submit, contract=rlm.Contract(stop={"supported": True}), sub=["not shown: it says less"])
    assert (len(run.turns), len(scripted.sub)) == (2, 1)


def test_results_that_land_after_a_pause_are_kept_and_a_fork_has_them(scripted):
    def pausing(received):
        if len(scripted.sub) == 3:
            run.pause()
        return Scripted(judging("printer")(received), delay=0.3)

    run = scripted.prepare(MAP, COUNT, context=ROWS, sub=pausing)
    assert run.finish().status == "paused" and run.fork().finish().answer == 12
    assert set(run.items.status) == {"yes", "no"} and len(scripted.sub) == 3


def test_by_hand_every_paste_is_used_through_retries():
    run = rlm.start("?", ROWS, model="manual", budget={"calls": 8}).paste(cell(f"{MAP}\n{COUNT}")).finish()
    pastes = 0
    while run.prompt:
        lines = judging("printer")(type("Received", (), {"prompt": run.prompt})).splitlines()
        run.paste("\n".join(lines[:45])).finish()
        pastes += 1
    assert (run.answer, run.usage.calls) == (12, pastes)


def test_a_follow_up_has_the_replies_of_the_cell_that_it_leaves_unfinished(scripted):
    def pausing(received):
        if len(scripted.sub) == 12:
            run.pause()
        return Scripted("ok", delay=0.2)

    run = scripted.prepare(f"SUBMIT(len({BATCH}))", context=ROWS, sub=pausing)
    assert run.finish().status == "paused" and run.ask("How many?").answer == 12 and len(scripted.sub) == 12


def test_a_child_run_that_is_tried_again_has_the_replies_of_the_one_that_failed(scripted):
    def sub(received):
        if len(received.messages) == 1:
            return "ok"
        return cell("r = llm_query_batched(list('abc'))" if len(received.messages) == 2 else "SUBMIT(len(r))")

    ask = "r = rlm_query_batched(['Count'])"
    run = scripted.ask(ask, "SUBMIT(r)", ask, "SUBMIT(r)", sub=sub, depth=2, budget={"calls": 4})
    assert run.finish(budget={"calls": 20}).answer == [3]
    assert sorted(received.prompt for received in scripted.sub if len(received.messages) == 1) == list("abc")


@pytest.mark.slow
def test_a_fork_gets_away_from_a_request_that_hangs(scripted, server):
    def hanging(received):
        run.pause()
        return Scripted(fault="hang")

    server.script("other", ["ok"])
    run = scripted.prepare("SUBMIT(llm_query('a'))", sub=hanging)
    assert run.finish().fork(sub_model="openai/other").finish().answer == "ok"
