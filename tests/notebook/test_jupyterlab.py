"""The panels in real JupyterLab. The tests share one server and, until one restarts it, one kernel."""

import asyncio
import re
import threading

import nbformat
import pytest
from nbconvert import HTMLExporter
from playwright.sync_api import expect

import rlm_workbench as rlm
from tests.support import story
from tests.support.lab import button, press, tile
from tests.support.server import Scripted
from tests.support.story import LOOSE, MARKUP, QUESTION, STORY, reply

pytestmark = pytest.mark.slow


def test_the_panels_change_while_run_all_blocks(lab, server):
    gates, replies = [threading.Event() for _ in range(3)], iter(story.REPLIES)

    async def held_back(_):
        await asyncio.to_thread(gates[len(server.sent("root")) - 1].wait, 60)
        return Scripted(next(replies), piece_delay=0.15)

    server.script("root", held_back)
    lab.write(STORY.format(""), "print('then', run.status)")
    lab.run_all(wait=False)
    panels = lab.output(0)
    expect(panels.locator(".transcript")).to_contain_text("waiting for the model")
    expect(panels.locator(".group")).to_have_count(20)
    gates[0].set()
    expect(panels.locator(".stream")).to_contain_text("I will start")
    expect(panels.locator(".note")).to_have_count(1)
    expect(panels.locator(".lane .pass")).to_have_text(["scan", "focus"])
    expect(tile(panels, "bakery")).to_have_class(re.compile("noted"))
    expect(tile(panels, "gym")).to_have_class("")
    tile(panels, "vet").click()
    expect(panels.locator(".source")).to_contain_text(story.UNREAD)
    gates[1].set()
    expect(tile(panels, "gym")).to_have_class("sub")
    expect(panels.locator(".note")).to_have_count(3)
    expect(lab.output(1)).to_have_text("")
    gates[2].set()
    expect(lab.output(1)).to_contain_text("then answered")
    expect(tile(panels, "bakery")).to_have_class(re.compile("cited"))
    expect(panels.locator(".source")).to_contain_text(story.UNREAD)


def test_hover_click_and_keys_link_the_panels(lab):
    panels = lab.start(STORY.format(""))
    tile(panels, "gym").hover()
    expect(panels.locator(".readout")).to_contain_text(re.compile(r"gym.txt:L1-L10.*sent to a sub-model"))
    panels.locator(".evidence .ref", has_text="hotel").press("Enter")
    expect(panels.locator(".source mark.chosen").first).to_contain_text("The landlord may")
    expect(panels.locator(".group:has(.lit)")).to_have_text(["hotel.txt"])
    lab.page.keyboard.press("Escape")
    expect(panels.locator(".source")).to_be_hidden()
    panels.locator("tr.note").first.press("Enter")
    expect(panels.locator(".group:has(.lit)")).to_have_text(["cinema.txt"])
    for key in ("End", "ArrowLeft", "ArrowDown", "Enter"):
        panels.locator(".map").press(key)
    expect(panels.locator(".source")).to_contain_text(story.UNREAD)
    press(panels, "Previous chunk")
    expect(panels.locator(".source")).to_contain_text("The tailor insures")
    press(panels, "Close")

    press(panels, "After turn 1")
    expect(panels.locator(".note:visible")).to_have_count(1)
    expect(tile(panels, "gym")).to_have_class("")
    expect(tile(panels, "bakery")).to_have_class(re.compile("noted"))
    expect(panels.locator(".lane .asking.later")).to_have_count(2)
    expect(panels.locator(".meter").first).to_contain_text("Turns 1 of 30")
    press(panels, "Latest")
    expect(panels.locator(".meter").first).to_contain_text("Turns 3 of 30")
    panels.get_by_label("Filter the notes").press_sequentially("disputed")
    expect(panels.locator(".note:visible")).to_have_count(1)

    panels.locator(".calls > summary").first.press("Enter")
    panels.locator(".call > summary").first.press("Enter")
    expect(panels.locator(".call").first).to_contain_text("The cinema keeps room 35")


