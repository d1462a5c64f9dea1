"""Pacing by the limits a minute that a provider states in its headers."""

import contextlib
import datetime
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

LONGEST_HOLD_SECONDS = 60.0  # past this, the provider is left to say what is wrong
_ARRIVAL_SECONDS = 0.25  # from our sending a request to the server's counting it, at the most
_SLACK = 0.02  # of a limit, or a second's worth if that is less: left unused, since requests arrive unevenly
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}
# OpenAI, Azure and their likes; then Anthropic.
_HEADER = re.compile(
    r"(?:llm_provider-)?(?:x-ratelimit-(?P<field>limit|remaining|reset)-(?P<what>requests|tokens)"
    r"|anthropic-ratelimit-(?P<what2>requests|input-tokens)-(?P<field2>limit|remaining|reset))"
)


class Usage(NamedTuple):
    """What requests count against the limits: our estimate of their input, and their caps on output."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    def plus(self, other: Usage) -> Usage:
        return Usage(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


@dataclass(frozen=True)
class _Bucket:
    """One limit, as the server saw it when a request came, after `sent` had been sent in all."""

    limit: float
    remaining: float
    per_second: float
    at: float
    sent: Usage


class Rates:
    """One model's limits. Each refills steadily from its latest reading, less what was sent since."""

    def __init__(self) -> None:
        self.sent = Usage()
        self._buckets: dict[str, _Bucket] = {}
        self._held_until = 0.0
        self._estimated = self._reported = 1  # input tokens

    @property
    def tokens_a_minute(self) -> int | None:
        """The limit on input and output together, if one has been stated."""
        return int(self._buckets["tokens"].limit) if "tokens" in self._buckets else None

    def send(self, usage: Usage, now: float) -> None:
        for what, bucket in self._buckets.items():
            if self._level(what, now) >= bucket.limit:  # time that it stood full adds nothing
                self._buckets[what] = _Bucket(bucket.limit, bucket.limit, bucket.per_second, now, self.sent)
        self.sent = self.sent.plus(usage)

    def counted(self, usage: Usage, reported: int) -> None:
        """The server counted so many input tokens in a request."""
        self._estimated, self._reported = self._estimated + usage.input_tokens, self._reported + reported

    def seconds_until_room(self, usage: Usage, now: float) -> float:
        waits = [self._held_until - now]
        for what, bucket in self._buckets.items():
            slack = min(_SLACK * bucket.limit, bucket.per_second)
            needed = min(self._cost(what, usage) + slack, bucket.limit)
            wait = (needed - self._level(what, now)) / bucket.per_second
            waits.append(min(wait, bucket.at + LONGEST_HOLD_SECONDS - now))
        return max(waits)

    def is_short(self, usage: Usage) -> bool:
        """Whether the latest readings explain a refusal of this request."""
        return any(bucket.remaining < self._cost(what, usage) for what, bucket in self._buckets.items())

    def never_has_room(self, usage: Usage) -> bool:
        """Whether its prompt alone is more than a whole minute's tokens."""
        prompt = Usage(input_tokens=usage.input_tokens)
        return any(self._cost(what, prompt) > bucket.limit for what, bucket in self._buckets.items())

    def hold(self, seconds: float, now: float) -> None:
        self._held_until = max(self._held_until, now + seconds)

    def read(self, headers: Mapping[str, str], sent: Usage, sent_at: float) -> None:
        """Take in the headers of the answer to a request. `sent` is the total up to and including it."""
        at = min(time.monotonic(), sent_at + _ARRIVAL_SECONDS)
        for what, fields in _stated(headers).items():
            known = self._buckets.get(what)
            if known and known.sent.requests > sent.requests:
                continue
            with contextlib.suppress(KeyError, ValueError):
                limit, remaining = float(fields["limit"]), float(fields["remaining"])
                rate = _refill_rate(limit, remaining, fields.get("reset", ""), at)
                if 0 < limit < math.inf and 0 <= remaining < math.inf and rate > 0:
                    self._buckets[what] = _Bucket(limit, remaining, rate, at, sent)

    def _cost(self, what: str, usage: Usage) -> float:
        """A reply counts at its cap, as some providers have it. The next reading corrects that for the others."""
        if what == "requests":
            return usage.requests
        input_tokens = usage.input_tokens * self._reported / self._estimated
        return input_tokens + usage.output_tokens if what == "tokens" else input_tokens

    def _level(self, what: str, now: float) -> float:
        bucket = self._buckets[what]
        used_since = self._cost(what, self.sent) - self._cost(what, bucket.sent)
        return bucket.remaining + (now - bucket.at) * bucket.per_second - used_since


def _stated(headers: Mapping[str, str]) -> dict[str, dict[str, str]]:
    stated: dict[str, dict[str, str]] = {}
    for name, value in headers.items():
        if found := _HEADER.fullmatch(name):
            fields = stated.setdefault(found["what"] or found["what2"], {})
            fields[found["field"] or found["field2"]] = str(value)
    if "input-tokens" in stated:  # litellm repeats Anthropic's tightest limit on tokens under OpenAI's name
        stated.pop("tokens", None)
    return stated


def _refill_rate(limit: float, remaining: float, reset: str, at: float) -> float:
    """`reset` says when the bucket is full again. Where it says nothing sure, the limit is taken to be a minute's."""
    by_the_minute, used = limit / 60, limit - remaining
    if "T" in reset:
        then = time.time() - (time.monotonic() - at)
        seconds = datetime.datetime.fromisoformat(reset).timestamp() + 1 - then  # it is cut to whole seconds
        return max(by_the_minute, used / seconds) if seconds > 0 else by_the_minute  # this machine's clock may be wrong
    # A bare number may be seconds, milliseconds or a moment.
    seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(r"([\d.]+)(ms|s|m|h)", reset))
    return used / seconds if seconds and used > 0 else by_the_minute
