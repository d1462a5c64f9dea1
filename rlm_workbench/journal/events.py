"""The events of a journal. Their names, fields and defaults are its stored format: see docs/journal.md."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rlm_workbench.context import Layout, Span
from rlm_workbench.journal.budget import Budget
from rlm_workbench.journal.kinds import Author, Finding, JobKind, LimitKind, Role, Rule, Status, Strategy, Verdict
from rlm_workbench.models import FailureKind, Source


@dataclass(frozen=True)
class Settings:
    """A run's options, as far as they may be stored: names, never keys or code."""

    model: str
    sub_model: str
    contract: dict[str, Any]
    budget: Budget
    sandbox: str
    strategy: Strategy = Strategy.RLM
    depth: int = 1
    answer_schema: dict[str, Any] | None = None
    tools: dict[str, str] = field(default_factory=dict)  # name -> its line in the prompt
    sample: int = 0
    # To be shown, and never used: each model's host with where it was set, and the models that have no known price.
    endpoint: str = ""
    sub_endpoint: str = ""
    unpriced: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Citation:
    """`verified`: the quote stands in the source. `verdict`: whether it supports `claim`, where that was checked."""

    ref: str
    quote: str
    verified: bool
    span: Span | None = None
    claim: str = ""
    verdict: Verdict | None = None
    problem: str = ""
    from_image: bool = False  # a model saw it in a picture there. No code can check that, so it is never `verified`

    @property
    def is_false(self) -> bool:
        return not (self.verified or self.from_image)


class JobItem(NamedTuple):
    """One thing that a job asks about. It is known by its span, and by a `digest` unless it is just the text there."""

    ref: str
    span: Span | None = None
    digest: str = ""


@dataclass(frozen=True)
class Conflict:
    """What one part of a long item gave for a field on which its parts disagree."""

    field: str
    value: Any
    quotes: tuple[Citation, ...]


@dataclass(frozen=True, slots=True)
class Result:
    """What a job got for one item: a value with its checked quotes, or a `failure`."""

    item: int  # its index in the job
    value: Any = None
    match: bool = True  # False where the item holds nothing of what was asked
    quotes: tuple[Citation, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    failure: FailureKind | None = None
    error: str = ""
    calls: tuple[int, ...] = ()  # the requests whose replies it was read from
    child_run: str = ""  # or the child run that gave it

    @property
    def finding(self) -> Finding:
        if self.failure:
            return Finding.UNEXAMINED
        return Finding.YES if self.match else Finding.NO


@dataclass(frozen=True, kw_only=True)
class Event:
    at: float = 0.0  # seconds of work since the run began; the clock stands while it is paused
    child: str = ""  # the child run that it belongs to, if any


@dataclass(frozen=True)
class Started(Event):
    id: str
    created: str
    question: str
    settings: Settings
    size: int
    map: str
    skipped: list[tuple[str, str]] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)  # the names, beside `context`, under which cells have it
    figures: list[Span] = field(default_factory=list)  # the marks of those that loading left unread, in order
    readers: int = 1  # the version of the code that turned its files into text


@dataclass(frozen=True)
class LaidOut(Event):
    """Comes once the context is cut, which the first request does not wait for."""

    layout: Layout
    fingerprint: str


@dataclass(frozen=True)
class Configured(Event):
    settings: Settings


@dataclass(frozen=True)
class Forked(Event):
    """All before this was inherited, and paid for by another run. With a `question`, this is a follow-up."""

    id: str
    created: str
    question: str = ""


@dataclass(frozen=True)
class StatusChanged(Event):
    status: Status
    reason: str = ""
    failure: FailureKind | None = None  # set where a model's failure is what stopped the run


@dataclass(frozen=True)
class Told(Event):
    text: str


@dataclass(frozen=True)
class PassStarted(Event):
    name: str
    handoff: str = ""
    by: Author = Author.CONTRACT


@dataclass(frozen=True, kw_only=True)
class CallSent(Event):
    """A request, and what is reserved for it. A root request's `prompt` is its last message."""

    id: int
    turn: int
    role: Role
    model: str
    prompt: str
    key: str  # the same for identical requests
    sample: int  # tells identical requests apart
    tokens: int
    dollars: float
    identity: str = ""  # what is asked, whatever the wording: a recording's key
    items: list[str] = field(default_factory=list)  # the same for each item of a packed request
    reuse_keys: list[str] = field(default_factory=list)  # under which each item's part of the reply is used again
    estimate: int = 0  # of its input tokens, before any model's ratio is applied
    told: int | None = None  # how many of the user's unread messages a root request holds; None for all


@dataclass(frozen=True)
class CallRetried(Event):
    id: int
    why: str
    wait: float
    assumed_dollars: float = 0.0  # for a reply that broke off, which is billed and reports no usage


