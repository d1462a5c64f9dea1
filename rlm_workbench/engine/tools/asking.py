"""Tools that put a cell's own prompts to the sub-model."""

from collections import Counter
from typing import Any, NamedTuple

from rlm_workbench.engine import events as ev
from rlm_workbench.engine import reserve
from rlm_workbench.engine.digest import digest
from rlm_workbench.engine.shapes import Shape
from rlm_workbench.engine.signals import Limit, Refusal
from rlm_workbench.engine.tools.use import Use
from rlm_workbench.engine.wave import Ask
from rlm_workbench.errors import Error

_ATTEMPTS = 3
_ONE_BY_ONE = 3  # calls of llm_query in a cell before it is pointed to a faster way


class _Result(NamedTuple):
    value: Any = None
    error: str = ""


def llm_query(use: Use, prompt: str, schema: Any = None) -> Any:
    if sum(tool.name == "llm_query" for tool in use.turn.tools[: use.index]) == _ONE_BY_ONE - 1:
        use.remarks.append("llm_query waits for each reply in turn. llm_query_batched and llm_map send all at once.")
    [result] = _ask(use, [prompt], schema)
    if result.error:
        use.remarks.append(f"A sub-call failed: {result.error}. Unless it is made good, the answer will be partial.")
        raise Error(f"The sub-call failed: {result.error}")
    return result.value


def llm_query_batched(use: Use, prompts: list[str], schema: Any = None) -> list[Any]:
    if not isinstance(prompts, list | tuple):
        raise Error("llm_query_batched takes a list of prompts. For one, use llm_query.")
    results = _ask(use, list(prompts), schema)
    if failed := [index for index, result in enumerate(results) if result.error]:
        [(cause, _)] = Counter(results[index].error for index in failed).most_common(1)
        use.remarks.append(
            f"{len(failed)} of {len(results)} sub-calls failed and are None (at {', '.join(map(str, failed[:20]))}"
            f"{'…' * (len(failed) > 20)}): {cause}. Ask them again, or the answer will be partial."
        )
    return [result.value for result in results]


def check_calls(use: Use, count: int) -> None:
    """A wave that cannot be finished is not begun."""
    if use.last:
        raise Refusal("last turn", "No sub-call is made in the last turn.")
    left = reserve.calls_left(use.runtime)
    if count and left <= 0:
        raise Limit(f"the limit of {use.runtime.top.settings.budget.calls} sub-calls was reached")
    if count > left:
        raise Refusal(
            "budget",
            f"Nothing was sent: that takes {count:,} sub-calls, and {left:,} are left. "
            "Narrow the items with grep or code, or put several in each prompt.",
        )


def _ask(use: Use, prompts: list[Any], schema: Any) -> list[_Result]:
    runtime, sender = use.runtime, use.sender
    for prompt in prompts:
        if not isinstance(prompt, str) or not prompt.strip():
            raise Error(f"A prompt must be a str with some text in it, not {prompt!r:.60}.")
    shape = None if schema is None else Shape.written(schema)
    suffix = f"\n\nReply with only JSON that fits this schema: {shape}" if shape else ""
    cap = reserve.output_cap(runtime, runtime.sub, runtime.contract.sub_call_tokens)
    asks = {i: Ask.of(prompt + suffix, cap, digest(prompt, shape and shape.schema)) for i, prompt in enumerate(prompts)}
    sender.check_window(list(asks.values()))
    check_calls(use, sender.to_send(list(asks.values())))
    results = [_Result()] * len(prompts)
    for attempt in range(1, _ATTEMPTS + 1):
        again, misfits = {}, {}
        for (index, ask), call in zip(asks.items(), sender.wave(list(asks.values())), strict=True):
            assert call.ended
            results[index] = _Result(None, call.ended.error) if call.ended.failure else _read(call.ended.reply, shape)
            if results[index].error and call.ended.failure in ("", "empty"):
                again[index] = ask
            if results[index].error and call.ended.delivered:
                misfits[index] = call.sent.id
        for index, number in misfits.items():
            runtime.log(ev.CallUnusable(number, results[index].error))
        if attempt == _ATTEMPTS or len(again) > reserve.calls_left(runtime):
            break
        asks = again
    return results


def _read(reply: str, shape: Shape | None) -> _Result:
    try:
        return _Result(shape.read(reply) if shape else reply)
    except ValueError as problem:
        return _Result(error=f"the reply did not fit the schema ({problem})")
