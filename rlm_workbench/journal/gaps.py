"""Gaps: the items that were asked about and have no result. An answer that rests on one may be an undercount."""

from collections.abc import Hashable
from typing import NamedTuple

from rlm_workbench.journal import events as ev
from rlm_workbench.journal.digest import digest
from rlm_workbench.journal.kinds import JobKind
from rlm_workbench.journal.turns import JobRecord, Turn

_NOUNS = {
    JobKind.PROMPTS: "prompt",
    JobKind.LOOK: "look",
    JobKind.MAP: "item",
    JobKind.CHILDREN: "child run",
    JobKind.UNKNOWN: "tool call",
}
_NAMED = 3  # items that a description names


class Gap(NamedTuple):
    job: ev.JobStarted  # the first that left it
    item: ev.JobItem


def find_gaps(turns: list[Turn]) -> list[Gap]:
    """The gaps that are still open. Only a later result for the same question, shape and item closes one.

    A checker's claims are left out: each answer has its own checked afresh.
    """
    gaps: dict[Hashable, list[Gap]] = {}
    for turn in turns:
        if turn.rejected:
            continue
        calls = {tool.index: tool.key for tool in turn.tools} if turn.jobs else {}
        for index, job in sorted(turn.jobs.items()):
            if job.started.kind is JobKind.UNKNOWN:
                gaps.setdefault(calls.get(index), [Gap(job.started, job.started.items[0])])
            elif job.started.kind is not JobKind.CLAIMS:
                gaps.pop(calls.get(index), None)  # the very same call says what the unknown one's items were
                _update(gaps, job)
        if turn.ran and turn.ran.loop_cut and turn.jobs:
            _add_rest_of_loop(gaps, turn.jobs[max(turn.jobs)].started)
    return [gap for same in gaps.values() for gap in same]


def _update(gaps: dict[Hashable, list[Gap]], job: JobRecord) -> None:
    """Close the gaps that this job has results for, and add its own. Identical prompts count one by one."""
    started, unfinished = job.started, set(job.unfinished_items())
    if not gaps and not unfinished:
        return
    question = _question(started)
    left: dict[Hashable, list[Gap]] = {}
    for index, item in enumerate(started.items):
        key: Hashable = (question, item.span, item.digest)
        if index in unfinished:
            left.setdefault(key, []).append(Gap(started, item))
        elif gaps.get(key):
            gaps[key].pop()
    for key, own in left.items():
        earlier = gaps.setdefault(key, [])
        earlier += own[len(earlier) :]


def _add_rest_of_loop(gaps: dict[Hashable, list[Gap]], last: ev.JobStarted) -> None:
    """Add a gap for what a stopped loop had yet to ask. It goes by the last item, which a second try asks again."""
    if last.items and last.kind is not JobKind.CLAIMS:
        item = last.items[-1]
        rest = item._replace(ref="the rest of a loop that was stopped")
        gaps[_question(last), item.span, item.digest] = [Gap(last, rest)]


def _question(job: ev.JobStarted) -> str:
    return digest(job.kind, job.question, job.schema)


def describe_gaps(gaps: list[Gap]) -> str:
    """The gaps in a phrase, such as "2 items of turn 1 got no result (a.md, b.md)"."""
    nouns = {_NOUNS[gap.job.kind] for gap in gaps}
    noun = nouns.pop() if len(nouns) == 1 else "item"
    if len(gaps) > 1:
        noun += "s"
    turns = sorted({gap.job.turn for gap in gaps})
    names = [gap.item.ref for gap in gaps[:_NAMED]]
    if len(gaps) > _NAMED:
        names.append("…")
    where = f"turn {turns[0]}" if len(turns) == 1 else f"turns {', '.join(map(str, turns))}"
    return f"{len(gaps):,} {noun} of {where} got no result ({', '.join(names)})"
