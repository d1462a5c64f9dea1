"""What litellm and the server know of a model. It is kept in the cache, so that a repeated run needs neither."""

import dataclasses
import importlib.metadata
from dataclasses import dataclass
from typing import Any

from rlm_workbench.errors import Error
from rlm_workbench.models import ollama
from rlm_workbench.models.cache import Cache, key_of
from rlm_workbench.models.keys import hide
from rlm_workbench.models.library import load_litellm
from rlm_workbench.models.model import PRICES, Model
from rlm_workbench.models.protocol import Limits

# Programs that run a model on one machine: they need no key, cost nothing, and queue what they cannot start.
LOCAL_PROVIDERS = (ollama.PROVIDER, "lm_studio", "llamafile", "docker_model_runner", "lemonade", "oobabooga")
SIGN_IN_PROVIDERS = ("azure", "bedrock", "sagemaker", "vertex_ai")  # credentials may come from the machine
_ENDPOINT_ENDINGS = ("_BASE_URL", "_API_BASE")
_OTHER_KEY_NAMES = {"gemini": ["GOOGLE_API_KEY"], "huggingface": ["HF_TOKEN"], "bedrock": ["AWS_BEARER_TOKEN_BEDROCK"]}
_CLOUD_SETTINGS = {
    "azure": {"api_version": "AZURE_API_VERSION", "azure_ad_token": "AZURE_AD_TOKEN"},
    "bedrock": {
        "aws_access_key_id": "AWS_ACCESS_KEY_ID",
        "aws_secret_access_key": "AWS_SECRET_ACCESS_KEY",
        "aws_session_token": "AWS_SESSION_TOKEN",
        "aws_region_name": "AWS_REGION_NAME",
    },
    "vertex_ai": {"vertex_project": "VERTEXAI_PROJECT", "vertex_location": "VERTEXAI_LOCATION"},
}


@dataclass(frozen=True)
class Profile:
    provider: str
    name: str
    """The provider's own name for the model."""
    key_names: list[str]
    """The variables that may hold its key, the usual one first."""
    needs_key: bool
    limits: Limits


def profile_of(model: Model, found: dict[str, str], cache: Cache | None) -> Profile:
    """The model's profile, from the cache if it is there. `found` holds the settings."""
    if "router" in model.params:
        return _of_group(model)
    if cache is None:
        return _look_up(model, found)
    endpoints = {name: value for name, value in found.items() if name.endswith(_ENDPOINT_ENDINGS)}
    key = key_of("profile", importlib.metadata.version("litellm"), model.name, hide(model.params), hide(endpoints))
    if stored := cache.get(key):
        return Profile(**stored | {"limits": Limits(**stored["limits"])})
    profile = _look_up(model, found)
    cache.put(key, dataclasses.asdict(profile))
    return profile


def access(model: Model, provider: str, key_names: list[str], found: dict[str, str]) -> dict[str, Any]:
    """The model's parameters, with its provider's endpoint and key from the settings where none was given."""
    stem = provider.removesuffix("_chat").upper()
    variables = {param: [name] for param, name in _CLOUD_SETTINGS.get(provider, {}).items()}
    variables |= {"api_key": key_names, "api_base": [stem + ending for ending in _ENDPOINT_ENDINGS]}
    params = {param: found[name] for param, names in variables.items() for name in reversed(names) if name in found}
    params = Model(model.name, **params | model.params).params
    if "api_key" in params:
        params["api_key"] = params["api_key"].strip()
    if provider == ollama.PROVIDER:
        params["api_base"] = ollama.base_of(params.get("api_base"))
    elif provider == "anthropic" and "api_base" in params:
        params["api_base"] = params["api_base"].rstrip("/").removesuffix("/v1")  # litellm adds /v1/messages
    return params


def deployments(model: Model) -> dict[str, Model]:
    """The models in a Router's group, by the id that their replies carry."""
    members = {}
    for entry in model.params["router"].registry().deployments(model.name) or ():
        params = dict(entry["litellm_params"])
        members[entry["model_info"]["id"]] = Model(params.pop("model"), **params)
    return members


