"""Notifications from Corvane Pay."""

import json
import logging

log = logging.getLogger("tally.webhooks")


def receive(app, raw):
    """Returns the HTTP status. The processor sends again on anything but 200."""
    # TODO(P0): verify the signature before this is routed from the internet.
    try:
        event = json.loads(raw)
        kind = event["type"]
    except (ValueError, KeyError, TypeError):
        log.error("unreadable webhook")
        return 400
    app.metrics.increment(f"webhook.{kind}")
    return 200
