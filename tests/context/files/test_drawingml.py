import io
import zipfile

import pytest
from lxml import etree

from rlm_workbench.context.files.drawingml import chart_lines, diagram_lines, text_lines
from rlm_workbench.context.files.package import Package


def package(xml):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("part.xml", f'<root xmlns="urn:drawing">{xml}</root>')
    return Package(data.getvalue())


def run(text, attributes="", inner=""):
    return f"<r><rPr {attributes}>{inner}</rPr><t>{text}</t></r>"


def item(text, scheme="", level=0, start=1):
    bullet = f'<buAutoNum type="{scheme}" startAt="{start}"/>' if scheme else ""
    return f'<p><pPr lvl="{level}">{bullet}</pPr>{run(text)}</p>'


def lines_of(*paragraphs):
    return text_lines(etree.fromstring(f'<txBody xmlns="urn:drawing">{"".join(paragraphs)}</txBody>'))


STRUCK = 'strike="sngStrike"'


@pytest.mark.parametrize(
    ("runs", "line"),
    [
        (run(10) + run(1, 'baseline="30000"') + run(2, 'baseline="30%" b="1"'), "10^{12}"),
        (run("CO") + run(2, 'baseline="-25000"') + run(" level", 'baseline="0"'), "CO_{2} level"),
        (run("nine ", STRUCK) + run("m", STRUCK) + run(2, STRUCK + ' baseline="30000"'), "[struck: nine m^{2}]"),
        (run("kept", 'strike="noStrike"'), "kept"),
        (run("5 ") + run("a", inner='<latin typeface="Symbol"/>'), "5 α"),
        (run("\uf0b3 98 grams", inner='<sym typeface="Symbol"/>'), "≥ 98 grams"),
        (run(2) + f"<m><oMath><f><num>{run(1)}</num><den>{run(2)}</den></f></oMath></m>", "2 1/2"),
        ('<pPr><buFont typeface="Wingdings"/><buChar char="û"/></pPr>' + run("Parking"), "✗ Parking"),
        ('<pPr><buChar char="•"/></pPr>' + run("Parking"), "Parking"),
    ],
)
def test_a_paragraph_keeps_what_its_look_means(runs, line):
    assert lines_of(f"<p>{runs}</p>") == [line]


def test_a_list_keeps_its_letters_and_levels_and_starts_again_after_prose():
    assert lines_of(
        item("Sow", "arabicPeriod"),
        item("kale", "alphaLcParenBoth", level=1),
        item("", "alphaLcParenBoth", level=1),
        item("leek", "alphaLcParenBoth", level=1),
        item("Reap", "arabicPeriod"),
        item("oats", "alphaLcParenBoth", level=1),
        item("Later"),
        item("Rest", "arabicPeriod"),
        item("Sell", "romanUcParenR", start=4),
        item("Save", "romanUcParenR", start=4),
    ) == ["1. Sow", "  (a) kale", "  (b) leek", "2. Reap", "  (a) oats", "Later", "1. Rest", "IV) Sell", "V) Save"]


def points(*values):
    return "".join(f'<pt idx="{index}"><v>{value}</v></pt>' for index, value in enumerate(values) if value is not None)


def numbers(*values, code="General"):
    return f"<numRef><f>Sheet1!B2:B3</f><numCache><formatCode>{code}</formatCode>{points(*values)}</numCache></numRef>"


def title(text):
    return f"<title><tx><rich><p>{run(text)}</p></rich></tx></title>"


def own_format(code):
    return f'<numFmt formatCode="{code}" sourceLinked="0"/>'


def chart(values, categories=None, extra="", across="", up="", plot="barChart", above=""):
    categories = categories or f"<strRef>{points('May', 'June')}</strRef>"
    series = f"<ser><tx><strRef>{points('Pears')}</strRef></tx>{extra}<cat>{categories}</cat><val>{values}</val></ser>"
    axes = f'<dateAx><axId val="1"/>{across}</dateAx><valAx><axId val="2"/>{up}</valAx>'
    return chart_lines(package(f'{above}<{plot}>{series}<axId val="1"/><axId val="2"/></{plot}>{axes}'), "part.xml")


def test_a_chart_gives_its_titles_and_then_its_series():
    lines = chart(numbers(3, 4), above=title("Harvest"), up=title("Tonnes"))
    assert lines == ["Harvest", "Tonnes", "Pears: May 3, June 4"]


