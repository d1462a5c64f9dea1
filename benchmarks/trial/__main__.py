"""Answer real tasks with this product or with rlms, against one OpenAI-compatible endpoint, and score them.

python -m benchmarks.trial DATA --api-base URL --model ROOT --sub-model SUB [--rlms PYTHON] TASK...
"""

import argparse
import json
import os
import subprocess
from pathlib import Path

import rlm_workbench as rlm
from benchmarks.trial.tasks import TASKS, Task


def ours(task: Task, given: argparse.Namespace) -> dict:
    root, sub = (
        rlm.Model(f"openai/{name}", api_base=given.api_base, timeout=3600) for name in (given.model, given.sub_model)
    )
    run = rlm.ask(task.question, task.context, model=root, sub_model=sub, contract=given.contract, cache=False)
    return {
        "answer": str(run.partial_answer if run.answer is None else run.answer),
        "turns": len(run.turns),
        "calls": run.usage.calls,
        "input": run.usage.input_tokens,
        "status": run.status,
        "verified": f"{run.citations.verified.sum()}/{len(run.citations)}",
        "run": run.id,
    }


def theirs(task: Task, given: argparse.Namespace) -> dict:
    job = {"question": task.question, "context": task.context, "api_key": os.environ.get("OPENAI_API_KEY", "none")}
    job |= {"model": given.model, "sub_model": given.sub_model, "api_base": given.api_base}
    command = [given.rlms, str(Path(__file__).with_name("with_rlms.py"))]
    done = subprocess.run(command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with contracts/, questions/, meetings/ and peps/")
    parser.add_argument("tasks", nargs="+", choices=TASKS)
    for name in ("--api-base", "--model", "--sub-model"):
        parser.add_argument(name, required=True)
    parser.add_argument("--contract", default="default")
    parser.add_argument("--rlms", metavar="PYTHON", help="run rlms with this Python, which does not confine its code")
    given = parser.parse_args()
    for name in given.tasks:
        task = TASKS[name](given.data)
        result = (theirs if given.rlms else ours)(task, given)
        print(json.dumps({"task": name, "score": round(task.score(result["answer"]), 2), **result}), flush=True)


main()
