import asyncio
import re

import nh3
import pytest

import rlm_workbench as rlm
from rlm_workbench.views.comparison import side_by_side
from rlm_workbench.views.progress import progress_line
from rlm_workbench.views.snapshot import snapshot_html, snapshot_text
from rlm_workbench.views.wording import percent
from tests.support import story
from tests.support.server import Scripted
from tests.support.story import reply


def html_of(run):
    return snapshot_html(run.journal.state, run.context)


def words_of(html):
    """What is left to read once scripts, styles and tags are gone."""
    return " ".join(nh3.clean(html, tags=set()).split())


def test_a_finished_run_reads_well_without_scripts_or_styles(ask):
    run = ask()
    words = words_of(html_of(run))
    for wanted in [
        story.QUESTION,
        "[Answered]",
        f"{run.journal.state.settings.sandbox} sandbox",
        "The bakery (bakery.txt:L10)",
        "Confidence: high",
        "Does Schedule B override",
        "[✓ quote exists] [✓ quote supports the claim]",
        "Claim map",
        "Contradiction log",
        "Wave planned: 12 items",
        "scan: 1 turn, 0 sub-calls",
        "■ bakery.txt",
        "code searched or computed over 100%",
    ]:
        assert wanted in words


def test_a_small_run_has_a_small_snapshot_with_no_more_of_the_context_than_it_needs(ask):
    html = html_of(ask())
    assert len(html.encode()) < 50_000
    assert story.UNREAD not in html


def test_a_sub_call_keeps_only_the_ends_of_its_prompt(ask):
    text = "".join(f"Line {number} of the minutes.\n" for number in range(2_000))
    html = html_of(ask([reply("llm_query('Sum up: ' + context)"), reply("SUBMIT('done')")], context=text))
    assert "Sum up: Line 0" in html
    assert "Line 1000 of" not in html


def test_a_very_long_run_stays_under_a_megabyte(ask):
    code = "for n in range(400):\n    add_note('finding', text=f'{n} ' + '<é>' * 300, more='<é>' * 300)\nSUBMIT(n)"
    html = html_of(ask([reply(code)]))
    assert len(html.encode()) < 1_000_000
    assert re.search(r"\d+ more in run.notes", html)


def test_the_text_is_the_same_when_the_run_comes_from_the_cache(ask):
    first, second = ask(cache=True), ask(cache=True)
    assert "[cache hit]" in words_of(html_of(second))
    assert "[cache hit]" not in words_of(html_of(first))
    assert snapshot_text(first.journal.state) == snapshot_text(second.journal.state)
    assert f'bakery.txt:L10 "{story.AUDIT}" (quote exists; quote supports the claim)' in snapshot_text(
        first.journal.state
    )


def test_a_recorded_run_is_labelled(ask):
    live = ask()
    live.record("story.json")
    replayed = ask(model="recorded:story.json", sub_model=None)
    for view in (lambda run: words_of(html_of(run)), lambda run: snapshot_text(run.journal.state)):
        assert "recorded, model-written replies" in view(replayed)
        assert "recorded" not in view(live)


def test_retries_and_failed_sub_calls_show_however_many_succeed(ask, server):
    faults = {"3": Scripted("Slow down", status=429, retry_after=0.01), "39": Scripted("No", status=400)}
    server.script("flaky", lambda sent: faults.pop(sent.prompt, "ok"))
    code = "SUBMIT(len(llm_query_batched([str(n) for n in range(40)])))"
    words = words_of(html_of(ask([reply(code)], sub_model="openai/flaky")))
    assert "40 sub-calls [1 retried: rate limit] [1 failed]" in words
    assert "[rejected] 39 →" in words and "Retried after" in words


def test_child_runs_show_in_the_transcript_and_the_timeline(ask, server):
    server.script("child", reply("SUBMIT(len(context))"))
    run = ask([reply("SUBMIT(rlm_query('How long is it?', context['gym.txt']))")], depth=2, sub_model="openai/child")
    words = words_of(html_of(run))
    assert "in 1 child run" in words and "How long is it? [Answered]" in words and "Child runs" in words