def _look_up(model: Model, found: dict[str, str]) -> Profile:
    provider, name = _identify(model)
    stem = provider.removesuffix("_chat").upper()
    checked = load_litellm().validate_environment(f"{provider}/{name}")
    missing = [variable for variable in checked["missing_keys"] if variable.endswith(("_KEY", "_TOKEN"))]
    keyless = provider in LOCAL_PROVIDERS or provider.startswith(SIGN_IN_PROVIDERS)
    own = [variable for variable in missing if not keyless and variable != "OPENAI_API_KEY"]  # litellm's fallback
    key_names = [f"{stem}_API_KEY", *_OTHER_KEY_NAMES.get(provider, []), *own]
    params = access(model, provider, key_names, found)
    needs_key = not keyless and "api_base" not in params and (bool(missing) or "api_key" in params)
    if provider == ollama.PROVIDER:
        wanted = params.get("window") or params.get("num_ctx")
        window, reasons = ollama.inspect(name, params["api_base"], params.get("api_key"), wanted)
        known = Limits(window, None, 0.0, 0.0, reasons)
    else:
        known = _from_table(provider, name)
    return Profile(provider, name, key_names, needs_key, _overridden(known, model))


def _identify(model: Model) -> tuple[str, str]:
    try:
        name, provider, _, _ = load_litellm().get_llm_provider(
            model.name, model.params.get("custom_llm_provider"), model.params.get("api_base")
        )
    except load_litellm().BadRequestError:
        remedy = (
            f'For an OpenAI-compatible server, write "openai/{model.name}".'
            if "api_base" in model.params
            else 'Write it as "provider/model", with a provider such as openai, anthropic, gemini or ollama.'
        )
        raise Error(f'litellm knows no provider for the model "{model.name}". {remedy}') from None
    if not name:
        raise Error(f'"{model.name}" names no model. Write it as "{provider}/NAME".')
    # litellm's plain "ollama" flattens the conversation into one prompt, without the model's own chat template.
    return ollama.PROVIDER if provider == "ollama" else provider, name


def _from_table(provider: str, name: str) -> Limits:
    if provider in LOCAL_PROVIDERS:
        return Limits(input_price=0.0, output_price=0.0)
    try:
        row = load_litellm().get_model_info(name, provider)
    except Exception:  # litellm raises a bare Exception for a model that it does not list
        return Limits()
    prices = [row.get(price) or 0.0 for price in PRICES[:2]]
    input_price, output_price = prices if any(prices) else (None, None)  # it writes 0 for a price that it lacks
    reasons = bool(row.get("supports_reasoning"))
    return Limits(row.get("max_input_tokens"), row.get("max_output_tokens"), input_price, output_price, reasons)


def _overridden(known: Limits, model: Model) -> Limits:
    given = model.params
    return Limits(
        window=known.window if model.provider == "ollama" and known.window else given.get("window", known.window),
        max_output=given.get("max_tokens", known.max_output),
        input_price=given.get(PRICES[0], known.input_price),
        output_price=given.get(PRICES[1], known.output_price),
        reasons=known.reasons or given.get("reasoning_effort", "none") != "none" or "thinking" in given,
        fixed_output="max_tokens" in given,
    )


def of_deployment(member: Model) -> Profile:
    provider, name = _identify(member)
    return Profile(provider, name, [], False, _overridden(_from_table(provider, name), member))


def _of_group(model: Model) -> Profile:
    """Any member may get a request, so the group has the smallest of their sizes and the highest of their prices."""
    members = [of_deployment(member).limits for member in deployments(model).values()]
    if not members:
        groups = ", ".join(sorted(set(model.params["router"].registry().names())))
        raise Error(f'The router has no model group "{model.name}". Name one of: {groups}.')
    priced = all(member.input_price is not None for member in members)
    known = Limits(
        window=min((member.window for member in members if member.window), default=None),
        max_output=min((member.max_output for member in members if member.max_output), default=None),
        input_price=max(member.input_price or 0.0 for member in members) if priced else None,
        output_price=max(member.output_price or 0.0 for member in members) if priced else None,
        reasons=any(member.reasons for member in members),
    )
    return Profile("router", model.name, [], False, _overridden(known, model))
