"""One task through rlms, at its defaults, in the peers' environment. JSON comes in on stdin and goes out on stdout."""

import json
import sys

from rlm import RLM
from rlm.core import comms_utils

PATIENCE = 3600

job, result = json.load(sys.stdin), sys.stdout
# A slow endpoint must not cost it a task: its sub-calls otherwise give up after 300 s.
comms_utils.send_lm_request.__defaults__ = comms_utils.send_lm_request_batched.__defaults__ = (PATIENCE, None)
access = {"base_url": job["api_base"], "api_key": job["api_key"], "timeout": PATIENCE}
completion = RLM(
    backend_kwargs={"model_name": job["model"], **access},
    other_backends=["openai"],
    other_backend_kwargs=[{"model_name": job["sub_model"], **access}],
).completion(job["context"], root_prompt=job["question"])
used = completion.usage_summary
turns = used.model_usage_summaries[job["model"]].total_calls
calls = sum(model.total_calls for model in used.model_usage_summaries.values()) - turns
json.dump({"answer": completion.response, "turns": turns, "calls": calls, "input": used.total_input_tokens}, result)
