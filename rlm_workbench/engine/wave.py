"""Sending requests: each is reserved, journalled, and never paid for twice."""

import functools
import queue
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field

from rlm_workbench.context import Span
from rlm_workbench.engine import events as ev
from rlm_workbench.engine import reserve
from rlm_workbench.engine.budget import Spend
from rlm_workbench.engine.digest import digest
from rlm_workbench.engine.reply import without_reasoning
from rlm_workbench.engine.runtime import Runtime
from rlm_workbench.engine.signals import Halt, Limit, Refusal
from rlm_workbench.engine.state import Call
from rlm_workbench.models import Failure, Progress, Reply, Request


@dataclass
class Ask:
    messages: list[dict[str, str]]
    max_tokens: int
    identity: str  # what is asked, whatever the wording of our prompts
    items: list[str] = field(default_factory=list)
    spans: list[Span] | None = None  # None: found by tracing the last message

    @classmethod
    def of(cls, prompt: str, max_tokens: int, identity: str, spans: list[Span] | None = None) -> "Ask":
        return cls([{"role": "user", "content": prompt}], max_tokens, identity, spans=spans)


class Sender:
    """Sends the requests of one turn, or of one tool call in its cell."""

    def __init__(self, runtime: Runtime, role: ev.Role, turn: int, tool: int = -1) -> None:
        self.runtime, self.role, self.turn, self.tool = runtime, role, turn, tool
        self.client = runtime.root if role == "root" else runtime.sub
        self._is_turn = role == "root" and not runtime.child
        self.calls: list[Call] = []  # of the latest wave, as far as it got
        self.taken: set[int] = set()  # every call that it has handed out
        self._flights: dict[int, tuple[Ask, Future[Reply]]] = {}
        self._landed: queue.SimpleQueue[int] = queue.SimpleQueue()

    def check_window(self, asks: list[Ask]) -> None:
        window, largest = self.client.limits.window, max((reserve.prompt_tokens(a.messages) for a in asks), default=0)
        if window and largest > window:
            raise Refusal(
                "window",
                f"Nothing was sent: a prompt has about {largest:,} tokens, and the window of {self.client.name} is "
                f"{window:,}. Send smaller pieces, or let llm_map cut them.",
            )

    def wave(self, asks: list[Ask]) -> list[Call]:
        """Send all at once, as far as the budget can reserve them, and return the ended calls in order."""
        runtime, waiting, limit = self.runtime, deque(asks), ""
        calls = self.calls = []
        kept_back = Spend() if self._is_turn else reserve.kept_back(runtime)
        seconds_kept_back = 0 if self._is_turn else reserve.seconds_kept_back(runtime)
        try:
            while waiting or self._flights:
                runtime.tick()
                if reserve.seconds_left(runtime) <= seconds_kept_back:
                    self._drop(in_flight_too=True)
                    raise Limit(reserve.out_of_time(runtime))
                for _ in range(min(len(waiting), 64)):
                    call = self._send(waiting[0], kept_back)
                    if isinstance(call, str):
                        limit = call
                        break
                    calls.append(call)
                    waiting.popleft()
                    limit = ""
                if limit and not reserve.in_flight(runtime):
                    raise Limit(limit)
                if self._flights or limit:
                    self._collect(wait=0.04 if limit or not waiting else 0)
        except BaseException:
            self._drop(in_flight_too=self.role == "root")
            raise
        return calls

    def _send(self, ask: Ask, kept_back: Spend) -> Call | str:
        """The call, now under way or already answered; or the limit that stands in its way."""
        runtime, top, salt = self.runtime, self.runtime.top, self.runtime.top.settings.sample
        key = digest(self.role, ask.messages)
        if earlier := next(self._answered_before(key), None):
            self.taken.add(earlier.sent.id)
            return earlier
        need = reserve.most(self.client, reserve.prompt_tokens(ask.messages), ask.max_tokens)
        with reserve.LOCK:
            one = Spend(turns=1) if self._is_turn else Spend(calls=1)
            if limit := reserve.shortfall(runtime, one + need + kept_back):
                return limit
            used = {call.sent.sample for call in top.calls_by_key.get(key, ()) if call.delivered or not call.ended}
            sample = next(number for number in range(len(used) + 1) if number not in used)
            identity, items = digest(ask.identity, salt, sample), [digest(item, salt, sample) for item in ask.items]
            request = Request(ask.messages, ask.max_tokens, f"{salt}.{sample}", self._is_turn, identity, tuple(items))
            try:
                stored = self.client.stored(request)
            except Failure as failure:
                raise Halt("paused" if failure.kind == "waiting" else "failed", failure.message) from None
            number, prompt = len(top.calls) + 1, ask.messages[-1]["content"]
            sent = ev.CallSent(
                number, self.turn, self.role, self.client.name, prompt, key, sample,
                need.tokens, need.dollars, identity, items,
            )  # fmt: skip
            self.taken.add(number)
            runtime.log(sent)
        call = top.calls[number]
        if stored:
            self._record(call, ask, stored)
        else:
            future = self.client.submit(request, functools.partial(self._report, call))
            self._flights[number] = ask, future
            future.add_done_callback(lambda _: self._landed.put(number))
        return call

    @functools.cached_property
    def spare(self) -> set[int]:
        """Replies that were paid for and reached no variable: their cell was paused, edited, cut short or killed."""
        with self.runtime.journal.lock:
            kept = [
                turn for turn in self.runtime.state.turns if not turn.rejected and not (turn.ran and turn.ran.killed)
            ]
            tools = [tool for turn in kept for tool in turn.tools if (turn.number, tool.index) < (self.turn, self.tool)]
            calls = [call for call in self.runtime.top.calls.values() if call.sent.child == self.runtime.child]
        paid = {call.sent.id for call in calls if call.sent.role == "sub" and call.delivered and not call.unusable}
        return paid.difference(*(tool.calls for tool in tools))

    def to_send(self, asks: list[Ask]) -> int:
        """How many of these have no spare reply waiting."""
        if not self.spare:
            return len(asks)
        wanted = Counter(digest(self.role, ask.messages) for ask in asks)
        return (wanted - Counter(self.runtime.top.calls[number].sent.key for number in self.spare)).total()

    def _answered_before(self, key: str) -> Iterator[Call]:
        """Replies to this very request that are still to be used. A checker's verdict stands for the whole run."""
        for call in self.runtime.top.calls_by_key.get(key, ()):
            if call.delivered and call.sent.id not in self.taken:
                this_turn = (call.sent.child, call.sent.turn) == (self.runtime.child, self.turn)
                if {"root": this_turn, "verify": True}.get(self.role) or call.sent.id in self.spare:
                    yield call

    def _report(self, call: Call, progress: Progress) -> None:
        if progress.kind == "text":
            call.streamed = progress.text
        elif progress.kind == "retry":
            call.streamed = ""
            self.runtime.log(ev.CallRetried(call.sent.id, progress.text, progress.seconds))
        elif call.began is None:
            call.began = round(self.runtime.journal.now(), 4)

    def _collect(self, wait: float) -> None:
        try:
            numbers = [self._landed.get(timeout=wait)]
        except queue.Empty:
            return
        numbers += [self._landed.get() for _ in range(min(self._landed.qsize(), 64))]
        for number in numbers:
            ended = self._settle(number)
            if ended and ended.failure == "auth":
                raise Halt("failed", ended.error)

    def _settle(self, number: int) -> ev.CallEnded | None:
        ask, future = self._flights[number]
        call = self.runtime.top.calls[number]
        if call.ended is None:
            if future.cancelled():
                self.runtime.log(ev.CallEnded(number, error="cancelled", failure="cancelled", began=call.began))
            elif failure := future.exception():
                kind, spans = getattr(failure, "kind", "unavailable"), self._trace(ask)[0]
                self.runtime.log(ev.CallEnded(number, error=str(failure), failure=kind, began=call.began, spans=spans))
            else:
                self._record(call, ask, future.result())
        del self._flights[number]
        return call.ended

    def _trace(self, ask: Ask) -> tuple[list[Span], int]:
        if ask.spans is not None:
            return ask.spans, 0
        trace = self.runtime.reader.trace(ask.messages[-1]["content"])
        return trace.spans, trace.unplaced

    def _record(self, call: Call, ask: Ask, reply: Reply) -> None:
        text, failure, error = without_reasoning(reply.text), "", ""
        if not text:
            failure, error = "empty", "the reply was empty"
        if reply.finish_reason == "length" and not (text and (self.role == "root" or ask.items)):
            failure, error = "cut", f"the reply was cut off at {ask.max_tokens:,} tokens; ask for less"
        spans, unplaced = self._trace(ask)
        ended = ev.CallEnded(
            call.sent.id, text, error, failure, call.began, reply.input_tokens, reply.output_tokens,
            reply.cached_tokens, reply.dollars, reply.estimated, reply.source, spans, unplaced,
            cut=reply.finish_reason == "length",
        )  # fmt: skip
        self.runtime.log(ended)

    def _drop(self, in_flight_too: bool) -> None:
        """Cancel what is still queued. A sub-call in flight is paid for, so it is journalled when it lands."""
        flights, calls = list(self._flights.items()), self.runtime.top.calls
        for number in self.taken - self._flights.keys():  # an interrupt can fall between the journal and the sending
            if number in calls and calls[number].ended is None:
                self.runtime.log(ev.CallEnded(number, error="cancelled", failure="cancelled"))
        for number, (_, future) in reversed(flights):
            if in_flight_too or calls[number].began is None:
                future.cancel()
        for number, (_, future) in flights:
            self.runtime.stragglers.add(future)
            future.add_done_callback(functools.partial(self._land_late, number))

    def _land_late(self, number: int, future: Future[Reply]) -> None:
        if number in self._flights:
            self._settle(number)
        self.runtime.stragglers.discard(future)
