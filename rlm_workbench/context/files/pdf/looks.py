"""Text whose meaning is in its look: raised, lowered, struck out, or set as a fraction."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import pairwise

from rlm_workbench.context.files.pdf.characters import Characters
from rlm_workbench.context.files.pdf.drawing import Rule
from rlm_workbench.context.files.pdf.runs import Run, cut

_LONGEST_SCRIPT = 30  # characters
_SET_OFF_THE_LINE = {*"ˆ˜^~*∗_•"}  # typesetters move and enlarge these signs
_STRIKE_HEIGHTS = (0.14, 0.5)  # above the base line, as shares of the type's size
_OVERSHOOT = 1.5  # sizes of the type, by which a line may pass the words that it strikes


def find_scripts(runs: list[Run]) -> None:
    """Sets the `rise` of raised and lowered runs, and takes out the line breaks that pdfium puts around them."""
    anchor = None  # the latest run that stands on its line
    for previous, run in pairwise(runs):
        if not previous.rise:
            anchor = previous
        if run.base == previous.base and not previous.rise:
            continue
        gap, size = run.left - previous.right, max(run.size, previous.size)
        is_stacked = previous.rise and abs(run.left - previous.left) < 0.3 * size
        if not (anchor and (is_stacked or -0.2 * size < gap < 0.6 * size) and run.is_level and previous.is_level):
            continue
        if previous.rise and abs(run.base - anchor.base) < 0.08 * anchor.size:
            pass
        elif (
            previous.rise and not is_stacked and run.size < 0.9 * previous.size and (rise := _rise(run, previous, gap))
        ):
            run.rise, run.inner_rise = previous.rise, rise
        elif rise := _rise(run, anchor, gap):
            run.rise = rise
        elif not previous.rise and previous.size < 0.9 * run.size and (rise := _rise(previous, run, gap)):
            previous.rise = rise  # as a footnote's number is, before its text
        else:
            continue
        if "\n" in run.before:
            run.before = " " if gap > 0.15 * size or run.before.strip("\n") else ""


def _rise(run: Run, anchor: Run, gap: float) -> int:
    is_logo = run.text == "A" and anchor.text.endswith("L")  # of LaTeX
    if len(run.text) > _LONGEST_SCRIPT or anchor.text in _SET_OFF_THE_LINE or is_logo:
        return 0
    height, scale = (anchor.base - run.base) / anchor.size, run.size / anchor.size
    if 0.45 < scale < 0.9:
        return 1 if 0.18 < height < 0.7 else -1 if -0.45 < height < -0.07 else 0
    is_number = run.text.lstrip("-−+").isdigit() and gap < 0.15 * anchor.size
    if 0.9 <= scale < 1.05 and is_number and 0.2 < abs(height) < 0.6:
        return 1 if height > 0 else -1
    return 0


def join_fractions(runs: list[Run], rules: list[Rule]) -> None:
    """Writes a fraction on its line, with a slash. It is a short rule as wide as what stands over and under it."""
    bars = sorted(rules)
    for place, (over, under) in enumerate(pairwise(runs), 1):
        if not 0.7 * under.size < under.base - over.base < 1.9 * under.size or under.left >= over.right:
            continue
        for bar in bars[bisect_left(bars, (over.base,)) : bisect_right(bars, (under.base - 0.5 * under.size,))]:
            if bar.low - 1 < under.left < bar.high < over.right + 10 * under.size:
                _join_fraction(runs, place, bar)


def _join_fraction(runs: list[Run], place: int, bar: Rule) -> None:
    def is_part(run: Run, side: int) -> bool:
        return bar.low - 1 < run.left and run.right < bar.high + 1 and 0 < (run.base - bar.at) * side < 1.4 * run.size

    first = last = place
    while first > 0 and is_part(runs[first - 1], -1):
        first -= 1
    while last < len(runs) and is_part(runs[last], 1):
        last += 1
    parts, size = [runs[first:place], runs[place:last]], runs[place].size
    if not all(parts) or any(abs(part[0].left + part[-1].right - bar.low - bar.high) > 0.5 * size for part in parts):
        return
    # Unlike the rule over a sum's total, the bar is level with the middle of the text beside it.
    beside = [
        run
        for run in runs[max(first - 1, 0) : first] + runs[last : last + 1]
        if 0.15 < (run.base - bar.at) / max(run.size, 1) < 0.4 and max(bar.low - run.right, run.left - bar.high) < size
    ]
    if not beside:
        return
    for part in parts:
        for run in part:
            if run.inner_rise or run.size >= 0.9 * part[0].size:
                run.rise, run.inner_rise = run.inner_rise, 0
        if len(part) > 1 or not part[0].text.replace(".", "").isalnum():
            part[0].opening, part[-1].closing = "(", ")"
    runs[place].before, runs[place].opening = "", "/" + runs[place].opening
    for run in beside:
        (runs[first] if run.left < bar.low else run).before = " "


def strike(runs: list[Run], rules: Iterable[Rule], characters: Characters) -> list[Run]:
    """Returns the runs, with the words that these lines cross cut apart and set as struck."""
    level = sorted((run for run in runs if run.is_level), key=lambda run: run.base)
    bases, largest = [run.base for run in level], max((run.size for run in level), default=0)
    low, high = _STRIKE_HEIGHTS
    strokes: dict[Run, list[Rule]] = {}
    for rule in rules:
        crossed = [
            run
            for run in level[bisect_left(bases, rule.at) : bisect_right(bases, rule.at + high * largest)]
            if low * run.size < run.base - rule.at < high * run.size and run.left < rule.high and rule.low < run.right
        ]
        if crossed and _keeps_to_the_words(rule, crossed):
            for run in crossed:
                strokes.setdefault(run, []).append(rule)
    if not strokes:
        return runs
    parted = []
    for run in runs:
        if run not in strokes:
            parted.append(run)
            continue
        for part in cut(run, characters, sorted(edge for rule in strokes[run] for edge in (rule.low, rule.high))):
            part.is_struck |= any(rule.low <= part.centre[0] <= rule.high for rule in strokes[run])
            parted.append(part)
    return parted


def _keeps_to_the_words(rule: Rule, crossed: list[Run]) -> bool:
    """A chart's grid or a form's rule may pass behind a word, but it goes on well past it."""
    size = max(run.size for run in crossed)
    left, right = min(run.left for run in crossed), max(run.right for run in crossed)
    if rule.high - rule.low < 0.3 * size or all(run.rise for run in crossed):
        return False
    if not any(letter.isalnum() for run in crossed for letter in run.text):  # a chart's marker, or the sign of a root
        return False
    return max(left - rule.low, rule.high - right) < max(_OVERSHOOT * size, 0.4 * (right - left))
