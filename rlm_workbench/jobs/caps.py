"""Choosing each request's cap on output tokens.

A request is reserved at its cap, and some providers count the cap against their limits a minute. So large caps make a
wave narrow, and small ones pay for replies that are cut and must be asked for again.
"""

from rlm_workbench.jobs.budgeting import Ledger
from rlm_workbench.jobs.draft import Draft
from rlm_workbench.journal.budget import Spend
from rlm_workbench.journal.kinds import Role
from rlm_workbench.models import Client, Thinking

_THINKING_TOKENS = {Thinking.NONE: 0, Thinking.LITTLE: 2_000, Thinking.FULL: 12_000}
_LIKELY_THINKING_TOKENS = 192
_HEADROOM = 1.5  # over the longest reply so far
_AT_RISK = 0.125


class Caps:
    """The caps of one job's requests, or of one turn's. They follow the replies that are seen, until one is cut."""

    def __init__(self, ledger: Ledger, client: Client, role: Role) -> None:
        self._ledger, self._client, self._limits = ledger, client, client.limits
        self._thinking = client.limits.thinking if role is Role.ROOT else client.limits.sub_call_thinking
        self._longest = 0.0  # of the replies so far, as a multiple of what was likely
        self._has_cut = False
        self._risked = Spend()

    def usual(self, text_tokens: int) -> int:
        """The cap for so much text, where the budget has room."""
        return self._allowed(text_tokens + _THINKING_TOKENS[self._thinking])

    def first(self, draft: Draft, room: Spend, waiting: int) -> int:
        """The cap for the next of `waiting` requests that share `room`."""
        usual = self.usual(draft.max_tokens)
        if draft.likely_tokens is None or self._has_cut or self._thinking is Thinking.FULL or self._limits.fixed_output:
            return usual
        fitted = draft.likely_tokens + (_LIKELY_THINKING_TOKENS if self._thinking is Thinking.LITTLE else 0)
        fitted = max(fitted, int(draft.likely_tokens * self._longest * _HEADROOM))
        if draft.items:  # the lines before a cut are kept, so little is lost
            return min(fitted, usual)

        meter = self._ledger.meter(self._client)
        even_share = meter.output_within(room, draft.reservation(meter, 0), waiting)
        if self._longest or even_share >= draft.max_tokens:
            return min(max(fitted, even_share), usual)
        # Nothing is known of the replies yet, so only a small part of what is left is risked on their being short.
        self._risked += draft.reservation(meter, fitted)
        is_small = self._risked.tokens <= _AT_RISK * room.tokens and self._risked.dollars <= _AT_RISK * room.dollars
        return min(fitted if is_small else draft.max_tokens, usual)

    def learn(self, draft: Draft, output_tokens: int, was_cut: bool) -> None:
        self._has_cut |= was_cut
        if draft.likely_tokens:
            self._longest = max(self._longest, output_tokens / draft.likely_tokens)

    def after_cut(self, draft: Draft, cap: int) -> int | None:
        """A larger cap for a reply that was cut in its text, if it may have one."""
        most = self._allowed(draft.max_tokens + _THINKING_TOKENS[self._limits.thinking])
        return next((larger for larger in (self.usual(draft.max_tokens), most) if larger > cap), None)

    def after_only_thinking(self, draft: Draft, cap: int) -> int | None:
        """A much larger cap, as far as the model allows and half of what is left of the budget."""
        if self._limits.fixed_output:
            return None
        wanted = max(3 * cap, draft.max_tokens + _THINKING_TOKENS[Thinking.FULL])
        meter = self._ledger.meter(self._client)
        affordable = meter.output_within(self._ledger.room(ahead=True), draft.reservation(meter, 0)) // 2
        in_window = self._limits.window // 2 if self._limits.window else wanted
        larger = min(wanted, affordable, in_window, self._limits.max_output or wanted)
        return larger if larger > 1.2 * cap else None

    def _allowed(self, wanted: int) -> int:
        """A cap, kept to a part of the budget and of the window so that a small one still allows a run."""
        limits, budget = self._limits, self._ledger.budget
        if limits.fixed_output and limits.max_output:
            return limits.max_output
        caps = [wanted]
        if limits.max_output:
            caps.append(limits.max_output)
        if limits.window:
            caps.append(limits.window // 4)
        if budget.tokens:
            caps.append(budget.tokens // 10)
        if budget.dollars and limits.price().output:
            caps.append(int(budget.dollars / 6 / limits.price().output))
        return max(64, min(caps))
