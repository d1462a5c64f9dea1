"""What one model's requests take from a budget: as expected, and at the most."""

from dataclasses import dataclass

from rlm_workbench.journal.budget import Spend
from rlm_workbench.models import Limits

_PRIOR_WEIGHT = 200  # tokens of evidence that a model's family counts for
_MARGIN = 1.3  # for how the ratio differs from text to text
_LOWEST_RATIO, _HIGHEST_RATIO = 0.8, 1.35  # of the tokenizers in use, on prose


@dataclass(frozen=True)
class Meter:
    """Its methods take our estimate of a prompt's tokens, and apply the model's own ratio."""

    limits: Limits
    ratio: float
    cautious_ratio: float

    @classmethod
    def of(cls, limits: Limits, estimated: int = 0, reported: int = 0) -> Meter:
        """The ratio starts from the model's family, and follows what its provider has reported of earlier prompts."""
        known = limits.token_ratio
        ratio = (reported + (known or 1) * _PRIOR_WEIGHT) / (estimated + _PRIOR_WEIGHT)
        least = known or (_LOWEST_RATIO if estimated > _PRIOR_WEIGHT else _HIGHEST_RATIO)
        return cls(limits, ratio, max(ratio, least) * _MARGIN)

    def expected(self, estimate: float, replied: float) -> Spend:
        sent = estimate * self.ratio
        return Spend(tokens=round(sent + replied), dollars=self.limits.price(sent).of(sent, replied))

    def most(self, estimate: float, cap: int, continued: bool = False, bound: int | None = None) -> Spend:
        """A request's reservation. `bound` is a count that its input cannot pass."""
        sent = int(estimate * self.cautious_ratio)
        sent = sent if bound is None else min(sent, bound)
        price = self.limits.price(sent)
        input_price = price.cache_write if continued else price.input
        return Spend(tokens=sent + cap, dollars=sent * input_price + cap * price.output)

    def output_within(self, room: Spend, prompt: Spend, requests: int = 1) -> int:
        """The largest cap that each of so many requests can have within `room`, when its input takes `prompt`."""
        tokens, price = room.tokens / requests - prompt.tokens, self.limits.price(prompt.tokens).output
        return int(min(tokens, (room.dollars / requests - prompt.dollars) / price) if price else tokens)
