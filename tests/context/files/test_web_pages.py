import base64
import io
import json
import zipfile

import pytest
from PIL import Image

from rlm_workbench.context.files.books import read_book
from rlm_workbench.context.files.notebooks import read_notebook
from rlm_workbench.context.files.web_pages import read_html
from rlm_workbench.errors import Error


def text(page):
    return read_html("a.html", page).text.removesuffix("\n")


def png(colour="teal"):
    file = io.BytesIO()
    Image.new("RGB", (200, 100), colour).save(file, "PNG")
    return file.getvalue()


def encoded(data):
    return base64.b64encode(data).decode()


def book(chapters, **others):
    items = "".join(f'<item id="{name}" href="text/{name}.xhtml"/>' for name in sorted(chapters))
    spine = "".join(f'<itemref idref="{name}"/>' for name in chapters)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as package:
        package.writestr("META-INF/container.xml", '<container><rootfile full-path="b/a.opf"/></container>')
        package.writestr("b/a.opf", f"<package><title>Tides</title>{items}<spine>{spine}</spine></package>")
        for name, page in chapters.items():
            if page:
                package.writestr(f"b/text/{name}.xhtml", page)
        for path, data in others.items():
            package.writestr(path, data)
    return file.getvalue()


@pytest.mark.parametrize(
    ("head", "encoding"),
    [
        ('<meta charset="iso-8859-15">', "iso-8859-15"),
        ('<?xml version="1.0" encoding="iso-8859-15"?>', "iso-8859-15"),
        (f'<!--{" " * 2_000}--><meta http-equiv=content-type content="text/html; charset=iso-8859-15">', "iso-8859-15"),
        ('<meta charset="iso-8859-1">', "cp1252"),
        ('<meta charset="iso-8859-1">', "utf-8"),
        ('<meta charset="utf-8">', "cp1252"),
        ("", "utf-8"),
        ("", "utf-16"),
        ("", "utf-16-le"),
        ("", "cp1252"),
    ],
)
def test_a_page_reads_rightly_however_it_was_saved(head, encoding):
    words = "Le billet coûte 12 € par personne, et le café est fermé en été."
    assert text(f"{head}<p>{words}".encode(encoding)) == words


def test_a_bad_byte_is_reported_and_spoils_nothing_else():
    document = read_html("a.html", "<p>crème brûlée, café ".encode() + b"\xff")
    assert document.text == "crème brûlée, café \ufffd\n" and document.unread


@pytest.mark.parametrize("page", ["<canvas></canvas><script>draw()</script>\n", "{% block a %}<p>b{% endblock %}\n"])
def test_a_template_or_a_page_that_is_all_script_stays_source(page):
    document = read_html("a.html", page.encode())
    assert (document.kind, document.text) == ("code", page)


def test_a_tag_that_closes_itself_in_xhtml_holds_nothing():
    assert text('<?xml version="1.0"?><html><head><title/></head><body><p>a<s/> b</p></body></html>') == "a b"


def test_an_empty_line_is_no_backslash_outside_code():
    assert text("a<br><br>b<pre>c\n\\\nd</pre>") == "a  \n\nb\n\n```\nc\n\\\nd\n```"


def test_a_form_shows_what_was_filled_in():
    page = (
        '<p>Name <input value="Thistle Pickles"><input type=hidden value=token><input type=password value=abc>'
        "<p><input type=radio>Yes<input type=checkbox checked style='opacity:0'>No"
        "<p>Size<select><option>S<option selected>L</select><textarea aria-label=Notes>By\nthe gate</textarea>"
    )
    assert text(page).split("\n\n") == [
        "Name [field: Thistle Pickles] [field: •••]",
        "[ ] Yes [x] No",
        "Size [field: L] [field Notes: By the gate]",
    ]


def test_pictures_come_from_the_page_or_its_resources_and_never_from_beside_it(tmp_path):
    (tmp_path / "near.png").write_bytes(png())
    sources = [f"data:image/png;base64,{encoded(png())}", "cid:logo", tmp_path / "near.png", "data:image/png;base64,A"]
    page = "".join(f'<p><img src="{source}" alt="Yield">' for source in sources)
    document = read_html("a.html", page, {"cid:logo": png("red")}.get)
    assert [figure.picture is not None for figure in document.figures] == [True, True, False, False]
    assert document.text.startswith("[figure 1") and "Yield]" in document.text


