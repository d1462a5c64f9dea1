"""Rebuilds the generated samples: python -m scripts.samples.build [FOLDER]. Needs the `samples` extra."""

import sys
from pathlib import Path

from scripts.samples.outage import minutes
from scripts.samples.pdf import write_pdf
from scripts.samples.templates import render

SAMPLES = Path(__file__).parents[2] / "rlm_workbench" / "labs" / "samples"
TEXTS = ["contract.txt", *(f"incident/logs/{name}.log" for name in ("gateway", "workers", "ledger", "platform"))]


def build(folder: Path) -> None:
    outage = minutes()
    for path in (folder / name for name in TEXTS):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(render(f"{path.name}.j2", minutes=outage), encoding="utf-8", newline="\n")
    write_pdf(render("review.md.j2", minutes=outage), folder / "incident" / "review.pdf")


if __name__ == "__main__":
    build(Path(sys.argv[1]) if len(sys.argv) > 1 else SAMPLES)
