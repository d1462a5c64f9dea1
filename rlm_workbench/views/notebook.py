"""A run as a notebook. Each cell of the run is a %%rlm_cell, so it runs again in a sandbox and never in the kernel."""

import math
from typing import Any

from nbformat import NotebookNode, v4

from rlm_workbench.context import Context
from rlm_workbench.contracts import Contract
from rlm_workbench.journal.budget import Budget
from rlm_workbench.journal.state import State
from rlm_workbench.journal.turns import Turn
from rlm_workbench.printable import printable
from rlm_workbench.views import markdown
from rlm_workbench.views.markup import one_line

_SUB_CALLS = " Their sub-calls go to your default model (`%config RLM`), or come from this folder's reply cache."
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def to_notebook(state: State, context: Context | None = None) -> NotebookNode:
    names = [name for name in state.started.variables if name.isidentifier()] or ["context"]
    questions = [*(question for question, _ in state.earlier), state.question]
    follow_ups = {
        answered.turn: question
        for (_, answered), question in zip(state.earlier, questions[1:], strict=True)
        if answered
    }
    cells = [_text(*markdown.opening(state)), *_setup(state, names, questions[0])]
    cells += _users_notes(state, 0)
    for turn in state.turns:
        began, ended = (turn.cell.at, turn.ran.at) if turn.cell and turn.ran else (math.inf, math.inf)
        cells += _users_notes(state, turn.number, until=began)
        cells += _turn(turn)
        cells += _users_notes(state, turn.number, since=ended)
        if turn.number in follow_ups:
            cells.append(_code(f"run = run.follow_up({follow_ups[turn.number]!r})"))
    if conclusion := markdown.conclusion(state, context):
        cells.append(_text(*conclusion))
    notebook: NotebookNode = v4.new_notebook(cells=[*cells, _code("%rlm show run")], metadata={"kernelspec": _KERNEL})
    return notebook


def _setup(state: State, names: list[str], question: str) -> list[NotebookNode]:
    settings = state.settings
    tools = [name for name in settings.tools if name.isidentifier()]
    documents = one_line(", ".join(state.layout.names[:20]), 200) if state.layout else ""
    # The run's models are not named: without the endpoint, which is not stored, a name could lead to another host.
    asks = any(not call.is_turn for call in state.calls.values())
    options: dict[str, Any] = {} if asks else {"model": "manual"}
    changed = {name: limit for name, limit in vars(settings.budget).items() if limit != getattr(Budget(), name)}
    options |= {"budget": changed} if changed else {}
    options |= {"answer_type": settings.answer_schema} if settings.answer_schema else {}
    options |= {"depth": settings.depth} if settings.depth > 1 else {}
    arguments = [
        repr(question),
        f"rlm.Context.of({{{', '.join(f'{name!r}: {name}' for name in names)}}})",
        "contract=run_contract",
        *(f"{name}={value!r}" for name, value in options.items()),
        *([f"tools=[{', '.join(tools)}]"] if tools else []),
    ]
    return [
        _text(
            f"To run this again, set {', '.join(f'`{name}`' for name in names + tools)} in the next cell. "
            f"The context had {state.started.size:,} characters: {markdown.literal(documents)}",
            "The cells below stand in for the root model, and run in a sandbox." + (_SUB_CALLS if asks else ""),
        ),
        _code(f'%load_ext rlm_workbench\nimport rlm_workbench as rlm\n\n# {names[0]} = rlm.load("...")'),
        _code(f"%%rlm_contract run_contract\n{Contract.restore(settings.contract).to_yaml()}"),
        _code("run = rlm.prepare(\n" + "".join(f"    {argument},\n" for argument in arguments) + ")"),
    ]


def _turn(turn: Turn) -> list[NotebookNode]:
    opening, ran = markdown.turn_opening(turn), turn.ran
    if ran is None or ran.killed:
        stopped = ["This cell was stopped, so it does not run again."] if ran else []
        return [_text(*opening, *stopped, *([markdown.fenced(turn.code, "python")] if turn.code else []))]
    cell = _code(f"%%rlm_cell run --output-only\n{turn.code}")
    streams = {"stdout": ran.output, "stderr": ran.error}
    cell.outputs = [v4.new_output("stream", name=name, text=printable(text)) for name, text in streams.items() if text]
    return [_text(*opening), cell]


def _users_notes(state: State, turn: int, since: float = 0, until: float = math.inf) -> list[NotebookNode]:
    """Cells that add and strike the notes that the user did at this turn, between two times and so outside its cell."""
    cells = []
    for note in state.notes.values():
        if note.by == "user" and note.turn == turn and since <= note.at <= until:
            cells += [_text(markdown.note_text(state, note)), _code(f"run.add_note({note.kind!r}, **{note.fields!r})")]
    for struck, at_turn in state.struck.values():
        if struck.by == "user" and at_turn == turn and since <= struck.at <= until:
            cells.append(_code(f"run.strike_note({struck.id})"))
    return cells


def _text(*blocks: str) -> NotebookNode:
    cell: NotebookNode = v4.new_markdown_cell(printable("\n\n".join(blocks)))
    return cell


def _code(source: str) -> NotebookNode:
    cell: NotebookNode = v4.new_code_cell(printable(source))
    return cell
