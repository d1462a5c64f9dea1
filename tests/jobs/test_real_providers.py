"""Whole runs on each provider's own route: refusals, thinking, output caps and money."""

import base64
import json
import random
import subprocess
import sys

import pandas as pd
import pytest

import rlm_workbench as rlm
from rlm_workbench.engine.baselines import DoesNotFit
from tests.support.providers import ERRORS, HOSTED, MODELS, TOKENIZERS, routed
from tests.support.scripted import COUNT, ROWS, answering, asked, cell, judging
from tests.support.server import RateLimit, Scripted

pytestmark = pytest.mark.usefixtures("quick_and_cold")
PROSE = "The buyer may inspect the books of the seller once a year, on notice. "
BATCH = "r = llm_query_batched([f'item {{n}}' for n in range({})])\nSUBMIT(sum(x is not None for x in r))"
PLAIN = json.dumps({"answer": "yes"})


@pytest.fixture
def ask(scripted, server):
    """A run whose sub-model is on a route, under a root model that costs nothing."""

    def run(route, sub, *cells, name=None, params=None, **options):
        server.script(name or MODELS[route], sub)
        return scripted.ask(*cells, sub_model=routed(server, route, name, **params or {}), **options)

    return run


@pytest.fixture
def as_root(scripted, server):
    def run(route, replies, name=None, **options):
        server.script(name or MODELS[route], replies)
        model = routed(server, route, name)
        return scripted.ask(replies=["unused"], model=model, sub_model=model, **options)

    return run


@pytest.mark.parametrize("strategy", ["rlm", "plain"])
@pytest.mark.parametrize("route", HOSTED)
def test_a_root_reply_that_a_filter_stopped_is_no_answer(as_root, server, route, strategy):
    run = as_root(route, [Scripted("The dose is 1", finish_reason="refusal")], strategy=strategy)
    assert (run.status, run.answer, run.partial_answer, len(server.requests)) == ("failed", None, None, 1)
    assert "refused" in run.reason and run.usage.dollars > 0


@pytest.mark.parametrize("route", HOSTED)
def test_only_the_refused_items_of_a_batch_fail(ask, server, route):
    bad = [ROWS[n] for n in (1, 4, 7, 11)]

    def sub(received):
        is_refused = any(row in received.prompt for row in bad)
        return Scripted(judging("printer")(received), finish_reason="refusal" if is_refused else "stop")

    run = ask(route, sub, f"r = llm_map('Printer?', over=context)\n{COUNT}", context=ROWS[:12])
    assert list(run.items.index[run.items.status == "unexamined"]) == [1, 4, 7, 11] and run.status == "partial"
    prompts = [received.prompt for received in server.sent(MODELS[route])]
    assert len(prompts) == len(set(prompts))


def test_a_question_that_is_refused_for_every_item_is_soon_given_up(ask, server):
    refusing, rows = [Scripted(finish_reason="refusal")], [f"Row {n}" for n in range(400)]
    run = ask("anthropic", refusing, "r = llm_map('?', over=context)", COUNT, context=rows)
    assert run.status == "partial" and len(server.sent(MODELS["anthropic"])) < 64


def test_a_batch_that_is_too_large_for_a_minute_goes_in_smaller_ones(ask, server):
    def sub(received):
        return ERRORS["openai"]["too large"] if len(asked([received])) > 13 else judging("printer")(received)

    run = ask("openai", sub, f"r = llm_map('Printer?', over=context)\n{COUNT}", context=ROWS)
    prompts = [received.prompt for received in server.sent(MODELS["openai"])]
    assert (run.status, run.answer) == ("answered", 12) and len(prompts) == len(set(prompts))


@pytest.mark.parametrize("error", ["rate", "key"])
@pytest.mark.parametrize("route", HOSTED)
def test_a_call_that_was_not_answered_does_not_count(ask, server, route, error):
    code = "r = []\nwhile len(r) < 2:\n    try:\n        r += [llm_query('a')]\n    except Exception:\n        pass"
    replies = [ERRORS[route][error], "fine"]
    run = ask(route, replies, code, "SUBMIT(r)", params={"num_retries": 0}, budget={"calls": 2}).finish()
    assert (run.answer, run.usage.calls) == (["fine", "fine"], 2)
    assert list(run.calls.status) == ["failed", "done", "done"]


def test_a_cell_that_asks_a_failing_model_for_ever_is_ended(ask, server):
    code = "while True:\n    try:\n        llm_query('a')\n    except Exception:\n        pass"
    run = ask("openai", [Scripted("No", status=400)], code, "SUBMIT(0)", budget={"calls": 3})
    assert run.status == "partial" and "got no reply" in run.reason and len(server.sent(MODELS["openai"])) == 26


@pytest.mark.parametrize("route", MODELS)
def test_a_root_reply_that_is_all_thinking_gets_a_larger_cap_once(as_root, server, route):
    run = as_root(route, [Scripted(cell("SUBMIT(1)"), thinking=10**6)])
    first, second = server.requests
    assert second.cap >= 2 * first.cap
    assert run.status == "failed" and "reasoning_effort" in run.reason


