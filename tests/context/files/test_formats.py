import datetime
import json
import zipfile

import docx
import openpyxl
import pptx
import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from rlm_workbench.context.files import read_files
from rlm_workbench.context.structure import cut, sections
from rlm_workbench.errors import Error
from tests.support.files import load, ref_of, text_at, write


def titles(document):
    return [section.title for section in sections(document)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, line_end):
    for text in (
        "café\n",
        "Price: 5 €\n",
        "naïve résumé\nIt’s “fine”\n",
        "José,São Paulo\n",
        "a\n" * 200_000 + "Zoë\n",
    ):
        assert load("a.txt", text.replace("\n", line_end).encode(encoding)).text == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("名前,住所\n佐藤太郎,東京\n", "cp932"),
        ("имя,город\nИван,Москва\n", "cp1251"),
        ('page = "<meta charset=latin1>café"\n', "utf-8"),
        ("10%\r50%\ndone\n", "utf-8"),
        ("A log with one stray \0 is still a text file.\n", "utf-8"),
    ],
)
def test_other_scripts_and_control_characters_survive(text, encoding):
    assert load("a.txt", text.encode(encoding)).text == text


@pytest.mark.parametrize("separator", [",", ";", "\t", "|"])
@pytest.mark.parametrize(
    "above", ["", "\n\n", "Sales, by city\n\n", "Sales{0}{0}\n{0}{0}\nRun:{0}today{0}\n", "sep={0}\n"]
)
def test_a_table_s_header_is_found_below_titles_and_empty_rows(separator, above):
    header = separator.join(["id", "city", "total"])
    rows = "".join(separator.join([str(n), "Oslo", '"1,5"']) + "\n" for n in range(5))
    document = load("a.csv", f"{above.format(separator)}{header}\n{rows}")
    assert document.header == header
    assert ref_of(document, "4") == f"L{above.count(chr(10)) + 6}"


def test_a_word_file_is_plain_text_cited_by_section():
    file = docx.Document()
    file.add_paragraph("Preamble")
    for heading in ("Payment terms", "Payment terms"):
        file.add_heading(heading, 1)
    paragraph = file.add_paragraph("Pay ")
    paragraph.add_run("net_total * 2").bold = True
    paragraph.add_run(" [now].")
    file.add_paragraph("First", style="List Number")
    for cell, text in zip(file.add_table(1, 2).rows[0].cells, ["Fee", "5%"], strict=True):
        cell.text = text
    file.save("a.docx")
    document = load("a.docx")
    assert ref_of(document, "Preamble") == "§top"
    for words in ("Pay net_total * 2 [now].", "1. First", "| Fee | 5% |"):
        assert ref_of(document, words) == "§payment-terms-2"


def test_a_word_file_without_styles_is_cited_by_its_clauses():
    file = docx.Document()
    for text in ("1. Fees. Ten a month.", "2. Term. One year."):
        file.add_paragraph(text)
    file.save("a.docx")
    assert ref_of(load("a.docx"), "One year") == "§2-term"


def test_a_book_is_cited_by_chapter():
    with zipfile.ZipFile("a.epub", "w") as book:
        book.writestr("mimetype", "application/epub+zip")
        book.writestr(
            "META-INF/container.xml", '<container><rootfiles><rootfile full-path="a.opf"/></rootfiles></container>'
        )
        book.writestr(
            "a.opf",
            '<package xmlns="http://www.idpf.org/2007/opf"><manifest><item id="a" href="a.xhtml" '
            'media-type="application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine></package>',
        )
        book.writestr("a.xhtml", "<html><body><h1>Dawn</h1><p>It rose.</p><h1>Dusk</h1><p>It set.</p></body></html>")
    assert ref_of(load("a.epub"), "It set.") == "§dusk"


def test_a_web_page_is_its_visible_text_and_a_template_stays_source():
    page = (
        "<style>p{}</style><h1>Fees</h1><p>Pay <b>a_b</b> &lt; <a href=x>5*2</a></p><h2>Tax</h2><script>no()</script>"
    )
    document = load("a.html", page)
    assert document.text == "# Fees\n\nPay a_b < 5*2\n\n## Tax\n" and ref_of(document, "Pay") == "§fees"
    template = "<ul>\n{% for a in b %}<li>{{ a }}</li>{% endfor %}\n</ul>\n"
    assert load("b.html", template).text == template


