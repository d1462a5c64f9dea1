"""A click opens the right evidence, in JupyterLab and in a page that treats its output as VS Code does."""

import re

import pytest
from playwright.sync_api import expect

import rlm_workbench as rlm
from tests.support import story
from tests.support.lab import press, tile
from tests.support.story import LOOSE, QUESTION, STORY, reply

pytestmark = pytest.mark.slow

TERMS = "The fee is nine pounds a month. It may rise each May. The deposit is forty pounds."
TWO_QUOTES = """
cited = [{"ref": "terms.txt:L1", "quote": f"The {words} pounds"} for words in ("fee is nine", "deposit is forty")]
text = '"The fee is nine pounds" (terms.txt:L1) and "The deposit is forty pounds" (terms.txt:L1). See terms.txt:L1.'
SUBMIT(text, citations=cited)"""
# VS Code sets the HTML, and then runs a copy of each script as a child of the output's container.
AS_VS_CODE = """(html) => {
    const container = document.querySelector("#output"), element = document.createElement("div");
    element.innerHTML = html;
    container.append(element);
    for (const { textContent } of [...element.querySelectorAll("script")]) {
        const copy = Object.assign(document.createElement("script"), { textContent });
        container.append(copy);
        copy.remove();
    }
}"""
DARK_VS_CODE = """<body style="--vscode-editor-background:#1f1f1f; --vscode-editor-foreground:#ccc;
background:#1f1f1f; color:#ccc"><div id="output"></div>"""


def chosen(panels):
    return panels.locator(".source mark.chosen")


@pytest.mark.parametrize("has_kernel", [True, False])
def test_two_quotes_that_share_a_ref_each_open_their_own_words(lab, server, has_kernel):
    story.tell(server, [reply(TWO_QUOTES)])
    lab.write(f"terms = {{'terms.txt': {TERMS!r}}}", "%%rlm terms --contract loose --out run\nWhat is owed?", "run")
    lab.run_all()
    panels = lab.output(1 if has_kernel else 2)
    fee, deposit = "The fee is nine pounds", "The deposit is forty pounds"
    for index, quotes in enumerate([[fee], [deposit], [fee, deposit]]):
        panels.locator(".answer .prose .ref").nth(index).click()
        expect(chosen(panels)).to_have_text(quotes)


def test_a_note_opens_all_its_quotes_each_under_its_role_and_a_quote_only_itself(lab, server):
    sides = f"evidence=[{story.NO_AUDIT!r}], counter_evidence=[{{'ref': 'bakery.txt:L10', 'quote': {story.AUDIT!r}}}]"
    story.tell(server, [reply(f"add_note('claim', claim='No audits', {sides}, status='disputed')")])
    panels = lab.start(STORY.format("--step"))
    press(panels, "Run cell")
    panels.locator("tr.note").press("Enter")
    expect(panels.locator(".source h5")).to_have_text(["Evidence", "Counter evidence"])
    expect(panels.locator(".source .where code")).to_contain_text(["cinema.txt", "bakery.txt"])
    panels.locator("tr.note q").last.click()
    expect(panels.locator(".source .where code")).to_have_text([re.compile("bakery.txt")])


def test_an_earlier_turn_shows_the_tiles_counts_and_strikes_of_that_time(lab, server):
    see = "llm_query(context['gym.txt'][{}])\nadd_note('finding', text='Part {}')"
    story.tell(server, [reply(see.format(":130", "one")), reply(see.format("130:", "two")), reply("print(3)")])
    panels = lab.start(LOOSE.format("--step"))
    for notes in (1, 2):
        press(panels, "Run cell")
        expect(panels.locator("details.turn")).to_have_count(notes + 1)
    press(panels.locator(".note").first, "Strike")
    expect(panels.locator(".note.struck")).to_have_count(1)
    expect(tile(panels, "gym")).to_have_class("sub")
    tile(panels, "gym").click()
    expect(panels.locator(".source mark.sub")).to_contain_text("insures")

    press(panels, "After turn 1")
    expect(panels.locator(".source")).to_be_hidden()
    expect(tile(panels, "gym")).to_have_class(re.compile("sub little"))
    expect(panels.locator(".kind h5")).to_have_text("Finding (1)")
    expect(panels.locator(".note.struck")).to_have_count(0)
    tile(panels, "gym").click()
    expect(panels.locator(".source mark.sub")).not_to_contain_text("insures")

    press(panels, "Latest")
    expect(panels.locator(".kind h5")).to_have_text("Finding (2)")
    for word, count in (("strike", 0), ("turn", 0), ("part t", 1)):
        panels.get_by_label("Filter the notes").fill(word)
        expect(panels.locator(".note:visible")).to_have_count(count)


