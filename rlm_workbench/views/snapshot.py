"""A run as output that survives saving: HTML that needs no kernel, and text that is the same on every run."""

import dataclasses

from rlm_workbench.context import Context, Span
from rlm_workbench.journal.state import State
from rlm_workbench.models import FailureKind, redact
from rlm_workbench.printable import printable
from rlm_workbench.views import assets, wording
from rlm_workbench.views.answer import answer_text
from rlm_workbench.views.markup import Html, clip, one_line, tag
from rlm_workbench.views.panels import Panels, Room
from rlm_workbench.views.source import passages

_LARGEST = 800_000  # bytes; a notebook's JSON adds about a tenth


def snapshot_html(state: State, context: Context | None, link: str = "", command: str = "") -> str:
    """Shows less of each part until it fits, and fills what room is left with the cited pages.

    With `link`, it gives way to those live panels while they last.
    """
    room = Room()
    while True:
        page = panels_html(state, context, room, link, command)
        spare = _LARGEST - len(page.encode("utf-8"))
        if spare >= 0 or room.characters <= 50:
            break
        room = room.halved()
    if context is not None and context.corpus.has_pictures and state.status != "running" and cited_spans(state):
        room = dataclasses.replace(room, pictures=spare - len(assets.style(pictures=True)))
        page = panels_html(state, context, room, link, command)
    return redact(page)


def panels_html(state: State, context: Context | None, room: Room, link: str = "", command: str = "") -> Html:
    panels = Panels(room, context)
    panels.update(state, state.clock, command)
    cited = [(ref, span) for span, ref in cited_spans(state).items()][: room.citations]
    texts, pictures = (
        passages(state, context, cited, room.pictures) if context is not None and state.layout else ([], {})
    )
    data = {
        "grid": panels.parts.get("grid"),
        "heat": panels.parts.get("heat"),
        "passages": texts,
        "pictures": pictures,
        "link": link,
    }
    return tag(
        # MathJax would take "$5 and $10" for a formula.
        "div.rlm-output.tex2jax_ignore.mathjax_ignore",
        tag("style", Html(assets.style(pictures=bool(pictures)))),
        panels.html(state),
        tag("script", Html(f"(()=>{{{assets.script()}enliven(document.currentScript,{assets.script_data(data)})}})()")),
    )


def cited_spans(state: State) -> dict[Span, str]:
    """The refs of the answer's citations and then of the notes' quotes, by span."""
    in_notes = [one for note in state.kept_notes for cited in note.evidence.values() for one in cited]
    cited = (state.answer.citations if state.answer else []) + in_notes
    return {one.span: one.ref for one in cited if one.span and not one.is_false}


def snapshot_text(state: State) -> str:
    """Holds no timing, id, sandbox or cache mark, so that a notebook's outputs can be compared between runs."""
    recorded = f" ({wording.RECORDED})" if wording.is_recorded(state) else ""
    lines = [
        f"Question: {clip(state.question, 2_000)}",
        f"{wording.STATUS[state.status]}: {wording.work_done(state)}{recorded}",
    ]
    lines += [state.reason] if state.reason else []
    if state.failure is FailureKind.WAITING:
        lines.append("In Python, run.prompt is the text to copy, and run.paste(reply) takes the reply.")
    if submitted := state.answer:
        lines += ["", clip(answer_text(submitted), 20_000), ""]
        lines += [f"This answer was {wording.USERS_ANSWER}."] if wording.is_users_answer(state) else []
        lines += [f"Gaps: {clip(wording.gaps(state), 2_000)}"] if submitted.gaps else []
        lines += [f"Confidence: {submitted.confidence}"] if submitted.confidence else []
        lines += [f"Open question: {question}" for question in submitted.open_questions]
        for number, one in enumerate(submitted.citations[:50], 1):
            quote = f' "{one_line(one.quote, 160)}"' if one.quote else ""
            lines.append(f"[{number}] {one.ref}{quote} ({wording.checks(one)})")
        lines += [f"{len(submitted.citations) - 50:,} more in run.citations."] if submitted.citations[50:] else []
    elif state.pending and state.status == "paused":
        lines += [
            "",
            f"The cell of turn {state.pending.number}, not run yet:",
            clip(state.pending.code or "", 6_000),
            "",
        ]
    lines.append(wording.coverage(state))
    if skipped := state.started.skipped:
        lines.append(f"{len(skipped):,} skipped: {one_line(', '.join(name for name, _ in skipped), 300)}")
    return printable("\n".join(lines))
