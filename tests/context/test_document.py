import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlm_workbench.context.document import Document, Units
from rlm_workbench.errors import Error
from tests.support.files import ref_of, text_at

LINES = Document("a.txt", "one\ntwo\nthree\n")
PAGES = Document("a.pdf", "a\nb\nc\nd\ne\nf\n", units=Units("p", [0, 6, 10]))
ROWS = Document("df", "x\ny\nz\n", units=Units("R", [0, 2, 4]))
TIMES = Document("a.vtt", "x\ny\nz\n", units=Units("t", [0, 2, 4], ["0m05s", "1m30s", "1h02m03s"]))
PARTS = Document("a.docx", "x\ny\nz\n", units=Units("§", [0, 2], ["top", "4.2-late-fees"]))


@pytest.mark.parametrize(
    ("document", "locators", "text"),
    [
        (LINES, ["L2-L3", "L2-3", "2-3", "l2–l3", "lines 2 to 3", " L2:L3 ", "L2-L99"], "two\nthree\n"),
        (LINES, ["C4-C7", "C4-7"], "two"),
        (PAGES, ["p2", "page 2", "P2", "p. 2", "L4-L5", "p2L1-L2", "p2L1-2", "p2:L1-L9"], "d\ne\n"),
        (PAGES, ["p2-p3", "p2-3", "pp. 2-3", "p2-p9"], "d\ne\nf\n"),
        (PAGES, ["p1L3-p2L1"], "c\nd\n"),
        (PAGES, ["p2C2-C3"], "e"),
        (ROWS, ["R1", "row 1", "r1"], "y\n"),
        (TIMES, ["t1m30s", "t2m", "01:45", "t00:01:30"], "y\n"),
        (TIMES, ["t1m30s-t2h", "00:01:30-01:02:03"], "y\nz\n"),
        (PARTS, ["§4.2-late-fees", "#4.2-Late-Fees", "§4.2-late-fees/L1-L2"], "y\nz\n"),
        (PARTS, ["§top-§4.2-late-fees"], "x\ny\nz\n"),
    ],
)
def test_locators_resolve_however_they_are_spelled(document, locators, text):
    assert {locator: text_at(document, locator) for locator in locators} == dict.fromkeys(locators, text)


@pytest.mark.parametrize(
    ("document", "locator", "valid"),
    [
        *[(LINES, locator, "L1-L3") for locator in ("L4", "L0", "L3-L2", "p1", "C99-C100", "", "L" + "9" * 5000)],
        *[(PAGES, locator, "p1-p3") for locator in ("p0", "p4", "p3-p2", "p1L4")],
        (ROWS, "R3", "R0-R2"),
        (PARTS, "§nowhere", "§top-§4.2-late-fees"),
    ],
)
def test_a_place_that_does_not_exist_names_the_valid_range(document, locator, valid):
    with pytest.raises(Error, match=valid):
        document.resolve(locator)


def test_a_span_is_located_in_the_natural_unit():
    assert [ref_of(LINES, "wo\nth"), ref_of(PAGES, "c\nd"), ref_of(ROWS, "x")] == ["L2-L3", "p1-p2", "R0"]
    assert [ref_of(TIMES, "z"), ref_of(PARTS, "z")] == ["t1h02m03s", "§4.2-late-fees"]


def test_within_a_very_long_line_characters_are_counted():
    assert Document("a", "x" * 9000).locate(5000, 5400) == "C5000-C5400"


def test_only_a_newline_ends_a_line_in_any_script():
    text = "é\u2028😀\x0c\ud800\r\n" * 200_000
    assert list(Document("a", text).line_starts) == list(range(0, len(text), 7))


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.text("ab\né", min_size=1, max_size=30), st.sampled_from([None, "p", "R", "sheet", "§", "t"]), st.data())
def test_an_exact_locator_resolves_to_its_span(text, prefix, data):
    offsets = st.integers(0, len(text) - 1)
    starts = sorted(data.draw(st.sets(offsets, min_size=1)))
    labels = {"§": [f"l{n}-c2" for n in starts], "t": [f"0m{n:02}s" for n in starts]}.get(prefix)
    document = Document("a", text, units=prefix and Units(prefix, starts, labels))
    start = data.draw(offsets)
    end = data.draw(st.integers(start + 1, len(text)))
    assert document.resolve(document.locate(start, end, exact=True)) == (start, end)
    low, high = document.resolve(document.locate(start, end))
    assert low <= start and end <= high
