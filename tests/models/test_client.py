"""Failures, retries, cancelling, stored replies and Routers."""

import concurrent.futures
import email.utils
import socket
import threading
import time

import psutil
import pytest

from rlm_workbench.errors import Error
from rlm_workbench.models import Cache, Model, connect
from tests.support.server import Scripted, Server

KEY = "sk-given-0123456789abcdef"


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_prompt_past_the_window_is_refused_unsent_with_both_sizes(server, caller):
    failure = caller(window=1000).failure("word " * 7000)
    assert failure.kind == "window" and "about 7,78" in str(failure) and "1,000" in str(failure)
    assert not server.requests


@pytest.mark.parametrize(
    ("status", "said", "kind", "remedy"),
    [
        (400, "This model's maximum context length is 8192 tokens", "window", "smaller pieces"),
        (400, "request (9000 tokens) exceeds the available context size (4096 tokens)", "window", "4096"),
        (400, "Unsupported value: 'temperature'", "rejected", "temperature"),
        (400, "Invalid input: 'My credit balance is overloaded, past its usage limit'", "rejected", "Change"),
        (404, "No such model", "rejected", "Check its name"),
        (402, "Pay up", "auth", "Top up"),
        (429, "insufficient_quota", "auth", "Top up"),
    ],
)
def test_what_waiting_cannot_mend_is_not_retried(server, caller, status, said, kind, remedy):
    server.script("m", [Scripted(said, status=status)])
    failure = caller().failure()
    assert (failure.kind, len(server.requests)) == (kind, 1)
    assert remedy in str(failure)


def test_retries_end_and_their_waits_grow(server, caller):
    server.script("m", [Scripted("Broken", status=500)])
    model = caller()
    failure = model.failure()
    assert failure.kind == "unavailable" and "6 tries" in str(failure) and "Broken" in str(failure)
    waits = [retry.seconds for retry in model.told("retry")]
    assert len(server.requests) == 6 and waits == sorted(waits) and waits[-1] > 8 * waits[0]


def test_the_user_sets_the_number_of_retries(server, caller):
    server.script("m", [Scripted(status=500)])
    assert caller(num_retries=1).failure().kind == "unavailable"
    assert len(server.requests) == 2


def test_a_server_that_is_not_running_is_named(caller):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        failure = caller(api_base=address).failure()
    assert failure.kind == "unavailable" and address in str(failure)


@pytest.mark.parametrize(
    "reply",
    [
        Scripted(status=429, retry_after=7200),
        Scripted(status=429, retry_after=email.utils.formatdate(time.time() + 86400, usegmt=True)),
        Scripted(status=429, headers={"retry-after-ms": "7200000"}),
        Scripted("Quota exceeded. retryDelay: 7200s", status=429),
    ],
    ids=["seconds", "date", "milliseconds", "body"],
)
def test_a_wait_of_hours_is_reported_and_not_sat_out(server, caller, reply):
    server.script("m", [reply])
    failure = caller().failure()
    assert failure.kind == "unavailable" and "Try again in" in str(failure)
    assert len(server.requests) == 1


@pytest.mark.slow
def test_a_stream_may_take_longer_than_the_time_out_while_it_flows(server, caller):
    server.script("m", ["warm", Scripted("word " * 40, piece_delay=0.15)])
    caller().ask(stream=True)
    model = caller(timeout=0.8)
    assert model.ask(stream=True).text == "word " * 40
    assert not model.told("retry")


def test_one_request_that_fails_for_good_leaves_the_rest(server, caller):
    server.script("m", lambda received: Scripted(status=500) if received.prompt == "7" else received.prompt)
    model = caller()
    futures = [model.submit(str(number)) for number in range(50)]
    assert futures.pop(7).exception(60).kind == "unavailable"
    assert [future.result().text for future in futures] == [str(number) for number in range(50) if number != 7]


@pytest.mark.parametrize("reply", [Scripted(status=429), Scripted(fault="hang")], ids=["429", "hang"])
def test_a_wave_against_a_model_that_never_answers_ends_together(server, caller, reply):
    server.script("m", [reply])
    model = caller(timeout=0.1 if reply.fault else 60, max_concurrency=2, num_retries=2)
    futures = [model.submit(str(number)) for number in range(200)]
    assert {future.exception(60).kind for future in futures} == {"unavailable"}
    assert len(server.requests) < 40
    server.script("m", ["back"])
    assert model.ask().text == "back"


def test_cancelling_drops_queued_requests_and_aborts_those_in_flight(server, caller):
    server.script("m", lambda received: "done" if received.prompt == "quick" else Scripted(fault="hang"))
    model = caller(max_concurrency=2)
    futures = [model.submit(str(number)) for number in range(20)]
    eventually(lambda: server.active == 2)
    assert all(future.cancel() for future in reversed(futures))
    assert not concurrent.futures.wait(futures, timeout=20).not_done
    eventually(lambda: server.active == 0)
    assert model.ask("quick").text == "done"
    assert len(server.requests) == 3


def test_cancelling_a_stream_hangs_up(server, caller):
    server.script("m", [Scripted("word " * 40, fault="stall")])
    model = caller()
    future = model.submit(stream=True)
    eventually(lambda: model.told("text"))
    future.cancel()
    eventually(lambda: server.active == 0)


