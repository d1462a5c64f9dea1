import pytest

from rlm_workbench.context import Context, check_quote
from tests.support.marked import with_marks

LEASE = with_marks("""\
Rent is due within [struck: thirty] [inserted: ten] days of notice.

The deposit is 1[struck: 0][inserted: 5]0 crowns, and the tenant is [inserted: un]able to sublet.

[struck: Dogs ride free. Cats pay half fare.]
[struck: Geese may]
[struck: not]
[struck: board.]

The gate is [hidden: never] locked at dusk.

The fee is [comment by Ann Lee: not yet agreed] payable yearly.

Yields rose [figure 1, not read: A bar chart of plums] in June [scan 2, read by OCR] and fell later.

Tenant: [field: Thistle Pickles] [field Stalls: 14]

[inserted: The owner mends the roof. The hirer sweeps the yard.]

[hidden: Old price [struck: 650] 700 crowns]

Only the [field of use] is licensed.
""")


@pytest.mark.parametrize("ref", [None, "lease.docx"])
@pytest.mark.parametrize(
    ("quote", "shown"),
    [
        ("due within ten days", "due within [struck: thirty] [inserted: ten] days"),
        ("within [struck: thirty] [inserted: ten] days", None),
        ("within [struck: thirty] ten days", "within [struck: thirty] [inserted: ten] days"),
        ("ten days of notice", "[inserted: ten] days of notice"),
        ("deposit is 150 crowns", "deposit is 1[struck: 0][inserted: 5]0 crowns"),
        ("is unable to sublet", "is [inserted: un]able to sublet"),
        ("[struck: Cats pay half fare.]", "[struck: Dogs ride free. Cats pay half fare.]"),
        ("[struck: Dogs ride", "[struck: Dogs ride free. Cats pay half fare.]"),
        ("[struck: Geese may not board.]", "[struck: Geese may]\n[struck: not]\n[struck: board.]"),
        ("The gate is locked", "The gate is [hidden: never] locked"),
        ("The fee is payable", "The fee is [comment by Ann Lee: not yet agreed] payable"),
        ("not yet agreed", "[comment by Ann Lee: not yet agreed]"),
        ("[comment: yet agreed]", "[comment by Ann Lee: not yet agreed]"),
        ("bar chart of plums", "[figure 1, not read: A bar chart of plums]"),
        ("rose in June and", "rose [figure 1, not read: A bar chart of plums] in June [scan 2, read by OCR] and"),
        ("[scan 2, read by OCR] and fell", None),
        ("Tenant: Thistle Pickles", "Tenant: [field: Thistle Pickles]"),
        ("Stalls: 14", "[field Stalls: 14]"),
        ("Pickles 14", "[field: Thistle Pickles] [field Stalls: 14]"),
        ("The hirer sweeps", "[inserted: The owner mends the roof. The hirer sweeps the yard.]"),
        ("[hidden: Old price 700 crowns]", "[hidden: Old price [struck: 650] 700 crowns]"),
        ("Rent is due ... ten days", "Rent is due within [struck: thirty] [inserted: ten] days"),
        ("Yields ... in June", "Yields rose [figure 1, not read: A bar chart of plums] in June"),
    ],
)
def test_a_true_quote_is_shown_with_the_sources_marks(quote, shown, ref):
    evidence = check_quote(LEASE, quote, ref)
    assert evidence.verified, evidence.problem
    assert evidence.quote == LEASE.text(evidence.span) == (shown or quote)
    assert check_quote(LEASE, evidence.quote, evidence.ref).span == evidence.span


@pytest.mark.parametrize(
    "quote",
    [
        "due within thirty days",
        "due within thirty ten days",
        "due within days",
        "thirty",
        "thirty] [inserted: ten] days",
        "within [struck: ten] days",
        "within [inserted: thirty] days",
        "[inserted: days of notice]",
        "Rent is ... thirty",
        "deposit is 100 crowns",
        "deposit is 1050 crowns",
        "The deposit is 1",
        "0 crowns, and",
        "able to sublet",
        "Dogs ride free.",
        "[hidden: Dogs ride free.]",
        "[struck: Geese may board.]",
        "[struck: Geese may] ... [struck: board.]",
        "The gate is never locked",
        "The fee is not yet agreed",
        "The fee ... yet agreed",
        "yet agreed payable yearly",
        "[comment by Bo: not yet agreed]",
        "Yields rose A bar chart",
        "[scan 3, read by OCR] and fell",
        "Tenant: 14",
        "Old price 700 crowns",
        "[hidden: Old price 650 700 crowns]",
        "Only the is licensed",
    ],
)
def test_words_that_do_not_stand_never_verify_as_if_they_did(quote):
    assert not check_quote(LEASE, quote, "lease.docx").verified
    assert not check_quote(LEASE, quote).verified


@pytest.mark.parametrize(
    ("quote", "facts"),
    [
        ("due within thirty ten days", ['"thirty" is struck out', "[struck: thirty]"]),
        ("Rent is due within thirty days", ['"thirty"', "[struck: thirty] [inserted: ten]"]),
        ("Cats pay half fare", ["is struck out", "[struck: ...]"]),
        ("is never locked", ['"never" is hidden']),
        ("The fee is not yet agreed", ['"not yet agreed" is in a comment']),
        ("[struck: locked at dusk]", ["a mark that it does not have"]),
    ],
)
def test_the_refusal_names_the_mark(quote, facts):
    problem = check_quote(LEASE, quote).problem
    assert all(fact in problem for fact in facts), problem


def test_a_quote_that_puts_struck_words_for_those_that_replace_them_is_told_so():
    assert '"thirty" is struck out' in check_quote(LEASE, "Rent is due within thirty days").problem


def test_brackets_are_only_brackets_in_a_text_that_no_reader_marked():
    context = Context("The gate is [hidden: never] locked at dusk.")
    assert not check_quote(context, "The gate is locked").verified
    assert check_quote(context, "never").verified


def test_a_long_deletion_is_passed_over_and_stays_struck_far_from_its_opening():
    deleted = "Filler goes here. " * 200
    context = with_marks(f"The hirer shall [struck: {deleted}Pay nothing. {deleted}un]paint the barn.\n")
    assert check_quote(context, "The hirer shall paint the barn.").verified
    assert "is struck out" in check_quote(context, "Pay nothing.").problem


def test_a_short_quote_of_common_words_is_found_across_a_mark():
    context = with_marks("The rent is due. Pay within the week, ten times, in days.\n\n" * 400 + LEASE.text((0, 70)))
    assert check_quote(context, "within ten days").verified
