import unittest

from common.money import allocate, display, portion


class MoneyTest(unittest.TestCase):
    def test_halves_round_up(self):
        self.assertEqual(portion(50, "0.01"), 1)

    def test_allocation_loses_nothing(self):
        self.assertEqual(allocate(100, [1, 1, 1]), [34, 33, 33])

    def test_negative_amounts_display(self):
        self.assertEqual(display(-1205), "-$12.05")
