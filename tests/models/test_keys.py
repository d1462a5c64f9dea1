from pathlib import Path

import pytest

from rlm_workbench.models import Model, found_keys, redact
from rlm_workbench.models.keys import redact_unfinished


def test_keys_from_the_environment_and_dotenv_are_removed(monkeypatch):
    Path(".env").write_text("GROQ_API_KEY=gsk-in-file-12345\nXAI_API_KEY=\n", encoding="utf-8")
    monkeypatch.setenv("GROQ_API_KEY", "gsk-in-environment-12345")
    assert found_keys() == ["GROQ_API_KEY"]
    assert redact("a gsk-in-file-12345 b gsk-in-environment-12345") == "a [redacted] b [redacted]"


@pytest.mark.parametrize(
    "params",
    [
        {"api_key": "first-secret-1"},
        {"aws_secret_access_key": "second-secret-2"},
        {"extra_headers": {"Authorization": "Bearer third-secret-3"}},
        {"api_base": "https://user:fourth-secret-4@example.com/v1"},
        {"api_base": "https://example.com/v1?key=fifth-secret-5"},
    ],
)
def test_a_given_secret_is_in_no_repr_and_no_redacted_text(params):
    shown = repr(Model("openai/m", max_tokens=5, **params))
    assert "-secret-" not in shown and "max_tokens=5" in shown
    assert "-secret-" not in redact(str(params))


@pytest.mark.parametrize("dummy", ["x", "none", "not-needed", "lm-studio", "12345678"])
def test_a_dummy_key_does_not_damage_text(dummy):
    Model("openai/m", api_key=dummy)
    assert redact(f"it is {dummy}") == f"it is {dummy}"


@pytest.mark.parametrize(
    ("name", "value", "hidden"),
    [
        ("PAD_TOKEN", "some-ordinary-marker", False),
        ("EOS_TOKEN", "<|end_of_text_128001|>", False),
        ("STOP_TOKEN", "end-of-section-2024", False),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/srv/keys/shop-4f3a9c21b7.json", False),
        ("VAULT_TOKEN", "s.9fK2mQx81LpZ", True),
        ("CI_TOKEN", "3b241101-e2bb-4255-8caf-4136c566a962", True),
        ("GITHUB_TOKEN", "words-chosen-by-a-person", True),
        ("ANTHROPIC_AUTH_TOKEN", "other-words-chosen-so", True),
    ],
)
def test_only_credentials_are_hidden(monkeypatch, name, value, hidden):
    monkeypatch.setenv(name, value)
    found_keys()
    assert redact(value) == ("[redacted]" if hidden else value)


def test_the_start_of_a_key_is_held_back_until_it_proves_harmless():
    Model("openai/m", api_key="zq-streamed-0123456789")
    assert redact_unfinished("see zq-streamed-01") == "see "
    assert redact_unfinished("see zq-streamed-01 here") == "see zq-streamed-01 here"
