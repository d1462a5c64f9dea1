"""Runs a cell somewhere safe and relays its calls to the host."""

from rlm_workbench.sandbox.backends import choose, guidance, open_sandbox, self_test
from rlm_workbench.sandbox.codec import decode, encode
from rlm_workbench.sandbox.interface import Call, Displayed, EndCell, Outcome, Sandbox, Slice, ToolError

__all__ = [
    "Call",
    "Displayed",
    "EndCell",
    "Outcome",
    "Sandbox",
    "Slice",
    "ToolError",
    "choose",
    "decode",
    "encode",
    "guidance",
    "open_sandbox",
    "self_test",
]
