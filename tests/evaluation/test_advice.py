import json

import pytest

import rlm_workbench as rlm
from tests.support.server import Scripted

LONG = "The tide table for each berth is posted at the harbour office.\n" * 8000


def test_it_needs_no_model_and_then_knows_no_price():
    advice = rlm.triage("Who posts the tide table?", LONG)
    assert (advice.strategy, advice.sure) == ("rag", True)
    assert advice.estimates["rag"].tokens < 10_000 < 100_000 < advice.estimates["plain"].tokens
    assert [one.dollars for one in advice.estimates.values()] == [None] * 3
    assert 'strategy="rag"' in repr(advice)
    assert "cost unknown" in advice._repr_html_()


def test_a_named_model_gives_prices_and_a_window_and_is_sent_nothing(harbour):
    advice = rlm.triage("List all berths.", LONG, model=harbour.model("m", window=50_000))
    plain, _, whole = advice.estimates.values()
    assert plain.dollars == pytest.approx(plain.tokens / 1e6)
    assert "window of 50,000" in plain.remark
    assert whole.calls > 10
    assert whole.tokens > plain.tokens
    assert not harbour.server.requests


def test_the_sub_model_is_asked_only_when_unsure_and_only_once(harbour):
    sub = harbour.model("sub", json.dumps({"work": "local", "reason": "One <b>fact</b>."}))
    options = {"model": harbour.model("root"), "sub_model": sub, "ask": "unsure"}
    assert rlm.triage("List all berths.", LONG, **options).strategy == "rlm"
    assert not harbour.server.requests
    assert not rlm.triage("Wer hängt die Tabelle aus?", LONG).sure
    for _ in range(2):
        advice = rlm.triage("Wer hängt die Tabelle aus?", LONG, **options)
        assert (advice.strategy, advice.sure) == ("rag", True)
    [sent] = harbour.server.requests
    assert sent.model == "sub"
    assert len(sent.text) < 10_000
    assert "One &lt;b&gt;fact" in advice._repr_html_()


@pytest.mark.parametrize("reply", ["It depends.", '{"work": "plain"}', Scripted("Bad key", status=401)])
def test_the_rules_decide_when_the_sub_model_is_no_help(harbour, reply):
    advice = rlm.triage("List all berths.", LONG, ask=True, model=harbour.model("m", reply))
    assert advice.strategy == "rlm"
    assert "the rules alone decided" in advice.reasons[0]


def test_asking_needs_a_model():
    with pytest.raises(rlm.Error, match="No model is named"):
        rlm.triage("List all berths.", LONG, ask=True)
