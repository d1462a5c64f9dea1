"""Identifies a caller by the Authorization header."""

from common.errors import Unauthenticated
from services.auth import access
from services.auth.principal import Principal


def identify(app, request):
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme != "Bearer":
        raise Unauthenticated("no bearer token")
    claims = access.verify(app, token)
    grant = app.grants.find(claims["gid"])
    if grant is None:
        raise Unauthenticated("access has been revoked")
    return Principal(grant.user_id, grant.session_id)
