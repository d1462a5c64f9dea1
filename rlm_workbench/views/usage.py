"""What a run has used."""

from dataclasses import dataclass

from rlm_workbench.journal.state import State


@dataclass(frozen=True)
class Usage:
    """`calls` counts answered sub-calls, and tokens every request. A fork counts nothing that it inherited.

    `dollars` is what was paid, or None where a price is unknown. `cached` replies cost nothing, and `dollars_saved`
    is what they cost at first. `estimated` says that some token counts are ours and not a provider's.
    """

    calls: int
    input_tokens: int
    output_tokens: int
    dollars: float | None
    seconds: float
    cached: int
    estimated: bool
    dollars_saved: float | None


def usage(state: State) -> Usage:
    own = [call for call in list(state.calls.values()) if not call.inherited]
    ends = [call.ended for call in own if call.ended]
    return Usage(
        calls=sum(call.spend.calls for call in own),
        input_tokens=sum(end.input_tokens for end in ends),
        output_tokens=sum(end.output_tokens for end in ends),
        dollars=_total([end.dollars for end in ends if end.source != "cache"]),
        seconds=round(state.seconds, 3),
        cached=sum(end.source == "cache" for end in ends),
        estimated=any(end.estimated for end in ends),
        dollars_saved=_total([end.dollars for end in ends if end.source == "cache"]),
    )


def _total(prices: list[float | None]) -> float | None:
    return None if None in prices else float(sum(price or 0 for price in prices))
