import struct

import pytest

from rlm_workbench.context.files.workbooks import read_workbook
from rlm_workbench.errors import Error
from tests.support.workbooks import record, xls_object, xls_stream, xls_text


def lines(page, shared=b""):
    return read_workbook("a.xls", xls_stream(shared, page)).text.splitlines()[1:]


def test_a_text_that_runs_on_into_another_record_can_change_its_width():
    shared = record(0xFC, "2IHB", 2, 2, 7, 0, tail=b"caf\xe9 ") + record(0x3C, tail=xls_text("Ωμ")[2:] + xls_text("b"))
    assert lines(record(0xFD, "3HI", 0, 0, 0, 0) + record(0xFD, "3HI", 0, 1, 0, 1), shared) == ["café Ωμ\tb"]


def test_packed_numbers_and_the_results_of_formulas_are_read():
    packed = record(0xBD, "2HHiHiHiH", 0, 1, 0, -7 << 2 | 2, 0, 1234 << 2 | 3, 0, 0x3FF80000, 3)
    results = [struct.pack("<d", 2.5), b"\1\0\1\0\0\0\xff\xff", b"\2\0\7\0\0\0\xff\xff", b"\0" * 6 + b"\xff\xff"]
    formulas = b"".join(record(0x06, "3H8s8x", 1, column, 0, result) for column, result in enumerate(results))
    found = lines(packed + formulas + record(0x207, tail=xls_text("oak")))
    assert found == ["\t-7\t12.34\t1.5", "2.5\tTRUE\t#DIV/0!\toak"]


def test_a_formula_that_its_writer_never_computed_is_not_an_empty_cell():
    formula = record(0x06, "3H8s8x", 0, 0, 0, b"\3\0\0\0\0\0\xff\xff")
    document = read_workbook("a.xls", xls_stream(record(0x5C, tail=b"None".ljust(112)), formula))
    assert document.text == "# Plots\n=?\n" and "no saved result" in document.unread


def test_check_boxes_text_boxes_and_charts_are_found_with_their_places():
    box = xls_object(11, 1, "Paid", column=1, more=struct.pack("<3H6x", 0x12, 8, 1))
    chart = (
        xls_object(5, 3, "", row=9) + record(0x809, "2H", 0x600, 0x20) + record(0x203, "3Hd", 0, 0, 0, 9) + record(10)
    )
    found = lines(box + xls_object(6, 2, "No swarm.", row=4, column=3) + chart)
    assert found[:4] == ["\t[x] Paid", "", "Text box at D5: No swarm.", "Chart at A10:"]
    assert found[4].startswith("[figure 1")


def test_a_tick_in_its_old_form_is_read():
    assert lines(xls_object(11, 1, "Paid", more=struct.pack("<3H10x", 0x0A, 12, 1))) == ["[x] Paid"]


def test_a_file_of_excel_95_is_read_in_its_code_page():
    opening = record(0x809, "2H", 0x500, 5) + record(0x42, "H", 1251)
    entry = record(0x85, "I3B", len(opening) + 16, 0, 0, 1, tail=b"A") + record(0x0A)
    page = record(0x809, "2H", 0x500, 16) + record(0x204, "4H", 0, 0, 0, 3, tail="Дуб".encode("cp1251")) + record(0x0A)
    assert read_workbook("a.xls", opening + entry + page).text == "# A\nДуб\n"


def test_an_encrypted_file_is_refused_as_such():
    with pytest.raises(Error, match="encrypted"):
        lines(b"", shared=record(0x2F, "H", 1))
