"""Checks on request bodies."""

from common.errors import InvalidRequest


def require(body, **types):
    """Report every bad field at once, so that a form can mark them all."""
    problems = []
    for name, kind in types.items():
        if name not in body:
            problems.append(f"{name} is missing")
        elif not isinstance(body[name], kind):
            problems.append(f"{name} must be {kind.__name__}")
    if problems:
        raise InvalidRequest("; ".join(problems))
