"""Getting the panels' messages to a kernel that is busy. All that depends on ipykernel's insides is here.

A kernel reads no message while a cell runs, so ours alone are taken off its shell stream, and the rest stay in order.
"""

import functools
import queue
import threading
from collections.abc import Callable
from typing import Any

import zmq

Handler = Callable[[Any], None]


class Inbox:
    """Calls each comm's handler in the main thread: at once if the kernel is idle, and otherwise from `poll`."""

    def __init__(self, kernel: Any) -> None:
        self.kernel = kernel
        self.handlers: dict[str, Handler] = {}  # by comm id
        self._arrived: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._reader = getattr(kernel, "shell_channel_thread", None)
        if self._reader:
            self._reader.io_loop.add_callback(self._intercept)
        else:
            kernel.shell_stream.on_recv(self._receive_unthreaded, copy=False)

    def post(self, comm_id: str, content: Any) -> None:
        """Safe from any thread."""
        self._arrived.put((comm_id, content))
        self.kernel.io_loop.add_callback(self._deliver)

    def poll(self) -> None:
        if threading.current_thread() is threading.main_thread():
            if not self._reader:
                self.kernel.shell_stream.flush(zmq.POLLIN)
            self._deliver()

    def when_idle(self, work: Callable[[], None]) -> None:
        """Do this as a cell would be done: in the main thread, after any that is running, and open to an interrupt."""

        def interruptible() -> None:
            self.kernel.pre_handler_hook()
            try:
                work()
            except KeyboardInterrupt:
                pass  # it has paused the run, and there is no cell to stop
            finally:
                self.kernel.post_handler_hook()

        self.kernel.io_loop.add_callback(interruptible)

    def _deliver(self) -> None:
        while not self._arrived.empty():
            comm_id, content = self._arrived.get()
            if handler := self.handlers.get(comm_id):
                handler(content)

    def _intercept(self) -> None:
        """ipykernel 7 reads the stream in a thread of its own, where this runs."""
        pass_on = self.kernel.shell_channel_thread_main

        async def receive(frames: list[Any]) -> None:
            if not self._take(frames):
                await pass_on(frames)

        self.kernel.shell_stream.on_recv(receive, copy=False)

    def _receive_unthreaded(self, frames: list[Any]) -> None:
        """ipykernel 6 reads the stream in the main thread: when it is idle, or when `poll` flushes it."""
        if not self._take(frames):
            self.kernel.schedule_dispatch(self.kernel.dispatch_shell, frames)

    def _take(self, frames: list[Any]) -> bool:
        session = self.kernel.session
        try:
            _, parts = session.feed_identities(frames, copy=False)
            # This checks the signature. Reading the content too would use it up, so that the kernel could not.
            message = session.deserialize(parts, content=False, copy=False)
            if message["msg_type"] != "comm_msg":
                return False
            content = session.unpack(message["content"])
            if content["comm_id"] not in self.handlers or content["data"]["method"] != "custom":
                return False
            session.deserialize(parts, copy=False)
            self.post(content["comm_id"], content["data"]["content"])
        except (ValueError, LookupError, TypeError):
            return False
        return True


@functools.cache
def inbox_of(kernel: Any) -> Inbox | None:
    """None in a terminal, and in any kernel that could not be reached while it is busy."""
    reachable = getattr(kernel, "shell_channel_thread", None) or hasattr(kernel, "schedule_dispatch")
    return Inbox(kernel) if reachable and getattr(kernel, "shell_stream", None) else None
