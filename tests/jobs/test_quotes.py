import uuid

import pandas as pd
import pydantic
import pytest

import rlm_workbench as rlm
from tests.support.scripted import FEE, FILES, LOOK, cell

CHECKED = rlm.Contract(stop={"supported": True})
FALSE = {"ref": "terms.md:L3", "quote": "The fee is 15% of the order"}


def claiming(claim):
    return f"SUBMIT({claim!r}, citations=[{FEE | {'claim': claim}}])"


def checker(received):
    return "Contradicted: it says 1.5%." if "Claim: high" in received.prompt else "**supported**: yes"


@pytest.mark.parametrize("quote", ["Fees are waived", "The fee is 15% of the order", "the order and is refundable"])
def test_a_false_quote_goes_back_and_if_it_stays_is_shown_as_unverified(scripted, quote):
    run = scripted.ask(LOOK, f"SUBMIT('x', citations=[{{'ref': 'terms.md:L3', 'quote': {quote!r}}}])")
    assert "do not hold" in scripted.told(3)
    assert (run.status, list(run.citations.verified), len(run.turns)) == ("answered", [False], 3)
    assert run.coverage.cited.max() == 0


def test_a_true_quote_under_a_wrong_ref_gets_the_right_one(scripted):
    run = scripted.ask(LOOK, "SUBMIT('x', citations=[{'ref': 'cart.py:L1', 'quote': 'fee  is 1.5%\\nof the order'}])")
    assert run.citations[["ref", "quote"]].values.tolist() == [["terms.md:L3", "fee is 1.5% of the order"]]


def test_hits_can_be_cited_as_they_are(scripted, sandbox):
    run = scripted.ask(LOOK, "SUBMIT('x', citations=grep('round'))", sandbox=sandbox)
    assert list(run.citations.ref) == ["cart.py:L2", "invoice.py:L2"] and run.citations.verified.all()


def test_refs_in_the_prose_are_checked(scripted):
    prose = 'See cart.py:L1, cart.py:L900, terms.md:L700, and "the fee is 2.5% of the order" (terms.md:L3).'
    run = scripted.ask("read('cart.py')", f"SUBMIT({prose!r})")
    assert dict(zip(run.citations.ref, run.citations.verified, strict=True)) == {
        "cart.py:L1": True,
        "cart.py:L900": False,
        "terms.md:L700": False,
        "terms.md:L3": False,
    }


def test_a_note_with_a_false_quote_is_marked_until_it_is_mended(scripted):
    run = scripted.start(
        f"add_note('fact', text='fee', **{FALSE})", f"add_note('fact', text='fee', **{FEE})", "SUBMIT(1)"
    )
    assert list(run.step().notes.verified) == [False] and "marked unverified" in scripted.told(2)
    assert list(run.step().notes.verified) == [True]


def test_the_checker_sees_only_the_claim_and_its_cited_text(scripted):
    run = scripted.ask(claiming("low"), contract=CHECKED, sub=checker, question="What is the secret question?")
    [request] = scripted.sub
    assert "not refundable" in request.text and "secret" not in request.text and "Clause" not in request.text
    assert run.citations[["verified", "verdict"]].values.tolist() == [[True, "supported"]]


def test_a_disputed_claim_leads_to_a_re_read(scripted):
    run = scripted.ask(claiming("high"), claiming("low"), contract=CHECKED, sub=checker)
    assert all(part in scripted.told(2) for part in ("is contradicted", "it says 1.5%", "not refundable"))
    assert run.answer == "low" and list(run.turns["pass"]) == ["main", "verification"]


def test_a_claim_that_stays_contradicted_is_no_answer(scripted):
    run = scripted.ask(claiming("high"), contract=CHECKED, sub=checker)
    assert (run.answer, run.partial_answer, len(scripted.sub)) == (None, "high", 1)
    assert run.citations[["verified", "verdict"]].values.tolist() == [[True, "contradicted"]]


def test_a_checker_that_gives_no_verdict_supports_nothing(scripted):
    run = scripted.ask(claiming("low"), contract=CHECKED, sub=["This is not supported, I think"])
    assert run.status == "partial" and run.citations.verdict.isna().all()


def test_by_hand_all_claims_are_checked_in_one_paste():
    cited = [FEE | {"claim": f"Claim about fee {n}"} for n in range(8)]
    run = rlm.ask("Why?", FILES, model="manual", contract=CHECKED).paste(cell(f"SUBMIT('x', {cited})")).finish()
    assert "Claim 8: Claim about fee 7" in run.prompt
    run.paste("\n".join(f"{n}. supported: it says so" for n in range(1, 9))).finish()
    assert run.answer == "x" and list(run.citations.verdict) == ["supported"] * 8


