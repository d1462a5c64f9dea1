"""Bytes that may be wanted later, such as a PDF's for drawing its pages. They wait in a temporary file."""

import tempfile
import threading
import weakref
from collections.abc import Callable

_IN_MEMORY = 16 << 20
_FULL = 256 << 20  # a file goes when all that it holds is let go, so no one file may grow for ever


class _Store:
    def __init__(self) -> None:
        self.file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self.size = 0
        weakref.finalize(self, self.file.close)


_lock = threading.Lock()
_latest: Callable[[], _Store | None] = lambda: None  # noqa: E731


def stash(data: bytes) -> Callable[[], bytes]:
    """Returns a function that gives the bytes back, whatever has become of the file that they came from."""
    global _latest
    with _lock:
        latest = _latest()
        store = latest if latest and latest.size < _FULL else _Store()
        _latest, start, size = weakref.ref(store), store.size, len(data)
        store.file.seek(start)
        store.size += store.file.write(data)

    def read() -> bytes:
        with _lock:
            store.file.seek(start)
            return store.file.read(size)

    return read
