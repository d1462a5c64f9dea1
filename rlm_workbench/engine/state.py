"""A run's state: what its events add up to."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rlm_workbench.context import Layout, Span, merge, size
from rlm_workbench.engine import events as ev
from rlm_workbench.engine.budget import Spend

HeatKind = Literal["searched", "matched", "sub", "root", "noted", "cited"]


class Heat(NamedTuple):
    kind: HeatKind
    turn: int
    spans: list[Span]


@dataclass
class Pass:
    number: int
    started: ev.PassStarted
    first_turn: int

    @property
    def name(self) -> str:
        return self.started.name


@dataclass
class Turn:
    number: int
    in_pass: Pass
    began: float
    proposed: ev.Proposed | None = None  # None for a turn that the user began
    cell: ev.CellStarted | None = None
    ran: ev.CellRan | None = None
    rejected: ev.Rejected | None = None
    told: list[str] = field(default_factory=list)
    tools: list[ev.ToolCalled] = field(default_factory=list)
    refusals: list[ev.Refused] = field(default_factory=list)

    @property
    def code(self) -> str | None:
        """The cell that ran, or else the one proposed."""
        return self.cell.code if self.cell else self.proposed.code if self.proposed else None

    @property
    def by(self) -> ev.Author:
        return self.cell.by if self.cell else "model"

    @property
    def is_open(self) -> bool:
        return self.code is not None and not (self.ran or self.rejected)


@dataclass
class Call:
    sent: ev.CallSent
    turn: int  # of the top run, also for a child run's call
    ended: ev.CallEnded | None = None
    retries: list[ev.CallRetried] = field(default_factory=list)
    unusable: str = ""
    inherited: bool = False
    # While it is in flight. These two are not journalled.
    began: float | None = None
    streamed: str = ""

    @property
    def is_turn(self) -> bool:
        """Whether it counts as a turn. All else, a child run's turns too, counts as a sub-call."""
        return self.sent.role == "root" and not self.sent.child

    @property
    def delivered(self) -> bool:
        return self.ended is not None and self.ended.delivered

    @property
    def spend(self) -> Spend:
        """What it counts against the budget: its reservation until it ends. A cache hit counts as it first did."""
        count = Spend(turns=1) if self.is_turn else Spend(calls=1)
        if self.ended is None:
            return count + Spend(tokens=self.sent.tokens, dollars=self.sent.dollars)
        if self.ended.failure == "cancelled" or (self.is_turn and self.ended.failure not in ("", "empty", "cut")):
            return Spend()
        return count + Spend(tokens=self.ended.input_tokens + self.ended.output_tokens, dollars=self.ended.dollars or 0)


