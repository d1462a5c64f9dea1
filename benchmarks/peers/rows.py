"""The work that is compared. Each row is a function from one product to its figures, of which less is better."""

import functools
import os
import random
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

from benchmarks.peers.track import MB, Entry, MemoryWatch, Track, Trajectory, wave
from tests.support.server import RateLimit

Figures = dict[str, float]

LOOK = "result = 0\nprint(len(context))"
LOST = "replies lost"


def batch(track: Track, entry: Entry, seconds: Callable[[int], float] = lambda _: 0.2) -> Figures:
    return _time_wave(track, entry, Trajectory([LOOK, wave(0, 500)], 500, sub_seconds=seconds, calls=500))


def slow_batch(track: Track, entry: Entry, count: int, refused_share: float = 0) -> Figures:
    trajectory = Trajectory([LOOK, wave(0, count)], count, sub_seconds=lambda _: 1, refused_share=refused_share)
    return _time_wave(track, entry, trajectory)


def _time_wave(track: Track, entry: Entry, trajectory: Trajectory) -> Figures:
    lap = track.run(entry, trajectory)
    return {"s": lap.turns[1], "most at once": track.server.peak, LOST: trajectory.expected - int(lap.answer)}


def rate_limited(track: Track, entry: Entry) -> Figures:
    """From the first sub-call to the last reply. At best, only the turn before and the prompts are charged."""
    minute, latency, limit = 20, 0.5, 50_000
    label = "rows = llm_map('Its kind?', over=context.splitlines()[:2000], schema=['odd', 'even'])"
    cell = f"{label}\nresult = sum([row['status'] == 'yes' for row in rows])"
    rate_limit = RateLimit(50, limit, seconds=minute)
    lap = track.run(entry, Trajectory([cell], 2000, size=MB, sub_seconds=lambda _: latency, rate_limit=rate_limit))
    prompts = {request.text for request in lap.sub}
    tokens = rate_limit.charged[0] + sum(map(track.server.count_tokens, prompts))
    minutes = max(tokens / limit, (1 + len(prompts)) / 50)
    seconds, least = lap.sub[-1].time - lap.sub[0].time + latency, (minutes - 1) * minute + latency
    return {
        "times the least that the limits allow": seconds / least,
        "s": seconds,
        "429s": track.server.refused,
        LOST: 2000 - int(lap.answer),
    }


def cpu(track: Track, entry: Entry) -> Figures:
    none, many = (track.run(entry, Trajectory([LOOK, wave(0, count)], count)) for count in (1, 251))
    name = entry.model.partition("/")[2]
    track.server.script(name, "Next step.\n```python\nprint(context[1000:1100])\n```")
    url = track.server.root if entry.model.startswith("anthropic") else track.server.url
    with track.cold(entry) as contestant:
        floor = contestant.do("floor", model=entry.model, url=url, count=100)
    return {
        "ms of CPU a sub-call": 1000 * (many.cpu_seconds - none.cpu_seconds) / 250,
        "litellm alone, without its pricing and logging": floor["quiet"],
        "litellm alone, at its defaults": floor["default"],
        "litellm alone, streaming a turn's reply": floor["streamed"],
    }


def long_tail(number: int) -> float:
    return 0.2 * random.Random(number).lognormvariate(0, 0.8)


def whole(track: Track, entry: Entry) -> Figures:
    peek = "print(context[:500])"
    cells = [LOOK, peek, wave(0, 100), peek, wave(100, 200), peek, peek]
    lap = track.run(entry, Trajectory(cells, 200, size=MB, root_seconds=0.5, sub_seconds=lambda _: 1))
    return {"s": lap.seconds, "times the 6 s of latency": lap.seconds / 6, LOST: 200 - int(lap.answer)}


def capacity(track: Track, entry: Entry) -> Figures:
    lap = track.run(entry, Trajectory([LOOK, wave(0, 200)], 200, sub_seconds=lambda _: 0.2, capacity=8))
    seconds, lost = lap.turns[1], 200 - int(lap.answer)
    return {"s": seconds, "times the server's best 5 s": seconds / 5, "requests": len(lap.sub), LOST: lost}


def root_input(track: Track, entry: Entry) -> Figures:
    starts = range(100_000, 300_000, 10_000)
    cells = [f"result = {start}\nprint(context[result:result + 9999])" for start in starts]
    lap, text = track.run(entry, Trajectory(cells, starts[-1], size=MB)), track.context(MB).read_text(encoding="utf-8")
    for start, request in zip(starts, lap.root[1:], strict=True):
        if not all(line in request.text for line in text[start : start + 9999].split("\n")[1:-1]):
            raise SystemExit(f"{entry.name} did not show the root model all that a cell printed.")
    sent = [request.text for request in lap.root]
    repeated = sum(
        max((len(os.path.commonprefix([now, earlier])) for earlier in sent[:number]), default=0)  # noqa: RUF071
        for number, now in enumerate(sent)
    )
    total = sum(map(len, sent))
    return {
        "MB": total / MB,
        "MB with a repeated prefix at a tenth": (total - 0.9 * repeated) / MB,
        "KB in the first request": len(sent[0]) / 1000,
    }


