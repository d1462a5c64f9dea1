"""Policy for calls that leave our network."""

import logging

from common.errors import UpstreamTimeout

log = logging.getLogger("tally.http")


def call(settings, name, send):
    """Call `send(attempt, timeout)` until it answers or the attempts are used up."""
    policy = settings["http"]
    for attempt in range(1, policy["attempts"] + 1):
        try:
            return send(attempt, policy["timeout_seconds"])
        except TimeoutError as error:
            # TODO(P2): back off, with jitter.
            log.warning("%s timed out, attempt %d", name, attempt)
            last = error
    raise UpstreamTimeout(name) from last
