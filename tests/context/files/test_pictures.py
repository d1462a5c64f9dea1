"""Picture files, and OCR: text is read whichever way up, and nonsense is never passed off as text."""

import io
import random
import shutil
import subprocess
from importlib.resources import files

import docx
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont

import rlm_workbench as rlm
from rlm_workbench.context.files import ocr
from tests.support.charts import chart, saved
from tests.support.files import load, text_at, write

ENGLISH = ["The tenant shall pay 4,750 pounds on the first day of March.", "Notice must be given in writing."]
GERMAN = ["Die Kündigungsfrist beträgt drei Monate für beide Seiten.", "Größere Schäden müssen gemeldet werden."]
RUSSIAN = ["Арендатор обязан внести плату до первого марта.", "Уведомление направляется в письменной форме."]


def languages():
    if not shutil.which("tesseract"):
        return []
    return subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True).stdout.split()


def needs(language):
    return pytest.mark.skipif(language not in languages(), reason=f"tesseract with {language} is not installed")


def page(lines):
    font = ImageFont.truetype(files("matplotlib") / "mpl-data" / "fonts" / "ttf" / "DejaVuSerif.ttf", 36)
    picture = Image.new("L", (1500, 700), "white")
    ImageDraw.Draw(picture).multiline_text((80, 120), "\n".join(lines * 2), font=font, spacing=24)
    return picture


@needs("eng")
@pytest.mark.parametrize(
    ("name", "form"), [("a.png", "PNG"), ("a.JPG", "JPEG"), ("a.tif", "TIFF"), ("a.webp", "WEBP"), ("b.png", "JPEG")]
)
def test_a_picture_of_text_is_read_and_marked_as_a_scan(name, form):
    write({name: saved(page(ENGLISH), form)})
    context = rlm.load(name)
    assert context.read(name).split("\n")[:3] == ["[scan 1, read by OCR]", *ENGLISH]
    assert context.figures.read.tolist() == [True]


@needs("osd")
@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_page_is_read(degrees):
    assert ENGLISH[0] in load("a.png", saved(page(ENGLISH).rotate(degrees, expand=True))).text


@needs("eng")
def test_a_photograph_is_turned_as_its_camera_says_and_a_clear_ground_is_white():
    exif = Image.Exif()
    exif[0x0112] = 6
    photo = load("a.jpg", saved(page(ENGLISH).rotate(90, expand=True), "JPEG", exif=exif))
    assert photo.figures[0].picture().size == (1500, 700)
    ink = Image.new("RGBA", (1500, 700), "black")
    ink.putalpha(page(ENGLISH).point(lambda tone: 255 - tone))
    assert ENGLISH[0] in load("b.png", saved(ink)).text


@needs("eng")
def test_each_page_of_a_tiff_has_its_own_ref():
    fax = load("fax.tiff", saved(page(ENGLISH[:1]), "TIFF", save_all=True, append_images=[page(ENGLISH[1:])]))
    assert ENGLISH[1] in text_at(fax, "p2")
    assert ENGLISH[1] not in text_at(fax, "p1")


@pytest.mark.parametrize(
    "lines", [pytest.param(GERMAN, marks=needs("deu")), pytest.param(RUSSIAN, marks=needs("rus"))], ids=["deu", "rus"]
)
def test_an_installed_language_is_used_without_being_named(lines):
    assert "\n".join(lines) in load("a.png", saved(page(lines))).text


@needs("eng")
def test_a_language_that_ocr_lacks_gives_an_unread_figure_and_no_nonsense(monkeypatch):
    monkeypatch.setenv("RLM_OCR_LANGUAGE", "eng")
    assert load("a.png", saved(page(RUSSIAN))).text.strip() == "[figure 1, not read]"


@needs("eng")
def test_specks_are_not_read_as_words():
    specks, chance = Image.new("L", (900, 900), "white"), random.Random(1)
    for _ in range(1500):
        x, y = chance.randrange(900), chance.randrange(900)
        ImageDraw.Draw(specks).line((x, y, x + chance.randint(-9, 9), y + chance.randint(3, 18)), width=2)
    assert load("a.png", saved(specks)).text.strip() == "[figure 1, not read]"


@needs("eng")
def test_a_chart_with_a_caption_keeps_its_words_and_still_counts_as_unread():
    both = page(ENGLISH[1:]).convert("RGB").crop((0, 0, 1500, 1100))
    both.paste("white", (0, 700, 1500, 1100))
    both.paste(chart(), (80, 500))
    write({"a.png": saved(both)})
    context = rlm.load("a.png")
    assert context.read("a.png").startswith(f"[figure 1, not read but for these words]\n{ENGLISH[1]}")
    assert "1 figure not read" in repr(context)


def test_without_tesseract_a_picture_is_an_unread_figure(monkeypatch):
    monkeypatch.setenv("PATH", "")
    write({"a.png": saved(page(ENGLISH))})
    assert rlm.load("a.png").figures.values.tolist() == [["a.png:figure1", "a.png", "[figure 1, not read]", False]]


def test_icons_and_damaged_pictures_in_a_folder_are_skipped_by_name():
    icon = saved(Image.new("RGB", (32, 32)))
    write({"in/a.txt": "Text.", "in/icon.png": icon, "in/broken.png": icon[:20]})
    assert sorted(rlm.load("in").skipped.path) == ["broken.png", "icon.png"]


def pasted(picture):
    document, file = docx.Document(), io.BytesIO()
    document.add_picture(io.BytesIO(saved(picture)))
    document.save(file)
    return load("a.docx", file.getvalue())


@needs("eng")
def test_a_ruled_table_that_is_pasted_into_a_file_is_read():
    table = page(ENGLISH)
    for top in range(110, 380, 58):
        ImageDraw.Draw(table).line((60, top, 1400, top), width=3)
    assert "Notice must be given in writing." in pasted(table).text


def test_a_pasted_chart_takes_no_time_for_ocr(monkeypatch):
    monkeypatch.setattr(ocr, "recognise", lambda _: pytest.fail("OCR was run"))
    figure, file = Figure(), io.BytesIO()
    figure.add_subplot(title="Output").plot([1, 5, 3, 8])
    figure.savefig(file)
    assert pasted(Image.open(file)).text == "[figure 1, not read]\n"
