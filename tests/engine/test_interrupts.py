import contextlib
import gc
import os
import random
import signal
import sys
import threading
import time
import warnings

import pytest

import rlm_workbench as rlm
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.reading import read_journal
from tests.support.scripted import COUNT, LOOK, ROWS, cell, judging

pytestmark = pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")


def interrupt():
    signal.raise_signal(signal.SIGINT)


@contextlib.contextmanager
def at_line(number, folder, act):
    """Act at the nth line that is run in a folder of the package. Yields the list of lines run so far."""
    lines = []

    def trace(frame, event, _):
        if f"rlm_workbench/{folder}" not in frame.f_code.co_filename:
            return None
        if event == "line":
            lines.append(frame.f_lineno)
            if len(lines) == number:
                act()
        return trace

    sys.settrace(trace)
    try:
        yield lines
    finally:
        sys.settrace(None)


def assert_stored_whole(run):
    with warnings.catch_warnings(action="error"):
        assert read_journal(run.journal.path).journal.events == run.journal.events


def test_an_event_is_in_the_state_and_the_file_or_in_neither_wherever_an_interrupt_falls():
    def throw():
        raise KeyboardInterrupt

    run = rlm.start("?", "text", model="manual")
    run.tell("The first event of a kind takes more lines than the later ones.")
    with at_line(0, "journal", throw) as lines:
        run.journal.append(ev.Told("first " * 200))
    for number in range(1, len(lines)):
        with pytest.raises(KeyboardInterrupt), at_line(number, "journal", throw):
            run.journal.append(ev.Told(f"{number} " * 400))
        assert_stored_whole(run)
        assert run.journal.state.told == [event.text for event in run.journal.events if isinstance(event, ev.Told)]


@pytest.mark.parametrize("folder", ["journal", "jobs", "engine"])
@pytest.mark.slow
def test_ctrl_c_at_any_moment_is_raised_and_loses_nothing(scripted, folder):
    def root(received):
        """By turn, not in order: a turn that is interrupted is cancelled, and asked for again."""
        return cell("r = llm_map('Printer?')\nx = llm_query('a')" if "[Turn 1 " in received.prompt else COUNT)

    def prepared():
        return scripted.prepare(replies=root, context=ROWS[:60], sub=lambda sent: judging("printer")(sent) or "b")

    run = prepared()
    with at_line(0, folder, interrupt) as lines:
        run.finish()
    for number in random.Random(0).sample(range(1, len(lines) * 3 // 4), 4):
        run, before = prepared(), len(scripted.sub)
        with pytest.raises(KeyboardInterrupt), at_line(number, folder, interrupt):
            run.finish()
        assert run.status != "running" and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        assert run.finish().answer == 6 and len(scripted.sub) - before == 3
        assert_stored_whole(run)


def test_an_interrupt_that_a_tool_swallows_still_stops_the_run(scripted):
    def stubborn():
        with contextlib.suppress(BaseException):
            interrupt()

    run = scripted.prepare("stubborn()", "SUBMIT(1)", tools=[stubborn])
    with pytest.raises(KeyboardInterrupt):
        run.finish()
    assert run.status == "paused" and run.finish().answer == 1


def test_an_interrupt_does_not_wait_for_a_slow_tool(scripted):
    finished = []

    def slow():
        threading.Timer(0.05, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT]).start()
        time.sleep(20)
        finished.append(True)

    with pytest.raises(KeyboardInterrupt):
        scripted.ask("slow()", tools=[slow])
    assert not finished


def test_a_run_changes_nothing_in_the_users_process(scripted):
    def settings():
        return gc.get_threshold(), sys.getswitchinterval(), signal.getsignal(signal.SIGINT)

    usual = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        before = settings()
        assert scripted.ask(LOOK, "SUBMIT(len(llm_query_batched(list('ab' * 20))))").answer == 40
        assert settings() == before
    finally:
        signal.signal(signal.SIGINT, usual)
