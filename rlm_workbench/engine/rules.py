"""A contract's rules for passes: what may be done, where, and for how long."""

from collections.abc import Iterator
from dataclasses import dataclass

from rlm_workbench.context import Span, intersect, merge
from rlm_workbench.contracts import ACTIONS, VERIFICATION, Contract, PassCard
from rlm_workbench.engine.setup import ContextView
from rlm_workbench.jobs.signals import Refusal
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.journal import RunLog
from rlm_workbench.journal.kinds import Author, LimitKind, Rule
from rlm_workbench.journal.state import FIRST_PASS, State
from rlm_workbench.journal.turns import Turn

_ACTION_OF = {tool: action for action, tools in ACTIONS.items() for tool in tools} | {"look": "sub_call"}


@dataclass(frozen=True)
class Rules:
    contract: Contract
    log: RunLog
    view: ContextView

    @property
    def card(self) -> PassCard | None:
        """The contract's card for the present pass, if it has one."""
        return self.contract.card(self.log.state.passes[-1].name)

    @property
    def first_pass(self) -> str:
        return self.contract.passes[0].name if self.contract.passes else FIRST_PASS

    @property
    def next_card(self) -> PassCard | None:
        """The pass that `next_pass` leads to. Verification is reached by submitting."""
        following = self.contract.after(self.log.state.passes[-1].name)
        checks = self.contract.stop.supported and self.allows("submit")
        return None if following and following.name == VERIFICATION and checks else following

    def allows(self, action: str) -> bool:
        return action in self.contract.actions_of(self.card)

    def check_action(self, tool: str) -> None:
        action = "tools" if tool in self.log.state.settings.tools else _ACTION_OF.get(tool)
        if action is None or self.allows(action):
            return
        allowed = [name for each in self.contract.actions_of(self.card) for name in ACTIONS[each]]
        names = ", ".join(name for name in allowed if not name.startswith("rlm_"))
        if self.card is None:
            raise Refusal(Rule.ACTION, f"The contract does not allow {tool}. Use {names}.")
        onward = ", then call next_pass(handoff)" if self.next_card else ""
        raise Refusal(
            Rule.ACTION, f'The "{self.card.name}" pass does not allow {tool}. Do its job with {names}{onward}.'
        )

    def contract_scope(self) -> list[Span]:
        return self._narrowed(self.view.whole, self.contract.scope)

    def scope(self) -> list[Span]:
        """What may be read in this pass."""
        return self._narrowed(self.contract_scope(), self.card.scope if self.card else "all")

    def out_of_scope(self, what: str) -> Refusal:
        where = self.card.scope if self.card else "all"
        if where == "noted":
            return Refusal(
                Rule.SCOPE, f"{what} is in a document that no note points to. Save a note with its ref first."
            )
        if where == "all":
            where = "your part" if self.contract.scope == "all" else self.contract.scope
        return Refusal(Rule.SCOPE, f"{what} is outside the scope. Read within {where}.")

    def unsaved_notes(self) -> str:
        """The notes that the present pass has yet to save, in words."""
        state = self.log.state
        first = next(each.first_turn for each in state.passes if each.name == state.passes[-1].name)
        saved = [note for note in state.kept_notes if note.turn >= first or note.by is Author.USER]
        return lacking_notes(self.card.save if self.card else {}, saved)

    def warnings(self) -> Iterator[str]:
        """What the model should know before a rule ends the pass or the run."""
        if self._turns_left_in_pass() == 1:
            save = f"save {missing}, and " if (missing := self.unsaved_notes()) else ""
            yield f"This is the last turn of the pass: {save}call {'next_pass' if self.next_card else 'SUBMIT'}."
        if self.contract.stop.stall_turns and (count := _stalled_turns(self.log.state)) >= 2:
            yield f"Your last {count} turns brought nothing new. Try another way, or submit what you have."

    def enforce_patience(self) -> None:
        """After a turn: move on from a pass whose turns are used up, and end a run that gets nowhere."""
        card, left, patience = self.card, self._turns_left_in_pass(), self.contract.stop.stall_turns
        if patience and _stalled_turns(self.log.state) >= patience:
            self.log.append(ev.Limited(f"{patience} turns in a row brought nothing new", LimitKind.PATIENCE))
        elif card and left is not None and left <= 0:
            missing, following = self.unsaved_notes(), self.next_card
            if following and not missing:
                self.log.append(ev.PassStarted(following.name))
            else:
                lack = f"lacking {missing}" if missing else "with no answer accepted"
                reason = f'the "{card.name}" pass used its {card.max_turns} turns, {lack}'
                self.log.append(ev.Limited(reason, LimitKind.PATIENCE))

    def _narrowed(self, spans: list[Span], to: str) -> list[Span]:
        if to == "all":
            return spans
        if to != "noted":
            return intersect(spans, merge(self.view.context.select(to)))
        noted = [span for note in self.log.state.kept_notes for span in note.spans]
        corpus = self.view.context.corpus
        return intersect(spans, merge([corpus.span(corpus.whole(place.number)) for place in corpus.places(noted)]))

    def _turns_left_in_pass(self) -> int | None:
        card, state = self.card, self.log.state
        if card is None or card.max_turns is None:
            return None
        return card.max_turns - sum(turn.in_pass is state.passes[-1] and _is_the_models(turn) for turn in state.recent)


def lacking_notes(counts: dict[str, int], notes: list[ev.NoteAdded]) -> str:
    """The notes still to save, in words. One with a false quote does not count."""
    sound = [note.kind for note in notes if not any(c.is_false for cited in note.evidence.values() for c in cited)]
    short = {kind: count - sound.count(kind) for kind, count in counts.items()}
    return " and ".join(
        f'{count} more "{kind}" {"notes" if count > 1 else "note"}' for kind, count in short.items() if count > 0
    )


def _is_the_models(turn: Turn) -> bool:
    return turn.by is Author.MODEL and not turn.rejected


def _stalled_turns(state: State) -> int:
    """How many turns in a row have brought nothing new."""
    codes, outputs, count = set[str | None](), set[str](), 0
    noted = {note.turn for note in state.notes.values()} | {each.first_turn - 1 for each in state.passes}
    for turn in state.recent:
        output = turn.ran.output.strip() if turn.ran else ""
        quiet_step = not output and turn.code not in codes and turn.ran and not (turn.ran.error or turn.refusals)
        moved = (output and output not in outputs) or quiet_step or turn.number in noted or not _is_the_models(turn)
        count = 0 if moved else count + 1
        codes.add(turn.code)
        outputs.add(output)
    return count
