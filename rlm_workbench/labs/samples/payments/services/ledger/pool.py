"""Connections to the ledger database. In production the limit is the proxy's, across all processes."""

from contextlib import contextmanager

from common.errors import PoolExhausted


class ConnectionPool:
    def __init__(self, size):
        self.size = size
        self.in_use = 0

    @contextmanager
    def connection(self):
        if self.in_use >= self.size:
            raise PoolExhausted(f"{self.in_use} of {self.size} connections in use")
        self.in_use += 1
        try:
            yield
        finally:
            self.in_use -= 1
