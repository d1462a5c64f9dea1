"""An invoice as plain text."""

from common.money import display


def as_text(invoice):
    # TODO(P3): trade customers have asked for PDF.
    lines = [f"Invoice {invoice['number']}"]
    for row in invoice["rows"]:
        lines.append(f"{row['quantity']:>3} {row['sku']:<10}{display(row['net']):>10}{display(row['tax']):>9}")
    lines.append(f"Delivery {display(invoice['shipping'])}")
    if invoice["extras"]:
        lines.append(f"Other {display(invoice['extras'])}")
    lines.append(f"Total {display(invoice['total'])}")
    return "\n".join(lines)
