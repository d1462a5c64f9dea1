"""The exception that users see."""

from rlm_workbench.printable import printable


class Error(Exception):
    """A mistake of set-up or input. The message names the cause and the remedy."""

    def __str__(self) -> str:
        return printable(super().__str__())
