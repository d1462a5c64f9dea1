"""Adding a run's replies to a recording."""

from rlm_workbench.jobs.map_job import lines_by_id, without_id
from rlm_workbench.journal.kinds import Role
from rlm_workbench.journal.state import State
from rlm_workbench.models import FailureKind
from rlm_workbench.models.recorded import Recording, recording_key


def record(state: State, recording: Recording) -> None:
    """Record every reply. A sub-call or item that never got one is recorded as empty, so a replay has the same gap."""
    for call in state.calls.values():
        sent, ended = call.sent, call.ended
        if ended is None or (ended.failure and (ended.failure is FailureKind.CANCELLED or ended.failure.stops_the_run)):
            continue
        reply = ended.reply if ended.delivered else ""
        if sent.items:
            lines = lines_by_id(reply)
            for number, item in enumerate(sent.items, 1):
                key = recording_key(state.fingerprint, item)
                if number in lines or key not in recording.items:
                    recording.items[key] = without_id(lines.get(number, {}))
        elif reply:
            recording.replies[recording_key(state.fingerprint, sent.identity)] = reply
        elif sent.role is not Role.ROOT:
            recording.replies.setdefault(recording_key(state.fingerprint, sent.identity), "")
