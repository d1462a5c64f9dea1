import unittest

from tools.replay_order import replay


def order(*items, **fields):
    lines = [{"sku": sku, "quantity": quantity} for sku, quantity in items]
    return {"items": lines, "region": "north", "card": "card_4242", **fields}


class CheckoutTest(unittest.TestCase):
    def test_every_total_agrees(self):
        totals = replay(order(("PAN-IRN", 1), ("GLS-TUM", 6), ("TEA-BRK", 2)), "test")
        self.assertEqual(len(set(totals.values())), 1)

    def test_a_promotion_reaches_the_charge(self):
        totals = replay(order(("NAP-LIN", 8), promotion="WELCOME10"), "test")
        self.assertEqual(totals["charged"], totals["cart"])

    def test_production_settings_take_a_payment(self):
        self.assertEqual(replay(order(("TWL-WAF", 2)))["charged"], 4059)
