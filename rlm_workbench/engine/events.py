"""The events of a journal. Their names and fields are its stored format: see docs/journal.md before changing one."""

from dataclasses import dataclass, field
from typing import Any, Literal

from rlm_workbench.context import Layout, Span
from rlm_workbench.engine.budget import Budget

Status = Literal["running", "paused", "answered", "partial", "failed"]
Author = Literal["model", "user"]
Role = Literal["root", "sub", "verify"]
Verdict = Literal["supported", "contradicted", "not shown"]
Finding = Literal["yes", "no", "unexamined"]


@dataclass(frozen=True)
class Settings:
    """A run's options, as far as they may be stored: names, never endpoints, keys or code."""

    model: str
    sub_model: str
    contract: dict[str, Any]
    budget: Budget
    sandbox: str
    strategy: str = "rlm"
    depth: int = 1
    answer_schema: dict[str, Any] | None = None
    tools: dict[str, str] = field(default_factory=dict)  # name -> its line in the prompt
    sample: int = 0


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


@dataclass(frozen=True)
class Examined:
    """What `llm_map` found in one item. For text that is not the context's, `ref` is a digest of it."""

    ref: str
    span: Span | None
    status: Finding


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


@dataclass(frozen=True)
class Told(Event):
    text: str


@dataclass(frozen=True)
class PassStarted(Event):
    name: str
    handoff: str = ""
    by: Literal["model", "user", "contract"] = "contract"


@dataclass(frozen=True)
class CallSent(Event):
    """A request, and what is reserved for it. A root request's `prompt` is its last message."""

    id: int
    turn: int
    role: Role
    model: str
    prompt: str
    key: str  # the same for identical requests
    sample: int
    tokens: int
    dollars: float
    identity: str = ""  # what is asked, whatever the wording: a recording's key
    items: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class CallRetried(Event):
    id: int
    why: str
    wait: float


@dataclass(frozen=True)
class CallEnded(Event):
    """`spans` is the context text in the request, which counts as seen only if it was `delivered`."""

    id: int
    reply: str = ""
    error: str = ""
    failure: str = ""  # the error's kind: a model's Failure.kind, or "empty", "cut" or "cancelled"
    began: float | None = None  # when it left the queue
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    dollars: float | None = 0.0
    estimated: bool = False
    source: str = "live"  # or "cache", "recording", "manual"
    spans: list[Span] = field(default_factory=list)
    unplaced: int = 0
    cut: bool = False  # the reply ended at its length limit

    @property
    def delivered(self) -> bool:
        return not self.failure


@dataclass(frozen=True)
class CallUnusable(Event):
    """A reply arrived, and did not fit its schema."""

    id: int
    error: str


@dataclass(frozen=True)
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


@dataclass(frozen=True)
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
    calls: list[int] = field(default_factory=list)  # the sub-calls whose replies it gave to the cell


@dataclass(frozen=True)
class CellRan(Event):
    """`remarks` are the runtime's words to the model, kept apart from what the cell printed."""

    turn: int
    output: str
    error: str | None = None
    remarks: list[str] = field(default_factory=list)
    killed: bool = False
    computed: bool = False  # its code ranged over the whole context
    digest: str = ""  # of the whole output, to tell whether a replay differs


@dataclass(frozen=True)
class Refused(Event):
    turn: int
    rule: str
    message: str


@dataclass(frozen=True)
class Limited(Event):
    """A limit was reached, so the next turn is the last."""

    reason: str


@dataclass(frozen=True)
class NoteAdded(Event):
    id: int
    turn: int
    kind: str
    fields: dict[str, Any]
    evidence: dict[str, list[Citation]]  # by field
    spans: list[Span]
    by: Author = "model"


@dataclass(frozen=True)
class NoteStruck(Event):
    id: int


@dataclass(frozen=True)
class WavePlanned(Event):
    turn: int
    items: int
    batches: int
    tokens: int
    dollars: float | None
    tool: int = 0


@dataclass(frozen=True)
class WaveEnded(Event):
    turn: int
    question: str
    items: list[Examined]


@dataclass(frozen=True)
class Submitted(Event):
    """An answer that was offered, accepted or not. `answer` is encoded as data."""

    turn: int
    answer: Any
    citations: list[Citation] = field(default_factory=list)
    confidence: str = ""
    open_questions: list[str] = field(default_factory=list)
    accepted: bool = False
    unmet: list[str] = field(default_factory=list)  # accepted with any of these, it is a partial answer


EVENTS: dict[str, type[Event]] = {kind.__name__: kind for kind in Event.__subclasses__()}
