"""Customer accounts."""

from dataclasses import dataclass

from common.errors import InvalidRequest, NotFound
from common.ids import new_id
from services.auth import hashing


@dataclass
class User:
    id: str
    email: str
    digest: bytes
    locked: bool = False


class UserStore:
    def __init__(self):
        self._users = {}

    def add(self, email, password):
        if self.by_email(email):
            raise InvalidRequest("that address is already registered")
        user = User(new_id("us"), email.lower(), hashing.digest(password))
        self._users[user.id] = user
        return user

    def by_email(self, email):
        return next((user for user in self._users.values() if user.email == email.lower()), None)

    def get(self, user_id):
        try:
            return self._users[user_id]
        except KeyError:
            raise NotFound("no such customer") from None
