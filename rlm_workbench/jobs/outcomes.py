"""How a call ended, as the journal has it: what it cost, and whether its reply can be used."""

import dataclasses

from rlm_workbench.jobs.reasoning import without_reasoning
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.calls import Call
from rlm_workbench.models import Client, Failure, FailureKind, Reply


def of_reply(call: Call, client: Client, reply: Reply, cap: int, keeps_cut_text: bool) -> ev.CallEnded:
    """`keeps_cut_text` is for a reply in which a whole cell or whole lines may precede a cut."""
    text, cut = without_reasoning(reply.text), reply.finish_reason == "length"
    failure, error = None, ""
    if cut and not text:
        failure = FailureKind.ALL_THINKING
        error = (
            f"{client.name} spent all {cap:,} tokens of its reply on thinking. "
            'Give it a lower reasoning_effort or a higher max_tokens, as in rlm.Model(..., reasoning_effort="low").'
        )
    elif cut and not keeps_cut_text:
        failure, error = FailureKind.CUT, f"the reply was cut off at {cap:,} tokens; ask for less"
    elif not text:
        failure, error = FailureKind.EMPTY, "the reply was empty"
    return dataclasses.replace(_paid(call, client, reply), reply=text, cut=cut, failure=failure, error=error)


def of_error(call: Call, client: Client, error: BaseException, if_billed: float) -> ev.CallEnded:
    """`if_billed` is the dollars to assume for a reply that broke off."""
    failure = error if isinstance(error, Failure) else Failure(FailureKind.INTERNAL, repr(error))
    unpaid = ev.CallEnded(id=call.sent.id, began=call.began, landed=call.landed)
    ended = _paid(call, client, failure.paid) if failure.paid else unpaid
    if failure.was_billed:
        ended = dataclasses.replace(ended, assumed_dollars=if_billed)
    return dataclasses.replace(ended, failure=failure.kind, error=failure.message)


def _paid(call: Call, client: Client, reply: Reply) -> ev.CallEnded:
    """The end of a call, with only what it cost."""
    price = client.limits.price(reply.input_tokens)
    return ev.CallEnded(
        id=call.sent.id,
        began=call.began,
        landed=call.landed,
        input_tokens=reply.input_tokens,
        output_tokens=reply.output_tokens,
        cached_tokens=reply.cached_tokens,
        dollars=reply.dollars,
        assumed_dollars=price.of(reply.input_tokens, reply.output_tokens) if reply.dollars is None else 0.0,
        estimated=reply.estimated,
        source=reply.source,
    )
