"""Ways in which an undercount or a mismatch could pass for an answer."""

import json

import pandas as pd
import pydantic
import pytest

import rlm_workbench as rlm
from rlm_workbench.sandbox import self_test
from tests.support.scripted import COUNT, FEE, FILES, LOOK, ROWS, cell, items_in, judging
from tests.support.server import Scripted

REFUSED = Scripted("no", status=400)


def test_a_failed_part_of_a_long_item_is_not_hidden_by_the_others(scripted, server):
    small = rlm.Model("openai/sub", api_base=server.url, window=4000)
    run = scripted.ask(
        "r = llm_map('?', over=['terms.md'])",
        COUNT,
        sub=lambda received: REFUSED if "batch 199" in received.prompt else judging("batch")(received),
        sub_model=small,
    )
    assert run.status == "partial" and "terms.md" in run.reason


def test_a_failed_question_is_not_made_good_by_another_in_its_batch(scripted):
    def sub(received):
        return Scripted("no", status=400, delay=0.3) if received.prompt.startswith("A") else "fine"

    code = "r = llm_query_batched([q + context['terms.md'] for q in 'AB'])"
    assert scripted.ask(code, "SUBMIT(r)", sub=sub).status == "partial"


def test_answers_numbered_from_zero_are_not_taken_for_their_neighbours(scripted):
    def from_zero_at_first(received):
        shift = len(items_in(received)) > 25
        return "\n".join(json.dumps({"id": n - shift, "match": "printer" in text}) for n, text in items_in(received))

    code = "SUBMIT([n for n, x in enumerate(llm_map('Printer?')) if x['status'] == 'yes'])"
    assert scripted.ask(code, context=ROWS, sub=from_zero_at_first).answer == list(range(0, 120, 10))


def test_a_count_that_a_limit_cut_short_stays_partial_until_it_goes_on(scripted):
    loop = "done = []\nfor t in context[:10]:\n    done.append(llm_query(t))"
    run = scripted.ask(loop, "SUBMIT(len(done))", context=ROWS, budget={"calls": 4})
    assert [each.status for each in (run.fork().finish(), run.ask("So how many?"), run.finish())] == ["partial"] * 3
    rest = "done += llm_query_batched(context[len(done):10])\nSUBMIT(len(done))"
    assert run.finish(budget={"calls": 10}).step(rest).answer == 10


def test_a_follow_up_is_not_settled_by_the_earlier_questions_wave(scripted):
    contract = rlm.Contract(stop={"examined": True})
    run = scripted.ask("r = llm_map('Printer?')", COUNT, context=ROWS, sub=judging("printer"), contract=contract)
    more = run.ask("And screens?")
    assert (run.answer, more.answer, set(more.items.status)) == (12, None, {"unexamined"})


def test_a_fork_of_a_follow_up_keeps_its_question(scripted):
    assert scripted.ask(LOOK, "SUBMIT(1)").ask("And then?").fork(turn=1).question == "And then?"


def test_random_samples_are_the_same_after_a_rebuild(scripted):
    table = pd.DataFrame({"text": ROWS})
    run = scripted.ask(
        "t = context.text.sample(1).iloc[0]\nr = llm_query(t)",
        "SUBMIT([t.upper(), r])",
        context=table,
        sandbox="trusted" if self_test() else "confined",
    )
    assert run.fork(turn=1).finish().answer == run.answer


def test_no_answer_is_taken_from_variables_that_were_rebuilt_differently(scripted):
    cells = ["import time\nt = time.time()\nprint(t)", "SUBMIT(t)"]
    fork = scripted.ask(*cells).fork(turn=1).step()
    assert fork.status == "paused" and "came out differently" in scripted.told(-1)


def test_a_refused_cell_of_the_users_does_not_replace_the_answer(scripted):
    run = scripted.ask(f"SUBMIT('right', [{FEE}])", contract=rlm.Contract(stop={"evidence": 1})).step("SUBMIT('bare')")
    assert (run.answer, len(run.citations)) == ("right", 1)


