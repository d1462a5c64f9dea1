"""Accepts an order. The card is charged by a worker."""

from common.errors import CardDeclined
from common.ids import new_id
from services.cart import builder, summary
from services.checkout import risk
from services.checkout.order import Order
from services.events import publish


def place_order(app, user_id, body):
    cart = builder.build(app, body)
    quoted = summary.summarize(app, cart)
    allowed, reason = risk.assess(app, user_id, quoted["total"])
    if not allowed:
        raise CardDeclined(reason)
    order = Order(body.get("reference") or new_id("or"), user_id, cart, body["card"], quoted)
    with app.pool.connection():
        # FIXME(P1): a client that reuses a reference overwrites the earlier order.
        app.orders[order.id] = order
    publish.order_placed(app, order)
    return order
