"""The output follows its run through a reload, a closed notebook and a restart, in real JupyterLab."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import story
from tests.support.kernel import WIDGET
from tests.support.lab import button, press, tile
from tests.support.server import Scripted
from tests.support.story import LOOSE, STORY, reply

pytestmark = pytest.mark.slow

PASTE = "Paste the model's reply here"


def assert_the_saved_panels_open_the_right_passages(panels):
    expect(panels.locator(".rlm.scripted:not(.live)")).to_be_visible()
    expect(button(panels, "Fork")).to_have_count(0)
    for name in ("hotel", "bakery"):
        panels.locator(".evidence .ref", has_text=name).click()
        expect(panels.locator(".source .where")).to_have_text(f"{name}.txt:L10")
    tile(panels, "vet").click()
    expect(panels.locator(".source .text")).to_have_text("This copy of the run holds only the cited passages.")


def assert_is_saved_as_answered(lab, cell=0):
    [saved] = lab.save()[cell]
    assert "Answered" in saved["text/plain"] and 'class="answer good"' in saved["text/html"]


def set_up_again(lab, setup_cell):
    lab.write(setup_cell)
    lab.run_all()


def at_the_second_turn(lab, server, flags=""):
    """Start the story, and hold its sub-calls back. Returns the event that lets it go on."""
    release = story.held_back(server, "sub", story.judge)
    lab.write(STORY.format(flags))
    lab.run(0, wait=False)
    expect(lab.output(0).locator(".calls")).to_contain_text("waiting")
    return release


def test_a_page_that_reloads_in_mid_run_gets_the_live_panels_and_saves_the_answer(lab, server):
    release = at_the_second_turn(lab, server)
    [saved] = lab.save()[0]
    assert WIDGET not in saved and "Unfinished" in saved["text/html"] and "%rlm finish 20" in saved["text/plain"]
    lab.reload()
    panels = lab.output(0)
    expect(button(panels, "Pause")).to_be_enabled()
    assert lab.on_notebook("return panel.sessionContext.session.kernel.status") == "busy"
    release.set()
    expect(panels.locator(".answer")).to_contain_text("The bakery")
    expect(button(panels, "Pause")).to_be_hidden()
    lab.page.wait_for_function("panel.context.model.dirty")
    assert_is_saved_as_answered(lab)


def test_a_run_that_ends_while_its_page_is_away_is_in_the_notebook_afterwards(lab, server):
    release = at_the_second_turn(lab, server)
    lab.save()
    lab.load()
    release.set()
    lab.open("work.ipynb")
    expect(lab.output(0).locator(".rlm.live .answer")).to_be_visible()
    assert_is_saved_as_answered(lab)


def test_a_stepped_run_that_is_finished_after_a_reload_is_saved_as_answered(lab):
    lab.start(STORY.format("--step"))
    lab.save()
    lab.reload()
    press(lab.output(0), "Finish")
    expect(lab.output(0).locator(".answer")).to_be_visible()
    assert_is_saved_as_answered(lab)


def test_work_that_a_button_began_can_be_paused_after_a_reload(lab, server):
    story.tell(server, [reply("print(1)"), Scripted(fault="hang")])
    panels = lab.start(LOOSE.format("--step"))
    press(panels, "Finish")
    expect(panels.locator(".transcript")).to_contain_text("waiting for the model")
    lab.save()
    lab.reload()
    press(panels, "Pause")
    expect(panels.locator(".status")).to_contain_text("Paused")
    assert "Paused: 1 turn" in lab.save()[0][0]["text/plain"]


@pytest.mark.parametrize("is_saved_meanwhile", [True, False])
def test_a_manual_run_has_its_box_and_what_was_typed_in_it_after_a_reload(lab, is_saved_meanwhile):
    lab.write(LOOSE.format("--model manual --sub-model manual"))
    lab.save()
    lab.run(0, wait=False)
    panels = lab.output(0)
    panels.get_by_label(PASTE).fill(reply("SUBMIT(len(context))"))
    if is_saved_meanwhile:
        lab.save()
    lab.reload()
    expect(panels.get_by_label(PASTE)).to_have_value(reply("SUBMIT(len(context))"))
    press(panels, "Send reply")
    expect(panels.locator(".answer")).to_contain_text("20")
    assert_is_saved_as_answered(lab)


def test_a_manual_run_whose_cell_was_never_saved_frees_the_kernel(lab):
    lab.write("%rlm show")
    lab.save()
    lab.write(LOOSE.format("--model manual --sub-model manual"))
    lab.run(0, wait=False)
    expect(lab.output(0).get_by_label(PASTE)).to_be_visible()
    lab.reload()
    lab.run(0)
    expect(lab.output(0).get_by_label(PASTE)).to_be_visible()


@pytest.mark.parametrize("command", ["notebook:run-cell", "notebook:clear-all-cell-outputs"])
def test_a_cell_stops_blocking_once_its_paste_box_is_gone(lab, command):
    lab.write(LOOSE.format("--model manual --sub-model manual"), "print('awake')")
    lab.run(0, wait=False)
    lab.output(0).get_by_label(PASTE).fill("Half a reply")
    lab.command(command, wait=False)
    if command == "notebook:run-cell":
        expect(lab.output(0).get_by_label(PASTE)).to_have_value("")
        press(lab.output(0), "Pause")
    lab.run(1, wait=False)
    expect(lab.output(1)).to_contain_text("awake")


def test_a_cell_that_was_run_again_and_not_saved_shows_its_new_run_after_a_reload(lab):
    lab.start(STORY.format("--out older"))
    lab.on_notebook("panel.content.widgets[0].model.sharedModel.setSource(argument)", LOOSE.format("--step"))
    lab.save()
    lab.run(0)
    expect(lab.output(0).locator(".rlm.live .question")).to_have_text("How many?")
    lab.reload()
    expect(lab.output(0).locator(".rlm.live .question")).to_have_text("How many?")
    assert "How many?" in lab.save()[0][0]["text/plain"]


def test_the_dock_has_one_tab_after_reopening_and_none_after_a_restart(lab, setup_cell):
    tabs = lab.page.locator(".jp-SideBar.jp-mod-right").get_by_text("RLM")
    lab.start(STORY.format("--dock --step"))
    expect(tabs).to_have_count(1)
    lab.on_notebook("await panel.context.save(); panel.dispose()")
    lab.open("work.ipynb")
    press(lab.output(0), "Finish")
    expect(lab.page.locator("#jp-right-stack .status")).to_have_text([re.compile("Answered")])
    expect(tabs).to_have_count(1)
    lab.restart_kernel()
    expect(tabs).to_have_count(0)
    expect(lab.output(0).locator(".heatmap")).to_be_visible()
    set_up_again(lab, setup_cell)


def test_an_output_that_was_cleared_stays_cleared(lab):
    lab.start(STORY.format(""), "print('awake')")
    lab.command("notebook:clear-all-cell-outputs")
    lab.save()
    lab.reload()
    lab.run(1)
    assert lab.save()[0] == []


def test_a_notebook_that_is_closed_and_opened_again_on_its_kernel_is_live(lab):
    lab.start(STORY.format("--step"))
    lab.on_notebook("await panel.context.save(); panel.dispose()")
    lab.open("work.ipynb")
    press(lab.output(0), "Finish")
    tile(lab.output(0), "vet").click()
    expect(lab.output(0).locator(".source")).to_contain_text(story.UNREAD)
    expect(lab.output(0).locator(".answer")).to_be_visible()
    assert_is_saved_as_answered(lab)


def test_two_windows_each_get_the_passage_that_they_asked_for(lab):
    panels = lab.start(STORY.format(""))
    lab.save()
    first, lab.page = lab.page, lab.browser.new_page()
    try:
        lab.page.goto(f"{lab.url}/lab/workspaces/other/tree/work.ipynb?token={lab.token}")
        other = lab.output(0)
        expect(other.locator(".rlm.live")).to_be_visible()
        tile(panels, "gym").click()
        expect(panels.locator(".source")).to_contain_text("The gym insures")
        tile(other, "vet").click()
        expect(other.locator(".source")).to_contain_text(story.UNREAD)
        expect(panels.locator(".source")).to_contain_text("The gym insures")
    finally:
        lab.page.close()
        lab.page = first


def test_notebook_7_follows_a_run_through_a_reload(lab, server):
    lab.save()
    lab.open_in_notebook_7("work.ipynb")
    try:
        release = at_the_second_turn(lab, server)
        lab.save()
        lab.open_in_notebook_7("work.ipynb")
        press(lab.output(0), "Pause")
        release.set()
        press(lab.output(0), "Finish")
        lab.output(0).locator(".evidence .ref", has_text="hotel").click()
        expect(lab.output(0).locator(".source")).to_contain_text("hotel.txt")
        assert_is_saved_as_answered(lab)
    finally:
        lab.load()
        lab.open("work.ipynb")


@pytest.mark.parametrize("is_closed_too", [True, False])
def test_panels_whose_kernel_was_shut_down_open_the_right_passages(lab, setup_cell, is_closed_too):
    panels = lab.start(STORY.format(""))
    panels.locator(".evidence .ref", has_text="bakery").click()
    if not is_closed_too:
        lab.on_notebook("await panel.sessionContext.shutdown()")
        assert_the_saved_panels_open_the_right_passages(panels)
    lab.close()
    lab.open("work.ipynb")
    assert_the_saved_panels_open_the_right_passages(panels)
    set_up_again(lab, setup_cell)


def test_after_a_restart_in_mid_run_the_output_gives_the_one_command_that_goes_on(lab, server, setup_cell):
    server.script("other", lambda received: story.REPLIES[0])
    release = at_the_second_turn(lab, server, "--max-turns 9 --sub-model openai/sub")
    panels = lab.output(0)
    press(panels, "Tell")
    lab.page.keyboard.type("Half a thought")
    lab.restart_kernel()
    expect(panels.locator(".status")).to_have_text(re.compile("Unfinished"))
    expect(button(panels, "Pause")).to_have_count(0)
    command = panels.locator(".way-on code").inner_text()
    assert command in lab.save()[0][0]["text/html"]
    release.set()
    server.requests.clear()
    lab.write(setup_cell, command, "print(run.status)")
    lab.run_all()
    expect(lab.output(2)).to_contain_text("answered")
    expect(lab.output(1).locator("textarea")).to_have_value("Half a thought")
    assert len(server.sent("root")) == 1


def test_a_kernel_that_dies_leaves_no_live_button(lab, server, setup_cell):
    story.tell(server, [reply("print(1)"), Scripted(fault="hang")])
    panels = lab.start(LOOSE.format("--step"), "import os; os._exit(1)")
    expect(panels.locator(".way-on")).to_be_hidden()
    lab.run(1, wait=False)
    lab.page.locator(".jp-Dialog").get_by_role("button").last.click()
    expect(button(panels, "Run cell")).to_have_count(0)
    expect(panels.locator(".way-on")).to_be_visible()
    set_up_again(lab, setup_cell)
