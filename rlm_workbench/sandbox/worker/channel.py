"""The worker's end of the pipes to the host."""

import os
import queue
import threading
from collections.abc import Callable
from typing import Any, NoReturn

from rlm_workbench.sandbox import wire


class Channel:
    """Takes over standard input and output, so that nothing a cell prints or reads can touch the messages."""

    def __init__(self) -> None:
        self.before_leaving: Callable[[], None] = lambda: None
        self._input = os.fdopen(os.dup(0), "rb")
        # A frame of output fits the buffer whole, so a cell that is stopped while printing cannot tear it.
        self._output = os.fdopen(os.dup(1), "wb", buffering=2**16)
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 1)
        os.close(nowhere)

    def send(self, **message: Any) -> None:
        wire.write_frame(self._output, message)

    def read(self) -> Any:
        """The next message, before `listen` is called."""
        return wire.ParcelReader(self._input).load()

    def listen(self) -> None:
        """Read in the background from now on, so as to notice the host's end even during a cell."""
        threading.Thread(target=self._listen, daemon=True).start()

    def receive(self) -> Any:
        """The next message, after `listen` is called."""
        return self._messages.get()

    def leave(self) -> NoReturn:
        try:
            self.before_leaving()
        finally:
            os._exit(0)

    def _listen(self) -> None:
        try:
            while True:
                self._messages.put(self.read())
        finally:
            self.leave()
