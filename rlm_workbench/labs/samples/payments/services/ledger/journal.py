"""The double-entry journal. Debits are positive."""


class UnbalancedEntry(Exception):
    pass


class Journal:
    def __init__(self):
        self.entries = []

    def post(self, order_id, kind, **amounts):
        if sum(amounts.values()) != 0:
            raise UnbalancedEntry(f"{kind} for {order_id}: {amounts}")
        self.entries.append({"order": order_id, "kind": kind, "amounts": amounts})

    def amount(self, order_id, kind, account):
        matching = (e for e in self.entries if e["order"] == order_id and e["kind"] == kind)
        return sum(entry["amounts"].get(account, 0) for entry in matching)
