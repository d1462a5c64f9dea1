"""Promotion codes."""

from dataclasses import replace

from common.errors import InvalidRequest
from common.money import allocate, portion
from common.result import Result

CODES = {"WELCOME10": ("0.10", 0), "TABLE15": ("0.15", 7500)}


def check(code, subtotal):
    if code not in CODES:
        return Result(reason="that code is not recognized")
    rate, minimum = CODES[code]
    if subtotal < minimum:
        return Result(reason="the order is below this code's minimum")
    return Result(portion(subtotal, rate))


def apply(lines, code):
    if not code:
        return lines
    # TODO(P2): gift cards should not be discounted.
    weights = [line.net for line in lines]
    result = check(code.upper(), sum(weights))
    if not result.ok:
        raise InvalidRequest(result.reason)
    shares = allocate(result.value, weights)
    return [replace(line, discount=share) for line, share in zip(lines, shares, strict=True)]
