"""The ways in which work is cut short."""

from rlm_workbench.engine.events import Status


class Signal(Exception):
    """Not a fault in the code: the loop catches each of these."""


class Halt(Signal):
    """The run stops here, with its work kept, and can go on later."""

    def __init__(self, status: Status, reason: str) -> None:
        super().__init__(reason)
        self.status, self.reason = status, reason


class Limit(Signal):
    """The budget has no room for what was asked."""


class Refusal(Signal):
    """A rule turns an action back. The message tells the model what to do next."""

    def __init__(self, rule: str, message: str) -> None:
        super().__init__(message)
        self.rule, self.message = rule, message
