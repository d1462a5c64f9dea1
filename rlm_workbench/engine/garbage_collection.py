"""Putting off Python's full garbage collections while a cell's job runs.

Each walks all of litellm and stalls every request. Without this, the `batch` benchmark is a tenth slower.
"""

import contextlib
import gc
import threading
from collections.abc import Iterator

_RARELY = 200  # middle-aged collections between full ones; Python's own number is 10
_holder = threading.Lock()


@contextlib.contextmanager
def full_collections_put_off() -> Iterator[None]:
    """Of several jobs at once, the first changes the threshold and puts it back."""
    if not _holder.acquire(blocking=False):
        yield
        return
    young, middle, full = gc.get_threshold()
    try:
        gc.set_threshold(young, middle, max(full, _RARELY))
        yield
    finally:
        gc.set_threshold(young, middle, full)
        _holder.release()