class Party(pydantic.BaseModel):
    name: str
    confidence: float


@pytest.mark.parametrize(
    ("wanted", "wrong", "right", "value"),
    [
        (int, "'many'", "'12'", 12),
        (list[str], "'a'", "answer=('a', 'b')", ["a", "b"]),
        (set[tuple[int, int]], "[1]", "[[1, 2]]", {(1, 2)}),
        (Party, "name='Acme'", "name='Acme', confidence=0.5", Party(name="Acme", confidence=0.5)),
        ({"type": "array", "maxItems": 1}, "[1, 2]", "[1]", [1]),
    ],
)
def test_an_answer_comes_in_the_type_that_was_asked_for(scripted, sandbox, wanted, wrong, right, value):
    run = scripted.ask(LOOK, f"SUBMIT({wrong})", f"SUBMIT({right})", answer_type=wanted, sandbox=sandbox)
    assert "does not fit" in scripted.told(3)
    assert run.answer == value and type(run.answer) is type(value)
    assert rlm.open_run(run.save("run.jsonl"), answer_type=wanted).answer == value


def test_an_answer_can_be_a_table(scripted, sandbox):
    run = scripted.ask(LOOK, "SUBMIT(5)", "SUBMIT([{'a': 1}, {'a': 2}])", answer_type=pd.DataFrame, sandbox=sandbox)
    pd.testing.assert_frame_equal(run.answer, pd.DataFrame({"a": [1, 2]}))
    pd.testing.assert_frame_equal(rlm.open_run(run.save("run.jsonl")).answer, run.answer)


@pytest.mark.parametrize("nothing", ["None", "''", ""])
def test_nothing_is_not_an_answer(scripted, nothing):
    assert scripted.ask(LOOK, f"SUBMIT({nothing})", "SUBMIT(0)").answer == 0


@pytest.mark.parametrize("look", ["print(context['terms.md'].count('supplier'))", "grep('no such words')"])
@pytest.mark.parametrize("submit", ["SUBMIT('x', ['terms.md:L403'])", "SUBMIT('See terms.md:L403')"])
def test_a_ref_with_no_quote_holds_only_where_a_model_saw_the_text(scripted, look, submit):
    assert list(scripted.ask(look, submit).citations.verified) == [False]
    assert list(scripted.ask("read('terms.md:L403')", submit).citations.verified) == [True]


@pytest.mark.parametrize(
    ("answer", "options"),
    [
        ("[{'ref': 'terms.md:L3', 'quote': q} for q in quotes]", {"answer_type": pd.DataFrame}),
        ("{'document': ['terms.md'] * 2, 'Supporting quote': quotes}", {"answer_type": pd.DataFrame}),
        ("{'quote': dict(enumerate(quotes))}", {}),
        ("[{'quote': {'text': q, 'speaker': 'Nobody'}} for q in quotes]", {}),
        ("__import__('pandas').Series(quotes, name='quote')", {"sandbox": "trusted"}),
        ("{'fee': {'value': 1, 'quotes': [*quotes, '', 'N/A']}, 'quote_count': 'two'}", {}),
        (
            "{'first': quotes[0], 'second': quotes[1]}",
            {"contract": rlm.Contract(answer={"fields": {"first": "quote", "second": "quote"}})},
        ),
    ],
)
def test_quotes_inside_an_answer_are_checked_like_any_others(scripted, answer, options):
    run = scripted.ask(f"quotes = [{FEE['quote']!r}, 'The fee is waived']", f"SUBMIT({answer})", **options)
    assert dict(zip(run.citations.quote, run.citations.verified, strict=True)) == {
        FEE["quote"]: True,
        "The fee is waived": False,
    }
    assert "waived" in scripted.told(3) and "1 unverified" in run._repr_html_()


def test_a_table_with_a_column_of_uuids_comes_out_as_it_went_in(scripted):
    table = pd.DataFrame({"id": [uuid.UUID(int=1), uuid.UUID(int=2)], "n": [1, 2]})
    run = scripted.ask("SUBMIT(context[context.n > 1])", context=table, answer_type=pd.DataFrame, sandbox="trusted")
    assert list(run.answer.id) == [uuid.UUID(int=2)]


def test_a_long_range_does_not_hold_for_one_line_that_was_read(scripted):
    run = scripted.ask("read('terms.md:L3')", "SUBMIT('x', ['terms.md:L3-L700', 'terms.md:L1-L9'])")
    assert list(run.citations.verified) == [False, True]
