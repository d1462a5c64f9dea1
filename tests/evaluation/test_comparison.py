import _thread
import itertools
import pickle

import pandas as pd
import pytest

import rlm_workbench as rlm
from tests.support.server import Scripted

pytestmark = pytest.mark.slow

NOTED = rlm.Contract.load("default").change(
    notes={"fact": {"fields": {"evidence": "evidence"}}}, answer={"shape": "A price."}
)
LOG = ["looked_first", "left_notes", "kept_format", "on_course", "earned_trust"]
SCORES = ["inspection", "stability", "evidence"]


def compare(harbour, variants, **options):
    return rlm.compare(harbour.question, harbour.context, variants, **options)


def test_the_three_strategies_are_compared_by_default(harbour):
    table = rlm.compare(harbour.question, harbour.context, model=harbour.model("m"), expected="12 crowns")
    assert isinstance(table, pd.DataFrame)
    assert list(table.index) == list(table["strategy"]) == ["plain", "rag", "rlm"]
    assert list(table["answer"]) == ["12 crowns"] * 3
    assert list(table["usefulness"]) == [5, 5, 5]
    assert table["seen"]["plain"] == 1 > table["seen"]["rlm"]
    assert table["dollars"]["rlm"] == pytest.approx(table.runs["rlm"].usage.dollars)
    assert type(table[["score"]]) is pd.DataFrame


def test_a_careful_run_and_a_guess_are_at_opposite_ends_of_the_scorecard(harbour):
    guess = harbour.model("guess", harbour.turns("SUBMIT('9 crowns')"))
    variants = {"guess": {"model": guess, "contract": "loose"}, "careful": NOTED}
    table = compare(harbour, variants, model=harbour.model("m"))
    assert list(table.loc["careful", LOG]) == [True] * 5
    assert list(table.loc["careful", SCORES]) == [5, 5, 5]
    assert list(table.loc["guess", LOG]) == [False, False, True, True, False]
    assert list(table.loc["guess", SCORES]) == [1, 4, 1]
    assert table["usefulness"].isna().all()


@pytest.mark.parametrize(
    ("cells", "lost"),
    [
        (["print(context['fares.txt'][-60:])\nSUBMIT('12')", "SUBMIT('12')"], "looked_first"),
        (["x = 1", "SUBMIT('12')"], "looked_first"),
        (["grep('ferry')", "SUBMIT(None)", "SUBMIT('12')"], "kept_format"),
        (["grep('ferry')", "grep('ferry')", "SUBMIT('12')"], "on_course"),
        (["grep('ferry')", "SUBMIT('1', citations=[{'quote': 'The ferry fare is 1 crown.'}])"], "earned_trust"),
    ],
)
def test_each_lapse_shows_in_the_log(harbour, cells, lost):
    table = compare(harbour, ["rlm"], model=harbour.model("m", harbour.turns(*cells)))
    assert table["status"]["rlm"] == "answered"
    assert not table[lost]["rlm"]


def test_slicing_the_context_counts_as_looking(harbour):
    model = harbour.model("m", harbour.turns("print(context['fares.txt'][-60:])", "SUBMIT('12')"))
    assert compare(harbour, ["rlm"], model=model)["looked_first"]["rlm"]


def test_repeats_are_separate_samples_and_a_second_call_is_free(harbour):
    numbers = itertools.count(1)
    model = harbour.model("m", lambda _: f"{next(numbers)} crowns")
    first = compare(harbour, ["plain"], repeats=3, model=model)
    assert list(first.index) == ["plain #1", "plain #2", "plain #3"]
    assert first["answer"].nunique() == 3
    again = compare(harbour, ["plain"], repeats=3, model=model)
    assert len(harbour.server.requests) == 3
    assert repr(again) == repr(first)
    assert list(again["dollars"]) == list(first["dollars"])
    assert again["paid"].sum() == 0 < first["paid"].sum()


def test_the_repeat_that_disagrees_is_less_stable(harbour):
    table = compare(harbour, ["plain"], repeats=3, at_once=1, model=harbour.model("m", ["12", "12", "9"]))
    assert list(table["stability"]) == [4, 4, 3]


