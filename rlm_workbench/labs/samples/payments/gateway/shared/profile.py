"""The signed-in customer's profile."""

from gateway.messages import Response


def show(app, request, caller):
    def compute():
        return {"email": app.users.get(caller.user_id).email}

    return Response(200, app.responses.fetch(("profile", caller.user_id), compute))
