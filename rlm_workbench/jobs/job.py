"""What the scheduler needs to know of a job: how its items are packed into requests, and how replies are read."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from rlm_workbench.context import Span
from rlm_workbench.jobs.draft import Draft
from rlm_workbench.jobs.shapes import Shape
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.digest import question_key, reuse_key
from rlm_workbench.journal.kinds import JobKind, Role
from rlm_workbench.models import Client, FailureKind, Reply


@dataclass(frozen=True)
class SubModel:
    """The model that a job asks, and the run's `sample` option, which tells one run's replies from another's."""

    client: Client
    sample: int

    def prompt_key(self, prompt: str) -> str:
        return reuse_key(question_key(self.client.name, self.sample), prompt)


@dataclass(eq=False, slots=True)
class Part:
    """What one answer is wanted for: an item, or a piece of one that is too long for a request."""

    item: int
    key: str  # parts with the same key ask the same thing
    text: str
    span: Span | None = None
    identity: str = ""  # its key in a recording, for a job that records its items one by one
    result: ev.Result | None = None
    tries: int = 0

    @property
    def has_value(self) -> bool:
        return self.result is not None and self.result.failure is None


Batch = list[Part]  # the parts in one request


class Job(ABC):
    """One question and shape, put to a list of items. The scheduler sends it; the job itself sends nothing."""

    kind: JobKind
    role = Role.SUB
    repeats_are_samples = False  # whether asking the same again is meant to get another reply
    retryable_failures = frozenset({FailureKind.EMPTY, FailureKind.UNUSABLE, FailureKind.MALFORMED})

    def __init__(self, model: SubModel, question: str = "", shape: Shape | None = None) -> None:
        self.model, self.question, self.shape = model, question, shape
        self.items: list[ev.JobItem] = []
        self.parts: list[list[Part]] = []  # of each item

    @abstractmethod
    def draft(self, batch: Batch) -> Draft:
        """The request for these parts."""

    @abstractmethod
    def read(self, part: Part, said: Any, call: int) -> ev.Result:
        """A part's result from what a reply said of it, with its quotes checked. Raises ValueError for none."""

    def start_event(self, turn: int, tool: int) -> ev.JobStarted:
        """The event that starts it, which gets its id when it is journalled."""
        return ev.JobStarted(
            id=0,
            turn=turn,
            tool=tool,
            kind=self.kind,
            items=self.items,
            question=self.question,
            schema=self.shape.schema if self.shape else None,
            model=self.model.client.name,
        )

    def pack(self, parts: list[Part], calls_left: int, most: int | None = None) -> list[Batch]:
        """Returns the parts in batches. `most` asks a job that packs many together for no more than that in each."""
        return [[part] for part in parts]

    def unpack(self, reply: str, count: int) -> list[Any]:
        """What a reply says of each of the `count` parts in its request."""
        return [reply]

    def result(self, item: int) -> ev.Result | None:
        """An item's result, or None while a part of it has none."""
        return self.parts[item][0].result

    def split(self, part: Part) -> list[Part]:
        """Replace a part that the model's window did not take with smaller ones, and return them, if it can be cut."""
        return []

    def from_cache(self, parts: list[Part]) -> dict[str, Reply]:
        """What the cache holds for single parts, by key. Whole requests are looked up when they are sent."""
        return {}

    def cached_reply(self, replies: list[Reply]) -> Reply:
        """The reply to a batch, from what `from_cache` gave for its parts."""
        raise NotImplementedError

    def to_cache(self, ended: ev.CallEnded, said: dict[str, Any]) -> None:  # noqa: B027
        """Keep what a reply said of single parts, by key."""
