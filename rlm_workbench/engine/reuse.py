"""Which replies a cell's own prompts may use again.

The same prompt twice is two samples, so a reply serves once. But a cell that went wrong is usually run again, mended,
and must not pay again: its replies are free to serve once more.
"""

from dataclasses import dataclass, field

from rlm_workbench.journal.turns import JobRecord, Turn


@dataclass
class Taken:
    """The sub-calls and child runs whose replies have served."""

    calls: set[int] = field(default_factory=set)
    child_runs: set[str] = field(default_factory=set)

    @classmethod
    def before(cls, turns: list[Turn], tool: int) -> Taken:
        """Those taken when the last of these turns makes its `tool`th call."""
        taken, (*earlier, present) = cls(), turns
        for index, job in present.jobs.items():
            if index < tool:
                taken.add(job)
        for turn in earlier:
            if turn.ran is None or turn.ran.error or turn.ran.killed:
                continue
            failed = {job.started.items[item].digest for job in turn.jobs.values() for item in job.unfinished_items()}
            # If one copy of a repeated prompt failed, the others stay taken, so its retry gets a new reply.
            only = failed if failed or turn.refusals else None
            for job in turn.jobs.values():
                taken.add(job, only)
        return taken

    def add(self, job: JobRecord, only: set[str] | None = None) -> None:
        """Take a job's replies, or `only` those for the items with these digests."""
        for result in job.results.values():
            if only is None or job.started.items[result.item].digest in only:
                self.calls.update(result.calls)
                self.child_runs.add(result.child_run)
