"""Amounts are integers in the currency's minor unit."""

from decimal import ROUND_HALF_UP, Decimal


def portion(amount, rate):
    """`rate` of `amount`, to the nearest minor unit."""
    return int((Decimal(amount) * Decimal(rate)).quantize(Decimal(1), ROUND_HALF_UP))


def allocate(amount, weights):
    """Split `amount` in proportion to `weights`, by largest remainder."""
    whole = sum(weights)
    if whole == 0:
        return [0] * len(weights)
    shares = [amount * weight // whole for weight in weights]
    ranked = sorted(range(len(weights)), key=lambda i: -(amount * weights[i] % whole))
    for i in ranked[: amount - sum(shares)]:
        shares[i] += 1
    assert sum(shares) == amount
    return shares


def display(amount):
    # TODO(P3): format by locale.
    sign = "-" if amount < 0 else ""
    return f"{sign}${abs(amount) // 100}.{abs(amount) % 100:02d}"
