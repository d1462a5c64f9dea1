import copy
import io
import zipfile

import pptx
import pytest
from lxml import etree
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import MSO_SHAPE
from pptx.opc.package import Part
from pptx.opc.packuri import PackURI
from pptx.util import Inches

from rlm_workbench.context.files.slides import read_slides
from rlm_workbench.errors import Error

WHITE, NAVY, BLACK = RGBColor(255, 255, 255), RGBColor(0, 0, 90), RGBColor(0, 0, 0)
TITLE_AND_BODY, COMPARISON, BLANK = 1, 4, 6


@pytest.fixture
def deck():
    return pptx.Presentation()


@pytest.fixture
def slide(deck):
    return add_slide(deck)


def add_slide(deck, layout=BLANK):
    return deck.slides.add_slide(deck.slide_layouts[layout])


def saved(deck):
    data = io.BytesIO()
    deck.save(data)
    return data.getvalue()


def read(deck):
    return read_slides("a.pptx", saved(deck))


def lines(deck):
    return [line for line in read(deck).text.splitlines() if line]


def box(holder, text, left=1, top=1, width=3, height=0.5, colour=None):
    shape = holder.shapes.add_textbox(*map(Inches, (left, top, width, height)))
    shape.text = text
    if colour:
        font_of(shape).color.rgb = colour
    return shape


def font_of(shape):
    return shape.text_frame.paragraphs[0].runs[0].font


def paint(holder, colour):
    holder.fill.solid()
    holder.fill.fore_color.rgb = colour


def panel(slide, colour):
    paint(slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, 0, 0, Inches(5), Inches(2)), colour)


def picture(colour="teal"):
    data = io.BytesIO()
    Image.new("RGB", (200, 100), colour).save(data, "PNG")
    return data


def xml(markup):
    spaces = " ".join(f'xmlns:{prefix}="{pptx.oxml.ns.namespaces(prefix)[prefix]}"' for prefix in ("a", "p", "r"))
    return etree.fromstring(f"<root {spaces}>{markup}</root>")[0]


def attach(owner, kind, name, markup):
    part = Part(PackURI(f"/ppt/{name}.xml"), "application/xml", owner.part.package, markup.encode())
    return owner.part.relate_to(part, f"http://example.org/relationships/{kind}")


def test_placeholders_are_read_where_the_layout_puts_them(deck):
    slide = add_slide(deck, COMPARISON)
    for shape, text in zip(slide.placeholders, ["Shifts", "Morning", "Goats", "Night", "Gates"], strict=True):
        shape.text = text
    for shape in reversed(list(slide.placeholders)):
        slide.shapes._spTree.append(shape._element)
    assert lines(deck) == ["# Shifts", "Morning", "Goats", "Night", "Gates"]


def test_a_group_s_shapes_are_read_where_the_group_moves_and_turns_them(deck, slide):
    group = slide.shapes.add_group_shape()
    box(group, "last", top=30)
    box(group, "second", top=40)
    group.top, group.height, group.rotation = Inches(3), Inches(2), 180
    box(slide, "first", top=1)
    box(slide, "between", top=3.8)
    assert lines(deck) == ["first", "second", "between", "last"]


def test_bold_headings_keep_their_columns_and_bold_labels_their_rows(deck):
    for bold in ("ad", "abc"):
        slide = add_slide(deck)
        for text in "fbdace":
            column, row = divmod("abcdef".index(text), 3)
            font_of(box(slide, text, left=1 + 4 * column, top=1 + row)).bold = text in bold
    assert "".join(lines(deck)) == "abcdef" + "adbecf"


def test_a_slide_in_hebrew_is_read_from_the_right(deck, slide):
    box(slide, "שני", left=1)
    box(slide, "ראשון", left=5)
    assert lines(deck) == ["ראשון", "שני"]


def test_a_list_takes_its_letters_from_the_layout(deck):
    style = deck.slide_layouts[TITLE_AND_BODY].placeholders[1]._element.find(".//{*}lstStyle")
    style.append(xml('<a:lvl1pPr><a:buAutoNum type="alphaLcParenR"/></a:lvl1pPr>'))
    add_slide(deck, TITLE_AND_BODY).placeholders[1].text = "Sow\nReap"
    assert lines(deck) == ["a) Sow", "b) Reap"]


def test_a_merged_cell_stands_in_each_place_that_it_covers(deck, slide):
    table = slide.shapes.add_table(3, 3, 0, 0, Inches(6), Inches(3)).table
    table.cell(0, 0).merge(table.cell(1, 1))
    for row, column, text in [(0, 0, "Upper"), (1, 1, "stale"), (1, 2, "red | black"), (2, 1, "two\vlines")]:
        table.cell(row, column).text = text
    table.cell(2, 2)._tc.set("gridSpan", "1000000000")
    assert lines(deck) == ["| Upper | Upper |  |", "| Upper | Upper | red \\| black |", "|  | two lines |  |"]


