"""Each rule of a contract: a model that breaks it and recovers, and one that never complies."""

from typing import NamedTuple

import pytest

import rlm_workbench as rlm
from rlm_workbench import Contract
from tests.support.scripted import CART, FEE, LOOK, cell, judging

NOTES = {"file": {"fields": {"path": "ref", "weight": "high | low", "doubt": "text?"}}}
NOTE = "add_note('file', path='cart.py', weight='HIGH')"
DONE = "SUBMIT('done')"
MAP = "r = llm_map('Total?', over='documents')"


def two_passes(**second):
    scan = {"name": "scan", "job": "Map.", "save": {"file": 1}}
    return {"notes": NOTES, "passes": [scan, {"name": "focus", "job": "Read.", **second}]}


class Rule(NamedTuple):
    contract: dict
    breaks: str
    told: str
    recovers: list[str]
    before: tuple[str, ...] = ()


ONWARD = f"{NOTE}\nnext_pass('cart.py matters')"
RULES = {
    "a scan cannot submit": Rule(two_passes(), DONE, "next_pass", [ONWARD, DONE]),
    "no synthesis without notes": Rule(two_passes(), "next_pass('trust me')", '1 more "file" note', [ONWARD, DONE]),
    "no pass after the last": Rule(two_passes(), "next_pass('more')", "Call SUBMIT", [DONE], (ONWARD,)),
    "forbidden action": Rule({"actions": "search, submit"}, "llm_query('a')", "does not allow llm_query", [DONE]),
    "no reading by slice": Rule(
        {"actions": "search, submit"}, "print(context['terms.md'][3000:5000])", "withheld", [DONE]
    ),
    "unknown kind": Rule({"notes": NOTES}, "add_note('idea', text='x')", "The kinds are: file", [NOTE, DONE]),
    "missing field": Rule({"notes": NOTES}, "add_note('file', path='cart.py')", "lacks weight", [NOTE, DONE]),
    "wrong choice": Rule({"notes": NOTES}, NOTE.replace("HIGH", "huge"), '"high"|"low"', [NOTE, DONE]),
    "ref to nowhere": Rule({"notes": NOTES}, NOTE.replace("cart.py", "shop.js"), "shop.js", [NOTE, DONE]),
    "noted scope": Rule(
        two_passes(scope="noted"), "read('terms.md:L3')", "Save a note", ["read('cart.py')", DONE], (ONWARD,)
    ),
    "scope by slice": Rule({"scope": "*.py"}, "print(context['terms.md'][3000:5000])", "withheld", [DONE]),
    "scope of llm_map": Rule({"scope": "*.py"}, "llm_map('?', over=['terms.md'])", "within *.py", [MAP, DONE]),
    "evidence": Rule(
        {"stop": {"evidence": 2}},
        f"SUBMIT('done', [{FEE}, {FEE}])",
        "1 verified citations of the 2",
        [f"SUBMIT('done', [{FEE}, {CART}])"],
    ),
    "notes": Rule({"notes": NOTES, "stop": {"notes": {"file": 1}}}, DONE, "add_note", [f"{NOTE}\n{DONE}"]),
    "coverage": Rule({"stop": {"coverage": 1}}, DONE, "terms.md:L", [MAP, DONE]),
    "examined": Rule({"stop": {"examined": True}}, DONE, "3 of 3 documents", [MAP, DONE]),
    "spot checks": Rule({"stop": {"spot_checks": 1}}, DONE, "spot checks", ["read(r[0]['ref'])", DONE], (MAP,)),
    "computed": Rule({"stop": {"computed": True}}, DONE, "typed out", ["word = 'do'\nSUBMIT(word + 'ne')"]),
    "confidence": Rule({"answer": {"confidence": True}}, DONE, "confidence=", ["SUBMIT('done', confidence='low')"]),
    "open questions": Rule(
        {"answer": {"open_questions": True}}, DONE, "open_questions=", ["SUBMIT('done', open_questions=[])"]
    ),
    "answer's fields": Rule(
        {"answer": {"fields": {"cause": "text"}}}, "SUBMIT(why='x')", "'cause' is a required", ["SUBMIT(cause='x')"]
    ),
    "claims": Rule(
        {"stop": {"supported": True}},
        f"SUBMIT('done', [{FEE}])",
        '"claim"',
        [f"SUBMIT('done', [{FEE | {'claim': 'A fee'}}])"],
    ),
}


def sub_model(received):
    return "supported: it says so" if "Judge a claim" in received.prompt else judging("total")(received)


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_a_model_that_breaks_a_rule_is_told_what_to_do_and_recovers(scripted, rule):
    run = scripted.ask(*rule.before, rule.breaks, *rule.recovers, contract=Contract(**rule.contract), sub=sub_model)
    told = scripted.told(len(rule.before) + 2)
    assert "Turned back" in told and rule.told in told
    assert run.status == "answered" and (run.turns.refused != "").sum() == 1


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
@pytest.mark.slow
def test_a_model_that_never_complies_gets_no_answer_within_its_budget(scripted, rule):
    run = scripted.ask(
        *rule.before, rule.breaks, contract=Contract(**rule.contract), sub=sub_model, budget={"turns": 7}
    )
    assert run.status in ("partial", "failed") and run.answer is None and run.reason
    assert len(scripted.root) <= 7


