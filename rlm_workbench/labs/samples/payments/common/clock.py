"""Time, in a form that tests and replays can move."""

import time


class Clock:
    def __init__(self):
        self._offset = 0.0

    def now(self):
        return time.time() + self._offset

    def advance(self, seconds):
        self._offset += seconds
