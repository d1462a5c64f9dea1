"""Ctrl+C while a run works. It waits for the next tick, where nothing is half done; a second one does not wait."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass
class _Interrupt:
    pending: bool = False
    at_once: bool = False


_interrupt = _Interrupt()  # signals reach only the main thread, so one is enough


@contextlib.contextmanager
def deferred() -> Iterator[None]:
    """Hold an interrupt until `check` is called, or the block ends. A handler of the user's own is left alone."""
    if not _in_main_thread() or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    try:
        signal.signal(signal.SIGINT, _handle)
        yield
    except KeyboardInterrupt:
        _interrupt.pending = False
        raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        swallowed, _interrupt.pending = _interrupt.pending, False
        if swallowed:
            raise KeyboardInterrupt


@contextlib.contextmanager
def at_once() -> Iterator[None]:
    """Let an interrupt through as it comes, for code that may take long and writes nothing to the journal."""
    if not _in_main_thread():
        yield
        return
    before, _interrupt.at_once = _interrupt.at_once, True
    try:
        yield
    finally:
        _interrupt.at_once = before


def check() -> None:
    """Raise the interrupt that is waiting, also one that other code caught and dropped."""
    if _interrupt.pending and _in_main_thread():
        raise KeyboardInterrupt


def _handle(*_: object) -> None:
    is_second, _interrupt.pending = _interrupt.pending, True
    if is_second or _interrupt.at_once:
        raise KeyboardInterrupt


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
