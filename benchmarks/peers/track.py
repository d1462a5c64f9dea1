"""Runs one scripted trajectory through one product, and checks that the product did the work."""

import contextlib
import dataclasses
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from rlm_workbench import Budget
from tests.support.scripted import answering, items_in
from tests.support.server import RateLimit, Received, Scripted, Server

MB = 1_000_000
MODELS = ("anthropic/claude-sonnet-5-5", "openai/gpt-6.2-sol", "anthropic/claude-opus-5-6")
ITEM = "Square this number: "

_REPLY = {
    "workbench": "Next step.\n```python\n{}\n```",
    "rlms": "Next step.\n```repl\n{}\n```",
    "dspy": "<plan>\nNext step.\n</plan>\n\n<code>\n```python\n{}\n```\n</code>",
}
_SUBMIT = {
    "workbench": "SUBMIT(str(result))",
    "rlms": "answer['content'] = str(result)\nanswer['ready'] = True",
    "dspy": "SUBMIT(answer=str(result))",
}


@dataclass(frozen=True)
class Entry:
    """A column of the table: a product and its settings."""

    name: str
    product: str
    sandbox: str = "auto"
    at_once: int | None = None
    model: str = MODELS[0]  # ours; the peers have no budget, so a price means nothing to them


@dataclass(frozen=True)
class Trajectory:
    """The root model writes these cells, and then submits the variable `result`, which should equal `expected`."""

    cells: list[str]
    expected: int
    size: int = MB // 10
    root_seconds: float = 0
    sub_seconds: Callable[[int], float] = lambda _: 0
    capacity: int | None = None
    rate_limit: RateLimit | None = None
    refused_share: float = 0  # of the sub-calls, which get a 429 whatever the load
    calls: int = Budget.calls  # all that is ever changed of our default budget


@dataclass
class Lap:
    """What one run came to. `root` and `sub` are its requests as the server got them."""

    answer: str
    began: float
    ended: float
    cpu_seconds: float
    root: list[Received]
    sub: list[Received]
    seconds: float = field(init=False)

    def __post_init__(self) -> None:
        self.seconds = self.ended - self.began

    @property
    def turns(self) -> list[float]:
        """Seconds from each of the root model's requests to the next."""
        return [after.time - before.time for before, after in itertools.pairwise(self.root)]


class Contestant:
    def __init__(self, python: str, product: str, folder: Path) -> None:
        local = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_OFFLINE_MODE": "true", "NO_PROXY": "127.0.0.1"}
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("RLM_")}
        self._log = folder / "log.txt"
        with self._log.open("a", encoding="utf-8") as log:
            self.process = psutil.Popen(
                [python, "-P", str(Path(__file__).with_name("contestant.py")), product],
                cwd=folder,
                env=inherited | local | {"DSPY_CACHEDIR": str(folder / "dspy-cache")},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
            )

    def do(self, action: str, **job: object) -> dict[str, Any]:
        print(json.dumps({"do": action, **job}), file=self.process.stdin, flush=True)
        if not (line := self.process.stdout.readline()):
            raise SystemExit(f"A product's process ended:\n{self._log.read_text(encoding='utf-8')[-3000:]}")
        return json.loads(line)

    def close(self) -> None:
        self.process.communicate()