def test_an_equation_is_read_and_its_stand_in_picture_is_not(deck, slide):
    shape = box(slide, "Fill to ")._element
    fraction = "<f><num><r><t>3</t></r></num><den><r><t>4</t></r></den></f>"
    shape.find(".//{*}p").append(xml(f"<m><oMath>{fraction}</oMath></m>"))
    choices = xml("<AlternateContent><Choice/><Fallback/></AlternateContent>")
    choices[0].append(shape)
    choices[1].append(slide.shapes.add_picture(picture(), 0, 0)._element)
    slide.shapes._spTree.append(choices)
    assert lines(deck) == ["Fill to 3/4"]


def test_comments_of_both_kinds_come_with_their_authors_and_replies(deck, slide):
    def body(text):
        return f"<txBody><p><r><t>{text}</t></r></p></txBody>"

    attach(deck, "commentAuthors", "old", '<list><cmAuthor id="0" name="Ada"/></list>')
    attach(deck, "authors", "new", '<list><author id="{B}" name="Bo"/><author id="{C}" name="Cy"/></list>')
    attach(slide, "comments", "first", '<list><cm authorId="0"><text>Too\nsoon</text></cm></list>')
    reply = f'<replyLst><reply authorId="{{C}}">{body("Yes")}</reply></replyLst>'
    thread = f'<list><cm authorId="{{B}}" status="resolved">{reply}{body("Sure?")}</cm></list>'
    attach(add_slide(deck), "comments", "second", thread)
    assert lines(deck) == ["[comment by Ada: Too soon]", "[comment by Bo (resolved): Sure?]", "[comment by Cy: Yes]"]


def test_a_hidden_slide_keeps_its_number_and_is_marked_on_every_line(deck):
    slide = add_slide(deck, TITLE_AND_BODY)
    slide.shapes.title.text, slide.placeholders[1].text = "Old plan", "Sell\nLeave"
    slide._element.set("show", "0")
    box(add_slide(deck), "Stay")
    assert lines(deck) == ["# [hidden: Old plan]", "[hidden: Sell]", "[hidden: Leave]", "Stay"]
    assert [section.title for section in read(deck).sections] == ["[hidden: Old plan]", "Slide 2"]


def test_shapes_that_are_switched_off_covered_or_off_the_slide_are_hidden(deck, slide):
    box(slide, "covered")
    panel(slide, BLACK)
    box(slide, "off", top=3)._element.find(".//{*}cNvPr").set("hidden", "1")
    group = slide.shapes.add_group_shape()
    box(group, "grouped", top=4)
    group._element.find(".//{*}cNvPr").set("hidden", "1")
    box(slide, "outside", left=11)
    box(slide, "at the edge", left=9, top=6)
    assert lines(deck) == ["at the edge", *(f"[hidden: {text}]" for text in ("covered", "off", "grouped", "outside"))]


def test_a_shape_that_an_animation_brings_in_is_not_hidden(deck, slide):
    shape = box(slide, "flies in", left=11)
    slide._element.append(xml(f'<p:timing><p:spTgt spid="{shape.shape_id}"/></p:timing>'))
    assert lines(deck) == ["flies in"]


def test_text_in_the_colour_behind_it_is_hidden(deck, slide):
    panel(slide, NAVY)
    box(slide, "navy on a panel", colour=NAVY)
    box(slide, "white", top=3, colour=WHITE)
    font_of(box(slide, "by theme", top=4)).color.theme_color = MSO_THEME_COLOR.BACKGROUND_1
    font_of(box(slide, "tiny", top=5)).size = pptx.util.Pt(1)
    cell = slide.shapes.add_table(1, 1, 0, Inches(6), Inches(3), Inches(1)).table.cell(0, 0)
    cell.text = "cell"
    paint(cell, NAVY)
    font_of(cell).color.rgb = NAVY
    dark = add_slide(deck)
    paint(dark.background, BLACK)
    box(dark, "black")
    hidden = [f"[hidden: {text}]" for text in ("navy on a panel", "white", "by theme", "tiny")]
    assert lines(deck) == [*hidden, "| [hidden: cell] |", "[hidden: black]"]


def test_white_text_on_anything_else_is_seen(deck, slide):
    panel(slide, NAVY)
    box(slide, "panel", colour=WHITE)
    slide.shapes.add_shape(MSO_SHAPE.OVAL, 0, Inches(3), Inches(2), Inches(1)).text = "styled"
    slide.shapes.add_picture(picture(), 0, Inches(5), Inches(5))
    box(slide, "photo", top=6, colour=WHITE)
    dark = add_slide(deck)
    paint(dark.background, NAVY)
    box(dark, "background", colour=WHITE)
    banded = add_slide(deck, TITLE_AND_BODY)
    panel(banded, NAVY)
    banded.slide_layout.shapes._spTree.append(banded.shapes[-1]._element)
    box(banded, "layout", colour=WHITE)
    text = read(deck).text
    assert "hidden" not in text and all(word in text for word in ("panel", "styled", "photo", "background", "layout"))


