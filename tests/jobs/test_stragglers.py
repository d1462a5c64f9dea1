"""Sub-calls that are in flight at a pause: none is bought twice, and none holds the run up for long."""

import asyncio
import threading
import time

import pytest

from rlm_workbench.jobs import stragglers
from tests.support.scripted import COUNT, ROWS, asked, judging
from tests.support.server import Scripted

BATCH = "SUBMIT(len(llm_query_batched([f'Item {n}' for n in range(20)])))"
MAP = f"r = llm_map('About a printer?', over=list(context))\n{COUNT}"


def paused_in_a_wave(scripted, code, requests, answer, **options):
    """A run that was paused with so many sub-calls out, and the event that lets their replies go."""
    release = threading.Event()

    async def held(received):
        if len(scripted.sub) == requests:
            run.pause()
        while not release.is_set():
            await asyncio.sleep(0.01)
        return answer(received)

    run = scripted.prepare(code, sub=held, **options)
    assert run.finish().status == "paused" and run.journal.state.in_flight == requests
    return run, release


def paused_with_one_hanging(scripted):
    def first_hangs(received):
        return Scripted(fault="hang") if len(scripted.sub) == 1 else "ok"

    run = scripted.prepare(BATCH, sub=first_hangs)
    run.watchers.append(lambda: len(scripted.sub) == 20 and run.journal.state.in_flight == 1 and run.pause())
    assert run.finish().status == "paused"
    run.watchers.clear()
    return run


@pytest.mark.parametrize(
    ("code", "requests", "context", "answer"), [(BATCH, 20, "text", 20), (MAP, 3, ROWS, 12)], ids=["prompts", "map"]
)
@pytest.mark.parametrize("again", ["the same run", "a new run"])
def test_replies_in_flight_serve_whichever_run_asks_next(scripted, code, requests, context, answer, again):
    def reply(received):
        return judging("printer")(received) or "ok"

    run, release = paused_in_a_wave(scripted, code, requests, reply, context=context, cache=True)
    if again == "a new run":
        run = scripted.prepare(code, context=context, cache=True)
    threading.Timer(0.5, release.set).start()
    assert run.finish().answer == answer
    assert len(scripted.sub) == requests
    assert len(asked(scripted.sub)) == len(set(asked(scripted.sub)))


def test_a_fresh_run_waits_for_no_other_runs_replies(scripted):
    paused, _ = paused_in_a_wave(scripted, BATCH, 20, lambda _: "old", cache=True)
    assert scripted.ask(BATCH, sub="new", cache=False).answer == 20
    assert paused.journal.state.in_flight == 20


def test_a_cell_of_your_own_does_not_wait_for_a_call_that_hangs(scripted, monkeypatch):
    monkeypatch.setattr(stragglers, "SECONDS_EACH", 600)
    run = paused_with_one_hanging(scripted)
    assert run.step("SUBMIT(len(context))").answer == 3
    assert run.journal.state.in_flight == 1


def test_another_model_does_not_wait_for_it_either(scripted, monkeypatch):
    monkeypatch.setattr(stragglers, "SECONDS_EACH", 600)
    run = paused_with_one_hanging(scripted)
    scripted.server.script("other", "ok")
    assert run.finish(sub_model="openai/other").answer == 20
    assert run.journal.state.in_flight == 1


def test_finishing_gives_up_on_a_call_that_is_overdue_and_asks_for_that_one_alone(scripted, monkeypatch):
    monkeypatch.setattr(stragglers, "SECONDS_EACH", 0.5)
    run = paused_with_one_hanging(scripted)
    assert run.finish().answer == 20
    assert [received.prompt for received in scripted.sub[20:]] == [scripted.sub[0].prompt]
    assert run.journal.state.in_flight == 0


@pytest.mark.parametrize("refused_after", [0, 0.5], ids=["before the pause", "after it"])
def test_a_refused_call_is_not_sent_again_while_the_run_is_paused(scripted, refused_after):
    run = scripted.prepare("llm_query('Hello')", sub=Scripted(status=429, retry_after=0.5, delay=refused_after))
    calls = run.journal.state.calls

    def pause():
        if scripted.sub and (refused_after or calls[2].retries):
            run.pause()

    run.watchers.append(pause)
    run.finish()
    while run.journal.state.in_flight:
        time.sleep(0.02)
    assert len(scripted.sub) == 1 and calls[2].ended.failure == "cancelled"
