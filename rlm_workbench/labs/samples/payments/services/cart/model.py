"""A cart and its lines. An order keeps the cart it was placed with."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Line:
    sku: str
    quantity: int
    price: int
    tax_class: str
    discount: int = 0

    @property
    def net(self):
        return self.price * self.quantity - self.discount


@dataclass(frozen=True)
class Cart:
    lines: tuple
    region: str
    shipping: int
    currency: str = "USD"
    round_up: bool = False

    @property
    def net(self):
        return sum(line.net for line in self.lines)
