"""A live model: each request is queued at its endpoint's gate, sent, retried where that can help, and stored."""

import asyncio
import atexit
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
from rlm_workbench.models import addresses, ollama, setbacks
from rlm_workbench.models.access import Access, access
from rlm_workbench.models.cache import Cache, key_of
from rlm_workbench.models.exchange import Exchanged, exchange
from rlm_workbench.models.gate import Gate, Lane, Slot
from rlm_workbench.models.keys import hide, redact, redact_unfinished
from rlm_workbench.models.library import load_litellm
from rlm_workbench.models.limits import Limits
from rlm_workbench.models.model import Model
from rlm_workbench.models.open_files import Connections
from rlm_workbench.models.parameters import Choices, Parameters
from rlm_workbench.models.profile import Profile, deployments, profile_of
from rlm_workbench.models.protocol import Failure, FailureKind, Progress, ProgressKind, Reply, Request, Source
from rlm_workbench.models.rates import Usage
from rlm_workbench.models.remedies import Remedies
from rlm_workbench.models.setbacks import Cause, Setback
from rlm_workbench.models.tokens import prompt_tokens, was_cut

TIMEOUT_SECONDS = 600.0
FIRST_WAIT_SECONDS = 0.25  # doubles with each retry
LONGEST_WAIT_SECONDS = 300.0
RETRIES = {Cause.BROKEN: 5, Cause.OVERLOAD: 5, Cause.SILENCE: 3, Cause.RATE: 8}  # eight waits outlast a minute
AT_MOST, LOCAL_AT_MOST = 200, 4  # requests at once

_NO_BEARING_ON_THE_REPLY = ("api_key", "timeout", "num_retries", "max_concurrency", "stream", "router", "takes_images")

_gates: dict[str, Gate] = {}
_starting = threading.Lock()
_connections = functools.cache(Connections)


def connect(model: Model, cache: Cache | None = None, reuse: bool = True) -> LiveClient:
    """A client for the model, or `Error` if it cannot work. With `reuse=False`, replies are stored but not read."""
    profile = profile_of(model, cache)
    if "router" in model.params:
        members = deployments(model).values()
        hosts = {addresses.shown(member.params.get("api_base", "")) or member.provider for member in members}
        endpoint = f"{', '.join(sorted(hosts))} (set by the router)"
        reached = Access(model.params, endpoint, "the keys of the router's deployments")
    else:
        reached = access(model, profile.provider)
    if profile.provider.needs_key and reached.is_providers_own and not reached.key:
        raise Error(f"{model.name} needs a key. {reached.how_to_give_a_key} Or give api_base for a server of your own.")
    return LiveClient(Model(model.name, **reached.params), profile, reached, cache, reuse)


@functools.cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One loop for the life of the process, because litellm's pooled connections belong to the loop that made them."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="rlm-models", daemon=True).start()
    return loop


@functools.cache
def _close_connections_at_exit() -> None:
    """litellm would close them on a new loop, which fails noisily. This is registered later, so it comes first."""
    litellm = load_litellm()

    def close() -> None:
        with contextlib.suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(litellm.close_litellm_async_clients(), _event_loop()).result(timeout=1)

    atexit.register(close)


