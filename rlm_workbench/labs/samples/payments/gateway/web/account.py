"""Session endpoints for browsers."""

from common.validation import require
from gateway.messages import Response
from services.auth import signin, signout


def login(app, request, caller):
    require(request.body, email=str, password=str)
    session = signin.with_password(app, request.body["email"], request.body["password"])
    return Response(200, cookies={"sid": session.id})


def logout(app, request, caller):
    if request.body.get("everywhere"):
        signout.end_all(app, caller.user_id, reason="user")
    else:
        signout.end(app, caller.session_id, reason="user")
    return Response(204, cookies={"sid": ""})
