import io

import docx
import openpyxl
import pytest
from PIL import Image

from rlm_workbench.errors import Error
from tests.support.files import load, pdf

PAGE = "<html><body><p>The choir sings.</p></body></html>"
SAVED_PAGE = f"MIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n\n--b\nContent-Type: text/html\n\n{PAGE}"


def saved(file, *arguments):
    file.save(out := io.BytesIO(), *arguments)
    return out.getvalue()


@pytest.mark.parametrize("name", ["a.doc", "a.xls", "a.xlsx"])
@pytest.mark.parametrize(
    "content",
    [
        PAGE,
        PAGE.encode("utf-16"),
        '\ufeff\r\n<?xml version="1.0"?><!-- export --><p>The choir sings.</p>',
        SAVED_PAGE + "\n--b--\n",
        r"{\rtf1\ansi The choir {\b sings}.\par}",
    ],
)
def test_a_page_or_rich_text_under_an_office_name_is_read_as_what_it_is(name, content):
    assert load(name, content).text == "The choir sings.\n"


@pytest.mark.parametrize(("name", "separator"), [("a.xls", "\t"), ("a.xls", ";"), ("a.xlsx", ","), ("a.doc", "\t")])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_delimited_text_under_an_office_name_is_a_table(name, separator, encoding):
    document = load(name, f"item{separator}count\r\nTrowel{separator}14\r\n".encode(encoding))
    assert (document.kind, document.header) == ("table", f"item{separator}count")


@pytest.mark.parametrize("name", ["a.doc", "a.xls", "a.pdf", "a.zip", "a.txt", "a"])
def test_a_binary_format_is_known_under_any_name(name):
    file, book = docx.Document(), openpyxl.Workbook()
    file.add_paragraph("The choir sings.")
    book.active.append(["Trowel", 14])
    assert load(name, saved(file)).text == "The choir sings.\n"
    assert load(name, saved(book)).kind == "workbook"
    assert load(name, pdf(["The choir sings."])).kind == "pdf"


@pytest.mark.parametrize("name", ["a.doc", "a.xls", "a.png", "a.zip", "a.parquet"])
@pytest.mark.parametrize(
    "content", [b"\xd0\xcf\x11\xe0 and no more", b"PK\x03\x04\nand\nno more", b"\0" * 600, b"garbage"]
)
def test_a_damaged_file_is_not_taken_for_text(name, content):
    with pytest.raises(Error, match="damaged"):
        load(name, content)


def test_an_error_page_that_was_saved_as_a_pdf_is_refused():
    with pytest.raises(Error, match="damaged"):
        load("a.pdf", PAGE)


@pytest.mark.parametrize("form", ["PNG", "JPEG", "TIFF", "GIF", "WEBP", "BMP"])
@pytest.mark.parametrize("name", ["a.png", "a.txt"])
def test_a_picture_is_a_figure_under_any_name(name, form):
    picture = Image.linear_gradient("L")
    document = load(name, saved(picture, form))
    assert document.kind == "image" and document.text.startswith("[figure 1")


@pytest.mark.parametrize(("name", "form"), [("a.pgm", "PPM"), ("a", "PPM"), ("a.tga", "TGA"), ("a.pcx", "PCX")])
def test_a_white_picture_in_another_format_is_not_taken_for_text(name, form):
    with pytest.raises(Error, match="a picture"):
        load(name, saved(Image.new("L", (300, 300), "white"), form))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "BMW and BZh1 are no signatures.\n"),
        ("a.txt", "GIF89a is a format.\n"),
        ("a.txt", "P5 10 20\nP6 11 21\n"),
        ("Point.msg", "# A message for a robot\nfloat64 x\n"),
        ("a.db", "a zone file\n"),
        ("a.txt", PAGE),
        ("a.doc", "Read me.\nI am plain text.\n"),
        ("a.patch", "From 1a2b Mon Sep 17 00:00:00 2001\nFrom: a\nSubject: b\nMessage-ID: <c>\n\n+line\n"),
        ("2024.01-journal", "Dear diary\n"),
    ],
)
def test_text_that_only_looks_like_another_format_stays_text(name, text):
    assert load(name, text).text == text
