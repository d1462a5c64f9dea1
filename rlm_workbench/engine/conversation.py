"""What the root model is shown. The history only grows, so that providers can cache it, until it is folded."""

from dataclasses import dataclass

from rlm_workbench.contracts import contract_text, pass_text
from rlm_workbench.engine import history
from rlm_workbench.engine.prompts import render
from rlm_workbench.engine.rules import Rules
from rlm_workbench.engine.setup import Setup
from rlm_workbench.jobs.budgeting import window_chars
from rlm_workbench.jobs.draft import user_message
from rlm_workbench.journal.digest import digest
from rlm_workbench.journal.gaps import describe_gaps, find_gaps
from rlm_workbench.journal.journal import RunLog
from rlm_workbench.journal.kinds import Author
from rlm_workbench.journal.turns import Turn
from rlm_workbench.models import FailureKind, Limits, Message, text_of
from rlm_workbench.models.manual import Manual
from rlm_workbench.sandbox import guidance

OUTPUT_CHARS = 20_000
HISTORY_CHARS = 72_000
_HOW_TO_CLOSE_GAPS = (
    "If the cause may pass, ask the same again. Or deal with them in another way, and say how in "
    'SUBMIT(..., gaps="..."), which the user sees. Otherwise the answer is partial.'
)
_FEW_CALLS = 40  # under a budget of so few, the model is always told exactly how many are left
_NO_TOOL_CALLS = "You have no tools to call: write the cell as plain text, in a ```python block."
_REOPENED = "The user has reopened the run. Go on with the work, and submit again."
_SHORTENED_SOON = " Older output will soon be shortened: keep what you mean to quote in notes or variables."


def is_opening(messages: list[Message]) -> bool:
    """Whether a root request starts the history afresh: it has only the system's message and one more."""
    return len(messages) == 2


def output_chars(root: Limits) -> int:
    """How much of a cell's output the root model is shown."""
    return window_chars(root, 0.15, OUTPUT_CHARS)


