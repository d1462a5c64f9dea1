"""Runs the same scripted trajectories through rlm-workbench, rlms and dspy.RLM, and prints ratios of medians.

    python -m benchmarks.peers [--only batch input] [--python PYTHON_WITH_THE_PEERS]

Every product has a process of its own, and all talk to one loopback server in this one. rlm-workbench has priced
models, each on its provider's own route, and its default budget; only the batches of 500 are given more calls. The
peers are at their defaults, except that call limits are lifted and dspy uses its LocalInterpreter, since its sandbox
downloads at run time. So only rlm-workbench is sandboxed here. Imports are warm unless a figure says "with imports",
and caches start empty.
"""

import argparse
import contextlib
import os
import platform
import subprocess
import sys
import tempfile
import time
import venv
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.peers.rows import LOST, ROWS, Figures, Row
from benchmarks.peers.track import MODELS, Entry, Track
from rlm_workbench.sandbox import choose
from tests.support.server import Server

PEERS = {"rlms": "0.1.3", "dspy": "3.5.1"}
ENOUGH_SECONDS = 15  # of one product on one row; what takes longer is scripted latency, which does not vary


def peers_python() -> str:
    """The Python of the peers' environment, which is made on first use."""
    folder = Path.home() / ".cache" / "rlm-workbench" / "-".join(f"{name}-{pin}" for name, pin in PEERS.items())
    python, ready = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python"), folder / "ready"
    if not ready.exists():
        print(f"Installing the peers in {folder}", file=sys.stderr)
        venv.create(folder, clear=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *(f"{n}=={pin}" for n, pin in PEERS.items())], check=True)
        ready.touch()
    return str(python)


def versions(python: str) -> str:
    code = f"from importlib.metadata import version; print(', '.join(f'{{n}} {{version(n)}}' for n in {list(PEERS)}))"
    try:
        return subprocess.run([python, "-c", code], capture_output=True, encoding="utf-8", check=True).stdout.strip()
    except OSError, subprocess.CalledProcessError:
        raise SystemExit(f"{python} is not a Python with rlms and dspy. Leave --python out to have one made.") from None


def entries(row: Row, at_once: int) -> list[Entry]:
    ours = [Entry("workbench", "workbench")] + [Entry("workbench, portable", "workbench", "portable")] * row.portable
    if row.goal:
        ours += [Entry(f"workbench, {model.partition('/')[2]}", "workbench", model=model) for model in MODELS[1:]]
    if row.alone:
        return ours
    raised = [Entry(f"{peer} at {at_once}", peer, at_once=at_once) for peer in PEERS if row.raised]
    return [*ours, *(Entry(peer, peer) for peer in PEERS), *raised]


def measure(track: Track, row: Row, columns: list[Entry], repeats: int) -> dict[Entry, list[Figures]]:
    """The products take turns, so that a busy moment of the machine falls on all of them."""
    samples: dict[Entry, list[Figures]] = defaultdict(list)
    spent: dict[Entry, float] = defaultdict(float)
    for entry in columns * repeats:
        if spent[entry] < ENOUGH_SECONDS:
            track.warm(entry)
            began = time.monotonic()
            samples[entry].append(row.measure(track, entry))
            spent[entry] += time.monotonic() - began
    return samples


def standing(ours: float, theirs: dict[Entry, float], lossy: set[Entry]) -> str:
    """Against the best of these, and if that one lost replies, against the best that lost none."""
    best = min(theirs, key=theirs.__getitem__)
    if best not in lossy:
        return ratio(ours, theirs[best])
    sound = [figure for entry, figure in theirs.items() if entry not in lossy]
    otherwise = f"; {ratio(ours, min(sound))} (none lost)" if sound else ""
    return f"{ratio(ours, theirs[best])} ({best.product} lost replies){otherwise}"


def ratio(ours: float, best: float) -> str:
    if abs(best - ours) <= 0.02 * max(best, ours):
        return "level"
    if not (ours and best):
        return "we lose" if ours else "we win"
    return f"{best / ours:.2f}x better" if ours < best else f"we lose, {ours / best:.2f}x"


