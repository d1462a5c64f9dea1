"""A run's state: what its events add up to."""

from bisect import bisect_left, bisect_right
from collections.abc import Reversible
from enum import StrEnum
from typing import NamedTuple

from rlm_workbench.context import Layout, Span, merge, size, subtract
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.budget import Spend
from rlm_workbench.journal.calls import Call, Samples, TokenCounts
from rlm_workbench.journal.kinds import JobKind, LimitKind, Role, Status
from rlm_workbench.journal.turns import JobRecord, Pass, Turn
from rlm_workbench.models import FailureKind

FIRST_PASS = "main"
_MOST_LOST_TURNS = 10_000  # a larger jump in the turns' numbers is itself damage


class HeatKind(StrEnum):
    SEARCHED = "searched"
    MATCHED = "matched"
    SUB = "sub"
    ROOT = "root"
    NOTED = "noted"
    CITED = "cited"


SEEN = (HeatKind.ROOT, HeatKind.SUB)


class Heat(NamedTuple):
    kind: HeatKind
    turn: int
    spans: list[Span]


class Strike(NamedTuple):
    event: ev.NoteStruck
    turn: int


class State:
    """Child runs have states of their own, in `children`. Their calls, jobs, heat and spend are kept in the top one."""

    def __init__(self, started: ev.Started) -> None:
        self.started = started
        self.id, self.created, self.question = started.id, started.created, started.question
        self.settings = started.settings
        self.status = Status.PAUSED
        self.reason = ""
        self.failure: FailureKind | None = None
        self.layout: Layout | None = None
        self.fingerprint = ""
        self.turns: list[Turn] = []
        self.passes: list[Pass] = []
        self.calls: dict[int, Call] = {}
        self.root_calls: list[Call] = []  # this run's own, also in a child's state
        self.samples = Samples()
        # By reuse key: each delivered call, with the item's place in it.
        self.replies: dict[str, list[tuple[Call, int]]] = {}
        self.refusals: dict[str, ev.CallEnded] = {}  # by reuse key: of the requests that held one item
        self.in_flight = 0
        self.token_counts = TokenCounts()
        self.dollars_broken_off = 0.0
        self.unanswered = 0  # sub-calls in a row, since the work last began
        self.jobs: dict[int, JobRecord] = {}  # all that were ever started; a turn has those that count
        self.plans: list[ev.WavePlanned] = []
        self.notes: dict[int, ev.NoteAdded] = {}
        self.struck: dict[int, Strike] = {}  # by the note's id
        self.submissions: list[ev.Submitted] = []  # for the present question
        self.earlier: list[tuple[str, ev.Submitted | None]] = []  # the questions that this one follows up
        self.heat: list[Heat] = []
        self.children: dict[str, State] = {}
        self.told: list[str] = []  # since the last reply
        self.limit = ""  # the one that makes the next turn the last
        self.limit_kind: LimitKind | None = None
        self.spend = Spend()
        self.reserved = Spend()  # the tokens and dollars of `spend` that are held for requests in flight
        self.clock = 0.0
        self.parent_id = ""
        self.inherited_turns = 0
        self.inherited_seconds = 0.0
        self.first_turn, self.asked_at = 1, 0.0  # of the present question
        self.counted_from = 0  # turns before a fork or a fresh start do not count against the contract's patience
        self._told_in_request = 0

    @property
    def pending(self) -> Turn | None:
        """The turn whose cell has yet to run, or to finish."""
        return self.turns[-1] if self.turns and self.turns[-1].is_open else None

    @property
    def recent(self) -> list[Turn]:
        return self.turns[self.counted_from :]

    @property
    def ended(self) -> bool:
        return self.status not in (Status.RUNNING, Status.PAUSED)

    @property
    def answer(self) -> ev.Submitted | None:
        """The answer to show, once the run has ended with one: the last accepted, or else the last offered."""
        offers = [offer for offer in self.submissions if offer.accepted] or self.submissions
        return offers[-1] if offers and self.status in (Status.ANSWERED, Status.PARTIAL) else None

    @property
    def sub_calls(self) -> list[Call]:
        """All that were sent, whether or not they were answered."""
        subs = [call for call in list(self.calls.values()) if not call.is_turn]
        return [call for call in subs if not (call.ended and call.ended.failure is FailureKind.CANCELLED)]

    @property
    def maps(self) -> list[JobRecord]:
        """The jobs of `llm_map` for the present question."""
        turns = [turn for turn in self.turns[self.first_turn - 1 :] if not turn.rejected]
        return [job for turn in turns for job in turn.jobs.values() if job.started.kind is JobKind.MAP]

    @property
    def kept_notes(self) -> list[ev.NoteAdded]:
        return [note for note in self.notes.values() if note.id not in self.struck]

    @property
    def seconds(self) -> float:
        return self.clock - self.inherited_seconds

    @property
    def unread_figures(self) -> list[Span]:
        """The marks of the figures that neither OCR read nor any model looked at."""
        if not self.started.figures:
            return []
        seen = {span for heat in self.heat if heat.kind is HeatKind.SUB for span in heat.spans}
        return [span for span in self.started.figures if span not in seen]

    def spans(self, *kinds: HeatKind) -> list[Span]:
        return merge([span for heat in self.heat if heat.kind in kinds for span in heat.spans])

    def share(self, *kinds: HeatKind) -> float:
        """The share of the context with any of these kinds of heat."""
        return size(self.spans(*kinds)) / max(self.started.size, 1)

    def apply(self, event: ev.Event) -> None:
        """Fold an event in. One that refers to something unknown, as in a damaged file, raises LookupError."""
        self.clock = max(self.clock, event.at)
        if isinstance(event, ev.Started):
            self.children[event.child] = State(event)
            return
        own = self.children[event.child] if event.child else self
        self._apply_shared(event, own)
        own._apply_own(event)

    def _apply_shared(self, event: ev.Event, own: State) -> None:
        match event:
            case ev.CallSent():
                turn = len(self.turns) if event.child else event.turn
                call = self.calls[event.id] = Call(event, turn, len(self.passes))
                self.samples.take(event)
                self.spend += call.spend
                self.reserved += Spend(tokens=event.tokens, dollars=event.dollars)
                self.in_flight += 1
                if event.role is Role.ROOT:
                    own.root_calls.append(call)
            case ev.CallRetried():
                self.calls[event.id].retries.append(event)
                self.spend += Spend(dollars=event.assumed_dollars)
                self.dollars_broken_off += event.assumed_dollars
            case ev.CallUnusable():
                self.calls[event.id].unusable = event.error
            case ev.CallEnded():
                self._end(self.calls[event.id], event)
            case ev.JobStarted():
                self.jobs[event.id] = own._turn(event.turn, event.at).jobs[event.tool] = JobRecord(event)
            case ev.ResultsArrived():
                self.jobs[event.job].add(event.results)
                self._warm(HeatKind.SUB, self._without_figures(event.seen))
                if self.jobs[event.job].started.kind is JobKind.LOOK:
                    self._see_figures(event.results)
            case ev.ToolCalled():
                self._warm(HeatKind.MATCHED, event.matched)
                self._warm(HeatKind.SEARCHED, event.searched)
            case ev.CellRan(computed=True, child=""):
                self._warm(HeatKind.SEARCHED, [(0, self.started.size)])
            case ev.NoteAdded():
                self._warm(HeatKind.NOTED, event.spans)
            case ev.LaidOut():
                self.layout, self.fingerprint = event.layout, event.fingerprint

    def _end(self, call: Call, ended: ev.CallEnded) -> None:
        self.spend += -call.spend
        call.ended, call.began, call.landed, call.streamed, call.delay = ended, ended.began, ended.landed, "", None
        self.spend += call.spend
        self.reserved += -Spend(tokens=call.sent.tokens, dollars=call.sent.dollars)
        self.in_flight -= 1
        self.token_counts.add(call.sent, ended)
        if not call.is_turn and ended.failure is not FailureKind.CANCELLED:
            self.unanswered = 0 if call.was_answered else self.unanswered + 1
        if ended.failure is FailureKind.REFUSED and len(call.sent.reuse_keys) == 1:
            self.refusals[call.sent.reuse_keys[0]] = ended
        if not ended.delivered:
            self.samples.give_back(call.sent)
            return
        self._warm(HeatKind.ROOT if call.is_turn else HeatKind.SUB, self._without_figures(ended.spans), call.turn)
        for position, key in enumerate(call.sent.reuse_keys):
            self.replies.setdefault(key, []).append((call, position))

    def _see_figures(self, results: list[ev.Result]) -> None:
        for number in (number for result in results if not result.failure for number in result.calls):
            if ended := self.calls[number].ended:
                self._warm(HeatKind.SUB, ended.spans)

    def _without_figures(self, spans: list[Span]) -> list[Span]:
        """To read a figure's mark is not to see the figure, so only a look counts for it."""
        figures, kept = self.started.figures, list[Span]()
        if not figures:
            return spans
        for start, end in spans:
            first = bisect_right(figures, start, key=lambda figure: figure[1])
            kept += subtract([(start, end)], figures[first : bisect_left(figures, end, key=lambda figure: figure[0])])
        return kept

    def _warm(self, kind: HeatKind, spans: list[Span], turn: int | None = None) -> None:
        if spans:
            self.heat.append(Heat(kind, len(self.turns) if turn is None else turn, spans))

    def _apply_own(self, event: ev.Event) -> None:
        match event:
            case ev.Configured():
                self.settings, self.counted_from = event.settings, len(self.turns)
                self.limit, self.limit_kind = "", None
            case ev.Limited():
                self.limit, self.limit_kind = event.reason, None if event.shared else event.kind
            case ev.Forked():
                self._branch(event)
            case ev.StatusChanged():
                self.status, self.reason, self.failure = event.status, event.reason, event.failure
                self.unanswered = 0
                self._mark_citations()
            case ev.Told():
                self.told.append(event.text)
            case ev.PassStarted():
                self.passes.append(Pass(len(self.passes) + 1, event, len(self.turns) + 1))
            case ev.CallSent(role=Role.ROOT):
                self._told_in_request = len(self.told) if event.told is None else event.told
            case ev.Proposed():
                turn = self._turn(event.turn, event.at)
                turn.proposed = event
                turn.told, self.told = self.told[: self._told_in_request], self.told[self._told_in_request :]
            case ev.Rejected():
                self._turn(event.turn, event.at).rejected = event
            case ev.CellStarted():
                self._turn(event.turn, event.at).cell = event
            case ev.ToolCalled():
                self._turn(event.turn, event.at).add_tool_call(event)
            case ev.CellRan():
                turn = self._turn(event.turn, event.at)
                turn.ran = event
                if event.tool_calls is not None:
                    turn.keep_tool_calls(event.tool_calls)
            case ev.Refused():
                self._turn(event.turn, event.at).refusals.append(event)
            case ev.NoteAdded():
                self.notes[event.id] = event
            case ev.NoteStruck():
                self.struck[event.id] = Strike(event, len(self.turns))
            case ev.WavePlanned():
                self.plans.append(event)
            case ev.Submitted():
                self.submissions.append(event)

    def _turn(self, number: int, at: float) -> Turn:
        """The turn of that number, begun if it is new. Turns and a pass that a damaged file lacks are left empty."""
        if not 0 < number <= len(self.turns) + _MOST_LOST_TURNS:
            raise IndexError(number)
        if not self.passes:
            self._apply_own(ev.PassStarted(FIRST_PASS))
        while len(self.turns) < number:
            self.turns.append(Turn(len(self.turns) + 1, self.passes[-1], at))
        return self.turns[number - 1]

    def _mark_citations(self) -> None:
        self.heat = [heat for heat in self.heat if heat.kind is not HeatKind.CITED]
        if self.answer:
            self._warm(HeatKind.CITED, [each.span for each in self.answer.citations if not each.is_false and each.span])

    def _branch(self, event: ev.Forked) -> None:
        if event.question:
            self.earlier.append((self.question, self.answer))
            self.question, self.submissions, self.first_turn = event.question, [], len(self.turns) + 1
            self.asked_at = self.clock
        self.parent_id, self.id, self.created = self.id, event.id, event.created
        self.inherited_turns = self.counted_from = len(self.turns)
        self.inherited_seconds, self.dollars_broken_off = self.clock, 0.0
        self.status, self.reason, self.failure, self.spend = Status.PAUSED, "", None, Spend()
        self.limit, self.limit_kind = "", None
        self._mark_citations()
        for call in self.calls.values():
            call.inherited = True


def next_id(records: Reversible[int]) -> int:
    """The number for a new call, job or note. Numbers rise, and a damaged file may lack some."""
    return next(reversed(records), 0) + 1
