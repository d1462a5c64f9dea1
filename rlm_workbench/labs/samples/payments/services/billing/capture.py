"""Charges the card for an order and records the money."""

from services.events import publish
from services.ledger import postings
from services.processor import client, payload


def capture(app, order):
    # One transaction, so that a charge is never left without its ledger entry.
    with app.pool.connection():
        charge = client.charge(app, order, payload.build(app, order))
        postings.sale(app, order, charge["amount"])
        order.charge_id = charge["id"]
        order.move_to("captured")
    publish.order_captured(app, order)
