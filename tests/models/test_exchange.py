"""Each wire format, streamed and whole, through the real litellm."""

import queue

import pytest

from tests.support.server import Scripted

TEXT = "A reply that is long enough to arrive in several pieces."
PROSE = "The buyer may inspect the books of the seller once a year. " * 300
TALK = [
    {"role": "system", "content": "rules"},
    {"role": "user", "content": "question"},
    {"role": "assistant", "content": "cell"},
    {"role": "user", "content": "output"},
]

wires = pytest.mark.parametrize("name", ["openai/m", "anthropic/m", "gemini/m", "ollama/m"])
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


@wires
@both_ways
def test_a_conversation_gets_its_reply_and_usage(server, caller, name, stream):
    name = name.replace("gemini/m", "gemini/gemini-3.8-flash")  # litellm sends a system prompt to listed ones only
    server.script(name.partition("/")[2], [Scripted(TEXT, input_tokens=31, output_tokens=17)])
    model = caller(name)
    reply = model.ask(TALK, stream=stream)
    assert (reply.text, reply.finish_reason, reply.input_tokens, reply.output_tokens) == (TEXT, "stop", 31, 17)
    assert (reply.source, reply.estimated) == ("live", False)
    [received] = server.requests
    assert received.messages == TALK and "/v1/v1" not in received.path
    assert "temperature" not in str(received.body) and "stop" not in str(received.body)
    so_far = [progress.text for progress in model.told("text")]
    assert model.progress[0].kind == "sent"
    assert len(so_far) > 3 if stream else not so_far
    assert all(TEXT.startswith(text) for text in so_far)


@wires
@both_ways
def test_empty_and_cut_off_replies_are_returned_as_they_are(server, caller, name, stream):
    server.script("m", [Scripted(None), Scripted("half a", finish_reason="length")])
    model = caller(name)
    assert model.ask(stream=stream).text == ""
    assert model.ask(stream=stream).finish_reason == "length"
    assert len(server.requests) == 2


@wires
@both_ways
@pytest.mark.parametrize("fault", ["cut", "unfinished", "junk", "stall", "hang", 429, 500, 503])
@pytest.mark.slow
def test_a_passing_fault_is_retried_once_and_visibly(server, caller, name, stream, fault):
    bad = Scripted(TEXT.upper(), status=fault) if isinstance(fault, int) else Scripted(TEXT.upper(), fault=fault)
    server.script("m", ["warm", bad, TEXT])
    caller(name).ask(stream=stream)
    model = caller(name, timeout=0.6 if fault in ("stall", "hang") else 60)
    assert model.ask(stream=stream).text == TEXT
    assert len(server.requests) == 3
    assert len(model.told("retry")) == 1


@wires
@both_ways
@pytest.mark.slow
def test_retry_after_is_obeyed(server, caller, name, stream):
    server.script("m", [Scripted("Slow down", status=429, retry_after=0.3), TEXT])
    model = caller(name)
    model.ask(stream=stream)
    [retry] = model.told("retry")
    assert (retry.text, retry.seconds) == ("rate limit: Slow down", 0.3)
    assert server.requests[1].time - server.requests[0].time >= 0.3


@both_ways
@pytest.mark.parametrize("provider", ["openai", "anthropic", "gemini", "ollama"])
def test_a_bad_key_is_named_and_neither_retried_nor_shown(server, caller, monkeypatch, provider, stream):
    variable, key = f"{provider.upper()}_API_KEY", f"sk-{provider}-0123456789"
    monkeypatch.setenv(variable, key)
    monkeypatch.setenv(f"{provider.upper()}_API_BASE", server.url)
    server.script("m", [Scripted(f"Incorrect key:\n{key}", status=401)])
    failure = caller(f"{provider}/m", api_base=None).failure(stream=stream)
    [received] = server.requests
    assert key in str(list(received.headers.values()))
    assert failure.kind == "auth" and variable in str(failure)
    assert key not in repr(failure) and "\n" not in str(failure)
    assert failure.__context__ is None


@wires
@both_ways
def test_a_prompt_that_the_server_cut_is_a_failure(server, caller, name, stream):
    server.script("m", [Scripted("made up", input_tokens=2048)])
    failure = caller(name).failure(PROSE, stream=stream)
    assert failure.kind == "truncated" and "2,048" in str(failure)


def test_text_that_compresses_well_is_not_taken_for_cut(server, caller):
    server.script("m", [Scripted("fine", input_tokens=900)])
    assert caller().ask(("-" * 80 + " " * 80 + "\n") * 300).text == "fine"


@pytest.mark.parametrize(
    ("name", "stream"), [("openai/m", False), ("openai/m", True), ("anthropic/m", False), ("gemini/m", True)]
)
def test_without_usage_tokens_are_estimated_and_cost_is_unknown(server, caller, name, stream):
    server.script("m", [Scripted(TEXT, usage=False)])
    reply = caller(name).ask(PROSE, stream=stream)
    assert reply.estimated and reply.dollars is None
    assert 3500 < reply.input_tokens < 5500 and 10 < reply.output_tokens < 20


