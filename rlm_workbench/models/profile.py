"""What litellm and the server know of a model. It is kept in the cache, so that a repeated run needs neither."""

import contextlib
import dataclasses
import functools
import importlib.metadata
import math
import re
import time
from dataclasses import dataclass, field
from typing import Any

from rlm_workbench.errors import Error
from rlm_workbench.models import addresses, ollama, prices
from rlm_workbench.models.access import access
from rlm_workbench.models.cache import Cache, key_of
from rlm_workbench.models.keys import hide, settings
from rlm_workbench.models.library import load_litellm
from rlm_workbench.models.limits import CAUTIOUS, FREE, Limits, Price, Thinking
from rlm_workbench.models.model import Model
from rlm_workbench.models.providers import ENDPOINT_ENDINGS, Provider, identify
from rlm_workbench.models.tokens import token_ratio

_TEXT_AFTER_THINKING = 2048  # tokens
# A local address with one of these in the model's name only relays to someone who charges.
_ONLY_HOSTED = re.compile(r"claude|gemini|grok|(^|/)(chat)?gpt-\d|(^|/)o\d|^(litellm_proxy|azure|bedrock|openrouter)")


@dataclass(frozen=True)
class Profile:
    provider: Provider
    name: str
    """The provider's own name for the model."""
    limits: Limits
    least_efforts: list[str] = field(default_factory=list)
    """The values of `reasoning_effort` to try for a sub-call, the lowest first."""
    writes_cache_unasked: bool = False
    """It charges for writing every prompt to its cache, unless told not to."""
    good_until: float | None = None
    """When its prices change."""

    def cost(self, model: Model, usage: Any) -> float | None:
        known = self.limits.price() if self.limits.is_priced else None
        return prices.dollars(model, self.provider.name, self.name, known, usage)


def profile_of(model: Model, cache: Cache | None) -> Profile:
    """The model's profile, from the cache if it is there."""
    if "router" in model.params:
        return _of_group(model)
    if cache is None:
        return _look_up(model)
    endpoints = {name: value for name, value in settings().items() if name.endswith(ENDPOINT_ENDINGS)}
    key = key_of("profile", _versions(), model.name, hide(model.params), hide(endpoints))
    if (stored := cache.get(key)) and time.time() < (stored["good_until"] or math.inf):
        return _restored(stored)
    profile = _look_up(model)
    cache.put(key, dataclasses.asdict(profile))
    return profile


def deployments(model: Model) -> dict[str, Model]:
    """The models in a Router's group, by the id that their replies carry."""
    members = {}
    for entry in model.params["router"].registry().deployments(model.name) or ():
        params = dict(entry["litellm_params"])
        members[entry["model_info"]["id"]] = Model(params.pop("model"), **params)
    return members


def of_deployment(member: Model) -> Profile:
    provider, name = identify(member)
    return _overridden(_from_table(member, provider, name, member.params.get("api_base", "")), member)


@functools.cache
def _versions() -> list[str]:
    """What a stored profile depends on: litellm's table, and the fields that it has here."""
    fields = [each.name for kind in (Profile, Provider, Limits) for each in dataclasses.fields(kind)]
    return [importlib.metadata.version("litellm"), *fields]


def _restored(stored: dict[str, Any]) -> Profile:
    limits = stored["limits"]
    limits["prices"] = tuple(Price(*price) for price in limits["prices"])
    limits |= {name: Thinking(limits[name]) for name in ("thinking", "sub_call_thinking")}
    stored["provider"], stored["limits"] = Provider(**stored["provider"]), Limits(**limits)
    return Profile(**stored)


def _look_up(model: Model) -> Profile:
    provider, name = identify(model)
    reached = access(model, provider)
    if provider.name != ollama.PROVIDER:
        return _overridden(_from_table(model, provider, name, reached.params.get("api_base", "")), model)
    window, capabilities = ollama.inspect(name, reached.params, reached.endpoint)
    limits = Limits(window, is_priced=True, takes_images="vision" in capabilities if capabilities else None)
    reasons = "thinking" in (capabilities or ())
    if reasons:
        limits = dataclasses.replace(limits, thinking=Thinking.FULL, sub_call_thinking=Thinking.LITTLE)
    return _overridden(Profile(provider, name, limits, ["none"] if reasons else []), model)


def _from_table(model: Model, provider: Provider, name: str, address: str) -> Profile:
    if provider.is_local:
        return Profile(provider, name, Limits(is_priced=True))
    try:
        row = dict(load_litellm().get_model_info(name, provider.name))
    except Exception:  # litellm raises a bare Exception for a model that it does not list
        row = {}
    listed = prices.listed_prices(model, provider.name, name, row) if row else ()
    is_free = addresses.is_local(address) and not _ONLY_HOSTED.search(f"{provider.name}/{name}")
    efforts, least = _least_thinking(provider, name, row)
    limits = Limits(
        window=row.get("max_input_tokens"),
        max_output=row.get("max_output_tokens"),
        prices=listed or (FREE if is_free else CAUTIOUS,),
        is_priced=bool(listed),
        token_ratio=token_ratio(name),
        thinking=Thinking.FULL if efforts else Thinking.NONE,
        sub_call_thinking=least,
        takes_images=bool(row.get("supports_vision")) if row else None,
    )
    writes_unasked = provider.name in ("openai", "azure") and limits.price().cache_write > limits.price().input
    return Profile(provider, name, limits, efforts, writes_unasked, prices.next_change(row))


