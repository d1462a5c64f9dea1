import pytest

from rlm_workbench.context import Context, check_quote
from rlm_workbench.errors import Error
from tests.support.marked import with_marks
from tests.support.paged import paged

NOTICE = "Notice is given in writing."
CLAUSES = (
    f"# 1. Rent\n\n{NOTICE}\n\n# 2. Repairs\n\nThe owner mends.\n\n# 3. Ending\n\n## 3.1 By the hirer\n\n"
    f"The hirer may leave. {NOTICE}\n\n# 30. Law\n\nLocal law holds.\n"
)


@pytest.mark.parametrize("place", ["§3", "§3-ending", "§3.1", "§ 3.", "clause 3", "§2-§3", "§3.1/L3"])
def test_a_sentence_that_stands_twice_is_cited_where_the_ref_says(place):
    assert check_quote(with_marks(CLAUSES), NOTICE, f"lease.docx:{place}").ref == "lease.docx:§3.1-by-the-hirer/L3"


@pytest.mark.parametrize(
    "context",
    [with_marks(CLAUSES, "a"), Context({"a.md": CLAUSES}), paged([CLAUSES.replace("#", "")], "a.pdf")],
    ids=["sections", "lines", "pages"],
)
def test_a_number_names_the_clause_with_its_subclauses_in_any_document(context):
    clause = context.read("a:§3")
    assert "3. Ending" in clause and "may leave" in clause and "Law" not in clause and "mends" not in clause
    with pytest.raises(Error):
        context.read("a:§4")


def test_a_heading_that_is_only_a_number_keeps_its_exact_ref():
    assert with_marks("# 1\n\nOne.\n\n## More\n\nTwo.\n").read("§1") == "# 1\n\nOne.\n\n"


def test_a_quote_in_a_long_section_is_cited_to_its_line():
    context = with_marks("# Top\n\n# Long\n\n" + "A plot is watered.\n\n" * 900 + "The gate is locked.\n\nEnd.\n")
    ref = check_quote(context, "gate is locked", "§long").ref
    assert ref == "lease.docx:§long/L1803" and context.read(ref) == "The gate is locked.\n"


@pytest.mark.parametrize("make", [lambda text: with_marks(f"# A\n\n# B\n\n{text}"), lambda text: Context(["a", text])])
def test_a_quote_in_a_very_long_line_is_cited_to_its_characters(make):
    context = make("Filler. " * 900 + "The gate is locked. " + "Filler. " * 900)
    assert context.read(check_quote(context, "gate is locked").ref) == "gate is locked"


def test_of_two_that_are_close_the_one_at_the_ref_is_cited():
    context = Context("Pay\nnow. Pay\nnow. Pay now.\n")
    assert check_quote(context, "Pay now.", "L3").span == (18, 26)
