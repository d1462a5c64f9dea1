"""Getting the panels' messages to a kernel that is busy. All that depends on ipykernel's insides is here.

A kernel reads no message while a cell runs, so ours alone are taken off its shell stream, and the rest stay in order.
While a run works, ours include what a page that has just loaded must ask before it shows any widget.
"""

import contextlib
import functools
import queue
import threading
from collections.abc import Callable, Iterator
from typing import Any

Handler = Callable[[Any], None]

_WIDGET_CONTROL = "jupyter.widget.control"  # the comm by which a page gets the state of every widget


class Inbox:
    """Calls each comm's handler in the main thread: at once if the kernel is idle, and otherwise from `poll`."""

    def __init__(self, kernel: Any) -> None:
        self.kernel = kernel
        self.handlers: dict[str, Handler] = {}  # by comm id
        self._arrived: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._is_at_work = False
        self._cell: dict[str, Any] | None = None  # the request that the kernel is known to be busy with
        self._is_in_a_button = False
        self._control_comms: set[str] = set()
        self._reader = getattr(kernel, "shell_channel_thread", None)
        if self._reader:
            self._reader.io_loop.add_callback(self._intercept)
        else:
            kernel.shell_stream.on_recv(self._receive_unthreaded, copy=False)

    def post(self, comm_id: str, content: Any) -> None:
        """Safe from any thread."""
        self._queue(lambda: self.handlers[comm_id](content) if comm_id in self.handlers else None)

    @contextlib.contextmanager
    def at_work(self) -> Iterator[None]:
        """While the block runs, and calls `poll`, a page that loads can get the panels back."""
        self._is_at_work, self._cell = True, None if self._is_in_a_button else self.kernel.get_parent("shell")
        try:
            yield
        finally:
            self._is_at_work = False

    def poll(self) -> None:
        if threading.current_thread() is threading.main_thread():
            if not self._reader:
                self.kernel.shell_stream.flush()  # both ways: a reply too waits on it while a cell runs
            self._deliver()

    def when_idle(self, work: Callable[[], None]) -> None:
        """Do this as a cell would be done: in the main thread, after any that is running, and open to an interrupt."""

        def interruptible() -> None:
            self.kernel.pre_handler_hook()
            self._is_in_a_button = True
            try:
                work()
            except KeyboardInterrupt:
                pass  # it has paused the run, and there is no cell to stop
            finally:
                self._is_in_a_button = False
                self.kernel.post_handler_hook()

        self.kernel.io_loop.add_callback(interruptible)

    def later(self, seconds: float, work: Callable[[], None]) -> None:
        """Do this in the main thread, once so long has passed and no cell is running."""
        self.kernel.io_loop.call_later(seconds, work)

    def _queue(self, work: Callable[[], None]) -> None:
        self._arrived.put(work)
        self.kernel.io_loop.add_callback(self._deliver)

    def _deliver(self) -> None:
        while not self._arrived.empty():
            self._arrived.get()()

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
            identities, parts = session.feed_identities(frames, copy=False)
            # This checks the signature. Reading the content too would use it up, so that the kernel could not.
            peeked = session.deserialize(parts, content=False, copy=False)
            if not self._is_ours(peeked["msg_type"], peeked["content"]):
                return False
            self._route(identities, session.deserialize(parts, copy=False))
        except ValueError, LookupError, TypeError:
            return False
        return True

    def _is_ours(self, kind: str, packed: bytes) -> bool:
        if kind not in ("comm_open", "comm_msg", "comm_close"):
            return self._is_at_work and kind == "kernel_info_request"
        content = self.kernel.session.unpack(packed)
        if kind == "comm_open":
            return self._is_at_work and content["target_name"] == _WIDGET_CONTROL
        is_for_panels = kind == "comm_msg" and content["comm_id"] in self.handlers
        return (is_for_panels and content["data"]["method"] == "custom") or content["comm_id"] in self._control_comms

    def _route(self, identities: list[bytes], message: dict[str, Any]) -> None:
        kind, content = message["msg_type"], message["content"]
        if kind == "kernel_info_request":
            self._give_kernel_info(identities, message)
        elif content["comm_id"] in self.handlers:
            self.post(content["comm_id"], content["data"]["content"])
        else:
            self._control_comms.add(content["comm_id"])
            self._queue(lambda: getattr(self.kernel.comm_manager, kind)(None, identities, message))

    def _give_kernel_info(self, identities: list[bytes], request: dict[str, Any]) -> None:
        """A page takes its request as answered once the kernel is idle after it. Then it is told the truth again."""
        kernel = self.kernel
        info = {"status": "ok", **kernel.kernel_info}
        kernel.session.send(kernel.shell_stream, "kernel_info_reply", info, request, identities)
        kernel._publish_status("idle", "shell", request)
        if self._cell:
            kernel._publish_status("busy", "shell", self._cell)


@functools.cache
def inbox_of(kernel: Any) -> Inbox | None:
    """None in a terminal, and in any kernel that could not be reached while it is busy."""
    reachable = getattr(kernel, "shell_channel_thread", None) or hasattr(kernel, "schedule_dispatch")
    return Inbox(kernel) if reachable and getattr(kernel, "shell_stream", None) else None
