"""Reading providers' limits from their headers, on a clock that the test sets."""

import time

import pytest

from rlm_workbench.models.rates import Rates, Usage

ONE = Usage(1, 100, 100)


def wait_after(limit, remaining, reset, what="requests"):
    rates, now = Rates(), time.monotonic()
    fields = {"limit": limit, "remaining": remaining, "reset": reset}
    rates.read({f"x-ratelimit-{name}-{what}": value for name, value in fields.items()}, rates.sent, now)
    assert rates.tokens_a_minute in (None, 6000)
    return max(0, rates.seconds_until_room(ONE, now))


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        (("60", "30", "30s"), 0),
        (("60", "0", "1m0s"), 2),
        (("6000", "0", "600ms", "tokens"), 0.032),
        (("1000", "18", "23h35m"), 0),  # a day's limit that has room
        (("1000", "0", "24h"), 60),  # the provider is asked again, and says what is wrong
        (("60", "0", "1800000000"), 2),
    ],
)
def test_a_request_waits_until_the_limit_has_room(headers, seconds):
    assert wait_after(*headers) == pytest.approx(seconds, abs=0.01)


@pytest.mark.parametrize(
    "headers",
    [
        ("inf", "0", "1s", "tokens"),
        ("-1", "-1", "0"),
        ("many", "", ""),
        ("60", "0", "9" * 400 + "s"),
        ("9", "nan", "T"),
    ],
)
def test_headers_that_make_no_sense_are_passed_over(headers):
    assert wait_after(*headers) == 0