@both_ways
@pytest.mark.parametrize("name", ["openai/gpt-6.2-sol", "anthropic/claude-sonnet-5-5", "gemini/gemini-3.8-flash"])
def test_cached_input_is_charged_at_its_own_price(server, caller, litellm, name, stream):
    server.script(name.partition("/")[2], [Scripted(TEXT, input_tokens=1000, cached_tokens=800, output_tokens=50)])
    row = litellm.get_model_info(name)
    reply = caller(name).ask(stream=stream)
    assert (reply.input_tokens, reply.cached_tokens) == (1000, 800)
    assert reply.dollars == pytest.approx(
        200 * row["input_cost_per_token"] + 800 * row["cache_read_input_token_cost"] + 50 * row["output_cost_per_token"]
    )


def test_the_users_prices_are_used(server, caller):
    server.script("m", [Scripted(TEXT, input_tokens=1000, cached_tokens=800, output_tokens=50)])
    model = caller(input_cost_per_token=1e-3, output_cost_per_token=1e-2, cache_read_input_token_cost=1e-4)
    assert model.ask().dollars == pytest.approx(0.2 + 0.08 + 0.5)
    assert model.client.limits.price().output == 1e-2
    assert caller().ask().dollars is None


def test_an_unlisted_model_of_a_known_family_is_not_free(server, caller):
    server.script("claude-unlisted-9", [TEXT])
    model = caller("anthropic/claude-unlisted-9")
    assert model.client.limits.is_price_assumed
    assert model.ask().dollars is None and model.ask(stream=True).dollars is None


def test_only_claudes_conversations_carry_cache_marks(server, caller):
    server.script("m", [TEXT])
    caller("anthropic/m").ask(TALK, continued=True)
    caller("anthropic/m").ask(TALK)
    caller("openai/m").ask(TALK, continued=True)
    root, *others = (received.body for received in server.requests)
    assert "cache_control" in root["system"][0] and "cache_control" in root["messages"][-1]["content"][0]
    assert "cache_control" not in str(others)


def test_the_users_parameters_are_sent_and_ours_are_not(server, caller):
    server.script("m", [TEXT])
    model = caller(temperature=0.2, stop=["END"], max_tokens=700, window=9000, max_concurrency=2, stream=False)
    model.ask(stream=True)
    body = {name: value for name, value in server.requests[0].body.items() if name != "messages" and value}
    assert body == {"model": "m", "temperature": 0.2, "stop": ["END"], "max_tokens": 700}
    assert (model.client.limits.max_output, model.client.limits.fixed_output) == (700, True)


def test_no_more_output_is_asked_for_than_the_model_gives(server, caller):
    server.script("claude-haiku-4-5", [TEXT])
    model = caller("anthropic/claude-haiku-4-5")
    model.ask(max_tokens=10**7)
    assert server.requests[0].body["max_tokens"] == model.client.limits.max_output


def test_a_lone_surrogate_does_not_stop_a_request(server, caller):
    server.script("m", lambda received: received.prompt)
    assert caller().ask("café \ud83d 日本").text == "café ? 日本"


@pytest.mark.parametrize("provider", ["litellm_proxy", "hosted_vllm", "lm_studio", "groq", "openrouter"])
def test_the_users_own_server_needs_no_key_and_gets_no_other_providers(server, caller, monkeypatch, provider):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-elsewhere-0123456789")
    server.script("m", [TEXT])
    model = caller(f"{provider}/m")
    assert model.ask().text == model.ask(stream=True).text == TEXT
    assert not any("sk-elsewhere" in str(list(received.headers.values())) for received in server.requests)


def test_the_users_litellm_callback_sees_a_call_and_its_cost(server, caller, litellm, monkeypatch):
    from litellm.integrations.custom_logger import CustomLogger

    costs = queue.Queue()

    class CostLog(CustomLogger):
        async def async_log_success_event(self, kwargs, response_obj, start_time, end_time):
            costs.put(kwargs["response_cost"])

    for name in [name for name in vars(litellm) if name.endswith("_callback")]:  # litellm copies it into these
        monkeypatch.setattr(litellm, name, [])
    monkeypatch.setattr(litellm, "callbacks", [CostLog()])
    server.script("gpt-6-luna", [TEXT])
    assert caller("openai/gpt-6-luna").ask().dollars == pytest.approx(costs.get(timeout=20))


def test_a_message_may_be_made_of_text_and_an_image(server, caller):
    server.script("m", "A dot.")
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}
    parts = [{"type": "text", "text": "What is this?"}, image]
    assert caller().ask([{"role": "user", "content": parts}]).text == "A dot."
    assert server.requests[0].body["messages"][0]["content"] == parts
