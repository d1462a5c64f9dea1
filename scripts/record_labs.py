"""List the runs that the lessons replay, or make one of them with a live model and record its replies.

The model must not have seen the sample or its answer key. Keep what happened, and fit the lesson's text to it.
"""

import argparse
import sys

import rlm_workbench as rlm
from rlm_workbench.labs.lessons import make_run, recorded_runs
from rlm_workbench.labs.model_choice import RECORDINGS

_REQUEST_SECONDS = 3600


def record(name: str, model: str, sub_model: str, api_base: str | None) -> None:
    root, sub = (rlm.Model(each, timeout=_REQUEST_SECONDS) for each in (model, sub_model))
    run = make_run(name, model=root, sub_model=sub, api_base=api_base, sandbox="portable", cache=False)
    print(f"{run!r}\n{run.usage}")
    if failed := [call.ended.error for call in run.journal.state.calls.values() if call.ended and call.ended.failure]:
        print(f"{len(failed)} requests got no reply, so a replay may leave the path. The first: {failed[0]}")
    if run.status not in ("answered", "partial"):
        raise rlm.Error(f"The run is {run.status}, so nothing was recorded. Its journal is {run.id} in .rlm/runs.")
    draft = RECORDINGS / f"{name}.draft"  # record() adds to a file, and replies of an earlier take must not stay
    draft.unlink(missing_ok=True)
    print(f"Recorded in {run.record(draft).replace(draft.with_suffix('.json'))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", nargs="?", help="the run to record; with none, the runs are listed")
    parser.add_argument("--model")
    parser.add_argument("--sub-model")
    parser.add_argument("--api-base")
    given = parser.parse_args()
    if given.name is None:
        for name, notebook in recorded_runs().items():
            print(f"{name:<16}{'recorded' if (RECORDINGS / f'{name}.json').exists() else 'missing':<10}{notebook}")
    elif given.model is None:
        parser.error("name the live model with --model")
    else:
        try:
            record(given.name, given.model, given.sub_model or given.model, given.api_base)
        except rlm.Error as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