def test_the_history_folds_into_the_handoff_and_the_notes(scripted):
    run = scripted.ask("x = 5\nprint('chatter')", ONWARD, "SUBMIT(x)", contract=Contract(**two_passes()))
    after = scripted.root[2]
    assert len(after.messages) == 2 and "chatter" not in after.text
    assert all(part in after.prompt for part in ("cart.py matters", '"weight": "high"', 'Pass "focus": Read.'))
    assert run.answer == 5 and run.passes[["pass", "turns", "notes"]].values.tolist() == [
        ["scan", 2, 1],
        ["focus", 1, 0],
    ]


def test_a_pass_whose_turns_are_used_up_gives_way_to_the_next(scripted):
    contract = Contract(**two_passes()).change(passes={"scan": {"max_turns": 2}})
    run = scripted.ask(LOOK, NOTE, DONE, contract=contract)
    assert "last turn of the pass" in scripted.told(2)
    assert run.answer == "done" and list(run.turns["pass"]) == ["scan", "scan", "focus"]


def test_a_pass_that_saves_nothing_in_its_turns_ends_the_run(scripted):
    contract = Contract(**two_passes()).change(passes={"scan": {"max_turns": 2}})
    run = scripted.ask(LOOK, "print(1)", DONE, contract=contract)
    assert run.partial_answer == "done" and "lacking 1 more" in run.reason


def test_a_model_that_repeats_itself_is_warned_and_may_recover(scripted):
    run = scripted.ask(LOOK, LOOK, LOOK, "read('cart.py')", DONE)
    assert "brought nothing new" in scripted.told(4) and run.answer == "done"


def test_a_model_that_only_repeats_itself_is_stopped_early(scripted):
    run = scripted.ask(LOOK)
    assert run.status == "failed" and "nothing new" in run.reason and len(scripted.root) == 7


def test_the_loose_contract_has_no_rules(scripted):
    assert len(scripted.ask("print(1); SUBMIT('guess')", contract="loose").turns) == 1


def test_a_contract_that_cannot_be_met_says_so_before_spending(scripted):
    with pytest.raises(rlm.Error, match=r"cannot be met.*sub-calls \(the budget has 300\)"):
        scripted.ask(DONE, context="some words\n" * 9_000_000, contract=Contract(stop={"coverage": 1}))
    assert not scripted.root


def test_a_scope_that_matches_nothing_is_refused_before_spending(scripted):
    with pytest.raises(rlm.Error, match=r"\*\.rs"):
        scripted.ask(DONE, contract=Contract(scope="*.rs"))


def test_aggregate_settles_every_document(scripted):
    cells = [
        "r = llm_map('Total?', over=['cart.py', 'invoice.py'])",
        "add_note('verdict', where=['*.md'], status='no', reason='not code')\nread('cart.py')\nread('invoice.py')",
        "SUBMIT([x['ref'] for x in r if x['status'] == 'yes'])",
    ]
    run = scripted.ask(*cells, contract="aggregate", sub=judging("total"))
    assert run.status == "answered"
    assert run.items[["status", "basis"]].values.tolist() == [["yes", "llm_map"], ["yes", "llm_map"], ["no", "note"]]


def test_long_output_is_stitched_past_any_one_reply(scripted):
    plan = "for t in 'abc':\n    add_note('section', title=t, brief=t, sources=['cart.py'])\nnext_pass('three')"
    write = "parts = llm_query_batched([n['brief'] for n in get_notes('section')])\nSUBMIT('\\n'.join(parts))"
    run = scripted.ask(plan, write, contract="long_output", sub=lambda received: received.prompt * 20_000)
    assert len(run.answer) == 60_002 and "a" * 100 not in scripted.root[-1].text


def test_codebase_goes_through_its_five_passes(scripted):
    cited = [CART | {"claim": "The cart rounds once"}, FEE | {"claim": "There is a fee"}]
    cells = [
        "add_note('file', path='cart.py', relevance='high', behaviour='sums')\nnext_pass('a')",
        f"add_note('finding', claim='rounds once', evidence={CART})\nnext_pass('b')",
        f"add_note('contradiction', topic='t', one_side=[{CART}], other_side=[{FEE}])\nnext_pass('c')",
        f"SUBMIT(cause='rounding', files=['cart.py'], citations={cited}, confidence='high', open_questions=['Tax?'])",
    ]
    run = scripted.ask(replies=list(map(cell, cells)), contract="codebase", sub=sub_model)
    assert run.answer == {"cause": "rounding", "files": ["cart.py"]}
    assert list(run.passes["pass"]) == ["scan", "focus", "contradiction", "synthesis", "verification"]
    assert (run.confidence, run.open_questions, list(run.citations.verdict)) == ("high", ["Tax?"], ["supported"] * 2)
