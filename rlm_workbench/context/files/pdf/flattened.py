"""A form that was flattened or printed: its values are plain text, stored after all of its labels."""

from itertools import pairwise

from rlm_workbench.context.files.pdf.runs import Run
from rlm_workbench.context.files.pdf.tables import Phrase

_LONGEST_LABEL = 80  # characters


def join_values(runs: list[Run], rows: list[list[Phrase]]) -> list[Run]:
    """Returns the runs with each such value after the label to its left."""
    if sum(_is_label(run.text) for run in runs) < 2:
        return runs
    places = {run: place for place, run in enumerate(runs)}
    values: dict[Run, Run] = {}
    strays = 0
    for row in rows:
        for label, value in pairwise(run for phrase in row for run in phrase.runs if run in places):
            if places[value] != places[label] + 1:
                strays += 1
                if _is_label(label.text) and not _is_label(value.text) and places[value] > places[label]:
                    values[label] = value
    # Blocks that stand side by side, as columns do, have only the odd line that ends like a label.
    if len(values) < max(2, 0.6 * strays):
        return runs
    moved, joined = set(values.values()), []
    for run, following in zip(runs, [*runs[1:], None], strict=True):
        if run not in moved:
            joined.append(run)
        elif following and "\n" in run.before:
            following.before = "\n"
        if run in values:
            joined.append(values[run])
    for value in moved:
        value.before = " "
    return joined


def _is_label(text: str) -> bool:
    return len(text) <= _LONGEST_LABEL and (text.endswith((":", "?")) or "___" in text)
