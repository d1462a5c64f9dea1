"""Times each feature from loading to the exports, in a real kernel, through the API and through the magics.

    python -m benchmarks.features [--inputs memo table] [--sandboxes confined] [--ways magic] [--cpu]

Each column is one run, stepped cell by cell, against a model that takes no time. The steps are in order, so an index
is paid for by the first step that needs it. The library is the source of Python's own; the other inputs are made up.
"""

import argparse
import contextlib
import itertools
import json
import os
import random
import shutil
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from rlm_workbench.sandbox import self_test
from tests.support.kernel import Kernel
from tests.support.scripted import cell, items_in
from tests.support.server import Received, Server

LONG_RUN = 200


def sentences() -> Iterator[str]:
    """Seeded prose with a natural spread of words, a few of them accented. One sentence in 1,000 says "error"."""
    dice = random.Random(1)
    words = ["".join(dice.choices("eeettaaooinnsshrdlcumwfgypbé", k=dice.randint(2, 10))) for _ in range(30_000)]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    for number in itertools.count():
        middle = " ".join(dice.choices(words, cum_weights=weights, k=dice.randint(6, 30)))
        yield f"{'An error' if number % 1000 == 3 else 'The'} {middle}."


def prose(source: Iterator[str], paragraphs: int) -> str:
    return "".join(
        f"## Part {n // 20}\n\n" * (n % 20 == 0) + " ".join(itertools.islice(source, 4)) + "\n\n"
        for n in range(paragraphs)
    )


def pickled(value: object, folder: Path) -> tuple[str, str]:
    """The code that puts the input in the kernel, and the code that is timed as loading it."""
    pd.to_pickle(value, folder / "value.pickle")
    return f"value = pd.read_pickle({str(folder / 'value.pickle')!r})", "data = rlm.Context(value)"


def make_table(folder: Path) -> tuple[str, str]:
    dice, rows = np.random.default_rng(1), 1_000_000
    remarks = [" ".join(sentence.split()[:5]) for sentence in itertools.islice(sentences(), 50_000)]
    columns = {
        "order": np.arange(rows),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(dice.integers(0, 365, rows), "D"),
        "amount": dice.lognormal(3, 1, rows).round(2),
        "remark": [remarks[n] for n in dice.integers(0, len(remarks), rows)],
    }
    return pickled(pd.DataFrame(columns), folder)


def make_files(folder: Path) -> tuple[str, str]:
    source = sentences()
    for number in range(20_000):
        (folder / f"team-{number % 200}").mkdir(exist_ok=True)
        (folder / f"team-{number % 200}" / f"note-{number}.md").write_text(prose(source, 4), encoding="utf-8")
    return "", f"data = rlm.load({str(folder)!r})"


def make_library(folder: Path) -> tuple[str, str]:
    left_out = shutil.ignore_patterns("site-packages", "__pycache__", "test", "lib-dynload", "config-*", "*.whl")
    shutil.copytree(sysconfig.get_path("stdlib"), folder / "library", ignore=left_out)
    return "", f"data = rlm.load({str(folder / 'library')!r})"


INPUTS = {
    "memo": ("10 KB str", lambda folder: pickled(prose(sentences(), 20), folder)),
    "library": ("Python's library", make_library),
    "text": ("100 MB str", lambda folder: pickled(prose(sentences(), 190_000).ljust(100_000_000), folder)),
    "table": ("DataFrame of 1M rows", make_table),
    "files": ("20,000 files", make_files),
    "tickets": (
        "dict of 100,000 str",
        lambda folder: pickled({f"T-{n}": s for n, s in zip(range(100_000), sentences(), strict=False)}, folder),
    ),
}

CELLS = {
    "first cell": "print(len(context))",
    "grep, a rare word": "hits = grep('error')\nassert len(hits)\nhits",
    "grep, a common word": "print(len(grep('The a')))",
    "read": "read(hits[0]['ref'], expand=True)",
    "get_outline": "get_outline()",
    "get_chunks": "chunks = list(get_chunks())\nsome = chunks[:: len(chunks) // 100 + 1]\nprint(len(chunks))",
    "search": "search('an error')",
    "heat of 100 sub-calls": "assert all(llm_query_batched(['Sum up: ' + c['text'][7:-7] for c in some]))",
    "llm_map over 1,000 chunks or 20,000 rows": "found = llm_map('Is it an error?', over=OVER)\nfound",
    "20 misplaced and 20 false quotes": (
        "true = [{'ref': c['ref'], 'quote': max(c['text'].split('\\n'), key=len)} for c in some[:20]]\n"
        "false = [{'ref': c['ref'], 'quote': 'Nobody wrote that ' + c['quote'][:40]} for c in true]\n"
        "SUBMIT('A guess', citations=[{'ref': some[-1]['ref'], 'quote': c['quote']} for c in true] + false)"
    ),
}


