"""The sample corpora, and the answer keys that are kept out of them."""

import textwrap
from dataclasses import dataclass
from pathlib import Path

import yaml

from rlm_workbench.api import Run
from rlm_workbench.context import Context
from rlm_workbench.context import load as load_files
from rlm_workbench.errors import Error

_SAMPLES = Path(__file__).parent / "samples"
_KEYS = Path(__file__).parent / "keys"


def path(sample: str) -> Path:
    """Where a sample is: "payments", "contract.txt", "incident/review.pdf" and so on."""
    if not (isinstance(sample, str) and (_SAMPLES / sample).exists()):
        names = ", ".join(sorted(each.name for each in _SAMPLES.iterdir()))
        raise Error(f"There is no sample {sample!r}. The samples are: {names}.")
    return _SAMPLES / sample


def load(sample: str) -> Context:
    """A sample as `rlm.load` reads it, and the same on every machine.

    Its files are named one by one, so that neither a user's ignore rules (`*.log`) nor pip's bytecode changes it.
    """
    if (root := path(sample)).is_file():
        return load_files(root)
    files = (file for file in sorted(root.rglob("*"), key=Path.as_posix) if file.is_file())
    return load_files([file for file in files if file.suffix != ".pyc" and not file.name.startswith(".")])


@dataclass(frozen=True)
class Key:
    """A question about a sample, its model-written answer, and the passages that settle it."""

    question: str
    answer: str
    must_mention: list[str]
    evidence: list[dict[str, str]]

    def check(self, *runs: Run) -> None:
        """Print the answer, and which of its terms each run mentions. That is a hint, and no proof either way."""
        from rlm_workbench.evaluation.scorers import mentions  # evaluation brings pandas with it

        if not all(isinstance(run, Run) for run in runs):
            raise Error("check takes runs, such as the variable named by --out, and not their answers.")
        print(textwrap.fill(f"The key: {self.answer}", 100), end="\n\n")
        for number, run in enumerate(runs, 1):
            answer = run.answer if run.status == "answered" else run.partial_answer
            marks = "  ".join(f"{'✓' if mentions(answer, term) else '✗'} {term}" for term in self.must_mention)
            print(f"{f'Run {number}' if runs[1:] else 'The run'} ({run.status}) mentions:  {marks}")


def key(name: str) -> Key:
    """The answer key of one question, such as "invoice-drift"."""
    files = (yaml.safe_load(file.read_text(encoding="utf-8")) for file in sorted(_KEYS.glob("*.yaml")))
    entries = {entry["id"]: entry for file in files for entry in file["questions"]}
    if name not in entries:
        raise Error(f"There is no answer key {name!r}. The keys are: {', '.join(entries)}.")
    return Key(*(entries[name][field] for field in ("question", "answer", "must_mention", "evidence")))
