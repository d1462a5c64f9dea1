"""A request, before it has its sample number, its output cap and its reservation."""

import functools
from dataclasses import dataclass, field

from rlm_workbench.context import Span
from rlm_workbench.jobs.meter import Meter
from rlm_workbench.journal.budget import Spend
from rlm_workbench.journal.digest import digest
from rlm_workbench.journal.kinds import Role
from rlm_workbench.models import Message, Reply, most_tokens, prompt_tokens


@dataclass
class Draft:
    messages: list[Message]
    max_tokens: int  # of its reply's text; room for thinking is added
    identity: str = ""  # what is asked, whatever the wording of our prompts
    items: list[str] = field(default_factory=list)  # the same for each item, where several are packed
    reuse_keys: list[str] = field(default_factory=list)
    spans: list[Span] | None = None  # the context text in it; None: found by tracing the last message
    stored: Reply | None = None  # a reply that the cache already has
    likely_tokens: int = 256  # what most replies to such a sub-call fit in
    continued: bool = False  # whether a later request will begin with these messages
    told: int = 0  # how many of the user's unread messages it holds

    @functools.cached_property
    def tokens(self) -> int:
        return prompt_tokens(self.messages)

    @functools.cached_property
    def _most_tokens(self) -> int:
        return most_tokens(self.messages)

    def reservation(self, meter: Meter, cap: int, margin: float = 1) -> Spend:
        """The most that it may cost with this cap. A `margin` makes the estimate of its input more cautious still."""
        return meter.most(self.tokens * margin, cap, self.continued, bound=self._most_tokens)

    def key(self, role: Role) -> str:
        """A digest that is the same for identical requests."""
        return digest(role, self.messages)


def user_message(text: str) -> Message:
    return {"role": "user", "content": text}