class Track:
    """The server, which has this process to itself, and a process for each product."""

    def __init__(self, server: Server, peers_python: str, folder: Path) -> None:
        self.server, self._peers_python, self._folder = server, peers_python, folder
        self._warm: dict[str, Contestant] = {}
        self._laps = itertools.count()

    def close(self) -> None:
        for contestant in self._warm.values():
            contestant.close()

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder))

    @contextlib.contextmanager
    def cold(self, entry: Entry, folder: Path | None = None) -> Iterator[Contestant]:
        """A new process that has imported nothing."""
        with contextlib.closing(self._start(entry, folder or self.new_folder())) as contestant:
            yield contestant

    def warm(self, entry: Entry) -> Contestant:
        if entry.product not in self._warm:
            self._warm[entry.product] = self.warm_up(entry, self._start(entry, self.new_folder()))
        return self._warm[entry.product]

    def warm_up(self, entry: Entry, contestant: Contestant) -> Contestant:
        """One small run pays for every import and first use."""
        small = Trajectory(["result = 0\nprint(len(context))", wave(0, 4)], 4, root_seconds=0.3)
        for model in MODELS if entry.product == "workbench" else MODELS[:1]:
            self.run(dataclasses.replace(entry, model=model), small, contestant)
        return contestant

    def _start(self, entry: Entry, folder: Path) -> Contestant:
        return Contestant(sys.executable if entry.product == "workbench" else self._peers_python, entry.product, folder)

    def context(self, size: int) -> Path:
        """A seeded text of this many characters, in which no line repeats."""
        path = self._folder / f"{size}.txt"
        if not path.exists():
            dice = random.Random(0)
            words = ["".join(dice.choices("etaoinshrdlucmfw", k=dice.randint(2, 9))) for _ in range(5000)]
            lines = (f"Record {n}: {' '.join(dice.choices(words, k=14))}.\n" for n in range(size // 90))
            path.write_bytes("".join(lines)[:size].ljust(size).encode())
        return path

    def run(
        self,
        entry: Entry,
        trajectory: Trajectory,
        contestant: Contestant | None = None,
        address: str = "",
        meanwhile: contextlib.AbstractContextManager[object] | None = None,
    ) -> Lap:
        """Each run has its own address, and a peer its own model name, so nothing cached or learned carries over."""
        contestant, address = contestant or self.warm(entry), address or f"lap-{next(self._laps)}"
        cells, dice = iter([*trajectory.cells, _SUBMIT[entry.product]]), random.Random(0)

        def reply(received: Received) -> Scripted:
            if labels := label_each(received):
                return Scripted(labels, delay=trajectory.sub_seconds(0))
            if received.prompt.startswith(ITEM):
                if dice.random() < trajectory.refused_share:
                    return Scripted("Rate limit reached.", status=429)
                number = int(received.prompt.removeprefix(ITEM).split()[0])
                return Scripted(str(number**2), delay=trajectory.sub_seconds(number))
            return Scripted(_REPLY[entry.product].format(next(cells, "")), delay=trajectory.root_seconds)

        model = entry.model if entry.product == "workbench" else f"openai/{address}"
        self.server.script(model.partition("/")[2], reply)
        self.server.rate_limit, self.server.refused = trajectory.rate_limit, 0
        self.server.capacity, self.server.requests, self.server.peak = trajectory.capacity, [], 0
        contestant.do("read", path=str(self.context(trajectory.size)))
        url = f"{self.server.root}/{address}/v1"
        with meanwhile or contextlib.nullcontext():
            done = contestant.do(
                "run", model=model, url=url, sandbox=entry.sandbox, at_once=entry.at_once, calls=trajectory.calls
            )
        sub = [received for received in self.server.requests if _is_sub_call(received)]
        root = [received for received in self.server.requests if not _is_sub_call(received)]
        lap = Lap(**done, root=root, sub=sub)
        # A product may lose sub-calls, which the rows report. Anything else amiss makes its figure meaningless.
        short = bool(sub) and lap.answer.isdigit() and int(lap.answer) < trajectory.expected
        # Under a rate limit, a turn may be refused and sent again.
        turns = len({received.text for received in root}) if trajectory.rate_limit else len(root)
        if (lap.answer != str(trajectory.expected) and not short) or turns not in (0, len(trajectory.cells) + 1):
            raise SystemExit(
                f"{entry.name} did not follow the script: it answered {lap.answer!r:.300} in {turns} turns, "
                f"not {trajectory.expected} in {len(trajectory.cells) + 1}."
            )
        return lap


label_each = answering(lambda text: {"match": True, "answer": "even" if len(text) % 2 else "odd"})


def _is_sub_call(received: Received) -> bool:
    return received.prompt.startswith(ITEM) or bool(items_in(received))


def wave(start: int, stop: int, passage: str = "''") -> str:
    """A cell that makes a batch of sub-calls, and adds to `result` one for each reply that is right and in place."""
    return (
        f"numbers = list(range({start}, {stop}))\n"
        f"replies = llm_query_batched([{ITEM!r} + str(n) + ' ' + {passage} for n in numbers])\n"
        "result += sum([str(reply).strip() == str(n * n) for n, reply in zip(numbers, replies)])\n"
        "print(result)"
    )


class Resident(NamedTuple):
    time: float
    own: int
    workers: int


class MemoryWatch:
    """Every 10 ms, the resident memory that a process has added and that its workers hold."""

    def __init__(self, process: psutil.Process) -> None:
        self._process, self._done = process, threading.Event()
        self.samples: list[Resident] = []

    def __enter__(self) -> None:
        self._thread = threading.Thread(target=self._watch, args=[self._process.memory_info().rss])
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self, before: int) -> None:
        while not self._done.wait(0.01):
            with contextlib.suppress(psutil.NoSuchProcess):
                own = self._process.memory_info().rss - before
                # Until it has started its own program, a child reports its parent's memory.
                started = [c for c in self._process.children(recursive=True) if c.cmdline() != self._process.cmdline()]
                workers = sum(child.memory_info().rss for child in started)
                self.samples.append(Resident(time.monotonic(), own, workers))
