"""What providers really answer, each on its own route through litellm."""

import pytest

from rlm_workbench.models import exchange
from tests.support.providers import ERRORS, HOSTED, MODELS, errors
from tests.support.server import RateLimit, Scripted

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
REMEDIES = {
    "key": ("auth", "did not accept the key"),
    "credit": ("auth", "Top up"),
    "spend": ("auth", "spend limit"),
    "daily": ("auth", "no daily quota left"),
    "access": ("auth", "was denied"),
    "too": ("window", "allows in a minute"),
    "window": ("window", "does not fit"),
    "name": ("rejected", "was not found"),
    "memory": ("rejected", "smaller model"),
    "filter": ("refused", "refused to answer"),
}


@both_ways
@pytest.mark.parametrize("route", MODELS)
def test_thinking_counts_as_output_and_is_priced(on_route, route, stream):
    model = on_route(route, [Scripted("fine", input_tokens=1000, output_tokens=10, thinking=50)])
    reply = model.ask(stream=stream)
    assert (reply.text, reply.input_tokens, reply.output_tokens, reply.estimated) == ("fine", 1000, 60, False)
    assert reply.dollars == pytest.approx(model.client.limits.price().of(1000, 60))
    assert (reply.dollars > 0) == (route in HOSTED)


@both_ways
@pytest.mark.parametrize(("route", "name"), errors(*REMEDIES))
def test_what_waiting_cannot_mend_has_one_try_and_its_real_cause(server, on_route, route, name, stream):
    failure = on_route(route, [ERRORS[route][name]]).failure(stream=stream)
    kind, remedy = REMEDIES[name.split()[0]]
    assert (failure.kind, len(server.requests)) == (kind, 1) and remedy in str(failure)
    assert "{" not in str(failure) and "litellm" not in str(failure)


@both_ways
@pytest.mark.parametrize(("route", "name"), errors("rate", "overload"))
def test_a_busy_server_is_waited_for(on_route, route, name, stream):
    model = on_route(route, [ERRORS[route][name], "fine"])
    assert model.ask(stream=stream).text == "fine"
    [retry] = model.told("retry")
    assert retry.text.startswith("rate limit" if name == "rate" else "server overloaded")


def test_an_overload_in_mid_stream_is_an_overload(on_route):
    model = on_route("anthropic", [Scripted("Half", error=ERRORS["anthropic"]["overload"].error), "fine"])
    assert model.ask(stream=True).text == "fine" and model.told("retry")[0].text.startswith("server overloaded")


@pytest.mark.slow
def test_an_overloaded_anthropic_is_sent_fewer(server, on_route, monkeypatch):
    monkeypatch.setattr("rlm_workbench.models.client.FIRST_WAIT_SECONDS", 0.05)
    model = on_route("anthropic", [ERRORS["anthropic"]["overload"]])
    failures = {str(future.exception(60)) for future in [model.submit(str(number)) for number in range(40)]}
    assert len(server.requests) < 80
    assert all("overloaded" in failure and "connection" not in failure for failure in failures)


def test_a_quota_that_is_used_up_ends_the_requests_that_wait(server, on_route):
    model = on_route("openai", [ERRORS["openai"]["spend limit"]], max_concurrency=1)
    futures = [model.submit(str(number)) for number in range(5)]
    assert {future.exception(60).kind for future in futures} == {"auth"} and len(server.requests) == 1


@both_ways
@pytest.mark.parametrize(
    ("route", "reply"),
    [
        *((route, Scripted("The dose is 1", finish_reason="refusal")) for route in HOSTED),
        ("gemini", Scripted("The dose is 1", finish_reason="RECITATION")),
        ("gemini", Scripted(None, finish_reason="blocked prompt")),
        ("bedrock", Scripted("Sorry, that is blocked.", finish_reason="guardrail_intervened")),
        ("openai", Scripted(None, refusal="I cannot help with that.")),
        ("azure", Scripted(None, refusal="I cannot help with that.")),
    ],
)
def test_a_refusal_is_a_named_failure_that_was_paid_for(server, on_route, route, reply, stream):
    failure = on_route(route, [reply]).failure(stream=stream)
    assert (failure.kind, len(server.requests)) == ("refused", 1) and failure.paid.dollars > 0
    assert "dose" not in str(failure) and (reply.refusal or "").rstrip(".") in str(failure)


@pytest.mark.parametrize(
    ("route", "reason"),
    [("openai", "error"), ("openai", "abort"), ("gemini", "MALFORMED_RESPONSE"), ("gemini", "MALFORMED_FUNCTION_CALL")],
)
def test_a_reply_that_broke_off_with_an_error_is_no_answer(on_route, route, reason):
    assert on_route(route, [Scripted("The dose is 1", finish_reason=reason)]).failure().kind == "malformed"


def test_a_prompt_above_a_minutes_tokens_is_too_large_whatever_the_message(server, on_route):
    limit = {"anthropic-ratelimit-input-tokens-limit": "500", "anthropic-ratelimit-input-tokens-remaining": "500"}
    model = on_route("anthropic", [Scripted("This would exceed the rate limit", status=429, headers=limit)])
    assert model.failure("word " * 2000).kind == "window" and len(server.requests) == 1


@pytest.mark.slow
@pytest.mark.parametrize("route", ["openai", "anthropic", "azure"])
@pytest.mark.parametrize(("requests", "tokens"), [(20, 10**6), (1000, 20_000)], ids=["requests", "tokens"])
def test_limits_in_the_headers_are_kept_to(server, on_route, route, requests, tokens):
    server.rate_limit = RateLimit(requests, tokens, seconds=2)
    model = on_route(route, ["fine"])
    model.ask("word " * 800)
    futures = [model.submit(f"{number} " + "word " * 800) for number in range(60)]
    assert {future.result(120).text for future in futures} == {"fine"}
    assert server.refused < 40  # it is over 90 where the headers are not read


@both_ways
@pytest.mark.parametrize("route", MODELS)
def test_our_own_fault_is_not_sent_again(server, on_route, monkeypatch, route, stream):
    monkeypatch.setattr(exchange._Said, "add", lambda self, response, is_piece: response.renamed)
    failure = on_route(route, ["fine"]).failure(stream=stream)
    assert (failure.kind, len(server.requests)) == ("internal", 1)
    assert "renamed" in str(failure) and "connection" not in str(failure)


@both_ways
@pytest.mark.parametrize("route", MODELS)
def test_only_the_public_form_of_a_reply_is_needed(on_route, litellm, monkeypatch, route, stream):
    real = litellm.acompletion

    class OnlyPublic:
        def __init__(self, response):
            self.__response = response

        def __getattr__(self, name):
            if name not in ("choices", "usage", "aclose"):
                raise AttributeError(name)
            return getattr(self.__response, name)

        def __aiter__(self):
            return aiter(self.__response)

    async def acompletion(**params):
        return OnlyPublic(await real(**params))

    monkeypatch.setattr(litellm, "acompletion", acompletion)
    assert on_route(route, ["fine"]).ask(stream=stream).text == "fine"
