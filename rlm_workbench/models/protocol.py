"""What the engine knows of a model: requests go in, replies or failures come out."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, Protocol, TypedDict

from rlm_workbench.models.limits import Limits


class FailureKind(StrEnum):
    """Why a request, or one item in it, has no value."""

    AUTH = "auth"  # the account cannot be used: its key, its credit, its quota or its access to the model
    INTERNAL = "internal"  # a fault in this package, or a litellm that it does not fit
    WINDOW = "window"  # the prompt is too long for the model, or for the account's tokens a minute
    TRUNCATED = "truncated"  # the server read only a part of the prompt
    REJECTED = "rejected"
    REFUSED = "refused"  # the model or a content filter would not answer, or stopped in mid-text
    UNAVAILABLE = "unavailable"
    MALFORMED = "malformed"  # the server could not parse what its own model wrote
    WAITING = "waiting"  # for a person to paste the reply
    UNRECORDED = "unrecorded"
    EMPTY = "empty"
    CUT = "cut"  # the reply ended at its length limit
    ALL_THINKING = "all thinking"  # it reached that limit before any text
    CANCELLED = "cancelled"
    UNUSABLE = "unusable"  # a reply came, and left the item out or did not fit its shape

    @property
    def stops_the_run(self) -> bool:
        """Whether every other request would fail in the same way."""
        return self in (FailureKind.AUTH, FailureKind.INTERNAL)


class Source(StrEnum):
    """Where a reply came from."""

    LIVE = "live"
    CACHE = "cache"
    RECORDING = "recording"
    MANUAL = "manual"


class ProgressKind(StrEnum):
    HELD = "held"  # by the provider's limits a minute
    SENT = "sent"
    TEXT = "text"
    BACK = "back"  # the attempt is over, and its place is about to go to another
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
    max_tokens: int = field(compare=False)
    sample: str = "0"
    """Tells apart repeats of an identical request, so that each has its own stored reply."""
    stream: bool = False
    """A root turn: it is streamed, and goes ahead of queued sub-calls."""
    continued: bool = False
    """A later request will begin with these messages, so they are worth writing to the provider's prompt cache."""
    thinks: bool = True
    """False asks for as little reasoning as the model allows, unless the user has chosen an effort."""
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
    """A request that got no reply to use. The message is one line, with the cause and the remedy.

    `paid` is set where the provider did reply, and charged for it. `was_billed` says that a reply broke off before it
    gave its usage.
    """

    def __init__(self, kind: FailureKind, message: str, paid: Reply | None = None, was_billed: bool = False) -> None:
        super().__init__(kind, message)
        self.kind = kind
        self.message = message
        self.paid = paid
        self.was_billed = was_billed

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Progress:
    """News of a request. `text` is its reply so far, or why it is `held` or will `retry` in `seconds`."""

    kind: ProgressKind
    text: str = ""
    seconds: float = 0.0
    was_billed: bool = False
    """The attempt before a retry had begun to be answered."""


class Client(Protocol):
    """A model that is ready to be called."""

    name: str
    endpoint: str
    """Where its requests go, and where that was set. Empty for a model that sends none."""
    reuses_replies: bool
    """Whether it reads the cache."""

    @property
    def limits(self) -> Limits: ...

    @property
    def tokens_a_minute(self) -> int | None:
        """The provider's limit, once it has stated one against which a request's cap may count."""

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
