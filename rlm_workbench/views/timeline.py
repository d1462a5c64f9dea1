"""The pass timeline: passes, turns and sub-calls over time, and spend against the budget."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rlm_workbench.journal.calls import Call
from rlm_workbench.journal.state import State
from rlm_workbench.views import wording
from rlm_workbench.views.markup import UNSHOWN, Html, join, tag
from rlm_workbench.views.meters import meters_html
from rlm_workbench.views.traffic import Traffic

_COLUMNS, _HEIGHT = 160, 30
_MARKS = {"cached": "cache hit", "retry": "retry", "failed": "failed"}


def timeline_html(state: State, traffic: Traffic, now: float) -> Html:
    # While the run works, the axis grows by doubling, so that the bars mostly stand still.
    axis = 5 * 2 ** math.ceil(math.log2(max(now, 5) / 5)) if state.status == "running" else max(now, 0.04)
    roots = [call for made in traffic.turns.values() for call in made.roots]
    asked = {call.turn: call.sent.at for call in reversed(roots)}
    starts = {turn.number: asked.get(turn.number, turn.began) for turn in state.turns}

    def bar(selector: str, start: float, end: float, label: str, **attributes: str | int) -> Html:
        style = f"left:{start / axis * 100:.1f}%;width:{max(end - start, 0) / axis * 100:.1f}%"
        return tag(selector, label, style=style, **attributes)

    pass_ends = [one.started.at for one in state.passes[1:]] + [now]
    passes = (
        bar("span.pass", one.started.at, end, one.name, title=one.name, data_turn=one.first_turn)
        for one, end in zip(state.passes, pass_ends, strict=False)
    )
    turns = [
        bar(
            "span.asking",
            call.sent.at,
            _end(call, now),
            str(call.turn),
            data_turn=call.turn,
            data_select=call.turn,
            title=f"Turn {call.turn}: the model took {wording.duration(_end(call, now) - call.sent.at)}",
        )
        for call in roots
    ]
    for turn in state.turns:
        if turn.cell:
            end, label = turn.ran.at if turn.ran else now, "" if turn.number in asked else str(turn.number)
            title = f"Turn {turn.number}: the cell took {wording.duration(end - turn.cell.at)}"
            turns.append(
                bar(
                    f"span.cell.{turn.by}",
                    turn.cell.at,
                    end,
                    label,
                    title=title,
                    data_turn=turn.number,
                    data_select=turn.number,
                )
            )
    children = [
        bar(
            "span.child",
            child.started.at,
            child.clock if child.ended else now,
            name,
            title=f"Child run {name}: {child.question[:200]}",
        )
        for name, child in list(state.children.items())[:200]
    ]
    retries = [retry.at for call in traffic.retried for retry in call.retries]
    marks = {"cached": traffic.cache_hits, "retry": retries, "failed": traffic.failures}
    areas, peak = _areas(traffic, marks, now, axis)
    lanes = {"Passes": join(passes), "Turns": join(turns), "Sub-calls": areas}
    ticks = (tag("span", wording.duration(axis * quarter / 4) if quarter else "0") for quarter in range(5))
    legend = [
        ("asking", "root model"),
        ("cell", "cell"),
        ("flying", "sub-calls sent" + f", up to {peak:,} at once" * (peak > 1)),
        ("waiting", "waiting"),
    ]
    legend += [(name, _MARKS[name]) for name, times in marks.items() if times]
    ends = [*list(starts.values())[1:], now]
    return join(
        tag(
            "div.lanes.rich",
            (join(tag("span", name), tag("div.lane", lane)) for name, lane in lanes.items()),
            bool(children) and join(tag("span", "Child runs"), tag("div.lane", children)),
            tag("div.ticks", ticks),
            tag("div.legend", (tag("span", tag(f"i.{name}"), label) for name, label in legend)),
            style=UNSHOWN,
            data_ends=",".join(f"{end / axis * 100:.1f}" for end in ends),
        ),
        tag("ul.plain", _plain(state, pass_ends, traffic)),
        meters_html(state, traffic, ends, now),
    )


def _end(call: Call, now: float) -> float:
    return call.ended.at if call.ended else now


def _areas(traffic: Traffic, marks: dict[str, list[float]], now: float, axis: float) -> tuple[Html, int]:
    """How many sub-calls were in flight and how many waited, as two areas of a fixed size; and the most in flight."""

    def column(times: ArrayLike) -> NDArray[np.int64]:
        return np.asarray(np.minimum(np.array(times) / axis * _COLUMNS, _COLUMNS - 1), np.int64)

    def busy(starts: NDArray[np.float64], ends: NDArray[np.float64]) -> NDArray[np.int64]:
        """The most at once within each column."""
        times, steps = np.concatenate([ends, starts]), np.repeat([-1, 1], len(starts))
        order = np.argsort(times, kind="stable")
        levels, columns = np.cumsum(steps[order]), column(times[order])
        carried = np.concatenate([[0], levels])[np.searchsorted(columns, np.arange(_COLUMNS))]
        np.maximum.at(carried, columns, levels)
        return np.asarray(carried)

    def area(name: str, levels: NDArray[np.int64], top: int) -> Html:
        heights = np.ceil(np.sqrt(levels.clip(0) / top) * (_HEIGHT - 5)).astype(int).tolist()
        steps = (f"H{x}V{_HEIGHT - height}" for x, height in enumerate(heights) if not x or height != heights[x - 1])
        return tag(f"path.{name}", d=f"M0 {_HEIGHT}{''.join(steps)}H{_COLUMNS}V{_HEIGHT}")

    shapes, peak = [], 0
    unended = [call for call in traffic.open if not call.is_turn]
    sent, began, ends = np.array(traffic.times).reshape(-1, 3).T
    sent = np.append(sent, [call.sent.at for call in unended])
    began = np.append(began, [now if call.began is None else call.began for call in unended])
    ends = np.append(ends, [now if call.landed is None else call.landed for call in unended])
    if len(sent):
        everything, flying = busy(sent, ends), busy(began, ends)
        top, peak = max(int(everything.max()), 1), int(flying.max())
        shapes = [area("waiting", everything, top), area("flying", flying, top)]
    for name, times in marks.items():
        if times:
            shapes.append(tag(f"path.{name}", d="".join(f"M{x} 0h1v4h-1" for x in np.unique(column(times)).tolist())))
    return tag("svg", shapes, viewBox=f"0 0 {_COLUMNS} {_HEIGHT}", preserveAspectRatio="none", aria_hidden="true"), peak


def _plain(state: State, ends: list[float], traffic: Traffic) -> list[Html]:
    rows = []
    for one, end in zip(state.passes, ends, strict=False):
        turns = sum(turn.in_pass is one for turn in state.turns)
        work = f"{wording.count(turns, 'turn')}, {wording.count(traffic.by_pass[one.number], 'sub-call')}"
        seconds = max(end - one.started.at, 0)
        length = tag("span", "▬" * math.ceil(24 * seconds / max(ends[-1], 0.001)), style="color:#2479d4")
        rows.append(tag("li", tag("b", one.name), f": {work}, {wording.duration(seconds)} ", length))
    return rows
