"""A model's prices, and what a reply cost."""

import datetime
import re
from typing import Any

from rlm_workbench.models.library import load_litellm
from rlm_workbench.models.limits import FREE, Price
from rlm_workbench.models.model import PRICES, Model

_TIER = re.compile(r"cost(?:_per_token)?_above_(\d+)k_tokens$")
_PROBE_TOKENS = 1000


def given_price(model: Model) -> Price | None:
    if PRICES[0] not in model.params:
        return None
    sent, replied, read, written = (model.params.get(name, model.params[PRICES[0]]) for name in PRICES)
    return Price(sent, replied, read, written)


def listed_prices(model: Model, provider: str, name: str, row: dict[str, Any]) -> tuple[Price, ...]:
    """The prices by size of prompt, or none. litellm is asked what requests would cost, since it knows the rules."""
    steps = {int(found[1]) * 1000 for field, price in row.items() if price and (found := _TIER.search(field))}
    steps |= {int(tier["range"][0]) for tier in row.get("tiered_pricing") or () if "range" in tier}
    prices = []
    for above in sorted({0, *steps}):
        sent = above + _PROBE_TOKENS
        plain, read, written = (
            _listed_cost(model, provider, name, _usage(sent, **cache))
            for cache in ({}, {"cached_tokens": sent}, {"cache_write_tokens": sent})
        )
        if not (plain and read and written):
            return ()
        # Off-peak prices pass, so what is reserved is never less than what is listed.
        input_price = max(plain[0] / sent, row.get(PRICES[0]) or 0)
        output_price = max(plain[1] / _PROBE_TOKENS, row.get(PRICES[1]) or 0)
        prices.append(Price(input_price, output_price, read[0] / sent, max(written[0] / sent, input_price), above))
    return tuple(prices) if prices[0].input or prices[0].output else ()  # litellm writes 0 for a price that it lacks


def next_change(row: dict[str, Any]) -> float | None:
    """When litellm's table says that the prices will next change, as a timestamp."""
    planned = load_litellm().model_cost.get(row.get("key"), {}).get("scheduled_pricing") or ()
    moments = [datetime.datetime.fromisoformat(change["effective_at"]).timestamp() for change in planned]
    return min((at for at in moments if at > datetime.datetime.now().timestamp()), default=None)


def dollars(model: Model, provider: str, name: str, known: Price | None, usage: Any) -> float | None:
    """The cost of a `litellm.Usage`: at the user's prices, else as the provider bills it, else from litellm's table."""
    if price := given_price(model):
        read, written = cached_tokens(usage), getattr(usage.prompt_tokens_details, "cache_write_tokens", None) or 0
        plain = price.of(usage.prompt_tokens - read - written, usage.completion_tokens)
        return plain + read * price.cache_read + written * price.cache_write
    if isinstance(billed := getattr(usage, "cost", None), int | float) and billed > 0:
        return billed
    if known is None:
        return None
    if known == FREE:
        return 0.0
    return sum(_listed_cost(model, provider, name, usage) or ()) or None


def cached_tokens(usage: Any) -> int:
    return getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0


def _usage(sent: int, **cache: int) -> Any:
    return load_litellm().Usage(
        prompt_tokens=sent,
        completion_tokens=_PROBE_TOKENS,
        total_tokens=sent + _PROBE_TOKENS,
        prompt_tokens_details=cache,
    )


def _listed_cost(model: Model, provider: str, name: str, usage: Any) -> tuple[float, float] | None:
    """The dollars for the input and for the output."""
    try:
        sent, replied = load_litellm().cost_per_token(
            model=name,
            custom_llm_provider=provider,
            prompt_tokens=usage.prompt_tokens,
            completion_tokens=usage.completion_tokens,
            usage_object=usage,
            service_tier=model.params.get("service_tier"),
        )
    except Exception:  # a fault in one provider's pricing must not lose a paid reply
        return None
    return float(sent), float(replied)
