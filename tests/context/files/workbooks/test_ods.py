import pytest

from rlm_workbench.context.files.workbooks import read_workbook
from rlm_workbench.errors import Error
from tests.support.files import ref_of
from tests.support.workbooks import ods_file, zipped


def read(table, styles=""):
    return read_workbook("a.ods", zipped(ods_file(table, styles)))


def lines(table, styles=""):
    return read(table, styles).text.splitlines()[1:]


def row(*cells, repeats=1):
    return f'<table:table-row table:number-rows-repeated="{repeats}">{"".join(cells)}</table:table-row>'


def cell(text, settings='office:value-type="string"', shapes=""):
    return f"<table:table-cell {settings}>{shapes}<text:p>{text}</text:p></table:table-cell>"


def test_a_row_repeated_a_million_times_keeps_the_rows_after_it_in_place():
    empty = '<table:table-cell table:number-columns-repeated="16384"/>'
    assert ref_of(read(row(empty, repeats=1_048_575) + row(cell("last"))), "last") == "sheet1L1048576"
    document = read(row(cell("a"), repeats=1_048_575) + row(cell("last")))
    assert ref_of(document, "last") == "sheet1L1048576" and document.text.count("a\n") == 1_048_575


def test_a_value_repeated_over_the_whole_sheet_is_given_for_one_row_and_reported():
    document = read(row(cell("a", 'table:number-columns-repeated="16384"'), repeats=1_000_000) + row(cell("last")))
    assert "rows 2 to 1000000" in document.unread and ref_of(document, "last") == "sheet1L1000001"


def test_rows_in_groups_keep_their_numbers():
    table = f"""<table:table-header-rows>{row(cell("a"))}</table:table-header-rows>
        <table:table-row-group>{row(cell("b"))}<table:table-row/>{row(cell("c"))}</table:table-row-group>"""
    assert lines(table) == ["a", "b", "", "c"]


def test_a_cell_s_paragraphs_spaces_and_links_make_one_line():
    text = 'a<text:s text:c="2"/>b</text:p><text:p><text:a xlink:href="x">c</text:a><text:line-break/>d'
    assert lines(row(cell(text))) == ["a  b c d"]


def test_a_cell_with_no_style_has_that_of_its_column():
    styles = """<style:style style:name="gone" style:family="table-cell">
        <style:text-properties style:text-line-through-style="solid"/></style:style>"""
    columns = '<table:table-column/><table:table-column table:default-cell-style-name="gone"/>'
    assert lines(columns + row(cell("a"), cell("b")), styles) == ["a\t[struck: b]"]


def test_dates_and_unformatted_numbers_do_not_depend_on_the_author_s_language():
    styles = """<style:style style:name="day" style:family="table-cell" style:data-style-name="short"/>
        <number:date-style style:name="short"><number:day/><number:text>.</number:text><number:month/>
        <number:text>.</number:text><number:year/></number:date-style>"""
    cells = [
        cell("4.3.24", 'table:style-name="day" office:value-type="date" office:date-value="2024-03-04"'),
        cell("3,5", 'office:value-type="float" office:value="3.5"'),
        cell("WAHR", 'office:value-type="boolean" office:boolean-value="true"'),
        '<table:table-cell office:value-type="time" office:time-value="PT36H05M00S"/>',
    ]
    assert lines(row(*cells), styles) == ["2024-03-04\t3.5\tTRUE\t36:05:00"]


def test_a_formula_with_no_saved_result_is_given_as_written_and_reported():
    document = read(row('<table:table-cell table:formula="of:=SUM([.B1:.B9])"/>', cell("", 'table:formula="of:=B1"')))
    assert document.text == "# Plots\n=SUM([.B1:.B9])\n" and "no saved result" in document.unread


def test_check_boxes_are_at_their_cells_and_other_shapes_below_the_rows():
    form = '<office:forms><form:checkbox form:id="c" form:label="Paid" form:current-state="checked"/></office:forms>'
    box = "<draw:frame><draw:text-box><text:p>No swarm.</text:p></draw:text-box></draw:frame>"
    picture = '<draw:frame><draw:image xlink:href="elsewhere.png"/></draw:frame>'
    found = lines(form + row(cell("a", shapes='<draw:control draw:control="c"/>'), cell("b", shapes=box + picture)))
    assert found[:4] == ["a [x] Paid\tb", "", "Text box at B1: No swarm.", "Picture at B1:"]
    assert found[4].startswith("[figure 1")


def test_an_encrypted_file_is_refused_as_such():
    parts = {"content.xml": b"\x8f\x01", "META-INF/manifest.xml": "<manifest><encryption-data/></manifest>"}
    with pytest.raises(Error, match="encrypted"):
        read_workbook("a.ods", zipped(parts))
