"""The security audit trail."""


def record(app, event, user_id, **details):
    app.audit.append({"at": app.clock.now(), "event": event, "user": user_id, **details})
