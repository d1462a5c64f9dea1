"""A live model: each request is queued at its endpoint's gate, sent, retried where that can help, and stored."""

import asyncio
import contextlib
import dataclasses
import functools
import logging
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from rlm_workbench.errors import Error
from rlm_workbench.models import ollama, setbacks, usage
from rlm_workbench.models.cache import Cache, key_of
from rlm_workbench.models.exchange import exchange
from rlm_workbench.models.gate import Gate, Lane, Slot
from rlm_workbench.models.keys import hide, redact, redact_unfinished, settings
from rlm_workbench.models.library import load_litellm
from rlm_workbench.models.model import Model
from rlm_workbench.models.profile import LOCAL_PROVIDERS, Profile, access, deployments, profile_of
from rlm_workbench.models.protocol import (
    Client,
    Failure,
    FailureKind,
    Limits,
    Progress,
    ProgressKind,
    Reply,
    Request,
    Source,
    prompt_tokens,
)
from rlm_workbench.models.setbacks import Setback

TIMEOUT_SECONDS = 600.0
FIRST_WAIT_SECONDS = 0.25  # doubles with each retry
LONGEST_WAIT_SECONDS = 300.0
RETRIES = {"broken": 5, "overload": 5, "silence": 3, "rate": 8}  # eight waits outlast a limit by the minute
AT_FIRST, AT_MOST, LOCAL_AT_MOST = 128, 200, 4  # requests at once; macOS allows a process 256 open files

_NO_BEARING_ON_THE_REPLY = ("api_key", "timeout", "num_retries", "max_concurrency", "stream", "router")

_gates: dict[str, Gate] = {}
_starting = threading.Lock()


def connect(model: Model, cache: Cache | None = None, reuse: bool = True) -> Client:
    """A client for the model, or `Error` if it cannot work. With `reuse=False`, replies are stored but not read."""
    found = settings()
    profile = profile_of(model, found, cache)
    params = access(model, profile.provider, profile.key_names, found)
    if profile.needs_key and "api_key" not in params:
        raise Error(
            f"{model.name} needs a key. Put `{profile.key_names[0]}=...` in a .env file or the environment, "
            "or give api_base for a server of your own."
        )
    if "api_key" in model.params:
        key_name = "the api_key that you passed"
    else:
        names = [name for name in profile.key_names if name in found] or profile.key_names
        key_name = f"{names[0]} in the environment or .env" if names else "the keys of the router's deployments"
    return LiveClient(Model(model.name, **params), profile, key_name, cache, reuse)


@functools.cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One loop for the life of the process, because litellm's pooled connections belong to the loop that made them."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="rlm-models", daemon=True).start()
    return loop