def test_in_the_dock_a_tiles_source_opens_in_sight(lab):
    lab.page.set_viewport_size({"width": 1400, "height": 700})
    try:
        lab.start(STORY.format("--dock"))
        dock = lab.page.locator("#jp-right-stack .rlm")
        tile(dock, "vet").click()
        expect(dock.locator(".source")).to_contain_text(story.UNREAD)
        expect(dock.locator(".source")).to_be_in_viewport(ratio=0.95)
    finally:
        lab.page.set_viewport_size({"width": 1400, "height": 1300})


def test_an_answer_that_is_a_wide_table_keeps_its_words_whole(lab, server):
    row = "{'lease': name, **{f'clause_{n}': text[:120] for n in range(8)}, 'rent': 1250.5}"
    story.tell(server, [reply(f"SUBMIT([{row} for name, text in context.items()])")])
    table = lab.start(LOOSE.format("")).locator(".answer table")
    lines = "cell => { const all = new Range(); all.selectNodeContents(cell); return all.getClientRects().length }"
    for whole in ("bookshop.txt", "1250.5"):
        assert table.get_by_role("cell", name=whole, exact=True).first.evaluate(lines) == 1
    assert table.locator("td").nth(1).evaluate(lines) <= 6


def test_as_vs_code_shows_it_the_snapshot_comes_alive_in_the_dark_themes_colours(lab, server):
    runs = [rlm.ask(f"{QUESTION} {n}", story.leases(), contract="document", **story.tell(server)) for n in (1, 2)]
    page = lab.browser.new_page(offline=True)
    page.set_content(DARK_VS_CODE)
    page.evaluate(AS_VS_CODE, "<hr>".join(run._repr_html_() for run in runs))
    expect(page.locator(".rlm.scripted")).to_have_count(2)
    panels = page.locator(".rlm").last
    panels.locator(".evidence .ref", has_text="hotel").click()
    expect(chosen(panels)).to_have_text(story.AUDIT)
    expect(panels.locator(".answer .prose")).to_have_css("color", "rgb(204, 204, 204)")
    expect(panels).to_have_css("background-color", "rgb(31, 31, 31)")
    page.close()


def test_exported_text_makes_no_link_diagram_or_formula_in_jupyterlab(lab, server):
    text = "See https://example.invalid/x, www.example.invalid or me@example.invalid: \\(a\\) "
    text += "\\begin{equation}b\\end{equation}\n\n```mermaid\ngraph TD; A-->B\n```\n\n```math\nc\n```"
    story.tell(server, [reply(f"SUBMIT(bytes.fromhex({text.encode().hex()!r}).decode())")])
    show = "display({'text/markdown': run.to_markdown('run.md').read_text() + '\\n\\n$z$'}, raw=True)"
    lab.start(LOOSE.format(""), show)
    lab.run(1)
    shown = lab.output(1)
    expect(shown.locator("mjx-container")).to_have_count(1)  # the one that this test added
    for typed in ("https://example.invalid/x", "me@example.invalid", "\\begin{equation}b", "graph TD; A-->B"):
        expect(shown).to_contain_text(typed)
    expect(shown.locator("a:not(.jp-InternalAnchorLink), .jp-RenderedMermaid, .language-math")).to_have_count(0)