@pytest.mark.parametrize("code", ["SUBMIT(llm_query_batched(['a']))", "SUBMIT(llm_map('?', over=['a', 'b']))"])
@pytest.mark.parametrize("route", ["anthropic", "openai"])
def test_a_sub_call_that_is_all_thinking_gets_a_larger_cap_once(ask, server, route, code):
    run = ask(route, [Scripted("late", thinking=10**6)], code, "SUBMIT(0)")
    first, second = server.sent(MODELS[route])
    assert second.cap > 2 * first.cap and "reasoning_effort" in run.calls.error.iloc[-1]


def test_the_larger_cap_lets_a_model_finish_thinking(ask, server):
    run = ask("openai", [Scripted("late", thinking=9000)], "SUBMIT(llm_query('a'))", name="r1", budget={"calls": 1})
    assert (run.answer, run.usage.calls, len(server.sent("r1"))) == ("late", 1, 2)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "width"), [("claude-sonnet-5-5", 100), ("claude-opus-5-6", 50)])
def test_the_default_budget_allows_a_wide_wave(as_root, server, name, width):
    def reply(received):
        return Scripted("ok", delay=1.5) if received.prompt.startswith("item") else cell(BATCH.format(100))

    assert as_root("anthropic", reply, name=name).answer == 100 and server.peak >= width


@pytest.mark.slow
def test_replies_that_a_guessed_cap_cuts_are_asked_for_again_and_use_up_no_calls(ask, server):
    def sub(received):
        return Scripted("word " * (1200 if received.prompt.endswith("0") else 5))

    run = ask("anthropic", sub, BATCH.format(250), budget={"calls": 250})
    assert (run.status, run.answer, run.usage.calls) == ("answered", 250, 250)
    assert 250 < len(server.sent(MODELS["anthropic"])) <= 275
    assert set(run.calls[run.calls.status == "done"].reply.str.count("word")) == {5, 1200}


def test_a_second_run_sends_nothing_though_the_first_had_cut_replies(as_root, server):
    def reply(received):
        if received.prompt.startswith("item"):
            return "word " * 280
        return cell("SUBMIT(len(r))" if len(received.messages) > 2 else BATCH.format(150).partition("\n")[0])

    options = {"cache": True, "budget": {"dollars": 1}}
    first = as_root("anthropic", reply, **options)
    assert first.answer == 150 and "failed" in set(first.calls.status) and "money left" in server.requests[-1].prompt
    server.requests.clear()
    assert as_root("anthropic", reply, **options).answer == 150 and not server.requests


@pytest.mark.slow
def test_a_wave_that_the_budget_cannot_finish_still_brings_most_of_what_it_pays_for(ask):
    run = ask("anthropic", [Scripted("word " * 1200)], BATCH.format(250))  # $0.015 each
    assert run.calls.dollars.sum() <= 2 and (run.calls.status == "done").sum() > 0.7 * 2 / 0.015


def test_a_turn_keeps_its_cap_small_under_a_tight_limit_and_is_asked_again_if_cut(as_root, server):
    server.rate_limit = RateLimit(500, 30_000, seconds=0.1)
    long = Scripted(f"{'Well. ' * 100}\n{cell('SUBMIT(len(context))')}", thinking=4000)
    run = as_root("openai", [cell("1"), long])
    assert [received.cap for received in server.requests] == [4096, 4096, 20_192]
    assert (run.answer, len(run.turns)) == (3, 2)


def test_a_map_whose_lines_are_longer_than_guessed_loses_no_item(ask):
    sub = answering(lambda text: {"match": True, "answer": "because " * 60})
    run = ask("anthropic", sub, f"r = llm_map('Why?', over=context)\n{COUNT}", context=ROWS)
    assert (run.status, run.answer) == ("answered", len(ROWS))


