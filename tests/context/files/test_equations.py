import pytest
from lxml import etree

from rlm_workbench.context.files.equations import equation_text


def run(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


def built(tag, settings="", **parts):
    inner = "".join(f"<m:{name}>{part if '<' in part else run(part)}</m:{name}>" for name, part in parts.items())
    return f"<m:{tag}><m:{tag}Pr>{settings}</m:{tag}Pr>{inner}</m:{tag}>"


HALF = built("f", num="1", den="2")
ROW = f"<m:mr><m:e>{run(1)}</m:e><m:e>{run(0)}</m:e></m:mr>"


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        (built("f", num="3", den="4"), "3/4"),
        (built("f", num="a+b", den="2c"), "(a+b)/(2c)"),
        (built("f", num="(a)+(b)", den="(c+d)"), "((a)+(b))/(c+d)"),
        (built("f", num=HALF, den="3"), "(1/2)/3"),
        (run(2) + HALF, "2 1/2"),
        (HALF + run("x"), "(1/2)x"),
        (built("sSup", e=HALF, sup="n"), "(1/2)^{n}"),
        (built("sSubSup", e="\U0001d465", sub="i", sup="2"), "x_{i}^{2}"),
        (built("rad", '<m:degHide m:val="1"/>', deg="", e="x+1"), "√(x+1)"),
        (built("rad", deg="3", e="8"), "root(3, 8)"),
        (built("nary", '<m:chr m:val="∑"/>', sub="i=1", sup="n", e="i"), "∑_{i=1}^{n} i"),
        (built("nary", sub="0", sup="1", e="x"), "∫_{0}^{1} x"),
        (built("func", fName="sin", e="x"), "sin x"),
        (built("d", '<m:begChr m:val="["/><m:endChr m:val="]"/>', e=f"<m:m>{ROW}{ROW}</m:m>"), "[1, 0; 1, 0]"),
        (built("d", e=built("f", '<m:type m:val="noBar"/>', num="n", den="k")), "(n; k)"),
        (built("acc", e="p"), "p\u0302"),
        (f"{run('x=')}<w:del>{run(3)}</w:del><w:ins>{run(4)}</w:ins>", "x=[struck: 3][inserted: 4]"),
    ],
)
def test_an_office_equation_is_one_line_that_means_the_same(markup, text):
    assert equation_text(etree.fromstring(f'<m:oMath xmlns:m="urn:m" xmlns:w="urn:w">{markup}</m:oMath>')) == text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<mfrac> <mn>3</mn> <!-- of --> <mn>4</mn> </mfrac>", "3/4"),
        ("<mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac>", "1/x^{2}"),
        (
            "<msqrt><mi>a</mi><mo>+</mo><mi>b</mi></msqrt><mo>=</mo><mroot><mi>c</mi><mn>3</mn></mroot>",
            "√(a+b)=root(3, c)",
        ),
        ("<munderover><mo>∑</mo><mn>1</mn><mi>n</mi></munderover><mi>k</mi>", "∑_{1}^{n} k"),
        ("<mfenced><mi>a</mi><mi>b</mi></mfenced>", "(a,b)"),
        ("<mtable><mtr><mtd><mn>1</mn></mtd><mtd><mn>2</mn></mtd></mtr><mtr><mtd>3</mtd></mtr></mtable>", "1, 2; 3"),
        ("<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>", "_{6}^{14}C"),
        ("<semantics><mi>x</mi><annotation>\\mathit{x}</annotation></semantics>", "x"),
        ("<mn>2</mn><mo>&#x2062;</mo><mn>3</mn>", "2⋅3"),
        ("<mn>2</mn><mo>&#x2062;</mo><mi>x</mi>", "2x"),
    ],
)
def test_mathml_is_one_line_that_means_the_same(markup, text):
    assert equation_text(etree.fromstring(f"<math>{markup}</math>")) == text


def test_an_equation_nested_beyond_reason_keeps_its_numbers_apart():
    markup = "<mrow>" * 1500 + "<mn>3</mn><mn>4</mn>" + "</mrow>" * 1500
    assert equation_text(etree.fromstring(markup, etree.XMLParser(huge_tree=True))) == "3 4"
