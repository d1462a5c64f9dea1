"""One attempt at one request, through litellm."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rlm_workbench.models import ollama, prices
from rlm_workbench.models.keys import redact
from rlm_workbench.models.library import load_litellm, without_bookkeeping
from rlm_workbench.models.model import PRICES, Model
from rlm_workbench.models.profile import Profile, deployments, of_deployment
from rlm_workbench.models.protocol import Reply
from rlm_workbench.models.tokens import estimate_tokens, prompt_tokens

# Providers' own reasons for a reply that broke off. litellm gives each of them as "stop".
_BROKE_OFF = re.compile(r"error|abort|insufficient_system_resource|malformed|unexpected_tool_call", re.I)


class Exchanged(NamedTuple):
    reply: Reply
    refusal: str  # why the model or a filter stopped, if one did
    broke_off: bool
    headers: Mapping[str, str]


@dataclass
class _Said:
    """A reply, put together from one message or from the pieces of a stream."""

    text: str = ""
    refusal: str = ""
    tool_calls: defaultdict[int, str] = field(default_factory=lambda: defaultdict(str))
    finish_reason: str = ""
    own_reason: str = ""
    usage: Any = None

    def add(self, response: Any, is_piece: bool) -> None:
        self.usage = getattr(response, "usage", None) or self.usage
        if not response.choices:
            return
        choice = response.choices[0]
        message = choice.delta if is_piece else choice.message
        self.text += message.content or ""
        self.refusal += getattr(message, "refusal", None) or ""
        for number, call in enumerate(message.tool_calls or ()):
            self.tool_calls[call.index if is_piece else number] += call.function.arguments or ""
        self.finish_reason = choice.finish_reason or self.finish_reason
        own = getattr(choice, "provider_specific_fields", None) or {}
        self.own_reason = own.get("native_finish_reason") or own.get("block_reason") or self.own_reason

    @property
    def whole_text(self) -> str:
        """The reply as its model wrote it. No tools are offered, yet some servers move a cell into `tool_calls`."""
        return self.text + "".join(f"\n<tool_call>{each}</tool_call>" for each in self.tool_calls.values())


async def exchange(model: Model, profile: Profile, params: dict[str, Any], heard: Callable[[str], None]) -> Exchanged:
    """Send a request, calling `heard` with the text so far for each piece of a stream. Raises what litellm does."""
    litellm, router, said = load_litellm(), model.params.get("router"), _Said()
    response = await (router.acompletion(**params) if router else litellm.acompletion(**without_bookkeeping(params)))
    if params.get("stream"):
        try:
            async for piece in response:
                said.add(piece, is_piece=True)
                heard(said.text)
        finally:
            await response.aclose()
    else:
        said.add(response, is_piece=False)

    text, usage = said.whole_text, said.usage
    if estimated := not _is_reported(said, profile, params):
        if params.get("stream") and not (text or said.refusal) and said.finish_reason in ("", "stop"):
            raise ConnectionError("The stream held no reply")  # litellm makes up a finish reason for one
        ratio = profile.limits.token_ratio or 1
        sent, replied = prompt_tokens(params["messages"]) * ratio, estimate_tokens(text) * ratio
        usage = litellm.Usage(prompt_tokens=round(sent), completion_tokens=round(replied))
    about = getattr(response, "hidden_params", None) or {}  # a paid reply is not lost for want of these
    if router and PRICES[0] not in model.params:
        member = deployments(model).get(about.get("model_id", ""))
        cost = of_deployment(member).cost(member, usage) if member else None
    else:
        cost = profile.cost(model, usage)
    reply = Reply(
        text=redact(text),
        finish_reason=said.finish_reason,
        input_tokens=usage.prompt_tokens,
        output_tokens=usage.completion_tokens,
        cached_tokens=prices.cached_tokens(usage),
        dollars=cost,
        estimated=estimated,
    )
    refusal = said.refusal
    if not refusal and said.finish_reason == "content_filter":
        refusal = said.own_reason or "content filter"
    headers = {} if router else about.get("additional_headers") or {}  # each deployment has limits of its own
    return Exchanged(reply, redact(refusal), bool(_BROKE_OFF.search(said.own_reason)), headers)


def _is_reported(said: _Said, profile: Profile, params: dict[str, Any]) -> bool:
    """Whether the usage is the server's. For a stream or Ollama, litellm counts a missing one and does not say."""
    if not (said.usage and said.usage.prompt_tokens):
        return False
    if said.usage.prompt_tokens_details or not (params.get("stream") or profile.provider.name == ollama.PROVIDER):
        return True
    count = load_litellm().token_counter
    if said.usage.completion_tokens != count(model=profile.name, text=said.text, count_response_tokens=True):
        return True
    return bool(said.usage.prompt_tokens != count(model=profile.name, messages=params["messages"]))
