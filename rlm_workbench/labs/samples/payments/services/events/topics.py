"""Queue topics."""

ORDER_PLACED = "order.placed"
ORDER_CAPTURED = "order.captured"
SESSION_ENDED = "session.ended"

# These talk to the mail and push providers, which prefer batches.
LOW_PRIORITY = {ORDER_CAPTURED, SESSION_ENDED}
