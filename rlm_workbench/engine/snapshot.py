"""A copy of a worker's variables, taken before it is ended. A cell that reads a clock would not give them again."""

import contextlib
import json
import tempfile
import threading
import weakref
from typing import Any

from rlm_workbench.errors import Error
from rlm_workbench.sandbox import Sandbox

_IN_MEMORY = 8 * 2**20  # bytes; a larger copy goes to a private file with no name
_WAIT_SECONDS = 0.25  # a copy that takes longer goes on in the background


class Snapshot:
    def __init__(self, sandbox: Sandbox, through: int) -> None:
        """Copy the variables as they are after turn `through`, and then close the sandbox."""
        self.through = through
        self._names: dict[str, str] = {}
        self._places: dict[str, tuple[int, int]] = {}  # the offset and length of each one that is data
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._copying = threading.Thread(target=self._copy, args=[sandbox], name="rlm-snapshot", daemon=True)
        self._copying.start()
        self._copying.join(_WAIT_SECONDS)

    def names(self) -> dict[str, str]:
        """Each variable, with its type and size. Empty if the worker was lost before it said."""
        self._copying.join()
        return dict(self._names)

    def holds(self, name: str) -> bool:
        self._copying.join()
        return name in self._places

    def encoded(self, name: str) -> Any:
        """The value of a variable that it `holds`."""
        offset, length = self._places[name]
        self._file.seek(offset)
        return json.loads(self._file.read(length))

    def _copy(self, sandbox: Sandbox) -> None:
        with contextlib.closing(sandbox):
            self._names = sandbox.names()
            for name in self._names:
                # What is not data, such as a function, is made again by running the cells.
                with contextlib.suppress(Error, KeyError, OSError):
                    data = json.dumps(sandbox.export(name)).encode()
                    self._places[name] = self._file.tell(), self._file.write(data)
