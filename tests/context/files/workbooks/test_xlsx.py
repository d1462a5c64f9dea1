import io

import pytest
from PIL import Image

from rlm_workbench.context.files.workbooks import read_workbook
from rlm_workbench.errors import Error
from tests.support.workbooks import RELATION, relations, zipped

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
ONE_ROW = '<row r="1"><c r="A1"><v>1</v></c></row>'
STYLES = """<styleSheet><fonts><font/><font><color theme="0"/></font></fonts>
    <cellXfs><xf/><xf numFmtId="14"/><xf fontId="1"/><xf><extLst><ext><xfComplement/></ext></extLst></xf></cellXfs>
    <dxfs><dxf><font><strike/></font></dxf></dxfs></styleSheet>"""


def read(rows, after="", settings="", shared=None, attached=None, parts=None, sheet=None):
    """`shared` and `attached` have the XML of the workbook's and the sheet's other parts, by their kind."""
    shared, attached = {"styles": STYLES} | (shared or {}), attached or {}
    workbook = f'<workbook xmlns:r="{RELATION}">{settings}<sheets><sheet name="Plots" r:id="r0"/></sheets></workbook>'
    files = {
        "xl/workbook.xml": workbook,
        "xl/_rels/workbook.xml.rels": relations(("worksheet", "sheet.xml"), *((kind, kind) for kind in shared)),
        "xl/sheet.xml": sheet or f'<worksheet xmlns="{MAIN}"><sheetData>{rows}</sheetData>{after}</worksheet>',
        "xl/_rels/sheet.xml.rels": relations(*((kind, kind) for kind in attached)),
    }
    files |= {f"xl/{kind}": xml for kind, xml in (shared | attached).items()}
    return read_workbook("a.xlsx", zipped(files | (parts or {})))


def lines(document):
    return document.text.splitlines()[1:]


def picture():
    buffer = io.BytesIO()
    Image.new("RGB", (200, 100), "red").save(buffer, "PNG")
    return buffer.getvalue()


def anchored(shape, row=4, column=3):
    return f"<twoCellAnchor><from><col>{column}</col><row>{row}</row></from>{shape}</twoCellAnchor>"


