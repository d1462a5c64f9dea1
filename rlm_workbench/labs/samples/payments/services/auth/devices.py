"""Gives an app its tokens, at sign-in and afterwards."""

from common.errors import Unauthenticated
from services.auth import access, audit


def _pair(app, grant):
    return {"access": access.issue(app, grant), "refresh": grant.refresh}


def enroll(app, session, device):
    grant = app.grants.create(session.user_id, session.id, device)
    audit.record(app, "device.enrolled", session.user_id, device=device)
    return _pair(app, grant)


def renew(app, refresh):
    grant = app.grants.find_by_refresh(refresh)
    if grant is None:
        raise Unauthenticated("please sign in")
    if app.users.get(grant.user_id).locked:
        raise Unauthenticated("account locked")
    app.metrics.increment("auth.renewed")
    return _pair(app, app.grants.rotate(grant))
