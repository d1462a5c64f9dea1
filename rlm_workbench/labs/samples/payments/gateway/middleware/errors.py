"""Turns exceptions into responses."""

import functools
import logging

from common.errors import TallyError
from gateway.messages import Response

log = logging.getLogger("tally.gateway")


def as_response(handler):
    @functools.wraps(handler)
    def wrapped(app, request):
        try:
            return handler(app, request)
        except TallyError as error:
            app.metrics.increment(f"http.{error.status}")
            return Response(error.status, {"error": str(error)})
        except Exception:
            log.exception("unhandled error on %s", request.path)
            return Response(500, {"error": "something went wrong"})

    return wrapped
