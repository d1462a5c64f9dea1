"""Converts totals for customers abroad."""

RATES = {"CAD": 1.3712, "EUR": 0.9187}


def convert(amount, code):
    # FIXME(P2): floats. This can be a cent or two away from what the customer's bank works out.
    rate = RATES.get(code)
    if rate is None:
        return None
    return round(amount / 100 * rate * 100)
