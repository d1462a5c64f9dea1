import random
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlm_workbench.context import Context, Reader, merge
from rlm_workbench.context.tools import grep
from rlm_workbench.errors import Error
from tests.support.paged import paged
from tests.support.texts import log, prose

CODE = """\
import os


def total(cart):
    price = cart[0]
    return roundHalfUp(price)  # $5.00


def other():
    pass
"""
FILES = {
    "pay.py": CODE,
    "guide.md": "# Guide\nIntro.\n## Refunds\nRefunded payments take a week.\n## Fees\n手数料は無料\n",
}


def reader_of(value):
    return Reader(Context(value))


def test_grep_gives_every_hit_and_says_where_there_was_none():
    reader = reader_of(FILES)
    shown = reader.grep("PRICE", ignore_case=True)
    line = "price = cart[0]"
    assert shown.value[0] == {"ref": "pay.py:L5", "document": "pay.py", "text": f"    {line}", "sentence": line}
    assert shown.matched == [reader.context.resolve("pay.py:L5-L6")]
    assert shown.text.splitlines() == [
        "2 hits for /PRICE/ in 1 of 2 documents.",
        "## pay.py",
        "L5|price = cart[0]",
        "L6|return roundHalfUp(price)  # $5.00",
        "No hit in: guide.md",
    ]


@pytest.mark.parametrize(
    ("pattern", "lines"),
    [
        ("roundhalf", [6]),
        ("RoundHalf", []),
        (r"^def \w+", [4, 9]),
        ("total(", [4]),
        ("cart[0]", [5]),
        ("$5.00", [6]),
        (r"\SS$", []),
    ],
)
def test_grep_reads_a_pattern_as_it_was_meant(pattern, lines):
    assert [hit["ref"] for hit in Context(CODE).grep(pattern)] == [f"context:L{line}" for line in lines]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.text("abAB é\n", min_size=1).filter(str.strip), st.sampled_from(["a", "ab", "B", "é", "a+b", "^b", "a$", "a|b "])
)
def test_grep_finds_the_lines_that_re_does(text, pattern):
    flags = re.IGNORECASE if pattern.islower() else 0
    expected = [
        (f"context:L{n}", line) for n, line in enumerate(text.split("\n"), 1) if re.search(pattern, line, flags)
    ]
    assert [(hit["ref"], hit["text"]) for hit in Context(text).grep(pattern)] == expected


def test_grep_finds_a_word_across_its_slabs():
    assert len(Context("x" * (grep._SLAB - 3) + "NEEDLE\n" + "y" * grep._SLAB + "Needle").grep("needle")) == 2


def test_grep_merges_windows():
    lines = reader_of(CODE).grep("price", around=1).text.splitlines()[2:]
    assert [line.partition("|")[0] for line in lines] == ["L4", "*L5", "*L6"]


def test_a_flood_in_one_document_does_not_hide_the_others():
    shown = reader_of({"big.log": log(1, 9_000), "small.log": "one request handled\n"}).grep("handled")
    assert len(shown.value) == 9_001 and len(shown.text) < 9_500
    assert "L1|one request handled" in shown.text and "L9000|" in shown.text and "of 9,001 places" in shown.text


def test_each_match_in_a_very_long_line_is_a_hit_with_a_window():
    context = Context(("filler " * 2_000 + "needle ") * 3)
    hits = context.grep("needle")
    assert len(hits) == 3 and len(repr(hits)) < 1_500
    assert all(context.read(hit["ref"]) == hit["text"] and "needle" in hit["text"] for hit in hits[:2])


def test_grep_refuses_to_give_some_hits_as_if_they_were_all(monkeypatch):
    monkeypatch.setattr(grep, "MAX_HITS", 10)
    with pytest.raises(Error, match="More than 10 lines"):
        Context("a\n" * 11).grep("a")


def test_a_backtracking_pattern_is_stopped(monkeypatch):
    monkeypatch.setattr(grep, "SECONDS", 0.1)
    with pytest.raises(Error, match="nested repeats"):
        Context("a" * 60 + "!").grep(r"(a|aa)+$")


@pytest.mark.parametrize(
    ("query", "document"),
    [("refund payment", "guide.md"), ("half up", "pay.py"), ("無料", "guide.md"), ('title:"cart AND -(', "pay.py")],
)
def test_search_takes_words_and_never_syntax(query, document):
    assert Context(FILES).search(query)[0]["document"] == document


def test_search_keeps_within_where_and_shows_the_matching_part():
    context = Context({"a": "zebra zebra\n", "b": prose(1, 4) + "a zebra crossing\n" + prose(2, 2)})
    found = context.search("zebras", where="b")
    assert [chunk["document"] for chunk in found] == ["b"] and "zebra crossing" in repr(found)
    assert context.search("unheard") == []


