import _thread
import threading

import pytest

import rlm_workbench as rlm
from tests.support.scripted import FILES, LOOK, cell, judging
from tests.support.server import Scripted

PASSES = rlm.Contract(
    notes={"fact": {"fields": {"text": "text"}}},
    passes=[
        {"name": name, "job": name, "save": {"fact": 1} if name == "scan" else {}} for name in ("scan", "focus", "end")
    ],
)


def test_start_pauses_before_the_first_cell(scripted):
    run = scripted.start("x = 1", "SUBMIT(x)")
    assert (run.status, run.pending, dict(run.variables)) == ("paused", "x = 1", {})
    assert (run.step().pending, run.variables["x"]) == ("SUBMIT(x)", 1)
    assert (run.step().answer, run.pending) == (1, None)
    with pytest.raises(rlm.Error, match="has its answer"):
        run.step()


def test_the_users_cell_runs_in_place_of_the_models_and_is_marked(scripted):
    run = scripted.start("x = 1", "SUBMIT(x)").step("x = 2").finish()
    assert run.answer == 2 and list(run.turns.by) == ["user", "model"]
    assert "in place of yours" in scripted.told(2) and "x = 2" in scripted.told(2)


def test_a_finished_run_takes_a_cell_and_keeps_its_answer(scripted):
    run = scripted.ask("x = 1", "SUBMIT(x)").step("print(x + 1)")
    assert (run.answer, run.turns.output.iloc[-1], len(scripted.root)) == (1, "2\n", 2)


def test_a_rejected_cell_never_runs_and_the_hint_is_passed_on(scripted):
    run = scripted.start("x = 1", LOOK, "SUBMIT(0)").reject("Search first.").finish()
    assert "x" not in run.variables and "Search first." in scripted.told(2)


def test_what_the_user_says_reaches_the_model_and_outlives_a_fold(scripted):
    run = scripted.start(LOOK, "next_pass('on')", "SUBMIT(0)")
    run.tell("Only the cart.")
    run.finish()
    assert "Only the cart." in scripted.told(2) and "Only the cart." in scripted.told(3)


def test_passes_can_be_stepped_skipped_and_repeated(scripted):
    run = scripted.start(LOOK, "add_note('fact', text='a')\nnext_pass('x')", "SUBMIT(1)", contract=PASSES).step_pass()
    assert list(run.turns["pass"]) == ["scan", "scan", "focus"]
    run.repeat_pass().skip_pass().skip_pass().finish()
    assert list(run.passes["pass"]) == ["scan", "focus", "scan", "focus", "end"] and run.answer == 1


def test_the_user_adds_and_strikes_notes(scripted):
    run = scripted.start(
        "add_note('fact', text='wrong')", "SUBMIT(get_notes())", contract=PASSES.change(passes=[])
    ).step()
    run.add_note("fact", text="right")
    run.strike_note(1)
    with pytest.raises(rlm.Error, match="lacks text"):
        run.add_note("fact", words="x")
    assert run.finish().answer == [{"kind": "fact", "text": "right"}] and list(run.notes.by) == ["user"]


def test_a_fork_keeps_turns_and_variables_and_pays_for_none(scripted, server, sandbox):
    run = scripted.ask("x = llm_query('a')", "x = 'later'", "SUBMIT(x)", sandbox=sandbox)
    sent = len(server.requests)
    fork = run.fork(turn=1)
    assert (fork.status, len(fork.turns), fork.variables["x"], fork.usage.input_tokens) == ("paused", 1, "A", 0)
    assert fork.step("SUBMIT(x + '!')").answer == "A!"
    assert (len(server.requests), run.answer) == (sent, "later") and fork.id != run.id


def test_a_fork_takes_another_model_and_contract(scripted, server):
    run = scripted.ask("x = 1", "SUBMIT(x)")
    server.script("other", [cell("SUBMIT(x + 1, confidence='low')")])
    fork = run.fork(turn=1, model="openai/other", contract=rlm.Contract(answer={"confidence": True})).finish()
    assert (fork.answer, fork.confidence) == (2, "low")
    with pytest.raises(rlm.Error, match="from 0 to 2"):
        run.fork(turn=3)


def test_a_follow_up_has_the_same_variables_and_notes(scripted):
    run = scripted.ask("x = 4\nadd_note('fact', text='four')", "SUBMIT(x)", "SUBMIT(f'{x} again')", answer_type=int)
    more = run.ask("And again?")
    assert (run.answer, more.answer, more.question) == (4, "4 again", "And again?")
    assert all(part in scripted.told(3) for part in ("Its answer: 4", "And again?", "four"))


@pytest.mark.slow
def test_an_interrupt_in_a_batch_keeps_what_finished_and_the_run_goes_on(scripted, server, sandbox):
    def sub(received):
        if received.prompt == "8":
            _thread.interrupt_main()
        return Scripted(received.prompt, delay=0.1)

    few = rlm.Model("openai/sub", api_base=server.url, max_concurrency=4)
    code = "log.append('once')\nr = llm_query_batched([str(n) for n in range(40)])"
    run = scripted.prepare("log = []", code, "SUBMIT([log, r])", sub=sub, sub_model=few, sandbox=sandbox)
    with pytest.raises(KeyboardInterrupt):
        run.finish()
    assert run.status == "paused" and len(scripted.sub) < 20
    assert run.finish().answer == [["once"], [str(n) for n in range(40)]]
    assert len(scripted.sub) == 40 == run.usage.calls