def test_a_faulty_report_does_not_lose_the_reply(server, caller):
    server.script("m", ["kept"])
    model = caller()
    model.ask()
    assert model.client.submit(model.request, lambda progress: 1 / 0).result(60).text == "kept"


@pytest.mark.slow
def test_wave_after_wave_leaves_threads_and_sockets_flat(server, caller):
    server.script("m", lambda received: Scripted(received.prompt, delay=0.02))
    counts = []
    for _ in range(6):
        assert caller(max_concurrency=10).wave(40) == [str(number) for number in range(40)]
        counts.append((threading.active_count(), len(psutil.Process().net_connections())))
    assert counts[-1][0] <= counts[0][0] + 4
    assert counts[-1][1] <= counts[0][1] + 20


def test_a_reply_is_stored_with_its_first_usage_under_its_sample(server, caller, tmp_path):
    server.script("m", ["yes", "no"])
    model = caller(cache=Cache(tmp_path), input_cost_per_token=1, output_cost_per_token=1)
    first, first_request = model.ask(sample="0"), model.request
    model.ask(sample="1")
    assert vars(model.client.stored(first_request)) == vars(first) | {"source": "cache"}
    assert model.client.stored(model.request).text == "no"


def test_endpoint_and_parameters_are_in_the_key_and_the_api_key_is_not(server, caller, tmp_path):
    server.script("m", ["yes"])
    cache = Cache(tmp_path)
    model = caller(cache=cache, api_key=KEY)
    model.ask()
    assert caller(cache=cache, api_key="sk-another-0123456789", timeout=5).client.stored(model.request)
    for other in ({"temperature": 0}, {"api_base": server.root}, {"name": "openai/n"}, {"max_tokens": 5}):
        assert caller(cache=cache, **other).client.stored(model.request) is None


def test_without_reuse_the_new_reply_replaces_the_old(server, caller, tmp_path):
    server.script("m", ["old", "new"])
    usual, fresh = caller(cache=Cache(tmp_path)), caller(cache=Cache(tmp_path), reuse=False)
    usual.ask()
    assert fresh.client.stored(usual.request) is None
    fresh.ask()
    assert usual.client.stored(usual.request).text == "new"


@pytest.mark.parametrize("reply", [Scripted(None), Scripted(" \n"), Scripted("half", finish_reason="length")])
def test_empty_and_cut_off_replies_are_not_stored(server, caller, tmp_path, reply):
    server.script("m", [reply])
    model = caller(cache=Cache(tmp_path))
    model.ask()
    assert model.client.stored(model.request) is None


def test_an_echoed_key_reaches_no_reply_stream_or_file(server, caller, tmp_path):
    server.script("m", lambda received: f"You sent {received.headers['Authorization']} to me")
    model = caller(cache=Cache(tmp_path / "store"), api_key=KEY)
    assert model.ask(stream=True).text == "You sent Bearer [redacted] to me"
    assert not any(KEY[:5] in progress.text for progress in model.progress)
    written = b"".join(path.read_bytes() for path in (tmp_path / "store").iterdir())
    assert b"You sent" in written and KEY.encode() not in written


@pytest.fixture
def router(litellm, server):
    with Server() as second:
        prices = {"input_cost_per_token": 1e-3, "output_cost_per_token": 1e-3}
        members = [
            {"model": "openai/m", "api_base": server.url, "api_key": KEY, **prices},
            {"model": "anthropic/claude-haiku-4-5", "api_base": second.url, "api_key": "none"},
        ]
        yield (
            litellm.Router(model_list=[{"model_name": "pool", "litellm_params": params} for params in members]),
            second,
        )


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.slow
def test_a_router_spreads_work_and_each_reply_has_its_deployments_price(server, caller, router, stream):
    router, second = router
    server.script("m", [Scripted("first", input_tokens=10, output_tokens=10)])
    second.script("claude-haiku-4-5", [Scripted("second", input_tokens=10, output_tokens=10)])
    model = caller("pool", router=router)
    replies = [future.result(60) for future in [model.submit(str(number), stream=stream) for number in range(30)]]
    assert {reply.text: reply.dollars for reply in replies} == pytest.approx({"first": 0.02, "second": 6e-5})
    assert (model.client.limits.price().input, model.client.limits.window) == (1e-3, 200_000)
    assert not any(reply.estimated for reply in replies)


@pytest.mark.parametrize("bad", [Scripted(KEY, status=500), Scripted(fault="junk")], ids=["500", "junk"])
@pytest.mark.slow
def test_a_router_with_one_broken_deployment_loses_nothing(server, caller, router, bad):
    router, second = router
    server.script("m", [bad])
    second.script("claude-haiku-4-5", ["second"])
    model = caller("pool", router=router, num_retries=25)
    futures = [model.submit(str(number), stream=True) for number in range(12)]
    assert {future.result(120).text for future in futures} == {"second"}
    assert KEY not in str(model.progress)


def test_an_unknown_router_group_lists_the_known_ones(router):
    with pytest.raises(Error, match="pool"):
        connect(Model("puddle", router=router[0]))
