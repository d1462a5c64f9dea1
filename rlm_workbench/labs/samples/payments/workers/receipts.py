"""Issues the invoice and mails it."""

import logging

from services.invoicing import invoice, render

log = logging.getLogger("tally.receipts")


def run(app, payload):
    order = app.orders[payload["order"]]
    if order.id in app.invoices:
        return
    text = render.as_text(invoice.issue(app, order))
    if not app.outbox.send(app.users.get(payload["user"]).email, f"Your order {order.id}", text):
        log.warning("receipt for %s was not sent", order.id)
