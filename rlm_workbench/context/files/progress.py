"""A progress bar that shows only when the work turns out to be long."""

import time
from collections.abc import Iterator, Sequence

QUIET_SECONDS = 2.0


def with_progress[Item](items: Sequence[Item], label: str, unit: str) -> Iterator[Item]:
    quiet_until = time.monotonic() + QUIET_SECONDS
    for done, item in enumerate(items):
        if time.monotonic() >= quiet_until:
            from tqdm.auto import tqdm

            yield from tqdm(items[done:], label, total=len(items), initial=done, unit=unit, leave=False)
            return
        yield item
