"""The one place where tax is worked out. Takes anything with `net` and `tax_class`."""

from common.money import portion
from services.tax import rates


def on(taxable, region):
    return portion(taxable.net, rates.lookup(region, taxable.tax_class))


def total(taxables, region):
    return sum(on(taxable, region) for taxable in taxables)