def test_runs_go_at_once_up_to_the_bound(harbour):
    compare(harbour, ["plain"], repeats=6, at_once=3, model=harbour.model("m", Scripted("12", delay=0.5)))
    assert harbour.server.peak == 3


@pytest.mark.parametrize(
    ("variants", "options", "message"),
    [
        ({"a": {}, "b": {"contract": "nothing"}}, {}, "Variant 'b': No contract"),
        ({"a": {}, "b": {"modle": "x"}}, {}, "Did you mean model"),
        ({"a": {}, "b": {"chunking": "atoms"}}, {}, "Variant 'b'.*chunking"),
        ({"a": {}, "b": {"model": "manual"}}, {}, "one run at a time"),
        ({"a": "loose"}, {}, "Give variants as"),
        ({}, {}, "Give variants as"),
        (["rlm"], {"repeats": 0}, "repeats must be"),
        (["rlm"], {"budget": 3}, "budget must be"),
        (["rlm"], {"expected": "x", "scorer": "fuzzy"}, "no scorer 'fuzzy'"),
        (["rlm"], {"expected": "many", "scorer": "numeric"}, "needs a number"),
        (["rlm"], {"scorer": "exact"}, "Add expected"),
    ],
)
def test_a_mistake_in_any_variant_raises_before_anything_is_sent(harbour, variants, options, message):
    with pytest.raises(rlm.Error, match=message):
        compare(harbour, variants, model=harbour.model("m"), **options)
    assert not harbour.server.requests


def test_a_plain_prompt_that_does_not_fit_is_a_row(harbour):
    table = compare(harbour, ["plain", "rag"], model=harbour.model("m", window=3000), expected="12")
    assert list(table["status"]) == ["does not fit", "answered"]
    assert pd.isna(table["score"]["plain"])
    assert "never cut to fit" in repr(table)
    assert "never cut to fit" in table._repr_html_()


def test_a_variant_can_cut_the_context_another_way(harbour):
    variants = {"small": {"chunking": "lines", "chunk_chars": 100}, "whole": {"chunking": "files"}}
    table = compare(harbour, variants, model=harbour.model("m"), strategy="rag")
    assert len(table.runs["whole"].coverage) == 2 < len(table.runs["small"].coverage)
    assert table["seen"]["small"] < table["seen"]["whole"]


def test_runs_that_the_shared_budget_stops_are_not_scored(harbour):
    options = {"repeats": 8, "model": harbour.model("m"), "expected": "12"}
    table = compare(harbour, ["plain"], budget=rlm.Budget(dollars=0.02), **options)
    stopped = table[table["status"] == "out of budget"]
    assert 0 < len(stopped) < 8
    assert table["paid"].sum() <= 0.02
    assert stopped[["score", "usefulness", "stability"]].isna().all(axis=None)
    assert table["score"].mean() == 1
    assert "shared budget ($0.02" in repr(table)


def test_a_small_shared_budget_that_is_enough_stops_no_run(harbour):
    def slow(got):
        return Scripted(harbour.careful(got), delay=0.3)

    model = harbour.model("m", slow, output_cost_per_token=1e-5)
    table = compare(harbour, ["rlm"], repeats=3, at_once=2, model=model, budget=rlm.Budget(dollars=0.08))
    assert list(table["status"]) == ["answered"] * 3


def test_a_limit_on_turns_is_for_each_run(harbour):
    table = compare(harbour, ["rlm"], repeats=4, model=harbour.model("m"), budget={"turns": 3})
    assert list(table["status"]) == ["answered"] * 4


def test_a_model_that_gets_nowhere_scores_nothing_and_a_refused_key_is_not_scored(harbour):
    variants = {
        "lost": {"model": harbour.model("lost", "I would rather not."), "answer_type": int},
        "locked": {"model": harbour.model("locked", Scripted("Bad key", status=401))},
    }
    table = compare(harbour, variants, expected=12)
    assert list(table["status"]) == ["failed", "failed"]
    assert table["score"]["lost"] == 0
    assert pd.isna(table["score"]["locked"])
    assert "did not accept the key" in table["unscored"]["locked"]


