"""The transcript: each turn's reply, cell, output and sub-calls."""

import re

from rlm_workbench.journal.calls import Call
from rlm_workbench.journal.kinds import JobKind
from rlm_workbench.journal.state import State
from rlm_workbench.journal.turns import Turn
from rlm_workbench.views import wording
from rlm_workbench.views.markup import (
    UNSHOWN,
    Html,
    badge,
    clip,
    highlight,
    join,
    kernel_button,
    one_line,
    prose,
    span_list,
    tag,
)
from rlm_workbench.views.summary import more
from rlm_workbench.views.traffic import Traffic

_FENCE = re.compile(r"^\s*(?:```|~~~|<tool_call|<function)", re.MULTILINE)
_PROMPT_PREVIEW = 240  # a sub-call's prompt is mostly context, which saved output must not hold


def remark_of(turn: Turn) -> str:
    """What the model said before its cell."""
    if turn.proposed is None:
        return ""
    reply, code = turn.proposed.reply, turn.proposed.code
    return (_FENCE.split(reply.partition(code)[0], maxsplit=1)[0] if code else reply).strip()


def turn_html(state: State, turn: Turn, traffic: Traffic, call_rows: int, characters: int, now: float) -> Html:
    proposed, ran, said = turn.proposed, turn.ran, remark_of(turn)
    sources = {call.ended.source for call in traffic.turns[turn.number].roots if call.ended and call.delivered}
    replaced = proposed.code if proposed and turn.cell and proposed.code != turn.cell.code else None
    remarks = [proposed.remark if proposed else "", *(ran.remarks if ran else [])]
    refused = [refusal.message for refusal in turn.refusals]
    ended_maps = [job for at, job in turn.jobs.items() if at < len(turn.tools) and job.started.kind is JobKind.MAP]
    unfinished = "running" if state.status == "running" else "not finished"
    heading = tag(
        "summary",
        tag("b", f"Turn {turn.number}", data_select=turn.number),
        bool(state.settings.contract.get("passes") or turn.in_pass.number > 1)
        and tag("span.quiet", f" {turn.in_pass.name} "),
        wording.authorship(turn) and badge(wording.authorship(turn), "info"),
        turn.number <= state.inherited_turns
        and badge("inherited", title="Paid for by the run that this one came from"),
        "cache" in sources and badge("cache hit"),
        "manual" in sources and badge("pasted"),
        bool(proposed and proposed.last) and badge("last turn", "warn"),
        bool(turn.rejected) and badge("rejected by you", "warn"),
        bool(refused) and badge("turned back", "warn"),
        bool(ran is not None and ran.error and not refused)
        and badge("stopped" if ran and ran.killed else "error", "bad"),
        turn.is_open and badge(unfinished if turn.cell else "not run yet", "busy"),
    )
    opens_pass = turn.in_pass.first_turn == turn.number and turn.in_pass.number > 1
    return join(
        opens_pass and _handoff(turn, characters),
        tag(
            "details.turn",
            heading,
            (_notice("info", "You said", text, characters) for text in turn.told),
            said and tag("div.prose", prose(clip(said, characters))),
            replaced and tag("details", tag("summary", "The model's cell"), highlight(clip(replaced, characters))),
            turn.code and highlight(clip(turn.code.strip("\n"), characters * 2)),
            turn.rejected is not None and _notice("warn", "Your hint", turn.rejected.hint, characters),
            (tag("p.notice.info", wording.wave(plan)) for plan in state.plans if plan.turn == turn.number),
            _sub_calls(state, turn, traffic, call_rows),
            _delay([call for call in traffic.open if call.turn == turn.number and not call.is_turn], now),
            (_notice("info", "Wave ended", wording.findings(job), 200) for job in ended_maps),
            ran is not None
            and ran.output.strip()
            and tag("pre.output", clip(ran.output.rstrip(), characters), style="padding:4px 10px"),
            ran is not None
            and ran.error
            and ran.error not in refused
            and tag("pre.output.bad", clip(ran.error, characters)),
            (_notice("warn", "Turned back", message, characters) for message in refused[:10]),
            (_notice("", "Runtime", text, characters) for text in remarks[:10] if text and text not in refused),
            _is_answer_held(state, turn)
            and tag("p.notice", "This answer was held until the model had read your words."),
            open=True,
            data_turn=turn.number,
        ),
    )


def _is_answer_held(state: State, turn: Turn) -> bool:
    """Whether the turn's answer was accepted, and the run went on because the user had said something."""
    accepted = [
        offer for offer in state.submissions if offer.turn == turn.number and offer.accepted and not offer.unmet
    ]
    return bool(accepted and state.turns[turn.number :] and state.turns[turn.number].told and turn.by == "model")


