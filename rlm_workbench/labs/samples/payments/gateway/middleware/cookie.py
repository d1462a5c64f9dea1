"""Identifies a caller by the session cookie."""

from common.errors import Unauthenticated
from services.auth.principal import Principal


def identify(app, request):
    # TODO(P2): move to SameSite=Strict once the old in-app browser is gone; it drops the cookie on redirects.
    session = app.sessions.find(request.cookies.get("sid"))
    if session is None:
        raise Unauthenticated("please sign in")
    return Principal(session.user_id, session.id)
