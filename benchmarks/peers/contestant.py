"""One product in a process of its own: it reads jobs as JSON lines, runs each, and writes back the answer and times.

It runs in the peers' environment too, so it imports nothing of the project until a job asks for it.
"""

import asyncio
import functools
import gc
import importlib
import json
import os
import sys
import time
from pathlib import Path
from typing import Any
from unittest import mock

QUESTION = "What do the records add up to?"
NO_LIMIT = 10_000
KEY = "not-needed"

Job = dict[str, Any]


def workbench(job: Job, context: str) -> object:
    import rlm_workbench as rlm

    options = {"model": job["model"], "api_base": job["url"], "api_key": KEY, "sandbox": job["sandbox"]}
    with rlm.ask(QUESTION, context, budget={"calls": job["calls"]}, **options) as run:
        return run.answer if run.status == "answered" else run.partial_answer or run.reason


def rlms(job: Job, context: str) -> object:
    import rlm
    from rlm.core import rlm as core

    # rlms has no option for this. Its max_concurrent_subcalls is for child runs only.
    raised = {"batch_max_concurrent": job["at_once"]} if job["at_once"] else {}
    with mock.patch.object(core, "LMHandler", functools.partial(core.LMHandler, **raised)):
        model = {"model_name": job["model"].removeprefix("openai/"), "base_url": job["url"], "api_key": KEY}
        return rlm.RLM(backend="openai", backend_kwargs=model).completion(context, root_prompt=QUESTION).response


def dspy(job: Job, context: str) -> object:
    import dspy
    from dspy.clients import execution
    from dspy.primitives.local_interpreter import LocalInterpreter

    # Nor has dspy, whose pool of 100 connections has to grow as well.
    workers, pool = ({name: job["at_once"]} if job["at_once"] else {} for name in ("max_workers", "max_connections"))
    model = dspy.LM(job["model"], model_type="chat", api_base=job["url"], api_key=KEY)
    with (
        mock.patch.object(dspy.RLM, "_make_llm_tools", functools.partialmethod(dspy.RLM._make_llm_tools, **workers)),
        mock.patch.object(execution, "RouterConfig", functools.partial(execution.RouterConfig, **pool)),
        dspy.context(lm=model),
    ):
        limits = {"max_iters": 30, "max_llm_calls": NO_LIMIT}  # the other two allow 30 turns
        program = dspy.RLM("context, question -> answer", interpreter_factory=LocalInterpreter, **limits)
        return program(context=context, question=QUESTION).answer


def loading(product: str) -> float:
    """Seconds for the first line of a notebook: %load_ext, or for the peers, which have no magic, their import."""
    if product == "workbench":
        from IPython.core.interactiveshell import InteractiveShell

        load = functools.partial(InteractiveShell.instance().run_line_magic, "load_ext", "rlm_workbench")
    else:
        load = functools.partial(importlib.import_module, "rlm" if product == "rlms" else product)
    began = time.monotonic()
    load()
    return time.monotonic() - began


async def litellm_alone(job: Job) -> dict[str, object]:
    """Milliseconds of CPU that litellm takes for a request, with none of this product round it."""
    from rlm_workbench.models.library import load_litellm, without_bookkeeping

    async def ask(is_quiet: bool, stream: bool) -> None:
        params = {"model": job["model"], "api_base": job["url"], "api_key": KEY, "max_tokens": 256, "stream": stream}
        params["messages"] = [{"role": "user", "content": QUESTION}]
        response = await load_litellm().acompletion(**without_bookkeeping(params) if is_quiet else params)
        if stream:
            [piece async for piece in response]

    figures: dict[str, object] = {}
    ways = (("warm", False, True), ("default", False, False), ("quiet", True, False), ("streamed", True, True))
    for name, is_quiet, stream in ways:
        gc.collect()
        began = time.process_time()
        await asyncio.gather(*(ask(is_quiet, stream) for _ in range(job["count"])))
        await asyncio.sleep(0.2)  # for its logging
        figures[name] = 1000 * (time.process_time() - began) / job["count"]
    return figures


def main(product: str) -> None:
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)  # whatever a product prints stays out of the replies
    run = {"workbench": workbench, "rlms": rlms, "dspy": dspy}[product]
    context = ""
    for line in sys.stdin:
        job: Job = json.loads(line)
        reply: dict[str, object] = {}
        if job["do"] == "load":
            reply["seconds"] = loading(product)
        elif job["do"] == "floor":
            reply = asyncio.run(litellm_alone(job))
        elif job["do"] == "read":
            context = Path(job["path"]).read_text(encoding="utf-8")
        else:
            began, cpu = time.monotonic(), time.process_time()  # the first is one clock for all processes
            reply = {"answer": str(run(job, context)), "began": began, "ended": time.monotonic()}
            reply["cpu_seconds"] = time.process_time() - cpu
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
