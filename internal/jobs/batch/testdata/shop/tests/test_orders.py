import unittest

from billing import invoices
from shop import cart, orders


class Orders(unittest.TestCase):
    def test_total(self) -> None:
        self.assertEqual(str(cart.total(["0.10", "0.20"])), "0.30")

    def test_days_open(self) -> None:
        self.assertGreater(orders.days_open(), 365)

    def test_state(self) -> None:
        self.assertEqual(orders.state(None), "waiting")

    def test_invoice_number(self) -> None:
        self.assertRegex(invoices.number(7), r"^\d{4}-0007$")
