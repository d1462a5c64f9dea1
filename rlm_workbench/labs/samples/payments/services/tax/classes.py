"""Tax classes."""

from collections import Counter
from typing import NamedTuple


class Taxable(NamedTuple):
    tax_class: str
    net: int


def by_class(lines):
    sums = Counter()
    for line in lines:
        sums[line.tax_class] += line.net
    return [Taxable(name, net) for name, net in sums.items()]
