"""What Ollama needs so that it does not cut a long prompt and answer as if it had read it."""

import re
from typing import Any

from rlm_workbench.errors import Error
from rlm_workbench.models import addresses
from rlm_workbench.models.library import load_litellm

PROVIDER = "ollama_chat"
_PORT = 11434
USUAL_BASE = f"http://localhost:{_PORT}"
_LARGEST_DEFAULT_WINDOW = 32_768  # Ollama sets memory aside for the whole window, and this much fits a laptop


def base_of_host(host: str) -> str:
    """The address that an OLLAMA_HOST such as "0.0.0.0", ":8080" or "box:11434" stands for."""
    if "://" not in host:
        name, slash, path = host.partition("/")
        port = "" if re.search(r":\d+$", name) else f":{_PORT}"
        host = f"http://{name}{port}{slash}{path}"
    return re.sub(r"//(0\.0\.0\.0|\[::\]|(?=:))", "//127.0.0.1", host, count=1)  # where a server listens on all


def inspect(name: str, params: dict[str, Any], endpoint: str) -> tuple[int, list[str] | None]:
    """Ask the server about a model: the window to run it with, and its capabilities if it lists them."""
    import httpx

    base, wanted = params["api_base"], params.get("window") or params.get("num_ctx")
    headers = {"Authorization": f"Bearer {params['api_key']}"} if "api_key" in params else {}
    use_proxy = not addresses.is_this_machine(base)
    try:
        response = httpx.post(
            f"{base}/api/show", json={"model": name}, headers=headers, timeout=15, trust_env=use_proxy
        )
    except httpx.HTTPError, httpx.InvalidURL:
        raise Error(f"Ollama does not answer at {endpoint}. Start it with `ollama serve`.") from None
    if response.status_code == 404 and "model" in response.text:
        raise Error(f"Ollama has no model {name}. Get it with `ollama pull {name}`, or see `ollama list`.")
    try:
        card = response.json()
        trained = card["model_info"][card["model_info"]["general.architecture"] + ".context_length"]
    except ValueError, KeyError, TypeError:  # a gateway may pass on chat requests only
        return wanted or _LARGEST_DEFAULT_WINDOW, None
    return min(trained, wanted or _LARGEST_DEFAULT_WINDOW), card.get("capabilities")


def prepare(name: str, window: int | None, params: dict[str, Any]) -> dict[str, Any]:
    """The parameters of a request, with the window set and cutting turned off."""
    litellm = load_litellm()
    if f"{PROVIDER}/{name}" not in litellm.model_cost:
        # litellm looks a model that it does not know up with blocking requests, some of them to the usual address.
        entry = {"litellm_provider": PROVIDER, "mode": "chat", "input_cost_per_token": 0, "output_cost_per_token": 0}
        litellm.register_model({f"{PROVIDER}/{name}": entry})
    uncut = {"truncate": False, "shift": False, **params.get("extra_body", {})}
    return params | {"num_ctx": window, "extra_body": uncut}
