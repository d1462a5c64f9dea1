"""Running a job that belongs to no run, on a journal that is never stored."""

import dataclasses

from rlm_workbench.context import Trace
from rlm_workbench.jobs.budgeting import Ledger
from rlm_workbench.jobs.job import Job
from rlm_workbench.jobs.scheduler import Scheduler
from rlm_workbench.jobs.sender import Sender
from rlm_workbench.jobs.signals import Halt
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.budget import Budget
from rlm_workbench.journal.journal import Journal, RunLog
from rlm_workbench.models import FailureKind


def run_standalone(job: Job, settings: ev.Settings) -> list[ev.Result]:
    """A result for each item, under the default budget. What would stop a run is the failure of the items left."""
    settings = dataclasses.replace(settings, budget=Budget())
    journal = Journal.begin(ev.Started(id="", created="", question=job.question, settings=settings, size=0, map=""))
    scheduler = Scheduler(Sender(RunLog(journal), Ledger(journal), trace=lambda _: Trace([], 0), tick=lambda: None))
    plan, record = scheduler.plan(job), scheduler.start(job, turn=1, tool=0)
    try:
        stopped_by = str(scheduler.run(plan, record))
    except Halt as halt:
        stopped_by = halt.reason
    return [
        record.results.get(item) or ev.Result(item, failure=FailureKind.CANCELLED, error=stopped_by)
        for item in range(len(job.items))
    ]
