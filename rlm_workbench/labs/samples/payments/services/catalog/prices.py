"""Product prices, cached in each process."""

import json
import logging
from pathlib import Path

from common.errors import NotFound

log = logging.getLogger("tally.catalog")


class PriceBook:
    def __init__(self, clock, seconds):
        self._clock = clock
        self._seconds = seconds
        self._products = {}
        self._expires = 0

    def _reload(self):
        try:
            self._products = json.loads(Path(__file__).with_name("products.json").read_text(encoding="utf-8"))
        except (OSError, ValueError):
            log.warning("catalog unreadable; serving the previous prices")
        self._expires = self._clock.now() + self._seconds

    def get(self, sku):
        # FIXME(P2): two processes can show different prices for a few minutes after a change.
        if self._expires <= self._clock.now():
            self._reload()
        if sku not in self._products:
            raise NotFound(f"no product {sku}")
        return self._products[sku]
