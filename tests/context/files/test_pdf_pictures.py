"""A PDF's figures and scans, and its pages as pictures."""

import shutil

import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader

from rlm_workbench.context.files import ocr
from rlm_workbench.errors import Error
from tests.support.drawn_pdf import Page, by_hand
from tests.support.files import picture_of

STAMP = "Copy supplied by the parish office on the fourth of March. Not valid as proof of title without a seal. " * 2
needs_tesseract = pytest.mark.skipif(not shutil.which("tesseract"), reason="needs tesseract")


@pytest.fixture
def page():
    return Page()


@pytest.fixture
def without_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "can_recognise", lambda: False)


def draw_photo(page, x=60, y=500):
    page.drawImage(ImageReader(Image.new("RGB", (200, 100), "red")), x, y, 200, 100)


def draw_bars(page):
    page.setFillColorRGB(1, 0, 0)
    for number, height in enumerate([30, 90, 60]):
        page.rect(60 + 70 * number, 500, 40, height, stroke=0, fill=1)


def draw_curve(page):
    page.grid([60, 160, 260], [500, 550, 600])
    page.setStrokeColorRGB(1, 0, 0)
    page.bezier(60, 500, 100, 620, 200, 480, 260, 600)


def draw_pie(page):
    page.setFillColorRGB(1, 0, 0)
    page.wedge(60, 500, 160, 600, 0, 250, fill=1)


@pytest.mark.parametrize("draw", [draw_photo, draw_bars, draw_curve, draw_pie])
def test_a_figure_is_marked_in_its_place_and_can_be_drawn_later(page, draw):
    page.rows([40], 700, zip(["Above", "Below"]), pitch=300)
    draw(page)
    document = page.load()
    above, mark, below = document.text.splitlines()
    assert (above, mark[:9], below) == ("Above", "[figure 1", "Below")
    (figure,) = document.figures
    assert (255, 0, 0) in {colour for _, colour in figure.picture().getcolors(1 << 16)}


def test_rules_frames_highlights_bullets_and_backgrounds_are_not_figures(page):
    page.drawImage(ImageReader(Image.linear_gradient("L").point(lambda tone: 200 + tone // 5)), 0, 0, 600, 800)
    page.roundRect(30, 600, 400, 130, 8)
    page.line(30, 580, 560, 580)
    lines = ["A first point", "A second, longer point", "A third point, the longest of all"]
    for number, line in enumerate(lines):
        y = 700 - 20 * number
        page.setFillColorRGB(1, 1, 0)
        page.rect(60, y - 3, page.stringWidth(line), 14, stroke=0, fill=1)
        page.setFillGray(0)
        page.circle(50, y + 4, 2.5, fill=1)
        page.put(60, y, line)
    assert page.lines_read() == lines


def test_a_logo_on_every_page_is_one_figure(page):
    for number in range(3):
        page.put(40, 600, f"Sheet {number}")
        draw_photo(page, y=690)
        page.showPage()
    assert len(page.load().figures) == 1


@pytest.mark.parametrize("where", ["over", "under"])
def test_the_unseen_words_that_come_with_a_scan_are_its_text(page, where):
    if where == "under":
        page.put(50, 680, "The invoice is overdue")
    page.drawImage(ImageReader(picture_of("The invoice is overdue")), 0, 0, 600, 800)
    if where == "over":
        page.raw("BT /F1 20 Tf 3 Tr 50 680 Td (The invoice is overdue) Tj ET")
    document = page.load()
    assert (document.text, document.unread) == ("The invoice is overdue\n", "")


@needs_tesseract
def test_a_scan_and_its_typed_stamp_are_each_read_once(page):
    page.drawImage(ImageReader(picture_of("The invoice is overdue")), 0, 0, 600, 800)
    page.put(10, 20, STAMP, size=6)
    text = page.load().text
    assert text.index("invoice is overdue") < text.index(STAMP.strip())
    assert text.count("parish office") == 2


def test_a_stamp_does_not_hide_that_a_scan_went_unread(page, without_ocr):
    page.drawImage(ImageReader(picture_of("The invoice is overdue")), 0, 0, 600, 800)
    page.put(10, 20, STAMP, size=6)
    assert page.load().unread.startswith("p1: scanned")


def test_text_in_outlines_is_treated_as_a_scan(page, without_ocr):
    for number in range(300):
        page.circle(40 + 12 * (number % 40), 700 - 16 * (number // 40), 4, fill=1)
    with pytest.raises(Error, match="p1: scanned"):
        page.load()


def unmapped(codes):
    names = " ".join(f"/g{number}" for number in range(126))
    return by_hand(
        f"BT /F1 12 Tf 40 700 Td <{codes.hex()}> Tj ET", encoding=f"/Encoding << /Differences [1 {names}] >>"
    )


@pytest.mark.parametrize("codes", [bytes(range(1, 30)), b"7KH\x03PHDGRZ\x03UXQV\x03IURP\x03WKH\x03PLOO"])
def test_a_font_without_a_unicode_map_is_never_passed_off_as_text(codes, without_ocr):
    with pytest.raises(Error, match="p1: scanned"):
        unmapped(codes)


def test_a_font_without_a_map_is_kept_if_its_codes_spell_words(without_ocr):
    assert unmapped(b"The meadow runs from the mill").text == "The meadow runs from the mill\n"


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_the_boxes_of_some_words_cover_them_in_the_picture(page, turn):
    page.setPageRotation(turn)
    page.setCropBox((20, 30, 580, 590))
    page.put(100, 500, "Keep the gate shut")
    page.setFillColorRGB(1, 0, 0)
    page.rows([100], 400, zip(["Keep the gate", "shut"]))
    pages = page.load().pages
    picture = pages.picture(0, 900)
    assert max(picture.size) == 900

    def is_red(box):
        part = picture.crop([round(share * side) for share, side in zip(box, picture.size * 2, strict=True)])
        (least_red, _), (least_green, _), _ = part.getextrema()
        assert least_green < 100
        return least_red > 200

    assert [is_red(box) for box in pages.boxes(0, "Keep the gate shut")] == [False]
    assert [is_red(box) for box in pages.boxes(0, "Keep the gate shut", occurrence=1)] == [True, True]
    assert pages.boxes(0, "Open the gate") == []


def test_words_are_found_through_their_marks(page):
    page.put(40, 700, "Pay 106 in sixty days")
    pages = page.load().pages
    assert pages.boxes(0, "10^{6} in [struck: sixty] [comment by Ines: Why?] days") == pages.boxes(
        0, "106 in sixty days"
    )
    assert len(pages.boxes(0, "106 in sixty days")) == 1


def test_letters_that_come_out_as_dingbats_are_not_passed_off_as_text(without_ocr):
    with pytest.raises(Error, match="p1: scanned"):
        by_hand("BT /F1 12 Tf 40 700 Td (ABCDE CAB) Tj ET", "❚❤❡❢❛")
