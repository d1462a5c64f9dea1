"""The top of the panels: the question, how the run stands, and the answer with its evidence."""

from rlm_workbench.context import Context
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.state import State
from rlm_workbench.views import wording
from rlm_workbench.views.answer import answer_text
from rlm_workbench.views.links import find_links
from rlm_workbench.views.markup import FRAME, TONES, Html, badge, clip, join, one_line, place, prose, span_list, tag

_TONES = {"answered": "good", "partial": "warn", "failed": "bad", "running": "busy", "paused": ""}
_OPEN_CITATIONS = 5


def head(state: State, is_live: bool = False) -> Html:
    facts = wording.setup(state)
    status = "Unfinished" if state.status == "running" and not is_live else wording.STATUS[state.status]
    if state.parent_id and not state.earlier:
        facts.append(f"forked after turn {state.inherited_turns}")
    if state.earlier:
        facts.append(f"follows “{one_line(state.earlier[-1][0], 60)}”")
    return join(
        tag(
            "div.title",
            tag("b.question", clip(state.question, 2_000)),
            badge(status, f"status.{_TONES[state.status]}"),
        ),
        tag(
            "div.facts",
            wording.is_recorded(state) and badge(wording.RECORDED, "info"),
            state.settings.sandbox == "trusted" and badge("cells run unconfined", "warn"),
            " · ".join(facts),
        ),
        _skipped(state.started.skipped),
    )


def _skipped(skipped: list[tuple[str, str]], limit: int = 200) -> Html | None:
    if not skipped:
        return None
    names = one_line(", ".join(name for name, _ in skipped[:9]), 90)
    return tag(
        "details.skipped",
        tag("summary", f"{len(skipped):,} skipped, so not in the context: {names}"),
        tag("ul", (tag("li", tag("code", name), f": {why}") for name, why in skipped[:limit])),
        more(len(skipped) - limit, "in the context's .skipped"),
    )


def more(number: int, where: str) -> Html | None:
    return tag("p.quiet", f"{number:,} more {where}.") if number > 0 else None


def citation(cited: ev.Citation, room: int = 600, role: str | None = None) -> Html:
    """One piece of evidence. That its quote exists and that it supports the claim are two separate marks.

    `role` heads its passage where a note opens several.
    """
    supports, spans = cited.verdict == "supported", [cited.span] if cited.span else []
    sign, tone = ("✓ ", "good") if cited.verified else ("", "warn") if cited.from_image else ("✗ ", "bad")
    return tag(
        "div.citation",
        cited.claim and tag("div.claim", clip(cited.claim, room)),
        cited.quote and tag("q.unverified" if cited.is_false else "q", clip(cited.quote, room)),
        " ",
        place(clip(cited.ref, 200), spans),
        badge(sign + wording.quote_check(cited), tone),
        cited.verdict
        and badge(
            f"{'✓' if supports else '✗'} {wording.VERDICTS[cited.verdict]}", f"solid.{'good' if supports else 'bad'}"
        ),
        (not cited.verified or bool(cited.verdict and not supports))
        and cited.problem
        and tag("span.quiet", clip(cited.problem, room)),
        data_quote=span_list(spans),
        data_role=role,
    )


def way_on(state: State, command: str) -> Html | None:
    """The magic that takes the run up again. Live panels hide it while their buttons do the same."""
    if not command or state.status == "answered":
        return None
    lead = "To go on (after a restart, run the cells that set it up first): "
    if state.status == "running":
        lead = f"The run was still at work when this was shown. {lead}"
    return tag(f"p.way-on.{'' if state.ended else 'unless-live'}", lead, tag("code", command))


def outcome(state: State, citations: int, characters: int, context: Context | None = None) -> Html:
    """Why the run stopped, and its answer."""
    reason = state.reason and tag(f"p.notice.{_TONES[state.status]}", clip(state.reason, 2_000))
    return join(reason, _answer(state, citations, characters, context))


def _unread_figures(state: State, context: Context | None) -> Html | None:
    unread = state.unread_figures
    if not unread:
        return None
    places = [join(place(context.ref(span), [span]), " ") for span in unread[:_OPEN_CITATIONS] if context is not None]
    return tag("p.notice.warn", f"{wording.count(len(unread), 'figure')} went unread, and may hold more. ", places)


def _answer(state: State, citations: int, characters: int, context: Context | None) -> Html:
    """Unverified and disputed citations come first, so that no limit hides them."""
    submitted = state.answer
    if submitted is None:
        return Html()
    cited = sorted(submitted.citations, key=lambda one: one.verified and one.verdict in (None, "supported"))
    shown = [tag("li", citation(one)) for one in cited[:citations]]
    text = clip(answer_text(submitted), characters)
    unverified = sum(one.is_false for one in cited)
    found = "Those with a tick were found" if any(one.from_image for one in cited) else "Found"
    unchecked = any(one.verified for one in cited) and not any(one.verdict for one in cited)
    return tag(
        f"div.answer.{_TONES[state.status]}",
        tag(
            "h4",
            "Answer" if state.status == "answered" else "Partial answer: do not take it for a result",
            wording.is_users_answer(state) and badge(wording.USERS_ANSWER, "info"),
        ),
        tag("div.prose", prose(text, find_links(text, submitted.citations, context))),
        tag(
            "ul.unmet",
            (tag("li", unmet) for unmet in submitted.unmet if unmet.lower().rstrip(".") not in state.reason.lower()),
        ),
        submitted.gaps and tag("p.notice.warn", tag("b", "Gaps: "), clip(wording.gaps(state), 2_000)),
        _unread_figures(state, context),
        submitted.confidence and tag("p", tag("b", "Confidence: "), clip(submitted.confidence, 600)),
        bool(submitted.open_questions)
        and join(
            tag("b", "Open questions"),
            tag("ul", (tag("li", clip(question, 600)) for question in submitted.open_questions[:50])),
        ),
        bool(cited)
        and tag(
            "div.evidence",
            tag("b", wording.count(len(cited), "citation")),
            unverified > 0 and badge(f"{unverified:,} unverified", "bad"),
            unchecked
            and tag("span.quiet", f" {found} in the source; not checked for whether they support the answer."),
            tag("ol", shown[:_OPEN_CITATIONS]),
            len(shown) > _OPEN_CITATIONS
            and tag(
                "details",
                tag("summary", f"{len(cited) - _OPEN_CITATIONS:,} more"),
                tag("ol", shown[_OPEN_CITATIONS:], start=_OPEN_CITATIONS + 1),
                more(len(cited) - citations, "in run.citations"),
            ),
        ),
        tag("div.quiet", "" if cited else "No citations. ", wording.coverage(state), tag("div", wording.cost(state))),
        style=f"{FRAME};border-left:4px solid {TONES[_TONES[state.status]]}",
    )