@dataclass(frozen=True)
class Conversation:
    log: RunLog
    setup: Setup
    rules: Rules
    delegates: bool

    def next_prompt(self, fold: bool = False, plain_text: bool = False) -> list[Message]:
        """The next request. `fold` shortens the history; `plain_text` asks for a reply that is no tool call."""
        state, limits = self.log.state, self.setup.root.limits
        asked = [turn for turn in state.turns if turn.proposed]
        unseen = state.turns[asked[-1].number - 1 :] if asked else state.turns
        system: Message = {"role": "system", "content": self._system()}
        earlier, closing = _since_the_opening(asked), self._closing(unseen, plain_text)
        news = "\n\n".join([*(history.outcome(turn) for turn in unseen), *closing])
        room, before = window_chars(limits, 0.55, HISTORY_CHARS), sum(len(text_of(message)) for message in earlier)
        same_pass = bool(asked) and asked[-1].in_pass is state.passes[-1]
        if same_pass and not fold and before + len(news) <= room:
            if not state.limit and before <= room - output_chars(limits) < before + len(news):
                news += _SHORTENED_SOON
            return [system, *earlier, user_message(news)]
        parts = [history.opening(state, state.turns[: len(state.turns) - len(unseen)], room // (8 if fold else 4))]
        parts += [history.outcome(turn, with_code=True) for turn in unseen[-3:] if turn.number >= state.first_turn]
        if card := self.rules.card:
            parts.append(pass_text(self.setup.contract, card))
        return [system, user_message("\n\n".join([*parts, *closing]))]

    def identity(self) -> str:
        """A digest of everything that a person chose on the way to this turn, and of none of our wording."""
        state, settings = self.log.state, self.log.state.settings
        path = [(t.code, t.told, t.rejected.hint if t.rejected else None, t.in_pass.name) for t in state.turns]
        notes = [(note.kind, note.fields) for note in state.kept_notes if note.by is Author.USER], sorted(state.struck)
        choices = self.setup.contract.identity, settings.answer_schema, sorted(settings.tools), state.passes[-1].name
        questions = [
            " ".join(question.split()) for question in (*(asked for asked, _ in state.earlier), state.question)
        ]
        return digest(self.log.child, questions, choices, path, state.told, notes, bool(state.limit))

    def _system(self) -> str:
        contract, settings = self.setup.contract, self.log.state.settings
        if settings.answer_schema:  # the user's type takes the place of the contract's answer
            no_shape = contract.answer.model_copy(update={"shape": "", "fields": {}})
            contract = contract.model_copy(update={"answer": no_shape})
        corpus = self.rules.view.context.corpus
        return render(
            "system",
            output_chars=output_chars(self.setup.root.limits),
            guidance=guidance(self.setup.settings.sandbox),
            actions={*contract.actions, *(action for card in contract.passes for action in card.actions or ())},
            calls=settings.budget.calls,
            delegates=self.delegates,
            has_marks=corpus.has_marks,
            looks=self.rules.view.has_look(settings) and self.setup.sub.limits.takes_images is not False,
            unread_figures=len(corpus.unread_figures),
            has_passes=bool(contract.passes),
            tools=settings.tools.values(),
            fields=contract.answer.fields,
            claims=contract.stop.supported,
            manual=Manual.name in (settings.model, settings.sub_model),
            contract=contract_text(contract),
            shape=str(self.setup.shape) if settings.answer_schema else "",
        )

    def _closing(self, unseen: list[Turn], plain_text: bool) -> list[str]:
        """The paragraphs that end the message: the user's words, and how the run stands."""
        state, paragraphs = self.log.state, []
        answered = any(offer.accepted and offer.turn == len(state.turns) for offer in state.submissions)
        if answered or any(t.proposed and t.proposed.last and t.number >= state.first_turn for t in unseen):
            paragraphs.append(_REOPENED)
        paragraphs += [f"The user says: {text}" for text in state.told]
        if not state.limit and (gaps := find_gaps(state.turns)):
            paragraphs.append(f"So far, {describe_gaps(gaps)}. {_HOW_TO_CLOSE_GAPS}")
        if plain_text:
            paragraphs.append(_NO_TOOL_CALLS)
        return [*paragraphs, self._status()]

    def _status(self) -> str:
        state, spend, budget = self.log.state, self.log.top.spend, self.log.top.settings.budget
        if state.limit:
            return (
                f"This is your last turn: {state.limit}. No sub-call will be made. Call SUBMIT now with the best "
                "answer that what you have seen supports, and say what is missing. It will be labelled partial."
            )
        turns = sum(1 for turn in state.turns[state.inherited_turns :] if turn.proposed)
        words = [f"Turn {turns + 1} of {state.settings.budget.turns}"]
        if card := self.rules.card:
            words.append(f'pass "{card.name}"')
        if not self.log.child and self.rules.allows("sub_call"):
            words.append(f"{self._calls_left()} sub-calls left")
        for call in self.log.top.calls.values():  # a second run has no cut replies, and must have the same prompt
            if call.ended and call.ended.asked_again and not (call.delivered or call.inherited):
                spend += -call.spend
        if budget.tokens and spend.tokens > budget.tokens / 2:
            words.append(f"{1 - spend.tokens / budget.tokens:.0%} of the tokens left")
        if budget.dollars and spend.dollars > budget.dollars / 2:
            words.append(f"{1 - spend.dollars / budget.dollars:.0%} of the money left")
        return " ".join([f"[{'; '.join(words)}]", *self.rules.warnings()])

    def _calls_left(self) -> str:
        """Returns the number of sub-calls left, in words that are rough while there are plenty.

        A second run needs fewer, having no retries, and its turns are cached only if their prompts are the same.
        """
        top, allowed = self.log.top, self.log.top.settings.budget.calls
        own = [call for call in top.calls.values() if not (call.is_turn or call.inherited)]
        spent = top.spend.calls - sum(bool(call.ended and call.ended.failure is FailureKind.EMPTY) for call in own)
        if allowed > _FEW_CALLS and 0 < spent < allowed / 2:
            return f"over {allowed // 2} of {allowed}"
        return str(allowed - spent)


def _since_the_opening(asked: list[Turn]) -> list[Message]:
    messages: list[Message] = []
    for proposed in (turn.proposed for turn in asked if turn.proposed):
        if proposed.opening:
            messages = []
        messages += [user_message(proposed.prompt), {"role": "assistant", "content": proposed.reply}]
    return messages
