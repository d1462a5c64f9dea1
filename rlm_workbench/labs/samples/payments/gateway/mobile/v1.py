"""The first mobile API, whose tokens never expired and could not be revoked."""

from gateway.messages import Response


def gone(app, request, caller):
    # TODO(P3): delete when fewer than 100 calls a day arrive.
    app.metrics.increment("mobile.v1")
    return Response(410, {"error": "please update the app"})
