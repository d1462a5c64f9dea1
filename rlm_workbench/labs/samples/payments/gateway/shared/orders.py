"""Cart and order endpoints, the same for every client."""

from common.validation import require
from gateway.messages import Response
from services.cart import builder, summary
from services.checkout.place import place_order


def preview(app, request, caller):
    require(request.body, items=list, region=str)
    return Response(200, summary.summarize(app, builder.build(app, request.body)))


def submit(app, request, caller):
    require(request.body, items=list, region=str, card=str)
    order = place_order(app, caller.user_id, request.body)
    return Response(202, {"order": order.id})


def history(app, request, caller):
    # TODO(P2): paginate.
    mine = [order for order in app.orders.values() if order.user_id == caller.user_id]
    return Response(200, {"orders": [{"id": order.id, "state": order.state} for order in mine]})
