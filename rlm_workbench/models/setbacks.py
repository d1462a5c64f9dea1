"""Reads an exception from litellm: what went wrong, and is the request worth sending again?"""

import contextlib
import email.utils
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from rlm_workbench.models.keys import redact


class Cause(StrEnum):
    KEY = "key"
    FORBIDDEN = "forbidden"  # the key is good, but not for this model, region or network
    CREDIT = "credit"
    SPEND_LIMIT = "spend limit"
    DAILY_QUOTA = "daily quota"
    WINDOW = "window"
    TOO_LARGE = "too large"  # for the account's tokens a minute
    MISSING = "missing"
    NO_MEMORY = "no memory"
    MALFORMED = "malformed"
    FILTERED = "filtered"
    REJECTED = "rejected"
    INTERNAL = "internal"
    # Waiting may mend these.
    RATE = "rate limit"
    OVERLOAD = "server overloaded"
    SILENCE = "timed out"
    BROKEN = "request failed"


# A provider's own codes and words say more than its status does. The first that matches is taken.
_WORDS = {
    # The server took the reply for a tool call, and could not parse it: Groq's words, then vLLM's and Ollama's.
    Cause.MALFORMED: r"tool_use_failed|output_parse_failed|failed_generation|model called a tool"
    r"|failed to parse tool call|tool call validation failed|unexpected tokens remaining in message header"
    r"|error parsing tool call",
    Cause.SPEND_LIMIT: r"reached your specified .{0,20}usage limits|billing.hard.limit|budget has been exceeded",
    Cause.CREDIT: r"credit balance is too low",
    Cause.FILTERED: r"content_filter\b|content (management|filtering) policy|violating our usage policy"
    r"|input was flagged",
    Cause.KEY: r"API_KEY_INVALID|API key not valid|security token included in the request|signature we calculated"
    r"|Unable to locate credentials|config profile .* could not be found",
    Cause.FORBIDDEN: r"User location is not supported",
    Cause.MISSING: r"provided model identifier is invalid",
    Cause.NO_MEMORY: r"requires more system memory",
}
# These are everyday words, and the complaint about a bad request may quote its prompt. So they count only for others.
_WORDS_UNLESS_BAD_REQUEST = {
    Cause.SPEND_LIMIT: r"spend(ing)?[ _](limit|cap)|usage[ _]limit",
    Cause.CREDIT: r"insufficient_quota|billing_not_active|credit[ _]balance|credits are depleted"
    r"|insufficient (credit|balance)",
    Cause.OVERLOAD: r"overloaded",
}
_DAILY = re.compile(r"per[ _-]?day|daily|limit: 0\b", re.I)
_TOO_LONG = re.compile(
    r"exceeds? .{0,40}context (length|size|window)|maximum context length|(prompt|input) is too long"
    r"|input token count .{0,20}exceeds",
    re.I,
)
_BROKE_OFF = re.compile(r"payload is not completed|Stream ended before|incomplete chunked read")
_PREFIXES = re.compile(r"^(litellm\.\w+: |\w+Error: |\w+Exception( \w+Error)? ?[-:] )+")
_MESSAGE_IN_JSON = re.compile(r"""["'](?:[Mm]essage|error)["']: ?(["'])(.+?)(?<!\\)\1""")
_DELAY_IN_BODY = re.compile(r"retryDelay\W+([\d.]+)s")  # Gemini sends no Retry-After
_SHORT_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Setback:
    cause: Cause
    detail: str
    """The server's or the network's own words: one short line, without keys."""
    retry_after: float | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    was_billed: bool = False
    """The model had begun to answer."""

    def __str__(self) -> str:
        return f"{self.cause}: {self.detail}"


def read(error: Exception) -> Setback:
    error = getattr(error, "original_exception", None) or error  # a stream wraps what went wrong
    sent = getattr(error, "litellm_response_headers", None) or getattr(getattr(error, "response", None), "headers", {})
    headers = {name.lower(): value for name, value in (sent or {}).items()}
    cause, detail, wait = _cause(error), _detail(error), _retry_after(error, headers)
    if cause is Cause.DAILY_QUOTA and "retry-after" in headers and (wait or 0) <= _SHORT_WAIT_SECONDS:
        cause = Cause.RATE  # a day's allowance that refills steadily
    if cause is Cause.INTERNAL:
        detail = f"{type(error).__name__}: {detail}"
    return Setback(cause, detail, wait, headers, was_billed=_broke_off(error))


def _broke_off(error: BaseException | None) -> bool:
    return error is not None and (bool(_BROKE_OFF.search(str(error))) or _broke_off(error.__context__))


def _cause(error: Exception) -> Cause:
    import httpx
    import openai

    if hasattr(error, "cooldown_time"):  # a Router whose deployments are all resting
        return Cause.RATE
    # litellm gives whatever a server or the network does as one of these, or raises while it handles one.
    from_outside = OSError | httpx.HTTPError | openai.OpenAIError
    if not any(hasattr(each, "status_code") or isinstance(each, from_outside) for each in (error, error.__context__)):
        return Cause.INTERNAL
    status, kind = getattr(error, "status_code", None), type(error).__name__
    text = f"{error} {error.__context__} {getattr(error, 'body', '')}"
    everyday = {} if status in (400, 422) else _WORDS_UNLESS_BAD_REQUEST
    for cause, words in (*_WORDS.items(), *everyday.items()):
        if re.search(words, text, re.I):
            return cause
    if status == 402:
        return Cause.CREDIT
    if 403 in (status, getattr(error.__context__, "status_code", None)) and "API Key" not in text:
        return Cause.FORBIDDEN
    if status in (401, 403) or kind == "AuthenticationError":
        return Cause.KEY
    if "Request too large for" in text:
        return Cause.TOO_LARGE
    if status == 429:
        return Cause.DAILY_QUOTA if _DAILY.search(text) else Cause.RATE
    if status == 413 or kind == "ContextWindowExceededError" or _TOO_LONG.search(text):
        return Cause.WINDOW
    if status == 404:
        return Cause.MISSING
    if status == 503 or 529 in (status, getattr(error.__context__, "status_code", None)):
        return Cause.OVERLOAD
    # litellm gives an unreadable reply from Gemini the status 422, as if the request were at fault.
    if status in range(400, 499) and status not in (408, 409) and "Error converting to valid response" not in text:
        return Cause.REJECTED
    return Cause.BROKEN


def _detail(error: Exception) -> str:
    text = redact(str(error)).partition("Traceback (most recent call last)")[0]
    in_json = _MESSAGE_IN_JSON.search(text)
    line = " ".join((in_json[2] if in_json else _PREFIXES.sub("", text)).split()).rstrip(".")
    return (line if len(line) <= 300 else line[:297] + "...") or type(error).__name__


def _retry_after(error: Exception, headers: Mapping[str, str]) -> float | None:
    with contextlib.suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with contextlib.suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with contextlib.suppress(KeyError, ValueError):
        return max(0.0, email.utils.parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    with contextlib.suppress(ValueError):
        if in_body := _DELAY_IN_BODY.search(str(error)):
            return float(in_body[1])
    return getattr(error, "cooldown_time", None)
