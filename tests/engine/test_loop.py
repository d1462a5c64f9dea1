import pytest

import rlm_workbench as rlm
from tests.support.scripted import FEE, FILES, LOOK, cell
from tests.support.server import Scripted


def test_the_root_sees_a_map_and_real_output_and_never_the_context(scripted, sandbox):
    run = scripted.ask("read('terms.md:L3')", f"SUBMIT('1.5%', citations=[{FEE}])", sandbox=sandbox)
    assert (run.status, run.answer) == ("answered", "1.5%")
    assert "terms.md" in scripted.told(1) and "not refundable" in scripted.told(2)
    assert "batch 150" not in scripted.root[-1].text
    assert run.citations[["ref", "verified"]].values.tolist() == [["terms.md:L3", True]]
    assert all(request.messages[-1]["role"] == "user" for request in scripted.root)


def test_each_request_extends_the_one_before(scripted):
    scripted.ask("print(1)", "print(2)", "SUBMIT(3)")
    first, second, third = (request.messages for request in scripted.root)
    assert second[: len(first)] == first and third[: len(second)] == second


def test_an_invented_output_leaves_the_history(scripted):
    invented = f"{cell('print(6 * 7)')}\nOutput: 9999\n{cell('SUBMIT(9999)')}"
    run = scripted.ask(replies=[invented, cell("SUBMIT(42)")])
    assert run.answer == 42
    assert "9999" not in scripted.root[1].text
    assert "42" in scripted.told(2) and "dropped" in scripted.told(2)


def test_a_reply_cut_off_in_its_cell_runs_nothing(scripted):
    run = scripted.ask(replies=[Scripted("```python\nx = 1", finish_reason="length"), cell("y = 2"), cell("SUBMIT(y)")])
    assert list(run.variables) == ["y"] and "cut off" in scripted.told(2)


def test_an_empty_reply_is_asked_for_again(scripted):
    run = scripted.ask(replies=[Scripted(None), "", cell("SUBMIT(len(context))")])
    assert (run.answer, len(run.turns)) == (3, 1)


def test_replies_that_stay_empty_fail_the_run(scripted):
    run = scripted.ask(replies=[""])
    assert (run.status, run.answer, len(scripted.root)) == ("failed", None, 3)
    assert "empty" in run.reason


def test_prose_gets_a_nudge_and_then_a_clear_end(scripted):
    run = scripted.ask(replies=["It is probably the rounding."])
    assert "no cell" in scripted.told(2)
    assert (run.status, run.partial_answer, len(scripted.root)) == ("failed", None, 3)
    assert "probably the rounding" in run.reason and run.turns.reply.iloc[-1] == "It is probably the rounding."


def test_prose_after_some_work_is_kept_as_a_partial_answer(scripted):
    run = scripted.ask(replies=[cell(LOOK), "It is the rounding."])
    assert (run.status, run.answer, run.partial_answer) == ("partial", None, "It is the rounding.")


def test_a_final_answer_line_goes_through_the_same_checks(scripted):
    replies = ["FINAL_ANSWER: 1", cell(LOOK), "FINAL_ANSWER: two", "FINAL_ANSWER: 2"]
    run = scripted.ask(replies=replies, answer_type=int)
    assert run.answer == 2
    assert "before looking" in scripted.told(2) and "integer" in scripted.told(4)


def test_a_guess_in_the_first_cell_is_turned_back_once_with_its_output(scripted):
    run = scripted.ask("print(context[:50]); SUBMIT('guess')", context="A short text about owls.")
    assert (run.answer, len(run.turns)) == ("guess", 2)
    assert "about owls" in scripted.told(2) and "Turned back" in scripted.told(2)


def test_a_computed_answer_needs_no_look(scripted):
    run = scripted.ask("SUBMIT(len(context))", context="x " * 50_000)
    assert (run.answer, len(run.turns)) == (100_000, 1)


def test_a_tiny_context_may_be_answered_from_the_map(scripted):
    assert len(scripted.ask("SUBMIT('owls')", context="A short text about owls.").turns) == 1


def test_the_question_is_sent_as_typed(scripted):
    question = 'Is {context} like {"a": 1}, {{ map }} or $x?'
    scripted.ask("SUBMIT(len(context))", question=question)
    assert question in scripted.told(1)


