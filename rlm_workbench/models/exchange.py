"""One attempt at one request, through litellm."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from rlm_workbench.models import ollama, usage
from rlm_workbench.models.keys import redact
from rlm_workbench.models.library import load_litellm, without_bookkeeping
from rlm_workbench.models.model import PRICES, Model
from rlm_workbench.models.profile import SIGN_IN_PROVIDERS, Profile, deployments, of_deployment
from rlm_workbench.models.protocol import Message, Reply, Request, estimate_tokens, prompt_tokens

_OURS = ("max_concurrency", "window", "router", "stream", "custom_llm_provider", *PRICES)
# Retries and time-outs are the client's, where they can be seen. Left alone, the OpenAI SDK would retry twice.
_LEFT_TO_THE_CLIENT = {"num_retries": 0, "max_retries": 0, "timeout": 86_400.0}


def _output_limit(request: Request, profile: Profile) -> int:
    most = profile.limits.max_output or request.max_tokens
    return most if profile.limits.fixed_output else min(most, request.max_tokens)


async def exchange(model: Model, profile: Profile, request: Request, heard: Callable[[str], None]) -> Reply:
    """Send the request, calling `heard` with the text so far for each piece of a stream. Raises what litellm does."""
    litellm = load_litellm()
    router = model.params.get("router")
    params = {name: value for name, value in model.params.items() if name not in _OURS} | _LEFT_TO_THE_CLIENT
    params |= {
        "model": profile.name if router else f"{profile.provider}/{profile.name}",
        "messages": _messages(request, profile),
        "max_tokens": _output_limit(request, profile),
    }
    if profile.provider == ollama.PROVIDER:
        params = ollama.prepare(profile.name, profile.limits.window, params)
    elif "api_base" in params and "api_key" not in params and not _signs_in(profile.provider):
        params["api_key"] = "none"  # litellm insists on one, though the user's own server may not

    if streams := request.stream and model.params.get("stream", True):
        params |= {"stream": True, "stream_options": {"include_usage": True}}
    response = await (router.acompletion(**params) if router else litellm.acompletion(**without_bookkeeping(params)))
    if streams:
        text, finish_reason, counted = await _read_stream(response, heard, routed=bool(router))
    else:
        choice = response.choices[0]
        calls = [call.function.arguments for call in choice.message.tool_calls or ()]
        text = _with_tool_calls(choice.message.content, calls)
        finish_reason, counted = choice.finish_reason, response.usage

    estimated = not (counted and counted.prompt_tokens)
    if estimated:
        counted = litellm.Usage(prompt_tokens=prompt_tokens(request.messages), completion_tokens=estimate_tokens(text))
    if router and PRICES[0] not in model.params:
        member = deployments(model).get(response._hidden_params.get("model_id"))
        cost = usage.dollars(member, of_deployment(member), counted) if member else None
    else:
        cost = usage.dollars(model, profile, counted)
    tokens = counted.prompt_tokens, counted.completion_tokens, usage.cached_tokens(counted)
    return Reply(redact(text), finish_reason, *tokens, dollars=cost, estimated=estimated)


def _signs_in(provider: str) -> bool:
    """Will litellm find credentials other than a key?"""
    return provider.startswith(SIGN_IN_PROVIDERS) or (provider == "anthropic" and "ANTHROPIC_AUTH_TOKEN" in os.environ)


def _messages(request: Request, profile: Profile) -> list[dict[str, Any]]:
    messages = [_sendable(message) for message in request.messages]
    # Claude caches a prefix only up to a mark. The other providers find a repeated prefix by themselves.
    if request.stream and (profile.provider == "anthropic" or "claude" in profile.name):
        for message in (messages[0], messages[-1]):
            if message["content"] and isinstance(message["content"], str):
                mark = {"type": "ephemeral"}
                message["content"] = [{"type": "text", "text": message["content"], "cache_control": mark}]
    return messages


def _sendable(message: Message) -> dict[str, Any]:
    """The message without lone surrogates, which cannot be sent."""

    def mended(text: str) -> str:
        return text.encode("utf-8", "replace").decode()

    content = message["content"]
    if isinstance(content, str):
        return {"role": message["role"], "content": mended(content)}
    parts = [{**part, "text": mended(part["text"])} if part["type"] == "text" else part for part in content]
    return {"role": message["role"], "content": parts}


def _with_tool_calls(text: str | None, arguments: Iterable[str]) -> str:
    """The reply as its model wrote it. No tools are offered, yet some servers move a cell into `tool_calls`."""
    return (text or "") + "".join(f"\n<tool_call>{each}</tool_call>" for each in arguments)


async def _read_stream(stream: Any, heard: Callable[[str], None], routed: bool) -> tuple[str, str, Any]:
    text, finish_reason, counted = "", None, None
    calls: defaultdict[int, str] = defaultdict(str)
    try:
        async for chunk in stream:
            counted = getattr(chunk, "usage", None) or counted
            if chunk.choices:
                text += chunk.choices[0].delta.content or ""
                for call in chunk.choices[0].delta.tool_calls or ():
                    calls[call.index] += call.function.arguments or ""
                finish_reason = chunk.choices[0].finish_reason or finish_reason
            heard(text)
    finally:
        await stream.aclose()
    # litellm makes up both a finish reason and a usage where the server sent none.
    reported = any(getattr(getattr(chunk, "usage", None), "prompt_tokens", 0) for chunk in stream.chunks)
    # A Router's stream hides the server's finish reason, but raises by itself if it breaks off after some text.
    finished = (text or reported) if routed else (stream.received_finish_reason or stream.intermittent_finish_reason)
    if not (finish_reason and finished):
        raise ConnectionError("The stream ended before the reply did")
    return _with_tool_calls(text, calls.values()), finish_reason, counted if reported else None
