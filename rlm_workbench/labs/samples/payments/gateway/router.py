"""Finds the handler for a request and establishes who is calling."""

from common.errors import NotFound
from gateway.middleware import bearer, cookie, limits
from gateway.middleware.errors import as_response
from gateway.mobile import account as mobile_account
from gateway.mobile import v1
from gateway.shared import orders, profile
from gateway.web import account as web_account

ROUTES = {
    ("POST", "/login"): (None, web_account.login),
    ("POST", "/logout"): (cookie.identify, web_account.logout),
    ("GET", "/account"): (cookie.identify, profile.show),
    ("GET", "/orders"): (cookie.identify, orders.history),
    ("POST", "/cart"): (cookie.identify, orders.preview),
    ("POST", "/checkout"): (cookie.identify, orders.submit),
    ("POST", "/m/v1/session"): (None, v1.gone),
    ("DELETE", "/m/v1/session"): (None, v1.gone),
    ("POST", "/m/v2/session"): (None, mobile_account.create),
    ("PUT", "/m/v2/session"): (None, mobile_account.renew),
    ("DELETE", "/m/v2/session"): (bearer.identify, mobile_account.destroy),
    ("GET", "/m/v2/me"): (bearer.identify, profile.show),
    ("GET", "/m/v2/orders"): (bearer.identify, orders.history),
    ("POST", "/m/v2/cart"): (bearer.identify, orders.preview),
    ("POST", "/m/v2/checkout"): (bearer.identify, orders.submit),
}


@as_response
def handle(app, request):
    limits.check(app, request)
    route = ROUTES.get((request.method, request.path))
    if route is None:
        raise NotFound(request.path)
    identify, handler = route
    caller = identify(app, request) if identify else None
    return handler(app, request, caller)
