"""Device grants, replicated to every edge region."""

from dataclasses import dataclass

from common.ids import new_id


@dataclass(frozen=True)
class Grant:
    id: str
    user_id: str
    session_id: str
    device: str
    refresh: str
    expires: float


class GrantStore:
    def __init__(self, clock, seconds):
        self._clock = clock
        self._seconds = seconds
        self._grants = {}

    def create(self, user_id, session_id, device):
        expires = self._clock.now() + self._seconds
        grant = Grant(new_id("gr"), user_id, session_id, device, new_id("rf"), expires)
        self._grants[grant.id] = grant
        return grant

    def find(self, grant_id):
        grant = self._grants.get(grant_id)
        return grant if grant and grant.expires > self._clock.now() else None

    def find_by_refresh(self, refresh):
        # TODO(P2): index this.
        return next((self.find(g.id) for g in self._grants.values() if g.refresh == refresh), None)

    def for_session(self, session_id):
        return [grant for grant in self._grants.values() if grant.session_id == session_id]

    def rotate(self, grant):
        """A refresh token is good for one use."""
        self.discard(grant.id)
        return self.create(grant.user_id, grant.session_id, grant.device)

    def discard(self, grant_id):
        self._grants.pop(grant_id, None)

    def purge_expired(self):
        for grant_id in [key for key in self._grants if self.find(key) is None]:
            self.discard(grant_id)
