"""Sending requests, for root turns and for jobs alike: each is reserved, journalled, sent and journalled again."""

import dataclasses
import functools
import queue
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field

from rlm_workbench.context import Span, Trace
from rlm_workbench.jobs.budgeting import RESERVING, Ledger, reservation
from rlm_workbench.jobs.reasoning import without_reasoning
from rlm_workbench.jobs.signals import Halt, Limit
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.budget import Spend
from rlm_workbench.journal.calls import Call
from rlm_workbench.journal.digest import digest
from rlm_workbench.journal.journal import RunLog
from rlm_workbench.journal.kinds import Role, Status
from rlm_workbench.journal.state import next_id
from rlm_workbench.models import (
    Client,
    Failure,
    FailureKind,
    Message,
    Progress,
    ProgressKind,
    Reply,
    Request,
    prompt_tokens,
    text_of,
)

_AT_A_TIME = 64  # requests sent, or replies read, between two ticks
_WAIT_SECONDS = 0.04


@dataclass
class Draft:
    """A request that has yet to get its sample number and its reservation."""

    messages: list[Message]
    max_tokens: int
    identity: str = ""  # what is asked, whatever the wording of our prompts
    items: list[str] = field(default_factory=list)  # the same for each item, where several are packed
    reuse_keys: list[str] = field(default_factory=list)
    spans: list[Span] | None = None  # the context text in it; None: found by tracing the last message
    stored: Reply | None = None  # a reply that the cache already has

    @functools.cached_property
    def tokens(self) -> int:
        return prompt_tokens(self.messages)

    def key(self, role: Role) -> str:
        """A digest that is the same for identical requests."""
        return digest(role, self.messages)


def user_message(text: str) -> Message:
    return {"role": "user", "content": text}


@dataclass
class Sender:
    """Sends one run's requests. A child run's sender shares `stragglers` and `awaited` with its parent's."""

    log: RunLog
    ledger: Ledger
    trace: Callable[[str], Trace]
    tick: Callable[[], None]  # called often while waiting; raises Halt to pause
    stragglers: set[Future[Reply]] = field(default_factory=set)  # sub-calls that were in flight at a pause
    awaited: list[str] = field(default_factory=list)  # the reuse keys of the request that a person is to answer

    def for_child(self, name: str, tick: Callable[[], None]) -> "Sender":
        return dataclasses.replace(self, log=RunLog(self.log.journal, name), tick=tick)

    def send_turn(self, client: Client, turn: int, draft: Draft) -> Call:
        """Ask the root model, and return the ended call. A reply that came just before a crash is used again."""
        for call in self.log.state.root_calls:
            if call.delivered and call.sent.turn == turn and call.sent.key == draft.key(Role.ROOT):
                return call
        _Wave(self, client, Role.ROOT, turn, lambda index, call: None).send([draft])
        return self.log.state.root_calls[-1]

    def send(
        self, client: Client, role: Role, turn: int, drafts: list[Draft], ended: Callable[[int, Call], None]
    ) -> None:
        """Send all at once, as far as the budget can reserve them, or raise Limit.

        `ended` gets each draft's index and call as it ends: from another thread, for one that lands after a pause.
        """
        _Wave(self, client, role, turn, ended).send(drafts)


