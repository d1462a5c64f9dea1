import pytest

from rlm_workbench.errors import Error
from tests.support.charts import chart, saved
from tests.support.files import load, ref_of, text_at
from tests.support.packing import zipped

OASIS = {name: name for name in ("office", "style", "text", "table", "form", "chart", "presentation")}
OASIS |= {"draw": "drawing", "fo": "xsl-fo-compatible", "svg": "svg-compatible"}
NAMESPACES = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in OASIS.items())
NAMESPACES += (
    ' xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:dc="dc"'
    ' xmlns:field="urn:openoffice:names:experimental:ooo-ms-interop:xmlns:field:1.0"'
    ' xmlns:loext="urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0"'
)
WHITE = 'fo:color="#ffffff"'
STRUCK = 'style:text-line-through-style="solid"'
COMMENT = "<office:annotation><dc:creator>Bo</dc:creator><dc:date>2024</dc:date><text:p>No</text:p></office:annotation>"


def part(body, kind, styles=""):
    return (
        f"<office:document-content {NAMESPACES}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>"
    )


def opened(body, styles="", shared="", files=None, kind="text"):
    members = {
        "mimetype": f"application/vnd.oasis.opendocument.{kind}",
        "content.xml": part(body, kind, styles),
        "styles.xml": f"<office:document-styles {NAMESPACES}>{shared}</office:document-styles>",
    }
    return load("a.odt" if kind == "text" else "a.odp", zipped(members | (files or {})))


def text_of(body, styles="", **more):
    return opened(body, styles, **more).text.rstrip("\n")


def style(name, properties, family="text", parent=""):
    return (
        f'<style:style style:name="{name}" style:family="{family}" style:parent-style-name="{parent}">'
        f"<style:{family.replace('paragraph', 'text')}-properties {properties}/></style:style>"
    )


def p(content, name=""):
    return f'<text:p text:style-name="{name}">{content}</text:p>'


def span(content, name):
    return f'<text:span text:style-name="{name}">{content}</text:span>'


def cell(content="", settings=""):
    return f"<table:table-cell {settings}>{content if content.startswith('<') else p(content)}</table:table-cell>"


def row(*cells, settings=""):
    content = "".join(each if each.startswith("<") else cell(each) for each in cells)
    return f"<table:table-row {settings}>{content}</table:table-row>"


def table(*rows):
    return f"<table:table>{''.join(rows)}</table:table>"


def listing(*items, settings=""):
    return f"<text:list {settings}>{''.join(f'<text:list-item>{each}</text:list-item>' for each in items)}</text:list>"


def frame(content, x=1, y=1, settings=""):
    place = f'svg:x="{x}cm" svg:y="{y}cm" svg:width="5cm" svg:height="1cm"'
    return f"<draw:frame {place} {settings}>{content}</draw:frame>"


def box(content, x=1, y=1, role=""):
    return frame(f"<draw:text-box>{p(content)}</draw:text-box>", x, y, f'presentation:class="{role}"' if role else "")


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ('style:text-position="super 58%"', "10^{6 m}"),
        ('style:text-position="-33% 58%"', "10_{6 m}"),
        ('style:text-position="-8% 58%"', "10_{6 m}"),
        ('style:text-position="0% 100%"', "106 m"),
        ('style:text-line-through-type="single"', "10[struck: 6 m]"),
        (STRUCK, "10[struck: 6 m]"),
        ('text:display="none"', "10[hidden: 6 m]"),
        (WHITE, "10[hidden: 6 m]"),
        (f'{WHITE} fo:background-color="#000080"', "106 m"),
        (f'{WHITE} style:use-window-font-color="true"', "106 m"),
        ('fo:font-size="1pt"', "10[hidden: 6 m]"),
        ('style:font-name="Symbol"', "106 μ"),
    ],
)
def test_a_phrase_gets_one_mark_for_its_look(properties, expected):
    assert text_of(p("10" + span("6 ", "T") + span("m", "T")), style("T", properties)) == expected


def test_looks_are_inherited_and_can_be_turned_off():
    shared = f"<office:styles>{style('Old', STRUCK, 'paragraph', parent='Old')}</office:styles>"
    styles = style("P", "", "paragraph", parent="Old") + style("T", 'style:text-line-through-style="none"')
    assert text_of(p("a " + span("b", "T"), "P"), styles, shared=shared) == "[struck: a] b"


def test_white_text_on_something_dark_is_not_hidden():
    styles = style("W", WHITE) + style("Dark", 'fo:background-color="#000080"', "table-cell")
    styles += style("Behind", 'style:run-through="background"', "graphic")
    white = span("Seen", "W")
    for body in (
        table(row(cell(p(white), 'table:style-name="Dark"'))),
        p(box(white)),
        p('<draw:rect draw:style-name="Behind"/>') + p(white),
    ):
        assert "Seen" in text_of(body, styles) and "hidden" not in text_of(body, styles)


