"""The figures beside the Pay button."""

from services.pricing import currency, extras
from services.tax import calculator, classes


def summarize(app, cart):
    tax = calculator.total(classes.by_class(cart.lines), cart.region)
    payable = cart.net + cart.shipping + tax
    added = extras.total(app, cart, payable)
    figures = {"goods": cart.net, "shipping": cart.shipping, "tax": tax, "extras": added, "total": payable + added}
    if cart.currency != "USD" and app.flags.on("local_currency"):
        figures["approximately"] = currency.convert(figures["total"], cart.currency)
    return figures
