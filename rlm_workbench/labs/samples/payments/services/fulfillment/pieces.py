"""The physical pieces of an order, each of which can be packed or returned alone."""

from typing import NamedTuple

from common.money import allocate


class Piece(NamedTuple):
    sku: str
    serial: int
    net: int
    tax_class: str


def of(cart):
    return [
        Piece(line.sku, serial, net, line.tax_class)
        for line in cart.lines
        for serial, net in enumerate(allocate(line.net, [1] * line.quantity), start=1)
    ]
