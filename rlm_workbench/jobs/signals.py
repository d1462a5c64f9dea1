"""The ways in which work is cut short."""

from rlm_workbench.journal import events as ev
from rlm_workbench.journal.kinds import LimitKind, Rule, Status
from rlm_workbench.models import FailureKind


class Signal(Exception):
    """Not a fault in the code. A cell's host catches Refusal, it or the loop Limit, and the driver Halt."""


class Halt(Signal):
    """The run stops here, with its work kept, and can go on later."""

    def __init__(self, status: Status, reason: str, failure: FailureKind | None = None) -> None:
        super().__init__(reason)
        self.status, self.reason, self.failure = status, reason, failure


class Limit(Signal):
    """The budget has no room for what was asked. `event` says so in the journal."""

    def __init__(self, kind: LimitKind, reason: str, shared: bool = False) -> None:
        super().__init__(reason)
        self.event = ev.Limited(reason, kind, shared)


class Refusal(Signal):
    """A rule turns an action back. The message tells the model what to do next."""

    def __init__(self, rule: Rule, message: str) -> None:
        super().__init__(message)
        self.rule, self.message = rule, message
