"""Work that was begun and never finished. An answer that rests on it may be an undercount, so it is partial."""

from collections.abc import Iterator

from rlm_workbench.context import Span, merge, size, subtract
from rlm_workbench.engine.events import Examined, WaveEnded
from rlm_workbench.engine.runtime import Runtime
from rlm_workbench.engine.state import Call, State


def loose_ends(runtime: Runtime) -> Iterator[tuple[str, str]]:
    """Each kind, and what to do about it. A follow-up inherits them with the variables."""
    state, calls = runtime.state, [call for call in runtime.top.calls.values() if call.sent.child == runtime.child]
    if failed := _never_made_good(state, calls):
        turns = ", ".join(map(str, sorted({call.sent.turn for call in failed})))
        yield f"sub-calls failed and were never made good ({len(failed)}, in turn {turns})", "Ask them again."
    if missed := _never_examined(runtime):
        yield f"items were left unexamined by llm_map ({len(missed)})", "Map over them again, or read them."
    resumed = any(
        tool.calls or tool.name.startswith("rlm_") for turn in state.turns[state.cut_turn :] for tool in turn.tools
    )
    if state.cut_turn and not resumed and not state.limit:
        yield f"a limit cut the sub-calls of turn {state.cut_turn} short, and they were never finished", "Finish them."
    if lost := _children_lost(runtime):
        yield f"child runs gave no full answer ({lost})", "Ask them again."


def _never_made_good(state: State, calls: list[Call]) -> list[Call]:
    """Failed sub-calls that were not asked again with success, and whose text no model has seen since."""
    failed: dict[str, Call] = {}
    later: list[Call] = []
    answered_later = set()
    for call in reversed(calls):
        if call.ended is None or call.ended.failure == "cancelled" or call.sent.items:
            continue
        if call.delivered and not call.unusable:
            later.append(call)
            answered_later.add(call.sent.key)
        elif call.sent.role == "sub" and call.sent.key not in answered_later:
            mapped = _spans([item for wave in state.waves if wave.turn >= call.sent.turn for item in _settled(wave)])
            # Another prompt of the same batch may hold the same text, and is no retry.
            retries = [each.ended for each in later if each.ended and each.sent.at > call.ended.at]
            if not _covered(call.ended.spans, merge([span for retry in retries for span in retry.spans] + mapped)):
                failed[call.sent.key] = call
    return list(failed.values())


def _never_examined(runtime: Runtime) -> set[str]:
    """Items that no retry settled and the root did not read. A retry has the same question, or mostly those items."""
    waves, never = runtime.state.waves, set[str]()
    for number, wave in enumerate(waves, 1):
        missed = [item for item in wave.items if item.status == "unexamined"]
        if not missed:
            continue
        refs, settled = {item.ref for item in missed}, list[Examined]()
        for later in waves[number:]:
            if later.question == wave.question or 2 * sum(item.ref in refs for item in later.items) > len(later.items):
                settled += _settled(later)
        read = [
            span for heat in runtime.top.heat if heat.kind == "root" and heat.turn > wave.turn for span in heat.spans
        ]
        since = merge(read + _spans(settled))
        never |= {item.ref for item in missed if not _covered(_spans([item]), since)} - {item.ref for item in settled}
    return never


def _children_lost(runtime: Runtime) -> int:
    """A child is made good by one of a later tool call that answers for the same part, in whatever words."""
    lost: list[tuple[str, str]] = []
    for name, child in runtime.top.children.items():
        if name.rpartition("/")[0] != runtime.child:
            continue
        tool_call, part = name.rpartition(".")[0], child.started.map
        if child.status != "answered":
            lost.append((tool_call, part))
        elif retried := next((each for each in lost if each[0] != tool_call and each[1] == part), None):
            lost.remove(retried)
    return len(lost)


def _settled(wave: WaveEnded) -> list[Examined]:
    return [item for item in wave.items if item.status != "unexamined"]


def _spans(items: list[Examined]) -> list[Span]:
    return [item.span for item in items if item.span]


def _covered(spans: list[Span], by: list[Span]) -> bool:
    return bool(spans) and size(subtract(spans, by)) <= 0.02 * size(spans)
