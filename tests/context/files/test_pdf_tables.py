"""A PDF's tables, forms and comments."""

import pytest

from tests.support.drawn_pdf import Page

XS = [44, 144, 244, 344]
CROPS = [["Crop", "May", "June", "July"], ["Kale", "", "", "17"], ["Leek", "", "29", ""], ["Pea", "1", "2", "3"]]
CROP_LINES = ["| Crop | May | June | July |", "| Kale |  |  | 17 |", "| Leek |  | 29 |  |", "| Pea | 1 | 2 | 3 |"]


@pytest.fixture
def page():
    return Page()


@pytest.mark.parametrize("rules", ["grid", "boxes", "columns", "rows", "none"])
def test_a_table_keeps_its_columns_through_empty_cells(page, rules):
    xs, ys = [40, 140, 240, 340, 440], [712, 696, 680, 664, 648]
    page.put(40, 760, "Before")
    page.rows(XS, 700, CROPS)
    page.put(40, 600, "After")
    if rules == "grid":
        page.grid(xs, ys)
    elif rules == "columns":
        page.grid(xs, [712, 696, 648])
    elif rules == "rows":
        page.lines([(40, y, 440, y) for y in ys])
    elif rules == "boxes":
        for x in xs[:-1]:
            for y in ys[1:]:
                page.rect(x, y, 100, 16)
    assert page.lines_read() == ["Before", *CROP_LINES, "After"]


def test_a_table_that_is_stored_column_by_column_is_read_by_rows(page):
    for x, column in zip(XS, zip(*CROPS, strict=True), strict=True):
        page.rows([x], 700, zip(column))
    assert page.lines_read() == CROP_LINES


def test_a_table_of_typed_spaces_keeps_its_columns(page):
    for number, row in enumerate(CROPS):
        page.put(40, 700 - 14 * number, "".join(cell.ljust(8) for cell in row).rstrip(), font="Courier")
    assert page.lines_read() == CROP_LINES


def test_a_merged_cell_is_repeated_and_a_wrapped_one_joined(page):
    page.lines([(40, y, 340, y) for y in (712, 696, 648)] + [(140, 680, 340, 680)])
    page.lines([(x, 712, x, 648) for x in (40, 140, 340)] + [(240, 696, 240, 648)])
    page.rows(XS[:3], 700, [["Field", "Crop", ""], ["Upper", "Kale", "red | black"], ["", "Chard", "sown late"]])
    page.put(244, 654, "in May")
    assert page.lines_read() == [
        "| Field | Crop | Crop |",
        "| Upper | Kale | red \\| black |",
        "| Upper | Chard | sown late in May |",
    ]


def test_a_framed_text_and_a_list_of_contents_are_not_tables(page):
    page.rect(30, 600, 500, 150)
    page.rows(XS[:3], 700, [["1", "Scope . . . . . . .", "3"], ["Notes . . . . . . .", "", "4"], ["2", "Term", "5"]])
    document = page.load()
    assert "|" not in document.text and not document.figures


def test_form_values_stand_beside_their_labels(page):
    page.rows([40], 700, zip(["Trading name:", "Pitch:", "Notes:"]), pitch=30)
    form = page.acroForm
    form.choice(name="pitch", value="n", options=[("North row", "n"), ("South row", "s")], x=140, y=665, height=18)
    form.textfield("Oak Pickles", name="trader", x=140, y=695, height=18)
    form.textfield("", name="notes", x=140, y=635, height=18)
    form.textfield("4471", name="code", tooltip="Office code", x=140, y=400, height=18)
    assert page.lines_read() == [
        "Trading name: [field: Oak Pickles]",
        "Pitch: [field: North row]",
        "Notes:",
        "[field Office code: 4471]",
    ]


def test_a_value_stands_in_the_blank_of_its_sentence(page):
    page.put(40, 700, "I, ______________, agree.")
    page.acroForm.textfield("Ada Fenn", name="who", x=52, y=696, width=90, height=16)
    assert page.load().text.replace("_", "").split() == ["I,", "[field:", "Ada", "Fenn]", ",", "agree."]


@pytest.mark.parametrize("kind", ["checkbox", "radio"])
def test_check_boxes_stand_before_their_words(page, kind):
    page.rows([40, 160, 240], 700, [["Swept?", "Yes", "No"]])
    for x, value in (142, "yes"), (222, "no"):
        if kind == "checkbox":
            page.acroForm.checkbox(name=value, checked=value == "no", x=x, y=698, size=12)
        else:
            page.acroForm.radio(name="swept", value=value, selected=value == "no", x=x, y=698, size=12)
    assert page.lines_read() == ["Swept? [ ] Yes [x] No"]


def test_a_field_in_a_table_is_in_its_cell(page):
    page.grid([40, 140, 240, 340], [716, 696, 676])
    page.rows(XS[:3], 702, [["Item", "Asked", "Given"], ["Rope", "", ""]], pitch=20)
    page.acroForm.textfield("8", name="given", x=242, y=678, width=90, height=16)
    assert page.lines_read() == ["| Item | Asked | Given |", "| Rope |  | [field: 8] |"]


def test_comments_follow_the_line_that_they_are_about(page):
    page.rows([40], 700, zip(["The rail is sound.", "The deck is dry."]), pitch=40)
    page.annotate("Highlight", [40, 697, 100, 711], Contents="Two bolts\nare missing", T="Ines")
    page.annotate("Text", [200, 655, 220, 675], Contents="Old note", F=2)
    page.annotate("FreeText", [40, 500, 200, 520], Contents="Look again in May")
    page.linkURL("https://example.com", (40, 657, 100, 671))
    assert page.lines_read() == [
        "The rail is sound. [comment by Ines: Two bolts are missing]",
        "The deck is dry. [hidden: [comment: Old note]]",
        "[comment: Look again in May]",
    ]


def test_the_values_of_a_flattened_form_stand_beside_their_labels(page):
    page.rows([40], 700, zip(["Trading name:", "Notes:", "Pitches: __________", "Thank you"]), pitch=30)
    page.put(140, 701, "Oak Pickles")
    page.put(100, 642, "14")
    assert page.lines_read() == ["Trading name: Oak Pickles", "Notes:", "Pitches: __________ 14", "Thank you"]


def test_signature_blocks_side_by_side_stay_apart(page):
    blocks = [["Seller", "By:", "Title:", "Date:"], ["Buyer", "By:", "Title:", "Date:"]]
    for x, block in zip([40, 300], blocks, strict=True):
        page.rows([x], 700, zip(block))
    assert page.lines_read() == blocks[0] + blocks[1]
