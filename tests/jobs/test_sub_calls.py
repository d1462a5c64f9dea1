import itertools
import json

import pandas as pd
import pytest

import rlm_workbench as rlm
from tests.support.scripted import COUNT, FILES, LOOK, ROWS, cell, items_in, judging
from tests.support.server import Scripted

BATCH = "r = llm_query_batched([f'p{n}' for n in range(50)])"


def failing(prompt):
    return lambda received: Scripted("no", status=400) if received.prompt == prompt else received.prompt.upper()


@pytest.mark.slow
def test_batches_are_concurrent_and_in_order(scripted, server):
    def slow(received):
        return Scripted(received.prompt.upper(), delay=0.3)

    run = scripted.ask(BATCH, BATCH.replace("p{", "q{"), BATCH.replace("p{", "s{") + "\nSUBMIT(r)", sub=slow)
    assert run.answer == [f"S{n}" for n in range(50)]
    assert server.peak >= 25 and (run.calls.status == "done").sum() == 150


def test_one_failure_in_a_batch_is_none_and_the_run_is_partial(scripted):
    run = scripted.ask(BATCH, "SUBMIT(r)", sub=failing("p7"))
    assert "1 of 50 sub-calls failed" in scripted.told(2)
    assert (run.status, run.answer) == ("partial", None) and "at 7" in run.reason
    assert run.partial_answer == [None if n == 7 else f"P{n}" for n in range(50)]


def test_a_failure_that_is_made_good_leaves_no_mark(scripted):
    replies = iter([Scripted("no", status=400), "fine"])
    run = scripted.ask("r = llm_query_batched(['p'])", "SUBMIT(llm_query('p'))", sub=lambda _: next(replies))
    assert run.answer == "fine"


def test_an_answer_in_the_same_cell_as_a_failure_is_turned_back_once(scripted):
    run = scripted.ask(f"{BATCH}\nSUBMIT(len(r))", "SUBMIT(49)", sub=failing("p7"))
    assert "gaps=" in scripted.told(2) and run.partial_answer == 49


def test_text_in_a_failed_call_is_not_seen(scripted):
    code = "llm_query_batched([context['terms.md']])"
    failed = scripted.ask(code, "SUBMIT(1)", sub=[Scripted("no", status=400)])
    assert failed.coverage.by_sub_model.max() == 0
    assert scripted.ask(code, "SUBMIT(1)", sub=["ok"]).coverage.query("document == 'terms.md'").seen.min() == 1


def test_output_that_was_cut_or_never_sent_is_not_seen(scripted):
    text = "".join(f"Line {n} of the report speaks of topic {n * 7919}.\n" for n in range(3000))
    run = scripted.ask("print(context)", "print(context[60000:70000])\nSUBMIT(1)", context=text)
    assert 19_000 < run.seen * len(text) < 21_000


def test_repeated_text_with_no_known_place_is_counted_and_not_guessed(scripted):
    text = "The pump on the north side reported no change at all.\n" * 5000
    run = scripted.ask("llm_query(' '.join(context.splitlines()[70:90]))", "SUBMIT(1)", context=text, sub=["ok"])
    assert run.unplaced > 800 and run.coverage.by_sub_model.max() == 0


def test_computing_over_a_table_is_reported_apart_from_seeing_it(scripted):
    table = pd.DataFrame({"n": range(5000), "word": [f"word{n}" for n in range(5000)]})
    run = scripted.ask("SUBMIT(sum(1 for _ in context['n']))", context=table, sandbox="trusted")
    assert run.answer == 5000 and run.coverage.searched.min() == 1 and run.seen < 0.01


def test_a_prompt_past_the_window_is_refused_with_both_sizes(scripted, server):
    small = rlm.Model("openai/sub", api_base=server.url, window=1000)
    run = scripted.ask("llm_query(context['terms.md'])", "SUBMIT(1)", sub_model=small)
    assert not scripted.sub and run.status == "answered"
    assert "window of openai/sub is 1,000" in scripted.told(2) and "about 4," in scripted.told(2)


