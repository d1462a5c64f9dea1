"""Rebuilds the generated samples: python -m scripts.samples.build [FOLDER]. Needs the `samples` extra."""

import sys
from pathlib import Path

from scripts.samples.templates import render

SAMPLES = Path(__file__).parents[2] / "rlm_workbench" / "labs" / "samples"


def build(folder: Path) -> None:
    (folder / "contract.txt").write_text(render("contract.txt.j2"), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    build(Path(sys.argv[1]) if len(sys.argv) > 1 else SAMPLES)