def test_slides_keep_their_numbers_notes_tables_and_charts():
    deck = pptx.Presentation()
    first, _, third = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (5, 6, 5))
    first.shapes.title.text, third.shapes.title.text = "Plan", "Results"
    first.notes_slide.notes_text_frame.text = "Speak slowly"
    third.shapes.add_table(1, 2, 0, 0, 9, 9).table.cell(0, 1).text = "Oslo"
    chart = CategoryChartData()
    chart.categories = ["Q1", "Q2"]
    chart.add_series("Sales", [3, 4])
    third.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, chart)
    deck.save("a.pptx")
    document = load("a.pptx")
    assert titles(document) == ["Plan", "Slide 2", "Results"]
    places = [ref_of(document, words) for words in ("Speak slowly", "Oslo", "Sales: Q1 3, Q2 4")]
    assert places == ["slide1", "slide3", "slide3"]


def test_a_workbook_is_cited_by_sheet_and_row_with_each_sheet_s_header():
    book = openpyxl.Workbook()
    book.active.append(["a", "b"])
    sheet = book.create_sheet("Sales")
    for row in ([], ["Report"], ["day", "total", "note"], [], [datetime.date(2024, 1, 2), 3.0, "two\nlines"]):
        sheet.append(row)
    sheet.append(["#N/A", 0.1 + 0.2, True])
    book.save("a.xlsx")
    document = load("a.xlsx")
    assert ref_of(document, "two lines") == "sheet2L5"
    assert text_at(document, "sheet2L5-L6") == "2024-01-02\t3\ttwo lines\n#N/A\t0.3\tTRUE\n"
    assert cut(document).titles == ["Sheet: a b", "Sales: day total note"]


def test_a_notebook_is_its_cells_and_outputs_without_images():
    outputs = [{"data": {"image/png": "AAAA", "text/plain": ["<Figure>"]}}, {"traceback": ["\x1b[31mKeyError\x1b[0m"]}]
    cells = [
        {"cell_type": "markdown", "source": ["# Study\n", "![](data:image/png;base64,AAAA)"]},
        {"cell_type": "code", "source": "# a comment\nplot()", "outputs": outputs},
    ]
    document = load("a.ipynb", json.dumps({"cells": cells}))
    assert "AAAA" not in document.text and titles(document) == ["Study"]
    assert ref_of(document, "<Figure>\n[Output]\nKeyError\n") == "cell2"


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\n<i>We owe</i>\nthem\n\n2\n01:02:03,500 --> 01:02:04,000\n42\n"),
        ("a.srt", "1\n0:00:01,000 --> 0:00:02,000\nWe owe them\n2\n1:02:03,500 --> 1:02:04,000\n42"),
        (
            "a.vtt",
            "WEBVTT\n\n00:01.000 --> 00:02.000\nWe owe them\n\nNOTE no\n\nid\n01:02:03.500 --> 01:02:04.000\n42\n",
        ),
    ],
)
def test_subtitles_are_what_was_said_cited_by_time(name, source):
    document = load(name, source)
    assert document.text == "[00:00:01] We owe them\n[01:02:03] 42\n"
    assert [ref_of(document, "owe"), ref_of(document, "42")] == ["t0m01s", "t1h02m03s"]


def test_voices_in_subtitles_become_speaker_turns():
    cues = "".join(f"00:0{n}.000 --> 00:09.000\n<v {who}>Yes &amp; no</v>\n\n" for n, who in enumerate("AABA"))
    document = load("a.vtt", "WEBVTT\n\n" + cues)
    assert titles(document) == ["A", "B", "A"] and text_at(document, "t0m02s") == "[00:00:02] B: Yes & no\n"


@pytest.mark.parametrize("name", ["a.docx", "a.xlsx", "a.pptx", "a.epub", "a.pdf", "a.ipynb"])
def test_a_damaged_file_is_refused_by_name(name):
    write({name: "PK, but nothing more"})
    with pytest.raises(Error, match=f"{name} was not loaded: damaged"):
        read_files(name)


def test_escapes_colours_and_decomposed_accents_do_not_hide_words():
    assert load("a.log", "\x1b[1;31mERROR\x1b[0m Jose\u0301\n").text == "ERROR José\n"
    value = {"said": 'José 😀 \\u00e9 \x01 \u2028 \ud800 "'}
    text = load("a.jsonl", json.dumps(value)).text
    assert "José 😀" in text and json.loads(text) == value and len(text.splitlines()) == 1


def test_a_section_is_named_by_the_words_of_its_heading_that_stand():
    page = load("a.html", "<h1>Fees</h1><p>Ten.</p><h1><del>Late</del> <ins>Early</ins> payment</h1><p>Nine.</p>")
    assert ref_of(page, "Nine") == "§early-payment"