def steps(way: str, sandbox: str) -> dict[str, str]:
    """What a user types for each feature after loading. Tables and exports have no magic."""

    def either(api: str, magic: str) -> str:
        return magic if way == "magic" else api

    return {
        "show the context": "data",
        "start": either(
            f"run = rlm.start('Why?', data, sandbox={sandbox!r})",
            f"%%rlm data --step --sandbox {sandbox} --out run\nWhy?",
        ),
        **dict.fromkeys(CELLS, either("run.step();", "%rlm step run")),
        f"{LONG_RUN} more turns, and the answer": either("run.finish();", "%rlm finish run"),
        "show the run": either("run", "%rlm show run"),
        "the run's tables": "assert run.answer, run.reason\nrun.coverage, run.turns, run.calls, run.citations;",
        "fork at the end": either("fork = run.fork()", "%rlm fork run --out fork"),
        "rebuild the fork's variables": "assert fork.variables['true']",
        "reopen": either("again = rlm.open_run(run.id, data)", "%rlm open {run_id} data --out again"),
        "to_html": "run.to_html('run.html');",
        "to_markdown": "run.to_markdown('run.md');",
        "to_notebook": "run.to_notebook('run.ipynb');",
    }


def script(server: Server, name: str) -> None:
    over = (
        "[some[0]['ref'].split(':')[0] + ':R' + str(n) for n in range(20000)]" if name == "table" else "chunks[:1000]"
    )
    codes = [code.replace("OVER", over) for code in CELLS.values()]
    codes += [f"print({n}, chunks[{n} % len(chunks)]['text'][:500])" for n in range(LONG_RUN)]
    server.script("root", [cell(code) for code in [*codes, "SUBMIT('An error', citations=true)"]])

    def judge(received: Received) -> str:
        items = items_in(received)
        lines = [
            {"id": n, "match": "error" in text, "quotes": [text[max(0, text.find("error")) :][:60]]}
            for n, text in items
        ]
        return "\n".join(map(json.dumps, lines)) or "A summary."

    server.script("sub", judge)
    server.requests.clear()


def cpu_seconds(kernel: psutil.Process) -> float:
    """Of the kernel and its workers, living or ended."""
    seconds = 0.0
    for process in [kernel, *kernel.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])
    return seconds


def measure(kernel: Kernel, cells: dict[str, str], cpu: bool) -> dict[str, str]:
    """Seconds for each step, up to the first that fails."""
    process, found = psutil.Process(kernel.value("__import__('os').getpid()")), {}
    clock = (lambda: cpu_seconds(process)) if cpu else time.perf_counter
    for step, code in cells.items():
        code = code.replace("{run_id}", kernel.value("run.id")) if "{run_id}" in code else code
        began, executed = clock(), kernel.begin(code)
        kernel.until(lambda executed=executed: executed.id in kernel._idle, seconds=600)
        found[step] = f"{clock() - began:.2f}"
        kernel.comm_messages.clear()
        trouble = kernel.end(executed).reply.get("evalue")
        if trouble is None and step in CELLS:
            trouble = kernel.value(f"run.journal.state.turns[{list(CELLS).index(step)}].ran.error")
        if trouble is not None:
            print(f"\n{step}: {trouble[-400:]}")
            return found | {step: "failed"}
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    sandboxes = ["portable"] if self_test() else ["confined", "portable"]
    parser.add_argument("--inputs", choices=INPUTS, nargs="+", default=list(INPUTS))
    parser.add_argument("--sandboxes", choices=sandboxes, nargs="+", default=sandboxes)
    parser.add_argument("--ways", choices=["api", "magic"], nargs="+", default=["api", "magic"])
    parser.add_argument("--cpu", action="store_true", help="CPU seconds of the kernel and its workers, not the clock's")
    options = parser.parse_args()
    os.environ["NO_PROXY"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as home, Server() as server, contextlib.closing(Kernel(Path(home))) as kernel:
        server.script("root", cell("SUBMIT(len(context))"))
        models = {"model": "openai/root", "sub_model": "openai/sub", "api_base": server.url, "api_key": "not-needed"}
        defaults = models | {"cache": False, "budget": {"turns": 2 * LONG_RUN, "calls": 1000}}
        kernel.run("%load_ext rlm_workbench\nimport pandas as pd\nimport rlm_workbench as rlm\nwarm = 'up'")
        kernel.run(f"rlm.defaults.update({defaults})")
        kernel.run("%%rlm warm\nHow long?")
        for name in options.inputs:
            (label, make), columns = INPUTS[name], {}
            with tempfile.TemporaryDirectory() as folder:
                setting, loading = make(Path(folder))
                for sandbox, way in itertools.product(options.sandboxes, options.ways):
                    script(server, name)
                    kernel.run(f"data = value = run = fork = again = None\n{setting}\n__import__('gc').collect();")
                    columns[f"{sandbox}, {way}"] = measure(kernel, {"load": loading} | steps(way, sandbox), options.cpu)
            print(f"\n| {label}, {'CPU ' * options.cpu}s | {' | '.join(columns)} |\n{'| --- ' * (len(columns) + 1)}|")
            for step in ["load", *steps("api", "")]:
                print(f"| {step} | {' | '.join(column.get(step, '') for column in columns.values())} |", flush=True)


if __name__ == "__main__":
    main()
