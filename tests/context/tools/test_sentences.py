import json

import pytest

from rlm_workbench.context import Context, check_quote
from tests.support.marked import with_marks


def sentence(context, pattern):
    """The one hit's sentence, which must verify as a quote."""
    (hit,) = context.grep(pattern)
    assert check_quote(context, hit["sentence"], hit["ref"]).verified
    return hit["sentence"]


@pytest.mark.parametrize(
    ("before", "wanted", "after"),
    [
        ("Rent is due. ", "The barn is let.", " Dogs are not."),
        ("Rent is due.\n", "The owner of the\nbarn shall give termi-\nnation notice.", " Dogs"),
        ("Is it? ", "Dr. Lee of Acme Inc. pays 1.5% for the barn, e.g. in the U.S. Navy.", " So"),
        ("He left. ", "She said “Shut the barn.”", " It shut."),
        ("", "Take n = 4 for each out-\nlying barn.", ""),
        ("Farm Terms\n", "The barn is let for one year", "\n\nNext"),
        ("- a shed\n", "- a barn", "\n- a yard\n"),
        ("雨です。", "barnは古い。", "晴れです。"),
        ("Rows:\n\n", "| Old. Red | barn |", "\n| b | c |\n"),
        ("Filler goes here. " * 900, "The barn is let.", " Filler goes here." * 900),
    ],
    ids=range(10),
)
def test_a_hit_has_its_sentence(before, wanted, after):
    assert sentence(Context({"a.md": before + wanted + after}), "barn") == wanted


def test_a_match_over_two_sentences_has_both():
    assert sentence(Context("One. It ends. Then more. Two."), "ends. Then") == "It ends. Then more."


@pytest.mark.parametrize("first", [0, 40, 999])
def test_in_a_long_line_of_json_a_sentence_ends_with_its_string_or_an_escaped_line_end(first):
    text = json.dumps([{"a": "Plain"}] * first + [{"a": 'Note\nThe "barn" is let', "b": 1}] + [{"a": "Plain"}] * 999)
    assert sentence(Context(text), "barn") == 'The \\"barn\\" is let",'


def test_a_line_of_a_log_is_its_own_sentence():
    context = Context({"a.log": "start\n  Failed. Barn not found\nend\n"})
    assert sentence(context, "barn") == "Failed. Barn not found"
    assert context.grep("barn", around=1)[0]["sentence"] == "Failed. Barn not found"


@pytest.mark.parametrize(
    "text",
    [
        "well-kept 1.5% " * 900 + "barn" + " -40 won't" * 900,
        "a=1.5;b=-2;" * 900 + "barn;" + "a=1.5;b=-2;" * 900,
        "雨" * 5_000 + "barn" + "雨" * 5_000,
    ],
    ids=["words", "code", "unspaced"],
)
def test_where_there_is_no_sentence_a_window_cuts_no_word(text):
    found = sentence(Context(text), "barn")
    assert "barn" in found and 200 < len(found) < 320


@pytest.mark.parametrize(
    ("pattern", "wanted"),
    [
        ("cats", "[struck: Cats pay half.]"),
        ("yearly", "The fee [comment by J. Lee: Too low. Raise it.] is paid yearly.^{2}"),
        ("geese", "[hidden: Geese stay out.]"),
    ],
)
def test_a_sentence_keeps_its_marks(pattern, wanted):
    context = with_marks(
        "[struck: Dogs ride free. Cats pay half. Hens walk.]\n\n"
        "Yes. The fee [comment by J. Lee: Too low. Raise it.] is paid yearly.^{2} [hidden: Geese stay out.] No.\n"
    )
    assert sentence(context, pattern) == wanted