class LiveClient:
    def __init__(self, model: Model, profile: Profile, reached: Access, cache: Cache | None, reuse: bool) -> None:
        self.name, self.endpoint, self.access = model.name, reached.endpoint, reached
        self._model, self._profile, self._cache = model, profile, cache
        self.reuses_replies = reuse and cache is not None
        self._parameters = Parameters(reached, profile)
        self._remedies = Remedies(model.name, profile.limits.window, reached)
        self._timeout: float = model.params.get("timeout", TIMEOUT_SECONDS)
        self._replied_at = 0.0
        self._outage: tuple[float, Failure] | None = None  # when a request last found that none can succeed, and why

        members = list(deployments(model).values()) if "router" in model.params else []
        provider = profile.provider
        self._identity = key_of(provider.name, profile.name, _shaping(model), sorted(map(_shaping, members)))
        for each in (model, *members):
            addresses.keep_from_proxy(each.params.get("api_base", ""))
        endpoints = sorted(str(member.params.get("api_base", member.provider)) for member in members)
        self._gate_key = key_of(endpoints or model.params.get("api_base", provider.name))
        at_most = LOCAL_AT_MOST if provider.is_local else AT_MOST
        self._gate = _gates.setdefault(self._gate_key, Gate(at_most))
        self._rates = self._gate.rates[model.name]
        self._lane = Lane(model.name, model.params.get("max_concurrency", at_most))

    @property
    def limits(self) -> Limits:
        return self._profile.limits

    @property
    def tokens_a_minute(self) -> int | None:
        return self._rates.tokens_a_minute

    def stored(self, request: Request) -> Reply | None:
        if self._cache is None or not self.reuses_replies or request.items:
            return None
        fields = self._cache.get(self._key(request))
        return _from_cache(fields) if fields else None

    def stored_items(self, keys: list[str]) -> dict[str, Reply]:
        if self._cache is None or not self.reuses_replies:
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
        tokens = prompt_tokens(request.messages)
        if self.limits.window and tokens > self.limits.window:
            raise self._remedies.too_long(tokens)
        with contextlib.suppress(Exception):  # before any clock runs; if it fails, the attempt says why
            _close_connections_at_exit()  # which imports litellm
        usage = Usage(1, round(tokens * (self.limits.token_ratio or 1)), request.max_tokens)
        reply, refusal, broke_off, _ = await self._persist(request, usage, report)
        if refusal:
            raise self._remedies.refused(refusal, reply)
        if broke_off:
            raise Failure(FailureKind.MALFORMED, f"{self.name} broke off in mid-reply, with an error.", reply)
        filled = self._profile.provider.name == ollama.PROVIDER and reply.input_tokens >= (self.limits.window or 0)
        if not reply.estimated and (filled or was_cut(request.messages, reply.input_tokens)):
            raise self._remedies.truncated(tokens, reply)
        if self._cache and reply.text.strip() and reply.finish_reason != "length" and not request.items:
            self._cache.put(self._key(request), vars(reply))
        return reply

    async def _persist(self, request: Request, usage: Usage, report: Callable[[Progress], None]) -> Exchanged:
        """Send the request until it has a reply, or a setback that waiting will not mend."""
        began, retries, replies_seen = time.monotonic(), 0, self._gate.replies

        def held(seconds: float) -> None:
            report(Progress(ProgressKind.HELD, f"{Cause.RATE}: the provider has no room for more yet", seconds))

        while True:
            async with self._gate.slot(self._lane, (not request.stream, began), usage, held) as slot:
                if self._outage and self._outage[0] > began:
                    raise Failure(self._outage[1].kind, self._outage[1].message)
                choices = self._parameters.choose(request)
                outcome = await self._attempt(request, choices, slot, report)
                self._rates.read(outcome.headers, slot.sent, slot.sent_at)
                if isinstance(outcome, Exchanged):
                    self._rates.counted(usage, outcome.reply.input_tokens)
                    self._gate.replied(slot)
                    self._replied_at = time.monotonic()
                    return outcome
                if outcome.cause is Cause.REJECTED and self._parameters.amend(choices, outcome.detail):
                    continue
                if outcome.cause is Cause.RATE and self._rates.never_has_room(usage):
                    outcome = dataclasses.replace(outcome, cause=Cause.TOO_LARGE)
                if outcome.cause not in RETRIES:
                    failure = self._remedies.for_good(outcome, usage.input_tokens)
                    raise self._for_all(failure) if failure.kind.stops_the_run else failure
                # While others get through, a busy server only means that it is not yet this request's turn.
                is_busy = outcome.cause in (Cause.RATE, Cause.OVERLOAD)
                in_line = is_busy and self._gate.replies > replies_seen
                replies_seen = self._gate.replies
                wait = self._wait(outcome, retries, in_line)
                if outcome.cause is Cause.SILENCE:
                    self._gate.timed_out(slot)
                elif is_busy:
                    self._gate.refused(slot, wait or 0.0)
                if wait is None:
                    raise self._give_up(outcome, retries, began)
            retries += not in_line
            report(Progress(ProgressKind.RETRY, str(outcome), wait, outcome.was_billed))
            await asyncio.sleep(wait)

    async def _attempt(
        self, request: Request, choices: Choices, slot: Slot, report: Callable[[Progress], None]
    ) -> Exchanged | Setback:
        """One exchange, ended by silence. Time in the server's queue behind our own requests is not silence."""
        shown: str | None = None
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
        async with _connections().one(self._gate_key) as stays_open:
            report(Progress(ProgressKind.SENT))
            slot.heard_at, watcher = time.monotonic(), loop.call_later(self._timeout, watch)
            try:
                async with asyncio.timeout(None) as deadline:
                    params = self._parameters.write(request, choices, stays_open)
                    return await exchange(self._model, self._profile, params, heard)
            except Exception as error:
                if deadline.expired():
                    return Setback(Cause.SILENCE, f"nothing came for {self._timeout:g} s", was_billed=shown is not None)
                setback = setbacks.read(error)
                return setback if shown is None else dataclasses.replace(setback, was_billed=True)
            finally:
                watcher.cancel()
                report(Progress(ProgressKind.BACK))

    def _wait(self, setback: Setback, retries: int, in_line: bool) -> float | None:
        """The seconds until the next try, or None if there is to be none."""
        allowed = self._model.params.get("num_retries", RETRIES[setback.cause])
        if retries >= allowed and not (in_line and allowed):
            return None
        if setback.retry_after is not None:
            return max(setback.retry_after, 0.05) if setback.retry_after <= LONGEST_WAIT_SECONDS else None
        return float(min(FIRST_WAIT_SECONDS * 2 ** min(retries, 8), 60) * random.uniform(1, 1.25))

    def _give_up(self, setback: Setback, retries: int, began: float) -> Failure:
        failure = self._remedies.gave_up(setback, retries)
        # These narrow the gate, so the rest of a wave would take hours to find out the same one by one.
        if setback.cause is not Cause.BROKEN and self._replied_at < began and (retries or setback.retry_after):
            return self._for_all(failure)
        return failure

    def _for_all(self, failure: Failure) -> Failure:
        """Make it the failure of the requests that are waiting, too."""
        self._outage = time.monotonic(), failure
        return failure


def _from_cache(fields: dict[str, Any]) -> Reply:
    fields.update(text=redact(fields["text"]), source=Source.CACHE)
    return Reply(**fields)


def _shaping(model: Model) -> str:
    """A digest of all that shapes a model's replies, and of no secret."""
    params = {name: value for name, value in model.params.items() if name not in _NO_BEARING_ON_THE_REPLY}
    return key_of(model.name, hide(params))
