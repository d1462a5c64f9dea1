"""Earlier turns as the root model is told of them: the last one in full, and older ones in brief."""

import ast
import json
from typing import Any

from rlm_workbench.engine.prompts import render
from rlm_workbench.engine.reply import syntax_tree
from rlm_workbench.jobs.prompts import fenced, shortened
from rlm_workbench.journal.events import NoteAdded, Submitted
from rlm_workbench.journal.kinds import Author
from rlm_workbench.journal.state import State
from rlm_workbench.journal.turns import Turn
from rlm_workbench.sandbox import decode


def note_data(note: NoteAdded) -> dict[str, Any]:
    return {"kind": note.kind, **note.fields}


def opening(state: State, folded: list[Turn], room: int) -> str:
    """The first message of a fresh history: the map, the question, and what the `folded` turns came to."""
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


def outcome(turn: Turn, with_code: bool = False) -> str:
    """What came of a turn's cell."""
    parts, ran = [], turn.ran
    if turn.by is Author.USER:
        parts += ["The user ran this cell in place of yours:" if turn.proposed else "The user ran this cell:"]
        parts += [fenced(turn.code or "")]
    elif with_code and turn.code and (ran is None or ran.output or ran.error):
        parts += ["Your last cell:", fenced(shortened(turn.code, 3000), "python")]
    if turn.rejected:
        parts.append(f"The user did not let your cell run. {turn.rejected.hint}".strip())
    if ran and ran.output.strip():
        parts.append(f"Output:\n{fenced(ran.output.rstrip())}")
    if ran and ran.error:
        parts.append(f"Error:\n{fenced(ran.error)}")
    if ran:
        parts += ran.remarks
    parts += [f"Turned back: {refusal.message}" for refusal in turn.refusals]
    if turn.proposed and turn.proposed.remark:
        parts.append(turn.proposed.remark)
    saved = sum(tool.name == "add_note" and not (tool.ends or tool.error) for tool in turn.tools)
    return "\n".join(parts) or (f"Notes saved: {saved}." if saved else "The cell printed nothing.")


def _answer(submitted: Submitted | None) -> str:
    return shortened(str(decode(submitted.answer)), 4000) if submitted else "(none was given)"


def _latest(lines: list[str], room: int, what: str) -> str:
    count = 0
    while count < len(lines) and (room := room - len(lines[-count - 1])) >= 0:
        count += 1
    if left_out := len(lines) - count:
        return "\n".join([f"({left_out} earlier {what} are left out)", *lines[left_out:]])
    return "\n".join(lines)


def _brief(turn: Turn) -> str:
    said = turn.proposed.reply if turn.proposed and turn.by is Author.MODEL else turn.code or ""
    result = f"{turn.ran.output}{turn.ran.error or ''}" if turn.ran else "(not run)"
    return f"Turn {turn.number}:\n" + fenced(f"{shortened(said, 900)}\n-> {shortened(result, 300)}")


def _names(state: State) -> list[str]:
    trees = (syntax_tree(turn.code or "") for turn in state.turns if turn.ran and not turn.ran.killed)
    statements = [node for tree in trees if tree for node in tree.body]
    targets = [target for node in statements if isinstance(node, ast.Assign) for target in node.targets]
    names = [target.id for target in targets if isinstance(target, ast.Name)]
    return list(dict.fromkeys(names + [node.name for node in statements if isinstance(node, ast.FunctionDef)]))
