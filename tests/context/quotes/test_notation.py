import pandas as pd
import pytest

from rlm_workbench.context import Context, check_quote, load
from tests.support.files import write
from tests.support.marked import with_marks

POWERS = ["10⁶", "10^6", "10^{6}"]
NOTES = with_marks("""\
The lease^{4} ends in May.^{12} It costs $250^{3} a year, as agreed[^1] with the owner (the "Lord")^{a} himself.

The yard is 40 m^{2} or 430 square feet^{2} in all, and k = speed^{5} holds for (a+b)^{2} and 2^{n+1} cases.

It gives off CO_{2} and H_{2}O at 10^{-3} bar, for $10^{6} in all, in base 101_{2} too.
""")
TABLE = with_marks("""\
| Fruit | April | May | June |
| --- | --- | --- | --- |
| Plum |  |  | 17 |
| Pear | 40 | -15 | 8 |
| Quince | 12 | - | 30 |
| red \\| black | 1 | 5 | 6 |

Run cat notes | wc to count.
""")
HEARING = """\
 1   Q. Where was the cart that night?
 2   A. It stood by the
 3   mill for
 4   30 days, await-
 5   ing repair.
"""
NOTE = '{\n "note": "The caf\\u00e9 shuts.\\nBring the \\"blue\\" key to C:\\\\new\\tnow."\n}\n'


@pytest.mark.parametrize("written", POWERS)
@pytest.mark.parametrize("make", [Context, with_marks])
def test_a_power_is_the_same_however_it_is_written_and_is_never_flattened(written, make):
    context = make(f"We counted {written} cells.\n")
    for quoted in POWERS:
        assert check_quote(context, f"counted {quoted} cells").quote == f"counted {written} cells"
    for false in ("counted 106 cells", "counted 10 cells", "counted 10", "6 cells", "10^5 cells", "counted 10 6 cells"):
        assert not check_quote(context, false).verified
    assert '"106" where the source has "10^6"' in check_quote(context, "We counted 106 cells").problem


@pytest.mark.parametrize(
    "quote",
    [
        "The lease ends in May. It costs $250 a year",
        "The lease⁴ ends in May. It",
        "The lease",
        "It costs $250",
        'as agreed with the owner (the "Lord") himself',
        "40 m² or",
        "CO₂ and H2O",
        "CO2 and H_2O at 10⁻³ bar",
        "2ⁿ⁺¹ cases",
    ],
)
def test_a_footnotes_mark_may_be_left_out_and_a_subscript_flattened(quote):
    assert check_quote(NOTES, quote).verified


@pytest.mark.parametrize(
    "quote",
    [
        "The lease^{5} ends",
        "It costs $2503",
        "The yard is 40 m",
        "40 m or",
        "430 square feet in all",
        "k = speed holds",
        "for (a+b) and",
        "holds for (a+b)",
        "2^n+1 cases",
        "gives off CO and",
        "gives off CO",
        "at 10^3 bar",
        "3 bar",
        "for $10 in all",
        "base 1012",
    ],
)
def test_a_power_or_a_unit_may_not(quote):
    assert not check_quote(NOTES, quote).verified


def test_code_keeps_its_underscores_braces_and_bars():
    context = Context({"a.py": 'row_1 = f"row_{n}"\nmask = (\n    left\n    | right\n)\nsize = total^2 + 1\n'})
    for false in ("row1 = f", 'f"row_n"', "left right", "total + 1"):
        assert not check_quote(context, false).verified


@pytest.mark.parametrize(
    "quote", ["Plum 17", "| Plum | | | 17 |", "Pear 40 -15 8", "June Plum 17 Pear", "red | black", "red black 1 5"]
)
def test_a_tables_bars_may_be_left_out(quote):
    assert check_quote(TABLE, quote).verified


