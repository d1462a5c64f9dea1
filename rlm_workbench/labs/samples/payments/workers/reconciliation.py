"""Nightly: lists orders whose invoice and ledger entry differ."""


def run(app):
    tolerance = app.settings["reconciliation"]["tolerance"]
    exceptions = []
    # TODO(P1): compare with the processor's settlement file as well.
    for order_id, invoice in app.invoices.items():
        difference = app.journal.amount(order_id, "sale", "receivable") - invoice["total"]
        if abs(difference) > tolerance:
            exceptions.append((order_id, difference))
    return exceptions