class _Wave:
    """Requests that are out together."""

    def __init__(self, sender: Sender, client: Client, role: Role, turn: int, ended: Callable[[int, Call], None]):
        self._sender, self._log, self._ledger = sender, sender.log, sender.ledger
        self._client, self._role, self._turn, self._ended = client, role, turn, ended
        self._is_turn = role is Role.ROOT and not sender.log.child
        self._open: dict[int, tuple[int, Draft]] = {}  # by the call's id
        self._futures: dict[int, Future[Reply]] = {}
        self._landed: queue.SimpleQueue[int] = queue.SimpleQueue()

    def send(self, drafts: list[Draft]) -> None:
        ledger, waiting = self._ledger, deque(enumerate(drafts))
        reserve = Spend() if self._is_turn else ledger.final_turn_reserve()
        seconds_in_reserve = 0 if self._is_turn else ledger.final_turn_seconds()
        try:
            while waiting or self._futures:
                self._sender.tick()
                if ledger.seconds_left() <= seconds_in_reserve:
                    self._abandon(in_flight_too=True)
                    raise ledger.out_of_time()
                limit = self._start_some(waiting, reserve)
                if limit and not (self._futures or ledger.has_requests_out()):
                    raise limit
                if self._futures or limit:
                    self._collect(wait=_WAIT_SECONDS if limit or not waiting else 0)
        except BaseException:
            self._abandon(in_flight_too=self._role is Role.ROOT)
            raise

    def _start_some(self, waiting: deque[tuple[int, Draft]], reserve: Spend) -> Limit | None:
        """Start the next few requests. Returns the limit that one of them must wait for, if any."""
        for _ in range(min(len(waiting), _AT_A_TIME)):
            try:
                self._start(*waiting[0], reserve)
            except Limit as limit:
                return limit
            waiting.popleft()
        return None

    def _start(self, index: int, draft: Draft, reserve: Spend) -> None:
        top = self._log.top
        need = reservation(self._client.limits, draft.tokens, draft.max_tokens)
        one = Spend(turns=1) if self._is_turn else Spend(calls=1)
        with RESERVING:
            if limit := self._ledger.limit_passed_by(one + need + reserve):
                raise limit
            key = draft.key(self._role)
            sample = top.samples.next(key)
            request = self._request(draft, sample)
            stored = draft.stored or self._stored(draft, request)
            sent = ev.CallSent(
                id=next_id(top.calls),
                turn=self._turn,
                role=self._role,
                model=self._client.name,
                prompt=text_of(draft.messages[-1]),
                key=key,
                sample=sample,
                tokens=need.tokens,
                dollars=need.dollars,
                identity=request.identity,
                items=list(request.items),
                reuse_keys=draft.reuse_keys,
            )
            self._open[sent.id] = index, draft
            self._log.append(sent)
        if stored:
            self._end(self._replied(top.calls[sent.id], draft, stored))
        else:
            future = self._client.submit(request, functools.partial(self._report, top.calls[sent.id]))
            self._futures[sent.id] = future
            future.add_done_callback(lambda _: self._landed.put(sent.id))

    def _request(self, draft: Draft, sample: int) -> Request:
        salt = self._log.top.settings.sample
        return Request(
            messages=draft.messages,
            max_tokens=draft.max_tokens,
            sample=f"{salt}.{sample}",
            stream=self._is_turn,
            identity=digest(draft.identity, salt, sample),
            items=tuple(digest(item, salt, sample) for item in draft.items),
        )

    def _stored(self, draft: Draft, request: Request) -> Reply | None:
        try:
            return self._client.stored(request)
        except Failure as failure:
            if failure.kind is not FailureKind.WAITING:
                raise Halt(Status.FAILED, failure.message, failure.kind) from None
            self._sender.awaited[:] = draft.reuse_keys
            raise Halt(Status.PAUSED, failure.message, failure.kind) from None

    def _report(self, call: Call, progress: Progress) -> None:
        if progress.kind is ProgressKind.TEXT:
            call.streamed = progress.text
        elif progress.kind is ProgressKind.RETRY:
            call.streamed = ""
            self._log.append(ev.CallRetried(call.sent.id, progress.text, progress.seconds))
        elif call.began is None:
            call.began = round(self._log.journal.now(), 4)

    def _collect(self, wait: float) -> None:
        try:
            numbers = [self._landed.get(timeout=wait)]
        except queue.Empty:
            return
        numbers += [self._landed.get() for _ in range(min(self._landed.qsize(), _AT_A_TIME))]
        for number in numbers:
            self._settle(number, self._futures[number])
            del self._futures[number]
            ended = self._log.top.calls[number].ended
            if ended and ended.failure is FailureKind.AUTH:
                raise Halt(Status.FAILED, ended.error, ended.failure)

    def _settle(self, number: int, future: Future[Reply]) -> None:
        call = self._log.top.calls[number]
        if call.ended:
            return
        if future.cancelled():
            self._end(ev.CallEnded.cancelled(number, call.began))
        elif failure := future.exception():
            kind = failure.kind if isinstance(failure, Failure) else FailureKind.UNAVAILABLE
            spans = self._open[number][1].spans or []
            self._end(ev.CallEnded(id=number, error=str(failure), failure=kind, began=call.began, spans=spans))
        else:
            self._end(self._replied(call, self._open[number][1], future.result()))

    def _end(self, ended: ev.CallEnded) -> None:
        self._log.append(ended)
        index, _ = self._open.pop(ended.id)
        self._ended(index, self._log.top.calls[ended.id])

    def _replied(self, call: Call, draft: Draft, reply: Reply) -> ev.CallEnded:
        text, cut = without_reasoning(reply.text), reply.finish_reason == "length"
        failure, error = None, ""
        if cut and not (text and (self._role is Role.ROOT or draft.items)):  # a whole cell or line may precede the cut
            failure, error = FailureKind.CUT, f"the reply was cut off at {draft.max_tokens:,} tokens; ask for less"
        elif not text:
            failure, error = FailureKind.EMPTY, "the reply was empty"
        trace = Trace(draft.spans, 0) if draft.spans is not None else self._sender.trace(text_of(draft.messages[-1]))
        return ev.CallEnded(
            id=call.sent.id,
            reply=text,
            error=error,
            failure=failure,
            began=call.began,
            input_tokens=reply.input_tokens,
            output_tokens=reply.output_tokens,
            cached_tokens=reply.cached_tokens,
            dollars=reply.dollars,
            estimated=reply.estimated,
            source=reply.source,
            spans=trace.spans,
            unplaced=trace.unplaced,
            cut=cut,
        )

    def _abandon(self, in_flight_too: bool) -> None:
        """Cancel what is still queued. A sub-call in flight is paid for, so it is journalled when it lands."""
        calls, futures, self._futures = self._log.top.calls, self._futures, {}
        for number in self._open.keys() - futures.keys():  # an interrupt can fall between the journal and the sending
            if number in calls and calls[number].ended is None:
                self._end(ev.CallEnded.cancelled(number))
        for number, future in reversed(futures.items()):
            if in_flight_too or calls[number].began is None:
                future.cancel()
        for number, future in futures.items():
            self._sender.stragglers.add(future)
            future.add_done_callback(functools.partial(self._land_late, number))

    def _land_late(self, number: int, future: Future[Reply]) -> None:
        try:
            self._settle(number, future)
        finally:
            self._sender.stragglers.discard(future)
