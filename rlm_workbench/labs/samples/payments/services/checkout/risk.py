"""A first, cheap fraud check."""

REVIEW_ABOVE = 250_000
MOST_DECLINES = 3


def assess(app, user_id, amount):
    """Returns (allowed, reason)."""
    if amount > REVIEW_ABOVE:
        return False, "please call us to place an order of this size"
    declines = sum(order.user_id == user_id and order.state == "declined" for order in app.orders.values())
    if declines >= MOST_DECLINES:
        return False, "too many declined payments"
    return True, ""
