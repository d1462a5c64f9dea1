"""How long files take to load and to cut into chunks, and how that grows with their size.

    python benchmarks/loading.py [--scale 1 10] [--only pdf log]
    python benchmarks/loading.py --markitdown PYTHON [--pdfs FOLDER]

Each case runs in a fresh process, so the times include importing the format's library. The PDF and the log are made
up; the repositories are copies of real code: litellm's Python, and the C headers that come with numpy and Python.

The second form times PDFs beside markitdown, without imports. PYTHON is an interpreter that has `markitdown[pdf]`.
"""

import argparse
import importlib.util
import itertools
import multiprocessing
import random
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path

import psutil

from rlm_workbench.context.files import read_files
from rlm_workbench.context.structure import cut

MB = 1_000_000
WORDS = ["the", "party", "shall", "give", "written", "notice", "of", "any", "change", "within", "thirty", "days"]
MARKITDOWN = """
import sys, time
from markitdown import MarkItDown

converter = MarkItDown()
started = time.process_time()
for path in sys.argv[1:]:
    converter.convert(path)
print(time.process_time() - started)
"""


def make_pdf(folder: Path, scale: int) -> Path:
    from reportlab.pdfgen.canvas import Canvas

    dice, canvas = random.Random(0), Canvas(str(folder / "manual.pdf"))
    for page in range(1, 200 * scale + 1):
        lines = [f"Topic {page}", *(" ".join(dice.choices(WORDS, k=14)) for _ in range(45))]
        for number, line in enumerate(lines):
            canvas.drawString(40, 800 - 16 * number, line)
        canvas.bookmarkPage(lines[0])
        canvas.addOutlineEntry(lines[0], lines[0])
        canvas.showPage()
    canvas.save()
    return folder / "manual.pdf"


def make_log(folder: Path, scale: int) -> Path:
    trace = "java.io.IOException: reset\n" + "\tat shop.Cart.total(Cart.java:41)\n" * 12
    hour = "".join(
        f"2024-05-01 10:{n // 60:02}:{n % 60:02} INFO worker-{n % 7} served /café/{n} in {n % 90} ms\n"
        + trace * (n % 200 == 0)
        for n in range(3600)
    ).encode()
    with (folder / "app.log").open("wb") as file:
        file.writelines(hour for _ in range(100 * MB * scale // len(hour)))
    return folder / "app.log"


def make_python(folder: Path, scale: int) -> Path:
    return copy_code(list(package_folder("litellm").rglob("*.py")), folder, 50 * MB * scale)


def make_c(folder: Path, scale: int) -> Path:
    headers = [*package_folder("numpy").rglob("*.h"), *Path(sysconfig.get_path("include")).rglob("*.h")]
    return copy_code(headers, folder, 50 * MB * scale)


def package_folder(name: str) -> Path:
    return Path(importlib.util.find_spec(name).origin).parent


def copy_code(sources: list[Path], folder: Path, size: int) -> Path:
    for number, source in enumerate(itertools.cycle(sorted(sources))):
        target = folder / str(number // 100) / f"{number}_{source.name}"
        target.parent.mkdir(exist_ok=True)
        if (size := size - target.write_bytes(source.read_bytes())) <= 0:
            break
    return folder


CASES = {
    "pdf": ("200-page PDF", 1, make_pdf),
    "python": ("50 MB of Python", 3, make_python),
    "c": ("50 MB of C headers", 3, make_c),
    "log": ("100 MB log", 2, make_log),
}


def measure(path: Path) -> tuple[float, float, float, int, float]:
    """CPU seconds to load and to cut, seconds by the clock for both, chunks, and peak megabytes."""
    began, started = time.perf_counter(), time.process_time()
    documents = read_files(path).documents
    loaded = time.process_time()
    chunks = sum(len(cut(document).ends) for document in documents)
    return loaded - started, time.process_time() - loaded, time.perf_counter() - began, chunks, peak_memory() / MB


def peak_memory() -> int:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def compare_with_markitdown(python: str, pdfs: Path | None) -> None:
    print("| Input | Load, CPU s | markitdown, CPU s | Times faster |")
    print("| --- " * 4 + "|")
    with tempfile.TemporaryDirectory() as folder:
        inputs = {CASES["pdf"][0]: [make_pdf(Path(folder), 1)]}
        if pdfs:
            inputs[pdfs.name] = sorted(pdfs.glob("*.pdf", case_sensitive=False))
        for label, paths in inputs.items():
            read_files(paths[0])  # for the imports
            started = time.process_time()
            read_files(paths)
            ours = time.process_time() - started
            theirs = float(subprocess.check_output([python, "-c", MARKITDOWN, *paths]))
            print(f"| {label} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scale", type=int, nargs="+", default=[1])
    parser.add_argument("--only", choices=CASES, nargs="+", default=list(CASES))
    parser.add_argument("--markitdown", metavar="PYTHON")
    parser.add_argument("--pdfs", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    if options.markitdown:
        compare_with_markitdown(options.markitdown, options.pdfs)
        return
    print("| Input | Scale | Load, CPU s | Chunks, CPU s | Both, clock s | Target, s | Chunks | Peak MB |")
    print("| --- " * 8 + "|")
    for name, scale in itertools.product(options.only, options.scale):
        label, target, make = CASES[name]
        with tempfile.TemporaryDirectory() as folder, multiprocessing.get_context("spawn").Pool(1) as fresh:
            load, cutting, clock, chunks, peak = fresh.apply(measure, [make(Path(folder), scale)])
        cells = [label, scale, f"{load:.2f}", f"{cutting:.2f}", f"{clock:.2f}", target * scale, chunks, round(peak)]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
