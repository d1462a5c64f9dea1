"""Adding a run's replies to a recording."""

from rlm_workbench.jobs.map_job import lines_by_id, without_id
from rlm_workbench.journal.state import State
from rlm_workbench.models.recorded import Recording, recording_key


def record(state: State, recording: Recording) -> None:
    for call in state.calls.values():
        if call.ended is None or not call.delivered:
            continue
        if not call.sent.items:
            recording.replies[recording_key(state.fingerprint, call.sent.identity)] = call.ended.reply
        answers = lines_by_id(call.ended.reply) if call.sent.items else {}
        for number, item in enumerate(call.sent.items, 1):
            key, said = recording_key(state.fingerprint, item), answers.get(number, {})
            if said or key not in recording.items:
                recording.items[key] = without_id(said)
