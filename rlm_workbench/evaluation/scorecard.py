"""A run's log and its scores from 1 to 5, read from its journal by fixed rules."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

from rlm_workbench.journal.kinds import Rule
from rlm_workbench.journal.state import HeatKind, State
from rlm_workbench.sandbox import decode

LOG = {
    "looked_first": "Looked before answering",
    "left_notes": "Left reusable notes",
    "kept_format": "Kept its format",
    "on_course": "Stayed on course",
    "earned_trust": "Earned trust",
}
SCORES = {
    "inspection": "Inspection discipline",
    "stability": "Output stability",
    "evidence": "Evidence quality",
    "usefulness": "Overall usefulness",
}
_NARROWING = ("get_outline", "grep", "search", "llm_map")
_LABEL = re.compile(r"^[#*_\s-]*([A-Za-z][\w ]{0,30}?)[*_]*:|^#+ (.+)", re.M)
_SHORT = 40  # characters; repeats must agree on the value of an answer as short as this


def scorecard(state: State, repeats: Sequence[State]) -> dict[str, Any]:
    """`repeats` are all the runs of this case and variant, this one among them."""
    cited = state.answer.citations if state.answer else []
    quotes = {one.span for one in cited if one.verified and one.quote}
    sound = all(one.verified and one.verdict in (None, "supported") for one in cited)
    in_notes = [one for note in state.kept_notes for each in note.evidence.values() for one in each]
    backed = any(one.verdict == "supported" for one in cited) or any(one.verified for one in in_notes)
    answered, refused = state.status == "answered", {one.rule for turn in state.turns for one in turn.refusals}
    cells = [turn.code.strip() for turn in state.turns if turn.code]
    lapsed = state.settings.strategy == "rlm" and any(turn.code is None for turn in state.turns[:-1])

    looked = _looked_first(state) and Rule.INSPECT_FIRST not in refused
    noted = any(note.spans and note.by == "model" for note in state.kept_notes)
    kept_format = state.answer is not None and not lapsed and not refused & {Rule.SHAPE, Rule.NOTE}
    on_course = answered and not refused & {Rule.ACTION, Rule.SCOPE} and len(set(cells)) == len(cells)
    return {
        "looked_first": looked,
        "left_notes": noted,
        "kept_format": kept_format,
        "on_course": on_course,
        "earned_trust": answered and bool(quotes) and sound,
        "inspection": _score(looked, _narrowed(state), noted, on_course),
        "stability": _score(answered, kept_format, _has_stated_form(state), _is_steady(state, repeats)),
        "evidence": _score(any(one.verified for one in cited), sound, len(quotes) > 1, backed),
    }


def usefulness(score: float) -> int:
    """Only a perfect score earns a 5."""
    return int(1 + 4 * score + 1e-9)


def _score(first: bool, *others: bool) -> int:
    return 2 + sum(others) if first else 1


def _looked_first(state: State) -> bool:
    """The map in the first prompt does not count, and nor does output that the model had yet to see."""
    if state.settings.strategy != "rlm":
        return bool(state.spans(HeatKind.ROOT))
    offered = state.submissions[0].turn if state.submissions else len(state.turns) + 1
    return any(
        heat.turn < offered if heat.kind != "root" else 1 < heat.turn <= offered
        for heat in state.heat
        if heat.kind in ("searched", "matched", "sub", "root")
    )


def _narrowed(state: State) -> bool:
    if state.settings.strategy != "rlm":
        return state.settings.strategy == "rag"
    return any(
        (turn.ran and turn.ran.computed) or any(tool.name in _NARROWING and not tool.error for tool in turn.tools)
        for turn in state.turns
    )


def _has_stated_form(state: State) -> bool:
    wanted = state.settings.contract.get("answer", {})
    return bool(state.settings.answer_schema or wanted.get("fields") or wanted.get("shape"))


def _is_steady(state: State, repeats: Sequence[State]) -> bool:
    if len(repeats) > 1:
        return 2 * [_form(each) for each in repeats].count(_form(state)) > len(repeats)
    return len(state.submissions) == 1


def _form(state: State) -> Hashable:
    """What should be the same in each repeat: the fields or labelled parts of an answer, or a short one's value."""
    value: Any = decode(state.answer.answer) if state.answer else None
    if isinstance(value, dict) or hasattr(value, "columns"):
        return frozenset(map(str, value))
    if isinstance(value, list | tuple | set):
        return list
    text = str(value).casefold().strip(" .\n")
    return text if len(text) <= _SHORT else tuple("".join(label) for label in _LABEL.findall(text))