def test_hidden_sections_and_paragraphs_are_marked():
    body = f'<text:section text:display="none">{p("Old")}</text:section>'
    body += p('Not <text:hidden-paragraph text:is-hidden="true"/>now')
    assert text_of(body) == "[hidden: Old]\n\n[hidden: Not now]"


def test_tracked_changes_are_marked_at_their_places():
    about = f"<office:change-info><dc:creator>Bo</dc:creator>{p('why')}</office:change-info>"
    changes = f'<text:changed-region text:id="d"><text:deletion>{about}{p("thirty")}{p("or so")}</text:deletion>'
    changes += '</text:changed-region><text:changed-region text:id="i"><text:insertion/></text:changed-region>'
    body = p('In <text:change text:change-id="d"/><text:change-start text:change-id="i"/>ninety')
    body += table(row("Ash", "5")) + p('whole<text:change-end text:change-id="i"/> days')
    assert text_of(f"<text:tracked-changes>{changes}</text:tracked-changes>{body}").split("\n\n") == [
        "In [struck: thirty]",
        "[struck: or so][inserted: ninety]",
        "| [inserted: Ash] | [inserted: 5] |",
        "[inserted: whole] days",
    ]


def test_comments_notes_and_boxes_leave_their_sentence_whole():
    note = f'<text:note text:id="ftn1"><text:note-citation>1</text:note-citation><text:note-body>{p("Net.")}'
    body = p(f"$40{note}</text:note-body></text:note> a {box('Boxed')}month{COMMENT}.")
    assert text_of(body) == "$40[^ftn1] a month[comment by Bo: No].\n\nBoxed\n\n[^ftn1]: Net."


def test_headers_and_footers_in_use_are_given_once_without_page_numbers():
    footer = p("KL-204") + p("Page <text:page-number>1</text:page-number>")
    margins = f"<style:header>{p('Draft')}</style:header><style:header-left>{p('Draft')}</style:header-left>"
    masters = f'<style:master-page style:name="Standard">{margins}<style:footer>{footer}</style:footer>'
    masters += f'</style:master-page><style:master-page style:name="Spare"><style:header>{p("Unused")}</style:header>'
    shared = f"<office:master-styles>{masters}</style:master-page></office:master-styles>"
    assert text_of(p("Body"), shared=shared) == "Header: Draft\n\nBody\n\nFooter: KL-204"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('<draw:control draw:control="box"/>', "[x] Insured"),
        ('<draw:control draw:control="name"/>', "[field: Ann]"),
        ("<text:text-input>Bo</text:text-input>", "[field: Bo]"),
        ('<field:fieldmark field:type="FORMCHECKBOX"/>Yes', "[ ] Yes"),
        ('<field:fieldmark-start field:type="FORMTEXT"/>Cy<field:fieldmark-end/> signs', "[field: Cy] signs"),
        ("<field:fieldmark-start/>REF x<field:fieldmark-separator/>clause 4<field:fieldmark-end/>", "clause 4"),
        ('<loext:content-control loext:checkbox="true" loext:checked="true">☒</loext:content-control>', "[x]"),
        ("<text:date>3 May</text:date>", "3 May"),
    ],
)
def test_forms_and_fields_give_what_they_show(content, expected):
    controls = '<form:checkbox form:id="box" form:label="Insured" form:current-state="checked"/>'
    controls += '<form:text form:id="name" form:current-value="Ann"/>'
    assert text_of(f"<office:forms><form:form>{controls}</form:form></office:forms>{p(content)}") == expected


def test_lists_keep_their_labels_and_levels():
    levels = '<text:level text:level="1" style:num-format="a" style:num-prefix="(" style:num-suffix=")"/>'
    levels += '<text:level text:level="2" style:num-format="I" text:display-levels="2"/>'
    body = listing(p("A") + listing(p("B"), p("C")), p("D"), settings='text:style-name="L" xml:id="first"')
    body += p("Aside") + listing(p("E"), settings='text:style-name="L" text:continue-list="first"')
    body += listing(p("F"), settings='text:style-name="L"')
    assert text_of(body, f'<text:list-style style:name="L">{levels}</text:list-style>') == (
        "(a) A\n  a.I B\n  a.II C\n(b) D\n\nAside\n\n(c) E\n\n(a) F"
    )


def test_headings_are_numbered_by_the_outline():
    levels = "".join(f'<text:level text:level="{n}" style:num-format="1" text:display-levels="{n}"/>' for n in (1, 2))
    body = "".join(f'<text:h text:outline-level="{n}">{title}</text:h>' for n, title in enumerate(["Fees", "Late"], 1))
    shared = f"<office:styles><text:outline-style>{levels}</text:outline-style></office:styles>"
    document = opened(body + p("Ten more."), shared=shared)
    assert document.text.startswith("# 1 Fees\n\n## 1.1 Late") and ref_of(document, "Ten") == "§1.1-late"