def test_the_same_prompt_five_times_is_five_samples_also_from_the_cache(scripted):
    votes = map(str, itertools.count())
    code = "SUBMIT(llm_query_batched(['vote'] * 3) + [llm_query('vote'), llm_query('vote')])"
    first = scripted.ask(code, sub=lambda _: next(votes), cache=True)
    assert sorted(first.answer) == list("01234")
    assert scripted.ask(code, cache=True).answer == first.answer and len(scripted.sub) == 5


def test_reasoning_is_cut_from_a_sub_calls_reply(scripted):
    assert scripted.ask("SUBMIT(llm_query('a'))", sub=["maybe no</think>\nyes"]).answer == "yes"


@pytest.mark.parametrize("bad", [Scripted(""), Scripted("half an ans", finish_reason="length")])
def test_an_empty_or_cut_reply_is_never_a_result(scripted, bad):
    run = scripted.ask("r = llm_query_batched(['a'])", "SUBMIT(r)", sub=[bad])
    assert run.partial_answer == [None] and len(scripted.sub) <= 3


@pytest.mark.parametrize(
    ("schema", "reply", "value"),
    [
        ("int", "42", 42),
        ("bool", "True.", True),
        ("list[str]", 'Here:\n```json\n["a"]\n```', ["a"]),
        ("{'party': str}", 'It is {"party": "Acme"}.', {"party": "Acme"}),
        ("['red', 'blue']", "red", "red"),
        ("{'type': 'string', 'pattern': '^a'}", '"abc"', "abc"),
    ],
)
def test_a_schema_gives_checked_data(scripted, sandbox, schema, reply, value):
    assert scripted.ask(f"SUBMIT(llm_query('a', schema={schema}))", sub=[reply], sandbox=sandbox).answer == value


def test_a_reply_that_does_not_fit_is_asked_for_again_and_then_fails(scripted):
    assert scripted.ask("SUBMIT(llm_query('a', schema=int))", sub=["many", "3"]).answer == 3
    run = scripted.ask("r = llm_query_batched(['a'], schema=int)", "SUBMIT(r)", sub=["many"])
    assert (run.status, run.partial_answer) == ("partial", [None])


def test_a_schema_fetches_nothing(scripted, server):
    scripted.ask(f"llm_query('a', schema={{'$ref': '{server.url}/schema'}})", "SUBMIT(1)", sub=["1"])
    assert "cannot be applied" in scripted.told(2)


def test_calls_one_at_a_time_are_pointed_to_a_faster_way(scripted):
    scripted.ask("r = [llm_query(p) for p in 'abcd']", "SUBMIT(r)")
    assert scripted.told(2).count("llm_query_batched and llm_map") == 1


def test_llm_map_sends_each_row_once_and_answers_for_all(scripted, sandbox):
    run = scripted.ask("r = llm_map('Printer?')\nr", COUNT, context=ROWS, sub=judging("printer"), sandbox=sandbox)
    assert run.answer == 12 and "120 items: 12 yes, 108 no" in scripted.told(2)
    assert sorted(text for received in scripted.sub for _, text in items_in(received)) == sorted(ROWS)
    assert run.variables["r"][10]["quotes"] == [{"ref": "context:R10", "quote": ROWS[10], "verified": True}]
    assert run.coverage.seen.min() == 1 and run.items.status.value_counts().to_dict() == {"no": 108, "yes": 12}
    [plan] = run.journal.state.plans
    assert plan.batches == len(scripted.sub) and plan.at <= run.journal.state.calls[2].sent.at