@pytest.mark.parametrize(
    "quote", ["Plum | 17", "Plum | | 17", "Pear 40-15", "Pear 40 15", "Quince 12 -30", "black 15", "cat notes wc"]
)
def test_figures_neither_join_nor_change_columns(quote):
    assert not check_quote(TABLE, quote).verified


def test_a_dataframes_bars_may_be_left_out():
    assert check_quote(Context(pd.DataFrame({"a": ["Pear"], "b": [-15]})), "Pear -15").verified


@pytest.mark.parametrize("gap", [" ", "      ", "\t"])
def test_a_minus_sign_is_one_however_the_columns_are_spaced(gap):
    context = Context(f"North{gap}40{gap}-15\nSouth{gap}22{gap}-{gap}8\nPages 10-12\n")
    assert check_quote(context, "North 40 -15").verified
    for false in ("North 40-15", "North 40 - 15", "North 40 15", "South 22 -8", "Pages 10 -12"):
        assert not check_quote(context, false).verified
    assert "a dash where the source has a minus sign" in check_quote(context, "North 40-15").problem


def test_numbers_in_the_margin_may_be_left_out_but_not_those_in_the_text():
    context = Context(HEARING)
    assert check_quote(context, "It stood by the mill for 30 days, awaiting repair.").ref == "context:L2-L5"
    assert not check_quote(context, "mill for days").verified
    problem = check_quote(context, "It stood by the mill for 31 days").problem
    assert problem.startswith('The quote has "31" where the source has "30". ')


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("Pay within\n30 days or\n31 nights.\n", "Pay within days"),
        ("1 egg for tea\n2 eggs for lunch\n3 eggs for supper\n4 eggs for all\n", "for tea eggs for lunch"),
        ("2019 was dry and\n2020 was wet.\n2021 was hot.\n2022 was cold.\n", "dry and was wet"),
    ],
)
def test_a_number_that_opens_a_line_is_not_taken_for_the_margins(text, quote):
    assert not check_quote(Context(text), quote).verified


def test_a_page_mark_and_its_rule_may_be_left_out():
    context = with_marks("Keep the\n\n-2-\n\n---\n\nhedge low. The cap is\n\n500\n\n---\n\nunits.\n\n***\n\nEnd.\n")
    assert check_quote(context, "Keep the hedge low.").verified
    assert not check_quote(context, "The cap is units").verified
    assert not check_quote(context, "units. End.").verified


def test_between_rules_only_numbered_pages_have_running_heads():
    bodies = ["Keep the", "hedge low and", "the gate", "shut."]
    pages = with_marks("".join(f"Contents\n\n{body}\n\n{n + 7}\n\n---\n\n" for n, body in enumerate(bodies)))
    assert check_quote(pages, "Keep the hedge low and the gate shut.", "lease.docx").verified
    records = with_marks("".join(f"{body}\n\nRefused\n\n---\n\n" for body in bodies))
    assert not check_quote(records, "Keep the hedge low").verified


@pytest.mark.parametrize("is_loaded", [True, False])
def test_a_json_string_is_quoted_with_its_escapes_or_without(is_loaded):
    write({"note.json": NOTE})
    context = load("note.json") if is_loaded else Context(NOTE)
    for true in ('café shuts. Bring the "blue" key', "The caf\\u00e9 shuts.\\nBring", "to C:\\new now", "Bring the"):
        assert check_quote(context, true).verified, true
    for false in ("The caf\\u00e8 shuts", "The cafe shuts", "key to C: ew", "Bring the blue key"):
        assert not check_quote(context, false).verified, false


def test_an_escape_in_other_text_is_not_a_space():
    assert not check_quote(Context({"a.py": 'path = "old\\new"\n'}), "old ew").verified


def test_accents_may_be_composed_on_either_side():
    assert check_quote(Context("Un e\u0301te\u0301 sec"), "été").verified
    assert check_quote(Context("Un été sec"), "e\u0301te\u0301").verified
    assert not check_quote(Context("Un e\u0301te\u0301 sec"), "Un ete sec").verified
