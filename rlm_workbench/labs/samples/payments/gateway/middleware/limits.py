"""Refuses requests that are too large, or that the edge has marked as abusive."""

import json

from common.errors import InvalidRequest, TooManyRequests


def check(app, request):
    # TODO(P1): limit sign-in attempts for each account; the edge counts only by address.
    if request.headers.get("X-Edge-Verdict") == "throttle":
        raise TooManyRequests("slow down")
    if len(json.dumps(request.body)) > app.settings["gateway"]["body_limit"]:
        raise InvalidRequest("request too large")
