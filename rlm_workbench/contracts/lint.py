"""The linter: mistakes that make a run answer early, wander or never end."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from rlm_workbench.contracts.fields import FieldType
from rlm_workbench.contracts.parts import ACTIONS, NoteKind, Stop, Terms
from rlm_workbench.printable import printable

_ADJECTIVES = re.compile(
    r"\b(careful|thorough|comprehensive|diligent|rigorous|meticulous|insightful|accurate|smart|do your best)(ly)?\b",
    re.I,
)
_ESSAY = re.compile(r"\b(essay|in (great )?detail|detailed (analysis|report|explanation)|discuss|overview)\b", re.I)
_DIAGNOSIS = re.compile(r"\b(why|cause|bug|diagnos\w+|fail\w*|wrong|disagree\w*)\b", re.I)
_VAGUE_TOOLS = re.compile(r"\b(tools?|helpers?)\b", re.I)
_VAGUE_END = re.compile(r"\b(satisfied|enough|done|ready|confident|complete|finished)\W*$", re.I)
_PLACEHOLDER = re.compile(r"\b(TODO|TBD)\b(?! comment)|^\s*\.\.\.\s*$")


class Lint(NamedTuple):
    rule: str
    where: str
    message: str


class Findings(list[Lint]):
    """A list of what the linter found. Empty is clean."""

    def __repr__(self) -> str:
        lines = "\n".join(f"{found.where}: {found.message} [{found.rule}]" for found in self)
        return printable(lines) or "No problems found."

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))


def lint(contract: Terms) -> Findings:
    return Findings([*_missing_parts(contract), *_wording(contract), *_pass_plan(contract)])


def _missing_parts(contract: Terms) -> Iterator[Lint]:
    if not contract.framing:
        yield Lint("no-framing", "framing", "Say what kind of question this is and what would settle it.")
    if not contract.context:
        yield Lint("no-context", "context", "Say what the context holds, so that the model knows where to begin.")
    if not {"search", "read", "sub_call"} & set(contract.actions):
        yield Lint("no-inspection", "actions", "The model may not look at anything. Allow search or read.")
    if not contract.notes:
        yield Lint("nothing-kept", "notes", "Nothing that is read is kept. Declare a kind of note, with its fields.")
    for kind, note in contract.notes.items():
        if not _holds_evidence(note):
            yield Lint("eloquence", f"notes.{kind}", "This keeps prose and no place. Add a ref or an evidence field.")
    if not (contract.answer.shape or contract.answer.fields):
        yield Lint("no-answer-shape", "answer", "Each run will answer in its own form. Give a shape or fields.")
    if contract.stop.model_copy(update={"stall_turns": 0}) == Stop():
        yield Lint("early-answer", "stop", "A first guess would be accepted. Ask for evidence, notes or coverage.")
    if not contract.stop.stall_turns and not (contract.passes and all(card.max_turns for card in contract.passes)):
        yield Lint("no-end", "stop", "Only the budget ends a run that gets nowhere. Set stall_turns.")


def _holds_evidence(note: NoteKind) -> bool:
    return any(FieldType.parse(spec).kind in ("ref", "refs", "quote", "evidence") for spec in note.fields.values())


def _wording(contract: Terms) -> Iterator[Lint]:
    texts = {"framing": contract.framing, "context": contract.context, "answer.shape": contract.answer.shape}
    texts |= {f"passes.{card.name}.job": card.job for card in contract.passes}
    tools = re.compile(rf"\b({'|'.join(name for names in ACTIONS.values() for name in names)})\b|\w\(")
    for where, text in texts.items():
        if found := _ADJECTIVES.search(text):
            yield Lint("adjective", where, f"{found[0]!r} cannot be checked. Put an action or a stop condition there.")
        if _VAGUE_TOOLS.search(text) and not tools.search(text):
            yield Lint("unnamed-tools", where, "Tools are mentioned but not named. Name them: grep, read, llm_map.")
        if _PLACEHOLDER.search(text):
            yield Lint("placeholder", where, "This is still a placeholder. Fill it in.")
    asked = f"{contract.framing} {contract.answer.shape}"
    if _DIAGNOSIS.search(asked) and (essay := _ESSAY.search(asked)):
        message = f"{essay[0]!r} orders an essay where a diagnosis is wanted. Ask for cause, evidence and unknowns."
        yield Lint("essay", "answer", message)


def _pass_plan(contract: Terms) -> Iterator[Lint]:
    saved, narrowed, jobs = False, False, set()
    for index, card in enumerate(contract.passes):
        where, actions = f"passes.{card.name}", contract.actions_of(card)
        answers = "submit" in actions
        if answers and index == 0 and len(contract.passes) > 1:
            yield Lint("scan-answers", where, "The first pass may answer, so the rest may never run. Remove submit.")
        elif answers and index and not saved:
            yield Lint("synthesis-without-notes", where, "No earlier pass must save a note. Give one a `save`.")
        if not answers and not card.save:
            yield Lint("nothing-saved", where, "Its history is folded away with nothing kept. Say what it must save.")
        if not answers and not card.max_turns and (not card.ends or _VAGUE_END.search(card.ends)):
            yield Lint("endless-pass", where, "Nobody can tell when it is over. Give an outcome in ends, or max_turns.")
        if card.job.lower() in jobs:
            yield Lint("identical-pass", where, "An earlier pass has the same job. Change the job, or drop the pass.")
        if card.scope == "noted" and not saved:
            yield Lint("empty-scope", where, "Its scope is what was noted, but no earlier pass must save a note.")
        if narrowed and card.scope == "all" and not answers:
            yield Lint("scope-grows", where, "The scope widens again. Keep it to what was noted.")
        saved, narrowed = saved or bool(card.save), narrowed or card.scope != "all"
        jobs.add(card.job.lower())
