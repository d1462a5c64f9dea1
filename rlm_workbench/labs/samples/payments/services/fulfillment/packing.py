"""Packs an order into parcels."""

from services.fulfillment import pieces

PER_PARCEL = 12


def parcels(cart):
    # TODO(P3): pack by volume, and keep glass away from cast iron.
    physical = [piece for piece in pieces.of(cart) if piece.tax_class != "exempt"]
    return [physical[i : i + PER_PARCEL] for i in range(0, len(physical), PER_PARCEL)]
