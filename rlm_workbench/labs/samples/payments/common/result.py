"""A value or a reason, for checks whose failure is an ordinary outcome."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    value: object = None
    reason: str = ""

    @property
    def ok(self):
        return not self.reason