class LiveClient:
    def __init__(self, model: Model, profile: Profile, key_name: str, cache: Cache | None, reuse: bool) -> None:
        self.name = model.name
        self._model, self._profile, self._key_name, self._cache, self._reuse = model, profile, key_name, cache, reuse
        self._timeout: float = model.params.get("timeout", TIMEOUT_SECONDS)
        self._replied_at = 0.0
        self._outage: tuple[float, str] = (0.0, "")  # when a request last found the model out of reach, and why

        members = list(deployments(model).values()) if "router" in model.params else []
        self._identity = key_of(profile.provider, profile.name, _shaping(model), sorted(map(_shaping, members)))
        endpoints = sorted(str(member.params.get("api_base", member.provider)) for member in members)
        endpoint = key_of(endpoints or model.params.get("api_base", profile.provider))
        local = profile.provider in LOCAL_PROVIDERS
        self._gate = _gates.setdefault(endpoint, Gate(LOCAL_AT_MOST if local else AT_FIRST))
        self._lane = Lane(model.name, model.params.get("max_concurrency", LOCAL_AT_MOST if local else AT_MOST))

    @property
    def limits(self) -> Limits:
        return self._profile.limits

    def stored(self, request: Request) -> Reply | None:
        fields = self._cache.get(self._key(request)) if self._cache and self._reuse and not request.items else None
        return _from_cache(fields) if fields else None

    def stored_items(self, keys: list[str]) -> dict[str, Reply]:
        if self._cache is None or not self._reuse:
            return {}
        wanted = {self._item_key(key): key for key in keys}
        return {wanted[key]: _from_cache(fields) for key, fields in self._cache.get_many(list(wanted)).items()}

    def store_items(self, replies: dict[str, Reply]) -> None:
        if self._cache and replies:
            self._cache.put_many({self._item_key(key): vars(reply) for key, reply in replies.items()})

    def submit(self, request: Request, report: Callable[[Progress], None]) -> Future[Reply]:
        def report_safely(progress: Progress) -> None:
            try:
                report(progress)
            except Exception:  # a fault in a display must not lose a paid reply
                logging.getLogger(__name__).exception("Reporting a request's progress failed")

        with _starting:
            loop = _event_loop()
        return asyncio.run_coroutine_threadsafe(self._answer(request, report_safely), loop)

    def _key(self, request: Request) -> str:
        """The output cap follows the budget, and is left out: only replies that ended by themselves are kept."""
        return key_of(self._identity, request.messages, request.sample)

    def _item_key(self, key: str) -> str:
        return f"{self._identity[:24]}.{key}"

    async def _answer(self, request: Request, report: Callable[[Progress], None]) -> Reply:
        if self.limits.window and prompt_tokens(request.messages) > self.limits.window:
            raise self._too_long(request)
        with contextlib.suppress(Exception):  # before any clock runs; if it fails, the attempt says why
            load_litellm()
        reply = await self._persist(request, report)
        filled = self._profile.provider == ollama.PROVIDER and reply.input_tokens >= (self.limits.window or 0)
        if not reply.estimated and (filled or usage.was_cut(request, reply.input_tokens)):
            raise Failure(
                FailureKind.TRUNCATED,
                f"{self.name} read only {reply.input_tokens:,} tokens of a prompt of about "
                f"{prompt_tokens(request.messages):,}: its server cut the rest. Send less, or give the server a larger "
                "window and state it with rlm.Model(..., window=).",
            )
        whole = reply.text.strip() and reply.finish_reason not in ("length", "content_filter")
        if self._cache and whole and not request.items:
            self._cache.put(self._key(request), dataclasses.asdict(reply))
        return reply

    async def _persist(self, request: Request, report: Callable[[Progress], None]) -> Reply:
        """Send the request until it has a reply, or a setback that waiting will not mend."""
        began, retries, replies_seen = time.monotonic(), 0, self._gate.replies
        while True:
            async with self._gate.slot(self._lane, rank=(not request.stream, began)) as slot:
                if self._outage[0] > began:
                    raise Failure(FailureKind.UNAVAILABLE, self._outage[1])
                report(Progress(ProgressKind.SENT))
                outcome = await self._attempt(request, slot, report)
                if isinstance(outcome, Reply):
                    self._gate.replied(slot)
                    self._replied_at = time.monotonic()
                    return outcome
                if outcome.cause not in RETRIES:
                    raise self._refusal(request, outcome)
                # While others get through, a rate limit only means that it is not yet this request's turn.
                in_line = outcome.cause == "rate" and self._gate.replies > replies_seen
                replies_seen = self._gate.replies
                wait = self._wait(outcome, retries, in_line)
                if outcome.cause == "silence":
                    self._gate.timed_out(slot)
                elif outcome.cause != "broken":
                    self._gate.refused(slot, wait or 0.0)
                if wait is None:
                    raise self._give_up(outcome, retries, began)
            retries += not in_line
            report(Progress(ProgressKind.RETRY, _why(outcome), wait))
            await asyncio.sleep(wait)

    async def _attempt(self, request: Request, slot: Slot, report: Callable[[Progress], None]) -> Reply | Setback:
        """One exchange, ended by silence. Time in the server's queue behind our own requests is not silence."""
        shown = ""
        watcher: asyncio.TimerHandle

        def heard(text: str) -> None:
            nonlocal shown
            slot.heard_at = time.monotonic()
            if (safe := redact_unfinished(text)) != shown:
                shown = safe
                report(Progress(ProgressKind.TEXT, safe))

        def watch() -> None:
            nonlocal watcher
            if (left := slot.heard_at + self._timeout - time.monotonic()) > 0:
                watcher = loop.call_later(left, watch)
            else:
                deadline.reschedule(loop.time())

        loop = asyncio.get_running_loop()
        watcher = loop.call_later(self._timeout, watch)
        try:
            async with asyncio.timeout(None) as deadline:
                return await exchange(self._model, self._profile, request, heard)
        except Exception as error:
            if deadline.expired():
                return Setback("silence", f"nothing came for {self._timeout:g} s")
            return setbacks.read(error)
        finally:
            watcher.cancel()

    def _wait(self, setback: Setback, retries: int, in_line: bool) -> float | None:
        """The seconds until the next try, or None if there is to be none."""
        allowed = self._model.params.get("num_retries", RETRIES[setback.cause])
        if retries >= allowed and not (in_line and allowed):
            return None
        if setback.retry_after is not None:
            return max(setback.retry_after, 0.05) if setback.retry_after <= LONGEST_WAIT_SECONDS else None
        return float(min(FIRST_WAIT_SECONDS * 2 ** min(retries, 8), 60) * random.uniform(1, 1.25))

    def _give_up(self, setback: Setback, retries: int, began: float) -> Failure:
        remedy = {
            "rate": f"Try again {f'in {setback.retry_after:,.0f} s' if setback.retry_after else 'later'}, "
            "or check your plan's limits.",
            "silence": "Check the server, or allow longer with rlm.Model(..., timeout=).",
        }.get(setback.cause, f"Check your connection and {self._model.params.get('api_base', 'the provider')}.")
        tries = f"{retries + 1} tries" if retries else "1 try"
        message = redact(f"{self.name} gave no reply in {tries} ({_why(setback)}). {remedy}")
        # These narrow the gate, so the rest of a wave would take hours to find out the same one by one.
        if setback.cause != "broken" and self._replied_at < began and (retries or setback.retry_after):
            self._outage = (time.monotonic(), message)
        return Failure(FailureKind.UNAVAILABLE, message)

    def _refusal(self, request: Request, setback: Setback) -> Failure:
        said = f"({setback.detail})"
        match setback.cause:
            case "auth":
                return Failure(FailureKind.AUTH, f"{self.name} did not accept the key {said}. Check {self._key_name}.")
            case "credit":
                return Failure(
                    FailureKind.AUTH, f"{self.name} has no credit {said}. Top up the account of {self._key_name}."
                )
            case "window":
                return self._too_long(request, f" {said}")
            case "malformed":
                return Failure(FailureKind.MALFORMED, f"{self.name} wrote a reply that its server refused {said}.")
            case "missing":
                return Failure(FailureKind.REJECTED, f"{self.name} was not found {said}. Check its name and api_base.")
        return Failure(
            FailureKind.REJECTED, f"{self.name} rejected the request {said}. Change the prompt or its parameters."
        )

    def _too_long(self, request: Request, said: str = "") -> Failure:
        window = f"window of {self.limits.window:,}" if self.limits.window else "window"
        return Failure(
            FailureKind.WINDOW,
            f"A prompt of about {prompt_tokens(request.messages):,} tokens does not fit {self.name}'s {window}{said}. "
            "Send it in smaller pieces.",
        )


def _from_cache(fields: dict[str, Any]) -> Reply:
    fields.update(text=redact(fields["text"]), source=Source.CACHE)
    return Reply(**fields)


def _why(setback: Setback) -> str:
    label = {"rate": "rate limit", "overload": "server overloaded", "silence": "timed out"}
    return f"{label.get(setback.cause, 'request failed')}: {setback.detail}"


def _shaping(model: Model) -> str:
    """A digest of all that shapes a model's replies, and of no secret."""
    params = {name: value for name, value in model.params.items() if name not in _NO_BEARING_ON_THE_REPLY}
    return key_of(model.name, hide(params))
