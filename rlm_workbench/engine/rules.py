"""A contract's rules for passes: what may be done, where, and for how long."""

from collections.abc import Iterator

from rlm_workbench.context import Span, intersect, merge
from rlm_workbench.contracts import ACTIONS, VERIFICATION, PassCard
from rlm_workbench.engine import events as ev
from rlm_workbench.engine.runtime import Runtime
from rlm_workbench.engine.signals import Refusal
from rlm_workbench.engine.state import State, Turn

FIRST_PASS = "main"
_ACTION_OF = {tool: action for action, tools in ACTIONS.items() for tool in tools}


def card(runtime: Runtime) -> PassCard | None:
    return runtime.contract.card(runtime.state.passes[-1].name)


def first_pass(runtime: Runtime) -> str:
    return runtime.contract.passes[0].name if runtime.contract.passes else FIRST_PASS


def next_card(runtime: Runtime) -> PassCard | None:
    """The pass that `next_pass` leads to. Verification is reached by submitting."""
    following = runtime.contract.after(runtime.state.passes[-1].name)
    checks = runtime.contract.stop.supported and "submit" in runtime.contract.actions_of(card(runtime))
    return None if following and following.name == VERIFICATION and checks else following


def check_action(runtime: Runtime, tool: str) -> None:
    action = "tools" if tool in runtime.state.settings.tools else _ACTION_OF.get(tool)
    present = card(runtime)
    allowed = runtime.contract.actions_of(present)
    if action is None or action in allowed:
        return
    names = ", ".join(name for each in allowed for name in ACTIONS[each] if not name.startswith("rlm_"))
    if present is None:
        raise Refusal("action", f"The contract does not allow {tool}. Use {names}.")
    onward = ", then call next_pass(handoff)" if next_card(runtime) else ""
    raise Refusal("action", f'The "{present.name}" pass does not allow {tool}. Do its job with {names}{onward}.')


def contract_scope(runtime: Runtime) -> list[Span]:
    return _narrowed(runtime, runtime.whole, runtime.contract.scope)


def scope(runtime: Runtime) -> list[Span]:
    """What may be read in this pass."""
    present = card(runtime)
    return _narrowed(runtime, contract_scope(runtime), present.scope if present else "all")


def _narrowed(runtime: Runtime, spans: list[Span], to: str) -> list[Span]:
    if to == "all":
        return spans
    if to != "noted":
        return intersect(spans, merge(runtime.context.select(to)))
    noted = [span for note in runtime.state.kept_notes for span in note.spans]
    corpus = runtime.context.corpus
    return intersect(spans, merge([corpus.span(corpus.whole(place.number)) for place in corpus.places(noted)]))


def out_of_scope(runtime: Runtime, what: str) -> Refusal:
    present = card(runtime)
    if present and present.scope == "noted":
        return Refusal("scope", f"{what} is in a document that no note points to. Save a note with its ref first.")
    where = present.scope if present and present.scope != "all" else runtime.contract.scope
    return Refusal("scope", f"{what} is outside the scope. Read within {'your part' if where == 'all' else where}.")


def lacking(counts: dict[str, int], notes: list[ev.NoteAdded]) -> str:
    """The notes still to save. One with a false quote does not count."""
    sound = [note.kind for note in notes if all(c.verified for cited in note.evidence.values() for c in cited)]
    short = {kind: count - sound.count(kind) for kind, count in counts.items()}
    return " and ".join(f'{count} more "{kind}" note{"s" * (count > 1)}' for kind, count in short.items() if count > 0)


def unsaved(runtime: Runtime) -> str:
    present, state = card(runtime), runtime.state
    first = next(each.first_turn for each in state.passes if each.name == state.passes[-1].name)
    return lacking(present.save if present else {}, [n for n in state.kept_notes if n.turn >= first or n.by == "user"])


def turns_left_in_pass(runtime: Runtime) -> int | None:
    present, state = card(runtime), runtime.state
    if present is None or present.max_turns is None:
        return None
    return present.max_turns - sum(turn.in_pass is state.passes[-1] and _is_the_models(turn) for turn in state.recent)


def _is_the_models(turn: Turn) -> bool:
    return turn.by == "model" and not turn.rejected


def stalled(state: State) -> int:
    """How many turns in a row have brought nothing new."""
    codes, outputs, count = set[str | None](), set[str](), 0
    noted = {note.turn for note in state.notes.values()} | {each.first_turn - 1 for each in state.passes}
    for turn in state.recent:
        output = turn.ran.output.strip() if turn.ran else ""
        quiet_step = not output and turn.code not in codes and turn.ran and not (turn.ran.error or turn.refusals)
        moved = (output and output not in outputs) or quiet_step or turn.number in noted or not _is_the_models(turn)
        count = 0 if moved else count + 1
        codes.add(turn.code)
        outputs.add(output)
    return count


def warnings(runtime: Runtime) -> Iterator[str]:
    """What the model should know before a rule ends the pass or the run."""
    if turns_left_in_pass(runtime) == 1:
        save = f"save {missing}, and " if (missing := unsaved(runtime)) else ""
        yield f"This is the last turn of the pass: {save}call {'next_pass' if next_card(runtime) else 'SUBMIT'}."
    if runtime.contract.stop.stall_turns and (count := stalled(runtime.state)) >= 2:
        yield f"Your last {count} turns brought nothing new. Try another way, or submit what you have."


def enforce_patience(runtime: Runtime) -> None:
    """After a turn: move on from a pass whose turns are used up, and end a run that gets nowhere."""
    present, left, patience = card(runtime), turns_left_in_pass(runtime), runtime.contract.stop.stall_turns
    if patience and stalled(runtime.state) >= patience:
        runtime.log(ev.Limited(f"{patience} turns in a row brought nothing new"))
    elif present and left is not None and left <= 0:
        missing, following = unsaved(runtime), next_card(runtime)
        if following and not missing:
            runtime.log(ev.PassStarted(following.name))
        else:
            lack = f"lacking {missing}" if missing else "with no answer accepted"
            runtime.log(ev.Limited(f'the "{present.name}" pass used its {present.max_turns} turns, {lack}'))
