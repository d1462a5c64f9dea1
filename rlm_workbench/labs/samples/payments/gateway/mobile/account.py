"""Session endpoints for the iOS and Android apps."""

from common.validation import require
from gateway.messages import Response
from services.auth import devices, signin, signout


def create(app, request, caller):
    require(request.body, email=str, password=str, device=str)
    session = signin.with_password(app, request.body["email"], request.body["password"])
    if "push_address" in request.body:
        app.push.register(session.id, request.body["push_address"])
    return Response(201, devices.enroll(app, session, request.body["device"]))


def renew(app, request, caller):
    require(request.body, refresh=str)
    return Response(200, devices.renew(app, request.body["refresh"]))


def destroy(app, request, caller):
    signout.end(app, caller.session_id, reason="user")
    return Response(204)