def test_buttons_step_edit_reject_and_take_notes(lab, server):
    story.tell(server, [reply("first = 1"), reply("print('second')"), reply("print('third')"), reply("SUBMIT(first)")])
    panels = lab.start(LOOSE.format("--step"), "print(run.answer, len(run.notes))")
    press(panels, "Run cell")
    expect(panels.locator("details.turn")).to_have_count(2)
    expect(button(panels, "Run cell")).to_be_focused()
    press(panels, "Edit")
    expect(panels.locator("textarea")).to_have_value("print('second')")
    panels.locator("textarea").fill("first = 'mine'")
    lab.page.keyboard.press("Shift+Enter")
    expect(panels.locator("details.turn").nth(2)).to_contain_text("not run yet")
    expect(panels.locator("details.turn").nth(1)).to_contain_text("edited by you")
    press(panels, "Reject")
    lab.page.keyboard.type("Add nothing, and be done")
    press(panels, "Reject with this hint")
    expect(panels.locator("details.turn").nth(3)).to_contain_text("not run yet")
    assert "Add nothing, and be done" in server.sent("root")[-1].prompt
    press(panels, "Variables")
    expect(panels.locator(".message")).to_contain_text("first")
    press(panels, "Add note")
    panels.locator("textarea").fill("no kind")
    press(panels, "Save note")
    expect(panels.locator(".message")).to_contain_text("beginning with its kind")
    expect(panels.locator("textarea")).to_have_value("no kind")
    panels.locator("textarea").fill("kind: finding\ntext: Mine")
    press(panels, "Save note")
    expect(panels.locator(".note")).to_contain_text("your note")
    press(panels, "Strike")
    expect(panels.locator(".note.struck")).to_be_visible()
    press(panels, "Finish")
    expect(panels.locator(".answer")).to_contain_text("mine")
    lab.run(1)
    expect(lab.output(1)).to_contain_text("mine")


def test_edit_inserts_a_cell_that_runs_in_the_sandbox_and_passes_can_be_steered(lab):
    lab.start(STORY.format("--step"), "%rlm edit")
    lab.run(1)
    expect(lab.cell(2)).to_contain_text("%%rlm_cell run")
    lab.run(2)
    panels = lab.output(2)
    expect(panels.locator(".note")).to_have_count(1)
    expect(button(lab.output(0), "Run cell")).to_have_count(0)
    press(panels, "Repeat pass")
    expect(panels.locator(".lane .pass")).to_have_text(["scan", "focus", "scan"])
    press(panels, "Skip pass")
    expect(panels.locator(".lane .pass")).to_have_text(["scan", "focus", "scan", "focus"])
    press(panels, "Finish pass")
    expect(panels.locator("details.turn").last).to_contain_text(re.compile("not run yet.*SUBMIT", re.DOTALL))


def test_pause_and_interrupt_hold_a_run_that_then_goes_on(lab, server):
    story.tell(server, [reply("while True: pass"), Scripted(fault="hang")])
    lab.write(LOOSE.format(""), "%rlm finish", "print('not reached')")
    lab.run_all(wait=False)
    expect(lab.output(0).locator("details.turn .badge")).to_contain_text("running")
    press(lab.output(0), "Pause")
    expect(lab.output(0).locator(".status")).to_contain_text("Paused")
    panels = lab.output(1)
    expect(panels.locator(".status")).to_contain_text("Running")
    lab.command("notebook:interrupt-kernel")
    expect(panels).to_contain_text("Interrupted. The run is paused")
    story.tell(server, [reply("SUBMIT(len(context))")])
    press(panels, "Edit")
    panels.locator("textarea").fill("print('resumed')")
    press(panels, "Run my cell")
    expect(panels.locator("details.turn").last).to_contain_text(re.compile("not run yet.*SUBMIT", re.DOTALL))
    press(panels, "Finish")
    expect(panels.locator(".answer")).to_contain_text("20")
    expect(lab.output(2)).to_have_text("")


