import random
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlm_workbench.context import Context, check_quote
from tests.support.paged import paged
from tests.support.texts import prose

TERMS = """\
The Supplier shall not be liable for delay.
Interest is 1.5% a month, or 15% a year. The Buyer is unable to assign.
The balance was -40 dollars and the cap is 1,000 units.
This is a non-exclusive licence. The Buyer can't resell. Either party may re-sign.
The “Effective Date” is the ﬁrst day of   the oﬃcial
term, and termi-
nation needs thirty days' notice.
if total >= limit and count < 10: return !ready
契約は三十日後に終了する。
"""
CONTEXT = Context({"other.txt": prose(1, 30), "terms.txt": TERMS})
PROSE = Context(prose(2, 200))


@pytest.mark.parametrize(
    ("quote", "source", "lines"),
    [
        ("The Supplier shall not be liable", None, "L1"),
        ("Interest is 1.5% a month", None, "L2"),
        ("the Supplier  shall\nnot", "The Supplier shall not", "L1"),
        (
            '"Effective Date" is the first day of the official term',
            "“Effective Date” is the ﬁrst day of   the oﬃcial\nterm",
            "L5-L6",
        ),
        ("and termination needs", "and termi-\nnation needs", "L6-L7"),
        ("6|term, and termi-\n7|nation needs", "term, and termi-\nnation needs", "L6-L7"),
        ("L3|The balance was −40", "The balance was -40", "L3"),
        ("“a non-exclusive licence”", "a non-exclusive licence", "L4"),
        ("if total>=limit", "if total >= limit", "L8"),
        ("三十日後に終了", None, "L9"),
        ("Interest is ... 15% a year", "Interest is 1.5% a month, or 15% a year", "L2"),
        ("... be liable for delay.", "be liable for delay.", "L1"),
    ],
)
@pytest.mark.parametrize("ref", [None, "other.txt:L3", "nowhere.txt:L1", "terms.txt"])
def test_a_true_quote_gets_the_sources_text_and_the_right_ref(quote, source, lines, ref):
    evidence = check_quote(CONTEXT, quote, ref)
    assert evidence.verified and not evidence.problem
    assert evidence.quote == CONTEXT.text(evidence.span) == (source or quote)
    assert evidence.ref == f"terms.txt:{lines}"


@pytest.mark.parametrize(
    "quote",
    [
        "The Supplier owes a pony.",
        "The Supplier shall be liable for delay",
        "The Supplier shall ... be liable for delay",
        "Interest is 15% a month",
        "Interest is 1 5% a month",
        "Interest is 1.5 a month",
        "5% a month",
        "5% a year",
        "Interest is 1",
        "able to assign",
        "The Buyer is un",
        "40 dollars",
        "The balance was 40 dollars",
        "The balance was ... 40 dollars",
        "000 units",
        "exclusive licence",
        "The Buyer can",
        "Either party may resign",
        "nation needs thirty",
        "total > limit",
        "total <= limit",
        "= limit and count",
        "count > 10",
        "return ready",
        "契約は三日後に終了する",
        "",
        "...",
        None,
    ],
)
def test_a_changed_quote_is_not_verified(quote):
    evidence = check_quote(CONTEXT, quote, "terms.txt:L1-L9")
    assert not evidence.verified and evidence.span is None and evidence.problem
    assert not check_quote(CONTEXT, quote).verified


def test_the_problem_says_what_differs_and_what_the_source_has():
    problem = check_quote(CONTEXT, "The Supplier shall be liable for delay").problem
    assert 'nothing where the source has "not"' in problem
    assert 'terms.txt:L1 says: "The Supplier shall not be liable for delay"' in problem


def test_the_given_ref_wins_where_text_repeats():
    context = Context({"a": "Fees are due.\n" * 3_000, "b": "Fees are due.\n" * 3_000})
    assert check_quote(context, "Fees are due", "b:L2500").ref == "b:L2500"
    assert check_quote(context, "Fees are due", "b").ref == "b:L1"


def test_a_number_before_a_bar_is_not_taken_for_a_line_number_where_it_is_data():
    assert not check_quote(Context("id|fruit\n16|apples and pears\n"), "15|apples and pears").verified


def test_a_quote_from_a_row_gets_that_row():
    frame = pd.DataFrame({"id": [7, 8], "text": ["fine", 'She said "late"\nagain']})
    assert check_quote(Context(frame, "df"), 'said "late" again').ref == "df:R1"


def test_page_furniture_may_be_left_out_but_not_text_at_a_pages_edge():
    bodies = ["One.\nThe fee is due within", "thirty days.\nThe cap is\n500", "units.\nIt does\nnot", "renew.\nEnd."]
    context = paged([f"Acme Terms\n{body}\n{number + 10}\nDraft, 2024\n" for number, body in enumerate(bodies)])
    evidence = check_quote(context, "The fee is due within thirty days.")
    assert evidence.ref == "terms.pdf:p1-p2" and "Draft" in evidence.quote
    assert check_quote(context, "due within 10 thirty days").verified
    assert not check_quote(context, "The cap is units").verified
    assert not check_quote(context, "It does renew").verified


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(0, 10**6))
@pytest.mark.slow
def test_any_run_of_words_verifies_however_spaced_and_not_once_a_word_is_changed(seed):
    dice, text = random.Random(seed), PROSE.variables["context"]
    words = list(re.finditer(r"\S+", text))
    first = dice.randrange(len(words) - 60)
    run = words[first : first + dice.randrange(9, 60)]
    said = [word[0] for word in run]
    evidence = check_quote(PROSE, "".join(word + dice.choice([" ", "\n", " \u00a0"]) for word in said))
    assert evidence.span == (run[0].start(), run[-1].end())
    assert evidence.quote in PROSE.read(evidence.ref)
    at = dice.randrange(1, len(said) - 1)
    said[at : at + 1] = dice.choice([[], ["not", said[at]], [said[at] + "7"]])
    assert not check_quote(PROSE, " ".join(said), evidence.ref).verified


def test_a_quote_can_be_held_to_its_ref():
    context = Context({"a.txt": "The fee is due in March.\n", "b.txt": "The deposit is kept.\n"})
    assert check_quote(context, "deposit is kept", "a.txt:L1").ref == "b.txt:L1"
    assert not check_quote(context, "deposit is kept", "a.txt:L1", anywhere=False).verified
    assert check_quote(context, "fee  is due", "a.txt:L1", anywhere=False).verified