@pytest.mark.parametrize(
    ("route", "text", "chars_a_token"),
    [
        ("anthropic", PROSE * 37_000, 2.5),
        ("openai", PROSE * 35_000, 4.9),  # past 272,000 tokens, at twice the price
        ("openai", base64.b64encode(random.Random(0).randbytes(600_000)).decode(), 1.45),
    ],
    ids=["claude's tokens", "a long prompt's price", "base64"],
)
def test_a_plain_prompt_that_would_pass_the_limit_is_not_sent(as_root, server, route, text, chars_a_token):
    server.count_tokens = lambda sent: round(len(sent) / chars_a_token)
    with pytest.raises(DoesNotFit):
        as_root(route, [PLAIN], context=text, strategy="plain", budget={"dollars": 1.9})
    assert not server.requests
    half = as_root(route, [PLAIN], context=text[: len(text) * 2 // 5], strategy="plain")
    assert half.answer == "yes" and "cache_control" not in str(server.requests[0].body)


@pytest.mark.parametrize("text", [PLAIN * 9, ""], ids=["in its text", "before any"])
def test_streams_that_break_off_are_not_sent_again_past_the_limit(as_root, server, text):
    run = as_root("anthropic", [Scripted(text, fault="cut")], context=PROSE * 12_000, strategy="plain")  # $0.60
    assert len(server.requests) == 2 and "limit of $2" in run.reason and "broke off" in run.reason


@pytest.mark.parametrize("route", ["anthropic", "openai"])
def test_sub_calls_that_break_off_are_not_sent_again_past_the_limit(ask, server, route):
    code = f"r = llm_query_batched([str(n) + {PROSE!r} * 300 for n in range(10)])"
    ask(route, [Scripted("ok", fault="cut")], code, "SUBMIT(0)", budget={"dollars": 0.3})
    assert 0.2 < sum(TOKENIZERS[route](each.text) for each in server.sent(MODELS[route])) * 2e-6 <= 0.31


@pytest.mark.parametrize(
    "given", [{"reasoning_effort": "high"}, {"thinking": {"type": "enabled", "budget_tokens": 9000}}]
)
def test_a_cap_is_above_the_budget_for_thinking_that_the_user_chose(ask, server, given):
    ask("anthropic", ["ok"], "SUBMIT(llm_query('a'))", name="claude-haiku-4-5", params=given, budget={"dollars": 0.1})
    [received] = server.sent("claude-haiku-4-5")
    assert received.cap > received.body["thinking"]["budget_tokens"]


@pytest.mark.parametrize("chars_a_token", [1.7, 2.5, 4])
def test_waves_keep_within_the_limit_whatever_the_tokenizer(ask, server, chars_a_token):
    server.count_tokens = lambda sent: round(len(sent) / chars_a_token)
    prices = {"input_cost_per_token": 1e-5, "output_cost_per_token": 1e-6}
    code = f"r = llm_query_batched([str(n) + {PROSE!r} * 100 for n in range(200)])"
    run = ask("openai", ["ok"], code, "SUBMIT(0)", name="house", params=prices, budget={"dollars": 1})
    assert 0.9 < run.calls.dollars.sum() <= 1


@pytest.mark.parametrize(
    ("route", "name", "is_held"),
    [
        ("anthropic", "claude-unlisted-9", True),
        ("azure", "my-deployment", True),
        ("openai", "qwen", False),
        ("ollama", "qwen", False),
    ],
)
def test_a_hosted_model_with_no_price_is_held_to_a_stated_one(ask, server, route, name, is_held):
    code = f"r = llm_query_batched([str(n) + {PROSE!r} * 100 for n in range(30)])\nSUBMIT(len(r))"
    run = ask(route, ["ok"], code, name=name, budget={"dollars": 0.1})
    assert (run.calls.input_tokens.sum() * 5e-6 <= 0.1, run.status == "partial") == (is_held, is_held)
    assert ("$5 in and $25 out" in run.reason) == ("$5 in and $25 out" in run._repr_html_()) == is_held
    assert ("of $0.10, assumed" in run.to_html("run.html").read_text(encoding="utf-8")) == is_held
    assert run.usage.dollars is None


@pytest.mark.parametrize("route", ["anthropic", "openai"])
def test_triage_and_a_waves_plan_are_near_what_labelling_short_rows_costs(as_root, server, route):
    server.count_tokens = TOKENIZERS[route]
    rows = pd.DataFrame(
        {"text": [f"My card has not come after {n} days, so when will it arrive?" for n in range(2000)]}
    )
    code = cell(f"r = llm_map('Its topic?', schema=['late card', 'lost card'])\n{COUNT}")
    label = answering(lambda text: {"match": True, "answer": "late card"})
    run = as_root(route, lambda received: label(received) or code, context=rows)
    advice = rlm.triage("Classify every row.", rows, model=routed(server, route))
    assert run.answer == 2000
    assert run.journal.state.plans[0].dollars == pytest.approx(run.calls.dollars.sum(), rel=0.25)
    assert advice.estimates["rlm"].dollars == pytest.approx(run.usage.dollars, rel=0.25)


@pytest.mark.slow
def test_refusals_by_chance_do_not_narrow_a_wave(ask, server):
    dice, loads = random.Random(0), []

    def sub(received):
        loads.append(server.active)
        return ERRORS["anthropic"]["rate"] if dice.random() < 0.3 else Scripted("ok", delay=1)

    assert ask("anthropic", sub, BATCH.format(300)).answer == 300
    assert max(loads[300:]) > 60


TWO_PROVIDERS = """
import resource, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
import rlm_workbench as rlm
for name in ("openai/m", "anthropic/m", "gemini/m"):
    with rlm.ask("?", "text", model=name, api_base=sys.argv[1]) as run:
        print(run.answer, run.calls.retries.sum())
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it has no such limit")
def test_providers_in_one_script_stay_within_256_open_files(server):
    def reply(received):
        return Scripted("ok", delay=1) if received.prompt.startswith("item") else cell(BATCH.format(300))

    server.script("m", reply)
    done = subprocess.run([sys.executable, "-c", TWO_PROVIDERS, server.url], capture_output=True, encoding="utf-8")
    assert done.stdout + done.stderr == "300 0\n" * 3 and server.peak > 100