def test_panels_that_load_too_slowly_for_anywidget_still_work(lab):
    expired = "() => ({ addEventListener: (_, giveUp) => giveUp() })"
    lab.page.evaluate(f"() => {{ window.timeout = AbortSignal.timeout; AbortSignal.timeout = {expired}; }}")
    try:
        panels = lab.start(STORY.format("--step"))
    finally:
        lab.page.evaluate("() => { AbortSignal.timeout = window.timeout; }")
    press(panels, "Run cell")
    expect(panels.locator(".note")).to_have_count(1)
    assert any("Failed to initialize" in error for error in lab.errors)


def test_quick_magics_in_a_row_each_keep_their_moment(lab):
    lab.write(STORY.format("--step"), "%rlm step", "%rlm step", "%rlm finish")
    lab.run_all()
    expect(lab.output(3).locator(".rlm.live .answer")).to_be_visible()
    for index in range(3):
        expect(lab.output(index).locator("details.turn")).to_have_count(index + 1)
        expect(button(lab.output(index), "Run cell")).to_have_count(0)


def test_a_fork_from_the_selected_turn_appears_below(lab, server):
    panels = lab.start(STORY.format(""), "%rlm compare run run_fork")
    server.requests.clear()
    press(panels, "After turn 2")
    press(panels, "Fork")
    fork = panels.locator(".rlm.live").nth(1)
    expect(fork).to_contain_text("forked after turn 2")
    press(fork, "Finish")
    expect(fork.locator(".answer")).to_contain_text("The bakery")
    assert len(server.sent("root")) == 1
    lab.run(1)
    expect(lab.output(1).locator(".answer")).to_have_count(2)


def test_a_manual_model_takes_pasted_replies(lab):
    lab.write(LOOSE.format("--model manual --sub-model manual"), "print('got', run.answer)")
    lab.run_all(wait=False)
    panels = lab.output(0)
    for asked, pasted in (("How many", "print(len(context) * 111)"), ("2220", "SUBMIT(len(context))")):
        expect(panels.get_by_label("The prompt to copy")).to_have_value(re.compile(asked))
        press(panels, "Copy prompt")
        expect(button(panels, "Copied")).to_be_visible()
        panels.get_by_label("Paste the model's reply here").fill(reply(pasted))
        press(panels, "Send reply")
    expect(lab.output(1)).to_contain_text("got 20")


def test_docked_runs_share_one_tab_and_stay_linked(lab):
    lab.write(STORY.format("--dock --step"), STORY.format("--dock"))
    lab.run_all()
    dock = lab.page.locator("#jp-right-stack .rlm")
    expect(tile(dock, "bakery")).to_have_class(re.compile("cited"))
    expect(dock.locator(".heatmap")).to_be_visible()
    expect(lab.output(0).locator(".heatmap")).to_be_visible()
    expect(lab.page.locator(".jp-SideBar.jp-mod-right").get_by_text("RLM")).to_have_count(1)
    expect(lab.output(1).locator(".heatmap")).to_be_hidden()
    lab.output(1).locator(".evidence .ref", has_text="hotel").click()
    expect(dock.locator(".group:has(.lit)")).to_have_text(["hotel.txt"])
    lab.page.locator(".jp-SideBar.jp-mod-right .lm-TabBar-tab", has_text="RLM").locator(
        ".lm-TabBar-tabCloseIcon"
    ).click(force=True)
    expect(lab.output(1).locator(".heatmap")).to_be_visible()