def test_a_validator_that_converts_is_applied_once(scripted):
    class Price(pydantic.BaseModel):
        cents: int

        @pydantic.field_validator("cents", mode="before")
        @classmethod
        def from_dollars(cls, dollars):
            return round(dollars * 100)

    assert scripted.ask(LOOK, "SUBMIT(cents=1.5)", answer_type=Price).answer.cents == 150


def test_a_tables_index_is_kept_in_a_list_of_dicts(scripted):
    table = pd.DataFrame({"k": list("aab"), "v": [1, 2, 3]})
    run = scripted.ask("SUBMIT(context.groupby('k').sum())", context=table, answer_type=list[dict], sandbox="trusted")
    assert run.answer == [{"k": "a", "v": 3}, {"k": "b", "v": 3}]


@pytest.mark.parametrize("reply", ["As clause [1] says, they are [2019, 2021].", "[[2019], [2021], oops"])
def test_a_reply_with_several_values_is_not_guessed_at(scripted, reply):
    run = scripted.ask("r = llm_query_batched(['Years?'], schema=list[int])", "SUBMIT(r)", sub=[reply])
    assert run.partial_answer == [None]


@pytest.mark.parametrize("reply", ["Supported? No. It says otherwise.", "supported: false"])
def test_a_checkers_no_is_not_read_as_supported(scripted, reply):
    run = scripted.ask(
        f"SUBMIT('x', [{FEE | {'claim': 'c'}}])", contract=rlm.Contract(stop={"supported": True}), sub=[reply]
    )
    assert run.status == "partial"


@pytest.mark.parametrize("form", ['terms.md:L3 says "{}"', '"{}" (see terms.md:L3)', "«{}» — terms.md:L3"])
def test_a_false_quote_beside_a_ref_in_prose_is_caught(scripted, form):
    run = scripted.ask("read('terms.md:L3')", f"SUBMIT({form.format('The fee is 15% of the order')!r})")
    assert list(run.citations.verified) == [False]


def test_a_forbidden_tool_runs_neither_in_a_child_nor_in_the_last_turn(scripted):
    used, contract = [], rlm.Contract(actions="read, sub_call, submit", scope="cart.py")
    child = [cell("wipe()"), cell("read('terms.md:L3')"), cell("SUBMIT('y')")]
    options = {"tools": {"wipe": lambda: used.append(1)}, "contract": contract, "depth": 2, "budget": {"turns": 2}}
    scripted.ask("print(rlm_query('Go'))", "wipe()", sub=child, **options)
    assert not used and "outside the scope" in scripted.sub[2].prompt


@pytest.mark.slow
def test_replies_to_a_cell_that_was_killed_are_used_again_without_the_cache(scripted):
    batch = "r = llm_query_batched(list('abc'))"
    run = scripted.ask(f"{batch}\nsum(range(10**12))", f"{batch}\nSUBMIT(r)", budget={"cell_seconds": 0.3})
    assert run.answer == list("ABC") and len(scripted.sub) == 3


def test_numbers_do_not_take_a_run_past_its_tokens(scripted):
    import litellm

    def counted(received):
        return Scripted("ok", input_tokens=litellm.token_counter(text=received.text))

    code = "llm_query_batched([','.join(str(n * k % 977 / 7)[:6] for n in range(1500)) for k in range(1, 40)])"
    run = scripted.ask(code, "SUBMIT(1)", sub=counted, budget={"tokens": 140_000})
    assert 70_000 < run.usage.input_tokens + run.usage.output_tokens <= 140_000


def test_a_reopened_run_does_not_give_its_sub_calls_to_the_root_model(scripted, server):
    path = scripted.start(LOOK).save("run.jsonl")
    with pytest.raises(rlm.Error, match="sub_model="):
        rlm.open_run(path, FILES, model=rlm.Model("openai/root", api_base=server.url)).finish()


def test_a_column_of_bytes_is_a_context_like_any_other(scripted):
    assert scripted.ask("SUBMIT(len(context))", context=pd.DataFrame({"id": [b"\xff\x01"]})).answer == 1
