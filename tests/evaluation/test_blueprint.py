from pathlib import Path

import pytest

import rlm_workbench as rlm

YAML = """
name: fares
workload: The ticket office checks prices before it prints them.
question: What is the ferry fare?
context: {path: port, chunking: files}
contract:
  extends: default
  context: Harbour notices, one a line.
  notes:
    fact: {fields: {evidence: evidence}}
  answer: {shape: A price with its currency.}
  passes:
    - {name: scan, job: Find the notices on fares., save: {fact: 1}, max_turns: 2}
    - {name: synthesis, job: Answer from the notes., scope: noted}
evaluation:
  cases:
    - must_mention: [12, crowns]
      evidence: The ferry fare is 12 crowns.
  baselines: rag
  at_least: {evidence: 4}
"""


@pytest.fixture
def blueprint(harbour):
    Path("work/port").mkdir(parents=True)
    for name, text in harbour.context.items():
        Path("work/port", name).write_text(text, encoding="utf-8")
    Path("work/fares.yaml").write_text(YAML, encoding="utf-16")
    return rlm.Blueprint.load("work/fares.yaml")


def answering(harbour, answer):
    cited = [{"quote": harbour.fare}]

    def reply(got):
        if got.messages[0]["role"] != "system":
            return harbour.careful(got)
        if "Answer from the notes" in got.prompt and "HANDED" in got.text:
            return harbour.cell(f"SUBMIT({answer!r}, citations={cited!r})")
        return harbour.cell(f"grep('ferry')\nadd_note('fact', evidence={cited!r})\nnext_pass('HANDED')")

    return harbour.model("m", reply)


def test_it_runs_its_question_on_its_context_under_its_contract(harbour, blueprint):
    run = blueprint.run(model=answering(harbour, "12 crowns"))
    assert run.answer == "12 crowns"
    assert list(run.passes["pass"]) == ["scan", "synthesis"]
    assert len(run.coverage) == 2


def test_it_passes_its_own_plan_with_a_right_answer(harbour, blueprint):
    model = answering(harbour, "12 crowns")
    table = blueprint.evaluate(model=model)
    assert (table.passed, len(table.checks)) == (True, 3)
    assert list(table["variant"]) == ["blueprint", "rag"]
    assert list(table["evidence_recall"]) == [1, 1]
    assert blueprint.score(model=model) == 1


def test_it_fails_its_plan_with_a_wrong_answer(harbour, blueprint):
    table = blueprint.evaluate(harbour.context, model=answering(harbour, "9 crowns"))
    assert [check.passed for check in table.checks] == [False, True, False]
    assert "FAILED: the mean score is at least 0.8 (it is 0.50)" in repr(table)


def test_runs_that_could_not_be_scored_do_not_pass(harbour, blueprint):
    options = {"model": answering(harbour, "12 crowns"), "budget": {"dollars": 0.0001}}
    assert blueprint.evaluate(**options).passed is False
    with pytest.raises(rlm.Error, match="shared budget"):
        blueprint.score(**options)


def test_a_whole_blueprint_lints_clean_and_survives_yaml(blueprint):
    assert blueprint.lint() == []
    again = rlm.Blueprint.from_yaml(blueprint.to_yaml())
    assert (again.contract.prompt, again.evaluation) == (blueprint.contract.prompt, blueprint.evaluation)


def test_the_linter_names_each_missing_section():
    found = {one.rule: one.where for one in rlm.Blueprint(question="TODO", contract="loose").lint()}
    assert {"no-workload", "placeholder", "no-opening-pass", "no-evaluation", "nothing-kept"} <= found.keys()
    assert found["no-context"] == "contract.context"


def test_the_linter_sees_a_case_that_an_echo_would_pass():
    found = rlm.Blueprint.from_yaml(YAML.replace("[12, crowns]", "[ferry, price]")).lint()
    assert [one.rule for one in found] == ["given-away"]


@pytest.mark.parametrize(
    ("before", "after", "message"),
    [
        ("workload:", "worklaod:", "Did you mean 'workload'"),
        ("name: fares", "passes: []", "Indent it under `contract:`"),
        ("save: {fact: 1}", "save: {fcat: 1}", r"contract: passes\[0\].save: 'fcat'"),
        ("baselines: rag", "baselines: rags", r"evaluation.baselines\[0\]"),
        ("- must_mention:", "- scorer: close\n      expected:", "no scorer 'close'"),
        ("question: What is the ferry fare?", "", "question: this is missing"),
    ],
)
def test_a_mistake_is_named_with_its_place(before, after, message):
    with pytest.raises(rlm.Error, match=message):
        rlm.Blueprint.from_yaml(YAML.replace(before, after))


def test_what_is_missing_is_asked_for():
    with pytest.raises(rlm.Error, match="pass the context"):
        rlm.Blueprint(question="Why?").run()
    with pytest.raises(rlm.Error, match=r"no evaluation\.cases"):
        rlm.Blueprint(question="Why?").evaluate("text")
    with pytest.raises(rlm.Error, match="Cannot open"):
        rlm.Blueprint.load("nowhere.yaml")


def test_the_card_has_the_eight_sections_as_text():
    page = rlm.Blueprint.from_yaml(YAML.replace("ticket office", "<script>"))._repr_html_()
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "8. Evaluation" in page
    assert "not given" not in page
