"""Starts a session."""

from common.errors import Unauthenticated
from services.auth import audit, hashing


def with_password(app, email, password):
    user = app.users.by_email(email)
    # FIXME(P2): an unknown address answers faster than a wrong password.
    if user is None or user.locked or not hashing.matches(password, user.digest):
        app.metrics.increment("auth.refused")
        raise Unauthenticated("wrong email or password")
    audit.record(app, "session.started", user.id)
    return app.sessions.create(user.id)
