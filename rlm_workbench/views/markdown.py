"""A run as a Markdown evidence pack: the answer, each citation in its passage, the notes and the cells."""

import re

from rlm_workbench.context import Context
from rlm_workbench.jobs import prompts
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.state import State
from rlm_workbench.journal.turns import Turn
from rlm_workbench.views import notes, wording
from rlm_workbench.views.answer import answer_text
from rlm_workbench.views.markup import markdown_parser, sendable
from rlm_workbench.views.source import surroundings
from rlm_workbench.views.transcript import remark_of

_ACTIVE = re.compile(
    r"[<$]|&(?=#?\w+;)|\](?=[(:\[])|(?<=!)\[|\\(?=[(\[])"
)  # begins HTML, a formula, a link or an image
_SPECIAL = re.compile(r"[\\`*|~]|(?<![^\W_])_|_(?![^\W_])|^[#>+=-]")


def _defuse(text: str) -> str:
    # A formula is looked for after rendering, where only an element between two dollar signs keeps them apart.
    return _ACTIVE.sub(lambda found: "<span>&#36;</span>" if found[0] == "$" else f"&#{ord(found[0])};", text)


def literal(text: str) -> str:
    """Text on one line that any renderer shows as typed."""
    pieces = re.split(f"({_SPECIAL.pattern})", " ".join(text.split()))
    return "".join(
        f"&#{ord(piece)};" if index % 2 and piece == "\\" else f"\\{piece}" if index % 2 else _defuse(piece)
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
            language = token.info.strip() if token.info.strip().isalnum() else "text"
            lines[token.map[0] : token.map[1]] = ["", fenced(token.content, language), ""]
    return "\n".join(lines)


def _inert_piece(index: int, piece: str) -> str:
    # Renderers disagree on where a code span ends, so none is trusted to hold an active character.
    if index % 2:
        return f"<code>{literal(piece[1:-1])}</code>" if _ACTIVE.search(piece) else piece
    parts = re.split(r"\\([\\<$&\[\]()])", piece)  # a backslash before an active character only says "as typed"
    return "".join(f"&#{ord(part)};" if odd % 2 and part != "$" else _defuse(part) for odd, part in enumerate(parts))


def to_markdown(state: State, context: Context | None) -> str:
    blocks = [*opening(state), *conclusion(state, context)]
    for kind, of_kind in notes.by_kind(state.kept_notes).items():
        blocks += [f"## Notes: {literal(notes.title(kind))}", *(_note(state, note) for note in of_kind)]
    blocks += ["## Turns"] if state.turns else []
    for turn in state.turns:
        blocks += [*turn_opening(turn), *([fenced(turn.code, "python")] if turn.code else [])]
        blocks += [literal(wording.wave(plan)) for plan in state.plans if plan.turn == turn.number]
        blocks += [fenced(text) for text in ((turn.ran.output, turn.ran.error) if turn.ran else ()) if text]
        blocks += [f"**Turned back:** {literal(refusal.message)}" for refusal in turn.refusals]
    return sendable("\n\n".join(blocks)) + "\n"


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
    blocks = ["## Answer" if state.status == "answered" else "## Partial answer", inert(answer_text(submitted))]
    blocks += [f"**Gaps:** {literal(wording.gaps(submitted))}"] if submitted.gaps else []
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


def _note(state: State, note: ev.NoteAdded) -> str:
    lines = [f"- Turn {note.turn}, {literal(notes.pass_of(state, note))}{', your note' if note.by == 'user' else ''}"]
    for name in notes.field_names(note):
        values = [_citation(cited) for cited in note.evidence.get(name, [])] or [
            literal(wording.value_text(note.fields[name]))
        ]
        lines += [f"  - **{literal(notes.label(name))}:** {value}" for value in values]
    return "\n".join(lines)
