"""Asks the address service which region a postcode is in."""

from common import http
from common.errors import UpstreamTimeout


def resolve(app, service, postcode, fallback):
    try:
        return http.call(app.settings, "tax.region", lambda attempt, timeout: service(postcode, timeout))
    except UpstreamTimeout:
        app.metrics.increment("tax.region.fallback")
        return fallback
