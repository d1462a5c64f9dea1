import pytest

from rlm_workbench.errors import Error
from tests.support.charts import chart, saved
from tests.support.files import load, ref_of
from tests.support.packing import zipped

OFFICE = "http://schemas.openxmlformats.org"
WORD = f"{OFFICE}/wordprocessingml/2006/main"
NAMESPACES = (
    f'xmlns:w="{WORD}" xmlns:r="{OFFICE}/officeDocument/2006/relationships" xmlns:mc="mc" xmlns:m="m" xmlns:a="a" '
    'xmlns:wp="wp" xmlns:wps="wps" xmlns:v="v" xmlns:o="o" xmlns:w14="w14" xmlns:c="c"'
)
WHITE = '<w:color w:val="FFFFFF"/>'
RAISED = '<w:vertAlign w:val="superscript"/>'
NAVY = '<w:shd w:val="clear" w:fill="000080"/>'


def word(body, files=None, namespace=WORD, **parts):
    """Each part is named for the kind of its relation, with perhaps a digit after. Its name is also its id."""
    files = files or {}
    targets = {name: f"{name}.xml" for name in parts} | {name.partition(".")[0]: name for name in files}
    links = "".join(f'<R Id="{key}" Type="x/{key.rstrip("12")}" Target="{target}"/>' for key, target in targets.items())
    parts["document"] = f"<w:body>{body}</w:body>"
    declared = NAMESPACES.replace(WORD, namespace)
    members = {f"word/{name}.xml": f"<w:{name} {declared}>{xml}</w:{name}>" for name, xml in parts.items()}
    members |= {f"word/{name}": content for name, content in files.items()}
    return load("a.docx", zipped(members | {"word/_rels/document.xml.rels": f"<Rs>{links}</Rs>"}))


def text_of(body, **parts):
    return word(body, **parts).text.removesuffix("\n")


def r(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def p(*content, properties=""):
    runs = "".join(each if each.startswith("<") else r(each) for each in content)
    return f"<w:p><w:pPr>{properties}</w:pPr>{runs}</w:p>"


def style(name, run="", paragraph="", based_on=""):
    return (
        f'<w:style w:styleId="{name}"><w:name w:val="{name}"/><w:basedOn w:val="{based_on}"/>'
        f"<w:pPr>{paragraph}</w:pPr><w:rPr>{run}</w:rPr></w:style>"
    )


def styled(name):
    return f'<w:pStyle w:val="{name}"/>'


def cell(content="", properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{content if content.startswith('<') else p(content)}</w:tc>"


def row(*cells, properties=""):
    return f"<w:tr><w:trPr>{properties}</w:trPr>{''.join(c if c.startswith('<') else cell(c) for c in cells)}</w:tr>"


def table(*rows, properties=""):
    return f"<w:tbl><w:tblPr>{properties}</w:tblPr>{''.join(rows)}</w:tbl>"


def field(code, result=None, form=""):
    def edge(kind, inner=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{inner}</w:fldChar></w:r>'

    shown = "" if result is None else edge("separate") + r(result)
    start = edge("begin", f"<w:ffData>{form}</w:ffData>")
    return f"{start}<w:r><w:instrText> {code} </w:instrText></w:r>{shown}{edge('end')}"


def control(properties, content):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def drawing(content, about="", anchor=""):
    return f"<w:r><w:drawing><wp:anchor {anchor}><wp:docPr {about}/>{content}</wp:anchor></w:drawing></w:r>"


def numbering(*levels, lists='<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'):
    defined = "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/></w:lvl>'
        for at, (form, text) in enumerate(levels)
    )
    return f'<w:abstractNum w:abstractNumId="0">{defined}</w:abstractNum>{lists}'


def item(text, level=0, listing=1, ending=""):
    place = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{listing}"/></w:numPr>'
    return p(text, properties=f"{place}<w:rPr>{ending}</w:rPr>")


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        (RAISED, "10^{6 m}"),
        ('<w:vertAlign w:val="subscript"/>', "10_{6 m}"),
        ('<w:position w:val="8"/>', "10^{6 m}"),
        ('<w:position w:val="2"/>', "106 m"),
        ("<w:strike/>", "10[struck: 6 m]"),
        ("<w:dstrike/>", "10[struck: 6 m]"),
        ('<w:strike w:val="0"/>', "106 m"),
        ("<w:vanish/>", "10[hidden: 6 m]"),
        (WHITE, "10[hidden: 6 m]"),
        (WHITE + NAVY, "106 m"),
        ('<w:highlight w:val="black"/>', "10[hidden: 6 m]"),
        ('<w:sz w:val="2"/>', "10[hidden: 6 m]"),
        ('<w:rFonts w:ascii="Symbol"/>', "106 μ"),
        ('<w:rFonts w:eastAsia="Symbol"/>', "106 m"),
        (RAISED + "<w:strike/>", "10[struck: ^{6 m}]"),
        ("<w:rPrChange><w:rPr><w:strike/></w:rPr></w:rPrChange>", "106 m"),
    ],
)
def test_a_phrase_gets_one_mark_for_its_look(properties, expected):
    assert text_of(p("10", r("6 ", properties), r("m", properties + "<w:b/>"))) == expected


