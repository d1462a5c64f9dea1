"""The loop: the root model proposes a cell, the cell runs, and its output goes back, until an answer is accepted."""

from dataclasses import dataclass

from rlm_workbench.engine.conversation import Conversation, is_opening
from rlm_workbench.engine.ending import Ending
from rlm_workbench.engine.namespace import Namespace
from rlm_workbench.engine.reply import parse
from rlm_workbench.jobs.budgeting import ROOT_TOKENS
from rlm_workbench.jobs.draft import Draft
from rlm_workbench.jobs.sender import Sender
from rlm_workbench.jobs.signals import Halt, Limit
from rlm_workbench.journal import events as ev
from rlm_workbench.journal.journal import RunLog
from rlm_workbench.journal.kinds import Author, Status
from rlm_workbench.models import Client, FailureKind

_TRIES = 3  # at one root reply


@dataclass(frozen=True)
class Loop:
    """Takes turns until the run ends.

    `conversation` writes each prompt, with the last cell's output in it. `namespace` runs each cell. A cell offers
    the answer by calling the tool SUBMIT, and after every turn `ending` decides whether the run is over.
    """

    log: RunLog
    root: Client
    sender: Sender
    conversation: Conversation
    namespace: Namespace
    ending: Ending

    def finish(self) -> None:
        """Take turn after turn, to the end of the run."""
        while not self.log.state.ended:
            self.step()

    def step(self, code: str | None = None) -> None:
        """Run the proposed cell, or the user's `code` in its place."""
        state = self.log.state
        if code is None:
            self.propose()
            if state.ended or state.pending is None:
                return
        pending = state.pending
        number = pending.number if pending else len(state.turns) + 1
        if pending and (code is None or code == pending.code):
            self.log.append(ev.CellStarted(number, pending.code or "", pending.by))
        else:
            self.log.append(ev.CellStarted(number, code or "", Author.USER))
        self.log.append(self.namespace.run(state.turns[-1]))
        self.ending.after_turn()

    def propose(self) -> None:
        """Ask the root model until it proposes a cell, or the run ends."""
        state = self.log.state
        self.namespace.warm()
        self.ending.accept_answer()  # one that came just before an interrupt or a crash
        while not state.ended and state.pending is None:
            try:
                self.log.append(self._ask_root())
            except Limit as limit:
                self.log.append(limit.event)
                self.ending.conclude(str(limit))
            else:
                self.ending.after_turn()

    def _ask_root(self) -> ev.Proposed:
        """The root model's next reply. It is asked again after an empty or garbled one, or with a shorter history."""
        number, fold, plain_text = len(self.log.state.turns) + 1, False, False
        for _ in range(_TRIES):
            draft = self.sender.answered_by_hand(self.root, number) or self._next_request(fold, plain_text)
            call = self.sender.send_turn(self.root, number, draft)
            assert call.ended
            match call.ended.failure:
                case None:
                    reply = parse(call.ended.reply, call.ended.cut)
                    return ev.Proposed(
                        turn=number,
                        prompt=call.sent.prompt,
                        opening=is_opening(draft.messages),
                        reply=reply.kept,
                        code=reply.code,
                        remark=reply.remark,
                        last=self.log.state.limit,
                    )
                case FailureKind.WINDOW | FailureKind.TRUNCATED if not (fold or is_opening(draft.messages)):
                    fold = True
                case FailureKind.MALFORMED:
                    plain_text = True
                case FailureKind.EMPTY:
                    continue
                case failure:
                    raise Halt(Status.FAILED, call.ended.error, failure)
        assert call.ended
        reason = f"{self.root.name} was asked {_TRIES} times, and {call.ended.error.rstrip('.')}."
        raise Halt(Status.FAILED, reason, call.ended.failure)

    def _next_request(self, fold: bool, plain_text: bool) -> Draft:
        def draft() -> Draft:
            messages, told = self.conversation.next_prompt(fold, plain_text), len(self.log.state.told)
            return Draft(messages, ROOT_TOKENS, self.conversation.identity(), continued=True, told=told)

        with self.log.journal.lock:
            request = draft()
            if limit := self.ending.limit_ahead(self.root, request):
                self.log.append(limit.event)
                request = draft()  # which now says that it is the last
        return request