def table(row: Row, samples: dict[Entry, list[Figures]]) -> str:
    ours = next(iter(samples))
    lossy = {entry for entry in samples if any(sample.get(LOST) for sample in samples[entry])}
    peers = [entry for entry in samples if entry.product in PEERS]
    rivals = {"Against the best peer": [entry for entry in peers if not entry.at_once]} if peers else {}
    if row.raised:
        rivals["Against the best raised"] = [entry for entry in peers if entry.at_once]
    lines = [["", *(f"{entry.name} (n={len(samples[entry])})" for entry in samples), *rivals]]
    lines.append(["---"] * len(lines[0]))
    for unit in samples[ours][0]:
        summary = max if unit == LOST else median
        figures = {entry: summary(sample[unit] for sample in samples[entry]) for entry in samples}
        shown = [f"{figure:,.0f}" if figure >= 100 else f"{figure:.3g}" for figure in figures.values()]
        is_part = unit == LOST or unit.startswith(("times", "most", "of which"))
        ratios = [standing(figures[ours], {entry: figures[entry] for entry in them}, lossy) for them in rivals.values()]
        lines.append(
            [f"{unit}, at worst" if unit == LOST else unit, *shown, *([""] * len(ratios) if is_part else ratios)]
        )
    return f"\n{row.work}. Target: {row.target}.\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def goals(measured: dict[Row, dict[Entry, list[Figures]]]) -> str:
    """The first figure of each row that has a goal, for each of our models."""
    lines = [["Work", *MODELS, "rlms", "Goal"], ["---"] * (len(MODELS) + 3)]
    for row, samples in measured.items():
        unit = next(iter(next(iter(samples.values()))[0]))
        figures = {entry: median(sample[unit] for sample in samples[entry]) for entry in samples}
        theirs = next((entry for entry in samples if entry.name == "rlms"), None)
        shown = []
        for entry in [
            *(entry for entry in samples if entry.product == "workbench" and entry.sandbox == "auto"),
            theirs,
        ]:
            text = f"{figures[entry]:.3g}" if entry else ""
            if entry and theirs and entry is not theirs and unit == "s":
                text += f" ({figures[theirs] / figures[entry]:.2f} times)"
            if entry and (lost := max(sample.get(LOST, 0) for sample in samples[entry])):
                text += f", {lost} lost"
            shown.append(text)
        lines.append([f"{row.work} ({unit})", *shown, row.target])
    return "\nThe goals, at the default budget.\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=ROWS, nargs="+", default=list(ROWS), help="the rows to run")
    parser.add_argument("--python", help="a Python that has rlms and dspy; by default one is made in ~/.cache")
    parser.add_argument("--repeats", type=int, default=3, help=f"fewer, once a product has had {ENOUGH_SECONDS} s")
    parser.add_argument("--at-once", type=int, default=200, help="the peers' raised concurrency; 200 is our ceiling")
    options = parser.parse_args()
    if min(options.repeats, options.at_once) < 1:
        parser.error("--repeats and --at-once must be at least 1")
    python, began = options.python or peers_python(), time.monotonic()
    python = str(Path(python).absolute()) if Path(python).exists() else python  # products run in other folders
    print(f"{versions(python)}; the {choose('auto', {})} sandbox; Python {platform.python_version()}", end="; ")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores", flush=True)
    with (
        tempfile.TemporaryDirectory() as folder,
        Server() as server,
        contextlib.closing(Track(server, python, Path(folder))) as track,
    ):
        measured = {}
        for row in map(ROWS.__getitem__, options.only):
            measured[row] = measure(track, row, entries(row, options.at_once), options.repeats)
            print(table(row, measured[row]), flush=True)
    if with_goals := {row: samples for row, samples in measured.items() if row.goal}:
        print(goals(with_goals))
    print(f"\nMedians of n runs. Less is better. This took {time.monotonic() - began:.0f} s.")


if __name__ == "__main__":
    main()
