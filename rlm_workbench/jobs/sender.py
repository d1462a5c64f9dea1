"""Sending requests, for root turns and for jobs alike: each is reserved, journalled, sent and journalled again."""

import dataclasses
import functools
import queue
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import NamedTuple

from rlm_workbench.context import Trace
from rlm_workbench.jobs import outcomes, stragglers
from rlm_workbench.jobs.budgeting import RESERVING, Ledger
from rlm_workbench.jobs.caps import Caps
from rlm_workbench.jobs.draft import Draft
from rlm_workbench.jobs.signals import Halt, Limit
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.budget import Spend
from rlm_workbench.journal.calls import Call, Delay
from rlm_workbench.journal.digest import digest
from rlm_workbench.journal.journal import RunLog
from rlm_workbench.journal.kinds import Role, Status
from rlm_workbench.journal.state import next_id
from rlm_workbench.models import (
    Client,
    Failure,
    FailureKind,
    Progress,
    ProgressKind,
    Reply,
    Request,
    estimate_tokens,
    text_of,
)
from rlm_workbench.models.manual import Manual

_AT_A_TIME = 64  # requests sent, or replies read, between two ticks
_WAIT_SECONDS = 0.04
_UNSEEN_MARGIN = 1.6  # on a prompt's estimate, in a wave that has had no reply
_MINUTES_QUEUED = 3  # of a provider's limit on tokens, in requests that are out

Ended = Callable[[int, Call], None]


class _Queued(NamedTuple):
    position: int  # among the drafts
    draft: Draft
    cap: int = 0  # chosen when it starts, unless it is being asked again
    only_thought: bool = False  # whether an earlier reply to it was all thinking


@dataclass
class Sender:
    """Sends one run's requests. A child run's sender shares `awaited` with its parent's."""

    log: RunLog
    ledger: Ledger
    trace: Callable[[str], Trace]
    tick: Callable[[], None]  # called often while waiting; raises Halt to pause
    awaited: list[str] = field(default_factory=list)  # the reuse keys of the request that a person is to answer
    _last_turn: tuple[tuple[str, int, int], Draft] | None = None  # the latest root request, and its place in the run

    def for_child(self, name: str, tick: Callable[[], None]) -> Sender:
        return dataclasses.replace(self, log=RunLog(self.log.journal, name), tick=tick)

    def send_turn(self, client: Client, turn: int, draft: Draft) -> Call:
        """Ask the root model, and return the ended call. A reply that came just before a crash is used again."""
        for call in self.log.state.root_calls:
            if call.delivered and call.sent.turn == turn and call.sent.key == draft.key(Role.ROOT):
                return call
        caps, self._last_turn = Caps(self.ledger, client, Role.ROOT), (self._place(turn), draft)
        _Wave(self, client, Role.ROOT, turn, caps, lambda index, call: None).send([draft])
        return self.log.state.root_calls[-1]

    def answered_by_hand(self, client: Client, turn: int) -> Draft | None:
        """The request for this turn that a person has pasted a reply to. It stands, whatever they have said since."""
        if not (isinstance(client, Manual) and client.has_reply and self._last_turn):
            return None
        place, draft = self._last_turn
        return draft if place == self._place(turn) else None

    def _place(self, turn: int) -> tuple[str, int, int]:
        return self.log.child, turn, len(self.log.state.passes)

    def await_stragglers(self, client: Client, keys: set[str]) -> None:
        """Wait for the replies to any of these that were in flight at a pause, of this run or of another."""
        for wave in stragglers.usable_by(self.log.journal, client):
            while wave.answers_any(keys) and self.ledger.seconds_left() > 0:
                self.tick()
                wave.cancel(only_overdue=True)
                time.sleep(_WAIT_SECONDS)

    def send(self, client: Client, role: Role, turn: int, drafts: list[Draft], caps: Caps, ended: Ended) -> None:
        """Send all at once, as far as the budget can reserve them, or raise Limit.

        `ended` gets each draft's index and call as it ends: from another thread, for one that lands after a pause.
        """
        _Wave(self, client, role, turn, caps, ended).send(drafts)


