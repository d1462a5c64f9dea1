"""Invoice numbers, which must have no gaps."""


def next_number(app):
    # FIXME(P1): two workers can take the same number. Use a database sequence.
    return f"INV-{len(app.invoices) + 1:07d}"