def test_markup_is_text_in_the_panels_and_in_the_exports(lab, server):
    code = "[text] = context.values()\nadd_note('finding', text=text)\nSUBMIT(text, citations=[{'quote': text}])"
    story.tell(server, [reply(code, MARKUP)])
    lab.write(
        f"odd = {{{MARKUP!r}: {MARKUP!r}}}",
        f"%%rlm odd --contract loose --out run\n{MARKUP}",
        "run.to_markdown('run.md')\ndisplay({'text/markdown': open('run.md', encoding='utf-8').read()}, raw=True)",
    )
    lab.run_all()
    panels = lab.output(1)
    expect(panels.locator(".rlm.live")).to_be_visible()
    panels.locator(".group i").click()
    for part in (".question", ".answer .prose", ".note", ".turn .prose", ".source pre"):
        expect(panels.locator(part).first).to_contain_text(MARKUP)
    expect(lab.output(2).locator("h1")).to_contain_text(MARKUP)
    expect(lab.page.locator("mjx-container")).to_have_count(0)
    assert lab.page.evaluate("window.ran") is None
    assert not [url for url in lab.requests if "fetched" in url]


def test_a_paused_run_is_live_again_after_the_page_reloads(lab):
    lab.start(STORY.format("--step"))
    lab.on_notebook("await panel.context.save()")
    lab.load()
    lab.open("work.ipynb")
    press(lab.output(0), "Run cell")
    expect(lab.output(0).locator(".note")).to_have_count(1)


def test_the_report_and_nbconverts_page_work_with_no_jupyter(lab):
    lab.start(STORY.format(""), "run.to_html('report.html')")
    lab.run(1)
    lab.on_notebook("await panel.context.save()")
    converted, _ = HTMLExporter().from_filename(lab.folder / "work.ipynb")
    for html in (converted, (lab.folder / "report.html").read_text(encoding="utf-8")):
        page = lab.browser.new_page(offline=True)
        page.route("**/*", lambda route: route.abort())  # nbconvert's own page names scripts on other hosts
        page.set_content(html)
        page.locator(".evidence .ref", has_text="hotel").click()
        expect(page.locator(".source mark")).to_have_text(story.AUDIT)
        page.close()


def test_a_saved_run_reopens_with_everything_and_no_kernel(lab):
    lab.start(STORY.format(""))
    lab.on_notebook("await panel.sessionContext.restartKernel()")
    expect(button(lab.output(0), "Fork")).to_have_count(0)
    lab.close()
    lab.load()
    lab.open("work.ipynb")
    panels = lab.output(0)
    expect(panels.locator(".answer")).to_contain_text("quote supports the claim")
    expect(tile(panels, "bakery")).to_have_class(re.compile("cited"))
    expect(panels.locator(".note")).to_have_count(3)
    expect(panels.locator(".lane .pass").first).to_have_text("scan")
    panels.locator(".evidence .ref", has_text="hotel").click()
    expect(panels.locator(".source mark")).to_have_text(story.AUDIT)
    press(panels, "After turn 1")
    expect(panels.locator(".note:visible")).to_have_count(1)
    expect(panels).not_to_contain_text("model not found")


def test_an_untrusted_notebook_shows_the_same_content_plainly(lab, server):
    run = rlm.ask(QUESTION, story.leases(), contract="document", **story.tell(server))
    output = nbformat.v4.new_output("display_data", {"text/html": run._repr_html_(), "text/plain": "run"})
    nbformat.write(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("run", outputs=[output])]), lab.folder / "sent.ipynb"
    )
    lab.close()
    lab.open("sent.ipynb")
    panels = lab.output(0)
    for text in ("Confidence:", "quote supports the claim", "Contradiction log", "scan: 1 turn", "■ bakery.txt"):
        expect(panels.get_by_text(text).first).to_be_visible()
    expect(panels.locator(".scripted")).to_have_count(0)
    expect(panels.get_by_text("■").first).to_have_css("color", "rgb(217, 86, 11)")
    expect(panels.locator(".lanes")).to_be_hidden()
    expect(panels.locator("button:visible")).to_have_count(0)
