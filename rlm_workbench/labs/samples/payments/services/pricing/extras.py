"""Amounts added after tax."""

from common.money import portion

SURCHARGE_RATE = "0.0003"


def donation(app, cart, payable):
    if cart.round_up and app.flags.on("round_up"):
        return -payable % 100
    return 0


def surcharge(app, payable):
    # TODO(P2): legal review for each region before this goes any further.
    return portion(payable, SURCHARGE_RATE) if app.flags.on("card_surcharge") else 0


def total(app, cart, payable):
    return donation(app, cart, payable) + surcharge(app, payable)
