"""A worker's life: take the settings and the variables, then answer the host's requests until its pipe closes."""

import os
import sys
from typing import Any, Protocol

from rlm_workbench.sandbox.worker.cell import Cell
from rlm_workbench.sandbox.worker.channel import Channel


class Interpreter(Protocol):
    """What holds the namespace: CPython itself, or Monty."""

    def run(self, cell: Cell) -> None:
        """Run the cell's tree, and tell the cell of any exception."""

    def review(self, deep: bool) -> tuple[list[str], list[Any]]:
        """Restore the protected names, after changes in place too if `deep`. Gives those, and the last slices."""

    def names(self) -> dict[str, str]:
        """The cells' own variables, described."""

    def get(self, name: str) -> list[Any]:
        """The variable's encoded value in a list, which is empty if there is no such variable."""


def main() -> None:
    channel = Channel()
    try:
        interpreter = _start(channel)
    except Exception as problem:
        channel.send(problem=str(problem) or type(problem).__name__)
        channel.leave()
    try:
        channel.send(kind="ready")
        _serve(channel, interpreter)
    finally:
        channel.leave()


def _start(channel: Channel) -> Interpreter:
    settings = channel.read()
    backend, tools = settings["backend"], settings["tools"]
    if backend == "portable":
        from rlm_workbench.sandbox.worker.monty import Monty

        return Monty(channel, tools)

    from rlm_workbench.sandbox.worker.cpython import CPython

    if backend == "trusted":
        sys.path[:] = settings["path"]
        if sys.platform == "linux" and os.getppid() == settings["host"]:
            from rlm_workbench.sandbox.worker.lockdown import die_with_host

            die_with_host(settings["host"])
        interpreter = CPython(channel.read(), tools, confined=False)
    else:
        from rlm_workbench.sandbox.worker import lockdown

        lockdown.die_with_host(settings["host"])
        with open("/proc/self/statm", "rb") as memory:  # noqa: PTH123 (pathlib is slow to import)
            lockdown.restrict_files(settings["policy"])
            interpreter = CPython(channel.read(), tools, confined=True)
            resident = int(memory.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        lockdown.restrict_calls(settings["policy"], resident)
    channel.listen()
    return interpreter


def _serve(channel: Channel, interpreter: Interpreter) -> None:
    sources: dict[str, list[str]] = {}
    mutators_linger = False
    while True:
        match channel.receive():
            case ("run", code, seconds):
                cell = Cell(code, seconds, channel, sources)
                if cell.tree:
                    interpreter.run(cell)
                mutators_linger |= cell.leaves_mutators
                cell.report(*interpreter.review(deep=cell.may_mutate or mutators_linger))
            case ("names",):
                channel.send(names=interpreter.names())
            case ("get", name):
                try:
                    channel.send(found=interpreter.get(name))
                except Exception as problem:  # the cells' own classes may raise anything
                    channel.send(problem=str(problem))