@pytest.mark.parametrize(
    ("element", "described"),
    [
        ('<svg viewBox="0 0 400 300"><text>May</text><text>40</text></svg>', "May 40"),
        ("<canvas></canvas>", "canvas"),
        ("<video src=a.mp4>No player</video>", "video"),
        ("<iframe src=a.html title=Map></iframe>", "iframe, Map"),
    ],
)
def test_drawings_and_frames_are_figures(element, described):
    assert text(f"<p>See</p>{element}") == f"See\n\n[figure 1, not read: {described}]"


def test_icons_spacers_and_hidden_pictures_are_not_counted():
    page = "<img src=a width=1 height=1><img src=b width=16 alt=Up> <a><svg><path/></svg>Home</a><img src=c hidden>"
    document = read_html("a.html", page)
    assert document.text == "[figure: Up] Home\n" and not document.figures


def test_an_equation_is_given_once_though_a_drawn_copy_stands_beside_it():
    power = "<math><msup><mi>x</mi><mn>2</mn></msup></math>"
    page = f'<math><mfrac><mn>3</mn><mn>4</mn></mfrac></math> of <span style="display:none">{power}</span>'
    assert text(f"{page}<span aria-hidden=true>x2</span>") == "3/4 of x^{2}"


def test_a_reading_follows_its_whole_word():
    assert text("<ruby>漢<rt>かん</rt>字<rp>(<rt>じ<rp>)</ruby>") == "漢字(かんじ)"


def test_a_comment_in_words_export_stands_where_it_was_made():
    page = (
        '<p>Pay now<span class=MsoCommentReference><a class=msocomanchor href="#_msocom_1">[AB1]</a></span><p>Thanks'
        """<div id=_com_1 class=msocomtxt><span style='mso-comment-author:"Ann B"'></span>"""
        "<p><a class=msocomoff>[AB1]</a>Too soon</div>"
    )
    assert text(page) == "Pay now [comment by Ann B: Too soon]\n\nThanks"


def test_an_xbrl_header_gives_its_facts_and_not_its_contexts():
    facts = '<ix:hidden><ix:nonNumeric name="dei:AmendmentFlag">false</ix:nonNumeric></ix:hidden>'
    page = f'<div style="display:none"><ix:header>{facts}<ix:resources>0001</ix:resources></ix:header></div>Report'
    assert text(page) == "[hidden: dei:AmendmentFlag false]\n\nReport"


def test_a_book_is_read_in_its_order_with_its_styles_and_pictures():
    chapters = {
        "z": '<link rel="stylesheet" href="../a.css"/><h1>Ebb</h1><p class="old">Six</p>',
        "a": '<h1>Flood</h1><img src="../a%20map.png"/>',
    }
    data = book(chapters, **{"b/a.css": ".old{text-decoration:line-through}", "b/a map.png": png()})
    document = read_book("a.epub", data)
    assert document.text.startswith("# Tides\n\n# Ebb\n\n[struck: Six]\n\n# Flood\n\n[figure 1")
    assert document.figures[0].picture().size == (200, 100)


def test_a_missing_chapter_is_named():
    assert "lost.xhtml" in read_book("a.epub", book({"a": "<p>Ebb", "lost": None})).unread


def test_drm_is_refused_and_a_scrambled_font_is_not():
    def locking(part):
        listing = f'<encryption><CipherReference URI="{part}"/></encryption>'
        return book({"a": "<p>Ebb"}, **{"META-INF/encryption.xml": listing, "b/a.otf": "x"})

    assert "Ebb" in read_book("a.epub", locking("b/a.otf")).text
    with pytest.raises(Error, match="DRM"):
        read_book("a.epub", locking("b/text/a.xhtml"))


def test_a_notebooks_pictures_are_figures():
    outputs = [
        {"data": {"image/png": encoded(png("red")) + "\n", "text/plain": "<Figure>"}},
        {"data": {"application/vnd.plotly.v1+json": {}}},
        {"data": {"text/html": "10<sup>6</sup>", "text/plain": "<IPython.core.display.HTML object>"}},
    ]
    attachments = {"a map.png": {"image/png": encoded(png())}}
    cells = [
        {"cell_type": "markdown", "source": "See ![Map](attachment:a%20map.png).", "attachments": attachments},
        {"cell_type": "code", "source": "plot()", "outputs": outputs},
    ]
    document = read_notebook("a.ipynb", json.dumps({"cells": cells}))
    assert [figure.picture is not None for figure in document.figures] == [True, True, False]
    assert document.text.startswith("See [figure 1") and "plot()\n[Output]\n[figure 2" in document.text
    assert "10^{6}" in document.text
