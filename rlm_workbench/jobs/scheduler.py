"""The scheduler. The requests of every job are planned, sent, read, retried and split here."""

import dataclasses
import math
import threading
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rlm_workbench.context import merge
from rlm_workbench.jobs.caps import Caps
from rlm_workbench.jobs.draft import Draft
from rlm_workbench.jobs.job import Batch, Job, Part
from rlm_workbench.jobs.sender import Sender
from rlm_workbench.jobs.signals import Halt, Limit
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.calls import Call
from rlm_workbench.journal.journal import RunLog
from rlm_workbench.journal.kinds import Status
from rlm_workbench.journal.state import next_id
from rlm_workbench.journal.turns import JobRecord
from rlm_workbench.models import FailureKind, Source

TRIES = 3  # for each part; more only while smaller batches may do better
_TOO_LONG = (FailureKind.WINDOW, FailureKind.TRUNCATED)
_TURNED_DOWN = (*_TOO_LONG, FailureKind.REFUSED, FailureKind.REJECTED)
_ALL_REFUSED = 32  # requests in a round that brings nothing: then it is the question that is refused
_STARTING = threading.Lock()  # child runs number their jobs from one list


class Planned(NamedTuple):
    batch: Batch
    draft: Draft


@dataclass
class Plan:
    """What a job is about to send. Making one sends nothing and journals nothing."""

    job: Job
    requests: list[Planned] = field(default_factory=list)
    reused: list[Part] = field(default_factory=list)  # those that an earlier reply in this run answers
    duplicates: dict[Part, list[Part]] = field(default_factory=dict)  # identical parts, under the one that is asked


