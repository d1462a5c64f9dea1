"""What the root model is shown. The history only grows, so that providers can cache it, until it is folded."""

import ast
import json
from typing import Any, NamedTuple

from rlm_workbench.contracts import contract_text, pass_text
from rlm_workbench.engine import reserve, rules
from rlm_workbench.engine.digest import digest
from rlm_workbench.engine.events import NoteAdded, Submitted
from rlm_workbench.engine.prompts import fenced, render, shortened
from rlm_workbench.engine.reply import syntax_tree
from rlm_workbench.engine.runtime import Runtime, window_chars
from rlm_workbench.engine.state import State, Turn
from rlm_workbench.sandbox import decode, guidance

OUTPUT_CHARS = 20_000
HISTORY_CHARS = 72_000


class Conversation(NamedTuple):
    messages: list[dict[str, str]]
    opening: bool


def output_chars(runtime: Runtime) -> int:
    return window_chars(runtime.root, 0.15, OUTPUT_CHARS)


def conversation(runtime: Runtime, last: str = "", fold: bool = False) -> Conversation:
    """The next request. `last` is the limit that makes this turn the last."""
    state = runtime.state
    asked = [turn for turn in state.turns if turn.proposed]
    start = max((i for i, turn in enumerate(asked) if turn.proposed and turn.proposed.opening), default=0)
    unseen = state.turns[asked[-1].number - 1 :] if asked else state.turns
    system = [{"role": "system", "content": _system(runtime)}]
    history = [
        {"role": role, "content": text}
        for turn in asked[start:]
        if turn.proposed
        for role, text in (("user", turn.proposed.prompt), ("assistant", turn.proposed.reply))
    ]
    ended = any(offer.accepted and offer.turn == len(state.turns) for offer in state.submissions)
    ended |= any(turn.proposed and turn.proposed.last and turn.number >= state.first_turn for turn in unseen)
    reopened = ["The user has reopened the run. Go on with the work, and submit again."] * ended
    closing = [*reopened, *(f"The user says: {text}" for text in state.told), _status(runtime, last)]
    news = "\n\n".join([*(_result(turn) for turn in unseen), *closing])
    room = window_chars(runtime.root, 0.55, HISTORY_CHARS)
    same_pass = bool(asked) and asked[-1].in_pass is state.passes[-1]
    before = sum(len(message["content"]) for message in history)
    if same_pass and not fold and before + len(news) <= room:
        if not last and before <= room - output_chars(runtime) < before + len(news):
            news += " Older output will soon be shortened: keep what you mean to quote in notes or variables."
        return Conversation([*system, *history, {"role": "user", "content": news}], opening=False)
    parts = [_opening(runtime, state.turns[: len(state.turns) - len(unseen)], room // (8 if fold else 4))]
    parts += [_result(turn, with_code=True) for turn in unseen[-3:] if turn.number >= state.first_turn]
    if card := rules.card(runtime):
        parts.append(pass_text(runtime.contract, card))
    return Conversation([*system, {"role": "user", "content": "\n\n".join([*parts, *closing])}], opening=True)


def identity(runtime: Runtime, last: str) -> str:
    """Everything that a person chose on the way to this turn, and none of our wording."""
    state, settings = runtime.state, runtime.state.settings
    path = [(turn.code, turn.told, turn.rejected and turn.rejected.hint, turn.in_pass.name) for turn in state.turns]
    notes = [(note.kind, note.fields) for note in state.kept_notes if note.by == "user"], sorted(state.struck)
    choices = runtime.contract.identity, settings.answer_schema, sorted(settings.tools), state.passes[-1].name
    questions = [*(question for question, _ in state.earlier), state.question]
    return digest(runtime.child, [" ".join(q.split()) for q in questions], choices, path, state.told, notes, bool(last))


def note_data(note: NoteAdded) -> dict[str, Any]:
    return {"kind": note.kind, **note.fields}


def _system(runtime: Runtime) -> str:
    contract, settings = runtime.contract, runtime.state.settings
    if settings.answer_schema:  # the user's type takes the place of the contract's answer
        contract = contract.model_copy(
            update={"answer": contract.answer.model_copy(update={"shape": "", "fields": {}})}
        )
    return render(
        "system",
        output_chars=output_chars(runtime),
        guidance=guidance(runtime.sandbox),
        actions={*contract.actions, *(action for card in contract.passes for action in card.actions or ())},
        calls=settings.budget.calls,
        delegates=runtime.may_delegate,
        has_passes=bool(contract.passes),
        tools=settings.tools.values(),
        fields=contract.answer.fields,
        claims=contract.stop.supported,
        manual="manual" in (settings.model, settings.sub_model),
        contract=contract_text(contract),
        shape=str(runtime.shape) if settings.answer_schema else "",
    )


def _opening(runtime: Runtime, folded: list[Turn], room: int) -> str:
    state = runtime.state
    # A pass that was handed over speaks through its handoff. Any other turns are given in brief.
    handed = {number for number, following in enumerate(state.passes) if following.started.handoff}
    briefs = [_brief(turn) for turn in folded if turn.in_pass.number not in handed]
    notes = [json.dumps(note_data(note), ensure_ascii=False) for note in state.kept_notes]
    return render(
        "opening",
        map=state.started.map,
        earlier=[(question, _answer(answer)) for question, answer in state.earlier],
        question=state.question,
        told=[text for turn in state.turns[state.first_turn - 1 :] for text in turn.told],
        history=_latest(briefs, room, "turns"),
        handoffs=[(state.passes[n - 1].name, shortened(state.passes[n].started.handoff, room)) for n in sorted(handed)],
        notes=_latest(notes, room, "notes, which get_notes() has,"),
        variables=", ".join(_names(state)[-40:]),
    )


def _answer(submitted: Submitted | None) -> str:
    return shortened(str(decode(submitted.answer)), 4000) if submitted else "(none was given)"


def _latest(lines: list[str], room: int, what: str) -> str:
    count = 0
    while count < len(lines) and (room := room - len(lines[-count - 1])) >= 0:
        count += 1
    left_out = len(lines) - count
    return "\n".join([f"({left_out} earlier {what} are left out)"] * bool(left_out) + lines[left_out:])


def _brief(turn: Turn) -> str:
    said = turn.proposed.reply if turn.proposed and turn.by == "model" else turn.code or ""
    result = f"{turn.ran.output}{turn.ran.error or ''}" if turn.ran else "(not run)"
    return f"Turn {turn.number}:\n" + fenced(f"{shortened(said, 900)}\n-> {shortened(result, 300)}")


def _names(state: State) -> list[str]:
    trees = (syntax_tree(turn.code or "") for turn in state.turns if turn.ran and not turn.ran.killed)
    statements = [node for tree in trees if tree for node in tree.body]
    targets = [target for node in statements if isinstance(node, ast.Assign) for target in node.targets]
    names = [target.id for target in targets if isinstance(target, ast.Name)]
    return list(dict.fromkeys(names + [node.name for node in statements if isinstance(node, ast.FunctionDef)]))


def _result(turn: Turn, with_code: bool = False) -> str:
    parts = []
    if turn.by == "user":
        parts += [f"The user ran this cell{' in place of yours' * bool(turn.proposed)}:", fenced(turn.code or "")]
    elif with_code and turn.code and not (turn.ran and not turn.ran.output and not turn.ran.error):
        parts += ["Your last cell:", fenced(shortened(turn.code, 3000), "python")]
    if turn.rejected:
        parts.append(f"The user did not let your cell run. {turn.rejected.hint}".strip())
    if ran := turn.ran:
        parts += [f"Output:\n{fenced(ran.output.rstrip())}"] if ran.output.strip() else []
        parts += [f"Error:\n{fenced(ran.error)}"] if ran.error else []
        parts += ran.remarks
    parts += [f"Turned back: {refusal.message}" for refusal in turn.refusals]
    parts += [turn.proposed.remark] if turn.proposed and turn.proposed.remark else []
    saved = sum(tool.name == "add_note" and not (tool.ends or tool.error) for tool in turn.tools)
    return "\n".join(parts) or (f"Notes saved: {saved}." if saved else "The cell printed nothing.")


def _status(runtime: Runtime, last: str) -> str:
    if last:
        return (
            f"This is your last turn: {last}. No sub-call will be made. Call SUBMIT now with the best answer that what "
            "you have seen supports, and say what is missing. It will be labelled partial."
        )
    state, top, budget = runtime.state, runtime.top, runtime.top.settings.budget
    with runtime.journal.lock:
        # Empty replies are not cached. Leaving them out here keeps a second run's prompts the same as the first's.
        empty = [call for call in top.calls.values() if call.ended and call.ended.failure == "empty"]
    turns = sum(1 for turn in state.turns[state.inherited_turns :] if turn.proposed)
    calls = reserve.calls_left(runtime) + sum(not (call.is_turn or call.inherited) for call in empty)
    words = [f"Turn {turns + 1} of {state.settings.budget.turns}"]
    if card := rules.card(runtime):
        words.append(f'pass "{card.name}"')
    if not runtime.child and "sub_call" in runtime.contract.actions_of(card):
        words.append(f"{calls} sub-calls left")
    if budget.tokens and top.spend.tokens > budget.tokens / 2:
        words.append(f"{1 - top.spend.tokens / budget.tokens:.0%} of the tokens left")
    if budget.dollars and top.spend.dollars > budget.dollars / 2:
        words.append(f"{1 - top.spend.dollars / budget.dollars:.0%} of the money left")
    return " ".join([f"[{'; '.join(words)}]", *rules.warnings(runtime)])
