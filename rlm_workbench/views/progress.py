"""A run in one line of text, for a terminal."""

from rlm_workbench.journal.state import SEEN, State
from rlm_workbench.printable import printable
from rlm_workbench.views import wording


def progress_line(state: State, now: float = 0) -> str:
    calls = [call for call in state.calls.values() if not call.inherited]
    subs = [call for call in calls if not call.is_turn]
    turn = max(len(state.turns), calls[-1].turn if calls else 0)
    facts = [wording.STATUS[state.status], f"turn {turn}" + (f" ({state.passes[-1].name})" if state.passes else "")]
    if subs:
        facts.append(f"{sum(call.ended is not None for call in subs):,}/{len(subs):,} sub-calls")
    tokens = state.spend.tokens - state.reserved.tokens
    facts += [f"{wording.percent(state.share(*SEEN))} seen", f"{wording.compact(tokens)} tokens"]
    if delay := wording.delay(calls, now):
        cause, when = delay.partition(":")[0], delay.rpartition(". ")[2]
        facts[2:] = [f"{cause}. {when}"]
    return printable(" | ".join(facts))