def test_expected_may_be_a_function_and_its_failure_loses_no_run(harbour):
    model = harbour.model("m")
    assert compare(harbour, ["plain"], model=model, expected=lambda answer: "12" in answer)["score"]["plain"] == 1
    broken = compare(harbour, ["plain"], model=model, expected=lambda answer: answer["fare"])
    assert broken["answer"]["plain"] == "12 crowns"
    assert "scorer failed with TypeError" in repr(broken)


def test_ratings_are_added_afterwards(harbour):
    table = compare(harbour, ["plain", "rag"], repeats=2, model=harbour.model("m"))
    assert list(table.rate({"rag #2": 2}, plain=4)["usefulness"].fillna(0)) == [4, 4, 0, 2]
    with pytest.raises(rlm.Error, match="from 1 to 5"):
        table.rate(plain=6)
    with pytest.raises(rlm.Error, match="no run 'rlm'"):
        table.rate(rlm=3)


def test_a_comparison_replays_from_a_recording_of_its_runs(harbour):
    live = rlm.compare(harbour.question, harbour.context, repeats=2, model=harbour.model("m"))
    for run in live.runs.values():
        run.record("replies.json")
    replayed = rlm.compare(harbour.question, harbour.context, repeats=2, model="recorded:replies.json")
    assert replayed[["answer", *LOG, *SCORES]].equals(live[["answer", *LOG, *SCORES]])
    assert "recorded, model-written" in repr(replayed)
    strayed = rlm.compare("Do dogs pay?", harbour.context, ["rag", "rlm"], model="recorded:replies.json", expected="x")
    assert strayed["score"].isna().all()


def test_names_and_answers_stay_text(harbour):
    model = harbour.model("m", "<script>alert(1)</script>")
    page = compare(harbour, {"<img src=x>": {"strategy": "plain"}}, model=model)._repr_html_()
    assert "<script" not in page
    assert "<img src=x" not in page
    assert "&lt;img src=x&gt;" in page


def test_it_still_shows_after_pickling_or_losing_a_column(harbour):
    table = compare(harbour, ["plain"], model=harbour.model("m"))
    assert "Inspection discipline" in pickle.loads(pickle.dumps(table))._repr_html_()
    del table["status"]
    assert "12 crowns" in table._repr_html_()


def test_an_interrupt_stops_every_run_and_the_next_call_pays_only_for_the_rest(harbour):
    def interrupting(got):
        if len(harbour.server.requests) == 6:
            _thread.interrupt_main()
            return Scripted(fault="hang")
        return harbour.careful(got)

    options = {"repeats": 5, "at_once": 1, "model": harbour.model("m", interrupting)}
    with pytest.raises(KeyboardInterrupt):
        compare(harbour, ["rlm"], **options)
    assert len(harbour.server.requests) == 6
    assert list(compare(harbour, ["rlm"], **options)["status"]) == ["answered"] * 5
    assert len(harbour.server.requests) == 11


@pytest.mark.parametrize(
    ("work", "budget"),
    [
        ("llm_query_batched(['a', 'b', 'c'])", {"calls": 4}),
        ("llm_map('Is it about a ferry?')", {"tokens": 45_000}),
        ("llm_map('Is it about a ferry?')", {"tokens": 15_000}),
    ],
)
def test_a_run_that_the_shared_budget_denied_its_sub_calls_is_not_scored(harbour, work, budget):
    def root(got):
        denied = "Nothing was sent" in got.prompt or "limit" in got.prompt
        return harbour.turns(work, f"SUBMIT({9 if denied else 12})")(got)

    sub = harbour.model("sub", "\n".join(f'{{"id": {n}, "match": false}}' for n in range(1, 51)))
    harbour.context["hours.txt"] *= 8
    options = {"model": harbour.model("m", root), "sub_model": sub, "expected": 12, "budget": budget}
    table = compare(harbour, ["rlm"], repeats=4, at_once=1, **options)
    assert "out of budget" in list(table["status"])
    assert (table["score"].dropna() == 1).all()
