"""Which models a run uses, from its options, the environment and .env."""

from rlm_workbench.errors import Error
from rlm_workbench.models.keys import found_keys, settings
from rlm_workbench.models.model import Model

SUGGESTED = {
    "ANTHROPIC_API_KEY": "anthropic/claude-sonnet-5-5",
    "OPENAI_API_KEY": "openai/gpt-6.2-sol",
    "GEMINI_API_KEY": "gemini/gemini-3.8-flash",
    "MISTRAL_API_KEY": "mistral/mistral-large-latest",
    "DEEPSEEK_API_KEY": "deepseek/deepseek-v4-pro",
    "GROQ_API_KEY": "groq/openai/gpt-oss-120b",
    "XAI_API_KEY": "xai/grok-4.7",
    "OPENROUTER_API_KEY": "openrouter/openai/gpt-6.2-sol",
}
SUGGESTED_LOCAL = "ollama/llama3.1"


def resolve(
    model: str | Model | None = None,
    sub_model: str | Model | None = None,
    api_base: str | None = None,
    api_key: str | None = None,
) -> tuple[Model, Model]:
    """The root model and the sub-model, each with the endpoint and key that are meant for it."""
    found = settings()
    default = found.get("RLM_MODEL")
    named = model or default
    if not named:
        raise Error(_how_to_name_one())
    root = _with_access(_as_model(named), api_base, api_key)
    # RLM_API_BASE belongs to RLM_MODEL: another provider's key must not be sent there.
    if not default or Model(default).provider == root.provider:
        root = _with_access(root, found.get("RLM_API_BASE"), None, is_default_base=True)

    sub = _as_model(sub_model or found.get("RLM_SUB_MODEL") or root)
    endpoint = root.params.get("api_base")
    if sub.provider == root.provider and sub.params.get("api_base", endpoint) == endpoint:
        has_other_key = sub.params.get("api_key") not in (None, root.params.get("api_key"))
        if has_other_key and "api_base" not in sub.params and "api_base" in _as_model(named).params:
            raise Error(
                f"The sub-model {sub.name} has a key of its own and no api_base, so it is not clear whether the key is "
                f"for its provider or for the server of {root.name}. Give it an api_base."
            )
        sub = _with_access(sub, endpoint, root.params.get("api_key"), root.has_default_base)
    elif not sub_model and default and sub.provider == Model(default).provider:
        # RLM_SUB_MODEL stays where RLM_MODEL is.
        sub = _with_access(sub, found.get("RLM_API_BASE"), None, is_default_base=True)
    return root, sub


def _as_model(model: str | Model) -> Model:
    return model if isinstance(model, Model) else Model(model)


def _with_access(model: Model, api_base: str | None, api_key: str | None, is_default_base: bool = False) -> Model:
    """The model with this endpoint and key, where it has none of its own."""
    if model.is_offline or "router" in model.params:
        return model
    if api_base and model.params.get("api_base", api_base) != api_base:
        api_key = None  # it was given for the other endpoint
    changed = Model(model.name, **{"api_base": api_base, "api_key": api_key, **model.params})
    changed.has_default_base = (
        model.has_default_base if "api_base" in model.params else is_default_base and bool(api_base)
    )
    return changed


def _how_to_name_one() -> str:
    lines = [f"`RLM_MODEL={SUGGESTED[key]}` to use your {key}" for key in found_keys() if key in SUGGESTED]
    key, name = next(iter(SUGGESTED.items()))
    paste = ", or ".join(lines) or f"a litellm name and its key, such as `RLM_MODEL={name}` and `{key}=...`"
    return (
        f"No model is named. Pass model=, or put in a .env file {paste}. These need no key: "
        f'model="manual" (you play the model), model="{SUGGESTED_LOCAL}" (a local Ollama model), '
        "and the recorded labs (run `rlm-workbench lab`)."
    )
