"""Two promises, under a random mix of failures, limits, errors in cells, pauses, kills and forks.

They are judged by what the server saw and by the answer, not by the journal's own account.
"""

import json
import random
import re
from collections import Counter

import psutil
import pytest

import rlm_workbench as rlm
from tests.support.scripted import cell, items_in
from tests.support.server import Scripted

ROWS = [f"row {n}" for n in range(8)]
# Each cell asks about all the rows, and leaves None in `got` for any that has no result.
WAYS = {
    "map": "got['map'] = [x['answer'] for x in llm_map('map')]",
    "batch": "got['batch'] = llm_query_batched(['batch ' + row for row in context])",
    "loop": (
        "for n, row in enumerate(context):\n"
        "    try:\n"
        "        got['loop'][n] = llm_query('loop ' + row)\n"
        "    except RuntimeError:\n"
        "        pass"
    ),
}
OTHER_WORK = "llm_query_batched(['other {turn} ' + row for row in context[:2]])"
MISHAPS = ["pause", "kill", None, None, None, None, None, None, None, None, None, None]


class World:
    """Plays both models, and pauses or kills the run while a request is out."""

    def __init__(self, seed):
        self.chance, self.run = random.Random(seed), None
        self.failing = self.chance.choice([0, 0.1, 0.3])
        self.delivered, self.happened, self.turns = Counter(), Counter(), 0
        self.unasked = self.chance.sample(list(WAYS), 2)
        self.last_way = None

    def root(self, received):
        self.turns += 1
        roll, first = self.chance.random(), f"got = {{way: [None] * 8 for way in {self.unasked}}}"
        if self.turns == 1:
            return cell(first)
        if self.last_way not in (None, *self.unasked) and re.search("is lost|Nothing was sent", received.prompt):
            self.unasked.append(self.last_way)  # it was told that this cell came to nothing
        finished = "your last turn" in received.prompt or self.turns > 9
        if self.unasked and not finished:
            way = self.last_way = self.unasked[-1]
            if roll < 0.3:
                self.happened["error"] += 1
                return cell(f"{WAYS[way]}\ntypo")
            return cell(WAYS[self.unasked.pop()])
        self.last_way = None
        if roll < 0.3 and not finished:
            return cell(OTHER_WORK.format(turn=self.turns))
        statement = ", gaps='Some are None.'" if roll > 0.8 else ""
        return cell(f"SUBMIT({{way: got[way] for way in got if way not in {self.unasked}}}{statement})")

    def sub(self, received):
        mishap = self.chance.choice(MISHAPS)
        self.happened[mishap] += 1
        if mishap == "pause":
            self.run.pause()
        elif mishap == "kill":
            self.kill_the_worker()
        if self.chance.random() < self.failing:
            self.happened["failure"] += 1
            return self.chance.choice(
                [Scripted("no", status=400), Scripted(""), Scripted("ha", finish_reason="length")]
            )
        items = [(n, text) for n, text in items_in(received) if self.chance.random() >= self.failing]
        if not re.match("batch|loop|other", received.prompt):
            self.delivered.update(f"map {text}" for _, text in items)
            return "\n".join(json.dumps({"id": n, "match": True, "answer": f"map {text}"}) for n, text in items) or "?"
        self.delivered[received.prompt] += 1
        return received.prompt

    def kill_the_worker(self):
        workers = [child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE]
        if workers := [child for child in workers if "rlm_workbench" in " ".join(child.cmdline())]:
            max(workers, key=lambda child: (child.create_time(), child.pid)).kill()

    def go_on(self, options):
        """Take the run up again in one of the ways that a person might."""
        way = self.chance.choice(["finish", "fork", "reopen"])
        self.happened[way] += 1
        if way == "fork":
            self.run = self.run.fork()
        elif way == "reopen":
            self.run.fork()  # which waits for the replies in flight; those that a dead kernel never got are lost
            self.run = rlm.open_run(self.run.id, ROWS, **options)
        self.run.finish(budget={"calls": self.chance.choice([4, 12, 200]), "turns": 30})


def play(server, seed):
    world = World(seed)
    server.script("root", world.root)
    server.script("sub", world.sub)
    options = {"model": "openai/root", "sub_model": "openai/sub", "api_base": server.url, "cache": False}
    world.run = rlm.prepare("?", ROWS, budget={"calls": world.chance.choice([3, 10, 200])}, **options)
    world.run.finish()
    for _ in range(8):
        if world.run.status == "answered" or (world.run.status == "partial" and world.chance.random() < 0.3):
            break
        world.happened["limit"] += "limit of" in world.run.reason
        world.go_on(options)
    run = world.run
    run.close()
    assert [item for item, count in world.delivered.items() if count > 1] == [], f"bought twice with seed {seed}"
    if run.status == "answered":
        values = [
            (f"{way} {row}", value) for way, got in run.answer.items() for row, value in zip(ROWS, got, strict=True)
        ]
        assert all(value in (right, None) for right, value in values), f"a wrong value with seed {seed}"
        assert run.gaps or all(value for _, value in values), f"an undercount with seed {seed}"
    return world.happened + Counter([run.status, "statement" if run.gaps else None])


@pytest.mark.parametrize(
    "seeds", [range(12), pytest.param(range(12, 100), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_no_answer_rests_on_a_silent_gap_and_no_reply_is_bought_again(server, seeds):
    happened = sum((play(server, seed) for seed in seeds), Counter())
    assert all(happened[each] for each in ("failure", "limit", "error", "pause", "kill", "fork", "reopen", "answered"))
