"""The parameters that we add to a request: its cap, its effort and its use of the prompt cache."""

import pytest

from rlm_workbench.models import Cache, connect, prices, profile
from tests.support.providers import MODELS, routed
from tests.support.server import Scripted

LONG = "word " * 2000


@pytest.fixture
def named(server, caller):
    def make(route, name, replies=("fine",), **params):
        server.script(name, replies)
        return caller(routed(server, route, name, **params))

    return make


def without(parameter, complaint):
    """A server that rejects any request with this parameter."""
    return lambda received: Scripted(complaint, status=400) if parameter in received.body else "fine"


NEWER = without("max_tokens", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
OLDER = without("max_completion_tokens", "Unrecognized request argument supplied: max_completion_tokens")


@pytest.mark.parametrize(
    ("route", "name", "given", "cap"),
    [
        ("openai", "gpt-9-unlisted", {}, 100),
        ("openai", "o9", {"max_tokens": 700}, 700),
        ("azure", "my-deployment", {}, 100),
        ("openai", "house-model", {"max_completion_tokens": 700}, 700),
    ],
)
def test_an_unlisted_reasoning_model_gets_the_cap_that_it_takes(server, named, route, name, given, cap):
    assert named(route, name, NEWER, **given).ask().text == "fine"
    assert [received.body["max_completion_tokens"] for received in server.requests] == [cap]


@pytest.mark.parametrize(("route", "replies"), [("openai", NEWER), ("azure", OLDER)])
def test_a_server_that_wants_the_other_name_is_asked_wrongly_once(server, named, route, replies):
    model = named(route, "house-model", replies)
    assert model.ask().text == model.ask().text == "fine" and len(server.requests) == 3


def test_a_server_that_takes_neither_name_is_reported(server, named):
    model = named("openai", "m", [Scripted("Unsupported: max_tokens, max_completion_tokens", status=400)])
    assert model.failure().kind == "rejected" and len(server.requests) == 2


@pytest.mark.parametrize("route", ["openai", "azure"])
def test_an_unlisted_model_takes_the_users_effort(server, named, route):
    named(route, "house-model", reasoning_effort="low").ask()
    assert server.requests[0].body["reasoning_effort"] == "low"


@pytest.mark.parametrize(
    ("route", "name", "least"),
    [
        ("anthropic", "claude-sonnet-5-5", "'between_tools'"),
        ("anthropic", "claude-haiku-5-5", "'disabled'"),
        ("anthropic", "claude-opus-5-6", "'effort': 'low'"),
        ("bedrock", MODELS["bedrock"], "'between_tools'"),
        ("openai", "gpt-6-luna", "'reasoning_effort': 'none'"),
        ("openai", "gpt-6.2-sol", "'reasoning_effort': 'low'"),
        ("azure", "gpt-6.2-sol", "'reasoning_effort': 'low'"),
        ("gemini", "gemini-3.8-flash", "'thinkingLevel': 'low'"),
        ("ollama", "qwen3", "'think': False"),
    ],
)
def test_a_sub_call_thinks_as_little_as_its_model_can(server, named, route, name, least):
    server.ollama_capabilities.append("thinking")
    model = named(route, name)
    model.ask(thinks=False)
    model.ask()
    sub_call, turn = (str(received.body) for received in server.requests)
    assert least in sub_call and least not in turn


def test_the_users_effort_holds_for_sub_calls(server, named):
    named("openai", "gpt-6-luna", reasoning_effort="high").ask(thinks=False)
    assert server.requests[0].body["reasoning_effort"] == "high"


def test_an_effort_that_the_server_turns_down_is_raised_and_then_left_out(server, named):
    model = named("openai", "o4-mini", without("reasoning_effort", "Unsupported value of 'reasoning_effort'"))
    assert model.ask(thinks=False).text == model.ask(thinks=False).text == "fine"
    assert [received.body.get("reasoning_effort") for received in server.requests] == ["none", "low", None, None]


@pytest.mark.parametrize("route", ["anthropic", "bedrock", "openai", "azure"])
def test_only_a_conversation_pays_for_the_prompt_cache(on_route, route):
    model = on_route(route, [Scripted("fine", input_tokens=2500, output_tokens=1)])
    price = model.client.limits.price()
    assert price.cache_write > price.input
    assert model.ask(LONG, stream=True).dollars == pytest.approx(price.of(2500, 1))
    assert model.ask(LONG, stream=True, continued=True).dollars == pytest.approx(
        2500 * price.cache_write + price.output
    )


def test_a_gateway_that_does_not_know_the_cache_option_is_not_sent_it_again(server, on_route):
    model = on_route("openai", without("prompt_cache_options", "Unknown parameter: 'prompt_cache_options'"))
    assert model.ask().text == model.ask().text == "fine" and len(server.requests) == 3


def test_an_account_that_may_not_stream_gets_whole_replies(server, on_route):
    unverified = Scripted("Your organization must be verified to stream this model.", status=400)
    model = on_route("openai", lambda received: unverified if received.body.get("stream") else "fine")
    assert model.ask(stream=True).text == model.ask(stream=True).text == "fine" and len(server.requests) == 3


def test_a_stored_profile_is_the_same_and_ends_when_prices_change(server, tmp_path, monkeypatch):
    cache, model, looked_up = Cache(tmp_path), routed(server, "openai"), []
    monkeypatch.setattr(prices, "next_change", lambda row: looked_up.append(row) or 2e9)
    assert connect(model, cache).limits == connect(model, cache).limits and len(looked_up) == 1
    monkeypatch.setattr(profile.time, "time", lambda: 2e9)
    connect(model, cache)
    assert len(looked_up) == 2
