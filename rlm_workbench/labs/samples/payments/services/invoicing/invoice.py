"""Builds the invoice for an order."""

from services.invoicing.numbering import next_number
from services.tax import calculator


def issue(app, order):
    cart = order.cart
    rows = [
        {"sku": line.sku, "quantity": line.quantity, "net": line.net, "tax": calculator.on(line, cart.region)}
        for line in cart.lines
    ]
    invoice = {
        "number": next_number(app),
        "rows": rows,
        "shipping": cart.shipping,
        "extras": order.quoted["extras"],
        "total": sum(row["net"] + row["tax"] for row in rows) + cart.shipping + order.quoted["extras"],
    }
    app.invoices[order.id] = invoice
    return invoice
