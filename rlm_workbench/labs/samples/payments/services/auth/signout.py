"""Ends sessions."""

from services.auth import audit
from services.events import publish


def end(app, session_id, reason):
    session = app.sessions.revoke(session_id)
    audit.record(app, "session.ended", session.user_id, reason=reason)
    publish.session_ended(app, session)


def end_all(app, user_id, reason):
    for session in app.sessions.for_user(user_id):
        end(app, session.id, reason)
