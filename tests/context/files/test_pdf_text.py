"""What the look of a PDF's words says, and the order in which they are read."""

import pytest

from tests.support.drawn_pdf import Page, by_hand

LEFT = [
    "The mill was built beside the lower",
    "weir, where the river runs fastest",
    "in the spring and never quite dries",
    "up in the heat of a long summer.",
]
RIGHT = [
    "The forge stands on the other bank",
    "and takes its charcoal from woods",
    "that the parish has cut by turns",
    "for as long as anyone can recall.",
]


@pytest.fixture
def page():
    return Page()


def test_raised_and_lowered_text_is_marked_within_its_line(page):
    x = page.put(page.put(40, 700, "10"), 705, "6", size=8)
    x = page.put(page.put(x, 700, " litres of H"), 697, "2", size=8)
    x = page.put(page.put(x, 700, "O by the 1"), 705, "st", size=8)
    page.put(x, 700, " of May")
    page.put(page.put(40, 105, "3", size=8), 100, " Weather allowing.")
    assert page.lines_read() == ["10^{6} litres of H_{2}O by the 1st of May", "^{3} Weather allowing."]


def test_a_number_that_is_raised_at_full_size_is_marked(page):
    page.raw("BT /F1 12 Tf 40 700 Td (10) Tj 5 Ts (9) Tj 0 Ts ( cells) Tj ET")
    assert page.lines_read() == ["10^{9} cells"]


def test_a_power_of_a_power_keeps_both_levels(page):
    page.put(page.put(page.put(40, 700, "10"), 705, "2", size=8), 708, "3", size=6)
    assert page.lines_read() == ["10^{2^{3}}"]


def test_small_capitals_and_a_large_initial_are_not_raised_or_lowered(page):
    page.put(page.put(40, 700, "T"), 700, "ERMS", size=9)
    page.put(page.put(40, 636, "O", size=36), 650, "nce a year")
    assert "{" not in page.load().text


def test_a_fraction_is_written_with_a_slash(page):
    x = page.put(40, 700, "Fill to ")
    page.put(x, 705, "3", size=8)
    end = page.put(x, 695, "4", size=8)
    page.line(x, 703, end, 703)
    page.put(end + 3, 700, "of the vat")
    assert page.lines_read() == ["Fill to 3/4 of the vat"]


@pytest.mark.parametrize("how", ["line", "bar", "annotation"])
def test_only_the_words_that_are_crossed_are_struck(page, how):
    page.put(40, 700, "Pay in sixty days ten days.")
    left, right = (40 + page.stringWidth(words) for words in ("Pay in ", "Pay in sixty days"))
    if how == "line":
        page.line(left, 703.5, right, 703.5)
    elif how == "bar":
        page.rect(left, 703, right - left, 0.7, stroke=0, fill=1)
    else:
        page.annotate("StrikeOut", [left, 697, right, 711], QuadPoints=[left, 711, right, 711, left, 697, right, 697])
    assert page.lines_read() == ["Pay in [struck: sixty days] ten days."]


def test_underlines_and_rules_strike_nothing(page):
    page.line(40, 698.5, page.put(40, 700, "Underlined"), 698.5)
    page.line(40, 660, page.put(40, 650, "Overlined"), 660)
    page.put(280, 600, "Label")
    page.line(40, 603.5, 560, 603.5)
    assert page.lines_read() == ["Underlined", "Overlined", "Label"]


def test_text_that_nobody_sees_is_marked_hidden(page):
    page.put(40, 700, "Seen")
    page.raw("q BT /F1 12 Tf 3 Tr 40 680 Td (Invisible) Tj ET Q")
    page.put(700, 660, "Off the page")
    page.put(40, 640, "Tiny", size=0.5)
    page.setFillGray(1)
    page.put(40, 620, "White")
    page.setFillColorRGB(0, 0, 0, alpha=0)
    page.put(40, 600, "Clear")
    assert page.lines_read() == ["Seen"] + [
        f"[hidden: {words}]" for words in ("Invisible", "Off the page", "Tiny", "White", "Clear")
    ]


def test_what_is_behind_or_over_the_words_decides_whether_they_are_seen(page):
    page.rect(30, 670, 200, 50, fill=1)
    page.setFillGray(1)
    page.put(40, 700, "White on black")
    page.setFillGray(0)
    page.put(40, 680, "Black on black")
    page.put(40, 600, "Paid to Marlow today")
    page.rect(39 + page.stringWidth("Paid to "), 596, page.stringWidth("Marlow") + 2, 15, stroke=0, fill=1)
    page.put(40, 580, "Highlighted")
    page.setFillColorRGB(1, 1, 0, alpha=0.4)
    page.rect(38, 576, 80, 15, stroke=0, fill=1)
    assert page.lines_read() == [
        "White on black",
        "[hidden: Black on black]",
        "Paid to [hidden: Marlow] today",
        "Highlighted",
    ]


