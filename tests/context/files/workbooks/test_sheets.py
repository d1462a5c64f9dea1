"""What every format of workbook shows in the same way."""

import tracemalloc

import pytest

from rlm_workbench.context.files.workbooks import read_workbook
from tests.support import workbooks
from tests.support.files import ref_of, text_at
from tests.support.workbooks import Cell, Sheet, grid


@pytest.fixture(params=["xlsx", "ods", "xls", "xlsb"])
def suffix(request):
    return request.param


def read(suffix, sheet):
    return read_workbook(f"a.{suffix}", getattr(workbooks, suffix)(sheet))


def rows(suffix, *cells, **settings):
    return read(suffix, Sheet(grid(*cells), **settings)).text.splitlines()[1:]


def test_a_plain_sheet_is_its_name_and_a_line_for_each_row(suffix):
    document = read(suffix, Sheet(grid([], ["crop", "rows"], [], ["Leek & kale", None, 4.5])))
    assert document.text == "# Plots\n\ncrop\trows\n\nLeek & kale\t\t4.5\n"
    assert (ref_of(document, "Leek"), document.unread, document.has_marks) == ("sheet1L4", "", True)


def test_a_long_text_is_whole(suffix):
    assert rows(suffix, ["ab" * 2000, "c"]) == ["ab" * 2000 + "\tc"]


def test_cells_show_their_number_format(suffix):
    cells = [Cell(417, code="00000", shown="00417"), Cell(1200, code='"£"#,##0.00', shown="£1,200.00")]
    assert rows(suffix, cells) == ["00417\t£1,200.00"]


def test_the_stored_value_follows_only_where_rounding_hides_much_of_it(suffix):
    cells = [Cell(value, code="0", shown=shown) for value, shown in [(0.4, "0"), (3, "3"), (1234.4, "1234")]]
    assert rows(suffix, cells) == ["0 [hidden stored value: 0.4]\t3\t1234"]


def test_struck_cells_are_marked(suffix):
    assert rows(suffix, [Cell("Wire", "struck"), Cell(12, "struck"), "Oak"]) == ["[struck: Wire]\t[struck: 12]\tOak"]


def test_runs_within_a_cell_keep_their_meaning(suffix):
    power = [("10", "plain"), ("6", "raised"), (" of H", "plain"), ("2", "lowered"), ("O", "plain")]
    price = [("nine ", "struck"), ("crowns", "struck"), (" ten", "plain")]
    dose = [("5 ", "plain"), ("m", "symbol"), ("g", "plain")]
    assert rows(suffix, [power, price, dose]) == ["10^{6} of H_{2}O\t[struck: nine crowns] ten\t5 μg"]


def test_a_merged_cell_is_repeated_in_each_place_that_it_covers(suffix):
    cells = grid(["Crops"], ["field", "crop"], ["Upper", "Leek"], [None, "Kale"], ["Lower", "Beet"])
    document = read(suffix, Sheet(cells, merges=[(0, 0, 0, 1), (2, 3, 0, 0)]))
    assert document.text == "# Plots\nCrops\tCrops\nfield\tcrop\nUpper\tLeek\nUpper\tKale\nLower\tBeet\n"
    assert document.sheet_headers == ["field\tcrop"]


def test_a_value_beneath_a_merged_cell_is_hidden(suffix):
    assert rows(suffix, ["Upper", "Old"], merges=[(0, 0, 0, 1)]) == ["Upper\tUpper [hidden: Old]"]


def test_a_merged_paragraph_is_given_once(suffix):
    note = "All weights are in stones. " * 4 + "Ask."
    assert rows(suffix, [note], [], ["a", "b", "c"], merges=[(0, 1, 0, 2)]) == [note, "", "a\tb\tc"]


def test_a_merge_over_a_whole_column_fills_only_the_rows_in_use(suffix):
    last = 65_535 if suffix == "xls" else 1_048_575
    assert rows(suffix, ["Upper", 1], [None, 2], merges=[(0, last, 0, 0)]) == ["Upper\t1", "Upper\t2"]


def test_a_comment_is_at_its_cell(suffix):
    found = rows(suffix, ["Clover", 85, "jars"], comments={(0, 1): "A guess."})
    assert found == ["Clover\t85 [comment by Ann: A guess.]\tjars"]


def test_hidden_rows_and_columns_are_marked(suffix):
    found = rows(suffix, ["a", "b", "c"], ["d", "e", "f"], hidden_rows=[1], hidden_columns=[1])
    assert found == ["a\t[hidden: b]\tc", "[hidden: d\te\tf]"]


def test_a_hidden_sheet_is_marked_on_each_line(suffix):
    document = read(suffix, Sheet(grid(["a", 1], ["b", 2]), is_hidden=True))
    assert document.text == "# [hidden: Plots]\n[hidden: a\t1]\n[hidden: b\t2]\n"


def test_cells_that_their_format_or_colour_hides_are_marked(suffix):
    blank = [Cell(7, code=";;;", shown=""), Cell("key", code=";;;", shown="")]
    white = [Cell("ghost", "white"), Cell("Title", "white", is_on_blue=True), [("a ", "plain"), ("b", "white")]]
    assert rows(suffix, blank, white) == ["[hidden: 7]\t[hidden: key]", "[hidden: ghost]\tTitle\ta [hidden: b]"]


def test_a_printed_header_follows_the_rows_without_its_page_number(suffix):
    assert rows(suffix, ["a"], header="Not yet approved") == ["a", "", "Header: Not yet approved"]


def test_values_in_the_last_row_and_column_take_little_memory(suffix):
    row, column = (65_535, 255) if suffix == "xls" else (1_048_575, 16_383)
    data = getattr(workbooks, suffix)(Sheet({(0, 0): "first", (1, column): "far", (row, 0): "last"}))
    tracemalloc.start()
    try:
        document = read_workbook(f"a.{suffix}", data)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 50 << 20
    assert ref_of(document, "last") == f"sheet1L{row + 1}"
    assert text_at(document, "sheet1L2") == "\t" * column + "far\n"