def test_a_table_keeps_its_columns():
    covered = "<table:covered-table-cell/>"
    body = table(
        row(cell("Wide", 'table:number-columns-spanned="2"'), covered, cell("Tall", 'table:number-rows-spanned="2"')),
        row("", "red | black", covered),
        row(cell("same", 'table:number-columns-repeated="2"'), cell(table(row("a", "b")))),
    )
    assert text_of(body).splitlines() == [
        "| Wide | Wide | Tall |",
        "|  | red \\| black | Tall |",
        "| same | same | (table below) |",
        "  | a | b |",
    ]


def test_a_table_in_a_drawn_shape_is_read():
    inner = f"<loext:table><loext:table-row><loext:table-cell>{p('Stamp')}</loext:table-cell></loext:table-row>"
    assert text_of(p(f"<draw:custom-shape>{inner}</loext:table></draw:custom-shape>")) == "| Stamp |"


def test_pictures_charts_and_equations_are_read():
    dates = (
        '<number:date-style xmlns:number="n" style:name="N"/><style:style style:name="X" style:data-style-name="N"/>'
    )
    values = table(row("", "Depth"), row(cell("45365", 'office:value="45365"'), cell("31", 'office:value="31"')))
    plot = f'<chart:title>{p("River")}</chart:title><chart:axis chart:dimension="x" chart:style-name="X"/>{values}'
    files = {
        "Pictures/a.png": saved(chart()),
        "Chart/content.xml": part(f"<chart:chart>{plot}</chart:chart>", "chart", dates),
        "Sum/content.xml": "<math><mfrac><mn>3</mn><mn>4</mn></mfrac></math>",
    }
    body = "".join(p(frame(f'<draw:object xlink:href="./{name}"/>')) for name in ("Chart", "Sum"))
    body += p(frame('<draw:image xlink:href="Pictures/a.png"/><svg:desc>A barn</svg:desc>'))
    document = opened(body, files=files)
    assert document.text.startswith("River\n|  | Depth |\n| 2024-03-14 | 31 |\n\n3/4\n\n[figure 1")
    assert "A barn" in document.text and document.figures[0].picture().size == chart().size


def test_empty_repeats_cost_nothing_and_full_ones_have_a_limit():
    many = 'table:number-rows-repeated="1000000000"'
    empty = row(cell("", 'table:number-columns-repeated="1000000000"'), settings=many)
    assert len(text_of(table(row("x"), empty, row("y")) + p('a<text:s text:c="1000000000"/>b'))) < 5_000
    with pytest.raises(Error, match="tables unpack past the limit"):
        opened(table(row("x", settings=many)))


def test_an_encrypted_file_is_refused_by_name():
    with pytest.raises(Error, match="encrypted"):
        opened("", files={"META-INF/manifest.xml": "<manifest><encryption-data/></manifest>"})


def test_slides_are_cited_by_number_and_read_in_order():
    shapes = box("Locks up", 12, 7) + box("Night", 12, 5) + box("Feeds goats", 1, 7) + box("Morning", 1, 5)
    shapes += box("Shifts", role="title") + box("7", 20, 15, "page-number") + box("Farm", 1, 15, "footer") + COMMENT
    notes = f"<presentation:notes>{box('Say hello', role='notes')}</presentation:notes>"
    body = f"<draw:page>{shapes}{notes}</draw:page><draw:page>{box('End')}{box('Farm', 1, 15, 'footer')}</draw:page>"
    document = opened(body, kind="presentation")
    assert text_at(document, "slide1").split("\n")[:9] == [
        *("# Shifts", "Morning", "Feeds goats", "Night", "Locks up"),
        *("Footer: Farm", "[comment by Bo: No]", "Notes:", "Say hello"),
    ]
    assert text_at(document, "slide2").strip() == "End"


def test_what_a_slide_does_not_show_is_marked():
    styles = style("W", WHITE) + style("Off", 'presentation:visibility="hidden"', "drawing-page")
    band = '<draw:rect svg:x="0cm" svg:y="8cm" svg:width="9cm" svg:height="3cm"/>'
    shapes = box(span("White", "W")) + band + box(span("On the band", "W"), 1, 9) + box("Parked", -20, 12)
    body = f'<draw:page>{shapes}</draw:page><draw:page draw:style-name="Off">{box("Skipped")}</draw:page>'
    lines = text_of(body, styles, kind="presentation").splitlines()
    assert set(lines) - {""} == {"[hidden: White]", "On the band", "[hidden: Parked]", "[hidden: Skipped]"}