@pytest.mark.slow
def test_pause_stops_a_running_cell(scripted, sandbox):
    run = scripted.start("x = 1", "x = 2\nwhile True: pass", sandbox=sandbox).step()
    threading.Timer(0.5, run.pause).start()
    assert (run.finish().status, run.variables["x"]) == ("paused", 1)
    assert run.step("SUBMIT(x)").answer == 1


def test_close_ends_the_run(scripted):
    with scripted.start(LOOK) as run:
        pass
    assert run.status == "failed" and "Closed" in run.reason


def test_a_manual_run_takes_pasted_replies():
    run = rlm.ask("Why?", FILES, model="manual")
    assert run.status == "paused" and "6 sub-calls in all" in run.prompt and "new chat" in run.reason
    run.paste(cell("r = llm_query('Say hi')\nprint(r)")).finish()
    assert run.prompt == "Say hi"
    run.paste("hi").finish()
    assert run.prompt.startswith("Output:") and "the chat that you began" in run.reason
    assert run.paste(cell("SUBMIT(r)")).finish().answer == "hi"
    assert run.prompt is None and run.usage.dollars is None


def test_a_manual_run_is_never_asked_for_hundreds_of_pastes():
    run = rlm.ask("Why?", FILES, model="manual").paste(cell("llm_query_batched(['a'] * 200)")).finish()
    assert "takes 200 sub-calls, and 6 are left" in run.prompt


@pytest.fixture
def recorded(scripted):
    cells = ["r = llm_map('Total?', over='documents')\nx = llm_query('a')", "SUBMIT([x, [y['status'] for y in r]])"]
    run = scripted.ask(*cells, sub=lambda received: judging("total")(received) or "b")
    return f"recorded:{run.record('class.json')}"


def test_a_recording_replays_with_cells_that_really_run(recorded, server, sandbox):
    sent = len(server.requests)
    run = rlm.ask("Why?", FILES, model=recorded, sandbox=sandbox)
    assert run.answer == ["b", ["yes", "yes", "no"]] and run.seen == 1 and len(server.requests) == sent
    assert set(run.calls.source) == {"recording"}


def test_a_recording_survives_other_wording_and_batching(recorded, monkeypatch):
    from rlm_workbench.engine import conversation
    from rlm_workbench.jobs import map_job, packing

    def reworded(render):
        return lambda *args, **values: "Kindly: " + render(*args, **values)

    monkeypatch.setattr(packing, "_USUAL_ITEMS", 1)
    for module in (map_job, conversation):
        monkeypatch.setattr(module, "render", reworded(module.render))
    run = rlm.ask("Why?", FILES, model=recorded)
    assert run.answer == ["b", ["yes", "yes", "no"]] and run.usage.calls == 4


@pytest.mark.parametrize(
    "leave",
    [
        lambda model: rlm.ask("How?", FILES, model=model),
        lambda model: rlm.ask("Why?", FILES | {"cart.py": "changed"}, model=model),
        lambda model: rlm.ask("Why?", FILES, model=model, contract="loose"),
        lambda model: rlm.start("Why?", FILES, model=model).step("x = r = 'mine'"),
    ],
    ids=["question", "context", "contract", "cell"],
)
def test_off_the_recorded_path_no_reply_is_served_and_a_way_on_is_offered(recorded, leave):
    run = leave(recorded)
    assert run.answer is None and "left the recorded path" in run.reason
    assert run.finish(model="manual").paste(cell("SUBMIT(len(context))")).finish().answer == 3


@pytest.mark.parametrize(
    "steer", [lambda run: run.tell("Mind the fee"), lambda run: run.add_note("finding", text="Mind the fee")]
)
@pytest.mark.parametrize("turns_before", [0, 1])
def test_a_pasted_reply_stands_and_what_was_said_meanwhile_goes_with_the_next_prompt(steer, turns_before):
    run = rlm.start("Why?", FILES, model="manual")
    for _ in range(turns_before):
        run.paste(cell("print(0)")).step()
    steer(run)
    assert run.paste(cell("print(6 * 7)")).propose().pending == "print(6 * 7)"
    assert not run.journal.state.pending.told
    assert "Mind the fee" in run.step().prompt and "42" in run.prompt
    assert run.chat == "the chat that you began for this run"


def test_a_pasted_reply_outlasts_a_change_of_options(scripted):
    run = scripted.start(model="manual", sub_model="openai/sub")
    assert run.paste(cell("SUBMIT(len(context))")).finish(budget={"turns": 9}).answer == 3


def test_an_answer_waits_until_the_model_has_read_what_it_was_told(scripted):
    run = scripted.start("SUBMIT(len(context))", "SUBMIT(len(context) * 2)")
    run.tell("Count each twice")
    assert run.finish().answer == 6
    assert "Count each twice" in scripted.told(2)


def test_your_own_answer_does_not_wait_and_what_was_never_read_is_marked(scripted):
    run = scripted.start("print(1)")
    run.tell("Count each twice")
    assert run.step("SUBMIT('mine')").answer == "mine"
    assert "never read by the model" in run._repr_html_()
    for shown in (repr(run), run._repr_html_(), run.to_markdown("run.md").read_text(encoding="utf-8")):
        assert "submitted by you" in shown
