"""Where a model's requests go, and with which key.

A provider's own endpoint gets a key from anywhere. Any other gets one only from the place that named it: the same
call, the same .env file, or the environment.
"""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from rlm_workbench.errors import Error
from rlm_workbench.models import addresses, ollama
from rlm_workbench.models.keys import Place, holds_secret, places
from rlm_workbench.models.model import Model
from rlm_workbench.models.providers import Provider

_CALL = Place("the call", {})
_NO_KEY = "none"  # given no key at all, litellm would take one from the environment
_OTHER_SIGN_INS = ("azure_ad_token_provider", "aws_profile_name", "aws_role_name", "vertex_credentials", "client")


@dataclass(frozen=True)
class Access:
    params: dict[str, Any]
    """The model's parameters, with the endpoint and credentials that it is to use."""
    endpoint: str
    """The host, and where it was set."""
    key: str
    """Which key is sent. Empty if none is."""
    withheld: bool = False
    """Whether there is a key that this endpoint may not have."""
    how_to_give_a_key: str = ""
    is_providers_own: bool = False


class _Endpoint(NamedTuple):
    address: str
    set_by: str
    places: list[Place]  # that named it


class _Credential(NamedTuple):
    value: Any
    name: str
    place: Place

    def __str__(self) -> str:
        return f"the {self.name} that you passed" if self.place is _CALL else f"{self.name} in {self.place.name}"


def access(model: Model, provider: Provider) -> Access:
    environment, file = places()
    endpoint = _endpoint(model, provider, environment, file)
    is_own = not endpoint.address or provider.owns(endpoint.address)
    trusted = [_CALL, environment, file] if is_own else endpoint.places

    sent: dict[str, _Credential] = {}
    withheld: list[_Credential] = []
    for place in (_CALL, environment, file):
        for param, credential in _credentials(model, provider, place).items():
            if place in trusted or (place is _CALL and credential.value == _NO_KEY):
                sent.setdefault(param, credential)
            else:
                withheld.append(credential)

    params = _cloud_settings(provider, environment, file) | model.params
    for credential in withheld:
        params.pop(credential.name, None)
    params = _with_credentials(params, sent)
    if endpoint.address:
        params["api_base"] = endpoint.address
    remedy = _how_to_give_a_key(provider, endpoint, is_own, withheld)
    key = str(next(iter(sent.values()), ""))
    if environment not in trusted:
        params = _without_fallbacks(model, provider, params, bool(sent), remedy)
    elif provider.signs_in:
        key = key or "this machine's credentials"
    elif not is_own:
        params.setdefault("api_key", _NO_KEY)
    has_access_elsewhere = bool(withheld) or provider.signs_in
    if has_access_elsewhere and not sent and trusted == [file] and not addresses.is_local(endpoint.address):
        raise Error(f"Nothing was sent to {model.name}. {remedy}")  # the file may not be the user's own
    return Access(
        params=params,
        endpoint=_described(provider, endpoint),
        key=key,
        withheld=bool(withheld),
        how_to_give_a_key=remedy,
        is_providers_own=is_own,
    )


def _endpoint(model: Model, provider: Provider, environment: Place, file: Place) -> _Endpoint:
    given = None if model.has_default_base else model.params.get("api_base")
    names = ["RLM_API_BASE"] if model.has_default_base else provider.endpoint_names
    named = [
        _Endpoint(_address(provider, name, place.variables[name]), f"{name} in {place.name}", [place])
        for place in (environment, file)
        for name in names
        if name in place.variables
    ]
    if given:
        named.insert(0, _Endpoint(_address(provider, "api_base", given), "api_base", [_CALL]))
    if not named:
        return _Endpoint(ollama.USUAL_BASE if provider.name == ollama.PROVIDER else "", "", [_CALL, environment, file])
    same = [each for each in named if each.address == named[0].address]
    if same[-1].places == [file]:  # VS Code, load_dotenv() and `import litellm` copy the file into the environment
        same = [each for each in same if each.places != [environment]]
    if not re.match(r"https?://[^\s/{]+(/\S*)?$", same[0].address):
        raise Error(f"{same[0].set_by} must be an address such as http://localhost:8000/v1.")
    return same[0]._replace(places=[each.places[0] for each in same])