def test_the_strict_form_reads_the_same():
    strict = "http://purl.oclc.org/ooxml/wordprocessingml/main"
    assert word(p("10", r("6", RAISED)), namespace=strict).text == "10^{6}\n"


def test_looks_are_inherited_and_can_be_turned_off():
    styles = style("Old", "<w:strike/>") + style("Older", based_on="Old") + style("Loop", RAISED, based_on="Loop")
    runs = [r("a "), r("b ", '<w:strike w:val="false"/>'), r("c ", '<w:rStyle w:val="Old"/>')]
    body = p(*runs, properties=styled("Older")) + p("x", r("2", '<w:rStyle w:val="Loop"/>'))
    assert text_of(body, styles=styles) == "[struck: a] b c\n\nx^{2}"


def test_white_text_on_something_dark_is_not_hidden():
    white = r("Seen", WHITE)
    banded = f'<w:style w:styleId="Band"><w:tblStylePr><w:tcPr>{NAVY}</w:tcPr></w:tblStylePr></w:style>'
    for body in (
        p(white, properties=NAVY),
        p(white, properties=styled("Banner")),
        table(row(cell(p(white), NAVY))),
        table(row(cell(p(white))), properties='<w:tblStyle w:val="Band"/>'),
        p(white) + p(drawing("<wps:wsp/>", anchor='behindDoc="1"')),
        p(drawing(f"<wps:wsp><w:txbxContent>{p(white)}</w:txbxContent></wps:wsp>")),
    ):
        text = text_of(body, styles=banded + style("Banner", paragraph=NAVY))
        assert "Seen" in text and "hidden" not in text


