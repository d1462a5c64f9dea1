"""Many runs against a provider that fails a fifth of its requests, with workers killed at random."""

import gc
import os
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import rlm_workbench as rlm
from rlm_workbench.context import subtract
from tests.support.scripted import cell, judging
from tests.support.server import Scripted

pytestmark = pytest.mark.slow

RUNS = 200
BUDGET = rlm.Budget(turns=6, calls=12, tokens=60_000, cell_seconds=5)
FAULTS = [{"status": 429, "retry_after": 0.01}, {"status": 500}, {"fault": "cut"}, {"fault": "hang"}, {"fault": "junk"}]
CELLS = [
    "print(context[:300])\nkept = llm_query(context[300:900])",
    "r = llm_query_batched([context[n : n + 500] for n in range(1000, 3000, 500)])\nprint(len(r))",
    "found = llm_map('Any 7?', over=['context:L60-L70', 'context:L80-L85'])\nfound",
    "SUBMIT(len(found))",
]


def document(run):
    words = random.Random(run)
    return "".join(f"Run {run:03} line {n:03} holds the code {words.getrandbits(64):016x}.\n" for n in range(100))


class Provider:
    """Keeps the text of each request that it answered properly."""

    def __init__(self):
        self.random, self.answered, self.failures = random.Random(0), {}, 0

    def __call__(self, received):
        if received.model == "root":
            text = cell(CELLS[min(len(received.messages) // 2 - 1, 3)])
        else:
            text = judging("7")(received) or "Nothing of note."
        if self.random.random() < 0.2:
            self.failures += 1
            return Scripted(text, **self.random.choice(FAULTS))
        self.answered.setdefault(received.text.partition("Run ")[2][:3], []).append(received.text)
        return text


def workers():
    return [child for child in psutil.Process().children() if "sandbox" in " ".join(child.cmdline())]


@pytest.mark.timeout(900)
def test_no_run_hangs_raises_overspends_or_claims_to_have_seen_what_no_model_got(server):
    provider, chance, kills, process = Provider(), random.Random(1), [], psutil.Process()
    for name in ("root", "sub"):
        server.script(name, provider)
    models = [rlm.Model(f"openai/{name}", api_base=server.url, timeout=0.5, num_retries=1) for name in ("root", "sub")]

    def kill_a_worker_sometimes():
        try:
            if chance.random() < 0.02 and (alive := workers()):
                chance.choice(alive).kill()
                kills.append(1)
        except psutil.Error:
            pass  # it ended by itself meanwhile

    def one(number):
        text, sandbox = document(number), "portable" if number % 4 == 0 else "auto"
        run = rlm.prepare("?", text, model=models[0], sub_model=models[1], budget=BUDGET, cache=False, sandbox=sandbox)
        run.watchers.append(kill_a_worker_sometimes)
        used = run.finish().usage
        assert run.status in ("answered", "partial", "failed") and (run.status == "answered" or run.reason)
        assert run.answer in (None, 2)
        assert used.calls <= BUDGET.calls and used.input_tokens + used.output_tokens <= BUDGET.tokens
        assert len(run.turns) <= BUDGET.turns and run.journal.state.in_flight == 0
        got = "\n".join(provider.answered.get(f"{number:03}", []))
        codes = [
            (line.rindex(" ") + 1 + n * len(line), (n + 1) * len(line) - 2)
            for n, line in enumerate(text.splitlines(True))
        ]
        seen = [text[a:b] for a, b in codes if not subtract([(a, b)], run.journal.state.spans("root", "sub"))]
        assert [code for code in seen if code not in got] == []
        return run.status, len(seen)

    def batch(numbers):
        with ThreadPoolExecutor(8) as threads:
            outcomes = list(threads.map(one, numbers))
        server.requests.clear()
        provider.answered.clear()
        gc.collect()
        files = process.num_handles() if os.name == "nt" else process.num_fds()
        return outcomes, (process.memory_info().rss / 2**20, threading.active_count(), files)

    rlm.prepare("?", "text", model=models[0])  # loads litellm before any clock runs
    first, before = batch(range(RUNS // 4))
    rest, after = batch(range(RUNS // 4, RUNS))
    statuses = [status for status, _ in first + rest]
    assert provider.failures > RUNS and len(kills) > 10 and sum(seen for _, seen in rest) > RUNS
    assert statuses.count("answered") > RUNS / 3 and {"partial", "failed"} <= set(statuses)
    assert all(now - then <= slack for now, then, slack in zip(after, before, (40, 4, 20), strict=True))
