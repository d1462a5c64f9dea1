"""Reads an exception from litellm: is the request worth sending again, and what should the user be told?"""

import contextlib
import email.utils
import re
import time
from dataclasses import dataclass
from typing import Literal

from rlm_workbench.models.keys import redact

Cause = Literal["auth", "credit", "window", "missing", "malformed", "rejected", "rate", "overload", "silence", "broken"]

_PREFIXES = re.compile(r"^(litellm\.\w+: |\w+Error: |\w+Exception( \w+Error)? ?[-:] )+")
_MESSAGE_IN_JSON = re.compile(r"""["'](?:message|error)["']: ?(["'])(.+?)(?<!\\)\1""")
_TOO_LONG = re.compile(r"exceeds? .{0,40}context (length|size|window)|maximum context length|prompt is too long", re.I)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low")
# The server took the reply for a tool call, and could not parse it: Groq's codes and words, then vLLM's and Ollama's.
_MALFORMED = re.compile(
    r"tool_use_failed|output_parse_failed|failed_generation|model called a tool|failed to parse tool call"
    r"|tool call validation failed|unexpected tokens remaining in message header|error parsing tool call",
    re.I,
)
_DELAY_IN_BODY = re.compile(r"retryDelay\W+([\d.]+)s")  # Gemini sends no Retry-After


@dataclass(frozen=True)
class Setback:
    cause: Cause
    detail: str
    """The server's or the network's own words: one short line, without keys."""
    retry_after: float | None = None


def read(error: Exception) -> Setback:
    error = getattr(error, "original_exception", None) or error  # a stream wraps what went wrong
    return Setback(_cause(error), _detail(error), _retry_after(error))


def _cause(error: Exception) -> Cause:
    status, text = getattr(error, "status_code", None), str(error)
    if _MALFORMED.search(f"{text} {error.__context__}"):
        return "malformed"
    if status == 402 or _NO_CREDIT.search(f"{text} {error.__context__}"):
        return "credit"
    if status in (401, 403) or type(error).__name__ == "AuthenticationError":
        return "auth"
    if status == 429 or hasattr(error, "cooldown_time"):  # a Router whose deployments are all resting
        return "rate"
    if status == 413 or type(error).__name__ == "ContextWindowExceededError" or _TOO_LONG.search(text):
        return "window"
    if status == 404:
        return "missing"
    if status in (503, 529):
        return "overload"
    # litellm gives an unreadable reply from Gemini the status 422, as if the request were at fault.
    if isinstance(status, int) and 400 <= status < 500 and status not in (408, 409, 499):
        return "broken" if "Error converting to valid response" in text else "rejected"
    return "broken"


def _detail(error: Exception) -> str:
    text = redact(str(error)).partition("Traceback (most recent call last)")[0]
    in_json = _MESSAGE_IN_JSON.search(text)
    line = " ".join((in_json[2] if in_json else _PREFIXES.sub("", text)).split()).rstrip(".")
    return (line if len(line) <= 300 else line[:297] + "...") or type(error).__name__


def _retry_after(error: Exception) -> float | None:
    sent = getattr(error, "litellm_response_headers", None) or getattr(getattr(error, "response", None), "headers", {})
    headers = {name.lower(): value for name, value in (sent or {}).items()}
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
