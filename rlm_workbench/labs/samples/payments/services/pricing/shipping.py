"""Delivery fees, which include any tax."""

FEES = {"standard": 595, "express": 1295, "collect": 0}
FREE_FROM = 7500


def fee(lines, delivery):
    if delivery not in FEES:
        raise ValueError(f"unknown delivery option {delivery!r}")
    if delivery == "standard" and sum(line.net for line in lines) >= FREE_FROM:
        return 0
    return FEES[delivery]
