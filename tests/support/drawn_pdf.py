"""PDFs that are drawn stroke by stroke, on a page of 600 by 800 points whose heights count from the foot."""

import io

from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName, PDFString
from reportlab.pdfgen.canvas import Canvas

from rlm_workbench.context.files.pdf import read_pdf


class Page(Canvas):
    def __init__(self):
        self.out = io.BytesIO()
        super().__init__(self.out, pagesize=(600, 800))

    def put(self, x, y, text, size=12, font="Helvetica"):
        """Draws the text, and returns where it ends."""
        self.setFont(font, size)
        self.drawString(x, y, text)
        return x + self.stringWidth(text)

    def rows(self, xs, y, rows, pitch=16):
        for number, row in enumerate(rows):
            for x, cell in zip(xs, row, strict=True):
                if cell:
                    self.put(x, y - pitch * number, cell)

    def raw(self, operators):
        self.setFont("Helvetica", 12)  # which is then /F1
        self.addLiteral(operators)

    def annotate(self, kind, rect, **entries):
        values = {
            key: PDFString(value) if isinstance(value, str) else PDFArray(value) if isinstance(value, list) else value
            for key, value in entries.items()
        }
        self._addAnnotation(
            PDFDictionary({"Type": PDFName("Annot"), "Subtype": PDFName(kind), "Rect": PDFArray(rect), **values})
        )

    def load(self):
        self.save()
        return read_pdf("a.pdf", self.out.getvalue())

    def lines_read(self):
        return self.load().text.splitlines()


def by_hand(content, glyphs=(), font="Helvetica", encoding="", catalog="", resources="", more=()):
    """Loads a page with one font, /F1. Its codes from A onwards stand for `glyphs`. `more` are objects from 7 on."""
    pairs = "".join(f"<{65 + code:02X}> <{glyph.encode('utf-16-be').hex()}>\n" for code, glyph in enumerate(glyphs))
    unicode_map = "begincmap 1 begincodespacerange <00> <FF> endcodespacerange "
    unicode_map += f"{len(glyphs)} beginbfchar\n{pairs}endbfchar endcmap"
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R "
        f"/Resources << /Font << /F1 5 0 R >> {resources} >> >>",
        f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        f"<< /Type /Font /Subtype /Type1 /BaseFont /{font} {encoding} {'/ToUnicode 6 0 R' if glyphs else ''} >>",
        f"<< /Length {len(unicode_map)} >>\nstream\n{unicode_map}\nendstream",
        *more,
    ]
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    return read_pdf("a.pdf", f"%PDF-1.5\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF".encode("latin-1"))
