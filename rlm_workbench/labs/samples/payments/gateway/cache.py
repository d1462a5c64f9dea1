"""A short-lived cache of response bodies."""


class ResponseCache:
    def __init__(self, clock, seconds):
        self._clock = clock
        self._seconds = seconds
        self._entries = {}

    def fetch(self, key, compute):
        # FIXME(P2): entries are never evicted, not even at logout, so memory grows until the next deploy.
        expires, body = self._entries.get(key, (0, None))
        if expires <= self._clock.now():
            body = compute()
            self._entries[key] = (self._clock.now() + self._seconds, body)
        return body
