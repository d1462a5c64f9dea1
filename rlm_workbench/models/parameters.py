"""The parameters of a request, as one model at one endpoint takes them."""

import re
from typing import Any, NamedTuple

from rlm_workbench.models import ollama
from rlm_workbench.models.access import Access
from rlm_workbench.models.model import PRICES
from rlm_workbench.models.profile import Profile
from rlm_workbench.models.protocol import Message, Request

_CAP_NAMES = ["max_completion_tokens", "max_tokens"]
_OURS = ("max_concurrency", "window", "takes_images", "router", "stream", "custom_llm_provider", *PRICES, *_CAP_NAMES)
# Retries and time-outs are the client's, where they can be seen. Left alone, the OpenAI SDK would retry twice.
_LEFT_TO_THE_CLIENT = {"num_retries": 0, "max_retries": 0, "timeout": 86_400.0}
_OPENAI_REASONING_NAME = re.compile(r"(^|/)(gpt-([5-9]|\d\d(?!-turbo))|o\d)")
_NO_CACHE_WRITE = {"prompt_cache_options": {"mode": "explicit"}}  # and no breakpoint is given


class Choices(NamedTuple):
    """What we add to a request unasked, and so may change if the server objects."""

    cap_name: str
    effort: str | None
    skips_cache: bool
    streams: bool


class Parameters:
    """Writes a model's requests. It remembers which of our own choices the server has turned down."""

    def __init__(self, reached: Access, profile: Profile) -> None:
        self._given, self._profile = reached.params, profile
        self._efforts, self._skips_cache = list(profile.least_efforts), profile.writes_cache_unasked
        self._streams: bool = reached.params.get("stream", True)
        self._is_openai = profile.provider.name in ("openai", "azure")
        # OpenAI's newer models take only the first name, and many compatible servers only the second.
        is_newer = (
            reached.is_providers_own or profile.provider.name == "azure" or _OPENAI_REASONING_NAME.search(profile.name)
        )
        takes_first = _CAP_NAMES[0] in reached.params or (self._is_openai and is_newer)
        self._cap_names = _CAP_NAMES[:] if takes_first else _CAP_NAMES[::-1]

    def choose(self, request: Request) -> Choices:
        effort = self._efforts[0] if self._efforts and not request.thinks else None
        return Choices(
            self._cap_names[0], effort, self._skips_cache and not request.continued, self._streams and request.stream
        )

    def amend(self, tried: Choices, complaint: str) -> bool:
        """Drop the choice that a server complains of. Returns whether the request is now worth sending again."""
        is_unknown = re.search(r"unsupported|not supported|unrecognized|unknown|not permitted", complaint, re.I)
        if is_unknown and tried.cap_name in complaint:
            self._cap_names = [name for name in self._cap_names if name != tried.cap_name] or self._cap_names
            return tried.cap_name not in self._cap_names
        if tried.skips_cache and "prompt_cache_options" in complaint:
            self._skips_cache = False
            return True
        if tried.streams and "verified to stream" in complaint:
            self._streams = False
            return True
        if tried.effort and re.search(r"reasoning|think|effort", complaint, re.I):
            self._efforts = [effort for effort in self._efforts if effort != tried.effort]
            return True
        return False

    def write(self, request: Request, choices: Choices, stays_open: bool) -> dict[str, Any]:
        """The arguments of `litellm.acompletion`."""
        given, profile, limits = self._given, self._profile, self._profile.limits
        most = limits.max_output or request.max_tokens
        params = {name: value for name, value in given.items() if name not in _OURS} | _LEFT_TO_THE_CLIENT
        params |= {
            "model": profile.name if "router" in given else f"{profile.provider.name}/{profile.name}",
            "messages": self._messages(request),
            choices.cap_name: most if limits.fixed_output else min(most, request.max_tokens),
        }
        if choices.effort:
            params["reasoning_effort"] = choices.effort
        if self._is_openai and "reasoning_effort" in given:  # litellm allows it only for the models that it lists
            params["allowed_openai_params"] = [*given.get("allowed_openai_params", ()), "reasoning_effort"]
        if choices.skips_cache and "prompt_cache_options" not in given:
            params["extra_body"] = _NO_CACHE_WRITE | given.get("extra_body", {})
        if not stays_open:
            params["extra_headers"] = {"Connection": "close"} | given.get("extra_headers", {})
        if choices.streams:
            params |= {"stream": True, "stream_options": {"include_usage": True}}
        if profile.provider.name == ollama.PROVIDER:
            return ollama.prepare(profile.name, limits.window, params)
        return params

    def _messages(self, request: Request) -> list[dict[str, Any]]:
        messages = [_sendable(message) for message in request.messages]
        # Claude caches a prefix only up to a mark. The other providers find a repeated prefix by themselves.
        if request.continued and (self._profile.provider.name == "anthropic" or "claude" in self._profile.name):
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
