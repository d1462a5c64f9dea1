"""A run as a Markdown evidence pack: the answer, each citation in its passage, the notes and the cells."""

import re

from rlm_workbench.context import Context
from rlm_workbench.jobs import prompts
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.state import State
from rlm_workbench.journal.turns import Turn
from rlm_workbench.printable import printable
from rlm_workbench.views import notes, wording
from rlm_workbench.views.answer import answer_text
from rlm_workbench.views.markup import markdown_parser
from rlm_workbench.views.source import surroundings
from rlm_workbench.views.transcript import remark_of

_IN_SOURCE = r"<|&(?=#?\w+;)|\](?=[(:\[])|(?<=!)\["  # begins HTML, a link or an image
# Formulas and bare addresses are looked for in the rendered text, where only an element keeps their parts apart.
_IN_TEXT = r"\$|\\(?=[(\[]|begin|ref|eqref)|://|(?<=www)\.|(?<=\S)@(?=\w)"
_ACTIVE = re.compile(f"{_IN_SOURCE}|(?P<in_text>{_IN_TEXT})", re.IGNORECASE)
_LANGUAGES = ("python", "json", "yaml", "sql", "diff")  # a fence in another, such as mermaid or math, may be drawn
_SPECIAL = re.compile(r"[\\`*|~]|(?<![^\W_])_|_(?![^\W_])|^[#>+=-]")


def _defuse(text: str) -> str:
    def replace(found: re.Match[str]) -> str:
        entity = f"&#{ord(found[0][0])};{found[0][1:]}"
        return f"<span>{entity}</span>" if found["in_text"] else entity

    return _ACTIVE.sub(replace, text)


def _as_typed(character: str) -> str:
    return f"<span>&#{ord(character)};</span>" if character in "\\$" else f"&#{ord(character)};"


def literal(text: str) -> str:
    """Text on one line that any renderer shows as typed."""
    pieces = re.split(f"({_SPECIAL.pattern})", " ".join(text.split()))
    return "".join(
        _as_typed(piece) if index % 2 and piece == "\\" else f"\\{piece}" if index % 2 else _defuse(piece)
        for index, piece in enumerate(pieces)
    )


def fenced(text: str, language: str = "text") -> str:
    return prompts.fenced(text.strip("\n"), language)


def inert(markdown: str) -> str:
    """A model's Markdown with its layout kept, and its HTML, links, images and formulas shown as typed."""
    markdown = re.sub(r"\r\n?", "\n", markdown)
    lines = [
        "".join(_inert_piece(*piece) for piece in enumerate(re.split(r"(`[^`]+`)", line)))
        for line in markdown.split("\n")
    ]
    for token in reversed(markdown_parser().parse(markdown)):
        if token.type in ("fence", "code_block") and token.map:
            language = token.info.strip() if token.info.strip() in _LANGUAGES else "text"
            lines[token.map[0] : token.map[1]] = ["", fenced(token.content, language), ""]
    return "\n".join(lines)


def _inert_piece(index: int, piece: str) -> str:
    # Renderers disagree on where a code span ends, so none is trusted to hold an active character.
    if index % 2:
        return f"<code>{literal(piece[1:-1])}</code>" if _ACTIVE.search(piece) else piece
    parts = re.split(r"\\([\\<$&\[\]()])", piece)  # a backslash before an active character only says "as typed"
    return "".join(_as_typed(part) if odd % 2 else _defuse(part) for odd, part in enumerate(parts))


def to_markdown(state: State, context: Context | None) -> str:
    blocks = [*opening(state), *conclusion(state, context)]
    for kind, of_kind in notes.by_kind(state.kept_notes).items():
        blocks += [f"## Notes: {literal(notes.title(kind))}", *(note_text(state, note) for note in of_kind)]
    blocks += ["## Turns"] if state.turns else []
    for turn in state.turns:
        blocks += [*turn_opening(turn), *([fenced(turn.code, "python")] if turn.code else [])]
        blocks += [literal(wording.wave(plan)) for plan in state.plans if plan.turn == turn.number]
        blocks += [fenced(text) for text in ((turn.ran.output, turn.ran.error) if turn.ran else ()) if text]
        blocks += [f"**Turned back:** {literal(refusal.message)}" for refusal in turn.refusals]
    blocks += [f"**{wording.unread(state)}:** {literal(text)}" for text in state.told]
    return printable("\n\n".join(blocks)) + "\n"


def opening(state: State) -> list[str]:
    facts = [
        f"{wording.STATUS[state.status]}: {wording.work_done(state)}. {state.reason}",
        ", ".join(wording.setup(state) + ([wording.RECORDED] if wording.is_recorded(state) else [])),
        wording.coverage(state),
        wording.cost(state),
        *(f"Skipped {name}: {why}" for name, why in state.started.skipped),
    ]
    return [f"# {literal(state.question)}", "\n".join(f"- {literal(fact)}" for fact in facts)]


def conclusion(state: State, context: Context | None) -> list[str]:
    submitted = state.answer
    if submitted is None:
        return []
    heading = "## Answer" if state.status == "answered" else "## Partial answer"
    if wording.is_users_answer(state):
        heading += f", {wording.USERS_ANSWER}"
    blocks = [heading, inert(answer_text(submitted))]
    blocks += [f"**Gaps:** {literal(wording.gaps(state))}"] if submitted.gaps else []
    blocks += [f"**Confidence:** {literal(submitted.confidence)}"] if submitted.confidence else []
    blocks += [f"**Open question:** {literal(question)}" for question in submitted.open_questions]
    blocks += ["## Evidence"] if submitted.citations else []
    for number, cited in enumerate(submitted.citations, 1):
        blocks.append(f"**{number}.** {_citation(cited)}")
        if context is not None and state.layout and cited.span and cited.verified:
            blocks.append(fenced(context.text(surroundings(state.layout, cited.span))))
    return blocks


def turn_opening(turn: Turn) -> list[str]:
    marks = [
        turn.in_pass.name,
        wording.authorship(turn),
        "rejected by you" if turn.rejected else "not run" if turn.is_open else "",
    ]
    blocks = [f"### Turn {turn.number} ({literal(', '.join(filter(None, marks)))})"]
    blocks += [f"**You said:** {literal(text)}" for text in turn.told]
    blocks += [inert(remark_of(turn))] if remark_of(turn) else []
    return blocks + ([f"**Your hint:** {literal(turn.rejected.hint)}"] if turn.rejected else [])


def _citation(cited: ev.Citation) -> str:
    claim, quote = f"{cited.claim} " if cited.claim else "", f"“{cited.quote}” " if cited.quote else ""
    return literal(f"{claim}{quote}{cited.ref} ({wording.checks(cited)})")


def note_text(state: State, note: ev.NoteAdded) -> str:
    lines = [f"- Turn {note.turn}, {literal(notes.pass_of(state, note))}{', your note' if note.by == 'user' else ''}"]
    for name in notes.field_names(note):
        values = [_citation(cited) for cited in note.evidence.get(name, [])] or [
            literal(wording.value_text(note.fields[name]))
        ]
        lines += [f"  - **{literal(notes.label(name))}:** {value}" for value in values]
    return "\n".join(lines)
