"""What a reply cost, and whether its token count shows that the server cut the prompt."""

import re
from typing import Any

from rlm_workbench.models.library import load_litellm
from rlm_workbench.models.model import PRICES, Model
from rlm_workbench.models.profile import Profile
from rlm_workbench.models.protocol import Request, prompt_tokens, text_of

# Each match takes a token or more in any common tokenizer, however well the text compresses.
_AT_LEAST_A_TOKEN = re.compile(r"[A-Za-z]{1,20}|[0-9]{1,3}|[^\x00-\x7f]{1,8}|[!-/:-@\[-`{-~]{2,}")


def was_cut(request: Request, reported: int) -> bool:
    """Did the server read far fewer tokens than the prompt must have had?"""
    if reported > 0.6 * prompt_tokens(request.messages):
        return False
    fewest = sum(len(_AT_LEAST_A_TOKEN.findall(text_of(message))) for message in request.messages)
    return reported < min(0.75 * fewest, fewest - 500)


def cached_tokens(usage: Any) -> int:
    return getattr(usage.prompt_tokens_details, "cached_tokens", None) or 0


def dollars(model: Model, profile: Profile, usage: Any) -> float | None:
    """The cost of a `litellm.Usage`: at the user's prices, else as the provider bills it, else from litellm's table."""
    if PRICES[0] in model.params:
        plain = model.params[PRICES[0]]
        read, written = cached_tokens(usage), getattr(usage, "cache_creation_input_tokens", None) or 0
        counts = (usage.prompt_tokens - read - written, usage.completion_tokens, read, written)
        return float(sum(count * model.params.get(price, plain) for count, price in zip(counts, PRICES, strict=True)))
    if isinstance(billed := getattr(usage, "cost", None), int | float) and billed > 0:
        return billed
    if not (profile.limits.input_price or profile.limits.output_price):
        return profile.limits.input_price  # unknown, or free
    try:
        costs = load_litellm().cost_per_token(
            model=profile.name,
            custom_llm_provider=profile.provider,
            prompt_tokens=usage.prompt_tokens,
            completion_tokens=usage.completion_tokens,
            usage_object=usage,
            service_tier=model.params.get("service_tier"),
        )
    except Exception:  # a fault in one provider's pricing must not lose a paid reply
        return None
    return float(sum(costs)) or None
