import json
import re
import subprocess
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest

import rlm_workbench as rlm
from tests.support.server import Scripted

pytestmark = pytest.mark.slow


def echo(got):
    """Answers with the number in the question, and is billed by it."""
    number = int(re.search(r"Question: Say (\d+)", got.prompt)[1])
    return Scripted(json.dumps({"answer": number}), input_tokens=1000 * number, output_tokens=0)


def sayings(count):
    return [{"question": f"Say {n}", "context": "Some text.", "expected": n} for n in range(1, count + 1)]


def test_the_summary_has_the_spread_and_the_tail(harbour):
    cases = pd.DataFrame({"question": ["Say 1", "Say 2", "Say 30"], "expected": [1, 3, 30], "team": ["a", "b", "b"]})
    table = rlm.evaluate(cases, ["plain"], repeats=2, context="Some text.", model=harbour.model("m", echo))
    assert list(table["score"]) == [1, 0.75, 1] * 2
    assert list(table["team"]) == ["a", "b", "b"] * 2
    row = table.summary.loc["plain"]
    assert row["score"] == pytest.approx(11 / 12)
    assert row["score_error"] == pytest.approx(1 / 12)  # over three cases, not six runs
    assert (row["score_min"], row["repeat_sd"], row["scored"]) == (0.75, 0, 6)
    assert (row["tokens_median"], row["tokens_p95"]) == (2000, 30_000)
    assert (row["dollars_median"], row["paid"]) == pytest.approx((0.002, 0.066))
    assert "Cost, 95th percentile" in repr(table)
    assert table.runs[2].answer == 30


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_cases_come_from_json_lines_with_paths_relative_to_the_file(harbour, encoding):
    Path("set/port").mkdir(parents=True)
    for name, text in harbour.context.items():
        Path("set/port", name).write_text(text, encoding="utf-8")
    asked = {"question": harbour.question, "path": "port"}
    rows = [
        asked | {"id": "café", "answer": "12 crowns"},
        asked | {"must_mention": ["12", "euro"], "evidence": [harbour.fare, "hours.txt:L151"]},
        asked | {"evidence": [{"document": "fares.txt", "quote": harbour.fare}]},
    ]
    lines = "\r\n\r\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    Path("set/cases.jsonl").write_bytes(lines.encode(encoding))
    table = rlm.evaluate("set/cases.jsonl", ["rag"], model=harbour.model("m"))
    assert list(table["case"]) == ["café", "2", "3"]
    assert list(table["score"]) == [1, 0.5, 1]
    assert list(table["evidence_recall"][1:]) == [0.5, 1]


def test_a_scorer_of_ones_own_gets_what_its_parameters_name(harbour):
    def share(answer, expected, run):
        return answer / expected * run.seen

    cases = [rlm.Case("Say 1", "Some text.", 4, answer_type=int)]
    assert rlm.evaluate(cases, ["plain"], scorer=share, model=harbour.model("m", echo))["score"][0] == 0.25


@pytest.mark.parametrize(
    ("cases", "message"),
    [
        ([], "no cases"),
        ("nowhere.jsonl", "Cannot open"),
        ([*sayings(1), {"query": "Say 2"}], "Case 2: There is no question. The fields are: query"),
        ([*sayings(1), {"question": "Say 2", "expected": 2}], "Case 2: There is no context"),
        ([{"question": "Say 2", "context": "text"}], "Nothing is expected"),
        ([{"question": "Say 2", "context": "text", "evidence": ["other words"]}], "not in the context"),
        ([sayings(1)[0] | {"id": "a"}] * 2, "Another case has the id"),
        (["Say 1"], "A case is"),
    ],
)
def test_a_bad_case_is_named_before_anything_is_sent(harbour, cases, message):
    with pytest.raises(rlm.Error, match=message):
        rlm.evaluate(cases, model=harbour.model("m"))
    assert not harbour.server.requests


def test_fifty_cases_are_not_strangled_by_the_default_budget(harbour):
    model = harbour.model("m", lambda _: Scripted("1", input_tokens=200_000))
    table = rlm.evaluate(sayings(50), ["plain"], model=model)
    assert table.summary.loc["plain", "scored"] == 50
    assert table["paid"].sum() == pytest.approx(10, rel=0.01)


def test_the_default_budget_bounds_fifty_costly_cases(harbour):
    model = harbour.model("m", lambda _: Scripted("1", input_tokens=1_500_000))
    table = rlm.evaluate(sayings(50), ["plain"], model=model, at_once=1)
    assert table["paid"].sum() < 30
    assert "31 runs not scored (plain): The shared budget ($28.28" in repr(table)


def test_a_larger_budget_goes_on_from_where_a_smaller_one_stopped(harbour):
    model = harbour.model("m", lambda _: Scripted("1", input_tokens=1_000_000))
    small = rlm.evaluate(sayings(6), ["plain"], model=model, at_once=1, budget={"dollars": 3, "tokens": None})
    assert small["score"].count() == 3
    large = rlm.evaluate(sayings(6), ["plain"], model=model, at_once=1, budget=rlm.Budget(dollars=9))
    assert large["score"].count() == len(harbour.server.requests) == 6


def test_nothing_is_paid_for_again_after_the_kernel_dies(harbour):
    stuck = threading.Event()

    def reply(got):
        if len(harbour.server.requests) == 4:
            stuck.set()
            return Scripted(fault="hang")
        return echo(got)

    harbour.server.script("m", reply)
    options = {"model": "openai/m", "api_base": harbour.server.url, "api_key": "test-key", "at_once": 1}
    script = f"import rlm_workbench as rlm; rlm.evaluate({sayings(5)!r}, ['plain'], **{options!r})"
    with subprocess.Popen([sys.executable, "-c", script]) as kernel:
        stuck.wait(120)
        kernel.kill()
    table = rlm.evaluate(sayings(5), ["plain"], **options)
    assert list(table["score"]) == [1] * 5
    assert len(harbour.server.requests) == 6
    assert table["dollars"].isna().all()  # an unknown price is not $0


def test_the_plot_has_a_line_for_each_variant_and_marks_what_did_not_fit(harbour):
    def finds(got):
        locker = re.search(r"Question: .*locker (\d+)", got.prompt)[1]
        return re.search(rf"locker {locker} is (\d+)", got.prompt)[1]

    cases = rlm.tasks.suite([2000, 80_000], "needle")
    table = rlm.evaluate(cases, ["plain", "rag"], model=harbour.model("m", finds, window=16_000))
    assert "2 runs not scored (plain)" in repr(table)
    assert "over different cases" in repr(table)
    figure = table.plot_lengths()
    plain, rag = (list(line.lines[0].get_ydata()) for line in figure.axes[0].containers)
    assert plain[0] == 1
    assert not plain[1] >= 0
    assert rag == [1, 1]
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["plain", "rag", "does not fit"]
    assert figure._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(rlm.Error, match="not a column of numbers"):
        table.plot_lengths("question")


def test_it_shows_when_no_run_could_be_made(harbour):
    table = rlm.evaluate([rlm.tasks.count(9000)], ["plain"], model=harbour.model("m", window=1000))
    assert "0 of 1" in repr(table)
    assert "0 of 1" in table._repr_html_()
    assert table.plot_lengths()._repr_png_()
