"""An order and the states it moves through."""

from dataclasses import dataclass

from services.cart.model import Cart

NEXT = {"placed": {"captured", "declined", "cancelled"}, "captured": {"refunded"}}


@dataclass
class Order:
    id: str
    user_id: str
    cart: Cart
    card: str
    quoted: dict
    state: str = "placed"
    charge_id: str = ""

    def move_to(self, state):
        if state not in NEXT.get(self.state, ()):
            raise RuntimeError(f"order {self.id} cannot go from {self.state} to {state}")
        self.state = state
