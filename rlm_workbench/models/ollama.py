"""What Ollama needs so that it does not cut a long prompt and answer as if it had read it."""

from typing import Any

from rlm_workbench.errors import Error
from rlm_workbench.models.keys import redact
from rlm_workbench.models.library import load_litellm

PROVIDER = "ollama_chat"
_USUAL_BASE = "http://localhost:11434"
_LARGEST_DEFAULT_WINDOW = 32_768  # Ollama sets memory aside for the whole window, and this much fits a laptop


def base_of(api_base: str | None) -> str:
    return (api_base or _USUAL_BASE).rstrip("/").removesuffix("/v1")


def inspect(name: str, api_base: str, api_key: str | None, wanted: int | None) -> tuple[int, bool]:
    """Ask the server about a model: the window to run it with, and whether it reasons."""
    import httpx

    headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
    try:
        response = httpx.post(f"{api_base}/api/show", json={"model": name}, headers=headers, timeout=15)
    except (httpx.HTTPError, httpx.InvalidURL):
        raise Error(redact(f"Ollama does not answer at {api_base}. Start it with `ollama serve`.")) from None
    if response.status_code == 404 and "model" in response.text:
        raise Error(f"Ollama has no model {name}. Get it with `ollama pull {name}`, or see `ollama list`.")
    try:
        card = response.json()
        trained = card["model_info"][card["model_info"]["general.architecture"] + ".context_length"]
    except (ValueError, KeyError, TypeError):  # a gateway may pass on chat requests only
        return wanted or _LARGEST_DEFAULT_WINDOW, False
    return min(trained, wanted or _LARGEST_DEFAULT_WINDOW), "thinking" in card.get("capabilities", ())


def prepare(name: str, window: int | None, params: dict[str, Any]) -> dict[str, Any]:
    """The parameters of a request, with the window set and cutting turned off."""
    litellm = load_litellm()
    if f"{PROVIDER}/{name}" not in litellm.model_cost:
        # litellm looks a model that it does not know up with blocking requests, some of them to the usual address.
        entry = {"litellm_provider": PROVIDER, "mode": "chat", "input_cost_per_token": 0, "output_cost_per_token": 0}
        litellm.register_model({f"{PROVIDER}/{name}": entry})
    uncut = {"truncate": False, "shift": False, **params.get("extra_body", {})}
    return params | {"num_ctx": window, "extra_body": uncut}
