"""Charges newly placed orders."""

from common.errors import CardDeclined
from services.billing.capture import capture


def run(app, payload):
    order = app.orders[payload["order"]]
    if order.state != "placed":
        return
    try:
        capture(app, order)
    except CardDeclined:
        order.move_to("declined")
