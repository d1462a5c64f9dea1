import itertools

import pytest

import rlm_workbench as rlm
from tests.support.scripted import LOOK, cell, judging
from tests.support.server import Scripted

LOOP = "r = []\nfor n in range(100):\n    try: r.append(llm_query(f'p{n}'))\n    except: pass"


def wandering(received):
    return cell("SUBMIT('so far')" if "your last turn" in received.prompt else f"print({len(received.messages)})")


def test_a_limit_of_three_calls_makes_three_requests(scripted, sandbox):
    run = scripted.ask(LOOP, "SUBMIT(r)", budget=rlm.Budget(calls=3), sandbox=sandbox)
    assert len(scripted.sub) == 3 and "your last turn" in scripted.told(2)
    assert (run.status, run.answer, run.partial_answer) == ("partial", None, ["P0", "P1", "P2"])
    assert "3 sub-calls" in run.reason


def test_a_batch_that_cannot_be_finished_is_not_begun(scripted):
    run = scripted.ask("llm_query_batched(list('abcde'))", "SUBMIT(llm_query('abcde'))", budget={"calls": 3})
    assert "takes 5 sub-calls, and 3 are left" in scripted.told(2)
    assert (run.answer, len(scripted.sub)) == ("ABCDE", 1)


def test_one_turn_is_kept_back_for_a_partial_answer(scripted):
    run = scripted.ask(replies=wandering, budget=rlm.Budget(turns=4))
    assert (run.status, run.partial_answer, len(scripted.root)) == ("partial", "so far", 4)


def test_a_partial_run_goes_on_with_a_larger_budget(scripted):
    run = scripted.ask("x = 7", "SUBMIT(0)", "SUBMIT(x)", budget=rlm.Budget(turns=2))
    assert run.finish().status == "partial" and len(scripted.root) == 2
    assert run.finish(budget=rlm.Budget(turns=9)).answer == 7
    assert "reopened" in scripted.told(3)


def test_out_of_turns_with_no_cell_ever_run_is_a_failure(scripted):
    run = scripted.ask(replies=["Hmm.", "FINAL_ANSWER: 5"], budget=rlm.Budget(turns=2))
    assert (run.status, run.answer, run.partial_answer) == ("failed", None, None)


def test_the_last_turn_makes_no_sub_call(scripted):
    run = scripted.ask(LOOK, "SUBMIT(llm_query('a'))", budget=rlm.Budget(turns=2))
    assert (run.status, scripted.sub) == ("failed", [])


@pytest.mark.parametrize("usage", [True, False])
def test_the_token_limit_holds_with_or_without_reported_usage(scripted, usage):
    batch = "r = llm_query_batched([f'{n} ' * 1000 for n in range(200)])"
    run = scripted.ask(batch, "SUBMIT('so far')", sub=[Scripted("word " * 200, usage=usage)], budget={"tokens": 40_000})
    assert run.partial_answer == "so far" and "tokens" in run.reason
    assert 20_000 < run.usage.input_tokens + run.usage.output_tokens <= 40_000
    assert run.usage.dollars is None and run.usage.estimated is not usage


def test_requests_wait_for_those_in_flight_rather_than_pass_the_dollar_limit(scripted, server):
    priced = {
        role: rlm.Model(f"openai/{name}", api_base=server.url, input_cost_per_token=1e-6, output_cost_per_token=1e-5)
        for role, name in (("model", "root"), ("sub_model", "sub"))
    }
    code = "SUBMIT(len(llm_query_batched([str(n) for n in range(40)])))"
    run = scripted.ask(code, sub=[Scripted("ok", delay=0.05)], budget={"dollars": 0.2}, **priced)
    assert run.answer == 40 and server.peak < 40 and 0 < run.usage.dollars < 0.2
    greedy = scripted.ask(
        code, "SUBMIT(0)", sub=[Scripted("ok", output_tokens=2000)], budget={"dollars": 0.2}, **priced
    )
    assert greedy.status == "partial" and 0.1 < greedy.usage.dollars <= 0.2
    server.peak, priced["sub_model"] = 0, rlm.Model("openai/sub", max_tokens=2000, **priced["sub_model"].params)
    at_two_cents_each = scripted.ask(code, sub=[Scripted("ok", delay=0.05)], budget={"dollars": 0.2}, **priced)
    assert at_two_cents_each.answer == 40 and server.peak < 10


def test_replies_that_a_limit_withheld_are_not_paid_for_again(scripted):
    batch = "r = llm_query_batched([f'{n} ' * 1000 for n in range(60)])"
    run = scripted.ask(batch, "SUBMIT(0)", f"{batch}\nSUBMIT(len(r))", sub=["ok"], budget={"tokens": 40_000})
    assert 0 < len(scripted.sub) < 60
    assert run.finish(budget={"tokens": 10**6}).answer == 60 and len(scripted.sub) == 60


def test_a_wave_that_would_pass_the_budget_is_refused_with_its_cost(scripted):
    text = "".join(f"Sentence number {n} of many.\n" for n in range(20_000))
    scripted.ask("llm_map('?')", "SUBMIT(1)", context=text, sub=judging("x"), budget={"tokens": 100_000})
    assert not scripted.sub and "Nothing was sent: that takes about" in scripted.told(2)


@pytest.mark.slow
def test_the_time_limit_ends_a_hung_wave_and_leaves_time_to_answer(scripted):
    scripted.ask("SUBMIT(len(context))")  # loads litellm
    run = scripted.ask("llm_query('a')", "SUBMIT('so far')", sub=[Scripted(fault="hang")], budget={"seconds": 15})
    assert run.partial_answer == "so far" and "15 seconds" in run.reason


def test_a_budget_too_small_for_one_request_spends_nothing(scripted):
    run = scripted.ask(LOOK, budget={"tokens": 100})
    assert (run.status, scripted.root) == ("failed", []) and "100 tokens" in run.reason


@pytest.mark.parametrize(
    ("field", "value"),
    [*itertools.product(["turns", "tokens", "seconds"], [0, -1, "9", True]), ("turns", None), ("calls", 1.5)],
)
def test_a_senseless_limit_is_refused(field, value):
    with pytest.raises(rlm.Error, match=field):
        rlm.Budget(**{field: value})
