"""A worker process, and the two threads that keep the host from ever blocking on its pipes."""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import IO, Any

from rlm_workbench.sandbox import wire
from rlm_workbench.sandbox.parcel import ParcelWriter

_BOOT = Path(__file__).parent / "worker" / "boot.py"
_WAIT = 0.02


class WorkerProcess:
    """Starts in the background, and is given its settings and then the variables."""

    def __init__(self, settings: dict[str, Any], variables: dict[str, Any], environment: dict[str, str]) -> None:
        self.failure: str | None = None  # why it could not be started
        self._backend = settings["backend"]
        self._opening = [settings, variables]
        self._child: subprocess.Popen[bytes] | None = None
        self._reaping = threading.RLock()
        self._closing = threading.Event()
        self._incoming: queue.Queue[dict[str, Any]] = queue.Queue(maxsize=4)
        self._outgoing: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._attend, args=(environment,), name="rlm-sandbox", daemon=True)
        self._reader.start()

    @property
    def alive(self) -> bool:
        return not self._closing.is_set()

    def send(self, parcel: bytes) -> None:
        self._outgoing.put(parcel)

    def receive(self) -> dict[str, Any] | None:
        """The next message, or None after a short wait. EOFError once there will be no more."""
        was_alive = self.alive
        try:
            return self._incoming.get(was_alive, _WAIT)
        except queue.Empty:
            if was_alive:
                return None
            raise EOFError from None

    def close(self) -> None:
        self._closing.set()
        self._outgoing.put(None)
        # The garbage collector may call this from one of our own threads, which must not wait for itself.
        if threading.current_thread().name == self._reader.name:
            self._kill()
            return
        if self._backend == "portable":
            self._reader.join(1)  # it sees its input end, and reaps the interpreter that it started
        self._kill()
        self._reader.join(5)

    def _attend(self, environment: dict[str, str]) -> None:
        """The worker's whole life. Linux ties a child to the thread that started it, so this one must last."""
        try:
            child = self._child = _spawn(self._backend, environment)
        except OSError as problem:
            self.failure = str(problem)
            self._closing.set()
            return
        assert child.stdin and child.stdout
        writer = threading.Thread(target=self._write, args=(child.stdin,), name=self._reader.name, daemon=True)
        writer.start()
        try:
            with contextlib.suppress(ValueError, RecursionError, OSError):
                while self.alive or self._backend == "portable":
                    self._deliver(wire.read_frame(child.stdout))
        finally:
            self._closing.set()
            self._outgoing.put(None)
            with self._reaping:
                self._kill()
                child.wait()
            child.stdout.close()
            writer.join()

    def _deliver(self, message: dict[str, Any]) -> None:
        while self.alive:
            with contextlib.suppress(queue.Full):
                return self._incoming.put(message, timeout=_WAIT)
        return None

    def _write(self, stream: IO[bytes]) -> None:
        try:
            with contextlib.suppress(OSError), stream:
                while self._opening:
                    ParcelWriter(stream, self._backend).dump(self._opening.pop(0))
                    stream.flush()
                while (parcel := self._outgoing.get()) is not None:
                    stream.write(parcel)
                    stream.flush()
        except Exception as problem:
            self.failure = f"the context holds something other than data ({problem})"
            self._kill()
        finally:
            self._opening.clear()

    def _kill(self) -> None:
        with self._reaping, contextlib.suppress(OSError):
            if self._child is None or self._child.returncode is not None:
                return
            if sys.platform == "win32":
                self._child.kill()
            else:
                os.killpg(self._child.pid, signal.SIGKILL)


def _spawn(backend: str, environment: dict[str, str]) -> subprocess.Popen[bytes]:
    # In a group of its own, the worker does not get the interrupts that are meant for the kernel.
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    return subprocess.Popen(
        [sys.executable, "-P", "-X", "utf8", *(["-S"] if backend == "confined" else []), str(_BOOT)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=environment,
        cwd="/" if backend == "confined" else None,
        start_new_session=True,
        creationflags=flags,
    )
