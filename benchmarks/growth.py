"""Whether costs grow as they should: with the number of sub-calls, of stored runs and of follow-ups.

    python -m benchmarks.growth

Each row compares two measurements from this one run, against a model that takes no time.
"""

import contextlib
import os
import shutil
import sqlite3
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import rlm_workbench as rlm
from tests.support.scripted import COUNT, Script, judging
from tests.support.server import Server

ROWS = [f"Ticket {n}: the {'printer' if n % 10 == 0 else 'screen'} is broken" for n in range(20_000)]
ROOMY = {"calls": 10_000, "tokens": None, "cell_seconds": 600}


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def show(what: str, first: float, second: float, unit: str = "s") -> None:
    print(f"| {what} | {first:,.2f} {unit} | {second:,.2f} {unit} | {second / first:.2g} |", flush=True)


def on_disk() -> float:
    return sum(path.stat().st_size for path in Path(".rlm/runs").iterdir()) / 1000


def loop(script: Script, count: int, **options: object) -> float:
    code = f"SUBMIT(len([llm_query(f'{count} {{n}}') for n in range({count})]))"
    return seconds(lambda: script.ask(code, sub=["ok"], budget=ROOMY, **options))


def mapping(script: Script, rows: list[str]) -> float:
    code = f"r = llm_map('Printer?')\n{COUNT}"
    return seconds(lambda: script.ask(code, context=rows, sub=judging("printer"), budget=ROOMY, cache=True))


def stored_runs(script: Script) -> None:
    shutil.rmtree(".rlm/runs")
    run = script.ask("llm_query_batched([f'{n} ' + context['terms.md'] for n in range(60)])", "SUBMIT(1)", sub=["ok"])
    [path], before = Path(".rlm/runs").iterdir(), on_disk()
    for number in range(6):
        run = run.ask(f"And {number}?")
    show("On disk: a run; what six follow-ups add", before, on_disk() - before, "kB")
    for number in range(300):
        shutil.copy(path, path.with_name(f"copy-{number}.0000.jsonl"))
    rlm.runs(1)
    show(
        "Opening that run; `rlm.runs()` over 300 such",
        seconds(lambda: rlm.open_run(path)),
        seconds(lambda: rlm.runs(300)),
    )


def locked_cache(script: Script) -> None:
    free = loop(script, 20, cache=True, sample=1)
    with contextlib.closing(sqlite3.connect(".rlm/cache.sqlite")) as other, warnings.catch_warnings(action="ignore"):
        other.execute("BEGIN EXCLUSIVE")
        locked = loop(script, 20, cache=True, sample=2)
    show("20 calls in turn; the same while the cache is locked", free, locked)


def main() -> None:
    os.environ.update(NO_PROXY="127.0.0.1", LITELLM_OFFLINE_MODE="true", LITELLM_LOCAL_MODEL_COST_MAP="True")
    with tempfile.TemporaryDirectory() as home, contextlib.chdir(home), Server() as server:
        script = Script(server)
        loop(script, 1)  # loads litellm
        print("| Work | First | Second | Ratio |\n| --- | --- | --- | --- |")
        locked_cache(script)
        show("`llm_query` in a loop: 500 calls; 5,000", loop(script, 500), loop(script, 5000))
        first, again = mapping(script, ROWS), mapping(script, ["New", *ROWS])
        show("`llm_map` over 20,000 rows; again with one row more", first, again)
        stored_runs(script)


if __name__ == "__main__":
    main()
