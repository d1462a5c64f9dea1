"""Who a request is from."""

from typing import NamedTuple


class Principal(NamedTuple):
    user_id: str
    session_id: str
