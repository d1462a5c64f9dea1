"""Refunds a returned piece."""

from common.errors import InvalidRequest, NotFound
from services.fulfillment import pieces
from services.ledger import postings
from services.processor import client
from services.tax import calculator


def refund_piece(app, order, sku, serial):
    if order.state != "captured":
        raise InvalidRequest("nothing has been charged")
    piece = next((p for p in pieces.of(order.cart) if (p.sku, p.serial) == (sku, serial)), None)
    if piece is None:
        raise NotFound("that item is not in the order")
    amount = piece.net + calculator.on(piece, order.cart.region)
    client.refund(app, order, amount, f"{order.id}-{sku}-{serial}")
    # FIXME(P1): a second call refunds nothing more, but posts to the ledger again.
    postings.refund(app, order, amount)
    return amount
