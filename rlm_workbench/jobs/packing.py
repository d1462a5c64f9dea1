"""Fitting items to requests: long ones are cut into pieces, and short ones are packed together."""

import math
from collections.abc import Callable, Hashable, Iterator

from rlm_workbench.jobs.budgeting import window_chars
from rlm_workbench.jobs.job import Batch, Part
from rlm_workbench.models import Limits

_USUAL_CHARS, _MOST_CHARS = 32_000, 200_000  # in one request
_USUAL_ITEMS, _MOST_ITEMS = 50, 200
_SHARE_OF_CALLS = 0.8  # the rest is left for retries
_TAG_CHARS = 30  # that the prompt puts round each item


def largest_batch(limits: Limits) -> int:
    """The most characters of items that one request to this model holds."""
    return window_chars(limits, 0.6, _MOST_CHARS)


def pieces(text: str, largest: int) -> Iterator[tuple[int, int]]:
    """The start and end of each piece of a text, cut at line ends where it has them."""
    start = 0
    while len(text) - start > largest:
        end = text.rfind("\n", start + largest // 2, start + largest) + 1 or start + largest
        yield start, end
        start = end
    yield start, len(text)


def pack(
    parts: list[Part], group: Callable[[Part], Hashable], largest: int, calls_left: int, most: int | None
) -> list[Batch]:
    """The parts in order, in batches that each hold one group, and no more than `most` parts if that is given.

    Small batches are answered better, so they grow only as far as the sub-calls that are left demand.
    """
    if most:
        return _packed(parts, group, min(_USUAL_CHARS, largest), most)
    for chars, count in _sizes(largest):
        batches = _packed(parts, group, chars, count)
        if len(batches) <= _SHARE_OF_CALLS * calls_left:
            break
    return batches


def batches_for(items: int, item_chars: float, largest: int, calls_left: int) -> int:
    """How many batches `pack` would make of so many items of one length."""
    for chars, count in _sizes(largest):
        batches = math.ceil(items / min(count, chars / (item_chars + _TAG_CHARS)))
        if batches <= _SHARE_OF_CALLS * calls_left:
            break
    return batches


def _sizes(largest: int) -> Iterator[tuple[int, int]]:
    """The characters and the items that a batch may hold, from the usual to the most."""
    chars, count = min(_USUAL_CHARS, largest), _USUAL_ITEMS
    yield chars, count
    while chars < largest or count < _MOST_ITEMS:
        chars, count = min(chars * 3 // 2, largest), min(count * 3 // 2, _MOST_ITEMS)
        yield chars, count


def _packed(parts: list[Part], group: Callable[[Part], Hashable], chars: int, count: int) -> list[Batch]:
    batches: list[Batch] = []
    room, present = 0, None
    for part in parts:
        length, own = len(part.text) + _TAG_CHARS, group(part)
        if length > room or own != present or len(batches[-1]) >= count:
            batches.append([])
            room, present = chars, own
        batches[-1].append(part)
        room -= length
    return batches
