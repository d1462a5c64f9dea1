import pytest

from rlm_workbench.context.files.web_pages import read_html


def lines(page):
    return read_html("a.html", page).text.splitlines()


def table(*rows):
    return "<table>" + "".join(f"<tr>{row}" for row in rows) + "</table>"


def test_empty_cells_and_bars_keep_the_columns():
    page = table("<th>Fruit<th>May<th>June", "<td>Plum<td><td>17", "<td>red | black<td>29")
    assert lines(page) == [
        "| Fruit | May | June |",
        "| --- | --- | --- |",
        "| Plum |  | 17 |",
        r"| red \| black | 29 |  |",
    ]


def test_a_merged_cell_is_repeated_wherever_it_reaches():
    page = table(
        "<th rowspan=2>Vehicle<th colspan=2>Toll", "<th>Day<th>Night", "<td>Cart<td rowspan=0>4<td>6", "<td>Van<td>9"
    )
    assert lines(page) == [
        "| Vehicle | Toll | Toll |",
        "| Vehicle | Day | Night |",
        "| --- | --- | --- |",
        "| Cart | 4 | 6 |",
        "| Van | 4 | 9 |",
    ]


def test_a_filing_has_each_figure_under_its_year():
    gap, none = '<td colspan="3"/>', '<td colspan="3" style="display:none"/>'
    page = table(
        '<td style="width:1%"/>' * 12,
        f"{gap}{none}<td colspan=3>2026{gap}<td colspan=3>2025",
        f'<td colspan=3><span style="white-space:pre-wrap">Sales</span><td>$<td>1,200&nbsp;<td>{gap}<td>$<td>900<td>',
        gap * 4,
        f"<td colspan=3>Loss<td colspan=2>(35<td>){gap}<td colspan=2>—<td>",
        f"<td colspan=3>Rate{gap}{gap}<td colspan=2>2.5<td>%",
    )
    assert lines(page) == [
        "|  | 2026 | 2025 |",
        "| --- | --- | --- |",
        "| Sales | $1,200 | $900 |",
        "| Loss | (35) | — |",
        "| Rate |  | 2.5% |",
    ]


def test_a_sign_with_a_heading_of_its_own_keeps_its_column():
    assert lines(table("<td>Currency<td>Amount<td>Unit", "<td>$<td>5<td>%"))[-1] == "| $ | 5 | % |"


def test_a_caption_comes_first_and_a_footer_last():
    page = "<table><caption>Tolls<tfoot><tr><td>All<td>4<thead><tr><td>Kind<td>Toll<tbody><tr><td>Cart<td>4</table>"
    assert lines(page) == ["Tolls", "", "| Kind | Toll |", "| --- | --- |", "| Cart | 4 |", "| All | 4 |"]


def test_what_a_cell_holds_stays_on_its_row():
    inner = table("<td>S<td>2", "<td>L<td>3")
    page = table("<th>a<th>b<th>c", f"<td>{inner}<td>x<br><br>y<td><ol type=a><li>p<li><s>q</s></ol>")
    assert lines(page)[-1] == "| S, 2; L, 3 | x y | a. p b. [struck: q] |"


def test_a_cell_that_is_not_displayed_takes_no_column():
    page = table("<th>Item<th>Price", "<td>Gate<td hidden>650<td>900", "<td><s>Post</s><td><s>5</s>")
    assert lines(page)[2:] == ["| Gate [hidden: 650] | 900 |", "| [struck: Post] | [struck: 5] |"]


def test_a_table_that_lays_out_a_page_is_prose():
    prices = table("<td>Jam<td>3", "<td>Tea<td>2")
    page = table(f"<td>Menu<td><h1>News</h1><p>We open.{prices}") + table("<td>(a)<td>Pay.", "<td>•<td>Go.")
    shown = ["Menu", "# News", "We open.", "| Jam | 3 |", "| --- | --- |", "| Tea | 2 |", "(a) Pay.", "• Go."]
    assert list(filter(None, lines(page))) == shown


@pytest.mark.parametrize(
    "sheet",
    [
        ".all{display:table} .row{display:table-row} span{display:table-cell}",
        ".row{display:flex}",
        ".row{display:grid;grid-template-columns:1fr 1fr 1fr}",
        ".all{display:grid;grid-template-columns:[a] 2fr repeat(2, minmax(0, 1fr))} .row{display:contents}",
        "span{display:inline-block;width:5em}",
        "span{float:left}",
    ],
)
def test_cells_laid_out_by_styles_make_a_table(sheet):
    rows = [("Room", "Beds", "Rate"), ("Attic", "2", "45"), ("Tent", "", "9")]
    body = "".join(f"<div class=row>{''.join(f'<span>{cell}</span>' for cell in row)}</div>" for row in rows)
    shown = ["| Room | Beds | Rate |", "| --- | --- | --- |", "| Attic | 2 | 45 |", "| Tent |  | 9 |"]
    assert lines(f"<style>{sheet}</style><div class=all>{body}</div>") == shown


def test_rows_in_separate_wrappers_are_one_table():
    group = "<div role=rowgroup><div role=row><span role=cell>{}</span><span role=cell>{}</span></div></div>"
    page = f"<div role=table>{group.format('a', 'b')}{group.format(1, 2)}</div>"
    assert lines(page) == ["| a | b |", "| --- | --- |", "| 1 | 2 |"]


def test_a_grids_items_take_the_columns_that_they_ask_for():
    items = '<b>a</b><b>b</b><i style="grid-column:1 / -1">all</i><i style="grid-column:2">x</i>'
    page = f'<div style="display:grid;grid-template-columns:1fr 1fr">{items}</div>'
    assert lines(page)[2:] == ["| all | all |", "|  | x |"]


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ('<div style="display:flex"><b>2</b><b>45</b></div>', ["2 45"]),
        ('<table><td style="display:flex"><b>2</b><b>45</b></table>', ["2 45"]),
        ('<div style="display:flex;flex-direction:column"><b>2</b><b>45</b></div>', ["2", "", "45"]),
        ('<b style="display:block">2</b>45', ["2", "", "45"]),
        ('2<span style="padding-left:14pt">45</span>', ["2 45"]),
        ("<center>2</center>45<button>6</button>", ["2", "", "45 6"]),
        ('<div>a <div style="display:inline">b</div> c</div>', ["a b c"]),
    ],
)
def test_text_is_apart_where_it_is_shown_apart(page, shown):
    assert lines(page) == shown


@pytest.mark.parametrize(
    "page",
    [
        table("<td colspan=1000000000 rowspan=1000000000>end<td>b", "<td>c"),
        table("<td rowspan=0>end" * 300, *["<td>b"] * 300),
        table("<td>end" * 500, *["<td colspan=500>b"] * 500),
        "<table><tr><th>a<th>b<tr><td colspan=2>" * 100 + "end",
        "<div><s><sup>" * 2_000 + "end",
    ],
    ids=["huge span", "many tall cells", "many wide cells", "nested merges", "deep"],
)
def test_odd_sizes_do_not_blow_up(page):
    text = "".join(lines(page))
    assert "end" in text and len(text) < 40 * len(page) + 40_000
