"""Typesets the review, from a small subset of Markdown, with bookmarks and page furniture."""

from pathlib import Path
from xml.sax.saxutils import escape

from reportlab.lib import colors
from reportlab.lib.pagesizes import LETTER
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Flowable, PageBreak, Paragraph, SimpleDocTemplate, Spacer, Table
from reportlab.platypus.tableofcontents import TableOfContents

TITLE = "Incident review: checkout outage of March 11, 2025"
MARGIN = 80
WIDTH = LETTER[0] - 2 * MARGIN
INK = colors.HexColor("#23405a")
BODY = ParagraphStyle("body", fontName="Times-Roman", fontSize=12, leading=17.5, spaceAfter=9)
CELL = ParagraphStyle("cell", fontName="Helvetica", fontSize=9, leading=12)
HEADING = ParagraphStyle("heading", fontName="Helvetica-Bold", textColor=INK, keepWithNext=True)
COVER = ParagraphStyle("cover", HEADING, fontSize=26, leading=32, spaceAfter=28)
CHAPTER = ParagraphStyle("chapter", HEADING, fontSize=18, leading=23, spaceAfter=14)
SECTION = ParagraphStyle("section", HEADING, fontSize=13, leading=17, spaceBefore=12, spaceAfter=6)
ENTRY = ParagraphStyle("entry", HEADING, fontSize=10, leading=13, spaceBefore=6, spaceAfter=3)
STYLES = {"#": CHAPTER, "##": SECTION, "###": ENTRY}


class Review(SimpleDocTemplate):
    def afterFlowable(self, flowable: Flowable) -> None:
        if isinstance(flowable, Paragraph) and flowable.style in (CHAPTER, SECTION):
            title = flowable.getPlainText()
            self.canv.bookmarkPage(title)
            self.canv.addOutlineEntry(title, title, level=int(flowable.style is SECTION), closed=True)
            if flowable.style is CHAPTER:
                self.notify("TOCEntry", (0, title, self.page))


def draw_furniture(canvas: Canvas, _: object) -> None:
    canvas.setFont("Helvetica", 8)
    canvas.setFillColor(colors.grey)
    canvas.drawString(MARGIN, LETTER[1] - 48, TITLE)
    canvas.drawRightString(MARGIN + WIDTH, LETTER[1] - 48, "Brindlewick Goods (fiction)")
    canvas.drawCentredString(LETTER[0] / 2, 44, f"Page {canvas.getPageNumber()}")


def table(block: str) -> Table:
    rows = [line.removeprefix("| ").split(" | ") for line in block.splitlines()]
    needs = [
        max(stringWidth(cell, CELL.fontName, CELL.fontSize) for cell in column) + 14
        for column in zip(*rows, strict=True)
    ]
    # Short columns keep their width, and those that hold sentences share what is left.
    long = [need for need in needs if need > 130] or needs
    spare = WIDTH - sum(needs) + sum(long)
    return Table(
        [[Paragraph(escape(cell), CELL) for cell in row] for row in rows],
        colWidths=[need * spare / sum(long) if need in long else need for need in needs],
        repeatRows=1,
        spaceAfter=12,
        style=[
            ("BACKGROUND", (0, 0), (-1, 0), colors.HexColor("#dde6ee")),
            ("LINEBELOW", (0, 0), (-1, -1), 0.25, colors.lightgrey),
            ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ],
    )


def write_pdf(text: str, path: Path) -> None:
    """Blank lines separate blocks: headings, paragraphs, tables whose rows start with a bar, {page} and {contents}."""
    story: list[Flowable] = [Spacer(0, 150), Paragraph(TITLE, COVER)]
    for block in filter(None, map(str.strip, text.split("\n\n"))):
        mark, _, rest = block.partition(" ")
        if mark == "|":
            story.append(table(block))
        elif mark == "{page}":
            story.append(PageBreak())
        elif mark == "{contents}":
            story += [PageBreak(), Paragraph("Contents", COVER), TableOfContents(levelStyles=[BODY], dotsMinLevel=0)]
        elif mark in STYLES:
            if mark == "#":
                story.append(PageBreak())
            story.append(Paragraph(escape(rest), STYLES[mark]))
        else:
            story.append(Paragraph(escape(block), BODY))
    review = Review(
        str(path), pagesize=LETTER, leftMargin=MARGIN - 6, rightMargin=MARGIN - 6, title=TITLE, invariant=True
    )
    review.multiBuild(story, onLaterPages=draw_furniture)
