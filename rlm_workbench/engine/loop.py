"""The loop: the root model proposes a cell, the cell runs, and its output goes back, until an answer is accepted."""

from rlm_workbench.engine import events as ev
from rlm_workbench.engine import reserve, rules
from rlm_workbench.engine.budget import Spend
from rlm_workbench.engine.cell import Tool
from rlm_workbench.engine.conversation import Conversation, conversation, identity
from rlm_workbench.engine.namespace import Namespace
from rlm_workbench.engine.prompts import shortened
from rlm_workbench.engine.reply import parse
from rlm_workbench.engine.runtime import Runtime
from rlm_workbench.engine.signals import Halt, Limit
from rlm_workbench.engine.wave import Ask, Sender

_ATTEMPTS = 3  # at a reply that is not empty, and at one with a cell in it


class Loop:
    def __init__(self, runtime: Runtime, tools: dict[str, Tool]) -> None:
        self.runtime = runtime
        self.namespace = Namespace(runtime, tools)

    def finish(self) -> None:
        while not self.runtime.state.ended:
            self.step()

    def step(self, code: str | None = None) -> None:
        """Run the proposed cell, or the user's `code` in its place."""
        runtime, state = self.runtime, self.runtime.state
        if code is None:
            self.propose()
            if state.ended or state.pending is None:
                return
        pending = state.pending
        number = pending.number if pending else len(state.turns) + 1
        if pending and code in (None, pending.code):
            runtime.log(ev.CellStarted(number, pending.code or "", pending.by))
        else:
            runtime.log(ev.CellStarted(number, code or "", "user"))
        runtime.log(self.namespace.run(state.turns[-1]))
        self.review()

    def propose(self) -> None:
        """Ask the root model until it proposes a cell, or the run ends."""
        state = self.runtime.state
        self.namespace.warm()
        while not state.ended and state.pending is None:
            try:
                self.runtime.log(self._ask())
            except Limit as limit:
                self.conclude(str(limit))
            else:
                self.review()

    def review(self) -> None:
        """After a turn: end the run, or hold it to the contract's patience."""
        runtime, state = self.runtime, self.runtime.state
        if state.pending or not state.recent:
            return
        turn, prose = state.turns[-1], state.recent[-_ATTEMPTS:]
        if state.submissions and (offer := state.submissions[-1]).accepted and offer.turn == turn.number:
            runtime.log(ev.StatusChanged("partial" if offer.unmet else "answered", _sentence("; ".join(offer.unmet))))
        elif turn.proposed and turn.proposed.last and turn.by == "model":
            self.conclude(turn.proposed.last)
        elif len(prose) == _ATTEMPTS and all(each.code is None for each in prose):
            self.conclude(f"the model wrote no cell in {_ATTEMPTS} turns")
        elif not state.limit:
            rules.enforce_patience(runtime)

    def conclude(self, reason: str) -> None:
        """End with no accepted answer. One that was turned back, or prose after some work, is kept as partial."""
        runtime, state = self.runtime, self.runtime.state
        turn = state.turns[-1] if state.turns else None
        prose = turn.proposed.reply if turn and turn.proposed and turn.code is None else ""
        if turn and prose and not state.submissions and not runtime.shape and any(each.ran for each in state.turns):
            runtime.log(ev.Submitted(turn.number, prose))
        if prose and not state.submissions:
            reason += f". Its last words: {shortened(' '.join(prose.split()), 300)!r}"
        runtime.log(ev.StatusChanged("partial" if state.submissions else "failed", _sentence(reason)))

    def _ask(self) -> ev.Proposed:
        runtime, number = self.runtime, len(self.runtime.state.turns) + 1
        sender, fold, error = Sender(runtime, "root", number), False, ""
        cap = reserve.output_cap(runtime, runtime.root, reserve.ROOT_TOKENS)
        for _ in range(_ATTEMPTS):
            with runtime.journal.lock:
                talk = conversation(runtime, fold=fold)
                if last := self._last_because(talk, cap):
                    talk = conversation(runtime, last, fold)
                ask = Ask(talk.messages, cap, identity(runtime, last))
            [call] = sender.wave([ask])
            assert call.ended
            if call.delivered:
                reply = parse(call.ended.reply, call.ended.cut)
                return ev.Proposed(number, call.sent.prompt, talk.opening, reply.kept, reply.code, reply.remark, last)
            error = call.ended.error
            if call.ended.failure in ("window", "truncated") and not fold and not talk.opening:
                fold = True
            elif call.ended.failure not in ("empty", "cut"):
                raise Halt("failed", error)
        raise Halt("failed", f"{runtime.root.name} was asked {_ATTEMPTS} times, and {error}.")

    def _last_because(self, talk: Conversation, cap: int) -> str:
        """The limit that leaves no room for a turn after this one. With no work done, there is no partial answer."""
        runtime, state = self.runtime, self.runtime.state
        if runtime.child and len(state.turns) + 1 >= state.settings.budget.turns:
            return f"the limit of {state.settings.budget.turns} turns was reached"
        if state.limit or not any(turn.ran for turn in state.turns):
            return state.limit
        if reserve.seconds_left(runtime) <= 2 * reserve.seconds_kept_back(runtime):
            return reserve.out_of_time(runtime)
        if runtime.child:
            return ""
        this = reserve.most(runtime.root, reserve.prompt_tokens(talk.messages), cap)
        return reserve.shortfall(runtime, this + reserve.kept_back(runtime) + Spend(turns=2), ahead=True)


def _sentence(text: str) -> str:
    return text and f"{text[0].upper()}{text[1:].rstrip('.')}."
