"""Feature flags."""


class Flags:
    def __init__(self, values):
        self._values = values

    def on(self, name):
        try:
            return bool(self._values[name])
        except KeyError:
            return False