def test_an_unverified_quote_comes_first_and_a_true_one_is_not_called_support(ask):
    cited = [{"ref": "bakery.txt:L10", "quote": story.AUDIT}, {"ref": "gym.txt:L2", "quote": "Audits are weekly."}]
    run = ask([reply("print(grep('audit'))"), reply(f"SUBMIT('Two', citations={cited})")], contract="default")
    words = words_of(html_of(run))
    assert "[turned back]" in words
    assert words.index("[✗ unverified]") < words.index("[✓ quote exists]")
    assert "not checked for whether they support" in words
    assert "supports the claim" not in words


def test_a_partial_answer_and_a_failure_give_their_reasons(ask):
    partial = ask([reply("print(1)"), reply("SUBMIT('so far')")], budget={"turns": 2})
    failed = ask([Scripted("Bad key", status=401)])
    for run, label in ((partial, "Partial answer"), (failed, "Failed")):
        assert run.reason
        for shown in (words_of(html_of(run)), snapshot_text(run.journal.state)):
            assert label in shown
            assert run.reason[:30] in shown


def test_skipped_files_stand_beside_the_answer(ask, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs" / "good.txt").write_text("Fine.\n", encoding="utf-8")
    (tmp_path / "docs" / "broken.pdf").write_bytes(b"%PDF-1.4 nothing")
    run = ask([reply("SUBMIT(len(context))")], context=rlm.load("docs"))
    assert "1 skipped, so not in the context: broken.pdf" in words_of(html_of(run))
    assert "1 skipped: broken.pdf" in snapshot_text(run.journal.state)


def test_the_users_turns_and_notes_are_marked(server):
    run = rlm.start("Why?", "text", contract="loose", **story.tell(server, [reply("print('the model')")]))
    run.step("print('the user')")
    run.add_note("finding", text="Mine")
    run.reject("Not that")
    words = words_of(html_of(run))
    for wanted in ("[edited by you]", "print('the model')", "[your note]", "[rejected by you]", "Your hint: Not that"):
        assert wanted in words


def test_a_run_opened_without_its_context_still_has_its_panels(ask):
    ask().save("run.jsonl")
    assert "■ bakery.txt" in words_of(html_of(rlm.open_run("run.jsonl")))


def test_text_that_utf8_cannot_hold_does_not_stop_a_notebook_from_saving(ask):
    run = ask([reply("print('\\ud800'); SUBMIT(context)")], context="a\ud800b")
    assert "a?b" in (html_of(run) + snapshot_text(run.journal.state)).encode("utf-8").decode("utf-8")


@pytest.mark.parametrize(
    ("share", "shown"), [(0, "0%"), (1e-6, "<0.1%"), (0.996, "99.6%"), (0.99999, ">99.9%"), (1, "100%")]
)
def test_a_share_is_never_rounded_to_none_or_all(share, shown):
    assert percent(share) == shown


def test_runs_side_by_side_need_no_script(ask):
    states = {"careful": ask().journal.state, "hasty": ask([reply("SUBMIT(len(context))")]).journal.state}
    html = side_by_side(states)
    assert "<script" not in html
    words = words_of(html)
    assert words.count("■ bakery.txt") == 2
    for wanted in ("careful", "hasty", "The bakery", "Claim map", "1 turn, 0 sub-calls", "tokens"):
        assert wanted in words


def test_the_progress_line_fits_a_terminal(ask):
    line = progress_line(ask().journal.state)
    assert re.fullmatch(r"Answered \| turn 3 \(\w+\) \| (\d+)/\1 sub-calls \| \d+% seen \| [\d.]+k tokens", line)
    assert len(line) < 80


def test_the_most_at_once_is_what_the_server_had_at_once(ask, server):
    async def slow(_):
        await asyncio.sleep(0.2)
        return "ok"

    server.script("slow", slow)
    sub_model = rlm.Model("openai/slow", max_concurrency=8)
    run = ask([reply("SUBMIT(len(llm_query_batched([str(n) for n in range(40)])))")], sub_model=sub_model)
    most = int(re.search(r"up to (\d+) at once", html_of(run))[1])
    assert most == server.peak == 8


def test_the_checkers_calls_count_under_verification(ask):
    run = ask()
    words = words_of(html_of(run))
    assert "synthesis: 1 turn, 0 sub-calls" in words and "verification: 0 turns, 2 sub-calls" in words
    assert run.passes.set_index("pass").calls.to_dict() == {"scan": 0, "focus": 1, "synthesis": 0, "verification": 2}
