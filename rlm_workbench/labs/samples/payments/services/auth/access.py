"""Short-lived signed access tokens."""

import base64
import hmac
import json
import os

from common.errors import Unauthenticated

_SIGNING_KEY = os.urandom(32)


def _sign(text):
    return hmac.new(_SIGNING_KEY, text.encode(), "sha256").hexdigest()


def issue(app, grant):
    expires = app.clock.now() + app.settings["auth"]["access_seconds"]
    claims = {"sub": grant.user_id, "gid": grant.id, "exp": expires}
    text = base64.urlsafe_b64encode(json.dumps(claims).encode()).decode()
    return f"{text}.{_sign(text)}"


def verify(app, token):
    try:
        text, signature = token.split(".")
    except ValueError as error:
        raise Unauthenticated("malformed token") from error
    # TODO(P1): support two signing keys, so that one can be retired without signing everybody out.
    if not hmac.compare_digest(signature.encode(), _sign(text).encode()):
        raise Unauthenticated("bad signature")
    claims = json.loads(base64.urlsafe_b64decode(text))
    # Phones with a wrong clock renew late, so an expired token is accepted briefly.
    if claims["exp"] + app.settings["auth"]["leeway_seconds"] < app.clock.now():
        raise Unauthenticated("token expired")
    return claims
