"""A model's name and parameters, as the user gave them."""

import math
import re
from typing import Any

from rlm_workbench.errors import Error
from rlm_workbench.models.keys import hide

PRICES = (
    "input_cost_per_token",
    "output_cost_per_token",
    "cache_read_input_token_cost",
    "cache_creation_input_token_cost",
)
_ALIASES = {"base_url": "api_base", "aws_bedrock_runtime_endpoint": "api_base", "max_retries": "num_retries"}
_LEAST_COUNT = {
    "max_concurrency": 1,
    "window": 1,
    "num_ctx": 1,
    "max_tokens": 1,
    "max_completion_tokens": 1,
    "num_retries": 0,
}


class Model:
    """A litellm model name with settings of its own.

    Any parameter of `litellm.completion` is passed on, such as `api_base`, `api_key` or `temperature`. Also:

    timeout          seconds of silence before a request is given up (600)
    num_retries      how often a failed request is sent again (5, and 8 for a rate limit)
    max_concurrency  the most requests at once
    max_tokens       the output limit of every request; or max_completion_tokens
    window           the most input tokens, where litellm does not know
    input_cost_per_token, output_cost_per_token   dollars, where litellm does not know
    takes_images     whether `look` may send it pictures, where litellm does not know
    stream           False for a server that cannot stream
    router           a `litellm.Router`; the name is then one of its model groups
    """

    has_default_base = False  # whether its api_base is RLM_API_BASE, and so was not named by the caller

    def __init__(self, name: str, **params: Any) -> None:
        if not isinstance(name, str) or not name.strip():
            raise Error(f'A model is named by text such as "provider/model", not by {name!r}.')
        self.name = name.strip()
        self.params = {_ALIASES.get(key, key): value for key, value in params.items() if value not in (None, "")}
        hide(self.params)
        for key, value in self.params.items():
            if wanted := _wanted(key, value):
                raise Error(f"{key} of {self.name} must be {wanted}.")
        if (PRICES[0] in self.params) != (PRICES[1] in self.params):
            raise Error(f"Give {self.name} both {PRICES[0]} and {PRICES[1]}, or neither.")

    @property
    def provider(self) -> str:
        """The provider as far as the name tells, without asking litellm."""
        prefix = str(self.params.get("custom_llm_provider") or self.name.partition("/")[0])
        if re.match(r"gpt-|chatgpt-|o\d|ft:gpt", prefix):
            return "openai"
        return "anthropic" if prefix.startswith("claude-") else prefix.replace("ollama_chat", "ollama")

    @property
    def is_offline(self) -> bool:
        """Whether its replies are pasted or recorded, so that it has no endpoint."""
        return self.name == "manual" or self.name.startswith("recorded:")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and (self.name, self.params) == (other.name, other.params)

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        shown = "".join(f", {key}={value!r}" for key, value in hide(self.params).items())
        return f"Model({self.name!r}{shown})"


def _wanted(key: str, value: object) -> str | None:
    """What a parameter should have been, or None if it is fine. The value is never quoted: it may be a key."""
    number = value if isinstance(value, int | float) and not isinstance(value, bool) else math.nan
    if key in _LEAST_COUNT and not (isinstance(number, int) and number >= _LEAST_COUNT[key]):
        return f"a whole number, {_LEAST_COUNT[key]} or more"
    if key == "timeout" and not 0 < number < math.inf:
        return "a number of seconds above 0"
    if key in PRICES and not 0 <= number < math.inf:
        return "a number of dollars, 0 or more"
    if key == "api_base" and not (isinstance(value, str) and re.match(r"https?://[^\s/]+\S*$", value)):
        return "an address such as http://localhost:8000/v1"
    if key == "api_key" and not (isinstance(value, str) and re.fullmatch(r"\s*[ -~]+\s*", value)):
        return "one line of ASCII text: copy it again"
    if key == "takes_images" and not isinstance(value, bool):
        return "True or False"
    if key == "router" and not hasattr(value, "acompletion"):
        return "a litellm.Router"
    if key in ("model", "messages", "n"):
        return "left out: each request sets it"
    return None
