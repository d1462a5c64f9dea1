"""Time the cells' tools, heat and the quote check; with a data folder, measure the quote check on real contracts.

    python benchmarks/tools.py [DATA] [--megabytes 1 10 100]

DATA holds contracts/labels.csv and contracts/pdf/, from CUAD v1 (The Atticus Project, CC BY 4.0).
"""

import argparse
import ast
import csv
import json
import random
import re
import statistics
import time
import unicodedata
from collections.abc import Callable
from itertools import accumulate
from pathlib import Path

from rlm_workbench.context import Context, Reader, check_quote, load


def log(megabytes: int) -> str:
    dice = random.Random(0)
    words = ["".join(dice.choices("etaoinshrdlucmfwyp", k=dice.randrange(3, 10))) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return "".join(
        f"2024-03-{1 + n // 86_400:02} {n // 3600 % 24:02}:{n // 60 % 60:02}:{n % 60:02} "
        f"{'ERROR Timeout' if n % 5_000 == 9 else 'INFO'} {' '.join(dice.choices(words, cum_weights=weights, k=8))}\n"
        for n in range(megabytes * 12_300)
    )


def milliseconds(work: Callable[[], object], times: int = 1) -> float:
    """The median CPU time."""
    taken = []
    for _ in range(times):
        start = time.process_time()
        work()
        taken.append(time.process_time() - start)
    return 1_000 * statistics.median(taken)


def timings(megabytes: int) -> dict[str, float]:
    import pandas as pd

    text = log(megabytes)
    context, middle = Context(text), text.index("\n", len(text) // 2) + 1
    reader, piece = Reader(context), text[middle : middle + 5_000]
    quote = piece.splitlines()[3]
    scattered = "\n".join(text[middle : middle + 400_000].splitlines()[::80])
    found = {
        "Context(str)": milliseconds(lambda: Context(text), 5),
        "describe": milliseconds(reader.describe),
        "fingerprint": milliseconds(lambda: context.fingerprint),
        "grep, first": milliseconds(lambda: reader.grep("Timeout")),
        "grep, literal": milliseconds(lambda: reader.grep("Timeout"), 3),
        "grep, literal in any case": milliseconds(lambda: reader.grep("timeout"), 3),
        "grep, regex": milliseconds(lambda: reader.grep(r"ERROR \w+"), 3),
        "grep, alternatives in any case": milliseconds(lambda: reader.grep("timeout|refused")),
        "chunks": milliseconds(lambda: context.layout),
        "search, first": milliseconds(lambda: reader.search("timeout error")),
        "search, warm": milliseconds(lambda: reader.search(quote[25:]), 5),
        "heat index": milliseconds(reader.prepare),
        "heat index, % of the text's size": 100
        * (context.corpus.text_index.blocks.keys.nbytes + context.corpus.text_index.lines.keys.nbytes)
        / len(text),
        "trace, a tool's view": milliseconds(lambda: reader.trace(reader.read("L100-L160").text), 9),
        "trace, a slice": milliseconds(lambda: reader.trace(piece), 9),
        "trace, a slice as JSON": milliseconds(lambda: reader.trace(json.dumps(piece)), 9),
        "trace, scattered lines": milliseconds(lambda: reader.trace(scattered), 9),
        "trace, other text": milliseconds(lambda: reader.trace(piece[::-1]), 9),
        "quote, with its ref": milliseconds(
            lambda: check_quote(context, quote, context.ref((middle, middle + 900))), 3
        ),
        "quote, with no ref": milliseconds(lambda: check_quote(context, quote.replace(" ", "  "))),
        "quote, false": milliseconds(lambda: check_quote(context, quote.replace("2024", "2025"))),
    }
    frame = pd.DataFrame({"line": text.splitlines()}).assign(size=lambda rows: rows.line.str.len() / 7)
    table = Reader(Context(frame))
    found["DataFrame: describe"] = milliseconds(table.describe)
    found["DataFrame: write out"] = milliseconds(lambda: table.context.size)
    found["DataFrame: heat index"] = milliseconds(table.prepare)
    rows = frame.iloc[5_000:5_040].to_string()
    found["DataFrame: trace 40 rows"] = milliseconds(lambda: table.trace(rows), 5)
    return found


def letters(text: str) -> str:
    """The test's own, cruder idea of sameness: letters and digits alone."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text))


def measure_quotes(folder: Path) -> None:
    """A quote stands whole in a PDF if its letters and digits do, once page numbers and source lines are set aside."""
    import pypdfium2

    with (folder / "labels.csv").open(encoding="utf-8", newline="") as file:
        labels = {Path(row["Filename"]).stem.lower(): row for row in csv.DictReader(file)}
    counts = dict.fromkeys(
        ["labelled", "whole", "across pages", "verified", "on the right page", "altered", "altered and verified"], 0
    )
    for path in sorted((folder / "pdf").iterdir()):
        context, row = load(path), labels[path.stem.lower()]
        raw = [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)]
        foot = re.compile(r"(?:\n\s*(?:[A-Z] ?- ?)?\d+)?(?:\s*\nSource: .*)?\s*\Z")
        readings = [[letters(page) for page in raw], [letters(foot.sub("", page)) for page in raw]]
        cells = [cell for name, cell in row.items() if cell[:2] in ("['", '["') and "Answer" not in name]
        for quote in (
            piece for cell in cells for label in ast.literal_eval(cell) for piece in label.split("<omitted>")
        ):
            counts["labelled"] += 1
            pages = {
                tuple(
                    sum(end <= at for end in accumulate(map(len, reading))) + 1
                    for at in (found.start(), found.end() - 1)
                )
                for reading in readings
                for found in re.finditer(letters(quote), "".join(reading))
                if letters(quote)
            }
            if not pages:
                continue
            evidence = check_quote(context, quote)
            cited = [int(page) for page in re.findall(r"p(\d+)", evidence.ref.rpartition(":")[2])]
            counts["whole"] += 1
            counts["across pages"] += all(first < last for first, last in pages)
            counts["verified"] += evidence.verified
            counts["on the right page"] += evidence.verified and (cited[0], cited[-1]) in pages
            if not evidence.verified:
                print(f"  unverified: {quote[:60]!r}: {evidence.problem[:130]}")
            for altered in {
                re.sub(r"\d", lambda d: str(9 - int(d[0])), quote, count=1),
                quote.replace(" not ", " ", 1),
            }:
                if (
                    len(quote) > 60
                    and altered != quote
                    and not any(letters(altered) in "".join(one) for one in readings)
                ):
                    counts["altered"] += 1
                    counts["altered and verified"] += check_quote(context, altered, evidence.ref).verified
    print(", ".join(f"{number} {name}" for name, number in counts.items()))
    print(f"{counts['on the right page'] / counts['whole']:.1%} of whole quotes verify on the right page")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--megabytes", nargs="*", type=int, default=[1, 10, 100])
    arguments = parser.parse_args()
    columns = [timings(megabytes) for megabytes in arguments.megabytes]
    if columns:
        print(f"{'CPU ms':<36}" + "".join(f"{megabytes:>7} MB" for megabytes in arguments.megabytes))
        for name in columns[0]:
            print(f"{name:<36}" + "".join(f"{column[name]:>10.1f}" for column in columns))
    if arguments.data:
        measure_quotes(arguments.data / "contracts")


if __name__ == "__main__":
    main()
