import pytest

from rlm_workbench.context.files.web_pages import read_html


def text(page):
    return read_html("a.html", page).text.removesuffix("\n")


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("10<sup>6</sup> of H<sub>2</sub>O on the 1<sup>st</sup>", "10^{6} of H_{2}O on the 1st"),
        ("x<sup>2<sup>n</sup></sup>", "x^{2^{n}}"),
        ("<style>.n{vertical-align:super}</style>$250<span class=n>3</span>", "$250^{3}"),
        ('$40<span style="font-size:6pt;position:relative;top:-3pt">2</span>', "$40^{2}"),
        ('CO<font style="font-size:70%;vertical-align:-0.2em">2</font>', "CO_{2}"),
        ('<p><span style="font-size:8pt;vertical-align:top">Sales</span>', "Sales"),
        ("<pre>2<sup>8</sup></pre>", "```\n2^{8}\n```"),
    ],
)
def test_raised_and_lowered_text_is_marked(page, shown):
    assert text(page) == shown


@pytest.mark.parametrize(
    ("page", "shown"),
    [
        ("<del>nine</del> <ins>twelve</ins> crowns", "[struck: nine] [inserted: twelve] crowns"),
        ("<s>a <b>bold</b> 10<sup>2</sup></s><strike> more</strike>", "[struck: a bold 10^{2} more]"),
        ("<style><!-- p.old{text-decoration:red line-through} --></style><p class=old>Gone", "[struck: Gone]"),
        ("<del><p>One</p><ul><li>Two</ul></del>", "[struck: One]\n\n- [struck: Two]"),
        ("<pre><s>a\nb</s></pre>", "```\n[struck: a]\n[struck: b]\n```"),
        ('<s style="text-decoration:none">Stands</s>', "Stands"),
    ],
)
def test_struck_and_inserted_text_gets_one_mark_a_phrase(page, shown):
    assert text(page) == shown


@pytest.mark.parametrize(
    "attributes",
    [
        "hidden",
        "class=gone",
        'style="DISPLAY: None"',
        'style="visibility:hidden"',
        'style="font-size:0"',
        'style="opacity:0"',
        'style="max-height:0;overflow:hidden"',
        'style="position:absolute;left:-9999px"',
        'style="position:absolute;clip:rect(0, 0, 0, 0)"',
        'style="color:#fefefe"',
        'style="color:transparent"',
        'style="color:navy;background:rgb(0, 0, 128)"',
        'style="background:black"',
    ],
)
def test_what_cannot_be_seen_is_marked_hidden(attributes):
    page = f"<style>.gone{{display:none}}</style><p>900</p><div {attributes}>Old <code>price</code> 650</div>"
    assert text(page) == "900\n\n[hidden: Old price 650]"


@pytest.mark.parametrize(
    "page",
    [
        '<div style="background:#036"><p style="color:white">Seen</div>',
        '<div style="background:url(a.jpg)"><p style="color:white">Seen</div>',
        '<table><td bgcolor="000080"><font color="white">Seen</table>',
        '<link rel=stylesheet href=dark.css><p style="color:white">Seen',
        '<div style="font-size:0"><p style="font-size:14px">Seen</div>',
        '<div style="visibility:hidden"><p style="visibility:visible">Seen</div>',
        '<p style="opacity:0;transition:opacity 1s">Seen',
        '<body style="display:none">Seen',
        "<details>Seen</details>",
        "<style>@media print{p{display:none}} @media (max-width:600px){p{display:none}}</style><p>Seen",
        "<style media=print>p{display:none}</style><p>Seen",
        r"<style>.a{display:none} @media (min-width:48em){.md\:b{display:block}}</style><p class='a md:b'>Seen",
        "<style>#a{display:block} .b.c{display:none} p:hover, p:-odd{display:none}</style><p id=a class='b c'>Seen",
        '<style>p{display:block!important}</style><p style="display:none">Seen',
    ],
)
def test_what_only_seems_hidden_is_not_marked(page):
    assert text(page) == "Seen"


def test_rules_for_a_wide_screen_hold_through_combinators():
    sheet = "@media screen and (width >= 700px){.a > b, .a + p{display:none}}"
    assert text(f"<style>{sheet}</style><p class=a>x <b>y</b><p>z") == "x [hidden: y]\n\n[hidden: z]"


def test_a_headings_hidden_link_sign_is_dropped():
    assert text('<h1>Fees <a style="visibility:hidden">¶</a></h1>') == "# Fees"


def test_fonts_of_signs_give_their_signs():
    page = """5 <font face=Symbol>m</font>g <span style="font:9pt 'Wingdings', serif"><b>þ</b></span>"""
    assert text(page) == "5 μg ☑"


def test_a_page_cannot_forge_the_readers_placeholders():
    assert text("a\ufdd10\ufdd1 &#xFDE0;b&#64997;") == "a0 b"
