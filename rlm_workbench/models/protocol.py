"""What the engine knows of a model: requests go in, replies or failures come out."""

import math
import string
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, Protocol, TypedDict

IMAGE_TOKENS = 1_600  # a rough count for one image, whatever its size


class FailureKind(StrEnum):
    """Why a request, or one item in it, has no value."""

    AUTH = "auth"  # the key was refused, or has no credit
    WINDOW = "window"  # the prompt is too long for the model
    TRUNCATED = "truncated"  # the server read only a part of the prompt
    REJECTED = "rejected"
    UNAVAILABLE = "unavailable"
    MALFORMED = "malformed"  # the server could not parse what its own model wrote
    WAITING = "waiting"  # for a person to paste the reply
    UNRECORDED = "unrecorded"
    EMPTY = "empty"
    CUT = "cut"  # the reply ended at its length limit
    CANCELLED = "cancelled"
    UNUSABLE = "unusable"  # a reply came, and left the item out or did not fit its shape


class Source(StrEnum):
    """Where a reply came from."""

    LIVE = "live"
    CACHE = "cache"
    RECORDING = "recording"
    MANUAL = "manual"


class ProgressKind(StrEnum):
    SENT = "sent"
    TEXT = "text"
    RETRY = "retry"


class TextPart(TypedDict):
    type: Literal["text"]
    text: str


class ImagePart(TypedDict):
    type: Literal["image_url"]
    image_url: dict[Literal["url"], str]  # a data: URL


class Message(TypedDict):
    """A message in the form that litellm takes. A str stands for one text part."""

    role: Literal["system", "user", "assistant"]
    content: str | list[TextPart | ImagePart]


def text_of(message: Message) -> str:
    """All the text of a message, without its images."""
    content = message["content"]
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if part["type"] == "text")


@dataclass(frozen=True)
class Request:
    """One call to a model."""

    messages: list[Message]
    max_tokens: int
    sample: str = "0"
    """Tells apart repeats of an identical request, so that each has its own stored reply."""
    stream: bool = False
    """A root turn: it is streamed, goes ahead of queued sub-calls, and carries prompt-cache marks."""
    identity: str = ""
    """With `items`, how a recorded model finds its reply."""
    items: tuple[str, ...] = ()
    """Set where several items are packed together. Such a reply is cached item by item, never whole."""


@dataclass(frozen=True)
class Reply:
    """What a model said, and what that cost. A stored reply carries the usage of its first time."""

    text: str
    finish_reason: str
    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    """The part of `input_tokens` that the provider read from its prompt cache."""
    dollars: float | None = None
    """None where the price is unknown."""
    estimated: bool = False
    """The provider reported no usage, so the token counts are ours."""
    source: Source = Source.LIVE


class Failure(Exception):
    """A request that got no reply. The message is one line, with the cause and the remedy."""

    def __init__(self, kind: FailureKind, message: str) -> None:
        super().__init__(kind, message)
        self.kind = kind
        self.message = message

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Progress:
    """News of a request: it was `sent`, has this `text` so far, or will `retry` in `seconds` because of `text`."""

    kind: ProgressKind
    text: str = ""
    seconds: float = 0.0


@dataclass(frozen=True)
class Limits:
    """What is known of a model before it is called. None means unknown."""

    window: int | None = None
    """The most input tokens that it takes."""
    max_output: int | None = None
    input_price: float | None = None
    """Dollars a token, as is `output_price`."""
    output_price: float | None = None
    reasons: bool = False
    """It spends output tokens on hidden reasoning."""
    fixed_output: bool = False
    """The user chose `max_output`, and it replaces every request's `max_tokens`."""

    def dollars(self, sent: int, replied: int) -> float | None:
        """What so many tokens cost, or None where the price is unknown."""
        return None if self.input_price is None else sent * self.input_price + replied * (self.output_price or 0)


class Client(Protocol):
    """A model that is ready to be called."""

    name: str

    @property
    def limits(self) -> Limits: ...

    def stored(self, request: Request) -> Reply | None:
        """The reply that the cache holds for this request. It uses no network."""

    def stored_items(self, keys: list[str]) -> dict[str, Reply]:
        """The cache's replies for single items of packed requests, by those of the keys that it has."""

    def store_items(self, replies: dict[str, Reply]) -> None:
        """Keep each item's own line of a packed reply, with its share of the usage."""

    def submit(self, request: Request, report: Callable[[Progress], None]) -> Future[Reply]:
        """Start a request without blocking. The future fails with `Failure` only, and cancelling it ends the request.

        `report` may be called from any thread. A reply is stored before the future is set.
        """


_DENSE = string.digits.encode() + string.punctuation.encode()


def estimate_tokens(text: str) -> int:
    """A count with no tokenizer: a token is 4.5 letters or spaces, 1.4 digits or signs, or one CJK character."""
    plain = text.encode("ascii", "ignore")
    sparse = len(plain.translate(None, _DENSE))
    other_bytes = 0 if text.isascii() else len(text.encode("utf-8", "surrogatepass")) - len(plain)
    continuation_bytes = other_bytes - (len(text) - len(plain))
    return math.ceil(sparse / 4.5 + (len(plain) - sparse) / 1.4 + continuation_bytes / 2)


def prompt_tokens(messages: list[Message]) -> int:
    """An estimate of the tokens in a request's messages."""
    parts = [part for message in messages if not isinstance(message["content"], str) for part in message["content"]]
    images = sum(part["type"] == "image_url" for part in parts)
    return sum(estimate_tokens(text_of(message)) + 4 for message in messages) + images * IMAGE_TOKENS
