"""Who serves a model: the provider's name in litellm, its own hosts, and the variables that configure it."""

import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from rlm_workbench.errors import Error
from rlm_workbench.models import ollama
from rlm_workbench.models.library import load_litellm
from rlm_workbench.models.model import Model

ENDPOINT_ENDINGS = ("_BASE_URL", "_API_BASE", "_ENDPOINT", "OLLAMA_HOST")
# Programs that run a model on one machine: they need no key, cost nothing, and queue what they cannot start.
_LOCAL = (ollama.PROVIDER, "lm_studio", "llamafile", "docker_model_runner", "lemonade", "oobabooga")
_SIGN_IN = ("azure", "bedrock", "sagemaker", "vertex_ai")
_USUAL_HOSTS = {
    "openai": "api.openai.com",
    "anthropic": "api.anthropic.com",
    "gemini": "generativelanguage.googleapis.com",
    "openrouter": "openrouter.ai",
}
_OWN_HOSTS = {  # of providers that have more than the usual one
    "openai": r"(\w+\.)?api\.openai\.com",
    "azure": r".+\.(openai\.azure|cognitiveservices\.azure|services\.ai\.azure|api\.cognitive\.microsoft)\.(com|us)",
    "bedrock": r"(vpce-[\w-]+\.)?bedrock-runtime(-fips)?\.[a-z]{2}(-[a-z]+)+-\d(\.vpce)?\.amazonaws\.com",
    "vertex_ai": r"([a-z0-9-]+-)?aiplatform\.googleapis\.com",
    ollama.PROVIDER: r"ollama\.com",
}
_OWN_HOSTS["azure_ai"] = _OWN_HOSTS["azure"]
_OTHER_ENDPOINT_NAMES = {
    "azure": ["AZURE_OPENAI_ENDPOINT"],
    "bedrock": ["AWS_BEDROCK_RUNTIME_ENDPOINT"],
    ollama.PROVIDER: ["OLLAMA_HOST"],
}
_OTHER_KEY_NAMES = {
    "azure": ["AZURE_OPENAI_API_KEY"],
    "bedrock": ["AWS_BEARER_TOKEN_BEDROCK"],
    "gemini": ["GOOGLE_API_KEY"],
    "huggingface": ["HF_TOKEN"],
}
# By parameter, the variables that may hold it.
_OTHER_CREDENTIALS = {
    "anthropic": {"auth_token": ["ANTHROPIC_AUTH_TOKEN"]},
    "azure": {"azure_ad_token": ["AZURE_AD_TOKEN", "AZURE_OPENAI_AD_TOKEN"]},
    "bedrock": {
        "aws_access_key_id": ["AWS_ACCESS_KEY_ID"],
        "aws_secret_access_key": ["AWS_SECRET_ACCESS_KEY"],
        "aws_session_token": ["AWS_SESSION_TOKEN"],
        "aws_profile_name": ["AWS_PROFILE_NAME", "AWS_PROFILE"],
    },
}
_CLOUD_SETTINGS = {
    "azure": {"api_version": ["AZURE_API_VERSION", "AZURE_OPENAI_API_VERSION", "OPENAI_API_VERSION"]},
    "bedrock": {"aws_region_name": ["AWS_REGION_NAME", "AWS_REGION", "AWS_DEFAULT_REGION"]},
    "vertex_ai": {"vertex_project": ["VERTEXAI_PROJECT"], "vertex_location": ["VERTEXAI_LOCATION"]},
}


@dataclass(frozen=True)
class Provider:
    name: str
    key_names: list[str]
    """The variables that may hold its key, the usual one first."""
    endpoint_names: list[str]
    needs_key: bool = False
    usual_host: str = ""
    """Where litellm sends its requests when no endpoint is named, if that is known."""

    @property
    def is_local(self) -> bool:
        return self.name in _LOCAL

    @property
    def signs_in(self) -> bool:
        """Whether its credentials may come from the machine."""
        return self.name.startswith(_SIGN_IN)

    @property
    def credentials(self) -> dict[str, list[str]]:
        return {"api_key": self.key_names, **_OTHER_CREDENTIALS.get(self.name, {})}

    @property
    def cloud_settings(self) -> dict[str, list[str]]:
        return _CLOUD_SETTINGS.get(self.name, {})

    def owns(self, address: str) -> bool:
        """Whether the provider itself answers at this address."""
        parts, hosts = urlsplit(address), _OWN_HOSTS.get(self.name, re.escape(self.usual_host))
        is_plain = re.fullmatch(r"[\w.:-]+", parts.netloc)  # clients differ on where any other leads
        return parts.scheme == "https" and bool(is_plain and re.fullmatch(hosts, parts.hostname or ""))


def identify(model: Model) -> tuple[Provider, str]:
    """The model's provider, and that provider's own name for it."""
    litellm, given = load_litellm(), model.params.get("api_base")
    try:
        name, provider, _, _ = litellm.get_llm_provider(model.name, model.params.get("custom_llm_provider"), given)
    except litellm.BadRequestError:
        remedy = (
            f'For an OpenAI-compatible server, write "openai/{model.name}".'
            if given
            else 'Write it as "provider/model", with a provider such as openai, anthropic, gemini or ollama.'
        )
        raise Error(f'litellm knows no provider for the model "{model.name}". {remedy}') from None
    if not name:
        raise Error(f'"{model.name}" names no model. Write it as "{provider}/NAME".')
    # litellm's plain "ollama" flattens the conversation into one prompt, without the model's own chat template.
    return _provider(ollama.PROVIDER if provider == "ollama" else provider, name), name


def _provider(provider: str, name: str) -> Provider:
    litellm, stem = load_litellm(), provider.removesuffix("_chat").upper()
    key_names = [f"{stem}_API_KEY", *_OTHER_KEY_NAMES.get(provider, [])]
    endpoint_names = [f"{stem}_BASE_URL", f"{stem}_API_BASE", *_OTHER_ENDPOINT_NAMES.get(provider, [])]
    if provider in _LOCAL or provider.startswith(_SIGN_IN):
        return Provider(provider, key_names, endpoint_names)

    checked = litellm.validate_environment(f"{provider}/{name}")
    missing = [variable for variable in checked["missing_keys"] if variable.endswith(("_KEY", "_TOKEN"))]
    key_names += [variable for variable in missing if variable != "OPENAI_API_KEY"]  # litellm's fallback
    needs_key = bool(missing) or any(map(os.environ.get, key_names))
    # What litellm gives as the usual address may be one that it took from the environment.
    usual = litellm.get_llm_provider(f"{provider}/{name}")[3] or ""
    set_by = [variable for variable, value in os.environ.items() if usual and value == usual]
    host = _USUAL_HOSTS.get(provider) or ("" if set_by else urlsplit(usual).hostname or "")
    return Provider(provider, key_names, endpoint_names + set_by, needs_key, host)