class _Wave:
    """Requests that are out together."""

    def __init__(self, sender: Sender, client: Client, role: Role, turn: int, caps: Caps, ended: Ended) -> None:
        self._sender, self._log, self._ledger = sender, sender.log, sender.ledger
        self._client, self._role, self._turn, self._caps, self._ended = client, role, turn, caps, ended
        self._is_turn = role is Role.ROOT and not sender.log.child
        self._waiting: deque[_Queued] = deque()
        self._open: dict[int, _Queued] = {}  # by the call's id
        self._futures: dict[int, Future[Reply]] = {}
        self._landed: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._has_replies = self._is_abandoned = False
        self._slowest = 0.0  # seconds, of its replies

    def send(self, drafts: list[Draft]) -> None:
        ledger, waiting = self._ledger, self._waiting
        waiting += (_Queued(position, draft) for position, draft in enumerate(drafts))
        reserve = Spend() if self._is_turn else ledger.final_turn_reserve()
        seconds_in_reserve = 0 if self._is_turn else ledger.final_turn_seconds()
        try:
            while waiting or self._futures:
                self._sender.tick()
                if ledger.seconds_left() <= seconds_in_reserve:
                    self._abandon(in_flight_too=True)
                    raise ledger.out_of_time()
                is_held = self._start_some(reserve)
                if self._futures or is_held:
                    self._collect(wait=_WAIT_SECONDS if is_held or not waiting else 0)
        except BaseException:
            self._abandon(in_flight_too=self._role is Role.ROOT)
            raise

    def _start_some(self, reserve: Spend) -> bool:
        """Start the next few requests. Returns whether one must wait for replies. Raises Limit if none is out."""
        for _ in range(min(len(self._waiting), _AT_A_TIME)):
            limit = self._client.tokens_a_minute
            if limit and self._futures and self._log.top.reserved.tokens > _MINUTES_QUEUED * limit:
                return True  # it could only queue, and its cap will fit better for the replies that come meanwhile
            try:
                self._start(reserve)
            except Limit:
                if self._futures or self._ledger.has_requests_out():
                    return True
                raise
        return False

    def _start(self, reserve: Spend) -> None:
        """Start the first request that is waiting, or raise Limit."""
        top, queued, meter = self._log.top, self._waiting[0], self._ledger.meter(self._client)
        draft = queued.draft
        one = Spend(turns=1) if self._is_turn else Spend(calls=1)
        with RESERVING:
            cap = queued.cap or self._caps.first(draft, self._ledger.room() + -reserve, len(self._waiting))
            # Until a reply has shown otherwise, an error in the estimate may repeat all through the wave.
            held = draft.reservation(meter, cap, _UNSEEN_MARGIN if self._futures and not self._has_replies else 1)
            if limit := self._ledger.limit_passed_by(one + held + reserve):
                raise limit
            key = draft.key(self._role)
            sample = top.samples.next(key)
            request = self._request(draft, sample, cap)
            stored = draft.stored or self._stored(draft, request)
            sent = ev.CallSent(
                id=next_id(top.calls),
                turn=self._turn,
                role=self._role,
                model=self._client.name,
                prompt=text_of(draft.messages[-1]),
                key=key,
                sample=sample,
                tokens=held.tokens,
                dollars=held.dollars,
                identity=request.identity,
                items=list(request.items),
                reuse_keys=draft.reuse_keys,
                estimate=draft.tokens,
                told=draft.told if self._is_turn else None,
            )
            self._open[sent.id] = self._waiting.popleft()._replace(cap=cap)
            self._log.append(sent)
        if stored:
            self._take(top.calls[sent.id], stored)
        else:
            future = self._client.submit(request, functools.partial(self._report, top.calls[sent.id]))
            self._futures[sent.id] = future
            future.add_done_callback(lambda _: self._landed.put(sent.id))

    def _request(self, draft: Draft, sample: int, cap: int) -> Request:
        salt = self._log.top.settings.sample
        return Request(
            messages=draft.messages,
            max_tokens=cap,
            sample=f"{salt}.{sample}",
            stream=self._is_turn,
            continued=draft.continued,
            thinks=self._role is Role.ROOT,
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
        now = self._log.journal.now()
        match progress.kind:
            case ProgressKind.HELD:
                call.delay = Delay(progress.text, now + progress.seconds)
            case ProgressKind.SENT:
                call.go_out(now)
            case ProgressKind.TEXT:
                call.streamed = progress.text
            case ProgressKind.BACK:
                call.come_back(now)
            case ProgressKind.RETRY:
                lost = self._cost_so_far(call) if progress.was_billed else 0.0
                call.began, call.landed, call.streamed = None, None, ""
                call.delay = Delay(progress.text, now + progress.seconds)
                self._log.append(ev.CallRetried(call.sent.id, progress.text, progress.seconds, lost))
                # With its reservation used up, it goes back to wait for a new one. After a pause, nothing is sent.
                is_over = self._is_abandoned or (lost and self._ledger.limit_passed_by(Spend()))
                if is_over and (future := self._futures.get(call.sent.id)):
                    future.cancel()

    def _cost_so_far(self, call: Call) -> float:
        return self._ledger.meter(self._client).expected(call.sent.estimate, estimate_tokens(call.streamed)).dollars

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
            if ended and ended.failure and ended.failure.stops_the_run:
                raise Halt(Status.FAILED, ended.error, ended.failure)

    def _settle(self, number: int, future: Future[Reply]) -> None:
        call = self._log.top.calls[number]
        if call.ended:
            return
        if future.cancelled():
            self._waiting.appendleft(self._open[number])  # which is of no account once the wave is abandoned
            self._end(ev.CallEnded.cancelled(number, call.began))
        elif error := future.exception():
            ended = outcomes.of_error(call, self._client, error, self._cost_so_far(call))
            self._end(dataclasses.replace(ended, spans=self._open[number].draft.spans or []))
        else:
            self._take(call, future.result())

    def _end(self, ended: ev.CallEnded) -> None:
        self._log.append(ended)
        self._ended(self._open.pop(ended.id).position, self._log.top.calls[ended.id])

    def _take(self, call: Call, reply: Reply) -> None:
        """End a call that has its reply. One that was cut goes again with a larger cap, if it may have one."""
        queued = self._open[call.sent.id]
        draft, cap = queued.draft, queued.cap
        is_guess = cap < self._caps.usual(draft)
        keeps_cut_text = bool(draft.items) or (self._role is Role.ROOT and not is_guess)
        ended = outcomes.of_reply(call, self._client, reply, cap, keeps_cut_text)
        self._caps.learn(draft, reply.output_tokens, ended.cut)
        self._has_replies, self._slowest = True, max(self._slowest, call.seconds_in_flight())

        larger, only_thought = None, ended.failure is FailureKind.ALL_THINKING
        if ended.failure is FailureKind.CUT:
            larger = self._caps.after_cut(draft, cap)
        elif only_thought and not queued.only_thought:
            larger = self._caps.after_only_thinking(draft, cap)
        if larger:
            error = f"the reply was cut off at {cap:,} tokens, and asked for again"
            self._log.append(dataclasses.replace(ended, error=error, asked_again=True))
            del self._open[ended.id]
            self._waiting.appendleft(queued._replace(cap=larger, only_thought=queued.only_thought or only_thought))
            return
        trace = Trace(draft.spans, 0) if draft.spans is not None else self._sender.trace(text_of(draft.messages[-1]))
        lacks_lines = ended.cut and ended.delivered and is_guess  # which the scheduler asks for again
        self._end(dataclasses.replace(ended, spans=trace.spans, unplaced=trace.unplaced, asked_again=lacks_lines))

    def _abandon(self, in_flight_too: bool) -> None:
        """Cancel what is still queued. A sub-call in flight is paid for, so it is journalled when it lands."""
        calls, futures, self._is_abandoned = self._log.top.calls, self._futures, True
        for number in self._open.keys() - futures.keys():  # an interrupt can fall between the journal and the sending
            if number in calls and calls[number].ended is None:
                self._end(ev.CallEnded.cancelled(number))
        for number, future in reversed(futures.items()):
            if in_flight_too or calls[number].began is None:
                future.cancel()
        out = {number: stragglers.Straggler(calls[number], future) for number, future in futures.items()}
        stragglers.Stragglers(self._log.journal, self._client, out, self._slowest).follow(self._settle)