@pytest.mark.parametrize(
    "rows",
    [
        '<row r="2"><c r="A2" t="inlineStr"><is><t>a &amp; b</t></is></c><c r="C2"><v>3</v></c></row>',
        '<row/><row><c t="str"><v>a &#38; b</v></c><c/><c><v>3.0</v></c></row>',
        "<row spans='1:3' r='2'><c t='str' r='A2'><v><![CDATA[a & b]]></v></c><!-- <c> --><c r='C2'><v>3</v></c></row>",
        '<row r="2">\n <c r="A2" t="s">\n  <v>0</v>\n </c>\n <c r="C2">\n  <f>1+2</f>\n  <v>3</v>\n </c>\n</row>',
        '<row r="2"><c r="C2"><v>3</v></c></row><row r="2"><c r="A2" t="s"><v>1</v></c></row>',
    ],
)
def test_cells_are_read_however_their_xml_is_written(rows):
    strings = (
        "<sst><si><t>a_x000D_\n&amp; b</t></si><si><r><t>a &amp;</t></r><r><t> b</t></r><rPh><t>x</t></rPh></si></sst>"
    )
    assert lines(read(rows, shared={"sharedStrings": strings})) == ["", "a & b\t\t3"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_sheet_with_a_prefix_or_another_encoding_is_read(encoding):
    cell = '<x:c r="A1" t="str"><x:v>café</x:v></x:c>'
    sheet = f'<x:worksheet xmlns:x="{MAIN}"><x:sheetData><x:row r="1">{cell}</x:row></x:sheetData></x:worksheet>'
    assert lines(read("", sheet=sheet.encode(encoding))) == ["café"]


def test_dates_are_read_from_1904_and_from_iso():
    rows = '<row><c s="1"><v>43903</v></c><c s="1" t="d"><v>2024-03-15T00:00:00</v></c></row>'
    assert lines(read(rows, settings='<workbookPr date1904="1"/>')) == ["2024-03-14\t2024-03-15"]


def test_a_formula_with_no_saved_result_is_given_as_written_and_reported():
    document = read('<row><c><f>SUM(B1:B9)</f><v/></c><c t="str"><f>""</f><v></v></c><c><f>1-1</f><v>0</v></c></row>')
    assert lines(document) == ["=SUM(B1:B9)\t\t0"]
    assert "sheet1: formulas with no saved result" in document.unread


def test_zeros_that_only_stand_in_for_results_are_not_passed_off_as_them():
    zero, settings = "<c><f>B1*2</f><v>0</v></c>", '<calcPr fullCalcOnLoad="1"/>'
    assert lines(read(f"<row>{zero}</row>", settings=settings)) == ["=B1*2"]
    assert lines(read(f"<row>{zero}<c><f>2+2</f><v>4</v></c></row>", settings=settings)) == ["0\t4"]


def test_white_text_is_not_hidden_where_a_table_colours_its_cell():
    rows = '<row><c s="2" t="str"><v>Crop</v></c><c s="2" t="str"><v>ghost</v></c></row>'
    assert lines(read(rows, attached={"table": '<table ref="A1:A9"/>'})) == ["Crop\t[hidden: ghost]"]


def test_a_rule_that_strikes_cells_out_is_reported():
    after = '<conditionalFormatting sqref="A1"><cfRule dxfId="0"/></conditionalFormatting>'
    assert "conditional formats" in read(ONE_ROW, after).unread


def test_a_thread_replaces_its_stand_in():
    thread = """<ThreadedComments><threadedComment ref="A1" personId="a"><text>Too low?</text></threadedComment>
        <threadedComment ref="A1" personId="b"><text>No.</text></threadedComment></ThreadedComments>"""
    old = '<comments><commentList><comment ref="A1"><text><t>[Threaded comment]</t></text></comment>'
    old += "</commentList></comments>"
    people = '<personList><person id="a" displayName="Ann"/><person id="b" displayName="Bo"/></personList>'
    document = read(ONE_ROW, shared={"person": people}, attached={"comments": old, "threadedComment": thread})
    assert lines(document) == ["1 [comment by Ann: Too low?] [comment by Bo: No.]"]


def test_check_boxes_are_at_their_cells():
    def control(kind, column, label, state=""):
        return f"""<shape><textbox><div>{label}<br></div></textbox><ClientData ObjectType="{kind}">
            <Anchor>{column}, 0, 0, 15, {column}, 60, 2, 1</Anchor>{state}</ClientData></shape>"""

    controls = control("Checkbox", 0, "Yes") + control("Checkbox", 1, "No", "<Checked>1</Checked>")
    rows = '<row><c s="3" t="b"><v>1</v></c><c s="3" t="b"><v>0</v></c></row>'
    document = read(rows, attached={"vmlDrawing": f"<xml>{controls}{control('Drop', 2, '')}</xml>"})
    assert lines(document) == ["[x]\t[ ]", "[ ] Yes\t[x] No"]
    assert "drop-down" in document.unread


def test_text_boxes_charts_and_pictures_follow_the_rows_with_their_places():
    box = '<sp><nvSpPr><cNvPr hidden="{}"/></nvSpPr><txBody><p><r><t>{}</t></r></p></txBody></sp>'.format
    shapes = [
        anchored('<pic><nvPicPr><cNvPr descr="A plum"/></nvPicPr><blip r:embed="r0"/></pic>', row=9),
        anchored(box(0, "No swarm.")),
        anchored(box(1, "Old note."), row=5),
        anchored('<graphicFrame><chart r:id="r1"/></graphicFrame>', row=19),
    ]
    chart = """<chartSpace><barChart>
        <ser><val><numCache><pt idx="0"><v>85</v></pt></numCache></val></ser></barChart></chartSpace>"""
    parts = {
        "xl/_rels/drawing.rels": relations(("image", "a.png"), ("chart", "chart.xml")),
        "xl/a.png": picture(),
        "xl/chart.xml": chart,
    }
    document = read(ONE_ROW, attached={"drawing": f'<wsDr xmlns:r="{RELATION}">{"".join(shapes)}</wsDr>'}, parts=parts)
    found = lines(document)
    assert found[:5] == ["1", "", "Text box at D5: No swarm.", "[hidden: Text box at D6: Old note.]", "Picture at D10:"]
    assert found[5].startswith("[figure 1") and "A plum" in found[5] and len(document.figures) == 1
    assert found[6] == "Chart at D20:" and "85" in found[7]


def test_a_picture_in_a_cell_is_a_figure_and_not_an_error():
    shared = {
        "sheetMetadata": """<metadata><futureMetadata><bk><rvb i="0"/></bk></futureMetadata>
            <valueMetadata><bk><rc v="0"/></bk></valueMetadata></metadata>""",
        "rdRichValue": '<rvData><rv s="0"><v>0</v></rv></rvData>',
        "rdRichValueStructure": '<rvStructures><s><k n="_rvRel:LocalImageIdentifier"/></s></rvStructures>',
        "richValueRel": f'<richValueRels xmlns:r="{RELATION}"><rel r:id="r0"/></richValueRels>',
    }
    parts = {"xl/_rels/richValueRel.rels": relations(("image", "a.png")), "xl/a.png": picture()}
    document = read('<row><c t="e" vm="1"><v>#VALUE!</v></c></row>', shared=shared, parts=parts)
    assert lines(document)[0].startswith("Picture: [figure 1") and document.figures[0].picture


def test_a_small_file_that_stands_for_too_much_text_is_refused():
    strings = f"<sst><si><t>{'a' * 30_000}</t></si></sst>"
    with pytest.raises(Error, match="more than the limit"):
        read("<row>" + '<c t="s"><v>0</v></c>' * 5_000 + "</row>", shared={"sharedStrings": strings})
