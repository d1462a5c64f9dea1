"""Files whose answer is only in a picture, and a sub-model that can see it. Their contents are fiction."""

import base64
import io
import json
import re

from PIL import Image, ImageDraw

BARS = {"North": ((200, 30, 30), 120), "South": ((30, 160, 60), 330), "West": ((40, 60, 200), 210)}
SENTENCE = "Sales rose in every region, as the chart shows."


def chart():
    picture = Image.new("RGB", (600, 400), "white")
    for index, (colour, height) in enumerate(BARS.values()):
        ImageDraw.Draw(picture).rectangle((60 + 180 * index, 380 - height, 180 + 180 * index, 380), colour)
    return picture


def saved(picture, form="PNG", **options):
    file = io.BytesIO()
    picture.save(file, form, **options)
    return file.getvalue()


def report(pages=2):
    """A PDF with the chart on its second page."""
    from reportlab.lib.utils import ImageReader
    from reportlab.pdfgen.canvas import Canvas

    out = io.BytesIO()
    canvas = Canvas(out, pagesize=(600, 800))
    for number in range(1, pages + 1):
        canvas.drawString(60, 700, SENTENCE if number == 2 else f"The branch at quay {number} opened in spring.")
        if number == 2:
            canvas.drawImage(ImageReader(chart()), 60, 300, 450, 300)
        for line in range(8):
            canvas.drawString(60, 240 - 14 * line, f"Remark {number}.{line}: stock was counted twice, and agreed.")
        canvas.showPage()
    canvas.save()
    return out.getvalue()


def pictures_in(received):
    """The pictures of a request, in any provider's format."""
    encoded = re.findall(r'[",](iVBORw0KGgo[\w+/=]+|/9j/[\w+/=]+)"', json.dumps(received.body))
    return [Image.open(io.BytesIO(base64.b64decode(each))) for each in encoded]


def seeing(received):
    """A sub-model that names the tallest bar by counting the pixels that it was sent."""
    if not (pictures := pictures_in(received)):
        return "NO PICTURE"
    counts = {colour: count for count, colour in pictures[0].convert("RGB").getcolors(1 << 24)}
    areas = {name: counts.get(colour, 0) for name, (colour, _) in BARS.items()}
    return f"The tallest bar is {max(areas, key=areas.get)}." if any(areas.values()) else "There is no chart."
