"""The passes, turns and jobs of a run, as its state holds them."""

from dataclasses import dataclass, field

from rlm_workbench.journal import events as ev
from rlm_workbench.journal.kinds import Author, Finding, JobKind


@dataclass
class Pass:
    number: int
    started: ev.PassStarted
    first_turn: int

    @property
    def name(self) -> str:
        return self.started.name


@dataclass
class JobRecord:
    """A job, with the latest result of each item that has one."""

    started: ev.JobStarted
    results: dict[int, ev.Result] = field(default_factory=dict)
    _with_a_value: set[int] = field(default_factory=set)

    def add(self, results: list[ev.Result]) -> None:
        self.results.update((result.item, result) for result in results)
        self._with_a_value.update(result.item for result in results if not result.failure)

    def finding(self, item: int) -> Finding:
        return self.results[item].finding if item in self.results else Finding.UNEXAMINED

    def unfinished_items(self) -> list[int]:
        """The items that failed, or that nothing has come for."""
        if len(self._with_a_value) == len(self.started.items):
            return []
        return [item for item in range(len(self.started.items)) if item not in self._with_a_value]


@dataclass
class Turn:
    number: int
    in_pass: Pass
    began: float
    proposed: ev.Proposed | None = None  # None for a turn that the user began
    cell: ev.CellStarted | None = None
    ran: ev.CellRan | None = None
    rejected: ev.Rejected | None = None
    told: list[str] = field(default_factory=list)
    tools: list[ev.ToolCalled] = field(default_factory=list)
    jobs: dict[int, JobRecord] = field(default_factory=dict)  # by the index of the tool call that started each
    refusals: list[ev.Refused] = field(default_factory=list)

    @property
    def code(self) -> str | None:
        """The cell that ran, or else the one proposed."""
        if self.cell:
            return self.cell.code
        return self.proposed.code if self.proposed else None

    @property
    def by(self) -> Author:
        return self.cell.by if self.cell else Author.MODEL

    @property
    def is_open(self) -> bool:
        return self.code is not None and not (self.ran or self.rejected)

    def add_tool_call(self, called: ev.ToolCalled) -> None:
        """Record a tool call. It takes the place of what an interrupted try at the cell did from there on."""
        job = self.jobs.get(called.index)
        if called.index < len(self.tools):
            self.keep_tool_calls(called.index)
        self.tools.append(called)
        if called.job is None:
            self.jobs.pop(called.index, None)
        elif job and job.started.id == called.job:
            self.jobs[called.index] = job
        else:  # nothing shows that its items got results, so it stands as one item that has none
            item = ev.JobItem(f"a call of {called.name}", digest=called.key)
            unknown = ev.JobStarted(id=0, turn=self.number, tool=called.index, kind=JobKind.UNKNOWN, items=[item])
            self.jobs[called.index] = JobRecord(unknown)

    def keep_tool_calls(self, count: int) -> None:
        """Forget all but the first `count` tool calls, and their jobs."""
        del self.tools[count:]
        self.jobs = {index: job for index, job in self.jobs.items() if index < count}