def test_a_long_run_is_folded_rarely_and_old_output_stays_in_reach(scripted):
    cells = [f"print('{n:02}-' * 3333)" for n in range(20)]
    run = scripted.ask(*cells, "SUBMIT(len(get_output(1)))")
    assert run.answer == 10_000
    assert max(len(request.text) for request in scripted.root) < 80_000
    assert "soon be shortened" in scripted.told(7) and len(scripted.root[8].messages) < 6
    assert sum(len(request.messages) == 2 for request in scripted.root) <= 4
    assert all(f"{n:02}-" * 3333 in scripted.told(n + 2) for n in range(20))


def test_a_long_run_stays_within_a_small_window(scripted, server):
    model = rlm.Model("openai/root", api_base=server.url, window=8000)
    run = scripted.ask(*[f"print('{n} word ' * 9000)" for n in range(15)], "SUBMIT('done')", model=model)
    assert run.answer == "done"
    assert max(len(request.text) for request in scripted.root) < 6000 * 4


def test_a_window_that_nobody_stated_is_met_by_folding(scripted):
    cells = iter([*(f"print('{n}' * 9000)" for n in range(5)), "SUBMIT('done')"])
    too_long = Scripted("This model's maximum context length is 8192 tokens.", status=400)
    run = scripted.ask(replies=lambda received: too_long if len(received.text) > 30_000 else cell(next(cells)))
    assert run.answer == "done"


def test_a_refused_key_fails_the_run_and_it_can_go_on(scripted, server):
    run = scripted.ask(replies=[cell("x = 5"), Scripted("bad key", status=401), cell("SUBMIT(x)")])
    assert (run.status, len(scripted.root)) == ("failed", 2) and "key" in run.reason
    assert run.finish().answer == 5


def test_a_second_run_of_the_same_question_makes_no_request(scripted, server, sandbox):
    cells = ["print({*'abcdef'}, llm_query_batched(['a', 'a', 'b']))", "SUBMIT(llm_query('a'))"]
    first = scripted.ask(*cells, cache=True, sandbox=sandbox)
    sent = len(server.requests)
    second = scripted.ask(*cells, cache=True, sandbox=sandbox)
    assert (second.answer, len(server.requests), second.usage.cached) == (first.answer, sent, 6)
    assert set(second.calls.source) == {"cache"}


def test_the_users_value_is_never_changed(scripted, sandbox):
    files = dict(FILES)
    run = scripted.ask(
        "context.clear()\nllm_query = None", "SUBMIT([len(context), llm_query('a')])", context=files, sandbox=sandbox
    )
    assert run.answer == [3, "A"] and files == FILES
    assert "original is back" in scripted.told(2)


TOOL_USE_FAILED = {
    "message": "Failed to call a function. Please adjust your prompt. See 'failed_generation' for more details.",
    "type": "invalid_request_error",
    "code": "tool_use_failed",
    "failed_generation": "<function=python>",
}


@pytest.mark.parametrize("status", [400, 200], ids=["at once", "in mid-stream"])
@pytest.mark.parametrize("model", ["openai/root", "groq/root"])
def test_a_reply_that_its_server_took_for_a_bad_tool_call_is_asked_for_again(scripted, model, status):
    replies = [Scripted("Let me", status=status, error=TOOL_USE_FAILED), cell("SUBMIT(len(context))")]
    run = scripted.ask(replies=replies, model=model, sub_model=model)
    assert (run.answer, len(run.turns), len(scripted.root)) == (3, 1, 2) and "no tools" in scripted.told(2)


def test_a_sub_call_that_its_server_took_for_a_bad_tool_call_is_asked_for_again(scripted):
    assert scripted.ask("SUBMIT(llm_query('a'))", sub=[Scripted(status=400, error=TOOL_USE_FAILED), "b"]).answer == "b"


@pytest.mark.parametrize("stream", [True, False])
def test_a_cell_that_the_server_moved_into_a_tool_call_runs(scripted, server, stream):
    reply = Scripted(None, tool_call='{"code": "SUBMIT(len(context))"}', finish_reason="tool_calls")
    assert scripted.ask(replies=[reply], model=rlm.Model("openai/root", api_base=server.url, stream=stream)).answer == 3