def _address(provider: Provider, name: str, value: str) -> str:
    if provider.name == ollama.PROVIDER and name == "OLLAMA_HOST":
        value = ollama.base_of_host(value)
    if provider.name in (ollama.PROVIDER, "anthropic"):  # litellm adds the rest of the path
        return value.rstrip("/").removesuffix("/v1")
    return value.rstrip("/")


def _credentials(model: Model, provider: Provider, place: Place) -> dict[str, _Credential]:
    """By parameter, the credentials that one place has for this provider."""
    if place is _CALL:
        return {
            name: _Credential(value, name, place)
            for name, value in model.params.items()
            if name in _OTHER_SIGN_INS or (name != "api_base" and holds_secret(name, value))
        }
    found: dict[str, _Credential] = {}
    for param, names in provider.credentials.items():
        for name in names:
            if name in place.variables and "${" not in place.variables[name]:
                found.setdefault(param, _Credential(place.variables[name], name, place))
    return found


def _with_credentials(given: dict[str, Any], sent: dict[str, _Credential]) -> dict[str, Any]:
    """The parameters with these credentials, in the form that litellm takes."""
    params = given | {param: credential.value for param, credential in sent.items()}
    if (token := params.pop("auth_token", None)) and "api_key" not in params:
        # litellm reads such a token only from the environment, and with no api_key it would look for one there.
        params |= {
            "api_key": token,
            "extra_headers": {"Authorization": f"Bearer {token}"} | given.get("extra_headers", {}),
        }
    if "aws_access_key_id" in params and "aws_profile_name" in params and sent["aws_profile_name"].place is not _CALL:
        del params["aws_profile_name"]  # the AWS tools prefer keys to a profile, too
    if "api_key" in params:
        params["api_key"] = params["api_key"].strip()
    return params


def _cloud_settings(provider: Provider, environment: Place, file: Place) -> dict[str, str]:
    found: dict[str, str] = {}
    for place in (environment, file):
        for param, names in provider.cloud_settings.items():
            for name in (name for name in names if name in place.variables):
                if not re.fullmatch(r"[\w-]+", place.variables[name]) and param.endswith(("region_name", "location")):
                    raise Error(f"{name} in {place.name} must be the name of a region.")  # it becomes part of a host
                found.setdefault(param, place.variables[name])
    return found


def _without_fallbacks(
    model: Model, provider: Provider, params: dict[str, Any], has_credentials: bool, remedy: str
) -> dict[str, Any]:
    """The parameters, with a stand-in for each credential that litellm would else take from the machine."""
    if provider.name == "bedrock" and params.keys() & {"aws_access_key_id", "aws_profile_name", "aws_role_name"}:
        return {"api_key": "", "aws_session_token": ""} | params
    if provider.name == "azure" and params.keys() & {"azure_ad_token", "azure_ad_token_provider", "client_secret"}:
        return params
    if provider.signs_in and not provider.name.startswith(("azure", "bedrock")):
        if not has_credentials:
            raise Error(f"{model.name} would sign in with this machine's credentials. {remedy}")
        return params
    return {"api_key": _NO_KEY} | params


def _how_to_give_a_key(provider: Provider, endpoint: _Endpoint, is_own: bool, withheld: list[_Credential]) -> str:
    variable = provider.key_names[0]
    if is_own or not endpoint.set_by:
        return f"Put `{variable}=...` in a .env file (the key itself, not a ${{REFERENCE}}) or in the environment."
    place = endpoint.places[0]
    if place is _CALL:
        how = "pass api_key= beside api_base, or set both in one .env file or in the environment"
    else:
        how = f"put `{variable}=...` in {place.name} too (`{variable}=none` if it needs none)"
    unsent = f", so {withheld[0]} is not sent there" if withheld else ""
    return f"{addresses.shown(endpoint.address)} was set by {endpoint.set_by}{unsent}. To give it a key, {how}."


def _described(provider: Provider, endpoint: _Endpoint) -> str:
    if endpoint.set_by:
        return f"{addresses.shown(endpoint.address)} (set by {endpoint.set_by})"
    return f"{addresses.shown(endpoint.address) or provider.usual_host or provider.name} (the provider's own)"