def _least_thinking(provider: Provider, name: str, row: dict[str, Any]) -> tuple[list[str], Thinking]:
    """The lowest efforts that a model may take, and how much it thinks even so."""
    if not row.get("supports_reasoning"):
        return [], Thinking.NONE
    takes_none = row.get("supports_none_reasoning_effort")
    if "claude" in name:
        try:
            _as_sent(provider, name, "none")
        except Exception:  # what it raises depends on the provider
            return ["low"], Thinking.LITTLE
        return ["none"], Thinking.NONE
    if takes_none is False:
        return ["minimal", "low"] if row.get("supports_minimal_reasoning_effort") else ["low"], Thinking.LITTLE
    return ["none", "low"], Thinking.NONE if takes_none else Thinking.LITTLE


def _overridden(known: Profile, model: Model) -> Profile:
    given, changes = model.params, dict[str, Any]()
    if "window" in given and known.provider.name != ollama.PROVIDER:  # Ollama's was fitted to the model
        changes["window"] = given["window"]
    if "takes_images" in given:
        changes["takes_images"] = given["takes_images"]
    if cap := given.get("max_completion_tokens") or given.get("max_tokens"):
        changes |= {"max_output": cap, "fixed_output": True}
    if price := prices.given_price(model):
        changes |= {"prices": (price,), "is_priced": True}
    if given.keys() & {"reasoning_effort", "thinking", "think"}:
        chosen = Thinking.NONE if given.get("reasoning_effort") == "none" else Thinking.FULL
        changes |= {"thinking": chosen, "sub_call_thinking": chosen, "least_output": _least_output(known, model)}
        known = dataclasses.replace(known, least_efforts=[])
    return dataclasses.replace(known, limits=dataclasses.replace(known.limits, **changes))


def _least_output(profile: Profile, model: Model) -> int:
    thinking, effort = model.params.get("thinking"), model.params.get("reasoning_effort")
    if effort and "claude" in profile.name:
        with contextlib.suppress(Exception):  # the request will say what is wrong with it
            thinking = _as_sent(profile.provider, profile.name, effort).get("thinking")
    budget = thinking.get("budget_tokens") if isinstance(thinking, dict) else None
    return budget + _TEXT_AFTER_THINKING if isinstance(budget, int) else 0


def _as_sent(provider: Provider, name: str, effort: str) -> Any:
    """The provider's own parameters for an effort. Raises for one that the model does not take."""
    return load_litellm().get_optional_params(name, custom_llm_provider=provider.name, reasoning_effort=effort)


def _of_group(model: Model) -> Profile:
    """Any member may get a request, so the group has the smallest of their sizes and the highest of their prices."""
    members = list(deployments(model).values())
    if not members:
        groups = ", ".join(sorted(set(model.params["router"].registry().names())))
        raise Error(f'The router has no model group "{model.name}". Name one of: {groups}.')
    profiles = [of_deployment(member) for member in members]
    for member, profile in zip(members, profiles, strict=True):
        _check_has_its_own_key(member, profile.provider)
    each = [profile.limits for profile in profiles]
    steps = sorted({price.above for limits in each for price in limits.prices})
    highest = [Price(*map(max, FREE, *(limits.price(above + 1) for limits in each), strict=True)) for above in steps]
    efforts = profiles[0].least_efforts
    if any(profile.least_efforts != efforts for profile in profiles):
        efforts = []
    thinking = Thinking.FULL if any(limits.thinking is Thinking.FULL for limits in each) else Thinking.NONE
    known = Limits(
        window=min((limits.window for limits in each if limits.window), default=None),
        max_output=min((limits.max_output for limits in each if limits.max_output), default=None),
        prices=tuple(highest),
        is_priced=all(limits.is_priced for limits in each),
        token_ratio=max((limits.token_ratio for limits in each if limits.token_ratio), default=None),
        thinking=thinking,
        sub_call_thinking=Thinking.LITTLE if efforts else thinking,
        takes_images=False if any(limits.takes_images is False for limits in each) else None,
    )
    return _overridden(Profile(Provider("router", [], []), model.name, known, efforts), model)


def _check_has_its_own_key(member: Model, provider: Provider) -> None:
    """A Router sends a deployment the environment's key if it has none, and a caller cannot stop that."""
    if "api_base" not in member.params or "api_key" in member.params:
        return
    reached = access(member, provider)
    if reached.withheld:
        raise Error(f"The router's deployment {member.name} has no api_key. {reached.how_to_give_a_key}")
