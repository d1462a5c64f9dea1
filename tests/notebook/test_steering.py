"""Every state has a way on, typed text is kept, and figures mean what they say, in real JupyterLab."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import story
from tests.support.lab import button, press, tile
from tests.support.server import RateLimit, Scripted, Server
from tests.support.story import LOOSE, STORY, reply

pytestmark = pytest.mark.slow

PASTE = "Paste the model's reply here"
WAVE = reply("SUBMIT(len(llm_query_batched([f'Item {n}' for n in range(20)])))")


@pytest.mark.parametrize("stop", ["Pause", "interrupt"])
def test_replies_that_land_after_a_pause_are_counted_and_serve_the_cell_when_it_runs_again(lab, server, stop):
    story.tell(server, [WAVE.replace("Item", stop)])  # the cache outlasts a test
    release = story.held_back(server, "sub", "ok")
    lab.write("%config RLM.cache = True", f"{LOOSE.format('')} {stop}", "%config RLM.cache = False")
    lab.run(0)
    lab.run(1, wait=False)
    panels = lab.output(1)
    expect(panels.locator(".calls")).to_contain_text("20 waiting")
    if stop == "Pause":
        press(panels, "Pause")
    else:
        lab.command("notebook:interrupt-kernel")
    expect(panels.locator(".status")).to_contain_text("Paused")
    lab.run(1, wait=False)
    expect(panels.locator(".status")).to_contain_text("Running")
    expect(panels.locator("details.turn")).to_contain_text("running")
    release.set()
    expect(panels.locator(".answer")).to_contain_text("20")
    lab.run(2)
    assert len(server.sent("sub")) == 20


def test_a_paused_run_stops_saying_that_it_waits_once_its_replies_have_landed(lab, server):
    story.tell(server, [WAVE])
    release = story.held_back(server, "sub", "ok")
    lab.write(LOOSE.format(""))
    lab.run(0, wait=False)
    panels = lab.output(0)
    while len(server.sent("sub")) < 20:
        lab.page.wait_for_timeout(50)
    press(panels, "Pause")
    expect(panels.locator(".status")).to_contain_text("Paused")
    release.set()
    expect(panels.locator(".calls > summary")).to_have_text("20 sub-calls")
    assert "20 waiting" not in lab.save()[0][0]["text/html"]


def test_finish_and_edit_do_not_wait_out_a_call_that_hangs(lab, server):
    story.tell(server, [WAVE])
    server.script("sub", [Scripted(fault="hang"), "ok"])
    lab.write(LOOSE.format(""))
    lab.run(0, wait=False)
    panels = lab.output(0)
    expect(panels.locator(".calls > summary")).to_contain_text("[1 waiting]")
    press(panels, "Pause")
    press(panels, "Edit")
    panels.locator("textarea").fill("print('mine ran')")
    press(panels, "Finish")
    expect(panels.locator("pre.output", has_text="mine ran")).to_be_visible()
    expect(panels.locator(".answer")).to_contain_text("20")


@pytest.mark.parametrize(
    ("flag", "offer"),
    [("--max-turns 1", "Go on with 5 more turns"), ("--max-tokens 300", "Go on with 50,000 more tokens")],
)
def test_a_spent_budget_offers_more_with_the_amount(lab, server, flag, offer):
    story.tell(server, [reply("print(1)"), reply("SUBMIT(len(context))")])
    panels = lab.start(LOOSE.format(flag))
    expect(button(panels, "Finish")).to_be_hidden()
    press(panels, offer)
    expect(panels.locator(".answer.good")).to_contain_text("20")


def test_a_run_that_left_its_recording_can_go_on_by_hand(lab, server):
    story.tell(server, [reply("SUBMIT(len(context))")])
    lab.start(LOOSE.format(""), "run.record('one.json')")
    lab.run(1)
    panels = lab.start("%%rlm leases --contract loose --model recorded:one.json --sub-model recorded:one.json\nNew?")
    expect(panels.locator(".way-on")).to_contain_text("--model provider/name")
    press(panels, "Go on by hand")
    panels.get_by_label(PASTE).fill(reply("SUBMIT(len(context) + 1)"))
    press(panels, "Send reply")
    expect(panels.locator(".answer.good")).to_contain_text("21")


def test_a_rate_limit_is_named_with_its_wait_also_in_the_next_run(lab):
    with Server() as limited:
        story.tell(limited, [reply("llm_query('Hello')")])
        limited.script("sub", Scripted("Slow down", status=429, retry_after=90))
        lab.write(*[LOOSE.format(f"--api-base {limited.url}")] * 2)
        for cell, why in enumerate(["Slow down", "no room"]):
            lab.run(cell, wait=False)
            delay = lab.output(cell).locator(".delay")
            expect(delay).to_have_text(re.compile(rf"Rate limit: .*{why}.*The next try is in \d\d s"))
            press(lab.output(cell), "Pause")
            expect(delay).to_have_count(0)


def test_a_turn_that_the_stated_limits_hold_says_so(lab):
    with Server() as limited:
        story.tell(limited, [reply("print(1)")])
        limited.rate_limit = RateLimit(requests=1, tokens=10**6)
        lab.write(LOOSE.format(f"--api-base {limited.url}"))
        lab.run(0, wait=False)
        expect(lab.output(0).locator(".delay")).to_have_text(re.compile(r"Rate limit: .* in \d+ s"))
        assert (len(limited.requests), limited.refused) == (1, 0)


def test_finish_after_the_fork_button_means_the_fork(lab):
    panels = lab.start(STORY.format(""), "%rlm finish")
    press(panels, "After turn 2")
    press(panels, "Fork")
    expect(panels.locator(".rlm.live").nth(1)).to_contain_text("forked after turn 2")
    lab.run(1)
    expect(lab.output(1).locator(".rlm.live")).to_contain_text("forked after turn 2")
    expect(lab.output(1).locator(".answer")).to_be_visible()


@pytest.mark.parametrize(
    "code",
    [
        "run = rlm.ask('How many?', leases, contract='loose', **by_hand)",
        "rlm.ask('How many?', leases, contract='loose', **by_hand)",
        "run = rlm.prepare('How many?', leases, contract='loose')\nrun.finish(**by_hand);",
        "run = rlm.Blueprint(question='How many?', contract='loose').run(leases, **by_hand)",
    ],
)
def test_any_run_that_waits_for_a_paste_shows_its_prompt_and_says_which_chat(lab, code):
    panels = lab.start(f"by_hand = {{'model': 'manual', 'sub_model': 'manual'}}\n{code}")
    expect(panels.locator(".rlm")).to_have_count(1)
    for chat, pasted in (("a new chat", "print(1)"), ("the chat that you began for this run", "SUBMIT(len(context))")):
        expect(panels.locator(".exchange b").first).to_have_text(f"1. Copy this into {chat}")
        panels.get_by_label(PASTE).fill(reply(pasted))
        press(panels, "Send reply")
    expect(panels.locator(".answer.good")).to_contain_text("20")


def test_a_pasted_reply_outlasts_tell_and_add_note(lab):
    lab.write(LOOSE.format("--model manual --sub-model manual"))
    lab.run(0, wait=False)
    panels = lab.output(0)
    panels.get_by_label(PASTE).fill(reply("print(6 * 7)"))
    press(panels, "Tell")
    lab.page.keyboard.type("Mind the annex")
    press(panels, "Add note")
    lab.page.keyboard.press("Control+End")
    lab.page.keyboard.type("see order #17: no")
    press(panels, "Save note")
    expect(panels.locator(".note")).to_contain_text("see order #17: no")
    press(panels, "Tell the model")
    expect(panels.locator(".transcript")).to_contain_text("(goes with the next prompt): Mind the annex")
    press(panels, "Send reply")
    expect(panels.get_by_label("The prompt to copy")).to_have_value(re.compile("42.*Mind the annex", re.DOTALL))
    expect(panels.get_by_label(PASTE)).to_have_value("")


def test_run_cell_runs_what_stands_in_the_edit_box_and_its_answer_is_marked_as_yours(lab, server):
    story.tell(server, [reply("SUBMIT('the model')")])
    panels = lab.start(LOOSE.format("--step"))
    press(panels, "Edit")
    panels.locator("textarea").fill("SUBMIT('my own')")
    lab.page.keyboard.press("Escape")
    press(panels, "Edit")
    press(panels, "Run cell")
    expect(panels.locator(".answer")).to_contain_text(re.compile("submitted by you.*my own", re.DOTALL))


def test_an_untouched_edit_box_follows_the_proposal_and_a_double_click_is_one(lab, server):
    story.tell(server, [reply(f"print({turn})") for turn in (1, 2, 3, 4)])
    panels = lab.start(LOOSE.format("--step"))
    press(panels, "Edit")
    press(panels, "Reject")
    lab.page.keyboard.type("Another")
    press(panels, "Reject with this hint")
    expect(panels.locator("textarea")).to_have_value("print(2)")
    button(panels, "Fork").dblclick()
    expect(panels.locator(".message").first).to_contain_text("The fork is below")
    expect(panels.locator(".rlm.live")).to_have_count(2)


def test_a_tell_before_the_last_cell_reaches_the_model(lab, server):
    story.tell(server, [reply("SUBMIT(len(context))"), reply("SUBMIT(len(context) * 2)")])
    panels = lab.start(LOOSE.format("--step"))
    press(panels, "Tell")
    lab.page.keyboard.type("Count each twice")
    press(panels, "Tell the model")
    press(panels, "Finish")
    expect(panels.locator(".answer")).to_contain_text("40")
    expect(panels.locator("details.turn").first).to_contain_text("held until the model had read your words")


def test_a_note_of_another_kind_takes_its_quotes_a_line_each(lab):
    panels = lab.start(STORY.format("--step"))
    press(panels, "Add note")
    panels.get_by_label("Kind of the new note").select_option("contradiction")
    expect(panels.locator("textarea")).to_have_value(re.compile("kind: contradiction\ntopic: "))
    press(panels, "Save note")
    expect(panels.locator(".message")).to_contain_text("Fill in topic and one_side and other_side")
    sides = f"one_side: The gym insures unit 9\n  The hotel keeps room 101\nother_side: {story.NO_AUDIT}"
    panels.locator("textarea").fill(f"kind: contradiction\ntopic: yes\n{sides}")
    press(panels, "Save note")
    expect(panels.locator(".note .ref")).to_have_text(["gym.txt:L10", "hotel.txt:L2", "cinema.txt:L11"])


def test_a_button_that_must_wait_for_another_cell_says_so(lab):
    panels = lab.start(STORY.format("--step"), "import time; time.sleep(60)")
    lab.run(1, wait=False)
    lab.page.wait_for_function("panel.sessionContext.session.kernel.status === 'busy'")
    press(panels, "Run cell")
    expect(panels.locator(".message")).to_contain_text("busy with another cell")
    lab.command("notebook:interrupt-kernel")
    expect(panels.locator(".note")).to_have_count(1)
    expect(panels.locator(".message")).to_be_empty()


def test_the_panels_take_only_the_keys_that_they_use(lab):
    panels = lab.start(STORY.format("--step"), "print('next')")
    keys, cells = lab.page.keyboard, lab.page.locator(".jp-NotebookPanel .jp-Cell")
    press(panels, "Tell")
    keys.type("a b x dd m")
    keys.press("Enter")
    keys.press("Control+s")
    lab.page.wait_for_function("!panel.context.model.dirty")
    expect(panels.locator("textarea")).to_have_value("a b x dd m\n")
    expect(cells).to_have_count(2)
    press(panels, "Cancel")

    tile(panels, "vet").click()
    keys.press("Escape")
    expect(panels.locator(".source")).to_be_hidden()
    keys.press("Escape")
    expect(lab.cell(0)).to_be_focused()

    tile(panels, "vet").click()
    keys.press("Shift+Enter")
    expect(lab.cell(1)).to_have_class(re.compile("jp-mod-active"))


def test_spend_shows_paid_reserved_and_reused_apart(lab, server):
    story.tell(server, [WAVE])
    release = story.held_back(server, "sub", "ok")
    prices = "input_cost_per_token=1e-5, output_cost_per_token=1e-5"
    models = f"root, sub = (rlm.Model(f'openai/{{name}}', {prices}) for name in ('root', 'sub'))"
    cell = "%%rlm leases --contract loose --model root --sub-model sub\nAt what price?"
    lab.write(f"%config RLM.cache = True\n{models}", cell, cell, "%config RLM.cache = False")
    lab.run_all(wait=False)
    first, second = (lab.output(index).locator(".meter", has_text="Spend") for index in (1, 2))
    expect(first).to_have_text(re.compile(r"Spend \$0.0\d+ paid of \$2.00 \$0.\d+ reserved"))
    release.set()
    expect(second).to_have_text(re.compile(r"Spend \$0.00 paid of \$2.00 \$0.0\d+ reused"))
    expect(first).to_have_text(re.compile(r"paid of \$2.00\s+\|\s*$"))