@pytest.mark.parametrize(
    ("values", "settings", "shown"),
    [
        (numbers(0.25, 0.5, code="0%"), {}, "May 25%, June 50%"),
        (numbers(None, 4.4000000000000004), {}, "June 4.4"),
        (numbers("#N/A", 4), {}, "May #N/A, June 4"),
        (numbers(2.5, 4), {"up": own_format("£0")}, "May £2.5, June £4.0"),
        (numbers(2.4, 4), {"extra": f'<dLbls>{own_format("£0")}<showVal val="1"/></dLbls>'}, "May £2, June £4"),
        (numbers(1, 3), {"extra": "<dLbls><showPercent/></dLbls>", "plot": "pieChart"}, "May 1 (25%), June 3 (75%)"),
        (numbers(1), {"extra": f"<bubbleSize>{numbers(9)}</bubbleSize>"}, "May 1 (size 9)"),
        (numbers(), {}, "Sheet1!B2:B3"),
        (numbers(1), {"categories": numbers(45365, code="yyyy-mm-dd")}, "2024-03-14 1"),
        (numbers(1), {"categories": numbers(45365), "across": own_format("mmm yyyy")}, "Mar 2024 1"),
        (
            numbers(1),
            {"categories": numbers(45365), "across": '<numFmt formatCode="yyyy" sourceLinked="1"/>'},
            "2024 1",
        ),
        (numbers(1), {"categories": numbers(366, code="yyyy-mm-dd"), "above": '<date1904 val="1"/>'}, "1905-01-01 1"),
    ],
)
def test_a_chart_s_numbers_and_dates_are_as_it_shows_them(values, settings, shown):
    assert chart(values, **settings) == [f"Pears: {shown}"]


def test_a_chart_in_millions_says_so():
    lines = chart(numbers(1_500_000, code="#,##0"), up='<dispUnits><builtInUnit val="millions"/></dispUnits>')
    assert lines == ["Pears (in units of 1,000,000): May 1.5"]


def test_an_outer_category_is_named_with_each_that_it_covers():
    levels = f"<lvl>{points('H1', 'H2', 'H1')}</lvl><lvl>{points(2030, None, 2031)}</lvl>"
    assert chart(numbers(1, 2, 3), levels) == ["Pears: 2030 H1 1, 2030 H2 2, 2031 H1 3"]


def test_a_label_written_on_a_point_stays_with_it():
    label = f'<dLbls><dLbl><idx val="1"/><tx><rich><p>{run("hail")}</p></rich></tx></dLbl></dLbls>'
    assert chart(numbers(3, 1), extra=label) == ["Pears: May 3, June 1 (hail)"]


def test_a_series_that_is_filtered_out_is_hidden():
    assert chart(numbers(3), plot="filteredBarSeries") == ["[hidden: Pears: May 3]"]


def test_a_waterfall_chart_is_read_like_any_other():
    names = '<strDim><lvl><pt idx="0">Start</pt><pt idx="1">Loss</pt></lvl></strDim>'
    values = '<numDim><lvl formatCode="0.0"><pt idx="0">9</pt><pt idx="1">-2</pt></lvl></numDim>'
    series = '<series><tx><txData><v>Cash</v></txData></tx><dataId val="0"/></series>'
    part = package(f'<chartData><data id="0">{names}{values}</data></chartData>{series}')
    assert chart_lines(part, "part.xml") == ["Cash: Start 9.0, Loss -2.0"]


def test_a_diagram_is_an_outline_in_its_own_order_even_with_a_loop():
    names = ["Baker", "Cook", "Miller", "Owner"]
    nodes = "".join(f'<pt modelId="{name}"><t><p>{run(name)}</p></t></pt>' for name in names)
    links = [("top", "Owner", 0), ("Owner", "Baker", 1), ("Owner", "Miller", 0), ("Baker", "Cook", 0)]
    links.append(("Cook", "Owner", 0))
    joined = "".join(f'<cxn srcId="{above}" destId="{below}" srcOrd="{order}"/>' for above, below, order in links)
    part = package(f'<ptLst>{nodes}<pt modelId="top"/></ptLst><cxnLst>{joined}</cxnLst>')
    assert diagram_lines(part, "part.xml") == ["Owner", "  Miller", "  Baker", "    Cook"]
