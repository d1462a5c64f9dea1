import json

import pandas as pd
import pytest

import rlm_workbench as rlm
from tests.support.server import Scripted

FARE = "The ferry fare is 12 crowns."
NOTICES = {f"notice-{n}.txt": f"Berth {n} takes boats of {n * 3} metres.\n" * 30 for n in range(30)}
PORT = NOTICES | {"fares.txt": f"Prices.\n{FARE}\n"}


def reply(answer, *quotes):
    return json.dumps({"answer": answer, "citations": [{"quote": quote} for quote in quotes]})


@pytest.fixture
def ask(server):
    def asking(strategy, replies, context=PORT, question="Ferry fare?", params=None, **options):
        server.script("m", replies)
        model = rlm.Model("openai/m", api_base=server.url, api_key="test-key", **params or {})
        return rlm.ask(question, context, model=model, strategy=strategy, **options)

    return asking


def test_plain_sends_everything_once_and_checks_the_quotes(ask, server):
    run = ask("plain", reply("12 crowns", FARE, "The ferry fare is 13 crowns.", ""))
    [sent] = server.requests
    assert all(text in sent.prompt for text in PORT.values())
    assert (run.answer, run.seen) == ("12 crowns", 1)
    assert list(run.citations["verified"]) == [True, False]
    assert run.citations["ref"][0] == "fares.txt:L2"
    assert run.usage.input_tokens == len(sent.text) // 4 + 1
    assert rlm.open_run(run.save("run.jsonl")).answer == "12 crowns"


def test_rag_sends_and_warms_only_what_it_found(ask, server):
    run = ask("rag", reply("12 crowns", FARE))
    assert "Berth" not in server.requests[0].prompt
    assert list(run.coverage.query("seen > 0")["document"]) == ["fares.txt"]


def test_rag_keeps_to_the_window(ask, server):
    run = ask("rag", "Many.", question="Which berth takes boats?", params={"window": 1500})
    assert run.answer == "Many."
    assert 0 < len(run.coverage.query("seen > 0")) < 10


def test_rag_asks_no_model_when_the_search_finds_nothing(ask, server):
    run = ask("rag", "An invention.", question="Zeppelins?")
    assert (run.status, server.requests) == ("failed", [])
    assert "no chunk has any word" in run.reason


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"params": {"window": 5000}}, "window of openai/m has 5,000"),
        ({"params": {"window": 500}}, "window of openai/m has 500"),
        ({"budget": rlm.Budget(tokens=10_000)}, "a budget of 10,000"),
        ({"params": {"input_cost_per_token": 1e-3, "output_cost_per_token": 1e-3}}, r"a budget of \$2"),
    ],
)
def test_plain_is_refused_and_never_cut(ask, server, options, message):
    with pytest.raises(rlm.Error, match=message):
        ask("plain", "12", **options)
    assert not server.requests


@pytest.mark.parametrize("strategy", ["plain", "rag"])
def test_rows_come_under_the_names_of_their_columns(ask, server, strategy):
    ask(strategy, "12", pd.DataFrame({"route": ["bus"] * 2000 + ["ferry"], "crowns": 12}))
    assert "route | crowns" in server.requests[0].prompt


def test_the_scope_of_the_contract_holds(ask, server):
    ask("plain", "12", contract=rlm.Contract(scope="fares.txt"), params={"window": 500})
    assert FARE in server.requests[0].prompt
    assert "Berth" not in server.requests[0].prompt


@pytest.mark.parametrize(
    "first",
    ["", reply(None), reply(" "), '{"answer": "it says "12"", "citations": []}', Scripted("1", finish_reason="length")],
)
def test_an_unusable_reply_is_asked_for_again_once(ask, server, first):
    assert ask("rag", [first, reply("12 crowns")]).answer == "12 crowns"
    hopeless = ask("rag", [first], cache=False)
    assert (hopeless.status, hopeless.answer, len(server.requests)) == ("failed", None, 4)


@pytest.mark.parametrize("replies", [[reply("twelve"), reply(12)], ["12"], ["```json\n12\n```"]])
def test_the_answer_has_the_type_asked_for(ask, server, replies):
    assert ask("plain", replies, answer_type=int).answer == 12
    assert len(server.requests) == len(replies)


def test_a_failed_request_sees_nothing_and_can_be_made_again(ask, server):
    run = ask("plain", [Scripted("Bad key", status=401), "12 crowns"])
    assert (run.status, run.seen) == ("failed", 0)
    assert run.finish().answer == "12 crowns"


def test_a_follow_up_searches_with_the_earlier_question_too(ask, server):
    run = ask("rag", ["12 crowns", "Yes."]).ask("Really?")
    assert run.answer == "Yes."
    assert FARE in server.requests[1].prompt


@pytest.mark.parametrize("strategy", ["plain", "rag"])
@pytest.mark.parametrize(
    "contract",
    [
        {"stop": {"evidence": 2}},
        {"stop": {"examined": True}},
        {"stop": {"computed": True}},
        {"stop": {"supported": True}},
        {"stop": {"notes": {"fact": 1}}, "notes": {"fact": {"fields": {"text": "text"}}}},
        {"answer": {"confidence": True}},
    ],
    ids=str,
)
def test_an_answer_that_misses_a_stop_condition_is_partial(ask, strategy, contract):
    run = ask(strategy, reply("12 crowns", FARE), contract=rlm.Contract(**contract))
    assert (run.status, run.partial_answer) == ("partial", "12 crowns") and run.reason


def test_coverage_is_held_by_a_plain_prompt_and_not_by_a_search(ask):
    contract = rlm.Contract(stop={"coverage": 1, "evidence": 1})
    assert [ask(way, reply("12", FARE), contract=contract).status for way in ("plain", "rag")] == [
        "answered",
        "partial",
    ]


@pytest.mark.parametrize(("verdict", "status"), [("supported", "answered"), ("contradicted", "partial")])
def test_a_baselines_claims_go_to_the_checker(ask, server, verdict, status):
    said = json.dumps({"answer": "12", "citations": [{"quote": FARE, "claim": "It costs 12."}], "confidence": "high"})
    contract = rlm.Contract(stop={"supported": True}, answer={"confidence": True})
    run = ask("rag", [said, f"{verdict}: so it says"], contract=contract)
    assert (run.status, list(run.citations.verdict), run.confidence) == (status, [verdict], "high")
    assert '"claim"' in server.requests[0].prompt and '"confidence"' in server.requests[0].prompt


def test_auto_takes_the_loop_for_a_contract_that_one_prompt_cannot_meet():
    def chosen(**stop):
        run = rlm.prepare("What is the fare?", FARE, model="manual", strategy="auto", contract=rlm.Contract(stop=stop))
        return run.journal.state.settings.strategy

    assert (chosen(evidence=1), chosen(examined=True)) == ("plain", "rlm")


def test_a_baseline_whose_checker_failed_goes_on_without_sending_the_context_again(ask, server):
    said = json.dumps({"answer": "12", "citations": [{"quote": FARE, "claim": "It costs 12."}]})
    run = ask("plain", [said, Scripted("no", status=400), "supported"], contract=rlm.Contract(stop={"supported": True}))
    assert run.status == "partial" and run.finish().answer == "12"
    assert sum("Berth 7" in received.prompt for received in server.requests) == 1
