"""The body of a charge request, at the data level that our merchant account uses."""

from services.fulfillment import pieces
from services.tax import calculator


def _basic(order):
    return {"amount": order.quoted["total"]}


def _with_tax(order):
    return {**_basic(order), "tax": order.quoted["tax"]}


def _itemized(order):
    cart = order.cart
    items = [{"code": p.sku, "amount": p.net + calculator.on(p, cart.region)} for p in pieces.of(cart)]
    for code, amount in (("FREIGHT", cart.shipping), ("OTHER", order.quoted["extras"])):
        if amount:
            items.append({"code": code, "amount": amount})
    return {"amount": sum(item["amount"] for item in items), "items": items}


BUILDERS = {1: _basic, 2: _with_tax, 3: _itemized}


def build(app, order):
    return {"currency": "USD", **BUILDERS[app.settings["processor"]["data_level"]](order)}
