"""When a loop ends, and with which status."""

from dataclasses import dataclass

from rlm_workbench.engine.rules import Rules
from rlm_workbench.jobs.budgeting import Ledger
from rlm_workbench.jobs.draft import Draft
from rlm_workbench.jobs.prompts import shortened
from rlm_workbench.jobs.signals import Limit
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.budget import Spend
from rlm_workbench.journal.journal import RunLog
from rlm_workbench.journal.kinds import Author, LimitKind, Status
from rlm_workbench.models import Client

_TURNS_WITHOUT_A_CELL = 3


@dataclass(frozen=True)
class Ending:
    log: RunLog
    ledger: Ledger
    rules: Rules
    takes_prose: bool  # whether a reply with no cell can stand as a partial answer

    def after_turn(self) -> None:
        """End the run if it has its answer or has had its last turn. Else apply the contract's limits on passes."""
        state = self.log.state
        if state.pending or not state.recent or self.accept_answer():
            return
        turn, latest = state.turns[-1], state.recent[-_TURNS_WITHOUT_A_CELL:]
        if turn.proposed and turn.proposed.last and turn.by is Author.MODEL:
            self.conclude(turn.proposed.last)
        elif len(latest) == _TURNS_WITHOUT_A_CELL and all(each.code is None for each in latest):
            self.conclude(f"the model wrote no cell in {_TURNS_WITHOUT_A_CELL} turns")
        elif not state.limit:
            self.rules.enforce_patience()

    def accept_answer(self) -> bool:
        """End the run if the turn that has just run had its answer accepted. Returns whether it did.

        While the model has yet to read something that the user said, its answer waits for one more turn.
        """
        state = self.log.state
        offer = state.submissions[-1] if state.submissions and state.recent and not state.pending else None
        if offer is None or not offer.accepted or offer.turn != len(state.turns) or state.turns[-1].rejected:
            return False
        if state.told and state.turns[-1].by is Author.MODEL and not state.limit:
            return False
        self.log.append(status_for(offer))
        return True

    def conclude(self, reason: str) -> None:
        """End with no accepted answer. One that was turned back, or prose after some work, is kept as partial."""
        state = self.log.state
        turn = state.turns[-1] if state.turns else None
        if turn and turn.proposed and turn.code is None and turn.proposed.reply and not state.submissions:
            if self.takes_prose and any(each.ran for each in state.turns):
                self.log.append(ev.Submitted(turn=turn.number, answer=turn.proposed.reply))
            else:
                reason += f". Its last words: {shortened(' '.join(turn.proposed.reply.split()), 300)!r}"
        self.log.append(ev.StatusChanged(Status.PARTIAL if state.submissions else Status.FAILED, _sentence(reason)))

    def limit_ahead(self, root: Client, draft: Draft) -> Limit | None:
        """The limit that leaves no room for a turn after this one. With no work done, there is no partial answer."""
        state, ledger, turns = self.log.state, self.ledger, self.log.state.settings.budget.turns
        if state.limit:
            return None
        if self.log.child and len(state.turns) + 1 >= turns:
            return Limit(LimitKind.TURNS, f"the limit of {turns} turns was reached")
        if not any(turn.ran for turn in state.turns):
            return None
        if ledger.seconds_left() <= 2 * ledger.final_turn_seconds():
            return ledger.out_of_time()
        if self.log.child:
            return None
        this_turn = draft.reservation(ledger.meter(root), ledger.turn_cap(root.limits))
        return ledger.limit_passed_by(this_turn + ledger.final_turn_reserve() + Spend(turns=2), ahead=True)


def status_for(accepted: ev.Submitted) -> ev.StatusChanged:
    if accepted.unmet:
        return ev.StatusChanged(Status.PARTIAL, _sentence("; ".join(accepted.unmet)))
    return ev.StatusChanged(Status.ANSWERED)


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:].rstrip('.')}."