def overhead(track: Track, entry: Entry, size: int) -> Figures:
    cells = ["result = len(context)\nprint(result)", *(f"print(context[{n}000:{n}100])" for n in range(1, 12))]
    lap = track.run(entry, Trajectory(cells, size, size=size))
    return {
        "ms a turn": 1000 * median(lap.turns),
        "s from the call to the first request": lap.root[0].time - lap.began,
        "s for all 13 turns": lap.seconds,
    }


def again(track: Track, entry: Entry) -> Figures:
    folder, trajectory = track.new_folder(), Trajectory([LOOK, wave(0, 20)], 20)
    laps = []
    for _ in range(2):
        with track.cold(entry, folder) as restarted:
            laps.append(track.run(entry, trajectory, restarted, address="twice"))
    return {
        "requests the second time": len(laps[1].root) + len(laps[1].sub),
        "s the second time, with imports": laps[1].seconds,
        "s to the first request the first time, with imports": laps[0].root[0].time - laps[0].began,
    }


def loading(track: Track, entry: Entry) -> Figures:
    with track.cold(entry) as contestant:
        return {"s": contestant.do("load")["seconds"]}


def memory(track: Track, entry: Entry) -> Figures:
    cells = [LOOK, "print(context[5000000:5005000])", wave(0, 20, "context[n * 4000000:n * 4000000 + 20000]")]
    with track.cold(entry) as contestant:
        watch = MemoryWatch(track.warm_up(entry, contestant).process)
        lap = track.run(entry, Trajectory(cells, 20, size=100 * MB, root_seconds=1), contestant, meanwhile=watch)
    last = next(sample for sample in watch.samples if sample.time > lap.root[-1].time + 0.5)
    return {
        "MB added at the peak": max(sample.own + sample.workers for sample in watch.samples) / MB,
        "MB added at the last turn": (last.own + last.workers) / MB,
        "of which in the caller": last.own / MB,
        "of which in workers": last.workers / MB,
    }


class Row(NamedTuple):
    work: str
    measure: Callable[[Track, Entry], Figures]
    target: str
    raised: bool = False  # also measure the peers with their concurrency raised
    portable: bool = False  # also measure the portable sandbox
    goal: bool = False  # it is measured for each of our models, and is in the closing table
    alone: bool = False  # the peers have nothing like it


ROWS = {
    "wave": Row(
        "250 sub-calls of 1 s", functools.partial(slow_batch, count=250), "5 times the speed of rlms", goal=True
    ),
    "chance": Row(
        "300 sub-calls of 1 s, with 30% refused by 429s that have nothing to do with load",
        functools.partial(slow_batch, count=300, refused_share=0.3),
        "all done in 12 s",
        goal=True,
    ),
    "rate": Row(
        "2,000 rows labelled, at 50 requests and 50,000 tokens a minute (a minute takes 20 s)",
        rate_limited,
        "within 1.15 times of what the limit allows, and nothing lost",
        goal=True,
        alone=True,
    ),
    "cpu": Row("CPU for a sub-call", cpu, "1 ms, or litellm's floor", goal=True, alone=True),
    "batch": Row("A batch of 500 sub-calls of 200 ms", batch, "3 times faster", raised=True),
    "tail": Row(
        "The same with lognormal latency (median 200 ms, sigma 0.8)",
        functools.partial(batch, seconds=long_tail),
        "2.5 times faster",
        raised=True,
    ),
    "whole": Row(
        "A whole run: 8 root turns of 0.5 s, two waves of 100 sub-calls of 1 s",
        whole,
        "3 times the speed of rlms",
        goal=True,
        raised=True,
    ),
    "capacity": Row(
        "200 sub-calls of 200 ms to a server that refuses more than 8 at once",
        capacity,
        "at most 1.3 times the server's best, and nothing lost",
        raised=True,
    ),
    "input": Row(
        "Root input over 20 turns that each print 10,000 characters", root_input, "half, and cheaper with a prefix too"
    ),
    **{
        f"overhead-{size}": Row(
            f"Overhead at {size} MB, with a model that takes no time",
            functools.partial(overhead, size=size * MB),
            "4 ms a turn" + ", and 0.2 s to the first request" * (size == 100),
            portable=True,
            goal=size == 1,
        )
        for size in (1, 10, 100)
    },
    "again": Row("Running a finished notebook again, in a new process", again, "no request"),
    "load": Row("%load_ext, or a peer's import (all three put most imports off until the first run)", loading, "0.3 s"),
    "memory": Row(
        "Memory over a 100 MB context", memory, "one copy in the worker, under one more besides", portable=True
    ),
}
