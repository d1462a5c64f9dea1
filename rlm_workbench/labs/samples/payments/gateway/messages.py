"""Requests and responses, as handlers see them."""

from dataclasses import dataclass, field


@dataclass
class Request:
    method: str
    path: str
    body: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)
    cookies: dict = field(default_factory=dict)


@dataclass
class Response:
    status: int = 200
    body: dict = field(default_factory=dict)
    cookies: dict = field(default_factory=dict)
