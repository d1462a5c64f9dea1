"""A click on a citation of a PDF shows the page, with the quote highlighted."""

import io
import random
import re
from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

import rlm_workbench as rlm
from tests.support import charts, story
from tests.support.files import pdf, write
from tests.support.story import reply

pytestmark = pytest.mark.slow

CITING = f"""
cited = [{{"ref": "report.pdf:p2", "quote": quote}} for quote in ({charts.SENTENCE!r}, "Remark 2.7: stock was counted")]
SUBMIT("Sales rose.", citations=cited)"""


def check_pages(panels):
    """Each highlight is in view, at the height at which the PDF draws its line, and over ink."""
    for index, from_the_top in enumerate([100 / 800, 658 / 800]):
        panels.locator(".answer li .ref").nth(index).click()
        expect(panels.locator(".source mark.chosen")).to_contain_text(["Sales", "Remark"][index])
        highlight = panels.locator(".sheet mark")
        expect(highlight).to_be_in_viewport()
        page, box = panels.locator(".sheet img").bounding_box(), highlight.bounding_box()
        assert (box["x"] - page["x"]) / page["width"] == pytest.approx(0.1, abs=0.01)
        assert (box["y"] + box["height"] - page["y"]) / page["height"] == pytest.approx(from_the_top, abs=0.01)
        assert Image.open(io.BytesIO(highlight.screenshot())).convert("L").getextrema()[0] < 110


@pytest.mark.parametrize("has_kernel", [True, False])
def test_in_jupyterlab(lab, server, has_kernel):
    write({lab.folder / "report.pdf": charts.report()})
    story.tell(server, [reply(CITING)])
    lab.write("report = rlm.load('report.pdf')", "%%rlm report --contract loose --out run\nDid sales rise?", "run")
    lab.run_all()
    check_pages(lab.output(1 if has_kernel else 2))


def test_in_an_exported_page_which_holds_only_the_cited_page_and_that_once(lab, scripted):
    write({"report.pdf": charts.report()})
    exported = scripted.ask(CITING, context=rlm.load("report.pdf"), contract="loose").to_html("run.html")
    assert exported.read_text(encoding="utf-8").count("data:image/") == 1
    page = lab.browser.new_page()
    page.goto(Path(exported).resolve().as_uri())
    check_pages(page)
    page.close()


def test_saved_output_keeps_as_many_pages_as_fit_and_the_text_of_every_citation(scripted):
    chance = random.Random(1)
    lines = [[f"Entry {page}.{n} {chance.randbytes(30).hex()}" for n in range(20)] for page in range(40)]
    write({"ledger.pdf": pdf(["\n".join(page) for page in lines])})
    cited = [{"ref": f"ledger.pdf:p{number}", "quote": page[3]} for number, page in enumerate(lines, 1)]
    run = scripted.ask(f"SUBMIT('All.', citations={cited})", context=rlm.load("ledger.pdf"), contract="loose")
    html = run._repr_html_()
    assert 600_000 < len(html.encode()) <= 800_000
    assert 3 < html.count("data:image/") < 40
    assert len(re.findall(r'mark class=\\"chosen', html)) == 40
