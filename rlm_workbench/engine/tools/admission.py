"""Running a job for a cell. One that the budget cannot see through is turned back before anything is sent."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from rlm_workbench.engine.tools.call import ToolCall
from rlm_workbench.jobs.budgeting import Ledger
from rlm_workbench.jobs.job import Job
from rlm_workbench.jobs.line_sizes import line_tokens
from rlm_workbench.jobs.scheduler import Plan, Scheduler, start_job
from rlm_workbench.jobs.signals import Refusal
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.budget import Spend
from rlm_workbench.journal.journal import RunLog
from rlm_workbench.journal.kinds import JobKind, Rule
from rlm_workbench.journal.turns import JobRecord


@dataclass(frozen=True)
class Admission:
    log: RunLog
    ledger: Ledger
    scheduler: Scheduler

    def run(self, call: ToolCall, job: Job) -> JobRecord:
        """The job with its results. If a limit lets it have none at all, the cell ends."""
        taken = call.taken() if job.repeats_are_samples else None
        plan = self.scheduler.plan(job, taken.calls if taken else None)
        before = call.turn.jobs.get(call.index)
        goes_on = before is not None and (before.started.question, before.started.items) == (job.question, job.items)
        with self.starting(call, job.start_event(call.turn.number, call.index)):
            if plan.requests and not goes_on:
                self._admit(call, plan)
        record = call.turn.jobs[call.index]
        limit = self.scheduler.run(plan, record)
        call.ends = limit is not None and not record.results
        if taken:
            taken.add(record)
            self._remark_on_reuse(call, plan)
        return record

    @contextlib.contextmanager
    def starting(self, call: ToolCall, event: ev.JobStarted) -> Iterator[None]:
        """Start the call's job once the checks in the block have passed.

        One that they refuse is started too if the cell has already run a job of its kind, and so leaves gaps.
        """
        try:
            yield
        except Refusal:
            if any(job.started.kind is event.kind for index, job in call.turn.jobs.items() if index < call.index):
                call.job = start_job(self.log, event).started.id
            raise
        call.job = start_job(self.log, event).started.id

    def check_calls(self, call: ToolCall, count: int) -> None:
        """Refuse more sub-calls than are left. With none left it is a limit, which the sender reports."""
        if call.last_turn_because:
            raise Refusal(Rule.LAST_TURN, "No sub-call is made in the last turn.")
        if 0 < (left := self.ledger.calls_left()) < count:
            raise Refusal(
                Rule.BUDGET,
                f"Nothing was sent: that takes {count:,} sub-calls, and {left:,} are left. "
                "Narrow the items with grep or code, or put several in each prompt.",
            )

    def _admit(self, call: ToolCall, plan: Plan) -> None:
        client, tokens = plan.job.model.client, [draft.tokens for _, draft in plan.requests]
        if plan.job.kind is JobKind.PROMPTS and client.limits.window and max(tokens) > client.limits.window:
            raise Refusal(
                Rule.WINDOW,
                f"Nothing was sent: a prompt has about {max(tokens):,} tokens, and the window of {client.name} is "
                f"{client.limits.window:,}. Send smaller pieces, or let llm_map cut them.",
            )
        self.check_calls(call, len(plan.requests))
        if plan.job.kind is JobKind.MAP and self.ledger.calls_left() > 0:
            self._check_and_record_cost(call, plan)

    def _check_and_record_cost(self, call: ToolCall, plan: Plan) -> None:
        meter, expected = self.ledger.meter(plan.job.model.client), Spend()
        for batch, draft in plan.requests:
            replied = sum(line_tokens(plan.job.shape, len(part.text)).expected for part in batch)
            expected += meter.expected(draft.tokens, replied)
        items = sum(len(batch) for batch, _ in plan.requests)
        tokens, dollars = expected.tokens, expected.dollars if meter.limits.is_priced else None
        if limit := self.ledger.limit_passed_by(expected, ahead=True):
            # Rounded, so that a second run, whose ratio of tokens may differ a little, has the same prompt.
            cost = f"{round(tokens, 2 - len(str(tokens))):,} tokens"
            if expected.dollars:
                cost += f" and ${float(f'{expected.dollars:.2g}'):,.2f}"
            raise Refusal(
                Rule.BUDGET, f"Nothing was sent: that takes about {cost}, and {limit} for it. Narrow the items."
            )
        self.log.append(
            ev.WavePlanned(
                turn=call.turn.number,
                tool=call.index,
                items=items,
                batches=len(plan.requests),
                tokens=tokens,
                dollars=dollars,
            )
        )

    def _remark_on_reuse(self, call: ToolCall, plan: Plan) -> None:
        numbers = [number for part in plan.reused if part.result for number in part.result.calls]
        if any(self.log.top.calls[number].sent.turn < call.turn.number for number in numbers):
            call.remarks.append("Replies that an earlier cell got for the same prompts were used again, at no cost.")
