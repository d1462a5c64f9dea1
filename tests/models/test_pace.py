"""The two limits, against simulated servers on a simulated clock."""

import heapq
import random

import pytest

from rlm_workbench.models.pace import MOST, Allowance, Congestion


def wave(congestion, durations, workers=1000, most=128):
    """Run requests through a server that works on `workers` at once and queues the rest; give the time taken."""
    congestion.begin_wave()
    now, free_at, flying = 0.0, [0.0] * workers, []
    waiting = list(enumerate(durations))[::-1]
    while waiting or flying:
        while waiting and len(flying) < min(most, int(congestion.limit)):
            number, duration = waiting.pop()
            end = max(now, heapq.heappop(free_at)) + duration
            heapq.heappush(free_at, end)
            heapq.heappush(flying, (end, number, now, len(flying) + 1, congestion.join()))
        now, _, sent, load, group = heapq.heappop(flying)
        congestion.ended(group, load, now - sent)
    return now


@pytest.mark.parametrize("workers", [1, 4, 8, 16])
def test_a_server_that_queues_is_sent_few_and_kept_busy(workers):
    congestion = Congestion()
    for _ in range(3):
        assert wave(congestion, [1.0] * 480, workers) == pytest.approx(480 / workers, rel=0.05)
        assert congestion.limit <= max(24, 3 * workers)


def test_a_long_tail_is_not_taken_for_a_queue():
    slowdowns = []
    for seed in range(100):
        generator = random.Random(seed)
        durations = [generator.lognormvariate(0, 0.8) for _ in range(500)]
        unlimited = Congestion()
        unlimited.ended = lambda *_: None
        slowdowns.append(wave(Congestion(), durations) / wave(unlimited, durations))
    assert sorted(slowdowns)[94] == 1 and max(slowdowns) < 1.5


def test_a_cut_is_undone_when_the_requests_were_simply_longer():
    congestion = Congestion()
    wave(congestion, [1.0] * 100 + [10.0] * 1000)
    assert congestion.limit == MOST


def test_the_limit_recovers_when_a_server_stops_queueing():
    congestion = Congestion()
    wave(congestion, [1.0] * 300, workers=2)
    wave(congestion, [1.0] * 500)
    assert congestion.limit >= 128


def test_refusals_by_chance_leave_the_allowance_alone():
    allowance, generator = Allowance(128), random.Random(0)
    for number in range(5000):
        if generator.random() < 0.3:
            allowance.refused(number, accepted=90, now=0)
    assert allowance.limit == 128


def test_a_row_of_refusals_in_any_order_lowers_the_allowance_for_a_minute():
    allowance = Allowance(128)
    for number in random.Random(0).sample(range(8, 128), 120):
        allowance.refused(number, accepted=8, now=0)
    allowance.begin_wave(now=30)
    assert allowance.limit <= 8
    allowance.begin_wave(now=61)
    assert allowance.limit == 128


def test_refusals_lower_the_allowance_though_doomed_requests_are_still_in_flight():
    allowance = Allowance(64)
    for number in range(67):
        allowance.refused(number, accepted=70, now=0)
    assert allowance.limit == 8


def test_lone_refusals_keep_the_allowance_near_what_a_row_has_shown():
    allowance = Allowance(64)
    for number in [*range(12), *range(20, 400, 2)]:
        allowance.refused(number, accepted=40, now=0)
    assert allowance.limit == 30


def test_time_outs_of_one_round_count_once():
    allowance = Allowance(128)
    for _ in range(50):
        allowance.timed_out(sent_at=0, now=600)
    assert allowance.limit == 64


def test_the_allowance_grows_only_while_it_holds_requests_back():
    allowance = Allowance(128)
    for limiting in [False] * 50 + [True] * 20:
        allowance.replied(limiting)
    assert allowance.limit == 148
