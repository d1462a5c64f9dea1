"""Each way in which a request can fail, in one line for the user: the cause, and what to do."""

import importlib.metadata
from dataclasses import dataclass

from rlm_workbench.models.access import Access
from rlm_workbench.models.keys import redact
from rlm_workbench.models.protocol import Failure, FailureKind, Reply
from rlm_workbench.models.setbacks import Cause, Setback


@dataclass(frozen=True)
class Remedies:
    name: str
    window: int | None
    access: Access

    def for_good(self, setback: Setback, tokens: int) -> Failure:
        """A setback that waiting will not mend, to a prompt of about so many tokens."""
        name, said, key = self.name, f"({setback.detail})", self.access.key
        account = f"the account of {key}" if key else "the account"
        kind = FailureKind.AUTH
        match setback.cause:
            case Cause.KEY | Cause.FORBIDDEN if not key:
                message = f"{name} wants a key, and was sent none {said}. {self.access.how_to_give_a_key}"
            case Cause.KEY:
                message = f"{name} did not accept the key {said}. Check {key}."
            case Cause.FORBIDDEN:
                message = f"Access to {name} was denied {said}. Allow it for {account}, or name another model."
            case Cause.CREDIT:
                message = f"{name} has no credit {said}. Top up {account}, in its billing settings."
            case Cause.SPEND_LIMIT:
                message = f"{name} has reached a spend limit {said}. Raise it for {account}, or wait until it resets."
            case Cause.DAILY_QUOTA:
                message = (
                    f"{name} has no daily quota left {said}. Go on when it resets, "
                    f"raise the plan or quota of {account}, or name another model."
                )
            case Cause.INTERNAL:
                kind = FailureKind.INTERNAL
                message = (
                    f"The request to {name} met a fault in rlm-workbench or in litellm "
                    f"{importlib.metadata.version('litellm')} {said}, and was not sent again. "
                    "Upgrade rlm-workbench with pip, which installs a litellm that it was tested with."
                )
            case Cause.WINDOW:
                return self.too_long(tokens, f" {said}")
            case Cause.TOO_LARGE:
                kind = FailureKind.WINDOW
                message = (
                    f"A prompt of about {tokens:,} tokens, with its reply, is more than {name} allows in a minute "
                    f"{said}. Send it in smaller pieces, lower max_tokens, or raise the rate limit of {account}."
                )
            case Cause.FILTERED:
                return self.refused(setback.detail, None)
            case Cause.MALFORMED:
                kind, message = FailureKind.MALFORMED, f"{name} wrote a reply that its server refused {said}."
            case Cause.MISSING:
                kind, message = FailureKind.REJECTED, f"{name} was not found {said}. Check its name and api_base."
            case Cause.NO_MEMORY:
                kind = FailureKind.REJECTED
                message = f"{name} does not fit in memory {said}. Give it a smaller window=, or name a smaller model."
            case _:
                kind = FailureKind.REJECTED
                message = f"{name} rejected the request {said}. Change the prompt or its parameters."
        return Failure(kind, message)

    def gave_up(self, setback: Setback, retries: int) -> Failure:
        match setback.cause:
            case Cause.RATE:
                when = f"in {setback.retry_after:,.0f} s" if setback.retry_after else "later"
                remedy = f"Try again {when}, or check your plan's limits."
            case Cause.OVERLOAD:
                remedy = "Go on in a few minutes, or name another model."
            case Cause.SILENCE:
                remedy = "Check the server, or allow longer with rlm.Model(..., timeout=)."
            case _:
                remedy = f"Check your connection and {self.access.params.get('api_base') or 'the provider'}."
        tries = f"{retries + 1} tries" if retries else "1 try"
        message = redact(f"{self.name} gave no reply in {tries} ({setback}). {remedy}")
        return Failure(FailureKind.UNAVAILABLE, message, was_billed=setback.was_billed)

    def too_long(self, tokens: int, said: str = "") -> Failure:
        window = f"window of {self.window:,}" if self.window else "window"
        remedy = "Send it in smaller pieces"
        if not self.window:
            remedy += ", or state the window with rlm.Model(..., window=), so that prompts and replies are fitted to it"
        message = f"A prompt of about {tokens:,} tokens does not fit {self.name}'s {window}{said}. {remedy}."
        return Failure(FailureKind.WINDOW, message)

    def truncated(self, tokens: int, paid: Reply) -> Failure:
        message = (
            f"{self.name} read only {paid.input_tokens:,} tokens of a prompt of about {tokens:,}: its server cut the "
            "rest. Send less, or give the server a larger window and state it with rlm.Model(..., window=)."
        )
        return Failure(FailureKind.TRUNCATED, message, paid)

    def refused(self, why: str, paid: Reply | None) -> Failure:
        why = " ".join(why.split())[:300].rstrip(".")
        message = f"{self.name} refused to answer ({why}). That request is not sent again. Another model may answer it."
        return Failure(FailureKind.REFUSED, message, paid)
