"""Sessions, held in the primary region."""

from dataclasses import dataclass

from common.ids import new_id


@dataclass
class Session:
    id: str
    user_id: str
    expires: float
    revoked: bool = False


class SessionStore:
    def __init__(self, clock, seconds):
        self._clock = clock
        self._seconds = seconds
        self._sessions = {}

    def create(self, user_id):
        session = Session(new_id("se"), user_id, self._clock.now() + self._seconds)
        self._sessions[session.id] = session
        return session

    def find(self, session_id):
        session = self._sessions.get(session_id)
        if session is None or session.revoked or session.expires <= self._clock.now():
            return None
        return session

    def for_user(self, user_id):
        return [s for s in self._sessions.values() if s.user_id == user_id and self.find(s.id)]

    def revoke(self, session_id):
        session = self._sessions[session_id]
        session.revoked = True
        return session

    def purge_expired(self):
        now = self._clock.now()
        self._sessions = {key: s for key, s in self._sessions.items() if s.expires > now}