def test_signs_are_read_from_their_fonts():
    signs = [("Symbol", "F0B3"), ("Wingdings", "F0FE"), ("Unheard Of", "F041")]
    runs = [f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>' for font, code in signs]
    hyphen = "<w:r><w:noBreakHyphen/></w:r>"
    assert text_of(p(*runs, field(r'SYMBOL 109 \f "Symbol"'), hyphen, "g")) == "≥☑\ufffdμ-g"


def test_tracked_changes_and_moves_are_marked():
    deleted = "<w:del><w:r><w:delText>thirty</w:delText></w:r></w:del>"
    body = p("In ", deleted, f"<w:ins>{r('ninety')}</w:ins>", " days")
    body += p(f"<w:moveFrom>{r('Sign.')}</w:moveFrom>") + p(f"<w:moveTo>{r('Sign.')}</w:moveTo>")
    body += table(row("Oak", "4", properties="<w:del/>"), row("Ash", "5", properties="<w:ins/>"))
    assert text_of(body).split("\n\n") == [
        "In [struck: thirty][inserted: ninety] days",
        "[struck: Sign.]",
        "[inserted: Sign.]",
        "| [struck: Oak] | [struck: 4] |\n| [inserted: Ash] | [inserted: 5] |",
    ]


def test_a_comment_stands_at_its_place_but_not_in_a_title():
    def sign(number):
        return f'<w:r><w:commentReference w:id="{number}"/></w:r>'

    comments = "".join(f'<w:comment w:id="{n}" w:author="Bo">{p("Too")}{p(f"dear {n}")}</w:comment>' for n in (1, 2))
    body = p("Fees", sign(1), properties=styled("heading 1")) + p("Ten", sign(2), " a month.")
    document = word(body, comments=comments, styles=style("heading 1"))
    assert document.text == "# Fees\n\n[comment by Bo: Too dear 1]\n\nTen[comment by Bo: Too dear 2] a month.\n"
    assert ref_of(document, "Ten") == "§fees"


def test_headers_and_footers_are_given_once_without_page_numbers():
    references = (
        '<w:headerReference w:type="default" r:id="header1"/><w:headerReference w:type="first" r:id="header2"/>'
        '<w:footerReference w:type="default" r:id="footer1"/>'
    )
    section = f"<w:sectPr>{references}</w:sectPr>"
    footer = p("KL-204 Page ", field("PAGE", "3"), " of ", field("NUMPAGES", "9")) + p("- ", field("PAGE", "3"), " -")
    watermark = '<w:r><w:pict><v:shape><v:textpath string="COPY"/></v:shape></w:pict></w:r>'
    text = text_of(
        p("Body", properties=section) + section, header1=p("Draft", watermark), header2=p("Unused"), footer1=footer
    )
    assert text == "Header: Draft\nHeader: COPY\nHeader: [hidden: Unused]\n\nBody\n\nFooter: KL-204"


def test_a_note_follows_the_text_and_is_struck_with_its_sign():
    def sign(number, properties=""):
        return f'<w:r><w:rPr>{RAISED}{properties}</w:rPr><w:footnoteReference w:id="{number}"/></w:r>'

    notes = f'<w:footnote w:id="0" w:type="separator">{p("rule")}</w:footnote>'
    notes += "".join(f'<w:footnote w:id="{n}">{p(f" Note {n}.")}</w:footnote>' for n in (1, 2))
    text = text_of(p("$40", sign(1), " now", sign(2, "<w:strike/>")), footnotes=notes)
    assert text == "$40[^fn1] now[struck: [^fn2]]\n\n[^fn1]: Note 1.\n\n[^fn2]: [struck: Note 2.]"


def test_a_text_box_is_read_once_and_cuts_no_sentence():
    box = f"<w:txbxContent>{p('Boxed')}</w:txbxContent>"
    forms = f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback>"
    both = f"<w:r><mc:AlternateContent>{forms}</mc:AlternateContent></w:r>"
    assert text_of(p("One ", both, "sentence.")) == "One sentence.\n\nBoxed"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (field("FORMCHECKBOX", form="<w:checkBox><w:checked/></w:checkBox>") + r("No"), "[x] No"),
        (field("FORMCHECKBOX", form='<w:checkBox><w:default w:val="1"/></w:checkBox>') + r(" No"), "[x] No"),
        (field("FORMCHECKBOX", form='<w:checkBox><w:default/><w:checked w:val="0"/></w:checkBox>'), "[ ]"),
        (field("FORMTEXT", "Ann") + field("FORMTEXT", "Bo"), "[field: Ann][field: Bo]"),
        (
            field(
                "FORMDROPDOWN",
                form='<w:ddList><w:result w:val="1"/><w:listEntry w:val="Oak"/><w:listEntry w:val="Ash"/></w:ddList>',
            ),
            "[field: Ash]",
        ),
        (control('<w14:checkbox><w14:checked w14:val="1"/></w14:checkbox>', r("☒")) + r("Yes"), "[x] Yes"),
        (control("<w:text/>", r("Ann")), "[field: Ann]"),
        (control("<w:showingPlcHdr/><w:text/>", r("Your name")), "Your name"),
        (control("<w:docPartObj/>", r("Contents")), "Contents"),
        (field(r"REF _Ref1 \h", "clause 4"), "clause 4"),
        (f'<w:fldSimple w:instr="DATE">{r("3 May")}</w:fldSimple>', "3 May"),
        (field("MACROBUTTON None Type here"), "Type here"),
    ],
)
def test_forms_and_fields_give_what_they_show(content, expected):
    assert text_of(p(content)) == expected


def test_lists_keep_their_labels_and_levels():
    levels = numbering(("upperRoman", "Article %1"), ("lowerLetter", "(%2)"), ("decimal", "%1.%2.%3"))
    body = item("A") + item("B", 1) + item("C", 1) + item("D", 2) + item("E") + item("F", 1) + p("Aside") + item("G")
    assert text_of(body, numbering=levels) == (
        "Article I A\n  (a) B\n  (b) C\n    I.b.1 D\nArticle II E\n  (a) F\n\nAside\n\nArticle III G"
    )


def test_lists_of_one_definition_count_on_unless_restarted():
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>'
    lists = "".join(
        f'<w:num w:numId="{n}"><w:abstractNumId w:val="0"/>{more}</w:num>'
        for n, more in enumerate(["", "", restart], 1)
    )
    body = item("A") + item("B", listing=2) + item("C", listing=3) + item("D", listing=3)
    assert text_of(body, numbering=numbering(("decimal", "%1."), lists=lists)) == "1. A\n\n2. B\n\n7. C\n8. D"


