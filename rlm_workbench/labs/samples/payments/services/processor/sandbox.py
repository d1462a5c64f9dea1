"""An in-memory Corvane Pay that follows the published API."""

from common.errors import CardDeclined, InvalidRequest
from common.ids import new_id


class SandboxProcessor:
    def __init__(self):
        self.latency = 0.4
        self.charges = {}
        self.refunds = {}

    def _answer(self, record, timeout):
        if self.latency > timeout:
            raise TimeoutError(f"no response in {timeout}s")
        return record

    def charge(self, card, payload, key, timeout):
        if card.endswith("0002"):
            raise CardDeclined("insufficient funds")
        if "items" in payload and sum(item["amount"] for item in payload["items"]) != payload["amount"]:
            raise InvalidRequest("items do not add up to amount")
        record = self.charges.setdefault(key, {"id": new_id("ch"), "amount": payload["amount"]})
        return self._answer(record, timeout)

    def refund(self, charge_id, amount, key, timeout):
        record = self.refunds.setdefault(key, {"id": new_id("re"), "charge": charge_id, "amount": amount})
        return self._answer(record, timeout)