class Scheduler:
    """Takes a job through `plan`, `start` and `run`. Between the first two, its caller may still turn it back."""

    def __init__(self, sender: Sender) -> None:
        self._sender, self._log, self._ledger = sender, sender.log, sender.ledger

    def plan(self, job: Job, taken: set[int] | None = None) -> Plan:
        """Use the replies that the run and the cache have or are about to get, and pack the rest.

        Each repeat of a cell's own prompt needs a reply of its own. For such a job, `taken` lists the ids of the calls
        whose replies are already in use, and this method adds to it.
        """
        parts = [part for parts in job.parts for part in parts]
        self._sender.await_stragglers(job.model.client, {part.key for part in parts})
        return self._plan(job, parts, taken)

    def start(self, job: Job, turn: int, tool: int) -> JobRecord:
        """Journal a job. From here on, each of its items is a gap until it has a result."""
        return start_job(self._log, job.start_event(turn, tool))

    def run(self, plan: Plan, record: JobRecord) -> Limit | None:
        """Send a started job, journalling each result as it arrives. Returns the limit that cut it short, if any."""
        is_retry, caps = False, Caps(self._ledger, plan.job.model.client, plan.job.role)
        while plan.requests or plan.reused:
            try:
                self._send(plan, record.started, caps)
            except Limit as limit:
                self._log.append(limit.event)
                return limit
            except Halt as halt:
                if not (is_retry and halt.failure is FailureKind.UNRECORDED):  # the recorded run gave up here too
                    raise
                return None
            plan, is_retry = self._plan_retries(plan), True
        return None

    def _plan(self, job: Job, parts: list[Part], taken: set[int] | None) -> Plan:
        plan = Plan(job)
        to_ask: list[Part] = []
        first_with_key: dict[str, Part] = {}
        unpacked_replies: dict[int, list[Any]] = {}  # by call, so that each is parsed once
        for part in parts:
            if self._reuse(job, part, taken, unpacked_replies):
                plan.reused.append(part)
            elif part.key in first_with_key and not job.repeats_are_samples:
                plan.duplicates.setdefault(first_with_key[part.key], []).append(part)
            else:
                first_with_key[part.key] = part
                to_ask.append(part)
        left = self._ledger.calls_left()
        cached = job.from_cache(to_ask) if to_ask else {}
        for batch in job.pack([part for part in to_ask if part.key in cached], left):
            stored = job.cached_reply([cached[part.key] for part in batch])
            plan.requests.append(Planned(batch, dataclasses.replace(job.draft(batch), stored=stored)))
        batches = self._pack(job, [part for part in to_ask if part.key not in cached], left - len(plan.requests))
        plan.requests += [Planned(batch, job.draft(batch)) for batch in batches]
        return plan

    def _send(self, plan: Plan, started: ev.JobStarted, caps: Caps) -> None:
        results, job = _Results(plan, started.id, self._log), plan.job
        results.journal(plan.reused, seen=plan.reused)
        drafts = [draft for _, draft in plan.requests]
        self._sender.send(job.model.client, job.role, started.turn, drafts, caps, results.read)

    def _plan_retries(self, last: Plan) -> Plan:
        """Returns the next round, or an empty plan if that would take more sub-calls than are left.

        A part that was too long is split. Others that failed go again in batches of half the size, so that one bad
        item ends up failing alone. A request that was turned down is never sent again as it was.
        """
        job, pieces, halves, again, largest = last.job, list[Part](), list[Batch](), list[Part](), 1
        brought_results = any(part.has_value for batch, _ in last.requests for part in batch)
        for batch, _ in last.requests:
            failure = batch[0].result.failure if batch[0].result else None
            smaller_may_do = len(batch) > 1 and (brought_results or failure in _TOO_LONG)
            if failure in _TOO_LONG and len(batch) == 1:
                pieces += [piece for each in (*batch, *last.duplicates.get(batch[0], ())) for piece in job.split(each)]
            elif failure in _TURNED_DOWN and len(batch) > 1:
                is_worth_a_search = failure is FailureKind.REFUSED and len(last.requests) < _ALL_REFUSED
                if smaller_may_do or is_worth_a_search or batch[0].tries < TRIES:
                    halves += [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
            elif failed := [part for part in batch if part.result and part.result.failure in job.retryable_failures]:
                again += [part for part in failed if part.tries < TRIES or smaller_may_do]
                largest = max(largest, len(batch))
        plan = self._plan(job, pieces, None)
        plan.duplicates |= last.duplicates
        left = self._ledger.calls_left() - len(plan.requests) - len(halves)
        batches = job.pack(again, left, most=math.ceil(largest / 2))
        if len(batches) > left:
            batches = job.pack(again, left)
        plan.requests += [Planned(batch, job.draft(batch)) for batch in (*halves, *batches)]
        return plan if len(batches) <= left else Plan(job)

    def _pack(self, job: Job, parts: list[Part], calls_left: int) -> list[Batch]:
        """Returns the batches. One that a person is answering by hand comes first and unchanged, to fit their paste."""
        keys = self._sender.awaited
        by_key = {part.key: part for part in parts} if keys else {}
        if not keys or not by_key.keys() >= set(keys):
            return job.pack(parts, calls_left)
        awaited = [by_key[key] for key in keys]
        return [awaited, *job.pack([part for part in parts if part not in awaited], calls_left - 1)]

    def _reuse(self, job: Job, part: Part, taken: set[int] | None, unpacked: dict[int, list[Any]]) -> bool:
        """Give the part its result from a reply that this run has already paid for: a usable one, or a refusal."""
        for call, position in self._log.top.replies.get(part.key, ()):
            number = call.sent.id
            assert call.ended
            if taken is not None and (number in taken or self._serves_another_run(call)):
                continue
            if number not in unpacked:
                unpacked[number] = job.unpack(call.ended.reply, len(call.sent.reuse_keys))
            part.result = _read(job, part, unpacked[number][position], number)
            if part.has_value:
                if taken is not None:
                    taken.add(number)
                return True
        refusal = self._log.top.refusals.get(part.key)
        part.result = ev.Result(part.item, failure=refusal.failure, error=refusal.error) if refusal else None
        return refusal is not None

    def _serves_another_run(self, call: Call) -> bool:
        """Whether a parent, child or sibling run has this sample. A child that ended with no answer has none."""
        if call.sent.child == self._log.child:
            return False
        owner = self._log.top.children.get(call.sent.child)
        return owner is None or owner.status not in (Status.PARTIAL, Status.FAILED)


def start_job(log: RunLog, started: ev.JobStarted) -> JobRecord:
    """Journal a job under the next free id."""
    with _STARTING:
        number = next_id(log.top.jobs)
        log.append(dataclasses.replace(started, id=number))
    return log.top.jobs[number]


class _Results:
    """Reads a job's replies into results. One that lands after a pause is read too, on another thread."""

    def __init__(self, plan: Plan, job_id: int, log: RunLog) -> None:
        self._job, self._requests, self._duplicates = plan.job, plan.requests, plan.duplicates
        self._id, self._log = job_id, log
        self._lock = threading.Lock()

    def read(self, request: int, call: Call) -> None:
        job, batch, ended = self._job, self._requests[request].batch, call.ended
        assert ended is not None
        if ended.failure is FailureKind.CANCELLED:
            return
        said = job.unpack(ended.reply, len(batch)) if ended.delivered else [None] * len(batch)
        duplicates = [other for part in batch for other in self._duplicates.get(part, ())]
        with self._lock:
            for asked, answer in zip(batch, said, strict=True):
                asked.tries += not ended.asked_again
                for part in (asked, *self._duplicates.get(asked, ())):
                    if ended.failure:
                        part.result = ev.Result(part.item, failure=ended.failure, error=ended.error)
                    else:
                        part.result = _read(job, part, answer, ended.id)
            self.journal([*batch, *duplicates], seen=duplicates)
        usable = {part.key: answer for part, answer in zip(batch, said, strict=True) if part.has_value}
        if usable and ended.source is Source.LIVE:
            job.to_cache(ended, usable)
        if ended.delivered and not usable and batch[0].result:
            self._log.append(ev.CallUnusable(ended.id, batch[0].result.error))

    def journal(self, parts: list[Part], seen: list[Part]) -> None:
        """Journal the results of those items that these parts complete."""
        results = [result for item in dict.fromkeys(part.item for part in parts) if (result := self._job.result(item))]
        spans = merge(part.span for part in seen if part.span and part.has_value)
        if results or spans:
            self._log.append(ev.ResultsArrived(self._id, results, spans))


def _read(job: Job, part: Part, said: Any, call: int) -> ev.Result:
    try:
        return job.read(part, said, call)
    except ValueError as problem:
        return ev.Result(part.item, failure=FailureKind.UNUSABLE, error=str(problem))