class State:
    """Child runs have states of their own, in `children`. Their calls, heat and spend are kept in the top one."""

    def __init__(self, started: ev.Started) -> None:
        self.started = started
        self.id, self.created, self.question = started.id, started.created, started.question
        self.settings = started.settings
        self.status: ev.Status = "paused"
        self.reason = ""
        self.layout: Layout | None = None
        self.fingerprint = ""
        self.turns: list[Turn] = []
        self.passes: list[Pass] = []
        self.calls: dict[int, Call] = {}
        self.calls_by_key: dict[str, list[Call]] = {}
        self.in_flight = 0
        self.notes: dict[int, ev.NoteAdded] = {}
        self.struck: set[int] = set()
        self.plans: list[ev.WavePlanned] = []
        self.waves: list[ev.WaveEnded] = []
        self.submissions: list[ev.Submitted] = []  # for the present question
        self.earlier: list[tuple[str, ev.Submitted | None]] = []  # the questions that this one follows up
        self.heat: list[Heat] = []
        self.children: dict[str, State] = {}
        self.told: list[str] = []  # since the last reply
        self.limit = ""
        self.cut_turn = 0  # the last turn whose cell a limit cut short
        self.spend = Spend()
        self.reserved = Spend()  # the tokens and dollars of `spend` that are held for requests in flight
        self.clock = 0.0
        self.parent_id = ""
        self.inherited_turns = 0
        self.inherited_seconds = 0.0
        self.first_turn, self.asked_at = 1, 0.0  # of the present question
        self.counted_from = 0  # turns before a fork or a fresh start do not count against the contract's patience
        self._told_in_request = 0

    @classmethod
    def fold(cls, events: Iterable[ev.Event]) -> "State":
        first, *rest = events
        assert isinstance(first, ev.Started)
        state = cls(first)
        for event in rest:
            state.apply(event)
        return state

    @property
    def pending(self) -> Turn | None:
        """The turn whose cell has yet to run, or to finish."""
        return self.turns[-1] if self.turns and self.turns[-1].is_open else None

    @property
    def recent(self) -> list[Turn]:
        return self.turns[self.counted_from :]

    @property
    def ended(self) -> bool:
        return self.status in ("answered", "partial", "failed")

    @property
    def answer(self) -> ev.Submitted | None:
        """The answer to show, once the run has ended with one: the last accepted, or else the last offered."""
        offers = [offer for offer in self.submissions if offer.accepted] or self.submissions
        return offers[-1] if offers and self.status in ("answered", "partial") else None

    @property
    def sub_calls(self) -> list[Call]:
        """Those that count against the budget, which a cancelled one does not."""
        return [call for call in list(self.calls.values()) if call.spend.calls]

    @property
    def kept_notes(self) -> list[ev.NoteAdded]:
        return [note for note in self.notes.values() if note.id not in self.struck]

    @property
    def seconds(self) -> float:
        return self.clock - self.inherited_seconds

    def spans(self, *kinds: HeatKind) -> list[Span]:
        return merge([span for heat in self.heat if heat.kind in kinds for span in heat.spans])

    def share(self, *kinds: HeatKind) -> float:
        """The share of the context with any of these kinds of heat. Seen is "root" and "sub"."""
        return size(self.spans(*kinds)) / max(self.started.size, 1)

    def apply(self, event: ev.Event) -> None:
        self.clock = max(self.clock, event.at)
        if isinstance(event, ev.Started):
            self.children[event.child] = State(event)
            return
        self._apply_shared(event)
        (self.children[event.child] if event.child else self)._apply_own(event)

    def _apply_shared(self, event: ev.Event) -> None:
        match event:
            case ev.CallSent():
                call = self.calls[event.id] = Call(event, len(self.turns) if event.child else event.turn)
                self.calls_by_key.setdefault(event.key, []).append(call)
                self.spend += call.spend
                self.reserved += Spend(tokens=event.tokens, dollars=event.dollars)
                self.in_flight += 1
            case ev.CallRetried():
                self.calls[event.id].retries.append(event)
            case ev.CallUnusable():
                self.calls[event.id].unusable = event.error
            case ev.CallEnded():
                call = self.calls[event.id]
                self.spend += -call.spend
                call.ended, call.began, call.streamed = event, event.began, ""
                self.spend += call.spend
                self.reserved += -Spend(tokens=call.sent.tokens, dollars=call.sent.dollars)
                self.in_flight -= 1
                if event.delivered:
                    self._warm("root" if call.is_turn else "sub", event.spans, call.turn)
            case ev.ToolCalled():
                self._warm("matched", event.matched)
                self._warm("searched", event.searched)
            case ev.CellRan(computed=True, child=""):
                self._warm("searched", [(0, self.started.size)])
            case ev.NoteAdded():
                self._warm("noted", event.spans)
            case ev.LaidOut():
                self.layout, self.fingerprint = event.layout, event.fingerprint

    def _warm(self, kind: HeatKind, spans: list[Span], turn: int | None = None) -> None:
        if spans:
            self.heat.append(Heat(kind, len(self.turns) if turn is None else turn, spans))

    def _apply_own(self, event: ev.Event) -> None:
        match event:
            case ev.Configured():
                self.settings, self.limit, self.counted_from = event.settings, "", len(self.turns)
            case ev.Limited():
                self.limit = event.reason
                self.cut_turn = len(self.turns) if self.pending else self.cut_turn
            case ev.Forked():
                self._branch(event)
            case ev.StatusChanged():
                self.status, self.reason = event.status, event.reason
                self.heat = [heat for heat in self.heat if heat.kind != "cited"]
                self._warm(
                    "cited", [c.span for c in self.answer.citations if c.verified and c.span] if self.answer else []
                )
            case ev.Told():
                self.told.append(event.text)
            case ev.PassStarted():
                self.passes.append(Pass(len(self.passes) + 1, event, len(self.turns) + 1))
            case ev.CallSent(role="root"):
                self._told_in_request = len(self.told)
            case ev.Proposed():
                told, self.told = self.told[: self._told_in_request], self.told[self._told_in_request :]
                self.turns.append(Turn(event.turn, self.passes[-1], event.at, event, told=told))
            case ev.Rejected():
                self.turns[-1].rejected = event
            case ev.CellStarted():
                if event.turn > len(self.turns):
                    self.turns.append(Turn(event.turn, self.passes[-1], event.at))
                self.turns[-1].cell = event
            case ev.ToolCalled():
                self.turns[-1].tools[event.index :] = [event]
            case ev.CellRan():
                self.turns[-1].ran = event
            case ev.Refused():
                self.turns[-1].refusals.append(event)
            case ev.NoteAdded():
                self.notes[event.id] = event
            case ev.NoteStruck():
                self.struck.add(event.id)
            case ev.WavePlanned():
                self.plans.append(event)
            case ev.WaveEnded():
                self.waves.append(event)
            case ev.Submitted():
                self.submissions.append(event)

    def _branch(self, event: ev.Forked) -> None:
        if event.question:
            self.earlier.append((self.question, self.answer))
            self.question, self.submissions, self.first_turn = event.question, [], len(self.turns) + 1
            self.asked_at = self.clock
        self.parent_id, self.id, self.created = self.id, event.id, event.created
        self.inherited_turns = self.counted_from = len(self.turns)
        self.inherited_seconds = self.clock
        self.status, self.reason, self.limit, self.spend = "paused", "", "", Spend()
        self.heat = [heat for heat in self.heat if heat.kind != "cited"]
        for call in self.calls.values():
            call.inherited = True
