"""Runs: stretches of a line that look the same throughout. Joined, a page's runs are pdfium's text of it."""

from dataclasses import dataclass, replace

import numpy as np

from rlm_workbench.context.files.pdf.characters import Characters
from rlm_workbench.context.files.pdf.geometry import Rect

GAP = 0.9  # of the type's size: more than this between two words ends a run
ASCENT, DESCENT = 0.75, 0.2


@dataclass(slots=True, eq=False)
class Run:
    text: str
    before: str  # the blanks between it and the run before
    left: float
    right: float
    base: float  # the line that its letters stand on
    size: float
    start: int = -1  # its place among the page's characters, unless it is made up, as a mark is
    handle: int = 0  # pdfium's object for its first letter
    colour: int = 0  # red, green, blue and opacity, a byte each
    mode: int = 0  # pdfium's rendering mode
    has_map: bool = True  # whether its font says which letters it draws
    is_level: bool = True  # if not, `base` and `size` only give its bottom and its height
    rise: int = 0  # 1 if it is raised, and -1 if it is lowered
    inner_rise: int = 0  # the same, within raised or lowered text
    is_struck: bool = False
    is_hidden: bool = False
    is_block: bool = False  # it has lines to itself, as a table has
    opening: str = ""  # what is written before and after it, as for a fraction
    closing: str = ""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def rect(self) -> Rect:
        return Rect(self.left, self.base - ASCENT * self.size, self.right, self.base + DESCENT * self.size)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, self.base - 0.3 * self.size


def made_up(text: str, rect: Rect, is_block: bool = False) -> Run:
    """Returns a run for what is not among the page's characters."""
    size = max(min(rect.height, 10), 1)
    return Run(
        text, "" if is_block else " ", rect.left, rect.right, rect.centre[1] + 0.3 * size, size, is_block=is_block
    )


def cut(run: Run, characters: Characters, edges: list[float]) -> list[Run]:
    """Returns the parts of a run between these places across the page, which are in order."""
    rects = characters.edges(slice(run.start, run.end))
    sides = np.searchsorted(edges, (rects[:, 0] + rects[:, 2]) / 2).tolist()
    spans: list[list[int]] = []
    for place, letter in enumerate(run.text):
        if letter == " ":
            continue
        if spans and sides[place] <= sides[spans[-1][0]]:
            spans[-1][1] = place + 1
        else:
            spans.append([place, place + 1])
    parts, done = [], 0
    for start, end in spans:
        before = run.text[done:start] if done else run.before
        left, right = float(rects[start, 0]), float(rects[end - 1, 2])
        parts.append(
            replace(run, text=run.text[start:end], before=before, left=left, right=right, start=run.start + start)
        )
        done = end
    return parts


def rows_of(runs: list[Run]) -> list[list[Run]]:
    """Returns the runs that stand side by side, from the top of the page, and each row from the left."""
    rows: list[list[Run]] = []
    base = size = 0.0
    for run in sorted(runs, key=lambda run: run.base):
        if rows and run.base - base < 0.6 * (run.size if run.rise == 0 and run.size < 2 * size else size):
            rows[-1].append(run)
        else:
            rows.append([run])
            base, size = run.base, run.size
        if run.rise == 0 and run.size > size:
            base, size = run.base, run.size
    for row in rows:
        if len(row) > 1:
            row.sort(key=lambda run: run.left)
    return rows


def line_end(runs: list[Run], place: int) -> int:
    """Returns the place after the last run of the line that has the one at this place."""
    place += 1
    while place < len(runs) and "\n" not in runs[place].before and not runs[place].is_block:
        place += 1
    return place


def put_below(runs: list[Run], block: Run, rect: Rect) -> None:
    """Gives a run a line of its own, after the nearest text above `rect`, in its own column if that has any."""
    block.is_block, block.before = True, ""
    above = [(place, run) for place, run in enumerate(runs) if run.base < rect.top + run.size / 2]
    over = [(place, run) for place, run in above if run.left < rect.right and rect.left < run.right]
    if not above:
        runs.insert(0, block)
        return
    place, nearest = max(over or above, key=lambda found: (found[1].base, found[0]))
    # Short lines, such as the last of a paragraph, may follow without reaching over it.
    while place + 1 < len(runs) and nearest.base - nearest.size < runs[place + 1].base < rect.top:
        place += 1
    runs.insert(line_end(runs, place), block)
