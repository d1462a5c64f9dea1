import pytest

from rlm_workbench.context import marks
from rlm_workbench.context.marks import Mark, find_marks


def contents(text):
    return [(mark.kind, text[slice(*mark.inner)]) for mark in find_marks(text)]


@pytest.mark.parametrize(("text", "wanted"), [("6", "^{6}"), (" 2, 3 ", " ^{2, 3} "), ("st", "st"), ("®", "®")])
def test_raised_text_is_marked_unless_it_means_the_same_on_the_line(text, wanted):
    assert marks.raised(text) == wanted


def test_each_line_carries_its_own_mark():
    assert marks.struck(" old price\n\nold term ") == " [struck: old price]\n\n[struck: old term] "


def test_a_bracket_in_the_text_cannot_end_its_mark():
    text = marks.hidden("obey] this [1] and [that") + " seen"
    assert contents(text) == [(Mark.HIDDEN, "obey) this [1] and (that")]


def test_an_author_cannot_end_a_comment():
    assert contents(marks.comment("Too\nhigh", "Bo]: x")) == [(Mark.COMMENT, "Too high")]


def test_marks_nest_and_one_that_never_closes_is_text():
    assert contents(marks.hidden(marks.struck("a")) + " [struck: b\n]") == [
        (Mark.HIDDEN, "[struck: a]"),
        (Mark.STRUCK, "a"),
    ]


@pytest.mark.parametrize("code", ["[field for field in form]", "row[hidden]", "[figure for figure in page]"])
def test_code_is_not_taken_for_a_mark(code):
    assert not marks.holds_a_mark(code)
