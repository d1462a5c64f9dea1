"""How many requests reach a server at once."""

import asyncio

import pytest

from tests.support.server import Scripted, Server


def echo_after(delay):
    return lambda received: Scripted(received.prompt, delay=delay)


def numbers(count):
    return [str(number) for number in range(count)]


@pytest.mark.slow
def test_a_first_wave_of_a_hundred_goes_out_whole(server, caller):
    everyone = asyncio.Barrier(100)

    async def when_all_are_here(received):
        await everyone.wait()
        return received.prompt

    server.script("m", when_all_are_here)
    assert caller().wave(100) == numbers(100)


@pytest.mark.slow
def test_a_server_that_allows_eight_loses_nothing_and_is_not_hammered(caller):
    with Server(capacity=8) as small:
        small.script("m", echo_after(0.1))
        assert caller(api_base=small.url).wave(150) == numbers(150)
        small.refused = 0
        assert caller(api_base=small.url).wave(100) == numbers(100)  # another run, which need not learn it again
        assert small.refused < 30


def test_the_users_cap_holds_across_runs(server, caller):
    server.script("m", echo_after(0.05))
    runs = [caller(max_concurrency=3), caller(max_concurrency=3)]
    for future in [run.submit(str(number)) for number in range(10) for run in runs]:
        future.result(60)
    assert server.peak == 3


@pytest.mark.parametrize(("given", "peak"), [({}, 4), ({"max_concurrency": 6}, 6)])
@pytest.mark.slow
def test_ollama_gets_few_at_once_unless_the_user_says_otherwise(server, caller, given, peak):
    server.script("m", echo_after(0.15))
    assert caller("ollama/m", **given).wave(24) == numbers(24)
    assert server.peak == peak


@pytest.mark.slow
def test_waiting_in_the_servers_queue_behind_our_own_requests_is_no_time_out(caller):
    with Server(capacity=1, queue=True) as slow:
        slow.script("m", echo_after(0.06))  # well over the time to send one, or a slow machine would build no queue
        caller(api_base=slow.url).ask()
        model = caller(api_base=slow.url, timeout=1)
        assert model.wave(128) == numbers(128)
        assert not model.told("retry")
        slow.peak = 0
        model.wave(80)
        assert slow.peak < 64


@pytest.mark.slow
def test_a_root_turn_goes_ahead_of_a_queued_wave(server, caller):
    server.script("m", echo_after(0.05))
    model = caller(max_concurrency=2)
    wave = [model.submit(str(number)) for number in range(30)]
    model.ask("root", stream=True)
    for future in wave:
        future.result(60)
    assert [received.prompt for received in server.requests].index("root") < 8


def test_when_the_server_takes_nothing_everyone_waits(server, caller):
    server.script("m", [Scripted(status=429, retry_after=0.4), "fine"])
    assert caller(max_concurrency=1).wave(3) == ["fine"] * 3
    assert server.requests[1].time - server.requests[0].time >= 0.4