def test_a_layer_that_is_switched_off_is_hidden():
    document = by_hand(
        "/OC /On BDC BT /F1 12 Tf 40 700 Td (Final) Tj ET EMC /OC /Off BDC BT /F1 12 Tf 40 680 Td (Draft) Tj ET EMC",
        catalog="/OCProperties << /OCGs [7 0 R 8 0 R] /D << /OFF [8 0 R] >> >>",
        resources="/Properties << /On 7 0 R /Off 8 0 R >>",
        more=["<< /Type /OCG /Name (On) >>", "<< /Type /OCG /Name (Off) >>"],
    )
    assert document.text == "Final\n[hidden: Draft]\n"


def test_an_accent_joins_the_letter_that_it_is_drawn_over(page):
    x = page.put(40, 700, "caf")
    page.put(x + 1.5, 700, "´")
    page.put(x, 700, "e au lait")
    page.put(41.5, 683, "´")
    page.put(40, 680, "Ecole")
    page.put(40, 660, "run `make` and don´t wait")
    assert page.lines_read() == ["café au lait", "École", "run `make` and don´t wait"]


@pytest.mark.parametrize(
    ("font", "codes", "shown"),
    [("Symbol", "m\uf0b3×", "μ≥×"), ("ABCDEF+SymbolMT", "\uf06d", "μ"), ("Wingdings-Regular", "\uf0fe", "☑")],
)
def test_a_font_of_signs_gives_its_signs(font, codes, shown):
    content = f"BT /F1 12 Tf 40 700 Td ({'ABC'[: len(codes)]} ) Tj ET"
    assert by_hand(content, codes, font).text.strip() == shown


@pytest.mark.parametrize(
    ("from_left", "read"),
    [
        ([*"םויה Blue Kettle ונינק"], "קנינו Blue Kettle היום"),
        ([*".(דבלב) 1,250.50 ריחמה"], "המחיר 1,250.50 (בלבד)."),
        ([*"Say םלוע םולש to them"], "Say שלום עולם to them"),
        (["ب", "ل", "ع", " ", "ث", "لا", "ث"], "ثلاث علب"),
        (["ث", "\ufefc", "ث"], "ثلاث"),
        (["ث", "ل", "ا", "ث"], "ثالث"),
    ],
)
def test_right_to_left_words_come_in_reading_order(from_left, read):
    glyphs = sorted(set(from_left) - {" "})
    codes = "".join(" " if glyph == " " else chr(65 + glyphs.index(glyph)) for glyph in from_left)
    assert by_hand(f"BT /F1 12 Tf 40 700 Td ({codes}) Tj ET", glyphs).text == f"{read}\n"


@pytest.mark.parametrize("stored", ["by rows", "by rows in one object", "by uneven rows", "right first", "in order"])
def test_columns_of_prose_are_read_one_after_the_other(page, stored):
    page.put(40, 740, "Survey")
    if stored == "by rows":
        page.rows([40, 260], 700, zip(LEFT, RIGHT, strict=True))
    for number, (left, right) in enumerate(zip(LEFT, RIGHT, strict=True)):
        y = 700 - 16 * number
        if stored == "by rows in one object":
            jump = (220 - page.stringWidth(left)) * 1000 / 12
            page.raw(f"BT /F1 12 Tf 40 {y} Td [({left}) -{jump} ({right})] TJ ET")
        elif stored == "by uneven rows":
            page.put(40, y, left)
            page.put(260, y - 8, right)
    for x, lines in {"right first": [(260, RIGHT), (40, LEFT)], "in order": [(40, LEFT), (260, RIGHT)]}.get(stored, []):
        page.rows([x], 700, zip(lines))
    page.put(280, 40, "Page 1")
    assert page.lines_read() == ["Survey", *LEFT, *RIGHT, "Page 1"]


def test_pairs_of_sentences_are_not_taken_for_columns(page):
    rows = [(f"Gate {number} was left open at night", f"A new latch was fitted on day {number}") for number in range(5)]
    page.rows([40, 260], 700, rows)
    assert page.lines_read() == [" ".join(row) for row in rows]


@pytest.mark.parametrize("page_turn", [0, 90, 180, 270])
@pytest.mark.parametrize("text_turn", [0, 90, 180, 270])
def test_a_turned_page_is_read_upright(page, page_turn, text_turn):
    page.setPageRotation(page_turn)
    page.translate(300, 300)
    page.rotate(text_turn)
    page.put(page.put(page.put(0, 40, "Area in m"), 45, "2", size=8), 40, " by plot")
    page.line(0, 23.5, page.put(0, 20, "North plot"), 23.5)
    page.put(0, 0, "South plot")
    assert page.lines_read() == ["Area in m^{2} by plot", "[struck: North plot]", "South plot"]


def test_text_at_infinity_does_not_stop_the_rest():
    far = f"{10**37}.0"
    document = by_hand(f"BT /F1 12 Tf 40 700 Td (Near) Tj ET 1 g BT /F1 {far} Tf {far} 0 0 {far} 9 9 Tm (Far) Tj ET")
    assert "Near" in document.text and "[hidden: Far]" in document.text