def test_a_deleted_item_takes_no_number_from_the_next():
    body = item("A") + item(f"<w:del>{r('B')}</w:del>", ending="<w:del/>") + item("C")
    assert text_of(body, numbering=numbering(("decimal", "%1."))) == "1. A\n2. [struck: B]\n2. C"


@pytest.mark.parametrize(
    ("level", "label"),
    [(("bullet", "•"), "-"), (("bullet", "☑"), "- [x]"), (("chineseCounting", "%1、"), "一、"), (("odd", "%1."), "1.")],
)
def test_a_label_is_written_in_its_format(level, label):
    assert text_of(item("A"), numbering=numbering(level)) == f"{label} A"


def test_a_heading_is_numbered_by_its_style():
    styles = style("heading 1", paragraph='<w:numPr><w:numId w:val="1"/></w:numPr>')
    body = "".join(p(title, properties=styled("heading 1")) for title in ("Fees", "Term"))
    assert text_of(body, styles=styles, numbering=numbering(("decimal", "%1."))) == "# 1. Fees\n\n# 2. Term"


def test_a_table_keeps_its_columns():
    body = table(
        row(cell("Wide", '<w:gridSpan w:val="2"/>'), cell("Tall", '<w:vMerge w:val="restart"/>')),
        row("", "red | black", cell("", "<w:vMerge/>")),
        control("", row("late", control("<w:text/>", cell("4")), properties='<w:gridBefore w:val="1"/>')),
        row("short"),
    )
    assert text_of(body).splitlines() == [
        "| Wide | Wide | Tall |",
        "|  | red \\| black | Tall |",
        "|  | late | [field: 4] |",
        "| short |  |  |",
    ]


def test_a_table_within_a_cell_keeps_its_own_rows():
    inner = table(row("a", ""), row("c", "d"))
    assert text_of(table(row("Rates", cell(inner)))) == "| Rates | (table below) |\n  | a |  |\n  | c | d |"
    assert text_of(table(row(cell(inner)))) == "| a |  |\n| c | d |"


def test_pictures_and_embedded_objects_are_figures():
    picture = drawing('<a:blip r:embed="image1"/>', 'descr="A barn"')
    sheet = (
        '<w:r><w:object><v:shape><v:imagedata r:id="image2"/></v:shape><o:OLEObject ProgID="Excel"/></w:object></w:r>'
    )
    document = word(p(picture) + p(sheet), files={"image1.png": saved(chart()), "image2.emf": b"not drawn"})
    first, second = document.text.split("\n\n")
    assert first.startswith("[figure 1") and "A barn" in first
    assert second.startswith("[figure 2") and "Embedded object: Excel" in second
    assert document.figures[0].picture().size == chart().size and document.figures[1].picture is None


def test_charts_diagrams_and_equations_are_read():
    points = '<c:cat><c:pt idx="0"><c:v>May</c:v></c:pt></c:cat><c:val><c:pt idx="0"><c:v>17</c:v></c:pt></c:val>'
    plot = f"<c:barChart><c:ser><c:tx><c:v>Plums</c:v></c:tx>{points}</c:ser></c:barChart>"
    model = '<a:ptLst><a:pt modelId="1"><a:t><a:p><a:r><a:t>Pick</a:t></a:r></a:p></a:t></a:pt></a:ptLst>'
    fraction = (
        "<m:oMath><m:f><m:num><m:r><m:t>3</m:t></m:r></m:num><m:den><m:r><m:t>4</m:t></m:r></m:den></m:f></m:oMath>"
    )
    body = p(drawing('<c:chart r:id="chart"/>')) + p(drawing('<a:relIds r:dm="diagramData"/>')) + p("Fill 2", fraction)
    assert text_of(body, chart=plot, diagramData=model) == "Plums: May 17\n\nPick\n\nFill 2 3/4"


def test_a_span_of_a_billion_columns_stays_small():
    assert len(text_of(table(row(cell("x", '<w:gridSpan w:val="1000000000"/>'))))) < 1_000


def test_merged_cells_that_multiply_past_the_limit_are_refused():
    wide = '<w:gridSpan w:val="60"/>'
    rows = [row(cell("word " * 400_000, wide))]
    with pytest.raises(Error, match="tables unpack past the limit"):
        word(table(*rows))


def test_nesting_too_deep_to_read_is_refused_by_name():
    with pytest.raises(Error, match="nested too deeply"):
        word("<w:tbl><w:tr><w:tc>" * 500 + p("deep") + "</w:tc></w:tr></w:tbl>" * 500)
