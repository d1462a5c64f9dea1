"""Turns a request into a priced cart."""

from common.errors import InvalidRequest
from services.cart.model import Cart, Line
from services.pricing import promotions, shipping


def build(app, body):
    lines = []
    for item in body["items"]:
        product = app.prices.get(item["sku"])
        if not 1 <= item["quantity"] <= 99:
            raise InvalidRequest("quantity must be between 1 and 99")
        lines.append(Line(item["sku"], item["quantity"], product["price"], product["tax_class"]))
    if not lines:
        raise InvalidRequest("the cart is empty")
    lines = promotions.apply(lines, body.get("promotion"))
    return Cart(
        lines=tuple(lines),
        region=body["region"],
        shipping=shipping.fee(lines, body.get("delivery", "standard")),
        currency=body.get("currency", "USD"),
        round_up=body.get("round_up", False),
    )
