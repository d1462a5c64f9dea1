"""Outgoing mail."""


class Outbox:
    def __init__(self):
        self.sent = []

    def send(self, address, subject, text):
        if "@" not in address:
            return False
        self.sent.append({"from": "orders@brindlewick.example", "to": address, "subject": subject, "text": text})
        return True
