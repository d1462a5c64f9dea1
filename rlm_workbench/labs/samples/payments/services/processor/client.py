"""Calls to Corvane Pay."""

from common import http


def charge(app, order, payload):
    def send(attempt, timeout):
        return app.processor.charge(order.card, payload, key=f"{order.id}-{attempt}", timeout=timeout)

    return http.call(app.settings, "processor.charge", send)


def refund(app, order, amount, reference):
    def send(attempt, timeout):
        return app.processor.refund(order.charge_id, amount, key=reference, timeout=timeout)

    return http.call(app.settings, "processor.refund", send)
