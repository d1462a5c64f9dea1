"""Keeping connections within the process's limit on open files, which is 256 for a script on macOS."""

import asyncio
import contextlib
import os
import sys
from collections import Counter
from collections.abc import AsyncIterator

_SPARE = 32  # for workers, journals and the user's own code
_ENDPOINTS = 3  # whose idle connections there is room for
_PLENTY = 100_000


class Connections:
    """Shares the free files out among all endpoints. It lives on the event loop.

    litellm keeps each connection open after its reply, in a pool for each provider. So where files are few, only some
    of an endpoint's requests may leave theirs open.
    """

    def __init__(self) -> None:
        free = _free_files()
        self._most_kept = free // 16
        self._room = asyncio.Semaphore(max(4, free - _ENDPOINTS * self._most_kept))
        self._kept: Counter[str] = Counter()

    @contextlib.asynccontextmanager
    async def one(self, endpoint: str) -> AsyncIterator[bool]:
        """Wait for room for a connection. Gives whether it may stay open afterwards."""
        async with self._room:
            stays_open = self._kept[endpoint] < self._most_kept
            self._kept[endpoint] += stays_open
            try:
                yield stays_open
            finally:
                self._kept[endpoint] -= stays_open


def _free_files() -> int:
    if sys.platform == "win32":
        return _PLENTY
    import resource

    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if limit == resource.RLIM_INFINITY or limit > _PLENTY:
        return _PLENTY
    return limit - len(os.listdir("/dev/fd")) - _SPARE  # noqa: PTH208
