"""A contract's stop conditions: whether they hold, and whether they ever could."""

from collections.abc import Iterator

from rlm_workbench.context import intersect, merge, size, subtract
from rlm_workbench.engine import rules, tally
from rlm_workbench.engine.conversation import output_chars
from rlm_workbench.engine.events import Citation
from rlm_workbench.engine.runtime import Runtime, window_chars
from rlm_workbench.engine.state import State
from rlm_workbench.engine.syntax import answer_is_typed_out
from rlm_workbench.errors import Error

LARGEST_BATCH = 200_000  # characters in one sub-call of llm_map


def unmet(runtime: Runtime, citations: list[Citation]) -> Iterator[tuple[str, str]]:
    """Each condition that does not hold, and what to do about it."""
    stop, state = runtime.contract.stop, runtime.state
    verified = len({citation.span for citation in citations if citation.verified and citation.quote})
    if verified < stop.evidence:
        yield (
            f"it has {verified} verified citations of the {stop.evidence} required",
            'Add citations=[{"ref": ..., "quote": ...}] with exact quotes.',
        )
    if missing := " and ".join(filter(None, [rules.lacking(stop.notes, state.kept_notes), rules.unsaved(runtime)])):
        yield f"it needs {missing}", "Save them with add_note."
    if stop.coverage:
        yield from _uncovered(runtime)
    if stop.examined:
        scope = rules.contract_scope(runtime)
        things = [thing for thing in tally.units(runtime.context, runtime.reader) if intersect([thing[1]], scope)]
        if open_ := [entry.ref for entry in tally.tally(state, things) if entry.status == "unexamined"]:
            yield (
                f"{len(open_):,} of {len(things):,} documents or rows are unexamined",
                f'Among them: {", ".join(open_[:5])}. Judge them with llm_map, or settle them with a "verdict" note.',
            )
    if short := _spot_checks_short(state, stop.spot_checks):
        yield f"it needs {short} more spot checks", "read() the refs of some llm_map results, and look at the output."
    if stop.computed and answer_is_typed_out(state.turns[-1].code or ""):
        yield "it was typed out, not built by code", "Build it from the variables that hold your results."


def _uncovered(runtime: Runtime) -> Iterator[tuple[str, str]]:
    scope, wanted = rules.contract_scope(runtime), runtime.contract.stop.coverage
    corpus = runtime.context.corpus
    gaps = [corpus.span(place) for place in corpus.places(subtract(scope, runtime.top.spans("root", "sub")))]
    gaps = [gap for gap in gaps if gap[1] - gap[0] > 200 or runtime.context.text(gap).strip()]
    share = 1 - size(gaps) / size(scope)
    if share < wanted:
        refs = ", ".join(map(runtime.context.ref, sorted(gaps, key=lambda gap: gap[0] - gap[1])[:5]))
        yield (
            f"{int(share * 1000) / 10:g}% of the scope was seen, of the {wanted:.0%} required",
            f"The largest of {len(gaps):,} gaps: {refs}. Read them, or send them through llm_map.",
        )


def _spot_checks_short(state: State, wanted: int) -> int:
    """A result is checked once its source was read in an earlier turn: by the user, or by a root that then saw it."""
    waves = [wave for wave in state.waves if wave.turn >= state.first_turn]
    items = {item.span: wave.turn for wave in reversed(waves) for item in wave.items if item.span}
    if not wanted or not items:
        return 0
    read, seen = [], state.spans("root")
    for turn in state.turns[min(items.values()) - 1 : -1]:
        spans = merge([span for tool in turn.tools for span in tool.read])
        read += spans if turn.by == "user" else intersect(spans, seen)
    read = merge(read)
    return max(0, min(wanted, len(items)) - sum(bool(intersect([span], read)) for span in items))


def check_feasible(runtime: Runtime) -> None:
    """Raise Error, before anything is spent, for a contract that the budget or the context rules out."""
    contract, budget = runtime.contract, runtime.budget
    for card in contract.passes:
        if card.scope not in ("all", "noted"):
            runtime.context.select(card.scope)
    if contract.stop.supported and not budget.calls:
        raise Error(f"The {contract.name} contract checks claims with sub-calls, and the budget has none. Raise calls.")
    needed = size(rules.contract_scope(runtime)) * contract.stop.coverage - size(runtime.top.spans("root", "sub"))
    if needed <= 0:
        return
    batch, tokens = window_chars(runtime.sub, 0.6, LARGEST_BATCH), int(needed / 4)
    calls = -int(-max(0, needed - budget.turns * output_chars(runtime)) // batch)
    dollars = tokens * (runtime.sub.limits.input_price or 0)
    short = {
        f"{calls:,} sub-calls (the budget has {budget.calls:,})": calls > budget.calls,
        f"{tokens:,} tokens (the budget has {budget.tokens or 0:,})": budget.tokens and tokens > budget.tokens,
        f"${dollars:,.2f} (the budget has ${budget.dollars or 0:g})": budget.dollars and dollars > budget.dollars,
    }
    if any(short.values()):
        raise Error(
            f"The contract cannot be met: seeing {contract.stop.coverage:.0%} of the scope takes at least "
            f"{' and '.join(text for text, lacks in short.items() if lacks)}. "
            "Raise the budget, narrow the contract's scope, or lower stop.coverage. Nothing was spent."
        )