def test_llm_map_takes_a_csv_files_rows_whole_and_its_header_for_none(scripted, tmp_path):
    (tmp_path / "t.csv").write_text("id,text\n" + "".join(f'{n},"{row}\nsince May"\n' for n, row in enumerate(ROWS)))
    contract = rlm.Contract(stop={"coverage": 1, "examined": True})
    run = scripted.ask(
        f"r = llm_map('Printer?', over='rows')\n{COUNT}",
        context=rlm.load("t.csv"),
        sub=judging("printer"),
        contract=contract,
    )
    assert run.answer == 12 and len(run.items) == 120


def test_items_that_a_reply_left_out_are_asked_again(scripted):
    def forgetful(received):
        lines = judging("printer")(received).splitlines()
        return "\n".join(lines[: 40 if len(lines) > 25 else None])

    assert scripted.ask(f"r = llm_map('Printer?')\n{COUNT}", context=ROWS, sub=forgetful).answer == 12
    assert sum(len(items_in(received)) for received in scripted.sub) == 140


def test_items_that_stay_unanswered_make_the_answer_partial(scripted):
    def blind_to_one(received):
        lines = zip(judging("printer")(received).splitlines(), items_in(received), strict=True)
        return "\n".join(line for line, (_, text) in lines if text != ROWS[10]) or "Sorry."

    run = scripted.ask("r = llm_map('Printer?')", COUNT, context=ROWS, sub=blind_to_one)
    assert (run.answer, run.partial_answer) == (None, 11) and "context:R10" in run.reason


def test_llm_maps_quotes_are_checked_against_their_own_item(scripted):
    quotes = ["The fee is 1.5% of the order", "The fee is 15% of the order", "def total(items)"]
    reply = json.dumps({"results": [{"id": 1, "match": True, "answer": "x", "quotes": quotes}]})
    run = scripted.ask("SUBMIT(llm_map('Fee?', over=['terms.md'])[0]['quotes'])", sub=[reply])
    assert [quote["verified"] for quote in run.answer] == [True, False, False]


def test_a_document_past_the_window_goes_in_parts_and_has_one_result(scripted, server):
    small = rlm.Model("openai/sub", api_base=server.url, window=2500)
    run = scripted.ask(
        "r = llm_map('?', over='documents')",
        "SUBMIT([x['status'] for x in r])",
        sub=judging("batch 199"),
        sub_model=small,
    )
    assert run.answer == ["no", "no", "yes"] and run.seen == 1


def test_batches_grow_to_fit_the_sub_calls_that_are_left(scripted):
    run = scripted.ask(f"r = llm_map('?')\n{COUNT}", context=ROWS * 5, sub=judging("printer"), budget={"calls": 5})
    assert run.answer == 60


def test_child_runs_share_the_budget_the_journal_and_the_heat(scripted, sandbox):
    def child(received):
        return cell("print(context)" if len(received.messages) == 2 else "SUBMIT(context.count('round'))")

    code = "SUBMIT(rlm_query_batched(['Count', 'Count'], ['cart.py', 'terms.md:L5-L400']))"
    run = scripted.ask(code, sub=child, depth=2, sandbox=sandbox)
    assert run.answer == [1, 0] and run.usage.calls == 4 and run.calls.child.nunique() == 2
    assert run.coverage.query("document == 'terms.md'").by_sub_model.max() == 1
    assert "rlm_query" in scripted.root[0].text and "rlm_query" not in scripted.sub[0].text
    assert len(rlm.open_run(run.save("run.jsonl"), FILES).journal.state.children) == 2


def test_a_child_that_never_answers_stays_within_the_budget(scripted):
    steps = (cell(f"print({n})") for n in itertools.count())
    run = scripted.ask(
        "r = rlm_query_batched(['a', 'b'])", "SUBMIT(r)", sub=lambda _: next(steps), depth=2, budget={"calls": 5}
    )
    assert (run.status, len(scripted.sub)) == ("partial", 5) and "child runs" in run.reason.lower()


def test_at_depth_one_nothing_is_delegated(scripted):
    scripted.ask(LOOK, "rlm_query('a')", "SUBMIT(1)")
    assert "rlm_query" not in scripted.root[0].text and "NameError" in scripted.told(3)
