"""Counters, flushed to the collector by the process supervisor."""

from collections import Counter


class Metrics:
    def __init__(self):
        self.counts = Counter()

    def increment(self, name, by=1):
        # TODO(P3): accept labels, so that callers stop building names from strings.
        self.counts[name] += by