@pytest.mark.parametrize(
    "call",
    [
        lambda reader: reader.grep(""),
        lambda reader: reader.grep(["a"]),
        lambda reader: reader.grep("a", around=-1),
        lambda reader: reader.search("?!"),
        lambda reader: reader.search("a", k="3"),
        lambda reader: reader.read(3),
        lambda reader: reader.items(3),
        lambda reader: reader.items(["pay.py:L900"]),
    ],
)
def test_a_mistake_raises_error(call):
    with pytest.raises(Error):
        call(reader_of(FILES))


def test_read_labels_lines_rows_and_pages():
    assert reader_of(CODE).read("L4-L5").text == "## context:L4-L5\n4|def total(cart):\n5|    price = cart[0]"
    assert reader_of(pd.DataFrame({"a": [1, 2], "b": "x"})).read("R1").text == "## context:R1\na | b\nR1|2 | x"
    assert Reader(paged(["one\n", "two\n"])).read("terms.pdf").text == "## terms.pdf:p1-p2\n[p1]\none\n[p2]\ntwo"


def test_expand_widens_to_the_function_or_section():
    context = Context(FILES)
    assert context.read(context.grep("cart.0")[0], expand=True).strip() == CODE[12:].split("\n\n")[0]
    assert context.read("guide.md:L4", expand=True) == "## Refunds\nRefunded payments take a week.\n"


@pytest.mark.parametrize("value", ["a\n" * 2_001, "a" * 50_001, ["a" * 60_000]], ids=["lines", "line", "item"])
def test_a_read_that_is_too_long_offers_a_ref_that_works(value):
    context = Context(value)
    with pytest.raises(Error) as refusal:
        context.read("context")
    assert context.read(re.search("'(.*)'", str(refusal.value))[1])


def test_an_outline_has_refs_that_read():
    context = Context(FILES)
    entry = next(entry for entry in context.outline("guide.md") if entry["title"] == "Refunds")
    assert context.read(entry).startswith("## Refunds") and " L3-L4 Refunds" in repr(context.outline())


LARGE = {
    "prose": lambda: prose(1, 3_000),
    "one line": lambda: "word " * 900_000,
    "files": lambda: {f"pkg{n % 40}/sub{n % 7}/file{n}.py": CODE for n in range(3_000)},
    "long names": lambda: {f"{n} " + "name " * 40: prose(n, 20) for n in range(60)},
    "records": lambda: [{"id": n, "text": prose(n, 1)} for n in range(2_000)],
    "wide": lambda: pd.DataFrame({f"column number {n}": ["word"] * 30 for n in range(400)}),
}


@pytest.mark.parametrize("kind", LARGE)
def test_the_map_and_the_views_stay_small(kind):
    reader = reader_of(LARGE[kind]())
    described = reader.describe()
    assert len(described) < 4_200
    views = (
        reader.outline(),
        reader.chunks(),
        reader.search("party price word", 50),
        reader.grep("party|price|word word$"),
    )
    assert max(len(shown.text) for shown in views[:-1]) < 6_200 and len(views[-1].text) < 9_500
    assert reader.describe() == described


def test_the_map_tells_how_to_reach_each_variable():
    frame = pd.DataFrame({"amount": range(900)})
    described = Reader(Context.of({"df": frame, "memo": prose(1, 90)})).describe()
    assert "`df`, also context['df'], is a DataFrame of 900 rows and 1 column: 'amount' int64" in described
    assert "memo (" in described


@pytest.mark.parametrize("over", [None, "chunks", "documents", "rows", "*"])
def test_items_tile_the_context(over):
    context = Context({"a": prose(1, 40), "none": "", "b": ["x", "y\nz"], "c": pd.DataFrame({"n": [1, 2]})})
    items = Reader(context).items(over)
    assert "".join(item.text for item in items) == context.text((0, context.size))
    assert all(context.resolve(item.ref) == item.span for item in items) and items[-1].header == "n"


def test_a_list_of_places_gives_an_item_each_without_repeats():
    reader = reader_of(FILES)
    items = reader.items([*reader.grep("price").value, "pay.py:L5", "guide.md"])
    assert [item.ref for item in items] == ["pay.py:L5", "pay.py:L6", "guide.md:L1-L6"]


def test_a_list_of_texts_is_located_and_none_is_dropped():
    items = reader_of(["yes", "no", "yes"]).items(["yes", "yes", "maybe", "maybe"])
    assert [(item.ref, item.span) for item in items[:3]] == [
        ("context:R0", (0, 4)),
        ("context:R2", (7, 11)),
        ("item 2", None),
    ]
    assert len(items) == 4
    text = prose(1, 100)
    pieces = [text[at : at + 500] for at in range(0, len(text), 500)]
    random.Random(0).shuffle(pieces)
    assert merge(item.span for item in reader_of(text).items(pieces)) == [(0, len(text))]


def test_close_hits_in_a_very_long_line_share_one_window_and_the_value_holds_each():
    filler = "Nothing to see. " * 300
    shown = Reader(Context(f"{filler}Courts in New York, New York decide. {filler}Made in New York. {filler}")).grep(
        "York"
    )
    assert len(shown.value) == 3 and shown.text.startswith("3 hits")
    assert shown.text.count("Courts") == 1 and "Made in" in shown.text
