"""Domain events. Payloads are self-contained, so that a consumer need not call back."""

from services.events.topics import LOW_PRIORITY, ORDER_CAPTURED, ORDER_PLACED, SESSION_ENDED


def _send(app, topic, payload):
    delay = app.settings["workers"]["low_priority_delay"] if topic in LOW_PRIORITY else 0
    app.queue.publish(topic, payload, delay)


def order_placed(app, order):
    _send(app, ORDER_PLACED, {"order": order.id})


def order_captured(app, order):
    _send(app, ORDER_CAPTURED, {"order": order.id, "user": order.user_id})


def session_ended(app, session):
    devices = [{"id": grant.id, "name": grant.device} for grant in app.grants.for_session(session.id)]
    _send(app, SESSION_ENDED, {"session": session.id, "user": session.user_id, "devices": devices})
