"""A run in one line of text, for a terminal."""

from rlm_workbench.journal.state import SEEN, State
from rlm_workbench.views import wording


def progress_line(state: State) -> str:
    calls = [call for call in state.calls.values() if not call.inherited]
    subs = [call for call in calls if not call.is_turn]
    turn = max(len(state.turns), calls[-1].turn if calls else 0)
    facts = [wording.STATUS[state.status], f"turn {turn}" + (f" ({state.passes[-1].name})" if state.passes else "")]
    if subs:
        facts.append(f"{sum(call.ended is not None for call in subs):,}/{len(subs):,} sub-calls")
    facts += [f"{wording.percent(state.share(*SEEN))} seen", f"{wording.compact(state.spend.tokens)} tokens"]
    retried = [call.retries[-1] for call in calls if call.retries and call.ended is None]
    return " | ".join(facts + ([f"retrying after {wording.duration(retried[-1].wait)}"] if retried else []))
