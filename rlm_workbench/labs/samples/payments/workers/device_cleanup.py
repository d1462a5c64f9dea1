"""Tidies up after a session. Safe to run twice."""

from services.auth import audit


def run(app, payload):
    app.push.unregister(payload["session"])
    for device in payload["devices"]:
        app.grants.discard(device["id"])
        audit.record(app, "device.removed", payload["user"], device=device["name"])
