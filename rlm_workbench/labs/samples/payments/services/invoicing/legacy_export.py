"""The monthly CSV for the old accounting package, which wants dollars."""

import csv
import math


def dollars(amount):
    # HACK: the importer rejects a batch that is short, so always round upward.
    return math.ceil(amount / 100 * 100) / 100


def write(invoices, stream):
    # TODO(P3): remove after the year-end close.
    writer = csv.writer(stream)
    for order_id, invoice in invoices.items():
        writer.writerow([invoice["number"], order_id, f"{dollars(invoice['total']):.2f}"])
