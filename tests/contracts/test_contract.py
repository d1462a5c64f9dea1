from pathlib import Path

import pytest

import rlm_workbench as rlm
from rlm_workbench import Contract
from rlm_workbench.contracts import BUILT_IN
from tests.support.scripted import LOOK

YAML = """\
framing: Find why the café's totals differ.
context: Billing code.
notes:
  fact:
    fields: {ref: ref, sure: yes | no}
answer: {shape: the cause}
stop: {evidence: 1, stall_turns: 4}
passes:
  - {name: scan, job: Map it., save: {fact: 1}, max_turns: 2}
  - {name: focus, job: Read it., scope: noted, save: {fact: 1}, ends: each path is traced.}
  - {name: synthesis, job: Answer.}
"""
GOOD = Contract.from_yaml(YAML)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_survives_yaml(name):
    contract = Contract.load(name)
    assert Contract.from_yaml(contract.to_yaml()).prompt == contract.prompt


def test_a_built_in_is_changed_in_a_line_and_itself_stays():
    mine = Contract.load("codebase").change(
        stop={"evidence": 5}, passes={"contradiction": None, "scan": {"max_turns": 1}}
    )
    assert (mine.stop.evidence, mine.stop.supported, mine.passes[0].max_turns, len(mine.passes)) == (5, True, 1, 4)
    assert Contract.load("codebase").stop.evidence == 2
    assert Contract.from_yaml("extends: codebase\nstop: {evidence: 5}").stop == mine.stop


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(encoding):
    Path("mine.yaml").write_bytes(YAML.replace("\n", "\r\n").encode(encoding))
    assert Contract.load("mine.yaml") == GOOD


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("stop: {evidnce: 2}", "stop: there is no field 'evidnce'. Did you mean 'evidence'"),
        ("stop: {evidence: many}", "stop.evidence: this should be a valid integer"),
        ("stop: {coverage: 80}", "stop.coverage: .* less than or equal to 1"),
        ("passes: [{name: a, job: b, actions: [grep]}]", r"passes\[0\].actions\[0\]: this should be 'search'"),
        ("passes: [{name: a}]", r"passes\[0\].job: this is missing"),
        ("passes: [{name: a, job: b, save: {x: 1}}]", r"passes\[0\].save: 'x' is not a kind of note. Declare it"),
        ("notes: {a: {fields: {x: txt}}}", "notes.a.fields.x: 'txt' is not a field type. Use text"),
        ("actions: [read]", "actions: no run could end with an answer. Add submit"),
        ("extends: mine", "extends: 'mine' is not built in"),
        ("framing: a\nframing: b", "line 2: 'framing' is given twice"),
        ("framing: Ask: why", "line 1.*quote text"),
        ("Be careful.", "`field: value` pairs"),
    ],
)
def test_a_mistake_in_yaml_names_the_field_and_the_remedy(text, message):
    with pytest.raises(rlm.Error, match=message):
        Contract.from_yaml(text)


@pytest.mark.slow
def test_the_card_shows_the_exact_prompt_as_text(scripted):
    contract = Contract(framing="Mind <script>x</script> & {{ this }}")
    scripted.ask(LOOK, "SUBMIT(1)", contract=contract)
    assert contract.prompt == contract.framing and contract.prompt in scripted.root[0].text
    assert "<script>" not in contract._repr_html_() and "&lt;script&gt;" in contract._repr_html_()


@pytest.mark.parametrize("contract", [GOOD, *map(Contract.load, ["codebase", "document", "aggregate", "long_output"])])
def test_a_whole_contract_lints_clean(contract):
    assert contract.lint() == []


@pytest.mark.parametrize(
    ("rule", "change"),
    [
        ("no-framing", {"framing": ""}),
        ("no-context", {"context": ""}),
        ("no-inspection", {"actions": ["note", "submit"]}),
        ("nothing-kept", {"notes": {}, "passes": []}),
        ("eloquence", {"notes": {"fact": {"fields": {"ref": None}}}}),
        ("no-answer-shape", {"answer": {"shape": ""}}),
        ("early-answer", {"stop": {"evidence": 0}}),
        ("no-end", {"stop": {"stall_turns": 0}}),
        ("adjective", {"framing": "Be thorough."}),
        ("unnamed-tools", {"framing": "Use the tools that you have."}),
        ("placeholder", {"context": "TODO"}),
        ("essay", {"answer": {"shape": "a detailed analysis"}}),
        ("scan-answers", {"passes": {"scan": {"actions": ["search", "note", "submit"]}}}),
        ("synthesis-without-notes", {"passes": {"scan": {"save": {}}, "focus": None}}),
        ("nothing-saved", {"passes": {"focus": {"save": {}}}}),
        ("endless-pass", {"passes": {"focus": {"ends": "you are satisfied."}}}),
        ("identical-pass", {"passes": {"focus": {"job": "Map it."}}}),
        ("empty-scope", {"passes": {"scan": {"scope": "noted"}}}),
        ("scope-grows", {"passes": {"scan": {"scope": "*.py"}, "focus": {"scope": "all"}}}),
    ],
)
def test_the_linter_finds_each_mistake(rule, change):
    assert rule in [found.rule for found in GOOD.change(**change).lint()]
