"""What is known of a model before it is called: its sizes, its prices and how it thinks."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Price(NamedTuple):
    """Dollars a token, for a request of more than `above` input tokens."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    above: int = 0

    def of(self, sent: float, replied: float) -> float:
        return sent * self.input + replied * self.output


FREE = Price(0.0, 0.0, 0.0, 0.0)
CAUTIOUS = Price(5e-6, 25e-6, 5e-6, 5e-6)  # for a hosted model whose price nobody has given


class Thinking(StrEnum):
    """How much hidden reasoning comes before a reply's text."""

    NONE = "none"
    LITTLE = "little"
    FULL = "full"


@dataclass(frozen=True)
class Limits:
    """None means unknown."""

    window: int | None = None
    """The most input tokens that it takes."""
    max_output: int | None = None
    least_output: int = 0
    """Claude takes no cap that is within the budget for thinking that the user chose."""
    fixed_output: bool = False
    """The user chose `max_output`, and every request has it as its cap."""
    prices: tuple[Price, ...] = (FREE,)
    """What the budget is charged, from the shortest prompts to the longest."""
    is_priced: bool = False
    """Whether those are its real prices."""
    token_ratio: float | None = None
    """The tokens that its tokenizer makes of each that `estimate_tokens` counts."""
    thinking: Thinking = Thinking.NONE
    sub_call_thinking: Thinking = Thinking.NONE
    takes_images: bool | None = None

    @property
    def is_price_assumed(self) -> bool:
        return not self.is_priced and self.prices != (FREE,)

    def price(self, sent: float = 0) -> Price:
        """The price of a request with so many input tokens."""
        return next(price for price in reversed(self.prices) if sent > price.above or not price.above)
