import pytest

from rlm_workbench.context.files.web_pages import read_html


def lines(page):
    return list(filter(None, read_html("a.html", page).text.splitlines()))


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("<ol type=a start=2><li>x<li value=7><p>y</ol>", ["b. x", "g. y"]),
        ("<ol reversed><li>x<li>y</ol>", ["2. x", "1. y"]),
        ("<ol><li>x</ol><ol type=I><li>y<li type=a>z</ol>", ["1. x", "I. y", "b. z"]),
        ("<style>ol ol{list-style:lower-roman}</style><ol><li>x<ol><li>y</ol><li>z</ol>", ["1. x", "   i. y", "2. z"]),
        ('<ul style="list-style-type:upper-latin"><li>x</ul>', ["A. x"]),
        ('<ol style="list-style:none"><li>(a) x</ol>', ["- (a) x"]),
        ("<ol><li>x<li hidden>y<li>z</ol>", ["1. x", "- [hidden: y]", "2. z"]),
    ],
)
def test_items_have_the_labels_that_a_browser_shows(page, shown):
    assert lines(page) == shown


def test_a_style_sheets_counters_number_clauses_and_headings():
    sheet = """
        ol {counter-reset: item; list-style: none} li {counter-increment: item}
        li::before {content: counters(item, ".") " "}
        h2:before {counter-increment: part; content: "Part " counter(part, upper-roman) "."}
    """
    page = f"<style>{sheet}</style><h2>Fees</h2><ol><li>a<ol><li>b<li>c</ol><li>d</ol><h2>Term</h2>"
    assert lines(page) == ["## Part I. Fees", "1 a", "   1.1 b", "   1.2 c", "2 d", "## Part II. Term"]


def test_generated_words_are_read_and_icons_are_not():
    assert lines(r'<style>b::before{content:"$"} b::after{content:"\f101"}</style><b>5</b>') == ["$5"]


def test_words_export_keeps_its_labels_and_levels():
    item = (
        "<p style='mso-list:l0 level{} lfo1'><![if !supportLists]><span style='font-family:{}'>"
        "<span style='mso-list:Ignore'>{}<span style='font:7.0pt Times'>&nbsp;&nbsp; </span></span></span>"
        "<![endif]>{}<o:p></o:p></p>"
    )
    page = item.format(1, "Arial", "(a)", "Sweep") + item.format(2, "Symbol", "·", "daily")
    assert lines(page) == ["(a) Sweep", "  - daily"]