def _handoff(turn: Turn, characters: int) -> Html:
    started = turn.in_pass.started
    by_user = started.by == "user" and badge("begun by you", "info")
    return tag(
        "div.handoff",
        tag("b", f"Pass {turn.in_pass.number}: {started.name} "),
        by_user,
        clip(started.handoff, characters),
    )


def _notice(tone: str, label: str, text: str, characters: int) -> Html:
    return tag(f"p.notice.{tone}", tag("b", f"{label}: "), clip(text, characters))


def _delay(calls: list[Call], now: float) -> Html | None:
    said = wording.delay(calls, now)
    return tag("p.notice.warn.delay", said) if said else None


def _sub_calls(state: State, turn: Turn, traffic: Traffic, rows: int) -> Html | None:
    made = traffic.turns[turn.number]
    calls, waiting, cached = made.subs, len(made.subs) - made.ended, made.cached
    if not calls:
        return None
    failed = made.failed + ([call for call in calls if call.unusable] if turn.ran else [])
    retries = [call.retries[-1] for call in traffic.retried if call.turn == turn.number and not call.is_turn]
    causes = dict.fromkeys(retry.why.partition(":")[0] for retry in retries)
    children = [name for name in made.children if name in state.children]
    shown = sorted({call.sent.id: call for call in failed[: rows // 2] + calls[:rows]}.items())
    return tag(
        "details.calls",
        tag(
            "summary",
            wording.count(len(calls), "sub-call"),
            bool(children) and f" in {wording.count(len(children), 'child run')}",
            waiting > 0 and badge(f"{waiting:,} waiting", "busy"),
            cached > 0 and badge(wording.count(cached, "cache hit")),
            bool(retries) and badge(f"{len(retries):,} retried: {', '.join(causes)}", "warn", retries[-1].why),
            bool(failed) and badge(f"{len(failed):,} failed", "bad"),
        ),
        (_child(name, state.children[name]) for name in children[:rows]),
        (_call(call) for _, call in shown),
        more(len(calls) - len(shown), "in run.calls"),
        len(calls) > len(shown) and kernel_button("Show more", "calls", turn.number),
    )


def _child(name: str, child: State) -> Html:
    return tag("p.quiet", f"Child run {name}: {one_line(child.question, 160)}", badge(wording.STATUS[child.status]))


def _call(call: Call) -> Html:
    sent, ended = call.sent, call.ended
    outcome = "…" if ended is None else ended.error or ended.reply
    return tag(
        "details.call",
        tag(
            "summary",
            sent.child and badge(f"child {sent.child}"),
            sent.role == "look" and badge("with a picture"),
            sent.role == "verify" and badge("verification"),
            ended is not None and ended.source == "cache" and badge("cache hit"),
            ended is not None and ended.failure and badge(ended.failure, "bad"),
            call.unusable and badge("unusable", "bad"),
            f"{one_line(sent.prompt, 40)} → {one_line(outcome, 60)}",
        ),
        tag("div", call_body(call, _PROMPT_PREVIEW, 600)),
        data_call=sent.id,
    )


def call_body(call: Call, prompt_characters: int, reply_characters: int) -> Html:
    ended = call.ended
    return join(
        tag("div.quiet", f"Prompt to {call.sent.model} "),
        tag("pre.output", clip(call.sent.prompt, prompt_characters)),
        (tag("p.notice.warn", f"Retried after {wording.duration(retry.wait)}: {retry.why}") for retry in call.retries),
        call.unusable and tag("p.notice.warn", clip(call.unusable, reply_characters)),
        ended is not None and ended.error and tag("pre.output.bad", clip(ended.error, reply_characters)),
        ended is not None
        and ended.reply
        and join(tag("div.quiet", "Reply"), tag("pre.output", clip(ended.reply, reply_characters))),
        ended is not None
        and bool(ended.spans)
        and tag("span.ref.rich", "Show what it saw", data_spans=span_list(ended.spans[:40]), style=UNSHOWN),
    )


def tail_html(state: State, asking: Call | None, now: float) -> Html:
    """What follows the last turn: the reply as it streams in, or what the run is waiting for."""
    sent = (asking.sent.told or 0) if asking else 0
    told = [_notice("info", "You said", text, 2_000) for text in state.told[:sent]]
    told += [
        _notice("warn" if state.ended else "info", wording.unread(state), text, 2_000) for text in state.told[sent:]
    ]
    if asking is None:
        return join(told, not state.turns and tag("p.empty", "No turns." if state.ended else "No turns yet."))
    return join(
        told,
        tag(
            "div.turn",
            tag(
                "div",
                tag("b", f"Turn {asking.turn}"),
                badge("writing" if asking.streamed else "waiting for the model", "busy"),
            ),
            _delay([asking], now),
            asking.streamed and tag("pre.stream", asking.streamed[-6_000:]),
        ),
    )
