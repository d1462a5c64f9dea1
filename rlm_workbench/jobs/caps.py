"""Choosing each request's cap on output tokens.

A request is reserved at its cap, and some providers count the cap against their limit a minute. So large caps make a
wave narrow, and small ones pay for replies that are cut and must be asked for again.
"""

import dataclasses

from rlm_workbench.jobs.budgeting import THINKING_TOKENS, Ledger
from rlm_workbench.jobs.draft import Draft
from rlm_workbench.journal.budget import Spend
from rlm_workbench.journal.kinds import Role
from rlm_workbench.models import Client, Thinking

_SHORT_TURN_TOKENS = 4096
_AMPLE_TURNS = 20  # a minute, each at its usual cap
_LIKELY_THINKING_TOKENS = 192
_HEADROOM = 1.5  # over the longest reply so far
_SHARED_OUT = 0.95  # of what is left; the rest is for errors in the prompts' estimates
_AT_RISK = 0.125  # of what is left, on caps that no reply has borne out


class Caps:
    """The caps of one job's requests, or of one turn's. They follow the replies that are seen, until one is cut."""

    def __init__(self, ledger: Ledger, client: Client, role: Role) -> None:
        self._ledger, self._client, self._limits, self._role = ledger, client, client.limits, role
        self._thinking = client.limits.thinking if role is Role.ROOT else client.limits.sub_call_thinking
        self._longest = 0.0  # of the replies so far, as a multiple of what was likely
        self._has_cut = False
        self._risked = Spend()

    def usual(self, draft: Draft) -> int:
        """Its cap where nothing is short."""
        return self._ledger.output_cap(self._limits, draft.max_tokens, self._thinking)

    def first(self, draft: Draft, room: Spend, waiting: int) -> int:
        """The cap for the next of `waiting` requests that share `room`."""
        usual = self.usual(draft)
        # A user who chose an effort may have chosen a budget for it too, which the cap must exceed.
        if self._has_cut or self._limits.fixed_output or self._limits.sub_call_thinking is Thinking.FULL:
            return usual
        if self._role is Role.ROOT:
            return min(self._of_a_turn(draft, usual), usual)
        fitted = draft.likely_tokens + (_LIKELY_THINKING_TOKENS if self._thinking is Thinking.LITTLE else 0)
        fitted = max(fitted, int(draft.likely_tokens * self._longest * _HEADROOM))
        if draft.items:  # the lines before a cut are kept, so little is lost
            return min(fitted, usual)
        return min(self._of_a_prompt(draft, fitted, room, waiting), usual)

    def learn(self, draft: Draft, output_tokens: int, was_cut: bool) -> None:
        self._has_cut |= was_cut
        self._longest = max(self._longest, output_tokens / draft.likely_tokens)

    def after_cut(self, draft: Draft, cap: int) -> int | None:
        """A larger cap for a reply that was cut in its text, if it may have one."""
        most = self._ledger.output_cap(self._limits, draft.max_tokens, self._limits.thinking)
        return next((larger for larger in (self.usual(draft), most) if larger > cap), None)

    def after_only_thinking(self, draft: Draft, cap: int) -> int | None:
        """A much larger cap, as far as the model allows and half of what is left of the budget."""
        if self._limits.fixed_output:
            return None
        wanted = max(3 * cap, draft.max_tokens + THINKING_TOKENS[Thinking.FULL])
        meter = self._ledger.meter(self._client)
        affordable = meter.output_within(self._ledger.room(ahead=True), draft.reservation(meter, 0)) // 2
        in_window = self._limits.window // 2 if self._limits.window else wanted
        larger = min(wanted, affordable, in_window, self._limits.max_output or wanted)
        return larger if larger > 1.2 * cap else None

    def _of_a_turn(self, draft: Draft, usual: int) -> int:
        """Under a tight limit a minute, the usual cap would use most of it. The first turn comes before it is known."""
        if limit := self._client.tokens_a_minute:
            is_tight = limit < _AMPLE_TURNS * usual
        else:
            is_hosted_thinker = self._thinking is Thinking.FULL and self._limits.price().output > 0
            is_tight = is_hosted_thinker and not self._ledger.journal.state.root_calls
        return max(_SHORT_TURN_TOKENS, draft.tokens) if is_tight and draft.continued else usual

    def _of_a_prompt(self, draft: Draft, fitted: int, room: Spend, waiting: int) -> int:
        """An even share of the room never cuts a wave that the budget can finish, if its replies are alike."""
        if self._client.tokens_a_minute:
            room = dataclasses.replace(room, tokens=min(room.tokens, self._client.tokens_a_minute))
        meter = self._ledger.meter(self._client)
        even_share = int(_SHARED_OUT * meter.output_within(room, draft.reservation(meter, 0), waiting))
        if self._longest or even_share >= draft.max_tokens:
            return max(fitted, even_share)
        self._risked += draft.reservation(meter, fitted)
        is_small = self._risked.tokens <= _AT_RISK * room.tokens and self._risked.dollars <= _AT_RISK * room.dollars
        return fitted if is_small else draft.max_tokens
