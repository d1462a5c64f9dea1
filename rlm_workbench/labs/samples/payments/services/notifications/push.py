"""Where to send push notifications for each session."""

from contextlib import suppress


class PushRegistry:
    def __init__(self):
        self.addresses = {}

    def register(self, session_id, address):
        self.addresses[session_id] = address

    def unregister(self, session_id):
        # FIXME(P3): the provider may still deliver queued notifications to a phone after logout.
        with suppress(KeyError):
            del self.addresses[session_id]