def test_a_footer_and_the_master_s_own_text_are_given_once_without_numbers_or_today_s_date(deck):
    for text in ("One", "Two"):
        slide = add_slide(deck)
        box(slide, text)
        for shape in slide.slide_layout.placeholders:
            slide.shapes._spTree.append(copy.deepcopy(shape._element))
        slide.shapes[2].text = "Draft 4"
    deck.slide_master.shapes._spTree.append(box(slide, "Members only")._element)
    assert lines(deck) == ["One", "Members only", "Footer: Draft 4", "Two"]


def test_pictures_and_charts_stand_in_their_places_and_notes_come_last(deck, slide):
    slide.notes_slide.notes_text_frame.text = "Speak slowly"
    box(slide, "below", top=6)
    data = CategoryChartData(number_format="0%")
    data.categories = ["May"]
    data.add_series("Ripe", [0.4])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, Inches(4), Inches(4), Inches(1), data)
    slide.shapes.add_picture(picture(), 0, Inches(2))._element.find(".//{*}cNvPr").set("descr", "The barn")
    box(slide, "above")
    assert lines(deck) == [
        "above",
        "[figure 1, not read: The barn]",
        "Ripe: May 40%",
        "below",
        "Notes:",
        "Speak slowly",
    ]


def test_a_diagram_stands_in_its_place(deck, slide):
    box(slide, "below", top=6)
    link = attach(
        slide, "diagramData", "data", "<model><ptLst><pt><t><p><r><t>Mill</t></r></p></t></pt></ptLst></model>"
    )
    frame = slide.shapes.add_table(1, 1, 0, 0, 9, 9)._element
    table = frame.find(".//{*}tbl")
    table.getparent().replace(table, xml(f'<relIds r:dm="{link}"/>'))
    assert lines(deck) == ["Mill", "below"]


def test_a_cropped_picture_is_kept_as_it_shows(deck, slide):
    slide.shapes.add_picture(picture(), 0, 0).crop_right = 0.25
    assert read(deck).figures[0].picture().size == (150, 100)


def test_picture_fills_and_backgrounds_are_figures(deck, slide):
    def fill(colour):
        _, link = slide.part.get_or_add_image_part(picture(colour))
        return f'<a:blipFill><a:blip r:embed="{link}"/></a:blipFill>'

    plain = box(slide, "Orchard")._element.find(".//{*}noFill")
    plain.getparent().replace(plain, xml(fill("green")))
    slide._element.cSld.insert(0, xml(f"<p:bg><p:bgPr>{fill('blue')}</p:bgPr></p:bg>"))
    assert lines(deck) == ["[figure 1, not read]", "Orchard", "[figure 2, not read: background]"]


def test_a_video_and_an_embedded_file_are_marked_as_not_read(deck, slide):
    slide.shapes.add_movie(io.BytesIO(b"film"), 0, 0, 99, 99, poster_frame_image=picture(), mime_type="video/mp4")
    slide.shapes.add_ole_object(io.BytesIO(b"sheet"), pptx.enum.shapes.PROG_ID.XLSX, 0, Inches(3))
    text = read(deck).text
    assert "not read: video]" in text and "not read: embedded Excel.Sheet.12]" in text


def without(data, ending):
    kept = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(kept, "w") as target:
        for name in source.namelist():
            if not name.endswith(ending):
                target.writestr(name, source.read(name))
    return kept.getvalue()


@pytest.mark.parametrize("lost", ["theme1.xml", "slideMaster1.xml", "slideLayout7.xml", "slide1.xml.rels"])
def test_a_deck_that_has_lost_its_template_still_gives_its_text(deck, slide, lost):
    box(slide, "Pears")
    assert read_slides("a.pptx", without(saved(deck), lost)).text.strip() == "Pears"


def test_a_deck_that_has_lost_a_slide_is_refused_with_its_name(deck, slide):
    with pytest.raises(Error, match=r"damaged.*slide1\.xml"):
        read_slides("a.pptx", without(saved(deck), "slide1.xml"))


def test_a_chart_that_is_drawn_of_bare_shapes_is_an_unread_figure_and_one_panel_is_not(deck, slide):
    box(slide, "Sales")
    slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, Inches(1), Inches(3), Inches(1), Inches(1))
    assert lines(deck) == ["Sales"]
    for height in (2, 3, 4):
        slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, Inches(height), Inches(3), Inches(1), Inches(height))
    assert lines(deck) == ["Sales", "[figure 1, not read: drawing]"]


def test_boxes_that_a_connector_joins_keep_their_words_and_are_an_unread_figure(deck, slide):
    first, second = box(slide, "Order"), box(slide, "Delivery", top=3)
    arrow = slide.shapes.add_connector(1, 0, 0, 0, 0)
    arrow.begin_connect(first, 2)
    arrow.end_connect(second, 0)
    assert lines(deck) == ["Order", "Delivery", "[figure 1, not read: drawing]"]
