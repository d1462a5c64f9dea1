"""From options and settings to models that are ready to call."""

import os
import re
from pathlib import Path

import pytest

from rlm_workbench.errors import Error
from rlm_workbench.models import Cache, Model, connect, found_keys, resolve
from rlm_workbench.models.naming import SUGGESTED, SUGGESTED_LOCAL

BASE, KEY = "http://127.0.0.1:9/v1", "sk-naming-0123456789"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_dotenv_above_names_the_model_and_its_key_without_touching_the_environment(
    server, caller, monkeypatch, encoding
):
    lines = f"RLM_MODEL=openai/m\r\nRLM_API_BASE={server.url}\r\nexport OPENAI_API_KEY='{KEY}'\r\n"
    Path(".env").write_bytes(lines.encode(encoding))
    Path("below").mkdir()
    monkeypatch.chdir("below")
    root, sub = resolve(None, None, None, None)
    assert root == sub == Model("openai/m", api_base=server.url)
    server.script("m", ["fine"])
    caller(root).ask()
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert found_keys() == ["OPENAI_API_KEY"] and "OPENAI_API_KEY" not in os.environ


def test_options_win_over_the_environment_and_that_over_dotenv(monkeypatch):
    Path(".env").write_text("RLM_MODEL=openai/file\nRLM_SUB_MODEL=openai/small\n", encoding="utf-8")
    monkeypatch.setenv("RLM_MODEL", "openai/environment")
    assert [model.name for model in resolve()] == ["openai/environment", "openai/small"]
    assert [model.name for model in resolve("openai/a", "openai/b")] == ["openai/a", "openai/b"]


@pytest.mark.parametrize(
    ("sub_model", "params"),
    [
        ("openai/sub", {"api_base": BASE, "api_key": KEY}),
        ("gpt-6-luna", {"api_base": BASE, "api_key": KEY}),
        ("anthropic/sub", {}),
        (Model("openai/sub", api_base="http://127.0.0.1:10"), {"api_base": "http://127.0.0.1:10"}),
        ("manual", {}),
    ],
)
def test_endpoint_and_key_go_to_a_sub_model_of_the_same_provider_only(sub_model, params):
    assert resolve("openai/root", sub_model, BASE, KEY)[1].params == params


def test_the_default_endpoint_does_not_capture_another_providers_model(monkeypatch):
    monkeypatch.setenv("RLM_MODEL", "openai/local")
    monkeypatch.setenv("RLM_API_BASE", BASE)
    assert resolve("anthropic/claude-sonnet-5-5")[0].params == {}


@pytest.mark.parametrize("name", ["manual", "recorded:labs/one"])
def test_manual_and_recorded_models_pass_through(name):
    assert resolve(name, None, BASE, KEY) == (Model(name), Model(name))


def test_a_stray_key_names_no_model_but_gets_a_line_to_paste(monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    with pytest.raises(Error) as caught:
        resolve()
    message = str(caught.value)
    assert f"RLM_MODEL={SUGGESTED['GEMINI_API_KEY']}" in message and KEY not in message
    assert all(choice in message for choice in ('"manual"', SUGGESTED_LOCAL, "rlm-workbench lab"))


@pytest.mark.parametrize(("variable", "name"), SUGGESTED.items())
def test_suggested_models_are_current_and_use_the_key_that_they_are_suggested_for(litellm, monkeypatch, variable, name):
    row = litellm.model_cost.get(name) or litellm.model_cost[name.partition("/")[2]]
    assert row["mode"] == "chat" and "deprecation_date" not in row
    with pytest.raises(Error, match=variable):
        connect(Model(name))
    monkeypatch.setenv(variable, KEY)
    limits = connect(Model(name)).limits
    assert limits.window > 100_000 and limits.is_priced


def test_the_local_suggestion_and_the_manuals_names_are_in_litellms_table(litellm):
    manual = (Path(__file__).parents[2] / "docs" / "models.md").read_text(encoding="utf-8")
    names = re.findall(r"\b(?:anthropic|gemini|ollama|openai(?=/gpt))/[\w.-]*\w", manual)
    assert names
    for name in [SUGGESTED_LOCAL, *names]:
        assert "deprecation_date" not in (litellm.model_cost.get(name) or litellm.model_cost[name.partition("/")[2]])


def test_a_key_that_has_gone_is_noticed_though_the_model_is_remembered(monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    connect(Model("openai/gpt-6-luna"), Cache(tmp_path))
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(Error, match="OPENAI_API_KEY"):
        connect(Model("openai/gpt-6-luna"), Cache(tmp_path))


def test_the_providers_own_endpoint_variable_is_followed_and_needs_no_key(server, caller):
    Path(".env").write_text(f"OPENAI_BASE_URL={server.url}\n", encoding="utf-8")
    server.script("m", ["fine"])
    assert caller(api_base=None).ask().text == "fine"


@pytest.mark.parametrize(
    ("model", "remedy"),
    [(Model("nobody/m"), "provider/model"), (Model("qwen", api_base=BASE), "openai/qwen"), (Model("openai/"), "NAME")],
)
def test_an_unknown_provider_is_a_mistake_of_set_up(model, remedy, capfd):
    with pytest.raises(Error, match=remedy):
        connect(model)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    "params",
    [
        {"timeout": 0},
        {"timeout": "long"},
        {"window": 1.5},
        {"max_concurrency": 0},
        {"api_base": "localhost:8000"},
        {"api_key": "sk-“pasted”"},
        {"input_cost_per_token": 1e-6},
        {"router": "pool"},
        {"n": 3},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(params):
    with pytest.raises(Error, match=next(iter(params))):
        Model("openai/m", **params)
