"""The meters under the timeline: what a run has used of each limit, now and after each turn."""

import json
from collections.abc import Callable
from typing import NamedTuple

from rlm_workbench.journal.budget import Spend
from rlm_workbench.journal.state import State
from rlm_workbench.views import wording
from rlm_workbench.views.markup import Html, tag
from rlm_workbench.views.traffic import Traffic

_NAMES = ("Turns", "Sub-calls", "Tokens", "Spend", "Time")


class Reading(NamedTuple):
    text: str
    share: int  # the percentage of the limit that is used
    aside: str = ""  # what else counts against the limit
    share_aside: int = 0


def meters_html(state: State, traffic: Traffic, turn_ends: list[float], now: float) -> Html:
    by_turn, spend, reused = [], Spend(), 0.0
    for turn, end in zip(state.turns, turn_ends, strict=False):
        made = traffic.turns[turn.number]
        spend, reused = spend + made.spend, reused + made.reused
        by_turn.append(_readings(state, traffic.priced, end, spend, reused, reserved=Spend()))
    reused = sum(made.reused for made in traffic.turns.values())
    latest = _readings(state, traffic.priced, now, state.spend + -state.reserved, reused, state.reserved)
    readings = json.dumps([latest, *by_turn], separators=(",", ":"))
    return tag("div.meters", map(_meter, _NAMES, latest, strict=True), data_readings=readings)


def _meter(name: str, reading: Reading) -> Html:
    used = tag("i.warn" if reading.share + reading.share_aside >= 90 else "i", style=f"width:{reading.share}%")
    return tag(
        "span.meter",
        tag("span.quiet", f"{name} "),
        tag("span.amount", reading.text),
        tag("span.gauge", used, tag("i.aside", style=f"width:{reading.share_aside}%")),
        " ",
        tag("small.quiet", reading.aside),
        name != _NAMES[-1] and tag("samp", " | "),
    )


def _readings(state: State, priced: bool, at: float, used: Spend, reused: float, reserved: Spend) -> list[Reading]:
    """`reused` is the part of the dollars used that went on replies from the cache, and so was not paid."""
    budget = state.settings.budget
    paid, reserved_dollars = abs(round(used.dollars - reused, 8)), round(reserved.dollars, 8)
    if priced or state.settings.unpriced:
        word = " paid" if priced else ""
        spend = _reading(wording.dollars, paid, budget.dollars, word, reserved=reserved_dollars, reused=reused)
        spend = spend if priced else spend._replace(text=f"{spend.text}, assumed")
    else:
        spend = Reading("unknown", 0)
    return [
        _reading("{:,}".format, used.turns, budget.turns),
        _reading("{:,}".format, used.calls, budget.calls),
        _reading(wording.compact, used.tokens, budget.tokens, reserved=reserved.tokens),
        spend,
        _reading(wording.duration, max(at - state.inherited_seconds, 0), budget.seconds),
    ]


def _reading(show: Callable[[float], str], used: float, limit: float | None, word: str = "", **aside: float) -> Reading:
    def share(amount: float) -> int:
        return round(100 * min(amount / limit, 1)) if limit else 0

    return Reading(
        text=show(used) + word + ("" if limit is None else f" of {show(limit)}"),
        share=share(used),
        aside=", ".join(f"{show(amount)} {name}" for name, amount in aside.items() if amount > 0),
        share_aside=share(used + sum(aside.values())) - share(used),
    )