@dataclass(frozen=True, kw_only=True)
class CallEnded(Event):
    """`spans` is the context text in the request, which counts as seen only if it was `delivered`."""

    id: int
    reply: str = ""
    error: str = ""
    failure: FailureKind | None = None
    began: float | None = None  # when its last attempt left the queue
    landed: float | None = None  # and when that came back
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    dollars: float | None = 0.0
    estimated: bool = False
    source: Source = Source.LIVE
    spans: list[Span] = field(default_factory=list)
    unplaced: int = 0
    cut: bool = False  # the reply ended at its length limit
    asked_again: bool = False  # that limit was our own guess, so this counts as no call or turn
    assumed_dollars: float = 0.0  # what the budget is charged where `dollars` is unknown

    @classmethod
    def cancelled(cls, number: int, began: float | None = None) -> CallEnded:
        return cls(id=number, error="cancelled", failure=FailureKind.CANCELLED, began=began)

    @property
    def delivered(self) -> bool:
        return not self.failure


@dataclass(frozen=True)
class CallUnusable(Event):
    """A reply arrived, and gave no item a value."""

    id: int
    error: str


@dataclass(frozen=True, kw_only=True)
class JobStarted(Event):
    """One question and shape, put to a list of items by the `tool`th call of a cell."""

    id: int
    turn: int
    tool: int
    kind: JobKind
    items: list[JobItem]
    question: str = ""  # empty where each item is its own question
    schema: dict[str, Any] | None = None
    model: str = ""


@dataclass(frozen=True, kw_only=True)
class WavePlanned(Event):
    """What a job of `llm_map` is about to send."""

    turn: int
    items: int
    batches: int
    tokens: int
    dollars: float | None
    tool: int = 0


@dataclass(frozen=True)
class ResultsArrived(Event):
    """`seen` is text that no request held, because a model had answered for the very same text elsewhere."""

    job: int
    results: list[Result]
    seen: list[Span] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Proposed(Event):
    """The root model's reply. An `opening` prompt starts the history afresh."""

    turn: int
    prompt: str
    opening: bool
    reply: str
    code: str | None
    remark: str = ""
    last: str = ""  # for the turn kept back for a partial answer: the limit that was reached


@dataclass(frozen=True)
class Rejected(Event):
    turn: int
    hint: str


@dataclass(frozen=True)
class CellStarted(Event):
    turn: int
    code: str
    by: Author


@dataclass(frozen=True, kw_only=True)
class ToolCalled(Event):
    """One call from a cell. Tools that only read the context store no `value`: they are simply called again."""

    turn: int
    index: int
    name: str
    key: str
    value: Any = None
    shown: str | None = None
    error: str | None = None
    ends: bool = False
    remarks: list[str] = field(default_factory=list)
    matched: list[Span] = field(default_factory=list)
    searched: list[Span] = field(default_factory=list)
    read: list[Span] = field(default_factory=list)
    job: int | None = None


@dataclass(frozen=True, kw_only=True)
class CellRan(Event):
    """`remarks` are the engine's words to the model, kept apart from what the cell printed."""

    turn: int
    output: str
    error: str | None = None
    remarks: list[str] = field(default_factory=list)
    killed: bool = False
    computed: bool = False  # its code ranged over the whole context
    digest: str = ""  # of the whole output, to tell whether a replay differs
    loop_cut: bool = False  # a time limit or a kill stopped it in a loop of jobs
    tool_calls: int | None = None  # how many it made; any beyond these were made by a cell that it replaced


@dataclass(frozen=True)
class Refused(Event):
    turn: int
    rule: Rule
    message: str


@dataclass(frozen=True)
class Limited(Event):
    """A limit was reached, so the next turn is the last. A `shared` one is that of several runs together."""

    reason: str
    kind: LimitKind | None = None  # format 1 did not say
    shared: bool = False


@dataclass(frozen=True, kw_only=True)
class NoteAdded(Event):
    id: int
    turn: int
    kind: str
    fields: dict[str, Any]
    evidence: dict[str, list[Citation]]  # by field
    spans: list[Span]
    by: Author = Author.MODEL


@dataclass(frozen=True)
class NoteStruck(Event):
    id: int
    by: Author = Author.MODEL  # whose mended note takes its place


@dataclass(frozen=True, kw_only=True)
class Submitted(Event):
    """An answer that was offered, accepted or not. `answer` is encoded as data."""

    turn: int
    answer: Any
    citations: list[Citation] = field(default_factory=list)
    confidence: str = ""
    open_questions: list[str] = field(default_factory=list)
    accepted: bool = False
    unmet: list[str] = field(default_factory=list)  # accepted with any of these, it is a partial answer
    missing: str = ""  # which items had no result
    gaps: str = ""  # the author's statement of how the answer deals with that


EVENTS: dict[str, type[Event]] = {kind.__name__: kind for kind in Event.__subclasses__()}
