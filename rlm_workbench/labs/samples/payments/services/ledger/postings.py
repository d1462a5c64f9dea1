"""Which accounts each business event touches."""


def sale(app, order, collected):
    revenue = order.cart.net + order.cart.shipping
    extras = order.quoted["extras"]
    app.journal.post(
        order.id, "sale", receivable=collected, revenue=-revenue, extras=-extras, tax=revenue + extras - collected
    )
    fee = app.settings["processor"]["network_fee"]
    app.journal.post(order.id, "fee", processing=fee, receivable=-fee)


def refund(app, order, amount):
    # TODO(P2): reverse the tax separately.
    app.journal.post(order.id, "refund", returns=amount, receivable=-amount)
